/* A worker's side of an assembly. */
#include <plait/assembly.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/integer.h"
#include "pipeline/assembly/assignment.h"
#include "pipeline/plan/storage.h"
#include "pipeline/write/record.h"
#include "pipeline/write/write.h"
#include "recording/description.h"

#include <string.h>

typedef struct part {
    plait_plan *plan;
    json_t *json;
    plait_assignment assignment;
    plait_draft *draft;
    plait_checksum checksum;
    plait_witness witness;
    plait_text output_digests, input_digests;
    int64_t frame_bytes, position; /* of the next frame, in the bytes of the output's portion */
    bool all_zero;
} part;

/* The frames that have any of the portion's bytes. */
static plait_status find_frames(plait_portion portion, const plait_description *whole,
                                plait_range *frames) {
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(whole);
    int64_t count = plait_divide_up(portion.bytes.stop, frame_bytes);
    if (count > whole->frames - portion.first_frame)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the assignment's part lies beyond the recording");
    *frames = (plait_range){portion.first_frame + portion.bytes.start / frame_bytes,
                            portion.first_frame + count};
    return PLAIT_OK;
}

static plait_status check_plan(plait_plan *plan, const plait_assignment *assignment) {
    bool same_bytes =
        plan->chain.count == 0 ||
        (!plan->options.fast && plait_device_describe(plan->options.device)->same_bytes);
    if (!same_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a part of '%s' needs a plan that is not fast, on a device that gives "
                          "the same bytes as others",
                          assignment->path);
    /* The choice depends on nothing that differs between workers, as the fingerprint confirms. */
    PLAIT_TRY(plait_storage_choose(plan, assignment->path));
    plait_digest_text fingerprint;
    PLAIT_TRY(plait_plan_fingerprint(plan, &fingerprint));
    if (strcmp(fingerprint.text, assignment->fingerprint) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot write a part of '%s': the recording, the stages, the type or the "
                          "version of Plait is not the coordinator's",
                          assignment->path);
    return PLAIT_OK;
}

static plait_status sink_to_draft(void *context, const void *frames, int64_t count) {
    part *self = context;
    int64_t start = plait_max(self->position, self->assignment.output.bytes.start);
    const char *bytes = (const char *)frames + (start - self->position);
    self->position += count * self->frame_bytes;
    size_t size = (size_t)(plait_min(self->position, self->assignment.output.bytes.stop) - start);
    for (size_t i = 0; self->all_zero && i < size; i++)
        self->all_zero = bytes[i] == 0;
    plait_checksum_add(&self->checksum, bytes, size);
    return plait_draft_write(self->draft, self->assignment.header_bytes + start, bytes, size);
}

static plait_status discard(void *context, const void *frames, int64_t count) {
    (void)context, (void)frames, (void)count;
    return PLAIT_OK;
}

/* A frame's clipped samples count for the part in which it starts. */
static plait_status count_clipped(part *self, int64_t first_frame) {
    plait_summary whole = self->plan->summary;
    if (whole.clipped > 0 && self->assignment.output.bytes.start % self->frame_bytes != 0) {
        PLAIT_TRY(plait_plan_run(self->plan, (plait_range){first_frame, first_frame + 1},
                                 (plait_job){.sink = discard}));
        whole.clipped -= self->plan->summary.clipped;
    }
    self->plan->summary = whole;
    return PLAIT_OK;
}

static plait_status start_witness(part *self, plait_range frames) {
    plait_range bytes = self->assignment.input.bytes;
    const plait_description *input = plait_recording_describe(self->plan->input);
    plait_checksum *checksum = &self->witness.checksum;
    checksum->listing = &self->input_digests;
    checksum->skipped = bytes.start % (int64_t)plait_description_frame_bytes(input);
    checksum->limit = bytes.stop - bytes.start;
    if (checksum->limit == 0)
        frames.stop = frames.start;
    return plait_witness_start(&self->witness, self->plan->input, frames);
}

static plait_status compute(part *self) {
    plait_plan *plan = self->plan;
    plait_range input = {0}, output = {0};
    PLAIT_TRY(find_frames(self->assignment.input, plait_recording_describe(plan->input), &input));
    PLAIT_TRY(find_frames(self->assignment.output, plan->output, &output));
    self->frame_bytes = (int64_t)plait_description_frame_bytes(plan->output);
    self->position = plait_round_down(self->assignment.output.bytes.start, self->frame_bytes);
    self->checksum.listing = &self->output_digests;
    PLAIT_TRY(plait_checksum_start(&self->checksum));
    PLAIT_TRY(start_witness(self, input));
    PLAIT_TRY(plait_share_run(&(plait_turn){plan, output, sink_to_draft, .context = self}, 1,
                              self->witness.view, input, 0));
    plait_checksum_finish(&self->checksum);
    PLAIT_TRY(plait_witness_finish(&self->witness, input.stop, &(plait_digest){0}));
    PLAIT_TRY(plait_text_status(&self->output_digests));
    PLAIT_TRY(plait_text_status(&self->input_digests));
    return count_clipped(self, output.start);
}

static plait_status write_part(part *self, char **text) {
    PLAIT_TRY(plait_assignment_from_json(self->json, &self->assignment));
    PLAIT_TRY(check_plan(self->plan, &self->assignment));
    if (!plait_ends_with_ignoring_case(self->assignment.draft, ".partial"))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' is not an unfinished output",
                          self->assignment.draft);
    PLAIT_TRY(plait_draft_reopen(self->assignment.path, self->assignment.draft, &self->draft));
    PLAIT_TRY(compute(self));
    PLAIT_TRY(plait_draft_sync(self->draft));
    plait_receipt receipt = {.assignment = self->json,
                             .device = plait_record_describe_device(self->plan),
                             .output_digests = plait_text_string(&self->output_digests),
                             .input_digests = plait_text_string(&self->input_digests),
                             .clipped = self->plan->summary.clipped,
                             .all_zero = self->all_zero};
    json_t *json = plait_receipt_to_json(&receipt);
    json_decref(receipt.device);
    return plait_json_lay_out(json, text);
}

plait_status plait_plan_write_part(plait_plan *plan, const char *assignment, char **receipt) {
    if (!plan || !assignment || !receipt)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_write_part was given NULL");
    *receipt = NULL;
    part self = {plan, .all_zero = true};
    plait_status status = plait_json_parse(assignment, &self.json);
    if (status != PLAIT_ERROR_MEMORY)
        status = write_part(&self, receipt);
    plait_text_release(&self.input_digests);
    plait_text_release(&self.output_digests);
    plait_witness_release(&self.witness);
    plait_checksum_release(&self.checksum);
    plait_draft_release(self.draft);
    json_decref(self.json);
    return status;
}
