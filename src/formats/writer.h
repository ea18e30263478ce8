/* What a run needs of writers, beyond plait/file.h. */
#ifndef PLAIT_FORMATS_WRITER_H
#define PLAIT_FORMATS_WRITER_H

#include <plait/file.h>

/* Fails as plait_writer_create would for the name of the output or of its record, but makes no
 * file. What the format cannot hold is not found out. */
plait_status plait_writer_check_path(const char *path, const plait_writer_options *options);

/* Fails if the two would write the same file. */
plait_status plait_writer_check_apart(const plait_writer *one, const plait_writer *other);

#endif
