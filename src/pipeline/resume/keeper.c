#include "pipeline/resume/keeper.h"

#include "base/path.h"
#include "pipeline/resume/state.h"

#define CHECKPOINT_SECONDS 1.0

plait_status plait_keeper_start(plait_keeper *keeper, plait_writing *writing) {
    if (!keeper->journal.path.data)
        PLAIT_TRY(plait_journal_locate(&keeper->journal, writing->outlets->path));
    keeper->writing = writing;
    keeper->due = plait_clock_seconds() + CHECKPOINT_SECONDS;
    writing->witness.checksum.listing = &keeper->input_digests;
    for (int i = 0; i < writing->count; i++)
        plait_writer_checksum(writing->outlets[i].writer)->listing = &keeper->digests[i];
    return PLAIT_OK;
}

static plait_status note(plait_keeper *self) {
    plait_writing *writing = self->writing;
    plait_text input = plait_witness_take_listing(&writing->witness);
    plait_checkpoint checkpoint = {.input_digests = plait_text_string(&input)};
    bool whole = !input.failed;
    for (int i = 0; i < writing->count; i++) {
        const plait_outlet *outlet = &writing->outlets[i];
        checkpoint.outputs[i] =
            (plait_milestone){plait_writer_get_mark(outlet->writer), outlet->clipped,
                              outlet->all_zero, plait_text_string(&self->digests[i])};
        whole &= !self->digests[i].failed;
    }
    self->noted = whole ? plait_checkpoint_to_json(&checkpoint, writing->count) : NULL;
    self->noted_share = plait_writing_share(writing, checkpoint.outputs->mark.stored);
    plait_text_release(&input);
    for (int i = 0; i < writing->count; i++)
        plait_text_release(&self->digests[i]);
    return self->noted ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
}

/* The first time, the way to the draft must reach the disk too. */
static plait_status sync_draft(const plait_output *output, bool first) {
    PLAIT_TRY(plait_draft_sync(output->draft));
    if (!first)
        return PLAIT_OK;
    PLAIT_TRY(plait_path_sync_name(plait_draft_temporary(output->draft)));
    return plait_path_sync_name(output->path);
}

static plait_status save(plait_keeper *self) {
    const plait_writing *writing = self->writing;
    bool first = self->journal.bytes == 0;
    for (int i = 0; i < writing->count; i++)
        PLAIT_TRY(sync_draft(writing->outlets[i].output, first));
    if (first) {
        json_t *head = NULL;
        PLAIT_TRY(plait_state_make_head(writing, &head));
        PLAIT_TRY(plait_journal_append(&self->journal, head));
    }
    PLAIT_TRY(plait_journal_append(&self->journal, json_incref(self->noted)));
    self->share = self->noted_share;
    return PLAIT_OK;
}

static void save_noted(void *context) {
    plait_keeper *self = context;
    plait_error_keep(&self->failure, save(self));
    json_decref(self->noted);
    self->noted = NULL;
    atomic_store(&self->busy, false);
}

plait_status plait_keeper_tick(plait_keeper *keeper, plait_status written) {
    keeper->armed = written == PLAIT_OK && keeper->writing && !keeper->head;
    if (!keeper->armed || plait_clock_seconds() < keeper->due || atomic_load(&keeper->busy))
        return written;
    plait_thread_join(&keeper->thread);
    PLAIT_TRY(plait_error_raise(&keeper->failure));
    keeper->due = plait_clock_seconds() + CHECKPOINT_SECONDS;
    plait_status status = note(keeper);
    atomic_store(&keeper->busy, true);
    if (status == PLAIT_OK)
        status = plait_thread_start(&keeper->thread, save_noted, keeper);
    /* The digests that it took are gone, so no later checkpoint may follow. */
    if (status != PLAIT_OK)
        plait_error_keep(&keeper->failure, status);
    return status;
}

/* After a failed write or sync, the system may have dropped samples that it had accepted. Only a
 * cancelled run is known to be sound to its end. */
plait_status plait_keeper_stop(plait_keeper *keeper, plait_status status) {
    plait_error outcome = {0};
    plait_error_keep(&outcome, status);
    plait_thread_join(&keeper->thread);
    if (status == PLAIT_ERROR_CANCELLED && keeper->armed && !keeper->failure.status &&
        note(keeper) == PLAIT_OK)
        save_noted(keeper);
    keeper->armed = false;
    plait_error_keep(&outcome, plait_error_raise(&keeper->failure));
    return plait_error_raise(&outcome);
}

plait_status plait_keeper_conclude(plait_keeper *keeper, plait_status status) {
    plait_writing *writing = keeper->writing;
    if (!writing)
        return status;
    /* Bad samples would stop the next run at the same place. */
    bool worth = status != PLAIT_OK && status != PLAIT_ERROR_DATA && keeper->journal.bytes > 0;
    plait_error outcome = {0};
    plait_error_keep(&outcome, status);
    for (int i = 0; i < writing->count; i++)
        plait_draft_keep(writing->outlets[i].output->draft, worth);
    if (worth)
        return plait_fail(status,
                          "%s; %d%% is saved in '%s" PLAIT_WORKSPACE_SUFFIX
                          "': to continue, run it again with --resume",
                          outcome.message, (int)(100 * keeper->share),
                          writing->outlets->output->path);
    plait_path_remove_tree(keeper->journal.path.data);
    return plait_error_raise(&outcome);
}

void plait_keeper_release(plait_keeper *keeper) {
    plait_journal_release(&keeper->journal);
    json_decref(keeper->head);
    json_decref(keeper->noted);
    plait_text_release(&keeper->input_digests);
    for (int i = 0; i < PLAIT_MAX_OUTPUTS; i++)
        plait_text_release(&keeper->digests[i]);
}
