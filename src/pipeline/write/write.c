#include "pipeline/write/write.h"

#include "base/error.h"
#include "pipeline/resume/resume.h"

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
    if (status == PLAIT_OK)
        status = write_samples(writing, &checkpointer);
    if (status == PLAIT_OK)
        status = plait_writing_finish(writing);
    status = plait_checkpointer_conclude(&checkpointer, status);
    plait_checkpointer_release(&checkpointer);
    plait_writing_release(writing);
    return status;
}

plait_status plait_plan_write(plait_plan *plan, plait_range range, const char *path,
                              const plait_write_options *options) {
    if (!plan || !path)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_write was given NULL");
    plait_writing self = {0};
    return plait_writing_complete(&self, plait_writing_for_plan(&self, plan, range, path, options));
}

plait_status plait_plans_write(plait_plan *const *plans, const char *const *paths, int count,
                               plait_range input, const plait_write_options *options) {
    if (!paths)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plans_write was given NULL");
    plait_writing self = {0};
    return plait_writing_complete(
        &self, plait_writing_for_plans(&self, plans, paths, count, input, options));
}
