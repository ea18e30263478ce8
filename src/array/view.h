/* Values that lie in a buffer at regular steps. */
#ifndef PLAIT_ARRAY_VIEW_H
#define PLAIT_ARRAY_VIEW_H

#include <plait/array.h>

enum {
    PLAIT_VIEW_RANK = PLAIT_MAX_RANK + 1 /* a value may be seen as a row of its parts */
};

typedef struct plait_view {
    plait_buffer *buffer;
    int64_t offset;    /* in bytes, to the start of one of the buffer's own values */
    plait_dtype dtype; /* as which they are seen */
    int rank;
    int64_t extents[PLAIT_VIEW_RANK], steps[PLAIT_VIEW_RANK]; /* no step is negative */
} plait_view;

plait_view plait_view_of(const plait_array *array);

/* A shape, row after row, from the start of a span. */
plait_view plait_view_of_span(plait_span span, plait_dtype dtype, plait_shape shape);

/* Of a new buffer, which the caller releases. */
plait_status plait_view_create(plait_device *device, plait_dtype dtype, plait_shape shape,
                               plait_view *view);

int64_t plait_view_count(const plait_view *view);

/* From its first value to its last. */
plait_span plait_view_span(const plait_view *view);

/* On the CPU. */
char *plait_view_data(const plait_view *view);

/* Whether a kernel can index all of it through one pointer. */
bool plait_view_is_within_reach(const plait_view *view);

/* Keeps `count` positions along an axis, from `first` on. */
void plait_view_cut(plait_view *view, int axis, int64_t first, int64_t count);
void plait_view_swap(plait_view *view, int axis, int other);

/* Adds a last axis, along which each value is cut into parts of a smaller type. */
void plait_view_split(plait_view *view, plait_dtype part);

/* Repeats the view to fill the extents of `whole`, if NumPy would. */
bool plait_view_broadcast(plait_view *view, const plait_view *whole);

/* Leaves views that have the same extents with as few axes as they can, but at least one. */
void plait_views_merge(plait_view *views, int count);

#endif
