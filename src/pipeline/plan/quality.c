#include <plait/quality.h>

#include "base/error.h"
#include "base/memory.h"
#include "dsp/quality/bad_channels.h"
#include "pipeline/plan/plan.h"

static plait_status make_list(plait_plan *plan, int stage) {
    PLAIT_TRY(plait_plan_fit(plan));
    plait_quality_list *list = &plan->qualities[stage];
    const plait_operator *inspector = plan->chain.operators[stage];
    const plait_signal *input = &inspector->input;
    if (!list->input)
        PLAIT_TRY(plait_description_copy(input->description, &list->input));
    list->items = plait_allocate((size_t)input->columns.spatial, sizeof *list->items);
    if (!list->items)
        return PLAIT_ERROR_MEMORY;
    for (int column = 0; column < input->columns.spatial; column++) {
        plait_quality *item = &list->items[column];
        *item = plait_bad_channels_report(inspector, column);
        item->stage = stage;
        item->channel = plait_description_channel(list->input, input->channels[column]);
    }
    return PLAIT_OK;
}

plait_status plait_plan_get_quality(plait_plan *plan, size_t index, const plait_quality **quality) {
    if (!plan || !quality)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_get_quality was given NULL");
    *quality = NULL;
    for (int stage = 0; stage < plan->chain.count; stage++) {
        if (plan->chain.entries[stage].row != &plait_bad_channels_stage)
            continue;
        size_t count = (size_t)plan->chain.operators[stage]->input.columns.spatial;
        if (index < count) {
            if (!plan->qualities[stage].items)
                PLAIT_TRY(make_list(plan, stage));
            *quality = &plan->qualities[stage].items[index];
            return PLAIT_OK;
        }
        index -= count;
    }
    return PLAIT_OK;
}
