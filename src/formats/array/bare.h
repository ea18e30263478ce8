/* Describing a bare array (.npy or Zarr), which stores only its shape and type. The option `raw`
 * supplies the rest. */
#ifndef PLAIT_FORMATS_ARRAY_BARE_H
#define PLAIT_FORMATS_ARRAY_BARE_H

#include "formats/array/element.h"

#include <plait/file.h>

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

#endif
