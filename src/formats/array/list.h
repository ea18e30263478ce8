/* A short array, such as a gain for each channel, is passed around as a flat JSON list. */
#ifndef PLAIT_FORMATS_ARRAY_LIST_H
#define PLAIT_FORMATS_ARRAY_LIST_H

#include "base/text.h"
#include "formats/array/element.h"

/* Fails if an array of this shape is too large to load as a list. */
plait_status plait_list_check_size(plait_element element, int64_t rows, int64_t columns);

/* Converts a list of strings, booleans, integers or reals (null is NaN) to array elements. */
plait_status plait_list_store(const json_t *list, plait_element *element, plait_text *stored);

/* Appends `value` and takes over its reference. A NULL `value` is reported as out of memory. */
plait_status plait_list_append(json_t *list, json_t *value);

/* Appends `count` stored elements. */
plait_status plait_list_append_stored(json_t *list, plait_element element, const void *stored,
                                      int64_t count);

/* NaN unless there is a number at that index. `list` may be NULL. */
double plait_list_number(const json_t *list, size_t index);

/* Like plait_list_number, but gives `otherwise` if `list` is NULL. */
double plait_list_number_or(const json_t *list, size_t index, double otherwise);
/* Empty unless there is a string at that index. */
const char *plait_list_string(const json_t *list, size_t index);

typedef struct plait_short_name {
    char text[256];
} plait_short_name;

/* The string or number at that index as a name, truncated if it is too long. */
plait_short_name plait_list_label(const json_t *list, size_t index);

#endif
