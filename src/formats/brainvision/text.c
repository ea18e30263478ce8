/* The syntax that the header and the marker file share, and the markers. */
#include "formats/brainvision/brainvision.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define NEW_SEGMENT "New Segment"

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && (end[-1] == ' ' || end[-1] == '\t');)
        *--end = '\0';
    return text;
}

/* The format has two encodings, UTF-8 and "ANSI". The key that says which is often absent. */
static plait_status decode(const plait_text *contents, plait_text *text) {
    const char *bytes = NULL;
    PLAIT_TRY(plait_metadata_text(contents, &bytes));
    plait_status status = plait_text_convert(text, "UTF-8", "UTF-8", bytes, strlen(bytes));
    if (status != PLAIT_ERROR_DATA)
        return status;
    plait_text_release(text);
    return plait_text_convert(text, "UTF-8", "CP1252", bytes, strlen(bytes));
}

/* The section "Comment" is free text, and comes last. */
static plait_status parse(plait_brainvision_text *file) {
    size_t most = 0;
    for (size_t i = 0; i < file->text.length; i++)
        most += file->text.data[i] == '=';
    file->entries = plait_allocate(most, sizeof *file->entries);
    if (!file->entries)
        return PLAIT_ERROR_MEMORY;
    const char *section = "";
    char *next = file->text.data;
    for (int64_t number = 1; next && *next && !plait_equal_ignoring_case(section, "Comment");
         number++) {
        char *line = next, *end = line + strcspn(line, "\r\n");
        next = end + strspn(end, "\r");
        next += *next == '\n';
        *end = '\0';
        line = trim(line);
        char *equals = strchr(line, '=');
        if (*line == '[') {
            line[strcspn(line, "]")] = '\0';
            section = trim(line + 1);
        } else if (*line != ';' && equals) {
            *equals = '\0';
            file->entries[file->count++] = (plait_brainvision_entry){
                .section = section, .key = trim(line), .value = trim(equals + 1), .line = number};
        }
    }
    return PLAIT_OK;
}

plait_status plait_brainvision_load(const char *path, plait_brainvision_text *file) {
    plait_text contents = {0};
    plait_status status = plait_file_load(path, PLAIT_METADATA_BYTES, &contents);
    if (status == PLAIT_OK)
        status = plait_metadata_wrap_error(decode(&contents, &file->text), path);
    plait_text_release(&contents);
    return status == PLAIT_OK ? parse(file) : status;
}

void plait_brainvision_release(plait_brainvision_text *file) {
    plait_text_release(&file->text);
    plait_free(file->entries);
    *file = (plait_brainvision_text){0};
}

const char *plait_brainvision_get(const plait_brainvision_text *file, const char *section,
                                  const char *key) {
    for (int64_t i = 0; i < file->count; i++)
        if (plait_equal_ignoring_case(file->entries[i].key, key) &&
            plait_equal_ignoring_case(file->entries[i].section, section))
            return file->entries[i].value;
    return "";
}

int64_t plait_brainvision_number(const plait_brainvision_entry *entry, const char *section,
                                 const char *prefix) {
    const char *key = entry->key;
    for (; *prefix; prefix++, key++)
        if (plait_to_lower(*key) != plait_to_lower(*prefix))
            return 0;
    int64_t number = 0;
    bool valid =
        plait_equal_ignoring_case(entry->section, section) && plait_parse_integer(key, &number);
    return valid && number > 0 ? number : 0;
}

/* Within a field, "\1" stands for a comma. */
static char *unescape(char *field) {
    char *to = field;
    for (const char *from = field; *from; from++) {
        bool comma = from[0] == '\\' && from[1] == '1';
        *to++ = (char)(comma ? ',' : *from);
        from += comma;
    }
    *to = '\0';
    return field;
}

void plait_brainvision_split(char *value, const char **fields, int count) {
    for (int i = 0; i < count; i++) {
        char *field = value, *end = value + strcspn(value, ",");
        value = end + (*end == ',');
        *end = '\0';
        fields[i] = unescape(trim(field));
    }
}

typedef struct marker {
    const char *type, *description;
    int64_t frame, length;
    int64_t date; /* in microseconds, or -1 */
} marker;

static int64_t take_digits(const char **text, int count) {
    int64_t value = 0;
    while (count-- > 0)
        value = 10 * value + (*(*text)++ - '0');
    return value;
}

/* From YYYYMMDDhhmmssuuuuuu. The year is counted from March, so that a leap day comes last. */
static int64_t parse_date(const char *text) {
    if (strspn(text, DIGITS) != 20)
        return -1;
    int64_t year = take_digits(&text, 4), month = take_digits(&text, 2);
    if (year == 0 || month == 0)
        return -1;
    year -= month < 3;
    int64_t time = 365 * year + year / 4 - year / 100 + year / 400;
    time += (153 * ((month + 9) % 12) + 2) / 5 + take_digits(&text, 2);
    time = 24 * time + take_digits(&text, 2);
    time = 60 * time + take_digits(&text, 2);
    time = 60 * time + take_digits(&text, 2);
    return 1000000 * time + take_digits(&text, 6);
}

