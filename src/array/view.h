/* Strided views of a buffer. */
#ifndef PLAIT_ARRAY_VIEW_H
#define PLAIT_ARRAY_VIEW_H

#include <plait/array.h>

enum {
    PLAIT_VIEW_RANK = PLAIT_MAX_RANK + 1 /* one more, for the parts of a value */
};

typedef struct plait_view {
    plait_buffer *buffer;
    int64_t offset;    /* in bytes; a multiple of the size of the buffer's type */
    plait_dtype dtype; /* may differ from the buffer's */
    int rank;
    int64_t extents[PLAIT_VIEW_RANK], strides[PLAIT_VIEW_RANK]; /* in values; never negative */
} plait_view;

plait_view plait_view_of(const plait_array *array);

/* A contiguous, row-major view from the start of a span. */
plait_view plait_view_of_span(plait_span span, plait_dtype dtype, plait_shape shape);

/* Creates a contiguous view of a new buffer, which the caller releases. */
plait_status plait_view_create(plait_device *device, plait_dtype dtype, plait_shape shape,
                               plait_view *view);

int64_t plait_view_count(const plait_view *view);

/* The span of the buffer from the view's first value to its last. */
plait_span plait_view_span(const plait_view *view);

/* The address of the view's first value, on the CPU. */
char *plait_view_data(const plait_view *view);

/* Whether a kernel can index all of it through one pointer. */
bool plait_view_fits_kernel(const plait_view *view);

/* Keeps `count` positions along an axis, from `first` on. */
void plait_view_slice(plait_view *view, int axis, int64_t first, int64_t count);
void plait_view_swap(plait_view *view, int axis, int other);

/* Adds a last axis, along which each value is cut into parts of a smaller type. */
void plait_view_split(plait_view *view, plait_dtype part);

/* Broadcasts the view to the extents of `whole`. Returns false if NumPy's rules forbid that. */
bool plait_view_broadcast(plait_view *view, const plait_view *whole);

/* Merges the adjacent axes that are contiguous in all of the views, and drops those of extent 1.
 * The views have the same extents, and keep at least one axis. */
void plait_views_merge(plait_view *views, int count);

#endif
