/* The internals of reading and writing audio files. */
#ifndef PLAIT_FORMATS_AUDIO_SOUND_H
#define PLAIT_FORMATS_AUDIO_SOUND_H

#include <plait/description.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/file.h"

#include <sndfile.h>

/* Reading audio files whose recorder stopped before it wrote the true length into the header. The
 * header is corrected in memory, as it is read. */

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

/* A wrapper of libsndfile that reads a plait_file or writes a plait_draft, in the stored type. */

/* The caller sets `path`, either `file` or `draft`, and with a draft also `info`. The struct must
 * not move while it is open. */
typedef struct plait_sound {
    const char *path;
    const plait_file *file;
    plait_audio_patch patch; /* of the file */
    plait_draft *draft;
    SF_INFO info;
    SNDFILE *handle;
    int64_t position, size; /* in bytes */
    plait_error failure;    /* an I/O error, which libsndfile sees only as a short count */
} plait_sound;

plait_status plait_sound_open(plait_sound *sound);

/* Ends a file that is being written. Closing twice is harmless. */
plait_status plait_sound_close(plait_sound *sound);

/* Decodes a file that does not state its length, to count its frames. `*whole` is false if it ends
 * within a block, as after a crash. Damage before the end is an error. */
plait_status plait_sound_count(plait_sound *sound, int64_t *frames, bool *whole);

/* These move packed frames of the sound's own type. */
plait_status plait_sound_read(plait_sound *sound, plait_range range, void *frames);
plait_status plait_sound_write(plait_sound *sound, const void *frames, int64_t count);

/* The type that holds an encoding's samples; PLAIT_DTYPE_NONE if it is not one that we read. */
plait_dtype plait_sound_dtype(int format);

/* The plain encoding of a type; 0 if there is none. */
int plait_sound_encoding(plait_dtype dtype);

/* The name that a description gives the container. */
const char *plait_sound_container(int format);

/* Sets the gain, offset and unit that make a type's range run from -1 to 1. */
void plait_sound_full_scale(plait_dtype dtype, plait_channel *channel);

/* Gives each channel the loudspeaker that an open WAV file's channel mask assigns to it. */
plait_status plait_sound_read_layout(const plait_sound *sound, plait_description *description);

/* Whether a channel mask can state the loudspeakers: each channel has one, in the mask's order. */
bool plait_sound_fits_mask(const plait_description *description);

/* States such loudspeakers in a file that has just been opened for writing. */
plait_status plait_sound_write_layout(plait_sound *sound, const plait_description *description);

#endif