/* The message quotes nothing, since a marker may name a person. */
static plait_status parse_marker(const plait_brainvision_entry *entry, marker *parsed) {
    const char *fields[6];
    plait_brainvision_split(entry->value, fields, (int)PLAIT_COUNT(fields));
    *parsed = (marker){.type = fields[0], .description = fields[1], .date = parse_date(fields[5])};
    if (!plait_parse_integer(fields[2], &parsed->frame) || parsed->frame < 0 ||
        (*fields[3] && !plait_parse_integer(fields[3], &parsed->length)) || parsed->length < 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "line %" PRId64 ": a marker's third and fourth fields must be its "
                          "position and length, in whole samples",
                          entry->line);
    parsed->frame--;
    return PLAIT_OK;
}

static bool is_new_segment(const marker *each) {
    return plait_equal_ignoring_case(each->type, NEW_SEGMENT);
}

/* A segment starts when its date says. Without a later date, the gap's length is not known. */
static plait_status start_segments(const marker *markers, int64_t count,
                                   plait_description *description) {
    double rate = plait_fraction_to_double(description->rate);
    marker before = {.date = -1};
    for (const marker *each = markers; each < markers + count; each++) {
        if (!is_new_segment(each) || each->frame >= description->frames)
            continue;
        if (each->frame > 0) {
            int64_t index = plait_description_find_segment(description, each->frame);
            const plait_segment *last = &description->segments[index];
            double apart = (double)(each->frame - last->frames.start);
            if (each->date >= 0 && before.date >= 0 && before.frame == last->frames.start)
                apart = fmax(apart, round((double)(each->date - before.date) / 1e6 * rate));
            PLAIT_TRY(plait_description_start_segment(
                description, each->frame, last->first_sample + (int64_t)fmin(apart, 0x1p61)));
        }
        before = *each;
    }
    return PLAIT_OK;
}

/* A trigger is described by a letter and its code, as in "S  7" or "R128", or by the code alone. */
static double find_code(const char *description) {
    description += *description && !plait_is_digit(*description);
    int64_t code = 0;
    return plait_parse_integer(description + strspn(description, " "), &code) ? (double)code : 0;
}

static plait_status add_event(const marker *each, plait_events *events) {
    plait_text text = {0};
    plait_text_format(&text, "%s/%s", each->type, each->description);
    plait_status status = plait_text_status(&text);
    if (status == PLAIT_OK)
        status = plait_events_add(events, &(plait_marker){.sample = each->frame,
                                                          .duration = (double)each->length,
                                                          .value = find_code(each->description),
                                                          .line = each->type,
                                                          .text = text.data});
    plait_text_release(&text);
    return status;
}

/* Parses the markers into `markers`, and makes the segments and the sorted events from them.
 * Markers past the end are only counted, in `*late`. A New Segment marker at the first frame is not
 * an event. */
static plait_status use_markers(const plait_brainvision_text *file, marker *markers,
                                plait_description *description, plait_events **events,
                                int64_t *late) {
    int64_t count = 0;
    for (const plait_brainvision_entry *entry = file->entries; entry < file->entries + file->count;
         entry++) {
        if (plait_brainvision_number(entry, "Marker Infos", "Mk"))
            PLAIT_TRY(parse_marker(entry, &markers[count++]));
        else if (!*entry->section && plait_brainvision_number(entry, "", "Mk"))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "its markers are not under [Marker Infos]");
    }
    PLAIT_TRY(start_segments(markers, count, description));
    PLAIT_TRY(plait_events_create(description, events));
    for (const marker *each = markers; each < markers + count; each++)
        if (each->frame > description->frames)
            ++*late;
        else if (each->frame > 0 || !is_new_segment(each))
            PLAIT_TRY(add_event(each, *events));
    plait_events_sort(*events);
    return PLAIT_OK;
}

plait_status plait_brainvision_read_markers(const char *path, plait_observer observer,
                                            plait_description *description, plait_events **events) {
    plait_brainvision_text file = {0};
    marker *markers = NULL;
    int64_t late = 0; /* markers past the end */
    plait_status status = plait_brainvision_load(path, &file);
    if (status == PLAIT_OK) {
        markers = plait_allocate((size_t)file.count, sizeof *markers);
        status = markers ? plait_metadata_wrap_error(
                               use_markers(&file, markers, description, events, &late), path)
                         : PLAIT_ERROR_MEMORY;
    }
    if (status == PLAIT_OK && description->segment_count > 1)
        plait_observer_warn(observer,
                            "'%s' marks %" PRId64 " segments: nothing is filtered across a gap",
                            path, description->segment_count);
    if (status == PLAIT_OK && late > 0)
        plait_observer_warn(
            observer,
            "'%s' has markers past the end of the recording, which are left out (%" PRId64 ")",
            path, late);
    plait_free(markers);
    plait_brainvision_release(&file);
    return status;
}
