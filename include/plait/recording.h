/* A recording: frames of samples, one sample a channel, and the description that gives them
 * meaning. A recording never changes, and every function here is thread-safe. */
#ifndef PLAIT_RECORDING_H
#define PLAIT_RECORDING_H

#include <plait/block.h>
#include <plait/description.h>

typedef struct plait_recording plait_recording;

/* Copies the description, and borrows the block's memory until the last reference is released. The
 * two have the same type, frames and channels. */
PLAIT_API plait_status plait_recording_from_memory(const plait_description *description,
                                                   plait_block block, plait_recording **recording);

/* Views of a recording, which hold a reference to it and copy no sample. The arguments are those
 * of plait_description_slice and plait_description_remap. */
PLAIT_API plait_status plait_recording_slice(plait_recording *recording, plait_range range,
                                             plait_recording **view);
PLAIT_API plait_status plait_recording_remap(plait_recording *recording, const int *channels,
                                             int count, plait_recording **view);

/* Valid as long as the recording. */
PLAIT_API const plait_description *plait_recording_describe(const plait_recording *recording);

/* A number that tells whether another process, or a later opening, has found the same files: a hash
 * of their sizes, their times of writing, and a few pieces of their samples. Paths play no part. It
 * is 0 for a recording that has no file. */
PLAIT_API plait_status plait_recording_fingerprint(const plait_recording *recording,
                                                   uint64_t *fingerprint);

/* Reads stored values, frame after frame without padding. This and every other read fails if the
 * file was overwritten, cut or replaced since it was opened. */
PLAIT_API plait_status plait_recording_read(plait_recording *recording, plait_range range,
                                            void *frames);

/* Fills a block, of the recording's type and channels, with the stored values from frame `start`
 * on. What lies between the block's rows is not touched. */
PLAIT_API plait_status plait_recording_read_block(plait_recording *recording, int64_t start,
                                                  plait_block block);

/* The same for physical values, stored x gain + offset, and a block of float32 or float64. Digital
 * channels give their stored numbers. */
PLAIT_API plait_status plait_recording_read_physical(plait_recording *recording, int64_t start,
                                                     plait_block block);

/* Takes another reference and returns `recording`. */
PLAIT_API plait_recording *plait_recording_retain(plait_recording *recording);
PLAIT_API void plait_recording_release(plait_recording *recording);

#endif
