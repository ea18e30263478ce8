/* Making an HDF5 file. The same calls give the same bytes. Any one thread at a time may call.
 *
 * Values are JSON: a string, an integer, a real (null is NaN), a list of one of those, or
 * {"path": NAME} for a reference to an object that exists. Attributes are an object of values. Each
 * call takes over the JSON that it is given, for which NULL means that memory ran out.
 *
 * After a failure the calls do nothing, so one plait_builder_status covers them all. */
#ifndef PLAIT_FORMATS_NWB_BUILDER_H
#define PLAIT_FORMATS_NWB_BUILDER_H

#include "base/draft.h"

#include <plait/dtype.h>

#include <jansson.h>

typedef struct plait_builder plait_builder;

/* Writes to an empty draft of `path`. Both are borrowed. Release the builder even
 * after a failure. */
plait_status plait_builder_create(plait_draft *draft, const char *path, plait_builder **builder);
plait_status plait_builder_status(const plait_builder *builder);

/* Completes the file, and gives its size. Only releasing may follow. */
plait_status plait_builder_finish(plait_builder *builder, int64_t *bytes);
void plait_builder_release(plait_builder *builder);

/* An object's parent must exist. */
void plait_builder_add_group(plait_builder *builder, const char *name, json_t *attributes);
void plait_builder_add_dataset(plait_builder *builder, const char *parent, const char *name,
                               json_t *value, json_t *attributes);
void plait_builder_add_link(plait_builder *builder, const char *parent, const char *name,
                            const char *target);
void plait_builder_add_attributes(plait_builder *builder, const char *name, json_t *attributes);

/* A dataset that grows along its first axis, in chunks that the caller shuffles and deflates. */
typedef struct plait_builder_array {
    plait_dtype dtype;
    int columns; /* 0 if it has only one axis */
    int64_t chunk_rows;
    int chunk_columns;
    int level;  /* of the compression, which the file only notes */
    int64_t id; /* set by plait_builder_add_array */
} plait_builder_array;

void plait_builder_add_array(plait_builder *builder, const char *parent, const char *name,
                             plait_builder_array *array, json_t *attributes);

typedef struct plait_builder_chunk {
    int64_t row, rows; /* its first, and how many of the array's it holds */
    int column;
    const void *bytes;
    size_t count;
} plait_builder_chunk;

/* The array then ends with the chunk's rows. */
void plait_builder_add_chunk(plait_builder *builder, const plait_builder_array *array,
                             plait_builder_chunk chunk);

#endif
