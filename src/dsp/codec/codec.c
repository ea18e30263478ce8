#include "dsp/codec/codec.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/codec/codec.plk.h"
#include "dsp/codec/codec_vector.h"
#include "dsp/routine.h"

#include <float.h>
#include <math.h>

typedef struct direction {
    plait_routine routine;
    plait_buffer *map;
} direction;

struct plait_codec {
    plait_columns columns;
    int channels;
    direction decoding, encoding;
    plait_buffer *signal, *digital;
    int64_t first_frame; /* of the latest decode */
};

bool plait_codec_is_spatial(const plait_channel *channel) {
    return channel->kind == PLAIT_CHANNEL_SIGNAL && channel->used;
}

plait_columns plait_codec_columns(const plait_description *description) {
    int spatial = 0, analogue = 0;
    for (int i = 0; i < plait_description_channels(description); i++) {
        const plait_channel *channel = plait_description_channel(description, i);
        spatial += plait_codec_is_spatial(channel);
        analogue += channel->kind != PLAIT_CHANNEL_DIGITAL;
    }
    return plait_columns_make(spatial, analogue);
}

int64_t plait_codec_frame_bytes(const plait_description *description) {
    plait_columns columns = plait_codec_columns(description);
    int digital = plait_description_channels(description) - columns.analogue;
    return (columns.pitch + digital) * (int64_t)sizeof(float);
}

static void place_channels(const plait_description *description, float *places, float *runs) {
    plait_columns columns = plait_codec_columns(description);
    int channels = plait_description_channels(description);
    int spatial = 0, other = columns.spatial, digital = columns.width;
    for (int i = 0; i < channels; i++) {
        const plait_channel *channel = plait_description_channel(description, i);
        int *next = channel->kind == PLAIT_CHANNEL_DIGITAL ? &digital
                    : plait_codec_is_spatial(channel)      ? &spatial
                                                           : &other;
        places[i] = (float)(*next)++;
    }
    for (int i = channels - 1; i >= 0; i--) {
        bool continues = i + 1 < channels && places[i + 1] == places[i] + 1 &&
                         places[i + 1] != (float)columns.width;
        runs[i] = continues ? runs[i + 1] + 1 : 1;
    }
}

static plait_status scale_channels(const plait_description *description, bool encoding,
                                   float *scales, float *biases) {
    for (int i = 0; i < plait_description_channels(description); i++) {
        const plait_channel *channel = plait_description_channel(description, i);
        bool digital = channel->kind == PLAIT_CHANNEL_DIGITAL;
        double gain = digital ? 1 : channel->gain, offset = digital ? 0 : channel->offset;
        double scale = encoding ? 1 / gain : gain, bias = encoding ? -offset / gain : offset;
        if (!(fabs(scale) >= FLT_MIN && fabs(scale) <= FLT_MAX && fabs(bias) <= FLT_MAX))
            return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                              "channel %s has gain %g and offset %g, which are beyond float32",
                              channel->name, gain, offset);
        scales[i] = (float)scale;
        biases[i] = plait_signal_round(bias);
    }
    return PLAIT_OK;
}

static plait_status upload_map(plait_stream *stream, const plait_description *description,
                               bool encoding, plait_buffer **buffer) {
    int64_t channels = plait_description_channels(description);
    float *map = plait_allocate((size_t)(PLAIT_MAP_ROWS * channels), sizeof *map);
    if (!map)
        return PLAIT_ERROR_MEMORY;
    place_channels(description, map + PLAIT_MAP_PLACE * channels, map + PLAIT_MAP_RUN * channels);
    plait_status status = scale_channels(description, encoding, map + PLAIT_MAP_SCALE * channels,
                                         map + PLAIT_MAP_BIAS * channels);
    if (status == PLAIT_OK)
        status = plait_upload(stream, PLAIT_FLOAT32, map, PLAIT_MAP_ROWS * channels, buffer);
    plait_free(map);
    return status;
}

