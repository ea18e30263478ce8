/* Reading files of events. No message quotes a file's text, which may name a person. */
#include "formats/events/file.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/metadata.h"
#include "formats/numpy/npy.h"
#include "formats/table.h"
#include "recording/events.h"
#include "recording/sample.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    LARGEST_FILE = 1 << 30,
    CATGT_DECIMALS = 6
};

/* A CSV gives seconds to nine decimals. */
static const double CSV_RESOLUTION = 1e-9;

/* In the order of PLAIT_EVENTS_HEADER. */
typedef enum column {
    SAMPLE,
    SECONDS,
    LINE,
    VALUE,
    DURATION,
    TEXT,
    COLUMNS
} column;

static const char *const headings[COLUMNS] = {
    [SAMPLE] = PLAIT_SAMPLE_HEADINGS,
    [SECONDS] = " seconds onset onsets times timesec timeseconds ",
    [LINE] = " line name ",
    [VALUE] = " value code ",
    [DURATION] = " duration durations ",
    [TEXT] = " text description label trialtype ",
};

static const plait_event_row empty_row = {.sample = NAN, .seconds = NAN, .line = "", .text = ""};

typedef struct reading {
    const char *path;
    plait_text contents;
    plait_file *file;
    plait_table table;
    char *elements;
    plait_text strings[COLUMNS]; /* of the current record */
    plait_event_row_sink *sink;
    void *context;
} reading;

static void release(reading *self) {
    plait_text_release(&self->contents);
    plait_file_close(self->file);
    plait_table_release(&self->table);
    plait_free(self->elements);
    for (int i = 0; i < COLUMNS; i++)
        plait_text_release(&self->strings[i]);
}

/* NULL for the columns that hold text. */
static double *find_number(plait_event_row *row, column which) {
    double *numbers[COLUMNS] = {[SAMPLE] = &row->sample,
                                [SECONDS] = &row->seconds,
                                [VALUE] = &row->value,
                                [DURATION] = &row->duration};
    return numbers[which];
}

static void set_string(plait_event_row *row, column which, const char *string) {
    *(which == LINE ? &row->line : &row->text) = string;
}

/* What follows the first line if that is `header`, and otherwise NULL. */
static const char *skip_header(const char *text, const char *header) {
    if (!plait_starts_with(text, header))
        return NULL;
    text += strlen(header);
    return plait_starts_with(text, "\n") || plait_starts_with(text, "\r\n")
               ? text + strspn(text, "\r\n")
               : NULL;
}

/* Unquotes the cell at `*rest` in place, and moves past it. Returns the character that ended it. */
static char cut_cell(char **rest) {
    char *from = *rest, *to = from;
    bool quoted = *from == '"';
    for (from += quoted; *from && (quoted || !strchr(",\r\n", *from)); from++) {
        if (quoted && *from == '"' && from[1] != '"') {
            quoted = false;
            continue;
        }
        from += quoted && *from == '"';
        *to++ = *from;
    }
    char end = (char)(quoted ? '"' : *from);
    *rest = from + (end == ',' ? 1 : strspn(from, "\r\n"));
    *to = '\0';
    return end;
}

/* Parses the CSV that Plait writes. The general table reader would alter blanks and line breaks in
 * the text. */
static plait_status read_own_csv(reading *self) {
    char *rest = strchr(self->contents.data, '\n');
    rest += strspn(rest, "\r\n");
    for (int64_t number = 1; *rest; number++) {
        plait_event_row row = empty_row;
        for (column i = 0; i < COLUMNS; i++) {
            char *cell = rest, end = cut_cell(&rest);
            if (end == '"' || (end == ',') != (i + 1 < COLUMNS))
                return PLAIT_FAIL(PLAIT_ERROR_DATA, "event %" PRId64 " does not have %d cells",
                                  number, COLUMNS);
            double *value = find_number(&row, i);
            if (value && *cell && !plait_parse_double(cell, value))
                return PLAIT_FAIL(PLAIT_ERROR_DATA, "cell %d of event %" PRId64 " is not a number",
                                  (int)i + 1, number);
            if (!value) {
                plait_csv_restore_text(cell);
                set_string(&row, i, cell);
            }
        }
        if (isnan(row.sample) && isnan(row.seconds))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "event %" PRId64 " has no sample and no seconds",
                              number);
        PLAIT_TRY(self->sink(self->context, &row));
    }
    return PLAIT_OK;
}

/* -1 if no cell has that column's heading. */
static int64_t find_column(const plait_row *header, column which) {
    const char *heading = header->cells;
    for (int64_t i = 0; i < header->count; i++, heading = plait_cell_next(heading))
        if (plait_heading_is(heading, headings[which]))
            return i;
    return -1;
}

static bool is_header(const plait_row *row, const void *context) {
    (void)context;
    return !row->comment && (find_column(row, SAMPLE) >= 0 || find_column(row, SECONDS) >= 0);
}

