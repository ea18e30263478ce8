#include "pipeline/write/write.h"

#include "base/error.h"
#include "base/path.h"
#include "base/standard.h"
#include "pipeline/resume/resume.h"
#include "pipeline/write/finished.h"

static plait_status write_samples(plait_writing *writing, plait_checkpointer *checkpointer) {
    if (writing->options.resume)
        PLAIT_TRY(plait_resume_find(writing, checkpointer));
    bool resumes = checkpointer->head != NULL;
    if (!resumes)
        PLAIT_TRY(plait_writing_choose_storage(writing));
    PLAIT_TRY(plait_writing_start(writing));
    if (resumes)
        PLAIT_TRY(plait_resume_restore(writing, checkpointer));
    else if (!plait_writing_why_not_resumable(writing))
        PLAIT_TRY(plait_checkpointer_start(checkpointer, writing));
    PLAIT_TRY(plait_checkpointer_stop(checkpointer, plait_writing_run(writing)));
    return plait_writing_hash_input(writing);
}

plait_status plait_writing_complete(plait_writing *writing, plait_status status) {
    plait_checkpointer checkpointer = {0};
    if (status == PLAIT_OK && writing->count > 0)
        status = write_samples(writing, &checkpointer);
    if (status == PLAIT_OK && writing->count > 0)
        status = plait_writing_finish(writing);
    status = plait_checkpointer_conclude(&checkpointer, status);
    plait_checkpointer_release(&checkpointer);
    plait_writing_release(writing);
    return status;
}

plait_status plait_writing_skip_finished(plait_writing *self) {
    if (!self->options.resume)
        return PLAIT_OK;
    plait_input_checksum input = {0};
    bool is_finished[PLAIT_MAX_OUTPUTS] = {0}, are_all_finished = true;
    for (int i = 0; i < self->count; i++) {
        PLAIT_TRY(plait_writing_is_finished(self, i, &input, &is_finished[i]));
        are_all_finished &= is_finished[i];
    }
    const char *events = self->options.events;
    if (events && (!are_all_finished || self->options.force))
        return PLAIT_OK;
    if (events && (plait_path_is_standard(events) || plait_path_is_absent(events)))
        PLAIT_TRY(plait_writing_extract_events(self));
    else if (events)
        plait_observer_warn(self->destinations->observer,
                            "'%s' has no record to compare, and is left as it is", events);
    int kept = 0;
    for (int i = 0; i < self->count; i++) {
        if (is_finished[i]) {
            plait_filler_release(self->destinations[i].filler);
            continue;
        }
        self->jobs[kept] = self->jobs[i];
        self->destinations[kept] = self->destinations[i];
        self->jobs[kept].context = &self->destinations[kept];
        self->jobs[kept].clipped_counter = &self->destinations[kept].clipped;
        kept++;
    }
    self->count = kept;
    return PLAIT_OK;
}

static plait_status write_unfinished(plait_writing *self, plait_status status) {
    return plait_writing_complete(self,
                                  status == PLAIT_OK ? plait_writing_skip_finished(self) : status);
}

plait_status plait_plan_write(plait_plan *plan, plait_range range, const char *path,
                              const plait_write_options *options) {
    if (!plan || !path)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_write was given NULL");
    plait_writing self = {0};
    return write_unfinished(&self, plait_writing_for_plan(&self, plan, range, path, options));
}

plait_status plait_plans_write(plait_plan *const *plans, const char *const *paths, int count,
                               plait_range input, const plait_write_options *options) {
    if (!paths)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plans_write was given NULL");
    plait_writing self = {0};
    return write_unfinished(&self,
                            plait_writing_for_plans(&self, plans, paths, count, input, options));
}