static plait_status make_direction(direction *made, plait_stream *stream,
                                   const plait_description *description, bool encoding) {
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    const plait_routine_source sources[2][2] = {
        {{PLAIT_VECTOR_PICK(plait_decode_float32, isa), .kernel_name = "decode_float32"},
         {PLAIT_VECTOR_PICK(plait_decode_int16, isa), .kernel_name = "decode_int16"}},
        {{PLAIT_VECTOR_PICK(plait_encode_float32, isa), .kernel_name = "encode_float32"},
         {PLAIT_VECTOR_PICK(plait_encode_int16, isa), .kernel_name = "encode_int16"}},
    };
    plait_routine_source source =
        sources[encoding][plait_description_dtype(description) == PLAIT_INT16];
    source.text = codec_source;
    source.file_name = "codec.plk";
    PLAIT_TRY(upload_map(stream, description, encoding, &made->map));
    return plait_routine_make(&made->routine, device, &source);
}

static plait_status build(plait_codec *codec, plait_stream *stream, const plait_description *input,
                          const plait_description *output, int64_t frames) {
    plait_device *device = plait_stream_device(stream);
    codec->columns = plait_codec_columns(input);
    codec->channels = plait_description_channels(input);
    PLAIT_TRY(make_direction(&codec->decoding, stream, input, false));
    PLAIT_TRY(make_direction(&codec->encoding, stream, output, true));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  frames * codec->columns.pitch, &codec->signal));
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                               frames * (codec->channels - codec->columns.analogue),
                               &codec->digital);
}

plait_status plait_codec_create(plait_stream *stream, const plait_description *input,
                                const plait_description *output, int64_t frames,
                                plait_codec **codec) {
    *codec = plait_allocate(1, sizeof **codec);
    if (!*codec)
        return PLAIT_ERROR_MEMORY;
    plait_status status = build(*codec, stream, input, output, frames);
    if (status != PLAIT_OK) {
        plait_codec_release(*codec);
        *codec = NULL;
    }
    return status;
}

void plait_codec_release(plait_codec *codec) {
    if (!codec)
        return;
    plait_routine_release(&codec->decoding.routine);
    plait_routine_release(&codec->encoding.routine);
    plait_buffer_release(codec->decoding.map);
    plait_buffer_release(codec->encoding.map);
    plait_buffer_release(codec->signal);
    plait_buffer_release(codec->digital);
    plait_free(codec);
}

static plait_status launch(const plait_codec *codec, const direction *way, plait_stream *stream,
                           plait_span stored, plait_frames frames, plait_span tally) {
    int64_t count = plait_frames_count(frames);
    plait_columns columns = frames.columns;
    plait_codec_shape shape = {(int32_t)count, codec->channels, columns.analogue,
                               columns.width,  columns.pitch,   codec->channels - columns.analogue};
    plait_span digital = {codec->digital, (frames.range.start - codec->first_frame) * shape.digital,
                          count * shape.digital};
    plait_routine_call call = {
        .spans = {stored, plait_frames_span(frames), digital, plait_buffer_span(way->map), tally},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = plait_divide_up(count, PLAIT_CODEC_ITEM_FRAMES) * codec->channels,
        .tasks = plait_divide_up(count, PLAIT_CODEC_TASK_FRAMES),
    };
    return plait_routine_launch(&way->routine, stream, &call);
}

plait_status plait_codec_decode(plait_codec *codec, plait_stream *stream, plait_span stored,
                                plait_range range, plait_span tally, plait_frames *frames) {
    codec->first_frame = range.start;
    *frames = (plait_frames){codec->signal, 0, range, codec->columns};
    return launch(codec, &codec->decoding, stream, stored, *frames, tally);
}

plait_status plait_codec_encode(plait_codec *codec, plait_stream *stream, plait_frames frames,
                                plait_span tally, plait_span stored) {
    return launch(codec, &codec->encoding, stream, stored, frames, tally);
}
