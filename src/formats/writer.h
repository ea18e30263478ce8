/* What a run needs of writers, beyond plait/file.h. */
#ifndef PLAIT_FORMATS_WRITER_H
#define PLAIT_FORMATS_WRITER_H

#include "formats/checksum.h"
#include "formats/output.h"

/* As plait_writer_create, but what an interrupted run left stays until plait_output_sweep.
 * `resumed` is NULL, or the path of that run's draft, which is then written further; it is
 * borrowed. `copies` is as plait_output has it. */
plait_status plait_writer_open(const char *path, const plait_description *description,
                               const plait_writer_options *options, const char *resumed,
                               bool copies, plait_writer **writer);

/* These stay the writer's. */
plait_output *plait_writer_output(plait_writer *writer);
plait_checksum *plait_writer_checksum(plait_writer *writer);

/* Fails as plait_writer_create would for the name of the output or of its record, but makes no
 * file. What the format cannot hold is not found out. */
plait_status plait_writer_check_path(const char *path, const plait_writer_options *options);

/* The memory that a writer of that path, which may be NULL, would hold for each of its threads. */
int64_t plait_writer_thread_bytes(const char *path, const plait_description *description,
                                  const char *codec);

/* Whether the file at `path`, which may be NULL, would state its own type, and can have this one.
 */
bool plait_writer_states(const char *path, plait_dtype dtype);
bool plait_writer_is_audio(const char *path);
bool plait_writer_has_codecs(const char *path);

/* Whether the format of that path has segments, so that its readers see the gaps between them. */
bool plait_writer_holds_gaps(const char *path);

/* Fails if the two would write the same file. */
plait_status plait_writer_check_apart(const plait_writer *one, const plait_writer *other);

/* Other processes can write the samples of a format that stores them as they are, in one file. This
 * is PLAIT_ERROR_UNSUPPORTED for any other. */
plait_status plait_writer_check_parts(const char *path);

/* For such a writer, before it has any samples: the file's temporary name, and where they start. */
const char *plait_writer_share(const plait_writer *writer, int64_t *header_bytes);

/* Counts the samples up to byte `stop` as written, as plait_checksum_add_listing takes them. */
plait_status plait_writer_add_part(plait_writer *writer, const char *listing, int64_t stop);

/* plait_writer_finish, up to where its output is ready to be published. */
plait_status plait_writer_seal(plait_writer *writer, const char *provenance);

/* How far a writer has come. */
typedef struct plait_writer_mark {
    int64_t frames; /* that it has taken */
    int64_t stored; /* those of them that are in its draft for good */
    int64_t bytes;  /* that the draft then has */
} plait_writer_mark;

plait_writer_mark plait_writer_get_mark(const plait_writer *writer);

/* For a writer of an earlier run's draft, whose checksum has been given that run's whole blocks:
 * goes back from the mark to the first frame that it needs again, which its own mark then tells. */
plait_status plait_writer_resume(plait_writer *writer, plait_writer_mark mark);

#endif
