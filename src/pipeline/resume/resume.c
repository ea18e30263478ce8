#include "pipeline/resume/resume.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/format.h"
#include "pipeline/resume/state.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <string.h>

enum {
    BLOCK = PLAIT_CHECKSUM_BLOCK_BYTES,
    DIGITS = 2 * sizeof(plait_digest)
};

static plait_status refuse(const plait_writing *writing, plait_status status) {
    if (status != PLAIT_ERROR_DATA && status != PLAIT_ERROR_UNSUPPORTED)
        return status;
    return plait_fail(status,
                      "cannot resume '%s': %s; without option `resume`, the run starts afresh",
                      writing->destinations->path, plait_last_error());
}

static plait_status find_drafts(plait_writing *writing, plait_checkpointer *checkpointer,
                                bool *found) {
    *found = true;
    for (int i = 0; i < writing->count; i++) {
        plait_destination *destination = &writing->destinations[i];
        const char *name = plait_state_draft(checkpointer->head, i);
        plait_text_format(&destination->draft, "%.*s" PLAIT_WORKSPACE_SUFFIX "/%s",
                          (int)plait_path_trimmed_length(destination->path), destination->path,
                          name);
        PLAIT_TRY(plait_text_status(&destination->draft));
        *found &= *name && !plait_path_is_absent(destination->draft.data);
    }
    return PLAIT_OK;
}

plait_status plait_resume_find(plait_writing *writing, plait_checkpointer *checkpointer) {
    bool found = false;
    PLAIT_TRY(plait_journal_locate(&checkpointer->journal, writing->destinations->path));
    PLAIT_TRY(plait_journal_read(&checkpointer->journal, &checkpointer->head));
    if (checkpointer->head) {
        PLAIT_TRY(refuse(writing, plait_state_check_head(writing, checkpointer->head,
                                                         &checkpointer->same_files)));
        PLAIT_TRY(find_drafts(writing, checkpointer, &found));
    }
    if (found) {
        for (int i = 0; i < writing->count; i++) {
            PLAIT_TRY(plait_state_restore_plan(checkpointer->head, i, writing->jobs[i].plan));
            writing->destinations[i].fills = plait_state_fills(checkpointer->head, i);
        }
        return PLAIT_OK;
    }
    for (int i = 0; i < writing->count; i++)
        plait_text_release(&writing->destinations[i].draft);
    plait_journal_release(&checkpointer->journal);
    json_decref(checkpointer->head);
    checkpointer->head = NULL;
    return PLAIT_OK;
}

/* For input files that were moved, copied or touched: hashes each block again, and compares it with
 * the journal's digest. */
static plait_status rehash_input(plait_writing *writing, const char *digests) {
    plait_hashing_reader *reader = &writing->hashing_reader;
    plait_progress progress = {"checking the input", 0, writing->input.stop - writing->input.start};
    for (plait_digest digest; plait_digest_parse(digests, &digest);
         digests += 2 * sizeof digest.bytes) {
        PLAIT_TRY(plait_hashing_reader_check_block(reader, digest));
        progress.done = reader->unhashed.start - writing->input.start;
        PLAIT_TRY(plait_observer_report(writing->jobs->plan->options.observer, progress));
    }
    return PLAIT_OK;
}

static plait_status apply_checkpoint(plait_writing *writing, plait_checkpointer *checkpointer,
                                     json_t *entry, plait_checkpoint *checkpoint) {
    PLAIT_TRY(plait_checkpoint_from_json(entry, writing->count, checkpoint));
    for (int i = 0; i < writing->count; i++) {
        plait_destination *destination = &writing->destinations[i];
        PLAIT_TRY(plait_checksum_add_blocks(plait_writer_checksum(destination->writer),
                                            checkpoint->outputs[i].digests));
        PLAIT_TRY(plait_edits_add_json(&destination->edits, checkpoint->outputs[i].edits));
    }
    return checkpointer->same_files
               ? plait_hashing_reader_skip(&writing->hashing_reader, checkpoint->input_digests)
               : rehash_input(writing, checkpoint->input_digests);
}

/* Adds the digests of every checkpoint to the checksums. `*checkpoint` is left as the last one,
 * whose digests and edits are no longer valid. */