/* A bare list is of samples if they are written as integers, and otherwise of seconds. */
static plait_status find_columns(const plait_table *table, int64_t *places) {
    for (column i = 0; i < COLUMNS; i++)
        places[i] = table->recognised ? find_column(&table->header, i) : -1;
    if (table->recognised)
        return PLAIT_OK;
    if (table->width > 1 || table->header.count > 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it needs a column headed 'sample' or 'seconds'");
    bool integers = true;
    for (int64_t i = 0, number = 0; i < table->count; i++)
        integers &= plait_parse_integer(table->rows[i].cells, &number);
    places[integers ? SAMPLE : SECONDS] = 0;
    return PLAIT_OK;
}

/* Fills an event from a row of a text table. `places` gives each column's index in the row, or is
 * negative if there is none. "NA" or "NaN" in a numeric column after SECONDS leaves it unset. */
static plait_status read_table_row(plait_table *table, const plait_row *cells,
                                   const int64_t *places, plait_event_row *row) {
    for (column i = 0; i < COLUMNS; i++) {
        if (places[i] < 0)
            continue;
        const char *cell = plait_row_cell(cells, places[i]);
        double *value = find_number(row, i);
        bool absent = i > SECONDS && plait_heading_is(cell, "  na nan ");
        if (!value)
            set_string(row, i, cell);
        else if (!absent)
            PLAIT_TRY(plait_table_number(table, cells, cell, i == SAMPLE, value));
    }
    return PLAIT_OK;
}

static plait_status read_table(reading *self) {
    plait_table *table = &self->table;
    int64_t places[COLUMNS];
    PLAIT_TRY(plait_table_parse(&self->contents, is_header, NULL, table));
    PLAIT_TRY(find_columns(table, places));
    for (int64_t i = 0; i < table->count; i++) {
        plait_event_row row = empty_row;
        PLAIT_TRY(read_table_row(table, &table->rows[i], places, &row));
        PLAIT_TRY(self->sink(self->context, &row));
    }
    return plait_table_check_marks(table);
}

static double load_number(plait_element element, char *stored) {
    double number = 0;
    plait_element_make_native(element, stored, 1);
    plait_samples_load(element.dtype, stored, &number, 1);
    return number;
}

/* Copies one field of a .npy record into an event. Text is converted to UTF-8 in a buffer of
 * `self`, which is reused for the same column of the next record. */
static plait_status read_field(reading *self, const plait_npy_field *field, column which,
                               char *record, plait_event_row *row) {
    plait_element element = field->element;
    double *value = find_number(row, which);
    if (value ? !element.dtype
              : element.kind != PLAIT_ELEMENT_UTF32 && element.kind != PLAIT_ELEMENT_UTF8)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its field '%s' is not %s", field->name,
                          value ? "a number" : "text");
    if (value) {
        *value = load_number(element, record + field->offset);
        return PLAIT_OK;
    }
    plait_text *string = &self->strings[which];
    const char *utf32 = element.big_endian ? "UCS-4BE" : "UCS-4LE";
    plait_text_release(string);
    PLAIT_TRY(plait_text_convert(string, "UTF-8",
                                 element.kind == PLAIT_ELEMENT_UTF8 ? "UTF-8" : utf32,
                                 record + field->offset, (size_t)element.bytes));
    set_string(row, which, plait_text_string(string));
    return PLAIT_OK;
}

/* Passes each record of a structured .npy array to the sink as an event. Fields are matched to
 * columns by name, and unknown fields are ignored. */
static plait_status read_records(reading *self, const plait_npy_records *records) {
    const plait_npy_field *fields[COLUMNS] = {0};
    for (column i = 0; i < COLUMNS; i++)
        for (int j = 0; j < records->field_count && !fields[i]; j++)
            if (plait_heading_is(records->fields[j].name, headings[i]))
                fields[i] = &records->fields[j];
    if (!fields[SAMPLE] && !fields[SECONDS])
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it needs a field named 'sample' or 'seconds'");
    if (records->header_bytes + records->count * records->record_bytes >
        (int64_t)self->contents.length)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it changed while it was read");
    for (int64_t at = 0; at < records->count; at++) {
        char *record = self->contents.data + records->header_bytes + at * records->record_bytes;
        plait_event_row row = empty_row;
        for (column i = 0; i < COLUMNS; i++)
            if (fields[i])
                PLAIT_TRY(read_field(self, fields[i], i, record, &row));
        PLAIT_TRY(self->sink(self->context, &row));
    }
    return PLAIT_OK;
}

