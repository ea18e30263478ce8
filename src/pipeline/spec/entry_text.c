/* A stage as the command line has it: name[:value,...][,key=value...]. */
#include "pipeline/spec/pipeline.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/events/file.h"
#include "formats/matrix.h"
#include "recording/words.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static plait_status parse_numbers(const plait_stage_parameter *parameter, char *text,
                                  plait_setting *setting) {
    setting->rows = 1;
    setting->values = plait_allocate(strlen(text) + 1, sizeof(double));
    if (!setting->values)
        return PLAIT_ERROR_MEMORY;
    while (text) {
        const char *item = strsep(&text, ",");
        if (!plait_parse_double(item, &setting->values[setting->columns++]))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s must be numbers, and '%s' is not one",
                              parameter->name, item);
    }
    return PLAIT_OK;
}

static bool is_numeric(const char *text) {
    double number = 0;
    return strchr(text, ',') ? text[strspn(text, "+-.0123456789eE ")] == ','
                             : plait_parse_double(text, &number);
}

/* How a table is read for a parameter of that name. */
static const plait_matrix_form *find_form(const char *parameter) {
    static const struct {
        const char *parameter;
        plait_matrix_form form;
    } forms[] = {
        {"events", {.list = true, .samples = true, .headings = {PLAIT_SAMPLE_HEADINGS}}},
        {"durations", {.list = true, .headings = {" duration durations "}}},
        {"amplitudes", {.list = true, .headings = {" amplitude amplitudes "}}},
        {"sections", {.headings = {" b0 ", " b1 ", " b2 ", " a0 ", " a1 ", " a2 "}}},
        {"taps", {.list = true}},
        {"shifts", {.list = true}},
        {"labels", {.list = true}},
    };
    static const plait_matrix_form any = {0};
    for (size_t i = 0; i < PLAIT_COUNT(forms); i++)
        if (strcmp(parameter, forms[i].parameter) == 0)
            return &forms[i].form;
    return &any;
}

static plait_status resize(double **values, size_t count) {
    double *resized = plait_reallocate(*values, count, sizeof *resized);
    if (!resized)
        return PLAIT_ERROR_MEMORY;
    *values = resized;
    return PLAIT_OK;
}

/* Seconds hold at any rate, so they are taken where a file has both. */
static plait_status add_event(void *context, const plait_event_row *row) {
    plait_setting *setting = context;
    bool has_seconds = !isnan(row->seconds);
    if (setting->columns > 0 && has_seconds != (setting->unit != PLAIT_EVENTS_IN_SAMPLES))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "only some of its events have seconds");
    /* The capacity doubles whenever the count reaches a power of two. */
    size_t count = (size_t)setting->columns;
    if ((count & (count - 1)) == 0) {
        PLAIT_TRY(resize(&setting->values, 2 * count + 1));
        PLAIT_TRY(resize(&setting->durations, 2 * count + 1));
    }
    setting->durations[count] = row->duration;
    setting->values[setting->columns++] = has_seconds ? row->seconds : row->sample;
    setting->unit_is_stated = !isnan(row->sample) || *row->line;
    if (has_seconds && (setting->unit_is_stated || row->seconds != floor(row->seconds)))
        setting->unit = PLAIT_EVENTS_IN_SECONDS;
    else if (has_seconds && count == 0)
        setting->unit = PLAIT_EVENTS_IN_EITHER;
    return PLAIT_OK;
}

static plait_status load_table(const plait_stage_parameter *parameter, const char *path,
                               plait_setting *setting) {
    plait_host_matrix matrix = {0};
    plait_status status = plait_matrix_load(path, find_form(parameter->name), &matrix);
    setting->values = matrix.values;
    setting->rows = matrix.rows;
    setting->columns = matrix.columns;
    return status;
}

/* Another program's table of periods gives its samples if it has them, and else its seconds. */
static plait_status load_periods(const plait_stage_parameter *parameter, const char *path,
                                 plait_setting *periods, plait_setting *setting) {
    plait_status status = load_table(parameter, path, setting);
    if (status == PLAIT_OK && setting->rows * setting->columns == periods->columns) {
        setting->rows = 1;
        setting->columns = periods->columns;
        setting->durations = periods->durations;
        periods->durations = NULL;
    } else if (status != PLAIT_ERROR_MEMORY && periods->unit != PLAIT_EVENTS_IN_SAMPLES) {
        plait_setting_clear(setting);
        *setting = *periods;
        *periods = (plait_setting){0};
        setting->unit = PLAIT_EVENTS_IN_SECONDS;
        setting->unit_is_stated = true;
        return PLAIT_OK;
    }
    return status;
}

