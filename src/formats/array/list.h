/* A short array, such as a gain for each channel, is passed around as a flat JSON list. */
#ifndef PLAIT_FORMATS_ARRAY_LIST_H
#define PLAIT_FORMATS_ARRAY_LIST_H

#include "base/text.h"
#include "formats/array/element.h"

/* Fails unless a list may be made of that many elements. */
plait_status plait_list_check_size(plait_element element, int64_t rows, int64_t columns);

/* Stores a list of strings, booleans, integers, or reals among which null is NaN. */
plait_status plait_list_store(const json_t *list, plait_element *element, plait_text *stored);

/* Appends `value`, which it takes over and which may be NULL for lack of memory. */
plait_status plait_list_append(json_t *list, json_t *value);

/* Appends `count` stored elements. */
plait_status plait_list_append_stored(json_t *list, plait_element element, const void *stored,
                                      int64_t count);

/* NaN unless there is a number at that index. `list` may be NULL. */
double plait_list_number(const json_t *list, size_t index);

/* Likewise, but `otherwise` if there is no list at all. */
double plait_list_number_or(const json_t *list, size_t index, double otherwise);
/* Empty unless there is a string at that index. */
const char *plait_list_string(const json_t *list, size_t index);

typedef struct plait_short_name {
    char text[256];
} plait_short_name;

/* A string or a number as a name. A longer one is cut. */
plait_short_name plait_list_label(const json_t *list, size_t index);

#endif
