/* Between stored frames, packed as in a file, and a signal on a device. */
#ifndef PLAIT_DSP_CODEC_CODEC_H
#define PLAIT_DSP_CODEC_CODEC_H

#include <plait/recording.h>

#include "dsp/frames.h"

/* A pass's tally is two uint32 values on the device, which the codec only ever updates. */
enum {
    PLAIT_TALLY_CLIPPED, /* samples clamped so far, modulo 2^32 */
    PLAIT_TALLY_FAULT,   /* the least index, in the stored frames, of a value that was refused */
    PLAIT_TALLY_COUNT
};

#define PLAIT_TALLY_NO_FAULT UINT32_MAX

/* The columns that a recording's channels become. */
plait_columns plait_codec_columns(const plait_description *description);

/* Whether a channel is among the spatial columns. */
bool plait_codec_is_spatial(const plait_channel *channel);

/* Device memory for each frame of a pass. */
int64_t plait_codec_frame_bytes(const plait_description *description);

typedef struct plait_codec plait_codec;

/* `input` and `output` have the same channels, stored as int16 or float32. A pass has at most
 * `frames` frames. */
plait_status plait_codec_create(plait_stream *stream, const plait_description *input,
                                const plait_description *output, int64_t frames,
                                plait_codec **codec);
void plait_codec_release(plait_codec *codec);

/* Queues value = fma(stored, gain, offset), into the codec's own memory. A value that is not
 * finite, or is beyond the ceiling, becomes zero and a fault in the tally. */
plait_status plait_codec_decode(plait_codec *codec, plait_stream *stream, plait_span stored,
                                plait_range range, plait_span tally, plait_frames *frames);

/* Queues stored = fma(value, 1 / gain, -offset / gain); int16 is then rounded half to even and
 * clamped. Digital channels come from the latest decode, whose range covers the frames'. */
plait_status plait_codec_encode(plait_codec *codec, plait_stream *stream, plait_frames frames,
                                plait_span tally, plait_span stored);

#endif