/* Loads an `events` parameter from a file. Plait's own event files are read directly. Any other is
 * first tried as events, to see whether it has durations; if not, it is read as a table of
 * numbers. */
static plait_status load_events(const plait_stage_parameter *parameter, const char *path,
                                plait_setting *setting) {
    bool own = false;
    PLAIT_TRY(plait_event_file_is_own(path, &own));
    if (own) {
        setting->rows = 1;
        PLAIT_TRY(plait_event_file_read(path, add_event, setting));
        return setting->columns > 0 ? PLAIT_OK
                                    : PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has no events", path);
    }
    plait_setting periods = {.present = true, .rows = 1};
    plait_status status = plait_event_file_read(path, add_event, &periods);
    bool has_periods = false;
    for (int64_t i = 0; status == PLAIT_OK && i < periods.columns; i++)
        has_periods |= periods.durations[i] != 0;
    if (status != PLAIT_ERROR_MEMORY)
        status = has_periods ? load_periods(parameter, path, &periods, setting)
                             : load_table(parameter, path, setting);
    plait_setting_clear(&periods);
    return status;
}

/* Loads an array parameter from the file `name`, relative to `folder`, and keeps the resolved path
 * in the setting. A NULL `folder` forbids files. */
static plait_status load_array(const plait_stage_parameter *parameter, const char *folder,
                               const char *name, plait_setting *setting) {
    if (!folder)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s must be numbers: a file cannot be named here",
                          parameter->name);
    plait_text path = {0};
    plait_path_append(&path, folder, name);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK)
        status = (strcmp(parameter->name, "events") == 0 ? load_events : load_table)(
            parameter, plait_text_string(&path), setting);
    if (status == PLAIT_OK)
        status = plait_path_resolve_folder(path.data, &setting->text);
    plait_text_release(&path);
    return status;
}

static plait_status parse_array(const plait_stage_parameter *parameter, const char *text,
                                const char *folder, plait_setting *setting) {
    char *copy = plait_copy_string(text);
    if (!copy)
        return PLAIT_ERROR_MEMORY;
    const char *quoted = plait_unquote(copy);
    plait_status status = is_numeric(text)
                              ? parse_numbers(parameter, copy, setting)
                              : load_array(parameter, folder, quoted ? quoted : text, setting);
    plait_free(copy);
    return status == PLAIT_OK ? plait_setting_check_finite(parameter, setting) : status;
}

/* Sanitises the list in the same way as channel names, so that they match and it is valid in
 * JSON. */
static plait_status parse_channels(const char *text, plait_setting *setting) {
    setting->text = plait_copy_string(text);
    if (!setting->text)
        return PLAIT_ERROR_MEMORY;
    plait_make_printable(setting->text);
    return PLAIT_OK;
}

/* Parses a non-negative time with the suffix s, ms or us, or else a whole number of samples. The
 * suffix "s" is tried last because the other two end with it. */
static bool parse_duration(const char *text, plait_setting *setting) {
    static const struct {
        const char *suffix;
        double per_second;
    } units[] = {{"ms", 1e3}, {"us", 1e6}, {"s", 1}};
    char digits[64];
    for (size_t i = 0; i < PLAIT_COUNT(units) && strlen(text) < sizeof digits; i++) {
        if (!plait_ends_with_ignoring_case(text, units[i].suffix))
            continue;
        snprintf(digits, sizeof digits, "%.*s", (int)(strlen(text) - strlen(units[i].suffix)),
                 text);
        setting->in_seconds = plait_parse_double(digits, &setting->number);
        setting->number /= units[i].per_second;
        return setting->in_seconds && setting->number >= 0;
    }
    return plait_parse_double(text, &setting->number) && setting->number >= 0 &&
           setting->number == floor(setting->number);
}

