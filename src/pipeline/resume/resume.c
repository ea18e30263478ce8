#include "pipeline/resume/resume.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/format.h"
#include "pipeline/resume/adopt.h"
#include "pipeline/resume/state.h"
#include "recording/description.h"
#include "recording/observer.h"
#include "recording/origin.h"

#include <inttypes.h>
#include <string.h>

enum {
    BLOCK = PLAIT_CHECKSUM_BLOCK_BYTES,
    DIGITS = 2 * sizeof(plait_digest)
};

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

/* Checking the samples that were saved of one output, and computing again those that are damaged.
 */
typedef struct repair {
    const plait_turn *turn;
    plait_output *output;
    const plait_encoder *encoder;
    plait_file *file; /* the draft, unless the encoder reads it */
    plait_writer_mark mark;
    const char *digests;
    int64_t frame_bytes;
    char *frames; /* those that have any byte of one block */
} repair;

static plait_range find_frames(const repair *self, plait_range blocks) {
    return (plait_range){blocks.start * BLOCK / self->frame_bytes,
                         plait_divide_up(blocks.stop * BLOCK, self->frame_bytes)};
}

/* Where a frame is in a draft that has them packed, after any header. */
static int64_t find_offset(const repair *self, int64_t frame) {
    return self->mark.bytes - (self->mark.frames - frame) * self->frame_bytes;
}

static plait_status read_back(const repair *self, plait_range range) {
    if (self->encoder->read_back)
        return self->encoder->read_back(self->output, range, self->frames);
    return plait_file_read(self->file, find_offset(self, range.start), self->frames,
                           (size_t)((range.stop - range.start) * self->frame_bytes));
}

/* A block that cannot be read or decoded is as damaged as one that differs. */
static plait_status check_block(const repair *self, int64_t block, bool *sound) {
    plait_range frames = find_frames(self, (plait_range){block, block + 1});
    plait_status status = read_back(self, frames);
    const char *bytes = self->frames + block * BLOCK % self->frame_bytes;
    *sound = status == PLAIT_OK && memcmp(plait_digest_format(plait_hash(bytes, BLOCK)).text,
                                          self->digests + block * DIGITS, DIGITS) == 0;
    return status == PLAIT_ERROR_MEMORY ? status : PLAIT_OK;
}

static plait_status sink_to_draft(void *context, const void *frames, int64_t count) {
    const repair *self = context;
    return self->encoder->write(self->output, frames, count);
}

static plait_status seek(const repair *self, int64_t frame) {
    if (self->encoder->seek)
        return self->encoder->seek(self->output, frame);
    self->output->bytes = find_offset(self, frame);
    return PLAIT_OK;
}

/* A run that is not pinned may give other bytes this time, so the blocks before `checked` that
 * were written are checked again. */
static plait_status compute_again(repair *self, plait_range frames, int64_t checked) {
    int64_t origin = self->turn->range.start;
    if (self->encoder->widen)
        frames = self->encoder->widen(self->output, frames);
    PLAIT_TRY(seek(self, frames.start));
    PLAIT_TRY(plait_plan_run(self->turn->plan,
                             (plait_range){origin + frames.start, origin + frames.stop},
                             (plait_job){.sink = sink_to_draft, .context = self}));
    PLAIT_TRY(seek(self, self->mark.stored));
    self->output->bytes = self->mark.bytes;
    self->output->held = 0;
    for (int64_t block = frames.start * self->frame_bytes / BLOCK; block < checked; block++) {
        bool sound = false;
        PLAIT_TRY(check_block(self, block, &sound));
        if (!sound)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "the samples from %" PRId64
                              " on could not be restored to their bytes",
                              frames.start);
    }
    return PLAIT_OK;
}

static plait_status repair_blocks(repair *self, int64_t blocks) {
    plait_observer observer = self->turn->plan->options.observer;
    int64_t first = 0; /* the blocks from `first` on are not known to be sound */
    for (int64_t block = 0; block < blocks; block++) {
        bool sound = false;
        PLAIT_TRY(check_block(self, block, &sound));
        if (sound && first < block)
            PLAIT_TRY(
                compute_again(self, find_frames(self, (plait_range){first, block}), block + 1));
        first = sound ? block + 1 : first;
        PLAIT_TRY(plait_observer_report(observer,
                                        (plait_progress){"checking what was saved",
                                                         (block + 1) * BLOCK / self->frame_bytes,
                                                         self->mark.stored}));
    }
    plait_range rest = {first * BLOCK / self->frame_bytes, self->mark.stored};
    return rest.start < rest.stop ? compute_again(self, rest, blocks) : PLAIT_OK;
}

/* `digests` lists the blocks that the journal knows. Saved frames after those have none, and are
 * all written again. */
static plait_status repair_draft(const plait_turn *turn, plait_output *output,
                                 plait_writer_mark mark, const plait_text *digests) {
    PLAIT_TRY(plait_text_status(digests));
    const plait_format *format = NULL;
    PLAIT_TRY(plait_format_for_output(output->path, &format));
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(turn->plan->output);
    repair self = {.turn = turn,
                   .output = output,
                   .encoder = &format->encoder,
                   .mark = mark,
                   .digests = digests->data,
                   .frame_bytes = frame_bytes,
                   .frames = plait_allocate_aligned((size_t)(BLOCK + 2 * frame_bytes))};
    int64_t blocks =
        plait_min((int64_t)digests->length / DIGITS, mark.stored * frame_bytes / BLOCK);
    plait_status status = self.frames ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK && !self.encoder->read_back)
        status = plait_file_open(output->resumed, &self.file);
    if (status == PLAIT_OK)
        status = repair_blocks(&self, blocks);
    plait_file_close(self.file);
    plait_free(self.frames);
    return status;
}

/* The keeper has not started, so its lists are free to take the digests of what was saved. */
static plait_status rewind_writers(plait_writing *writing, plait_checkpoint *last) {
    plait_text *digests = writing->keeper.digests;
    for (int i = 0; i < writing->count; i++) {
        plait_writer *writer = writing->outlets[i].writer;
        last->outputs[i] = (plait_milestone){plait_writer_get_mark(writer), .all_zero = true};
        plait_writer_checksum(writer)->listing = &digests[i];
    }
    PLAIT_TRY(pass_checkpoints(writing, last));
    for (int i = 0; i < writing->count; i++) {
        PLAIT_TRY(plait_writer_resume(writing->outlets[i].writer, last->outputs[i].mark));
        PLAIT_TRY(
            plait_plan_adopt(writing->turns[i].plan, plait_state_fitted(writing->keeper.head, i)));
        PLAIT_TRY(repair_draft(&writing->turns[i], writing->outlets[i].output,
                               last->outputs[i].mark, &digests[i]));
        plait_text_release(&digests[i]);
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
