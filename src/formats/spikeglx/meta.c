#include "formats/spikeglx/meta.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"
#include "recording/words.h"

#include <math.h>
#include <string.h>

#define FIELD_SEPARATORS " \t,:;"

enum {
    MOST_KEYS = 4096
};

static plait_meta_entry *find(const plait_meta *meta, const char *key) {
    for (size_t i = 0; i < meta->count; i++)
        if (plait_equal_ignoring_case(meta->entries[i].key, key))
            return &meta->entries[i];
    return NULL;
}

/* Whether the key is a table's. Some programs drop the `~` that marks one, and others need it. */
static bool is_table(const char *key) {
    static const char *const tables[] = {"imroTbl",     "muxTbl",     "snsChanMap",
                                         "snsShankMap", "snsGeomMap", NULL};
    const char *const *table = tables;
    while (*table && !plait_equal_ignoring_case(key, *table))
        table++;
    return *table != NULL;
}

static plait_status append(plait_meta *meta, const char *key, const char *value, bool marked) {
    if (meta->count == MOST_KEYS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has more than %d keys", MOST_KEYS);
    plait_meta_entry *entries = plait_reallocate(meta->entries, meta->count + 1, sizeof *entries);
    if (!entries)
        return PLAIT_ERROR_MEMORY;
    meta->entries = entries;
    plait_meta_entry entry = {plait_copy_string(key), plait_copy_string(value), marked};
    entries[meta->count++] = entry;
    return entry.key && entry.value ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

/* Replaces a decimal comma with a point in a single-number key, unless it could group thousands. */
static void mend_decimal_comma(const char *key, char *value) {
    bool single = plait_ends_with_ignoring_case(key, "SampRate") ||
                  plait_ends_with_ignoring_case(key, "AiRangeMax") ||
                  plait_ends_with_ignoring_case(key, "AiRangeMin");
    char *digits = value + (*value == '-'), *comma = strchr(digits, ',');
    if (!single || !comma || strpbrk(comma + 1, ",."))
        return;
    if (strlen(comma + 1) != 3 || comma - digits > 3 || *digits == '0')
        *comma = '.';
}

static plait_status parse_line(plait_meta *meta, char *line) {
    const char *key = plait_cut_word(&line, "=");
    char *value = plait_cut_word(&line, "");
    if (!value)
        return PLAIT_OK;
    mend_decimal_comma(key, value);
    bool marked = *key == '~';
    key += strspn(key, "~ \t");
    const plait_meta_entry *earlier = find(meta, key);
    if (earlier && strcmp(earlier->value, value) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it gives %.60s twice, with different values", key);
    return earlier ? PLAIT_OK : append(meta, key, value, marked || is_table(key));
}

plait_status plait_meta_parse(const char *text, plait_meta *meta) {
    char *copy = plait_copy_string(text);
    plait_status status = copy ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (char *rest = copy; status == PLAIT_OK && rest;)
        status = parse_line(meta, plait_cut_word(&rest, "\r\n"));
    plait_free(copy);
    return status;
}

void plait_meta_release(plait_meta *meta) {
    for (size_t i = 0; i < meta->count; i++) {
        plait_free(meta->entries[i].key);
        plait_free(meta->entries[i].value);
    }
    plait_free(meta->entries);
    *meta = (plait_meta){0};
}

void plait_meta_format(const plait_meta *meta, plait_text *text) {
    for (size_t i = 0; i < meta->count; i++) {
        plait_meta_entry entry = meta->entries[i];
        plait_text_format(text, "%s%s=%s\n", entry.marked ? "~" : "", entry.key, entry.value);
    }
}

const char *plait_meta_get(const plait_meta *meta, const char *key) {
    const plait_meta_entry *entry = find(meta, key);
    return entry ? entry->value : NULL;
}

plait_status plait_meta_set(plait_meta *meta, const char *key, const char *format, ...) {
    plait_text value = {0};
    va_list arguments;
    va_start(arguments, format);
    plait_text_format_list(&value, format, arguments);
    va_end(arguments);
    plait_meta_entry *entry = find(meta, key);
    plait_status status = plait_text_status(&value);
    if (status == PLAIT_OK && !entry) {
        status = append(meta, key, plait_text_string(&value), is_table(key));
    } else if (status == PLAIT_OK) {
        char *old = entry->value;
        entry->value = value.data;
        value.data = old;
    }
    plait_text_release(&value);
    return status;
}

void plait_meta_remove(plait_meta *meta, const char *key) {
    plait_meta_entry *entry = find(meta, key);
    if (!entry)
        return;
    plait_free(entry->key);
    plait_free(entry->value);
    meta->count--;
    memmove(entry, entry + 1, (size_t)(meta->entries + meta->count - entry) * sizeof *entry);
}

plait_status plait_meta_refuse(const plait_meta *meta, const char *key, const char *complaint) {
    const char *value = plait_meta_get(meta, key);
    if (!value)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no %s", key);
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "%s=%.40s%s %s", key, value,
                      strlen(value) > 40 ? "..." : "", complaint);
}

plait_status plait_meta_positive(const plait_meta *meta, const char *key, double *number) {
    const char *value = plait_meta_get(meta, key);
    if (!value || !plait_parse_double(value, number) || *number <= 0)
        return plait_meta_refuse(meta, key, "is not a positive number such as 12 or 0.5");
    return PLAIT_OK;
}

static bool list_range(char *item, bool *listed, int count) {
    int64_t first = 0, last = 0;
    const char *from = plait_cut_word(&item, ":-"), *to = item ? plait_cut_word(&item, "") : from;
    if (!plait_parse_integer(from, &first) || !plait_parse_integer(to, &last) || last < first)
        return false;
    if (first < count)
        memset(listed + first, true, (size_t)((last < count ? last + 1 : count) - first));
    return true;
}

plait_status plait_meta_indices(const plait_meta *meta, const char *key, bool *listed, int count) {
    const char *value = plait_meta_get(meta, key);
    char *copy = plait_copy_string(value ? value : "");
    plait_status status = copy ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (char *rest = copy; status == PLAIT_OK && rest && *rest;)
        if (!list_range(plait_cut_word(&rest, ",;"), listed, count))
            status = plait_meta_refuse(meta, key, "is not a list of channels such as 0:35,72");
    plait_free(copy);
    return status;
}

plait_status plait_meta_table_read(const plait_meta *meta, const char *key,
                                   plait_meta_table *table) {
    const char *value = plait_meta_get(meta, key);
    if (!value || *value == '\0')
        return PLAIT_OK;
    size_t brackets = 0;
    for (const char *at = value; *at; at++)
        brackets += *at == ')';
    table->text = plait_copy_string(value);
    table->rows = plait_allocate(brackets, sizeof *table->rows);
    if (!table->text || !table->rows)
        return PLAIT_ERROR_MEMORY;
    for (char *rest = table->text; *rest;) {
        const char *row = plait_cut_word(&rest, ")");
        if (!rest || *row != '(')
            return plait_meta_refuse(meta, key, "is cut short, or is not a table in brackets");
        if (table->header)
            table->rows[table->row_count++] = row + 1;
        else
            table->header = row + 1;
    }
    return PLAIT_OK;
}

void plait_meta_table_release(plait_meta_table *table) {
    plait_free(table->text);
    plait_free(table->rows);
    *table = (plait_meta_table){0};
}

bool plait_meta_next_field(const char **fields, double *number) {
    const char *field = *fields + strspn(*fields, FIELD_SEPARATORS);
    size_t length = strcspn(field, FIELD_SEPARATORS);
    *fields = field + length;
    char digits[32] = "";
    if (length < sizeof digits)
        memcpy(digits, field, length);
    if (!plait_parse_double(digits, number))
        *number = NAN;
    return length > 0;
}

double plait_meta_field(const char *fields, int index) {
    double number = NAN;
    for (int i = 0; fields && i <= index; i++)
        plait_meta_next_field(&fields, &number);
    return number;
}

bool plait_meta_is_index(double number, int limit) {
    return number >= 0 && number < limit && number == floor(number);
}
