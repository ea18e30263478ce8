/* The writer's internal interface, which the pipeline uses in addition to plait/file.h. */
#ifndef PLAIT_FORMATS_WRITER_H
#define PLAIT_FORMATS_WRITER_H

#include "formats/checksum.h"
#include "formats/output.h"

/* Like plait_writer_create, but does not yet remove what an interrupted run left. `resumed` is
 * NULL, or the borrowed path of that run's draft, to continue it. For `copies`, see
 * plait_output. */
plait_status plait_writer_open(const char *path, const plait_description *description,
                               const plait_writer_options *options, const char *resumed,
                               bool copies, plait_writer **writer);

/* The writer owns what these return. */
plait_output *plait_writer_output(plait_writer *writer);
plait_checksum *plait_writer_checksum(plait_writer *writer);

/* Adds frames to a checksum as a reader of the output will find them. */
plait_status plait_writer_hash(const plait_writer *writer, plait_checksum *checksum,
                               const void *frames, int64_t count);

/* Checks the paths of the output and its record as plait_writer_create would, but creates no file.
 * It does not check whether the format can hold the recording. */
plait_status plait_writer_check_path(const char *path, const plait_writer_options *options);

/* The memory that a writer of that path, which may be NULL, would hold for each of its threads. */
int64_t plait_writer_thread_bytes(const char *path, const plait_description *description,
                                  const char *codec);

/* Whether the format of `path`, which may be NULL, records its sample type and supports this
 * one. */
bool plait_writer_states(const char *path, plait_dtype dtype);
bool plait_writer_is_audio(const char *path);
bool plait_writer_has_codecs(const char *path);

/* Whether the format of that path has segments, so that its readers see the gaps between them. */
bool plait_writer_holds_gaps(const char *path);

/* Fails if the two would write the same file. */
plait_status plait_writer_check_apart(const plait_writer *one, const plait_writer *other);

/* Fails with PLAIT_ERROR_UNSUPPORTED unless other processes can write parts of this format, which
 * requires one file of unencoded frames. */
plait_status plait_writer_check_parts(const char *path);

/* Returns the temporary path at which other processes write their parts, and sets the offset of the
 * first sample. Call it before any samples are written. */
const char *plait_writer_share(const plait_writer *writer, int64_t *header_bytes);

/* Registers a part that another process wrote, up to byte `stop`. `listing` has its block
 * hashes. */
plait_status plait_writer_add_part(plait_writer *writer, const char *listing, int64_t stop);

/* Does all of plait_writer_finish except publishing the output. */
plait_status plait_writer_seal(plait_writer *writer, const char *provenance);

/* A writer's position, as a checkpoint saves it. */
typedef struct plait_writer_mark {
    int64_t frames; /* frames accepted */
    int64_t stored; /* those of them that are written to the draft, not just buffered */
    int64_t bytes;  /* the draft's size */
} plait_writer_mark;

plait_writer_mark plait_writer_get_mark(const plait_writer *writer);

/* Resumes at a checkpoint. The caller has added the interrupted run's block hashes to the checksum.
 * The writer rewinds to the first frame that it needs again, which plait_writer_get_mark then
 * gives. */
plait_status plait_writer_resume(plait_writer *writer, plait_writer_mark mark);

#endif
