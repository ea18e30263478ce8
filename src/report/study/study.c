#include "report/study/study.h"

#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"
#include "pipeline/plan/storage.h"

#include <math.h>

static plait_status measure_sides(plait_study *self, plait_stream *stream) {
    plait_plan *plan = self->plan;
    PLAIT_TRY(plait_side_measure(self->sides, plan, false, &self->rows, &self->windows, stream));
    self->side_count = 1;
    if (plan->chain.count == 0)
        return PLAIT_OK;
    plait_status status = plait_plan_fit(plan);
    if (status == PLAIT_OK && !self->path) {
        status = plait_storage_choose(plan, NULL);
        /* The page is still worth having where a run would ask for another type. */
        status = status == PLAIT_ERROR_ARGUMENT ? PLAIT_OK : status;
    }
    if (status == PLAIT_OK)
        status =
            plait_side_measure(self->sides + 1, plan, true, &self->rows, &self->windows, stream);
    self->side_count += status == PLAIT_OK;
    if (status != PLAIT_ERROR_DATA)
        return status;
    plait_error_keep(&self->refusal, status);
    plait_observer_warn(plan->options.observer, "the report shows only the input: %s",
                        self->refusal.message);
    return PLAIT_OK;
}

static plait_status measure_on_host(plait_study *self) {
    const plait_device *own = self->plan->options.device;
    int threads = own ? plait_device_describe(own)->threads : 0;
    plait_device *host = NULL;
    plait_stream *stream = NULL;
    plait_status status = plait_device_open("cpu", PLAIT_DEVICE_OPTIONS(.threads = threads), &host);
    if (status == PLAIT_OK)
        status = plait_stream_create(host, &stream);
    if (status == PLAIT_OK)
        status = measure_sides(self, stream);
    plait_stream_release(stream);
    plait_device_release(host);
    return status;
}

/* The two sides and then the health check use the same passing memory, one after another. */
static plait_status borrow_memory(plait_study *self) {
    plait_plan *plan = self->plan;
    int64_t kept = 0, granted = 0;
    self->passing = plait_health_count_bytes(&self->rows);
    for (int after = 0; after <= (plan->chain.count > 0); after++) {
        plait_side_bytes side = plait_side_count_bytes(plan, after, &self->rows, &self->windows);
        kept += side.kept;
        self->passing = plait_max(self->passing, side.passing);
    }
    return plait_plan_lend(plan, kept + self->passing, kept + self->passing, &granted);
}

plait_status plait_study_prepare(plait_study *study) {
    plait_plan *plan = study->plan;
    study->input = plait_recording_describe(plan->input);
    PLAIT_TRY(plait_rows_choose(&study->rows, study->input, plait_plan_signal(plan)));
    study->windows = plait_windows_place(plan, study->range, study->rows.count);
    return borrow_memory(study);
}

plait_status plait_study_make(plait_study *study) {
    if (!study->path) {
        plait_text_release(&study->plan->write_log.lines);
        PLAIT_TRY(plait_storage_restore(study->plan, NULL));
    }
    PLAIT_TRY(plait_study_prepare(study));
    study->scratch = plait_allocate((size_t)study->rows.count, sizeof *study->scratch);
    if (!study->scratch)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(measure_on_host(study));
    return plait_health_judge(&study->health, study->plan, study->side_count > 1, &study->rows,
                              study->sides, study->passing);
}

void plait_study_release(plait_study *study) {
    plait_free(study->rows.items);
    plait_side_release(study->sides);
    plait_side_release(study->sides + 1);
    plait_free(study->health.verdicts);
    plait_free(study->scratch);
}

static double find_percentile(const double *sorted, int count, double share) {
    double place = share * (count - 1);
    double below = sorted[(int)floor(place)], above = sorted[(int)ceil(place)];
    return below + (above - below) * (place - floor(place));
}

plait_spread plait_study_spread(const plait_study *study, const double *values, int64_t stride) {
    int count = 0;
    for (int pass = 0; pass < 2 && count == 0; pass++)
        for (int row = 0; row < study->rows.count; row++)
            if (isfinite(values[row * stride]) && (pass || !study->health.verdicts[row].label))
                study->scratch[count++] = values[row * stride];
    if (count == 0)
        return (plait_spread){NAN, NAN, NAN};
    plait_sort(study->scratch, count);
    return (plait_spread){find_percentile(study->scratch, count, 0.05),
                          find_percentile(study->scratch, count, 0.5),
                          find_percentile(study->scratch, count, 0.95)};
}
