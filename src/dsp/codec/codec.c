#include "dsp/codec/codec.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/codec/codec.plk.h"
#include "dsp/positions.h"

#include <float.h>
#include <math.h>

typedef struct direction {
    plait_routine routine;
    plait_buffer *map;
    int channels;
} direction;

struct plait_codec {
    direction decoding, encoding;
    int digital_count;  /* digital channels in the input */
    bool keeps_digital; /* the output has some of them */
    plait_buffer *digital;
    float least;
    plait_range decoded; /* the frames of the latest decode */
    /* These are made only if digital channels change their rate. */
    plait_digital_change change;
    plait_routine resample;
    plait_buffer *resampled;
};

static int count_digital(const plait_description *description) {
    return plait_description_channels(description) -
           plait_description_columns(description).analogue;
}

int64_t plait_codec_frame_bytes(const plait_description *input) {
    return count_digital(input) * (int64_t)sizeof(float);
}

/* Fills the map's PLACE and RUN rows. Digital channels are decoded in the input's order, so an
 * output's digital channel is looked up there. */
static plait_status place_channels(const plait_codec_route *route, bool encoding, float *places,
                                   float *runs) {
    const plait_description *description = encoding ? route->output : route->input;
    int channels = plait_description_channels(description);
    int *own = plait_allocate((size_t)channels + (size_t)plait_description_channels(route->input),
                              sizeof *own);
    if (!own)
        return PLAIT_ERROR_MEMORY;
    int *decoded = own + channels, width = plait_description_columns(description).width;
    int moved = width - plait_description_columns(route->input).width;
    plait_description_place(description, own);
    plait_description_place(route->input, decoded);
    for (int i = channels - 1; i >= 0; i--) {
        if (encoding && route->origins && own[i] >= width)
            own[i] = decoded[route->origins[i]] + moved;
        bool continues = i + 1 < channels && own[i + 1] == own[i] + 1 && own[i + 1] != width;
        places[i] = (float)own[i];
        runs[i] = continues ? runs[i + 1] + 1 : 1;
    }
    plait_free(own);
    return PLAIT_OK;
}

/* Fills the map's SCALE and BIAS rows, which convert stored values to the channels' units or, when
 * encoding, back. Digital channels are not scaled. When decoding, unread channels keep a scale of
 * 0. */
static plait_status scale_channels(const plait_codec_route *route, bool encoding, float *scales,
                                   float *biases) {
    const plait_description *description = encoding ? route->output : route->input;
    for (int i = 0; i < plait_description_channels(description); i++) {
        if (!encoding && route->unread[i])
            continue;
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

/* Builds and uploads one direction's channel map: for each stored channel, its column, the length
 * of the run of consecutive columns that starts there, and its scale and bias. */
static plait_status upload_map(plait_stream *stream, const plait_codec_route *route, bool encoding,
                               plait_buffer **buffer) {
    const plait_description *description = encoding ? route->output : route->input;
    int64_t channels = plait_description_channels(description);
    float *map = plait_allocate((size_t)(PLAIT_MAP_ROWS * channels), sizeof *map);
    if (!map)
        return PLAIT_ERROR_MEMORY;
    plait_status status = place_channels(route, encoding, map + PLAIT_MAP_PLACE * channels,
                                         map + PLAIT_MAP_RUN * channels);
    if (status == PLAIT_OK)
        status = scale_channels(route, encoding, map + PLAIT_MAP_SCALE * channels,
                                map + PLAIT_MAP_BIAS * channels);
    if (status == PLAIT_OK)
        status = plait_upload(stream, PLAIT_FLOAT32, map, PLAIT_MAP_ROWS * channels, buffer);
    plait_free(map);
    return status;
}

/* Sets up decoding or encoding: its channel map, and the routine for the stored type. */
static plait_status make_direction(direction *made, plait_stream *stream,
                                   const plait_codec_route *route, bool encoding) {
    const plait_description *description = encoding ? route->output : route->input;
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
    made->channels = plait_description_channels(description);
    PLAIT_TRY(upload_map(stream, route, encoding, &made->map));
    return plait_routine_make(&made->routine, device, &source);
}

/* Sets up both directions, and the buffer in which digital channels bypass the operators. Their
 * resampler is made only if the output keeps some, and the rate or the clock changes. */
static plait_status build(plait_codec *codec, plait_stream *stream,
                          const plait_codec_route *route) {
    codec->least = route->least;
    codec->digital_count = count_digital(route->input);
    PLAIT_TRY(make_direction(&codec->decoding, stream, route, false));
    PLAIT_TRY(make_direction(&codec->encoding, stream, route, true));
    plait_device *device = plait_stream_device(stream);
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  route->input_frames * codec->digital_count, &codec->digital));
    plait_fraction ratio = route->digital.ratio;
    codec->keeps_digital = count_digital(route->output) > 0;
    if (!codec->keeps_digital ||
        (ratio.numerator == ratio.denominator && !route->digital.warp.retiming))
        return PLAIT_OK;
    if (ratio.numerator > PLAIT_POSITIONS_MOST_UP)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "digital channels cannot follow so fine a ratio as %s: change the rate "
                          "in fewer stages",
                          plait_fraction_format(ratio).text);
    codec->change = route->digital;
    PLAIT_TRY(plait_digital_make_routine(&codec->resample, device));
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                               route->output_frames * codec->digital_count, &codec->resampled);
}

