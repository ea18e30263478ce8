/* What the formats and the views need of a recording, beyond its public interface. */
#ifndef PLAIT_RECORDING_RECORDING_H
#define PLAIT_RECORDING_RECORDING_H

#include "base/pool.h"
#include "recording/description.h"
#include "recording/stamp.h"

#include <plait/join.h>
#include <plait/reader.h>

/* Where a file comes from, by which a join tells one run or probe from another. A string is empty
 * if it is not known. */
typedef struct plait_acquisition {
    char run[128];         /* equal for the files of one run */
    int64_t gate, trigger; /* the file's place in that run */
    char created[32];      /* when the recorder made the file, or the one that it was cut from */
    char probe[16], serial[32]; /* the probe's name within the run, and its serial number */
    bool lacks_low_band;        /* the recorder filtered it out, for a stream of its own */
} plait_acquisition;

/* Optional properties of the library's own readers. All zero describes a plain reader. */
typedef struct plait_traits {
    struct plait_pipe *pipe;
    int64_t cache_bytes;               /* the most memory that the reader caches */
    void (*drop_cache)(void *context); /* frees that cache until the next read */
    struct plait_array *resident;      /* a device array that holds all the samples */
    void *packed;                      /* all the samples in host memory, without padding */
    bool divisible;                    /* reading is faster if threads divide a range */
    plait_acquisition acquisition;
} plait_traits;

/* A view inherits the traits of its source, except `drop_cache`, `resident`, `packed` and
 * `acquisition`. */
plait_traits plait_recording_traits(const plait_recording *recording);
void plait_recording_drop_cache(plait_recording *recording);

/* As plait_recording_create, but the length may be unknown. */
plait_status plait_recording_create_any(const plait_description *description,
                                        const plait_reader *reader, plait_recording **recording);

/* As plait_recording_join, for files that are known to be of one run, and so have one count of
 * samples. */
plait_status plait_recording_join_run(plait_recording *const *parts, int count,
                                      const plait_join_options *options, plait_recording **joined);

/* As plait_recording_join, for a replay: the files are not compared, and the first `overlaps[i]`
 * frames of each are left out. */
plait_status plait_recording_join_again(plait_recording *const *parts, const int64_t *overlaps,
                                        int count, bool contiguous, plait_recording **joined);

/* A view of the whole recording, which can then be given another description. */
plait_status plait_recording_view_all(plait_recording *recording, plait_recording **view);

/* The functions from here to plait_recording_add_source are for a recording that is not yet shared
 * with other threads. */

void plait_recording_set_traits(plait_recording *recording, plait_traits traits);

/* Notes that the recording depends on the file or folder at `path`, if there is one. */
plait_status plait_recording_add_file(plait_recording *recording, const char *path);

/* Makes every read fail once the file of samples at `path` has changed. Only the first call counts.
 */
plait_status plait_recording_watch(plait_recording *recording, const char *path);

/* Takes over a description of the same type, frames and channels in place of the recording's. */
void plait_recording_redescribe(plait_recording *recording, plait_description *description);

/* Keeps the lines of a plait_warning_log, for the records and reports of what is made from it. */
plait_status plait_recording_keep_warnings(plait_recording *recording, const plait_text *lines);

/* Makes the view hold a reference to `source`, and share its files. */
plait_status plait_recording_add_source(plait_recording *view, plait_recording *source);

/* Merges the warnings kept by the recording and by its sources into `lines`. */
void plait_recording_list_warnings(const plait_recording *recording, plait_text *lines);

/* Fails if `path` is one of the recording's files or folders, under any name or link, or is inside
 * one, or holds one. `recording` may be NULL. */
plait_status plait_recording_protect(const plait_recording *recording, const char *path);

/* Adds the recording's files to the stamp as they were when it was opened, and a folder of samples
 * as it is now. */
plait_status plait_recording_stamp(const plait_recording *recording, plait_stamp *stamp);

/* Whether a read has found a file modified in a way that seemed to leave the samples intact, such
 * as by appending. */
bool plait_recording_was_touched(const plait_recording *recording);

/* As plait_recording_read, with the help of the pool's threads. `pool` may be NULL. */
plait_status plait_recording_read_parallel(plait_recording *recording, plait_range range,
                                           void *frames, plait_pool *pool);

/* Reads a range in pieces that fit the processor's cache. `take` gets each as a packed block, with
 * the number of frames before it in the range. */
plait_status plait_recording_read_pieces(plait_recording *recording, plait_range range,
                                         plait_status (*take)(void *context, plait_block piece,
                                                              int64_t before),
                                         void *context);

#endif
