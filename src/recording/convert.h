/* Exact conversion of samples on the host. Frames are packed, in time-major order. */
#ifndef PLAIT_RECORDING_CONVERT_H
#define PLAIT_RECORDING_CONVERT_H

#include <plait/description.h>

/* Converts the frames of `range`, which only numbers them for messages, between descriptions that
 * have as many channels. Each channel keeps its physical value; a digital one, its stored number.
 *
 * An integer whose gain and offset stay the same is kept exactly, at any width, and frames of which
 * nothing changes are copied unseen. Anything else is computed in double and rounded once, half to
 * even. What is out of reach is clamped, and counted onto `*clipped`.
 *
 * PLAIT_ERROR_DATA names a sample that is not finite, or a digital one that cannot be kept. */
plait_status plait_convert_frames(const plait_description *to, void *out,
                                  const plait_description *from, const void *in, plait_range range,
                                  int64_t *clipped);

/* If so, `out` may be `in`. */
bool plait_convert_changes_nothing(const plait_description *to, const plait_description *from);

/* Gives `count` frames as stored x gain + offset, in a floating-point type. Digital channels give
 * their stored numbers. NaN and infinity pass. */
plait_status plait_convert_to_physical(plait_dtype dtype, void *out, const plait_description *from,
                                       const void *in, int64_t count);

#endif
