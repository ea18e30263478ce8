#include <plait/quality.h>

#include "base/error.h"
#include "dsp/quality/bad_channels.h"
#include "pipeline/plan.h"

plait_status plait_plan_get_quality(plait_plan *plan, size_t index, const plait_quality **quality) {
    if (!plan || !quality)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_get_quality was given NULL");
    *quality = NULL;
    for (int stage = 0; stage < plan->chain.count; stage++) {
        if (plan->chain.entries[stage].row != &plait_bad_channels_stage)
            continue;
        plait_operator *inspector = plan->chain.operators[stage];
        size_t count = (size_t)inspector->input.columns.spatial;
        if (index < count) {
            PLAIT_TRY(plait_plan_fit(plan));
            *quality = plait_bad_channels_report(inspector, stage) + index;
            return PLAIT_OK;
        }
        index -= count;
    }
    return PLAIT_OK;
}
