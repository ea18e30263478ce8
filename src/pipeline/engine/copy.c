#include "pipeline/engine/copy.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "pipeline/engine/staged_loop.h"
#include "recording/convert.h"
#include "recording/description.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>

enum {
    SLOTS = 3,
    DEFAULT_BYTES = 16 << 20
};

typedef struct copier {
    plait_recording *input;
    const plait_description *output;
    plait_job *job;
    int64_t chunk, next;
    plait_range ranges[SLOTS];
    int64_t clipped[SLOTS];
    char *read[SLOTS], *converted[SLOTS];
} copier;

static bool plan(void *context, int slot) {
    copier *self = context;
    int64_t count = plait_min(self->chunk, self->job->ranges->stop - self->next);
    self->ranges[slot] = (plait_range){self->next, self->next + count};
    self->clipped[slot] = 0;
    self->next += count;
    return count > 0;
}

static plait_status load(void *context, int slot) {
    copier *self = context;
    return plait_recording_read(self->input, self->ranges[slot], self->read[slot]);
}

static plait_status launch(void *context, int slot) {
    copier *self = context;
    plait_job *job = self->job;
    plait_range all = *job->ranges, range = self->ranges[slot];
    PLAIT_TRY(plait_convert_frames(self->output, self->converted[slot],
                                   plait_recording_describe(self->input), self->read[slot], range,
                                   &self->clipped[slot]));
    return plait_observer_report(
        job->observer,
        (plait_progress){job->activity, range.stop - all.start, all.stop - all.start});
}

static plait_status retire(void *context, int slot) {
    copier *self = context;
    plait_range range = self->ranges[slot];
    return plait_job_deliver(self->job, self->converted[slot], range.stop - range.start,
                             self->clipped[slot]);
}

int64_t plait_copy_least_bytes(const plait_recording *input, const plait_description *output) {
    return plait_recording_traits(input).cache_bytes +
           SLOTS * (int64_t)(plait_description_frame_bytes(plait_recording_describe(input)) +
                             plait_description_frame_bytes(output));
}

plait_status plait_copy_measure(const plait_recording *input, const plait_description *output,
                                int64_t memory, int64_t *chunk, int64_t *bytes) {
    int64_t held = plait_recording_traits(input).cache_bytes;
    int64_t frame_bytes = plait_copy_least_bytes(input, output) - held;
    if (memory > 0 && memory < held + frame_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%" PRId64 " bytes of memory are too few: this run needs %" PRId64,
                          memory, held + frame_bytes);
    int64_t most = memory > 0 ? plait_min(memory - held, DEFAULT_BYTES) : DEFAULT_BYTES;
    *chunk = plait_min(*chunk > 0 ? *chunk : INT64_MAX, most / frame_bytes);
    *bytes = *chunk * frame_bytes;
    return PLAIT_OK;
}

plait_status plait_copy_run(plait_recording *input, const plait_description *output, int64_t chunk,
                            int64_t memory, plait_job *job) {
    int64_t in_bytes = (int64_t)plait_description_frame_bytes(plait_recording_describe(input));
    int64_t bytes = 0;
    PLAIT_TRY(plait_copy_measure(input, output, memory, &chunk, &bytes));
    copier self = {.input = job->input_view ? job->input_view : input,
                   .output = output,
                   .job = job,
                   .chunk = chunk,
                   .next = job->ranges->start};
    char *space = plait_allocate_aligned((size_t)bytes);
    if (!space)
        return PLAIT_ERROR_MEMORY;
    bool in_place = plait_convert_changes_nothing(output, plait_recording_describe(input));
    for (int slot = 0; slot < SLOTS; slot++) {
        self.read[slot] = space + slot * (bytes / SLOTS);
        self.converted[slot] = self.read[slot] + (in_place ? 0 : chunk * in_bytes);
    }
    plait_status status = plait_staged_loop_run(&(plait_staged_loop){.slots = SLOTS,
                                                                     .context = &self,
                                                                     .plan = plan,
                                                                     .load = load,
                                                                     .launch = launch,
                                                                     .retire = retire});
    plait_free(space);
    return status;
}
