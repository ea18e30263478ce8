/* How arrays are stored: bare, flat in one file, in a grid of chunks, or in a folder. */
#ifndef PLAIT_FORMATS_ARRAY_STORAGE_H
#define PLAIT_FORMATS_ARRAY_STORAGE_H

#include <plait/file.h>
#include <plait/recording.h>
#include <plait/status.h>

#include "formats/array/element.h"
#include "formats/chunks.h"

#include <jansson.h>

/* Describing a bare array (.npy or Zarr), which stores only its shape and type. The option `raw`
 * supplies the rest. */

typedef struct plait_bare_array {
    const char *path, *format;
    plait_element element;
    int dimensions;
    int64_t shape[2];    /* the second is 1 if there is one dimension */
    plait_fraction rate; /* zero, unless the array's attributes give it */
} plait_bare_array;

/* Time is the first axis, unless the options have order=planar, which sets `*transposed`. The
 * caller releases `*description`, even after a failure. Errors name the path. */
plait_status plait_bare_describe(const plait_bare_array *array, const plait_open_options *options,
                                 plait_description **description, bool *transposed);

/* Reading an array that is stored uncompressed in one file, in either byte order. */

typedef struct plait_flat_file {
    const char *path;
    plait_element element;
    int64_t header_bytes;
    plait_layout layout;
} plait_flat_file;

/* Opens the file as a recording. It must hold all of the description's frames. */
plait_status plait_flat_open(plait_flat_file file, const plait_description *description,
                             plait_recording **recording);

/* Samples in a grid of equal chunks, of which those at the edges are stored at full size. */

typedef struct plait_chunk_grid {
    plait_block whole, chunk; /* their shapes, and the chunk's layout; they have no data */
} plait_chunk_grid;

/* Loads one whole chunk, in the host's byte order. `row` counts chunks along time, and `column`
 * along the channels. */
typedef plait_status plait_grid_loader(void *context, int64_t row, int64_t column, void *chunk);

/* Sets the grid from the {frames, channels} of the array and of a chunk, and checks their
 * limits. */
plait_status plait_grid_set(plait_chunk_grid *grid, plait_dtype dtype, const int64_t whole[2],
                            const int64_t chunk[2], plait_layout layout);

size_t plait_grid_chunk_bytes(const plait_chunk_grid *grid);

/* Helpers for the `parts`, `locate` and `decode` of a plait_chunks. */
int plait_grid_parts(const plait_chunk_grid *grid);
plait_band plait_grid_locate(const plait_chunk_grid *grid, int64_t frame);
plait_status plait_grid_decode(const plait_chunk_grid *grid, int64_t row, int part,
                               plait_grid_loader *load, void *context, void *frames);

/* The metadata in a folder that holds a recording. */

/* Loads the first of the NULL-terminated `names` that exists in the folder. `*json` is NULL if none
 * does, or if `folder` is not a folder. */
plait_status plait_folder_load_json(const char *folder, const char *const *names, json_t **json);

enum {
    PLAIT_MOST_FOLDER_PARTS = 2
};

/* Some of an output's channels, which are stored apart from the rest. */
typedef struct plait_folder_part {
    const char *prefix; /* of its files' names: empty, or a folder and a slash */
    const int *channels;
    int count;
} plait_folder_part;

#endif
