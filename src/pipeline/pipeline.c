#include "pipeline/pipeline.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/matrix.h"
#include "recording/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

plait_status plait_pipeline_create(plait_pipeline **pipeline) {
    if (!pipeline)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_create was given NULL");
    *pipeline = plait_allocate(1, sizeof **pipeline);
    return *pipeline ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

void plait_setting_clear(plait_setting *setting) {
    plait_free(setting->text);
    plait_free(setting->values);
    *setting = (plait_setting){0};
}

static void clear_entry(plait_entry *entry) {
    for (int i = 0; i < PLAIT_MAX_PARAMETERS; i++)
        plait_setting_clear(&entry->settings[i]);
    entry->row = NULL;
}

static plait_status copy_setting(plait_setting *copy, const plait_setting *setting) {
    size_t count = (size_t)(setting->rows * setting->columns);
    *copy = *setting;
    copy->fitted = false;
    copy->text = setting->text ? plait_copy_string(setting->text) : NULL;
    copy->values = setting->values ? plait_allocate(count, sizeof(double)) : NULL;
    if (!copy->text != !setting->text || !copy->values != !setting->values)
        return PLAIT_ERROR_MEMORY;
    if (copy->values)
        memcpy(copy->values, setting->values, count * sizeof(double));
    return PLAIT_OK;
}

static plait_status copy_entries(plait_pipeline *copy, const plait_pipeline *pipeline) {
    for (int i = 0; i < pipeline->count; i++) {
        copy->entries[copy->count++].row = pipeline->entries[i].row;
        for (int j = 0; j < PLAIT_MAX_PARAMETERS; j++)
            PLAIT_TRY(
                copy_setting(&copy->entries[i].settings[j], &pipeline->entries[i].settings[j]));
    }
    return PLAIT_OK;
}

plait_status plait_pipeline_copy(const plait_pipeline *pipeline, plait_pipeline **copy) {
    if (!pipeline || !copy)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_copy was given NULL");
    PLAIT_TRY(plait_pipeline_create(copy));
    plait_status status = copy_entries(*copy, pipeline);
    if (status != PLAIT_OK) {
        plait_pipeline_release(*copy);
        *copy = NULL;
    }
    return status;
}

void plait_pipeline_cut(plait_pipeline *pipeline, int count) {
    while (pipeline->count > count)
        clear_entry(&pipeline->entries[--pipeline->count]);
}

void plait_pipeline_release(plait_pipeline *pipeline) {
    if (pipeline)
        plait_pipeline_cut(pipeline, 0);
    plait_free(pipeline);
}

static plait_status check_finite(const plait_stage_parameter *parameter,
                                 const plait_setting *array) {
    for (int64_t i = 0; i < array->rows * array->columns; i++)
        if (!isfinite(array->values[i]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the %s has %g in row %" PRId64 ", column %" PRId64,
                              parameter->name, array->values[i], i / array->columns,
                              i % array->columns);
    return PLAIT_OK;
}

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

static plait_status load_array(const char *folder, const char *name, plait_setting *setting) {
    plait_text path = {0};
    plait_path_append(&path, folder, name);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK)
        status = plait_matrix_load(plait_text_string(&path), &setting->values, &setting->rows,
                                   &setting->columns);
    if (status == PLAIT_OK && !(setting->text = plait_path_resolve_folder(path.data)))
        status = PLAIT_ERROR_MEMORY;
    plait_text_release(&path);
    return status;
}

static plait_status parse_array(const plait_stage_parameter *parameter, const char *text,
                                const char *folder, plait_setting *setting) {
    char *copy = plait_copy_string(text);
    if (!copy)
        return PLAIT_ERROR_MEMORY;
    const char *quoted = plait_unquote(copy);
    plait_status status = is_numeric(text) ? parse_numbers(parameter, copy, setting)
                                           : load_array(folder, quoted ? quoted : text, setting);
    plait_free(copy);
    return status == PLAIT_OK ? check_finite(parameter, setting) : status;
}

/* Made printable as the channels' own names are, which also fits it for JSON. */
static plait_status parse_channels(const char *text, plait_setting *setting) {
    setting->text = plait_copy_string(text);
    if (!setting->text)
        return PLAIT_ERROR_MEMORY;
    plait_make_printable(setting->text);
    return PLAIT_OK;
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

/* Gives a list back the items that follow it, up to the next key. */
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

/* Only required values may go without a name: otherwise a decimal comma, as in highpass:1,5, would
 * pass for a second value. */
static plait_status assign(const plait_stage_row *row, char **items, int position,
                           const char *texts[PLAIT_MAX_PARAMETERS]) {
    int index = position;
    char *item = plait_cut_item(items), *equals = item + plait_span_unquoted(item, "=");
    if (*equals) {
        *equals = '\0';
        PLAIT_TRY(plait_stage_find_parameter(row, item, &index));
        item = equals + 1;
    } else if (index >= plait_stage_count_parameters(row) || !row->parameters[index]->required) {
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

plait_status plait_pipeline_append(plait_pipeline *pipeline, const char *name,
                                   plait_entry_filler *fill, void *source, const char *folder) {
    if (pipeline->count == PLAIT_MAX_STAGES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a pipeline has at most %d stages",
                          PLAIT_MAX_STAGES);
    plait_entry *entry = &pipeline->entries[pipeline->count];
    PLAIT_TRY(plait_stage_find(name, &entry->row));
    plait_status status = fill(entry, source, folder);
    if (status == PLAIT_OK) {
        pipeline->count++;
    } else {
        plait_fail(status, "%s: %s", entry->row->stage.name, plait_last_error());
        clear_entry(entry);
    }
    return status;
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

plait_status plait_pipeline_set_array(plait_pipeline *pipeline, const char *parameter,
                                      const double *values, int64_t rows, int64_t columns) {
    int64_t count = 0;
    if (!pipeline || !parameter || !values)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_set_array was given NULL");
    if (rows < 1 || columns < 1 || !plait_checked_multiply(rows, columns, &count))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an array needs a row and a column");
    if (pipeline->count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "add a stage before giving it an array");
    plait_entry *entry = &pipeline->entries[pipeline->count - 1];
    int index = 0;
    PLAIT_TRY(plait_stage_find_parameter(entry->row, parameter, &index));
    if (entry->row->parameters[index]->type != PLAIT_TAKES_ARRAY)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s of %s is not an array", parameter,
                          entry->row->stage.name);

    plait_setting given = {true, .values = (double *)values, .rows = rows, .columns = columns};
    plait_setting copy;
    PLAIT_TRY(check_finite(entry->row->parameters[index], &given));
    PLAIT_TRY(copy_setting(&copy, &given));
    plait_setting_clear(&entry->settings[index]);
    entry->settings[index] = copy;
    return PLAIT_OK;
}

plait_status plait_entry_adopt(plait_entry *entry, plait_coefficients fitted) {
    int index = 0;
    int64_t count = fitted.rows * fitted.columns;
    PLAIT_TRY(plait_stage_find_parameter(entry->row, fitted.name, &index));
    double *values = plait_allocate((size_t)count, sizeof *values);
    if (!values)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++)
        values[i] = fitted.values[i];
    plait_setting_clear(&entry->settings[index]);
    entry->settings[index] = (plait_setting){true, .fitted = true, .values = values,
                                             .rows = fitted.rows, .columns = fitted.columns};
    return PLAIT_OK;
}
