/* Comparing a SpikeGLX .bin, or a .cbin, with the SHA-1 that its own metadata give. */
#ifndef PLAIT_FORMATS_VERIFY_SHA1_H
#define PLAIT_FORMATS_VERIFY_SHA1_H

#include <plait/record.h>
#include <plait/recording.h>

typedef struct plait_sha1_check plait_sha1_check;

/* Finds the hashes, and compares those that need no samples. `*check` stays NULL if there are none.
 * Release it even after a failure. `recorded` says that a record vouches for the file. */
plait_status plait_sha1_check_start(const char *path, const plait_description *description,
                                    bool recorded, plait_observer observer,
                                    plait_sha1_check **check);

/* These take NULL. Add all of the samples, in order, before finishing. */
void plait_sha1_check_add(plait_sha1_check *check, const void *samples, size_t bytes);
plait_status plait_sha1_check_finish(const plait_sha1_check *check);
void plait_sha1_check_release(plait_sha1_check *check);

#endif
