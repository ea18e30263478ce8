/* What a run needs of writers, beyond plait/file.h. */
#ifndef PLAIT_FORMATS_WRITER_H
#define PLAIT_FORMATS_WRITER_H

#include "formats/output.h"

/* Fails as plait_writer_create would for the name of the output or of its record, but makes no
 * file. What the format cannot hold is not found out. */
plait_status plait_writer_check_path(const char *path, const plait_writer_options *options);

/* Fails if the two would write the same file. */
plait_status plait_writer_check_apart(const plait_writer *one, const plait_writer *other);

/* Other processes can write the samples of a format that stores them as they are, in one file. This
 * is PLAIT_ERROR_UNSUPPORTED for any other. */
plait_status plait_writer_check_parts(const char *path);

/* For such a writer, before it has any samples: the file's temporary name, and where they start. */
const char *plait_writer_share(const plait_writer *writer, int64_t *header_bytes);

/* Counts the samples up to byte `stop` as written, as plait_checksum_add_listing takes them. */
plait_status plait_writer_add_part(plait_writer *writer, const char *listing, int64_t stop);

/* plait_writer_finish, up to where `*output`, which stays the writer's, is ready to be published.
 */
plait_status plait_writer_seal(plait_writer *writer, const char *provenance, plait_output **output);

#endif
