/* Writing files of events. */
#include "formats/events/file.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/number.h"
#include "base/standard.h"
#include "formats/numpy/npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    FLUSH_BYTES = 1 << 20,
    UTF32_BYTES = 4
};

/* A spreadsheet that splits cells at semicolons ignores our quotes, so a formula can start after
 * one, or after a line break. Text that has an apostrophe there already gets another, so that
 * reading can undo this. */
static bool may_start_cell(char before) {
    return before == '\0' || strchr(";\t\r\n", before);
}

static bool is_formula(const char *text) {
    char first = text[strspn(text, " \"'")];
    return first && strchr("=+-@", first);
}

void plait_csv_append_text(plait_text *text, const char *cell) {
    plait_text_append(text, "\"");
    for (char before = '\0'; *cell; before = *cell++) {
        if (may_start_cell(before) && is_formula(cell))
            plait_text_append(text, "'");
        plait_text_append_bytes(text, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
    }
    plait_text_append(text, "\"");
}

void plait_csv_restore_text(char *cell) {
    char *kept = cell;
    for (char before = '\0'; *cell; before = *cell++)
        if (!(*cell == '\'' && may_start_cell(before) && is_formula(cell)))
            *kept++ = *cell;
    *kept = '\0';
}

static double find_duration(const plait_events *events, const plait_marker *marker) {
    return marker->duration / plait_fraction_to_double(plait_events_rate(events));
}

static void append_csv_row(plait_text *text, const plait_marker *marker, double duration) {
    plait_text_format(text, "%" PRId64 ",%.9f,", marker->sample, marker->seconds);
    plait_csv_append_text(text, marker->line);
    plait_text_format(text, ",%s,%.9f,", plait_format_double(marker->value).text, duration);
    plait_csv_append_text(text, marker->text);
    plait_text_append(text, "\n");
}

void plait_events_format_csv(const plait_events *events, plait_text *text) {
    for (int64_t i = 0; i < plait_events_count(events); i++) {
        const plait_marker *marker = plait_events_get(events, i);
        append_csv_row(text, marker, find_duration(events, marker));
    }
}

static int64_t count_characters(const char *utf8) {
    int64_t count = 0;
    for (; *utf8; utf8++)
        count += (*utf8 & 0xC0) != 0x80;
    return count;
}

void plait_event_widths_add(plait_event_widths *widths, const plait_marker *marker) {
    widths->line = plait_max(widths->line, count_characters(marker->line));
    widths->text = plait_max(widths->text, count_characters(marker->text));
}

static plait_status append_utf32(plait_text *text, const char *utf8, int64_t width) {
    if (*utf8)
        PLAIT_TRY(plait_text_convert(text, "UCS-4LE", "UTF-8", utf8, strlen(utf8)));
    for (int64_t i = count_characters(utf8); i < width; i++)
        plait_text_append_bytes(text, (const char[UTF32_BYTES]){0}, UTF32_BYTES);
    return PLAIT_OK;
}

static plait_status append_record(plait_text *text, const plait_marker *marker, double duration,
                                  plait_event_widths widths) {
    plait_text_append_bytes(text, &marker->sample, sizeof marker->sample);
    plait_text_append_bytes(text, &marker->seconds, sizeof marker->seconds);
    PLAIT_TRY(append_utf32(text, marker->line, widths.line));
    plait_text_append_bytes(text, &marker->value, sizeof marker->value);
    plait_text_append_bytes(text, &duration, sizeof duration);
    return append_utf32(text, marker->text, widths.text);
}

/* Releases the text, also after a failure. */
static plait_status flush(plait_event_file *file, plait_text *text, plait_status status) {
    if (status == PLAIT_OK)
        status = plait_output_append(&file->output, text);
    plait_text_release(text);
    return status;
}

static plait_status write_header(plait_event_file *file) {
    plait_text text = {0};
    if (file->layout == PLAIT_EVENTS_NPY) {
        char fields[192];
        snprintf(fields, sizeof fields,
                 "[('sample','<i8'),('seconds','<f8'),('line','<U%" PRId64 "'),('value','<f8'),"
                 "('duration','<f8'),('text','<U%" PRId64 "')]",
                 file->widths.line, file->widths.text);
        plait_npy_format_records(fields, file->count, &text);
    } else if (file->layout == PLAIT_EVENTS_CSV) {
        plait_text_append(&text, PLAIT_EVENTS_HEADER "\n");
    }
    return flush(file, &text, PLAIT_OK);
}

plait_status plait_event_layout_for(const char *path, plait_event_layout *layout) {
    if (plait_path_is_standard(path) || plait_ends_with_ignoring_case(path, ".csv"))
        *layout = PLAIT_EVENTS_CSV;
    else if (plait_ends_with_ignoring_case(path, ".npy"))
        *layout = PLAIT_EVENTS_NPY;
    else if (plait_ends_with_ignoring_case(path, ".txt"))
        *layout = PLAIT_EVENTS_TXT;
    else
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot write '%s': events go to a .csv, .npy or .txt file", path);
    return PLAIT_OK;
}

plait_status plait_event_file_start(plait_event_file *file, const char *path,
                                    plait_event_widths widths) {
    PLAIT_TRY(plait_event_layout_for(path, &file->layout));
    file->widths =
        (plait_event_widths){.line = plait_max(widths.line, 1), .text = plait_max(widths.text, 1)};
    PLAIT_TRY(plait_output_claim_alone(&file->output, path));
    return write_header(file);
}

/* Standard output may be a terminal, which would act on the control characters in a file's text. */
static void hide_controls(plait_text *text) {
    for (size_t i = 0; i < text->length; i++) {
        unsigned char byte = (unsigned char)text->data[i];
        if (byte == 0xC2 && (unsigned char)text->data[i + 1] < 0xA0)
            memset(&text->data[i], '?', 2);
        else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F)
            text->data[i] = '?';
    }
}

