/* The text of a .meta file: KEY=VALUE lines, of which some are tables, (HEADER)(ROW)(ROW)... */
#ifndef PLAIT_FORMATS_SPIKEGLX_META_H
#define PLAIT_FORMATS_SPIKEGLX_META_H

#include "base/text.h"

typedef struct plait_meta_entry {
    char *key; /* without the `~` that marks a table */
    char *value;
    bool marked;
} plait_meta_entry;

/* All zero is an empty one. Keys are found in any letter case. */
typedef struct plait_meta {
    plait_meta_entry *entries;
    size_t count;
} plait_meta;

/* Release the meta even after a failure. */
plait_status plait_meta_parse(const char *text, plait_meta *meta);
void plait_meta_release(plait_meta *meta);

/* Appends lines that parse to the same meta, and that would be formatted the same again. */
void plait_meta_format(const plait_meta *meta, plait_text *text);

/* NULL if there is no such key. */
const char *plait_meta_get(const plait_meta *meta, const char *key);
plait_status plait_meta_set(plait_meta *meta, const char *key, const char *format, ...)
    PLAIT_PRINTF(3, 4);
void plait_meta_remove(plait_meta *meta, const char *key);

/* Fails if the key is missing, too. */
plait_status plait_meta_positive(const plait_meta *meta, const char *key, double *number);

/* Fails with "KEY=VALUE " and `complaint`. */
plait_status plait_meta_refuse(const plait_meta *meta, const char *key, const char *complaint);

/* Sets `listed[i]` for each index in a value such as "0:35,72", ignoring those from `count` up. A
 * missing key lists nothing. */
plait_status plait_meta_indices(const plait_meta *meta, const char *key, bool *listed, int count);

/* All zero is a table that is absent. */
typedef struct plait_meta_table {
    char *text;
    const char *header; /* this and the rows are without their brackets */
    const char **rows;
    int row_count;
} plait_meta_table;

/* Release the table even after a failure. */
plait_status plait_meta_table_read(const plait_meta *meta, const char *key,
                                   plait_meta_table *table);
void plait_meta_table_release(plait_meta_table *table);

/* Parses the next field, giving NaN if it is not a number. Fields are separated by blanks, commas,
 * colons or semicolons. Returns false at the end. */
bool plait_meta_next_field(const char **fields, double *number);

/* The field at `index`; NaN if it is missing or not a number. */
double plait_meta_field(const char *fields, int index);

/* Whether a number is whole, and from 0 up to but not including `limit`. */
bool plait_meta_is_index(double number, int limit);

#endif