plait_status plait_codec_create(plait_stream *stream, const plait_codec_route *route,
                                plait_codec **codec) {
    *codec = plait_allocate(1, sizeof **codec);
    if (!*codec)
        return PLAIT_ERROR_MEMORY;
    plait_status status = build(*codec, stream, route);
    if (status != PLAIT_OK) {
        plait_codec_release(*codec);
        *codec = NULL;
    }
    return status;
}

void plait_codec_release(plait_codec *codec) {
    if (!codec)
        return;
    plait_buffer_release(codec->decoding.map);
    plait_buffer_release(codec->encoding.map);
    plait_buffer_release(codec->digital);
    plait_buffer_release(codec->resampled);
    plait_free(codec);
}

/* Queues the conversion between stored values and frames, in the direction `way`. Decoding has
 * extra kernel items for the spare columns, which must be zeroed. */
static plait_status launch(const plait_codec *codec, const direction *way, plait_stream *stream,
                           plait_span stored, plait_frames frames, plait_span digital,
                           plait_span counters) {
    int64_t count = plait_frames_count(frames);
    plait_columns columns = frames.columns;
    plait_codec_params params = {.frames = (int32_t)count,
                                 .channels = way->channels,
                                 .analogue = columns.analogue,
                                 .width = columns.width,
                                 .pitch = columns.pitch,
                                 .digital = codec->digital_count,
                                 .least = codec->least};
    int spare = way == &codec->decoding ? columns.width - columns.analogue : 0;
    plait_routine_call call = {
        .spans = {stored, plait_frames_span(frames), digital, plait_buffer_span(way->map),
                  counters},
        .params = &params,
        .params_size = sizeof params,
        .items = plait_divide_up(count, PLAIT_CODEC_ITEM_FRAMES) * (way->channels + spare),
        .tasks = plait_divide_up(count, plait_codec_task_frames(&params)),
    };
    return plait_routine_launch(&way->routine, stream, &call);
}

plait_status plait_codec_decode(plait_codec *codec, plait_stream *stream, plait_span stored,
                                plait_span counters, plait_frames frames) {
    codec->decoded = frames.range;
    return launch(codec, &codec->decoding, stream, stored, frames,
                  plait_buffer_span(codec->digital), counters);
}

void plait_codec_begin(plait_codec *codec, int64_t segment) {
    codec->change.warp.segment = segment;
}

plait_status plait_codec_encode(plait_codec *codec, plait_stream *stream, plait_frames frames,
                                bool takes_tail, plait_span counters, plait_span stored) {
    plait_span digital = plait_buffer_span(codec->digital);
    if (codec->resampled) {
        plait_digital_call call = {.change = codec->change,
                                   .columns = codec->digital_count,
                                   .from = digital,
                                   .to = plait_buffer_span(codec->resampled),
                                   .source = codec->decoded,
                                   .wanted = frames.range,
                                   .takes_tail = takes_tail,
                                   .counters = counters};
        PLAIT_TRY(plait_digital_resample(&codec->resample, stream, &call));
        digital = call.to;
    } else if (codec->keeps_digital) {
        digital.first = (frames.range.start - codec->decoded.start) * codec->digital_count;
        digital.count -= digital.first;
    }
    return launch(codec, &codec->encoding, stream, stored, frames, digital, counters);
}
