/* Writing Zarr's version 2, which every release of its library reads, into an output folder. */
#ifndef PLAIT_FORMATS_ZARR_WRITE_H
#define PLAIT_FORMATS_ZARR_WRITE_H

#include "formats/array/storage.h"
#include "formats/output.h"

/* Compresses frames into arrays, several chunks at a time. The bytes do not depend on how many. */
typedef struct plait_zarr_writer plait_zarr_writer;

/* Each part has an array for segment N, named by its prefix, `stem` and N. The parts have each
 * channel once, and must outlive the writer. Release it even after a failure. */
plait_status plait_zarr_writer_create(plait_output *output, const char *stem,
                                      const plait_folder_part *parts, int count,
                                      plait_zarr_writer **writer);
plait_status plait_zarr_writer_write(plait_zarr_writer *writer, const void *frames, int64_t count);
plait_status plait_zarr_writer_finish(plait_zarr_writer *writer);
void plait_zarr_writer_release(plait_zarr_writer *writer);

/* For resuming: an encoder's `seek`, `read_back` and `widen`. Only whole chunks may be written
 * before a seek, and a seek must come between writing and reading. */
plait_status plait_zarr_writer_seek(plait_zarr_writer *writer, int64_t frames);
plait_status plait_zarr_writer_read_back(plait_zarr_writer *writer, plait_range range,
                                         void *frames);
plait_range plait_zarr_writer_widen(const plait_zarr_writer *writer, plait_range range);

/* `name` is "." for the output itself, and `attributes` may be NULL. */
plait_status plait_zarr_put_group(plait_output *output, const char *name, const json_t *attributes);

/* A flat list, as plait_list_store takes it. Without `columns`, it has one dimension. */
plait_status plait_zarr_put_list(plait_output *output, const char *name, const json_t *list,
                                 int64_t columns);

/* An array of uint8, whose one chunk is those bytes as they are. */
plait_status plait_zarr_put_bytes(plait_output *output, const char *name, const plait_text *bytes);

#endif