/* Integers are samples, as a spike sorter writes them, and floats are seconds, as TPrime does. */
static plait_status read_npy(reading *self) {
    plait_npy_records records;
    PLAIT_TRY(plait_file_open(self->path, &self->file));
    PLAIT_TRY(plait_npy_parse_records(self->file, &records));
    if (records.field_count > 0)
        return read_records(self, &records);
    plait_npy npy;
    PLAIT_TRY(plait_npy_read(self->file, &npy, &self->elements));
    if (!npy.element.dtype || (npy.shape[0] > 1 && npy.shape[1] > 1))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is not one row or one column of numbers");
    column which = plait_dtype_is_float(npy.element.dtype) ? SECONDS : SAMPLE;
    for (int64_t i = 0; i < npy.shape[0] * npy.shape[1]; i++) {
        plait_event_row row = empty_row;
        *find_number(&row, which) =
            load_number(npy.element, self->elements + i * npy.element.bytes);
        PLAIT_TRY(self->sink(self->context, &row));
    }
    return PLAIT_OK;
}

static plait_status read_contents(reading *self) {
    const char *text = plait_text_string(&self->contents);
    if (plait_npy_has_magic(text))
        return read_npy(self);
    if (skip_header(text, PLAIT_EVENTS_HEADER) && strlen(text) == self->contents.length)
        return read_own_csv(self);
    const char *detections = skip_header(text, PLAIT_DETECTIONS_HEADER);
    bool is_empty = self->contents.length == 0 || (detections && !*detections);
    return is_empty ? PLAIT_OK : read_table(self);
}

plait_status plait_event_file_read(const char *path, plait_event_row_sink *sink, void *context) {
    reading self = {.path = path, .sink = sink, .context = context};
    plait_status status = plait_file_load(path, LARGEST_FILE, &self.contents);
    if (status == PLAIT_OK)
        status = plait_metadata_wrap_error(read_contents(&self), path);
    release(&self);
    return status;
}

/* Whether every line is a number with six decimals. */
static bool is_catgt_list(const char *text) {
    while (*text) {
        text += *text == '-';
        size_t digits = strspn(text, DIGITS);
        if (digits == 0 || text[digits] != '.' ||
            strspn(text + digits + 1, DIGITS) != CATGT_DECIMALS)
            return false;
        text += digits + 1 + CATGT_DECIMALS;
        if (*text && !strchr("\r\n", *text))
            return false;
        text += strspn(text, "\r\n");
    }
    return true;
}

static plait_status check_layout(reading *self, bool *own) {
    PLAIT_TRY(plait_file_load(self->path, LARGEST_FILE, &self->contents));
    const char *text = plait_text_string(&self->contents);
    *own = skip_header(text, PLAIT_EVENTS_HEADER) || skip_header(text, PLAIT_DETECTIONS_HEADER) ||
           (plait_ends_with_ignoring_case(self->path, ".txt") && *text && is_catgt_list(text));
    if (!plait_npy_has_magic(text))
        return PLAIT_OK;
    plait_npy_records records;
    PLAIT_TRY(plait_file_open(self->path, &self->file));
    PLAIT_TRY(plait_metadata_wrap_error(plait_npy_parse_records(self->file, &records), self->path));
    *own = records.field_count > 0;
    return PLAIT_OK;
}

plait_status plait_event_file_is_own(const char *path, bool *own) {
    reading self = {.path = path};
    plait_status status = check_layout(&self, own);
    release(&self);
    return status;
}

/* The seconds decide, since they hold at any rate. Where they are only the rounded time of the
 * row's sample, the event is exactly on that sample. */
static plait_status add_row(void *events, const plait_event_row *row) {
    double rate = plait_fraction_to_double(plait_events_rate(events));
    plait_marker marker = {.seconds = row->seconds,
                           .duration = row->duration * rate,
                           .value = row->value,
                           .line = row->line,
                           .text = row->text};
    if (fabs(marker.duration - round(marker.duration)) < CSV_RESOLUTION * rate)
        marker.duration = round(marker.duration);
    bool whole = fabs(row->sample) < 0x1p61 && row->sample == floor(row->sample);
    if (!whole && isnan(row->seconds))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "%g is not the number of a sample", row->sample);
    marker.sample = whole ? (int64_t)row->sample : 0;
    if (!whole ||
        fabs(plait_events_seconds(events, marker.sample) - row->seconds) >= CSV_RESOLUTION)
        PLAIT_TRY(plait_events_locate(events, &marker));
    return plait_events_add(events, &marker);
}

plait_status plait_events_add_file(plait_events *events, const char *path) {
    return plait_event_file_read(path, add_row, events);
}

plait_status plait_events_load(const char *path, const plait_description *description,
                               plait_events **events) {
    PLAIT_REQUIRE(path && description && events);
    PLAIT_TRY(plait_events_create(description, events));
    plait_status status = plait_events_add_file(*events, path);
    if (status != PLAIT_OK) {
        plait_events_release(*events);
        *events = NULL;
    }
    plait_events_sort(*events);
    return status;
}
