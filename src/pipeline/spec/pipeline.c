#include "pipeline/spec/pipeline.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "recording/recording.h"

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
    plait_free(setting->durations);
    *setting = (plait_setting){0};
}

bool plait_setting_is_default(const plait_stage_parameter *parameter,
                              const plait_setting *setting) {
    double number = 0;
    if (parameter->default_value && parameter->type == PLAIT_TAKES_CHOICE)
        return strcmp(parameter->default_value, parameter->choices[(int)setting->number]) == 0;
    return parameter->default_value && plait_parse_double(parameter->default_value, &number) &&
           number == setting->number;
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
    copy->clock = plait_recording_retain(pipeline->clock);
    if (pipeline->spec_path && !(copy->spec_path = plait_copy_string(pipeline->spec_path)))
        return PLAIT_ERROR_MEMORY;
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
    if (!pipeline)
        return;
    plait_pipeline_cut(pipeline, 0);
    plait_recording_release(pipeline->clock);
    plait_free(pipeline->spec_path);
    plait_free(pipeline);
}

plait_status plait_pipeline_protect(const plait_pipeline *pipeline, const char *path) {
    PLAIT_TRY(plait_recording_protect(pipeline->clock, path));
    if (pipeline->spec_path && plait_path_same_file(pipeline->spec_path, path))
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                          "cannot write '%s': it is the spec, which is never replaced", path);
    for (const plait_entry *entry = pipeline->entries; entry < pipeline->entries + pipeline->count;
         entry++)
        for (int i = 0; i < plait_stage_count_parameters(entry->row); i++) {
            const plait_stage_parameter *parameter = entry->row->parameters[i];
            const char *file =
                parameter->type == PLAIT_TAKES_ARRAY ? entry->settings[i].text : NULL;
            if (file && plait_path_same_file(file, path))
                return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                                  "cannot write '%s': it holds the %s of %s, and is never replaced",
                                  path, parameter->name, entry->row->stage.name);
        }
    return PLAIT_OK;
}

plait_status plait_setting_check_finite(const plait_stage_parameter *parameter,
                                        const plait_setting *array) {
    for (int64_t i = 0; i < array->rows * array->columns; i++)
        if (!isfinite(array->values[i]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the %s has %g in row %" PRId64 ", column %" PRId64,
                              parameter->name, array->values[i], i / array->columns,
                              i % array->columns);
    return PLAIT_OK;
}

/* Copies what a file of events says of its unit to the stage's parameter, so that a record has it.
 * The user's word stands against a guess from the form of the numbers. */
static plait_status adopt_event_unit(plait_entry *entry) {
    for (int i = 0; i < plait_stage_count_parameters(entry->row); i++) {
        const plait_setting *events = &entry->settings[i];
        if (events->unit == PLAIT_EVENTS_IN_SAMPLES && !events->unit_is_stated)
            continue;
        int index = 0;
        PLAIT_TRY(plait_stage_find_parameter(entry->row, plait_event_unit_parameter.name, &index));
        if (events->unit_is_stated || !entry->settings[index].present)
            entry->settings[index] = (plait_setting){.present = true, .number = events->unit};
    }
    return PLAIT_OK;
}

/* Moves the durations in a file of events to the stage's parameter `durations`, if it has one that
 * the user did not give. */
static plait_status adopt_durations(plait_entry *entry, plait_setting *events) {
    plait_setting found = {
        .present = true, .values = events->durations, .rows = 1, .columns = events->columns};
    events->durations = NULL;
    bool has_periods = false;
    for (int64_t i = 0; found.values && i < found.columns; i++)
        has_periods |= found.values[i] != 0;
    for (int i = 0; has_periods && i < plait_stage_count_parameters(entry->row); i++) {
        const plait_stage_parameter *parameter = entry->row->parameters[i];
        if (strcmp(parameter->name, "durations") == 0 && !entry->settings[i].present) {
            entry->settings[i] = found;
            return plait_setting_check_finite(parameter, &found);
        }
    }
    plait_setting_clear(&found);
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
    if (status == PLAIT_OK)
        status = adopt_event_unit(entry);
    for (int i = 0; status == PLAIT_OK && i < PLAIT_MAX_PARAMETERS; i++)
        status = adopt_durations(entry, &entry->settings[i]);
    if (status == PLAIT_OK) {
        pipeline->count++;
    } else {
        plait_fail(status, "%s: %s", entry->row->stage.name, plait_last_error());
        clear_entry(entry);
    }
    return status;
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
    PLAIT_TRY(plait_setting_check_finite(entry->row->parameters[index], &given));
    PLAIT_TRY(copy_setting(&copy, &given));
    plait_setting_clear(&entry->settings[index]);
    entry->settings[index] = copy;
    return PLAIT_OK;
}

plait_status plait_entry_store_fit(plait_entry *entry, plait_coefficients fitted) {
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
