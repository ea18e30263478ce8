#include "pipeline/resume/adopt.h"

#include "base/error.h"

typedef struct adoption {
    plait_setting *settings[PLAIT_MAX_STAGES * PLAIT_MAX_PARAMETERS];
    int count;
} adoption;

static plait_status fill(plait_entry *entry, const json_t *arrays, adoption *made) {
    for (int i = 0; i < plait_stage_count_parameters(entry->row); i++) {
        const plait_stage_parameter *parameter = entry->row->parameters[i];
        json_t *array = json_object_get(arrays, parameter->name);
        plait_setting *setting = &entry->settings[i];
        if (!array || setting->present || parameter->type != PLAIT_TAKES_ARRAY)
            continue;
        made->settings[made->count++] = setting;
        PLAIT_TRY(plait_json_to_array(array, setting));
        setting->fitted = true;
    }
    return PLAIT_OK;
}

static plait_status adopt(plait_plan *plan, const json_t *stages, adoption *made) {
    for (int i = 0; i < plan->pipeline->count; i++)
        PLAIT_TRY(fill(&plan->pipeline->entries[i], json_array_get(stages, (size_t)i), made));
    return made->count > 0 ? plait_plan_remake_chain(plan) : PLAIT_OK;
}

plait_status plait_plan_adopt(plait_plan *plan, json_t *stages) {
    adoption made = {0};
    plait_status status = adopt(plan, stages, &made);
    while (status != PLAIT_OK && made.count > 0)
        plait_setting_clear(made.settings[--made.count]);
    return status;
}