plait_status plait_event_file_append(plait_event_file *file, const plait_events *events) {
    plait_text text = {0};
    plait_status status = PLAIT_OK;
    int64_t count = plait_events_count(events);
    for (int64_t i = 0; i < count && status == PLAIT_OK; i++) {
        const plait_marker *marker = plait_events_get(events, i);
        if (file->layout == PLAIT_EVENTS_CSV)
            append_csv_row(&text, marker, find_duration(events, marker));
        else if (file->layout == PLAIT_EVENTS_NPY)
            status = append_record(&text, marker, find_duration(events, marker), file->widths);
        else
            plait_text_format(&text, "%.6f\n", marker->seconds);
        if (text.length < FLUSH_BYTES && i + 1 < count && status == PLAIT_OK)
            continue;
        if (!file->output.draft)
            hide_controls(&text);
        status = flush(file, &text, status);
    }
    file->count += count;
    return status;
}

plait_status plait_event_file_finish(plait_event_file *file) {
    if (file->layout != PLAIT_EVENTS_NPY)
        return PLAIT_OK;
    file->output.bytes = 0;
    return write_header(file);
}

static plait_status save(plait_event_file *file, const plait_events *events, const char *path) {
    plait_event_widths widths = {0};
    for (int64_t i = 0; i < plait_events_count(events); i++)
        plait_event_widths_add(&widths, plait_events_get(events, i));
    PLAIT_TRY(plait_event_file_start(file, path, widths));
    PLAIT_TRY(plait_event_file_append(file, events));
    PLAIT_TRY(plait_event_file_finish(file));
    return plait_outputs_publish((plait_output *[]){&file->output}, 1);
}

plait_status plait_events_save(const plait_events *events, const char *path, bool force) {
    PLAIT_REQUIRE(path);
    plait_event_file file = {.output.options = *PLAIT_WRITER_OPTIONS(.force = force)};
    plait_status status = save(&file, events, path);
    plait_output_release(&file.output);
    return status;
}
