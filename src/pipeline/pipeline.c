#include "pipeline/pipeline.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/matrix.h"

#include <string.h>

plait_status plait_pipeline_create(plait_pipeline **pipeline) {
    if (!pipeline)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_create was given NULL");
    *pipeline = plait_allocate(1, sizeof **pipeline);
    return *pipeline ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static void clear_entry(plait_entry *entry) {
    for (int i = 0; i < PLAIT_MAX_PARAMETERS; i++)
        plait_free(entry->settings[i].values);
    *entry = (plait_entry){0};
}

void plait_pipeline_release(plait_pipeline *pipeline) {
    for (int i = 0; pipeline && i < pipeline->count; i++)
        clear_entry(&pipeline->entries[i]);
    plait_free(pipeline);
}

static plait_status parse_value(const plait_stage_parameter *parameter, const char *text,
                                plait_setting *setting) {
    int64_t count = 0;
    const char *wanted = parameter->help;
    switch (parameter->type) {
    case PLAIT_TAKES_NUMBER:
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
    case PLAIT_TAKES_MATRIX:
        return plait_matrix_load(text, &setting->values, &setting->rows, &setting->columns);
    }
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s must be %s, not '%s'", parameter->name, wanted,
                      text);
}

/* Only required values may go without a name: otherwise a decimal comma, as in highpass:1,5, would
 * pass for a second value. */
static plait_status assign(const plait_stage_row *row, char *item, int position,
                           const char *texts[PLAIT_MAX_PARAMETERS]) {
    int index = position;
    char *equals = strchr(item, '=');
    if (equals) {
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
    return PLAIT_OK;
}

/* `items` is cut up in place, and is NULL for a bare name. */
static plait_status parse_settings(plait_entry *entry, char *items) {
    const plait_stage_row *row = entry->row;
    const char *texts[PLAIT_MAX_PARAMETERS] = {0};
    for (int position = 0; items; position++)
        PLAIT_TRY(assign(row, strsep(&items, ","), position, texts));
    for (int i = 0; i < plait_stage_count_parameters(row); i++) {
        const plait_stage_parameter *parameter = row->parameters[i];
        const char *text = texts[i] ? texts[i] : parameter->default_value;
        if (text)
            PLAIT_TRY(parse_value(parameter, text, &entry->settings[i]));
        else if (parameter->required)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s (%s) is missing: write it like %s",
                              parameter->name, parameter->help, row->stage.example);
    }
    return PLAIT_OK;
}

static plait_status parse_stage(plait_entry *entry, char *text) {
    PLAIT_TRY(plait_stage_find(strsep(&text, ":,"), &entry->row));
    plait_status status = parse_settings(entry, text);
    if (status != PLAIT_OK)
        plait_fail(status, "%s: %s", entry->row->stage.name, plait_last_error());
    return status;
}

plait_status plait_pipeline_add(plait_pipeline *pipeline, const char *stage) {
    if (!pipeline || !stage)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_add was given NULL");
    if (pipeline->count == PLAIT_MAX_STAGES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a pipeline has at most %d stages",
                          PLAIT_MAX_STAGES);
    plait_entry *entry = &pipeline->entries[pipeline->count];
    char *text = plait_copy_string(stage);
    plait_status status = text ? parse_stage(entry, text) : PLAIT_ERROR_MEMORY;
    plait_free(text);
    if (status == PLAIT_OK)
        pipeline->count++;
    else
        clear_entry(entry);
    return status;
}

plait_status plait_pipeline_set_matrix(plait_pipeline *pipeline, const char *parameter,
                                       const double *values, int64_t rows, int64_t columns) {
    int64_t count = 0;
    if (!pipeline || !parameter || !values)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_set_matrix was given NULL");
    if (rows < 1 || columns < 1 || !plait_checked_multiply(rows, columns, &count))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a matrix needs a row and a column");
    if (pipeline->count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "add a stage before giving it a matrix");
    plait_entry *entry = &pipeline->entries[pipeline->count - 1];
    int index = 0;
    PLAIT_TRY(plait_stage_find_parameter(entry->row, parameter, &index));
    if (entry->row->parameters[index]->type != PLAIT_TAKES_MATRIX)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s of %s is not a matrix", parameter,
                          entry->row->stage.name);

    double *copy = plait_allocate((size_t)count, sizeof *copy);
    if (!copy)
        return PLAIT_ERROR_MEMORY;
    memcpy(copy, values, (size_t)count * sizeof *copy);
    plait_free(entry->settings[index].values);
    entry->settings[index] = (plait_setting){.values = copy, .rows = rows, .columns = columns};
    return PLAIT_OK;
}
