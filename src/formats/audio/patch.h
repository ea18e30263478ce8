/* Reading audio files whose recorder stopped before it wrote the true length into the header. The
 * header is corrected in memory, as it is read. */
#ifndef PLAIT_FORMATS_AUDIO_PATCH_H
#define PLAIT_FORMATS_AUDIO_PATCH_H

#include "base/file.h"

/* Bytes to substitute for the file's own. A zeroed struct changes nothing. */
typedef struct plait_audio_patch {
    int64_t offset, count;
    unsigned char bytes[8];
    bool stale, cut; /* the file is longer than its header says, or shorter */
} plait_audio_patch;

/* Sets the patch, if the file is a WAV, RF64, Wave64, AIFF, CAF or AU whose samples do not
 * have the size that it states. Errors do not name the file. */
plait_status plait_audio_find_patch(const plait_file *file, plait_audio_patch *patch);

/* Sets the patch that gives a FLAC file its length. `start` is the offset of its signature. */
plait_status plait_audio_patch_flac(const plait_file *file, int64_t start, int64_t frames,
                                    plait_audio_patch *patch);

/* Corrects `count` bytes that were read from `offset`. */
void plait_audio_apply_patch(const plait_audio_patch *patch, int64_t offset, void *bytes,
                             int64_t count);

#endif
