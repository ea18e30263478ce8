#include "pipeline/resume/resume.h"

#include "base/integer.h"
#include "base/path.h"
#include "pipeline/resume/adopt.h"
#include "pipeline/resume/state.h"
#include "recording/observer.h"
#include "recording/origin.h"

const char *plait_resume_find_obstacle(const plait_writing *writing) {
    const plait_plan *first = writing->turns->plan;
    if (first->pipe || !plait_recording_origin(first->input))
        return "its input is not a file";
    for (int i = 0; i < writing->count; i++)
        if (writing->outlets[i].output->sequential)
            return "standard output, FLAC and AIFF are written in one go";
    return NULL;
}

static plait_status refuse(const plait_writing *writing, plait_status status) {
    if (status != PLAIT_ERROR_DATA && status != PLAIT_ERROR_UNSUPPORTED)
        return status;
    return plait_fail(status, "cannot resume '%s': %s; without --resume, the run starts afresh",
                      writing->outlets->path, plait_last_error());
}

static plait_status find_drafts(plait_writing *writing, bool *found) {
    *found = true;
    for (int i = 0; i < writing->count; i++) {
        plait_outlet *outlet = &writing->outlets[i];
        const char *name = plait_state_draft(writing->keeper.head, i);
        plait_text_format(&outlet->draft, "%.*s" PLAIT_WORKSPACE_SUFFIX "/%s",
                          (int)plait_path_trimmed_length(outlet->path), outlet->path, name);
        PLAIT_TRY(plait_text_status(&outlet->draft));
        *found &= *name && !plait_path_is_absent(outlet->draft.data);
    }
    return PLAIT_OK;
}

plait_status plait_resume_find(plait_writing *writing) {
    plait_keeper *keeper = &writing->keeper;
    bool found = false;
    PLAIT_TRY(plait_journal_locate(&keeper->journal, writing->outlets->path));
    PLAIT_TRY(plait_journal_read(&keeper->journal, &keeper->head));
    if (keeper->head) {
        PLAIT_TRY(
            refuse(writing, plait_state_check_head(writing, keeper->head, &writing->same_files)));
        PLAIT_TRY(find_drafts(writing, &found));
    }
    if (found)
        return PLAIT_OK;
    for (int i = 0; i < writing->count; i++)
        plait_text_release(&writing->outlets[i].draft);
    plait_journal_release(&keeper->journal);
    json_decref(keeper->head);
    keeper->head = NULL;
    return PLAIT_OK;
}

/* The input's files are not the very ones that the run read, so each block is hashed again. */
static plait_status reread(plait_writing *writing, const char *digests) {
    plait_witness *witness = &writing->witness;
    plait_progress progress = {"checking the input", 0, writing->input.stop - writing->input.start};
    for (plait_digest digest; plait_digest_parse(digests, &digest);
         digests += 2 * sizeof digest.bytes) {
        PLAIT_TRY(plait_witness_check_block(witness, digest));
        progress.done = witness->unseen.start - writing->input.start;
        PLAIT_TRY(plait_observer_report(writing->turns->plan->options.observer, progress));
    }
    return PLAIT_OK;
}

static plait_status pass(plait_writing *writing, json_t *entry, plait_checkpoint *checkpoint) {
    PLAIT_TRY(plait_checkpoint_from_json(entry, writing->count, checkpoint));
    for (int i = 0; i < writing->count; i++)
        PLAIT_TRY(plait_checksum_add_blocks(plait_writer_checksum(writing->outlets[i].writer),
                                            checkpoint->outputs[i].digests));
    return writing->same_files ? plait_witness_skip(&writing->witness, checkpoint->input_digests)
                               : reread(writing, checkpoint->input_digests);
}

/* Leaves the last one, without its digests. */
static plait_status pass_checkpoints(plait_writing *writing, plait_checkpoint *checkpoint) {
    for (json_t *entry = NULL;;) {
        PLAIT_TRY(plait_journal_read(&writing->keeper.journal, &entry));
        if (!entry)
            return PLAIT_OK;
        plait_status status = pass(writing, entry, checkpoint);
        json_decref(entry);
        PLAIT_TRY(status);
    }
}

static plait_status rewind_writers(plait_writing *writing, plait_checkpoint *last) {
    for (int i = 0; i < writing->count; i++)
        last->outputs[i] =
            (plait_milestone){plait_writer_get_mark(writing->outlets[i].writer), .all_zero = true};
    PLAIT_TRY(pass_checkpoints(writing, last));
    for (int i = 0; i < writing->count; i++) {
        PLAIT_TRY(plait_writer_resume(writing->outlets[i].writer, last->outputs[i].mark));
        PLAIT_TRY(
            plait_plan_adopt(writing->turns[i].plan, plait_state_fitted(writing->keeper.head, i)));
    }
    return PLAIT_OK;
}

/* A writer needs again the frames of its unfinished block and chunk. Their clipped samples have
 * been counted. */
static plait_status redo(plait_writing *writing, int index, plait_milestone milestone) {
    const plait_turn *turn = &writing->turns[index];
    plait_outlet *outlet = &writing->outlets[index];
    plait_range frames = {turn->range.start + plait_writer_get_mark(outlet->writer).frames,
                          turn->range.start + milestone.mark.frames};
    outlet->resumed = milestone.mark.frames;
    outlet->clipped = milestone.clipped;
    outlet->all_zero = milestone.all_zero;
    return plait_plan_run(turn->plan, frames,
                          (plait_job){.sink = turn->sink, .context = turn->context});
}

plait_status plait_resume_take_up(plait_writing *writing) {
    plait_keeper *keeper = &writing->keeper;
    plait_checkpoint last = {0};
    PLAIT_TRY(refuse(writing, rewind_writers(writing, &last)));
    keeper->share = plait_writing_share(writing, last.outputs->mark.stored);
    PLAIT_TRY(plait_keeper_start(keeper, writing));
    for (int i = 0; i < writing->count; i++)
        PLAIT_TRY(redo(writing, i, last.outputs[i]));
    json_decref(keeper->head);
    keeper->head = NULL;
    return PLAIT_OK;
}
