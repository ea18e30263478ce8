/* Exact conversion of samples on the host. Frames are packed, in time-major order. */
#ifndef PLAIT_RECORDING_CONVERT_H
#define PLAIT_RECORDING_CONVERT_H

#include <plait/description.h>

/* Converts frames between two descriptions with the same number of channels. `range` gives their
 * count, and their numbers for error messages. An analogue channel keeps its physical value, and a
 * digital one its stored number.
 *
 * An integer whose gain and offset do not change is kept exactly, at any width, and if nothing
 * changes the frames are copied unchecked. Anything else is computed in double and rounded once,
 * half to even. Values beyond the type's range are clamped, and added to `*clipped`.
 *
 * Fails with PLAIT_ERROR_DATA for a sample that is not finite, or a digital one that does not
 * fit. */
plait_status plait_convert_frames(const plait_description *to, void *out,
                                  const plait_description *from, const void *in, plait_range range,
                                  int64_t *clipped);

/* Whether the conversion is a plain copy. If so, `out` may be `in`. */
bool plait_convert_changes_nothing(const plait_description *to, const plait_description *from);

/* Gives `count` frames as stored x gain + offset, in a floating-point type. Digital channels give
 * their stored numbers. NaN and infinity pass. */
plait_status plait_convert_to_physical(plait_dtype dtype, void *out, const plait_description *from,
                                       const void *in, int64_t count);

#endif