static plait_status apply_checkpoints(plait_writing *writing, plait_checkpointer *checkpointer,
                                      plait_checkpoint *checkpoint) {
    for (json_t *entry = NULL;;) {
        PLAIT_TRY(plait_journal_read(&checkpointer->journal, &entry));
        if (!entry)
            return PLAIT_OK;
        plait_status status = apply_checkpoint(writing, checkpointer, entry, checkpoint);
        json_decref(entry);
        PLAIT_TRY(status);
    }
}

/* The state for verifying one output's saved samples, and recomputing those that are damaged. */
typedef struct repair {
    const plait_output_job *job;
    plait_filler *filler;
    plait_output *output;
    const plait_encoder *encoder;
    plait_file *file; /* the temporary file; NULL if the encoder reads it back itself */
    plait_writer_mark mark;
    const char *digests;
    int64_t frame_bytes;
    char *frames; /* room for the frames that overlap one block */
} repair;

static plait_range find_frames(const repair *self, plait_range blocks) {
    return (plait_range){blocks.start * BLOCK / self->frame_bytes,
                         plait_divide_up(blocks.stop * BLOCK, self->frame_bytes)};
}

/* The file offset of a frame, in a format that stores plain frames after a header. */
static int64_t find_offset(const repair *self, int64_t frame) {
    /* An encoder that can seek also counts the bytes of the frames that it holds back. */
    int64_t counted = self->encoder->seek ? self->mark.frames : self->mark.stored;
    return self->mark.bytes - (counted - frame) * self->frame_bytes;
}

static plait_status read_back(const repair *self, plait_range range) {
    if (self->encoder->read_back)
        return self->encoder->read_back(self->output, range, self->frames);
    return plait_file_read(self->file, find_offset(self, range.start), self->frames,
                           (size_t)((range.stop - range.start) * self->frame_bytes));
}

/* A block that cannot be read or decoded is as damaged as one that differs. */
static plait_status check_block(const repair *self, int64_t block, bool *intact) {
    plait_range frames = find_frames(self, (plait_range){block, block + 1});
    plait_status status = read_back(self, frames);
    const char *bytes = self->frames + block * BLOCK % self->frame_bytes;
    *intact = status == PLAIT_OK && memcmp(plait_digest_format(plait_hash(bytes, BLOCK)).text,
                                           self->digests + block * DIGITS, DIGITS) == 0;
    return status == PLAIT_ERROR_MEMORY ? status : PLAIT_OK;
}

static plait_status sink_to_draft(void *context, const void *frames, int64_t count) {
    const repair *self = context;
    return self->encoder->write(self->output, frames, count);
}

static plait_status sink_to_filler(void *context, const void *frames, int64_t count) {
    const repair *self = context;
    return plait_filler_write(self->filler, frames, count, sink_to_draft, context);
}

static plait_status seek(const repair *self, int64_t frame) {
    if (self->encoder->seek)
        return self->encoder->seek(self->output, frame);
    self->output->bytes = find_offset(self, frame);
    return PLAIT_OK;
}

/* Recomputes and rewrites the frames. A run that is not pinned may give other bytes this time, so
 * the rewritten blocks before `checked` are verified again. */
static plait_status compute_again(repair *self, plait_range frames, int64_t checked) {
    int64_t origin = self->job->range.start;
    if (self->encoder->widen)
        frames = self->encoder->widen(self->output, frames);
    PLAIT_TRY(seek(self, frames.start));
    plait_range recorded = plait_filler_seek(self->filler, frames);
    PLAIT_TRY(plait_plan_run(self->job->plan,
                             (plait_range){origin + recorded.start, origin + recorded.stop},
                             (plait_job){.sink = sink_to_filler, .context = self}));
    PLAIT_TRY(seek(self, self->mark.stored));
    self->output->bytes = self->mark.bytes;
    self->output->held = 0;
    for (int64_t block = frames.start * self->frame_bytes / BLOCK; block < checked; block++) {
        bool intact = false;
        PLAIT_TRY(check_block(self, block, &intact));
        if (!intact)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "the samples from %" PRId64
                              " on could not be restored to their bytes",
                              frames.start);
    }
    return PLAIT_OK;
}

/* Verifies the first `blocks` blocks against their digests, and recomputes each run of damaged
 * ones. */
