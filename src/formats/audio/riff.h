/* A WAV whose recorder stopped before it could put the true length in the header. */
#ifndef PLAIT_FORMATS_AUDIO_RIFF_H
#define PLAIT_FORMATS_AUDIO_RIFF_H

#include "base/file.h"

/* Bytes that are to be read in place of the file's own. All zero is none. */
typedef struct plait_riff_patch {
    int64_t offset, count;
    unsigned char bytes[8];
} plait_riff_patch;

/* Sets the patch, if the file is a WAV whose samples go on past their stated size. Errors do not
 * name the file. */
plait_status plait_riff_find_patch(const plait_file *file, plait_riff_patch *patch);

/* Corrects `count` bytes that were read from `offset`. */
void plait_riff_apply_patch(const plait_riff_patch *patch, int64_t offset, void *bytes,
                            int64_t count);

#endif
