/* A Zarr array of one or two dimensions, in version 2 or 3, in a folder. */
#ifndef PLAIT_FORMATS_ZARR_ARRAY_H
#define PLAIT_FORMATS_ZARR_ARRAY_H

#include "base/text.h"
#include "formats/array/coding.h"
#include "formats/array/element.h"
#include "recording/stamp.h"

#include <plait/file.h>

#include <stdatomic.h>

enum {
    PLAIT_ZARR_CHECKED_SHARDS = 64
};

typedef enum plait_zarr_node {
    PLAIT_ZARR_NOTHING,
    PLAIT_ZARR_GROUP,
    PLAIT_ZARR_ARRAY,
} plait_zarr_node;

/* Several chunks in one file, with an index of where each is. */
typedef struct plait_zarr_shards {
    int64_t chunks[2]; /* along each axis of a shard; 0 without shards */
    bool index_first;
    plait_element index_element;
    plait_coding index_coding; /* nothing, or a checksum */
    /* A cache of shards whose index has passed its checksum: each entry is a shard's number plus
     * 1. */
    atomic_llong checked[PLAIT_ZARR_CHECKED_SHARDS];
} plait_zarr_shards;

typedef struct plait_zarr_array {
    plait_text path;
    plait_element element;
    bool strings; /* the elements are strings of variable length */
    int dimensions;
    int64_t shape[2], chunk[2]; /* the second of each is 1 if there is one dimension */
    bool by_column, delta;
    bool must_be_whole;    /* its fill_value is null, so an absent chunk has no values */
    unsigned char fill[8]; /* a number, in the host's byte order */
    const char *key_prefix;
    char separator;
    plait_coding coding;
    plait_zarr_shards shards;
    plait_snapshot snapshot; /* of its chunks, once it is opened as samples */
} plait_zarr_array;

/* Finds whether a folder is a Zarr group or array, and loads its attributes. `*attributes` must be
 * NULL, and stays so if there are none. The caller releases it. */
plait_status plait_zarr_inspect(const char *folder, plait_zarr_node *node, json_t **attributes);

/* Loads FOLDER/NAME, or with a NULL `name` the folder itself. PLAIT_ERROR_NOT_FOUND if there is no
 * array. `array` starts as zeros; release it even after a failure. */
plait_status plait_zarr_array_load(const char *folder, const char *name, plait_zarr_array *array);
void plait_zarr_array_release(plait_zarr_array *array);

/* Fills in an array, but for its path, from its .zarray or its zarr.json. */
plait_status plait_zarr_array_parse(const json_t *json, plait_zarr_array *array);

/* Decodes a chunk, with its numbers in the host's byte order. `bytes` is the chunk's size, or for
 * strings the room, which becomes their size. Threads may call at once. */
plait_status plait_zarr_read_chunk(plait_zarr_array *array, const int64_t index[2], void *chunk,
                                   size_t *bytes);

/* A short array as a flat list, which the caller releases even after a failure. */
plait_status plait_zarr_load_list(const char *folder, const char *name, json_t **list);

/* Opens arrays of one type and number of channels, one after another in time, as a recording of the
 * description. It takes over `arrays`, which are from plait_allocate, even if it fails. */
plait_status plait_zarr_open_arrays(plait_zarr_array *arrays, int count, bool transposed,
                                    const plait_description *description,
                                    const plait_open_options *options, plait_recording **recording);

/* Releases each, and frees them. */
void plait_zarr_free_arrays(plait_zarr_array *arrays, int count);

#endif