static plait_status repair_blocks(repair *self, int64_t blocks) {
    plait_observer observer = self->job->plan->options.observer;
    int64_t first = 0; /* the first block that is not known to be intact */
    for (int64_t block = 0; block < blocks; block++) {
        bool intact = false;
        PLAIT_TRY(check_block(self, block, &intact));
        if (intact && first < block)
            PLAIT_TRY(
                compute_again(self, find_frames(self, (plait_range){first, block}), block + 1));
        first = intact ? block + 1 : first;
        PLAIT_TRY(plait_observer_report(observer,
                                        (plait_progress){"checking what was saved",
                                                         (block + 1) * BLOCK / self->frame_bytes,
                                                         self->mark.stored}));
    }
    plait_range rest = {first * BLOCK / self->frame_bytes, self->mark.stored};
    return rest.start < rest.stop ? compute_again(self, rest, blocks) : PLAIT_OK;
}

/* `digests` covers the blocks in the journal. Saved frames after those cannot be verified, so they
 * are all rewritten. */
static plait_status repair_draft(const plait_output_job *job, const plait_destination *destination,
                                 plait_writer_mark mark, const plait_text *digests) {
    PLAIT_TRY(plait_text_status(digests));
    plait_output *output = destination->output;
    const plait_format *format = NULL;
    PLAIT_TRY(plait_format_for_output(output->path, &format));
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(job->plan->output);
    repair self = {.job = job,
                   .filler = destination->filler,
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

/* Brings each writer to the last checkpoint. The checkpointer has not started, so its digest lists
 * serve as scratch space. */
static plait_status restore_writers(plait_writing *writing, plait_checkpointer *checkpointer,
                                    plait_checkpoint *last) {
    plait_text *digests = checkpointer->digests;
    for (int i = 0; i < writing->count; i++) {
        plait_writer *writer = writing->destinations[i].writer;
        last->outputs[i] =
            (plait_output_checkpoint){.mark = plait_writer_get_mark(writer), .all_zero = true};
        plait_writer_checksum(writer)->listing = &digests[i];
    }
    PLAIT_TRY(apply_checkpoints(writing, checkpointer, last));
    for (int i = 0; i < writing->count; i++) {
        PLAIT_TRY(plait_writer_resume(writing->destinations[i].writer, last->outputs[i].mark));
        PLAIT_TRY(plait_state_restore_fit(checkpointer->head, i, writing->jobs[i].plan));
        PLAIT_TRY(repair_draft(&writing->jobs[i], &writing->destinations[i], last->outputs[i].mark,
                               &digests[i]));
        plait_text_release(&digests[i]);
    }
    return PLAIT_OK;
}

/* Feeds the writer the frames of its unfinished checksum block and compression chunk again. The
 * checkpoint already counts their clipped samples. */
static plait_status recompute_unfinished_block(plait_writing *writing, int index,
                                               plait_output_checkpoint saved) {
    const plait_output_job *job = &writing->jobs[index];
    plait_destination *destination = &writing->destinations[index];
    plait_range rest = {plait_writer_get_mark(destination->writer).frames, INT64_MAX};
    destination->resumed = plait_filler_count_recorded(destination->filler, saved.mark.frames);
    plait_range frames = {job->range.start + plait_filler_seek(destination->filler, rest).start,
                          job->range.start + destination->resumed};
    destination->clipped = saved.clipped;
    destination->all_zero = saved.all_zero;
    return plait_plan_run(job->plan, frames,
                          (plait_job){.sink = job->sink, .context = job->context});
}

plait_status plait_resume_restore(plait_writing *writing, plait_checkpointer *checkpointer) {
    plait_checkpoint last = {0};
    PLAIT_TRY(refuse(writing, restore_writers(writing, checkpointer, &last)));
    checkpointer->saved_fraction = plait_writing_fraction(writing, last.outputs->mark.stored);
    PLAIT_TRY(plait_checkpointer_start(checkpointer, writing));
    for (int i = 0; i < writing->count; i++)
        PLAIT_TRY(recompute_unfinished_block(writing, i, last.outputs[i]));
    json_decref(checkpointer->head);
    checkpointer->head = NULL;
    return PLAIT_OK;
}
