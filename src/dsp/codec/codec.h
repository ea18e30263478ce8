/* Between stored frames, packed as in a file, and a signal on a device. */
#ifndef PLAIT_DSP_CODEC_CODEC_H
#define PLAIT_DSP_CODEC_CODEC_H

#include "dsp/codec/digital.h"

#include <stdatomic.h>

/* A pass's tally is three uint32 values on the device, which the codec only ever updates. */
enum {
    PLAIT_TALLY_CLIPPED, /* samples clamped so far, modulo 2^32 */
    PLAIT_TALLY_FAULT,   /* the least index, in the stored frames, of a value that was refused */
    PLAIT_TALLY_CROWDED, /* that, in the decoded digital channels, of a change that was lost */
    PLAIT_TALLY_COUNT
};

#define PLAIT_TALLY_NO_FAULT UINT32_MAX

/* The CPU's form of the kernels' atomic_min. */
static inline void plait_tally_lower(void *tally, int which, int64_t index) {
    atomic_uint *entry = (atomic_uint *)tally + which;
    unsigned least = atomic_load(entry);
    while (index < least && !atomic_compare_exchange_weak(entry, &least, (unsigned)index))
        continue;
}

/* Device memory that the codec holds for each frame that a pass decodes, and at another rate for
 * each that it encodes. */
int64_t plait_codec_frame_bytes(const plait_description *input);

typedef struct plait_codec plait_codec;

/* What lies between decoding and encoding. */
typedef struct plait_codec_route {
    const plait_description *input, *output; /* of int16 or float32 */
    const int *origins;                      /* the output's, as in plait_signal */
    const bool *unread; /* for each input channel: it has no bearing on the output */
    plait_digital_change digital;
    int64_t input_frames, output_frames; /* the most in a pass */
    float least;                         /* float32 results below it are stored as zero */
} plait_codec_route;

plait_status plait_codec_create(plait_stream *stream, const plait_codec_route *route,
                                plait_codec **codec);
void plait_codec_release(plait_codec *codec);

/* Queues value = fma(stored, gain, offset). A value that is not finite, or is beyond the ceiling,
 * becomes zero and a fault in the tally. An unread channel is all zeros, with no fault. */
plait_status plait_codec_decode(plait_codec *codec, plait_stream *stream, plait_span stored,
                                plait_span tally, plait_frames frames);

/* Queues stored = fma(value, 1 / gain, -offset / gain); int16 is then rounded half to even and
 * clamped. Digital channels come from the latest decode, as digital.h says. */
plait_status plait_codec_encode(plait_codec *codec, plait_stream *stream, plait_frames frames,
                                bool takes_tail, plait_span tally, plait_span stored);

#endif
