/* The codec: converts between stored frames, with interleaved channels as in a file, and a float32
 * signal on a device. */
#ifndef PLAIT_DSP_CODEC_CODEC_H
#define PLAIT_DSP_CODEC_CODEC_H

#include "base/dispatch.h"
#include "dsp/codec/digital.h"

#include <stdatomic.h>

/* A pass's counters: three uint32 values on the device. The codec updates them, and the caller
 * initialises and reads them. */
enum {
    PLAIT_COUNTER_CLIPPED,     /* samples clamped so far, modulo 2^32 */
    PLAIT_COUNTER_FAULT,       /* the lowest index, in the stored frames, of an invalid value */
    PLAIT_COUNTER_LOST_CHANGE, /* the lowest index, in the digital channels, of a lost change */
    PLAIT_COUNTER_COUNT
};

#define PLAIT_COUNTER_NO_FAULT UINT32_MAX

/* The CPU's form of the kernels' atomic_min. */
static inline void plait_counter_min(void *counters, int which, int64_t index) {
    atomic_uint *entry = (atomic_uint *)counters + which;
    unsigned least = atomic_load(entry);
    while (index < least && !atomic_compare_exchange_weak(entry, &least, (unsigned)index))
        continue;
}

/* Device memory that the codec holds for each frame that a pass decodes, and at another rate for
 * each that it encodes. */
int64_t plait_codec_frame_bytes(const plait_description *input);

typedef struct plait_codec plait_codec;

/* The two ends of a chain, for which a codec is made. */
typedef struct plait_codec_route {
    const plait_description *input, *output; /* of int16 or float32 */
    const int *origins;                      /* for each output channel, as in plait_signal */
    const bool *unread; /* for each input channel: the output does not depend on it */
    plait_digital_change digital;
    int64_t input_frames, output_frames; /* the most in a pass */
    float least;                         /* float32 results below it are stored as zero */
} plait_codec_route;

plait_status plait_codec_create(plait_stream *stream, const plait_codec_route *route,
                                plait_codec **codec);
void plait_codec_release(plait_codec *codec);

/* Queues value = fma(stored, gain, offset). A value that is not finite, or is beyond the ceiling,
 * becomes zero and is reported in PLAIT_COUNTER_FAULT. An unread channel is all zeros, with no
 * fault. */
plait_status plait_codec_decode(plait_codec *codec, plait_stream *stream, plait_span stored,
                                plait_span counters, plait_frames frames);

/* Says which of the output's segments the next frames are in. Only another clock needs that. */
void plait_codec_begin(plait_codec *codec, int64_t segment);

/* Queues stored = fma(value, 1 / gain, -offset / gain); int16 is then rounded half to even and
 * clamped. Digital channels come from the latest decode, as digital.h says. */
plait_status plait_codec_encode(plait_codec *codec, plait_stream *stream, plait_frames frames,
                                bool takes_tail, plait_span counters, plait_span stored);

/* `Params` in codec.plk. A place is a column of the signal or, from `width` up, of the digital
 * channels beside it. */
typedef struct plait_codec_params {
    int32_t frames, channels;
    int32_t analogue, width, pitch, digital;
    float least; /* as in plait_codec_route */
} plait_codec_params;

/* The map has these rows of floats, with a column for each channel. */
enum {
    PLAIT_MAP_PLACE,
    PLAIT_MAP_RUN,   /* how many channels from this one on have consecutive places */
    PLAIT_MAP_SCALE, /* 0 for a channel that is not read */
    PLAIT_MAP_BIAS,
    PLAIT_MAP_ROWS
};

/* The spans of a call. */
enum {
    PLAIT_CODEC_STORED,
    PLAIT_CODEC_SIGNAL,
    PLAIT_CODEC_DIGITAL,
    PLAIT_CODEC_MAP,
    PLAIT_CODEC_COUNTERS
};

enum {
    PLAIT_CODEC_TASK_FRAMES = 128,
    PLAIT_CODEC_ITEM_FRAMES = 8 /* FRAMES in codec.plk */
};

/* Narrow frames are short, so a task takes more of them. */
static inline int64_t plait_codec_task_frames(const plait_codec_params *params) {
    return params->pitch < params->width ? 16 * PLAIT_CODEC_TASK_FRAMES : PLAIT_CODEC_TASK_FRAMES;
}

PLAIT_VECTOR_DECLARE(plait_decode_int16);
PLAIT_VECTOR_DECLARE(plait_decode_float32);
PLAIT_VECTOR_DECLARE(plait_encode_int16);
PLAIT_VECTOR_DECLARE(plait_encode_float32);

#endif
