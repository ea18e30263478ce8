#include "formats/array/coding.h"

#include "base/integer.h"

#include <stdio.h>
#include <string.h>
#include <wavpack/wavpack.h>

enum {
    MOST_CHANNELS = 4096, /* a wider chunk is coded as one long channel */
    PIECE_VALUES = 2 * MOST_CHANNELS,
    SHORTEST_BLOCK = 16,
    LONGEST_BLOCK = 120000,
    STATED_RATE = 32000,
    FLOAT_EXPONENT_BIAS = 127,
    MESSAGE_BYTES = 80
};

/* The library takes and gives every sample in 32 bits, and a float as its bits. */
static void widen(int32_t *wide, const void *stored, int64_t count, size_t width) {
    if (width == 1)
        for (int64_t i = 0; i < count; i++)
            wide[i] = (int32_t)((const int8_t *)stored)[i];
    else if (width == 2)
        for (int64_t i = 0; i < count; i++)
            wide[i] = ((const int16_t *)stored)[i];
    else
        memcpy(wide, stored, (size_t)count * width);
}

static void narrow(void *stored, const int32_t *wide, int64_t count, size_t width) {
    if (width == 1)
        for (int64_t i = 0; i < count; i++)
            ((int8_t *)stored)[i] = (int8_t)wide[i];
    else if (width == 2)
        for (int64_t i = 0; i < count; i++)
            ((int16_t *)stored)[i] = (int16_t)wide[i];
    else
        memcpy(stored, wide, (size_t)count * width);
}

typedef struct sink {
    char *data;
    size_t used, room;
} sink;

static int append_block(void *context, void *block, int32_t bytes) {
    sink *self = context;
    if ((size_t)bytes > self->room - self->used)
        return false;
    memcpy(self->data + self->used, block, (size_t)bytes);
    self->used += (size_t)bytes;
    return true;
}

/* Encodes interleaved frames as one WavPack stream. The library takes only 32-bit values, so the
 * samples are widened a piece at a time. */
static bool pack(WavpackContext *encoder, plait_block frames) {
    size_t width = plait_dtype_size(frames.dtype);
    /* The library analyses a stream's first block twice, and buffers a whole block. Two blocks are
     * thus faster than one, for about 0.3% in size. */
    int64_t block = plait_divide_up(frames.frames, 2);
    while (block > LONGEST_BLOCK)
        block = plait_divide_up(block, 2);
    WavpackConfig config = {
        .num_channels = frames.channels,
        .bytes_per_sample = (int)width,
        .bits_per_sample = 8 * (int)width,
        .float_norm_exp = frames.dtype == PLAIT_FLOAT32 ? FLOAT_EXPONENT_BIAS : 0,
        .sample_rate = STATED_RATE,
        .block_samples = (int32_t)plait_max(block, SHORTEST_BLOCK),
        .flags = CONFIG_PAIR_UNDEF_CHANS,
    };
    if (!WavpackSetConfiguration64(encoder, &config, frames.frames, NULL) ||
        !WavpackPackInit(encoder))
        return false;
    int32_t wide[PIECE_VALUES];
    for (int64_t at = 0, count = 0; at < frames.frames; at += count) {
        count = plait_min(PIECE_VALUES / frames.channels, frames.frames - at);
        widen(wide, (const char *)frames.data + (size_t)(at * frames.channels) * width,
              count * frames.channels, width);
        if (!WavpackPackSamples(encoder, wide, (uint32_t)count))
            return false;
    }
    return WavpackFlushSamples(encoder);
}

size_t plait_wavpack_encode(plait_block frames, void *stream, size_t room) {
    if (frames.channels > MOST_CHANNELS) {
        frames.frames *= frames.channels;
        frames.channels = 1;
    }
    sink out = {.data = stream, .room = room};
    WavpackContext *encoder = WavpackOpenFileOutput(append_block, &out, NULL);
    if (!encoder)
        return 0;
    bool packed = pack(encoder, frames);
    WavpackCloseFile(encoder);
    return packed ? out.used : 0;
}

typedef struct source {
    const unsigned char *data;
    int64_t position, size;
} source;

static int32_t read_bytes(void *context, void *bytes, int32_t count) {
    source *self = context;
    count = (int32_t)plait_clamp(count, 0, self->size - self->position);
    memcpy(bytes, self->data + self->position, (size_t)count);
    self->position += count;
    return count;
}

/* The library only ever puts back the byte that it has just read. */
static int unread_byte(void *context, int byte) {
    source *self = context;
    self->position -= self->position > 0;
    return byte;
}

static int64_t get_position(void *context) {
    return ((const source *)context)->position;
}

static int64_t get_size(void *context) {
    return ((const source *)context)->size;
}

static int seek(void *context, int64_t offset, int whence) {
    source *self = context;
    int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self->position : self->size;
    self->position = from + plait_clamp(offset, -from, self->size - from);
    return 0;
}

static int set_position(void *context, int64_t position) {
    return seek(context, position, SEEK_SET);
}

static int can_seek(void *context) {
    (void)context;
    return true;
}

/* Decodes a whole stream into the job's output, narrowing the library's 32-bit values to the stored
 * width. Returns false if the stream is damaged, has an unsupported shape or does not fit. */
static bool unpack(WavpackContext *decoder, plait_decoding *job) {
    int64_t channels = WavpackGetNumChannels(decoder), frames = WavpackGetNumSamples64(decoder);
    int64_t width = WavpackGetBytesPerSample(decoder);
    if (channels < 1 || channels > MOST_CHANNELS || (width != 1 && width != 2 && width != 4) ||
        frames < 0 || frames > (int64_t)job->room / (channels * width))
        return false;
    int32_t wide[PIECE_VALUES];
    for (int64_t at = 0, count = 0; at < frames; at += count) {
        count = plait_min(PIECE_VALUES / channels, frames - at);
        if (WavpackUnpackSamples(decoder, wide, (uint32_t)count) != count)
            return false;
        narrow(job->out + at * channels * width, wide, count * channels, (size_t)width);
    }
    job->out_bytes = (size_t)(frames * channels * width);
    /* The library decodes a damaged or missing block as silence, so check its error count. */
    return WavpackGetNumErrors(decoder) == 0;
}

bool plait_wavpack_decode(plait_decoding *job) {
    WavpackStreamReader64 reader = {.read_bytes = read_bytes,
                                    .get_pos = get_position,
                                    .set_pos_abs = set_position,
                                    .set_pos_rel = seek,
                                    .push_back_byte = unread_byte,
                                    .get_length = get_size,
                                    .can_seek = can_seek};
    source in = {.data = job->in, .size = (int64_t)job->in_bytes};
    char message[MESSAGE_BYTES];
    WavpackContext *decoder = WavpackOpenFileInputEx64(&reader, &in, NULL, message, 0, 0);
    if (!decoder)
        return false;
    bool whole = unpack(decoder, job);
    WavpackCloseFile(decoder);
    return whole;
}
