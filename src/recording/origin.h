/* How a recording was named and opened, so that a run's record can say how to open it again.
 *
 * An origin is a JSON object: `files`, each {path, raw, stream, probe}, which were joined as
 * `contiguous` says; then `slice`, [start, stop] or null; then `channels`, a list of indices or
 * null. A recording that came about in any other way has none. */
#ifndef PLAIT_RECORDING_ORIGIN_H
#define PLAIT_RECORDING_ORIGIN_H

#include <plait/file.h>

#include <jansson.h>

/* NULL if it has none. It is never changed. */
json_t *plait_recording_origin(const plait_recording *recording);

/* A copy of it that holds wherever the files are; NULL if it has none, or memory runs out. */
json_t *plait_origin_without_paths(const plait_recording *recording);

/* A copy for the record of the output at `path`, with paths relative to the folder of the two. It
 * is JSON's null if the recording has none, and NULL if memory runs out. */
json_t *plait_origin_for_record(const plait_recording *recording, const char *path);

/* Undoes that, in an origin that was read from the record at `path`. */
plait_status plait_origin_from_record(json_t *origin, const char *path);

/* Whether the recording is all of one file, as that describes itself: no probe, unit, kind or bad
 * channel was given with it. */
bool plait_origin_is_unaltered(const plait_recording *recording);

/* The rest are for a recording that no other thread knows yet. */

/* Takes over the reference. NULL means that memory ran out. */
plait_status plait_recording_set_origin(plait_recording *recording, json_t *origin);

/* All but `path` may be NULL. */
plait_status plait_origin_note_file(plait_recording *recording, const char *path, const char *raw,
                                    const char *stream, const char *probe);

/* Adds to that file's object the options' `unit`, `kind` and `bad`, each only if it is given; and
 * `codes`, if the reader gave codes in place of the stored numbers of digital channels. */
plait_status plait_origin_note_kinds(plait_recording *recording, const plait_open_options *options,
                                     bool codes);

/* Gives each file an `offset`: {start, overlap, sample, seconds}. `start` is the joined frame at
 * which it begins, after its first `overlap` frames are left out. `sample` and `seconds` are the
 * time of its own first frame, with gaps counted. */
plait_status plait_origin_note_join(plait_recording *joined, plait_recording *const *parts,
                                    const int64_t *overlaps, int count, bool contiguous);

/* The view starts at `first_frame` of its source. `channels` is NULL if it has them all. */
plait_status plait_origin_note_view(plait_recording *view, const plait_recording *source,
                                    int64_t first_frame, const int *channels);

#endif