plait_status plait_setting_parse(const plait_stage_parameter *parameter, const char *text,
                                 const char *folder, plait_setting *setting) {
    text = text ? text : parameter->default_value;
    if (!text)
        return PLAIT_OK;
    int64_t count = 0;
    const char *wanted = parameter->help;
    setting->present = true;
    switch (parameter->type) {
    case PLAIT_TAKES_REAL:
        if (plait_parse_double(text, &setting->number))
            return PLAIT_OK;
        wanted = "a number";
        break;
    case PLAIT_TAKES_POSITIVE:
        if (plait_parse_double(text, &setting->number) && setting->number > 0)
            return PLAIT_OK;
        wanted = "a number above 0";
        break;
    case PLAIT_TAKES_COUNT:
        if (plait_parse_integer(text, &count) && count > 0) {
            setting->number = (double)count;
            return PLAIT_OK;
        }
        wanted = "a whole number above 0";
        break;
    case PLAIT_TAKES_DURATION:
        if (parse_duration(text, setting))
            return PLAIT_OK;
        wanted = "a whole number of samples or a time such as 1.5ms, and not negative";
        break;
    case PLAIT_TAKES_CHOICE:
        for (int i = 0; parameter->choices[i]; i++) {
            setting->number = i;
            if (plait_equal_ignoring_case(text, parameter->choices[i]))
                return PLAIT_OK;
        }
        break;
    case PLAIT_TAKES_CHANNELS:
        return parse_channels(text, setting);
    case PLAIT_TAKES_ARRAY:
        return parse_array(parameter, text, folder, setting);
    }
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s must be %s, not '%s'", parameter->name, wanted,
                      text);
}

/* Rejoins a list that was split at its commas: the items up to the next key belong to it. */
static void extend_list(const plait_stage_parameter *parameter, const char *value, char **rest) {
    if (parameter->type != PLAIT_TAKES_CHANNELS &&
        !(parameter->type == PLAIT_TAKES_ARRAY && is_numeric(value)))
        return;
    while (*rest && (*rest)[plait_span_unquoted(*rest, ",=")] != '=') {
        (*rest)[-1] = ',';
        plait_cut_item(rest);
    }
}

static plait_status refuse_missing(const plait_stage_row *row,
                                   const plait_stage_parameter *parameter) {
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s (%s) is missing: write it like %s", parameter->name,
                      parameter->help, row->stage.example);
}

plait_status plait_entry_check(const plait_entry *entry) {
    for (int i = 0; i < plait_stage_count_parameters(entry->row); i++)
        if (entry->row->parameters[i]->required && !entry->settings[i].present)
            return refuse_missing(entry->row, entry->row->parameters[i]);
    return PLAIT_OK;
}

static bool may_be_unnamed(const plait_stage_parameter *parameter) {
    return parameter && (parameter->required || parameter->positional);
}

/* Only the leading values may go without a name: otherwise a decimal comma, as in highpass:1,5,
 * would pass for a second value. */
static plait_status assign(const plait_stage_row *row, char **items, int position,
                           const char *texts[PLAIT_MAX_PARAMETERS]) {
    int index = position;
    char *item = plait_cut_item(items), *equals = item + plait_span_unquoted(item, "=");
    if (*equals) {
        *equals = '\0';
        PLAIT_TRY(plait_stage_find_parameter(row, item, &index));
        item = equals + 1;
    } else if (!may_be_unnamed(plait_stage_get_parameter(&row->stage, (size_t)index))) {
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' is one value too many: write it like %s, with options as key=value",
                          item, row->stage.example);
    }
    if (texts[index])
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s is given twice", row->parameters[index]->name);
    texts[index] = item;
    extend_list(row->parameters[index], item, items);
    return PLAIT_OK;
}

/* `text` is cut up in place, and is NULL for a bare name. */
static plait_status parse_settings(plait_entry *entry, void *text, const char *folder) {
    const plait_stage_row *row = entry->row;
    const char *texts[PLAIT_MAX_PARAMETERS] = {0};
    char *items = text;
    for (int position = 0; items; position++)
        PLAIT_TRY(assign(row, &items, position, texts));
    for (int i = 0; i < plait_stage_count_parameters(row); i++) {
        const plait_stage_parameter *parameter = row->parameters[i];
        if (!texts[i] && parameter->required && parameter->type != PLAIT_TAKES_ARRAY)
            return refuse_missing(row, parameter);
        PLAIT_TRY(plait_setting_parse(parameter, texts[i], folder, &entry->settings[i]));
    }
    return PLAIT_OK;
}

plait_status plait_pipeline_add_text(plait_pipeline *pipeline, const char *stage,
                                     const char *folder) {
    char *text = plait_copy_string(stage), *items = text;
    const char *name = strsep(&items, ":,");
    plait_status status = text
                              ? plait_pipeline_append(pipeline, name, parse_settings, items, folder)
                              : PLAIT_ERROR_MEMORY;
    plait_free(text);
    return status;
}

plait_status plait_pipeline_add(plait_pipeline *pipeline, const char *stage) {
    if (!pipeline || !stage)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_add was given NULL");
    return plait_pipeline_add_text(pipeline, stage, "");
}

plait_status plait_pipeline_add_without_files(plait_pipeline *pipeline, const char *stage) {
    if (!pipeline || !stage)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_add_without_files was given NULL");
    return plait_pipeline_add_text(pipeline, stage, NULL);
}
