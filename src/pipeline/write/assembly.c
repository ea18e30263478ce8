/* Writing one output in parts, on several processes or machines.
 *
 * The coordinator creates the file and sends each worker an assignment. The worker computes its
 * part, writes it in place, and returns a receipt with the digests of its blocks. From the
 * receipts, the coordinator builds the checksums and the record.
 *
 * A part consists of whole checksum blocks, in the output and in the input, so each block is hashed
 * by exactly one worker. A frame that straddles two parts is computed by both. */
#include <plait/assembly.h>
#include <plait/version.h>

#include "base/draft.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/path.h"
#include "formats/metadata.h"
#include "formats/writer.h"
#include "pipeline/output/record.h"
#include "pipeline/output/writing.h"
#include "pipeline/plan/plan.h"
#include "pipeline/plan/storage.h"
#include "pipeline/spec/json.h"
#include "recording/description.h"
#include "recording/description_json.h"
#include "recording/fraction.h"
#include "recording/json.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* The bytes that belong to one part, among the samples that one checksum covers. */
typedef struct plait_portion {
    int64_t first_frame; /* the first frame that the checksum covers */
    plait_range bytes;   /* offsets from that frame */
} plait_portion;

/* In both structs, pointers that are read from JSON are valid as long as that JSON is. */
typedef struct plait_assignment {
    const char *path, *draft; /* the output's final path, and its temporary one */
    int64_t header_bytes;
    const char *fingerprint;
    bool fills; /* gaps are filled, and `output` counts the bytes of the fills too */
    plait_portion output, input;
} plait_assignment;

typedef struct plait_receipt {
    json_t *assignment, *device, *edits;
    const char *output_digests, *input_digests; /* block digests, as plait_checksum lists them */
    int64_t clipped;
    bool all_zero;
} plait_receipt;

#define ASSIGNMENT_NAME "plait-assignment"
#define RECEIPT_NAME "plait-receipt"

enum {
    VERSION = 1, /* of assignments and of receipts */
    BLOCK = PLAIT_CHECKSUM_BLOCK_BYTES,
    DEFAULT_PART_BYTES = 1 << 30
};

static bool is_known(const json_t *json, const char *name) {
    return strcmp(plait_metadata_string(json, "format"), name) == 0 &&
           json_integer_value(json_object_get(json, "version")) == VERSION;
}

static json_t *pack_portion(plait_portion portion) {
    return json_pack("[I,I,I]", (json_int_t)portion.first_frame, (json_int_t)portion.bytes.start,
                     (json_int_t)portion.bytes.stop);
}

static bool unpack_portion(json_t *json, plait_portion *portion) {
    json_int_t first = 0, start = 0, stop = 0;
    bool valid = json_unpack(json, "[I,I,I]", &first, &start, &stop) == 0;
    *portion = (plait_portion){first, {start, stop}};
    return valid && first >= 0 && start >= 0 && start <= stop;
}

static json_t *assignment_to_json(const plait_assignment *assignment) {
    return json_pack("{s:s, s:i, s:s, s:s, s:I, s:s, s:o*, s:o, s:o}", "format", ASSIGNMENT_NAME,
                     "version", VERSION, "path", assignment->path, "draft", assignment->draft,
                     "header", (json_int_t)assignment->header_bytes, "plan",
                     assignment->fingerprint, "fills", assignment->fills ? json_true() : NULL,
                     "output", pack_portion(assignment->output), "input",
                     pack_portion(assignment->input));
}

static plait_status assignment_from_json(json_t *json, plait_assignment *assignment) {
    json_int_t header = 0;
    json_t *output = NULL, *input = NULL;
    plait_status status =
        plait_json_unpack(json, "{s:s, s:s, s:I, s:s, s:o, s:o}", "path", &assignment->path,
                          "draft", &assignment->draft, "header", &header, "plan",
                          &assignment->fingerprint, "output", &output, "input", &input);
    if (status == PLAIT_ERROR_MEMORY)
        return status;
    if (status != PLAIT_OK || !is_known(json, ASSIGNMENT_NAME) || header < 0 ||
        header > INT32_MAX || !unpack_portion(output, &assignment->output) ||
        !unpack_portion(input, &assignment->input))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "that is not an assignment of this version of Plait");
    assignment->header_bytes = header;
    assignment->fills = json_is_true(json_object_get(json, "fills"));
    return PLAIT_OK;
}

static json_t *receipt_to_json(const plait_receipt *receipt) {
    return json_pack("{s:s, s:i, s:O, s:O, s:s, s:s, s:I, s:b, s:O}", "format", RECEIPT_NAME,
                     "version", VERSION, "assignment", receipt->assignment, "device",
                     receipt->device, "output", receipt->output_digests, "input",
                     receipt->input_digests, "clipped", (json_int_t)receipt->clipped, "all_zero",
                     receipt->all_zero, "edits", receipt->edits);
}

static plait_status receipt_from_json(json_t *json, plait_receipt *receipt) {
    json_int_t clipped = 0;
    int all_zero = 0;
    plait_status status = plait_json_unpack(
        json, "{s:o, s:o, s:s, s:s, s:I, s:b}", "assignment", &receipt->assignment, "device",
        &receipt->device, "output", &receipt->output_digests, "input", &receipt->input_digests,
        "clipped", &clipped, "all_zero", &all_zero);
    if (status == PLAIT_ERROR_DATA || !is_known(json, RECEIPT_NAME) || clipped < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "that is not a receipt of this version of Plait");
    receipt->edits = json_object_get(json, "edits");
    receipt->clipped = clipped;
    receipt->all_zero = all_zero;
    return status;
}

/* Fits the plan, and hashes everything that determines its output except the input's samples. */
static plait_status fingerprint_plan(plait_plan *plan, plait_digest_text *fingerprint) {
    plait_pipeline *fitted = NULL;
    char *stages = NULL;
    plait_text text = {0};
    plait_status status = plait_plan_get_pipeline(plan, &fitted);
    if (status == PLAIT_OK)
        status = plait_pipeline_to_json(fitted, &stages);
    if (status == PLAIT_OK) {
        plait_text_format(&text, "%s%s", plait_version(), stages);
        plait_description_append_json(plait_recording_describe(plan->input), "", &text);
        plait_description_append_json(plan->output, "", &text);
        status = plait_text_status(&text);
    }
    *fingerprint = plait_digest_format(plait_hash(text.data, text.length));
    plait_text_release(&text);
    plait_json_release(stages);
    plait_pipeline_release(fitted);
    return status;
}

struct plait_assembly {
    plait_writing writing;
    char *path, *draft;
    plait_digest_text fingerprint;
    plait_assignment whole; /* the assignment for the entire output */
    int64_t part_blocks;
    plait_checksum input_checksum;
};

static plait_portion make_portion(plait_range frames, const plait_description *description) {
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(description);
    return (plait_portion){frames.start, {0, (frames.stop - frames.start) * frame_bytes}};
}

static int64_t count_blocks(plait_portion whole) {
    return plait_divide_up(whole.bytes.stop, BLOCK);
}

/* The coordinator's setup: creates the temporary output file, and fills in `whole`, the assignment
 * from which each part's is cut. */
static plait_status start_assembly(plait_assembly *self, plait_plan *plan, plait_range range,
                                   const char *path, const plait_assembly_options *options) {
    plait_assembly_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    if (chosen.part_bytes < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the size of a part cannot be negative");
    if (plan->pipe || (plan->options.fast && plan->chain.count > 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a plan that is fast, or reads a pipe, cannot be "
                                                "written in parts");
    self->part_blocks =
        plait_divide_up(chosen.part_bytes ? chosen.part_bytes : DEFAULT_PART_BYTES, BLOCK);
    self->path = plait_copy_string(path);
    if (!self->path)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_writer_check_parts(path));
    plait_writing *writing = &self->writing;
    PLAIT_TRY(
        plait_writing_for_plan(writing, plan, range, self->path,
                               PLAIT_WRITE_OPTIONS(.force = chosen.force, .max_gap = chosen.max_gap,
                                                   .close_gaps = chosen.close_gaps)));
    PLAIT_TRY(plait_writing_choose_storage(writing));
    PLAIT_TRY(plait_writing_open(writing));
    PLAIT_TRY(fingerprint_plan(plan, &self->fingerprint));
    PLAIT_TRY(plait_checksum_start(&self->input_checksum));

    int64_t filled = plait_filler_totals(writing->destinations->filler).frames;
    range.stop += filled;
    int64_t header_bytes = 0;
    self->draft =
        plait_path_resolve(plait_writer_share(writing->destinations->writer, &header_bytes));
    self->whole = (plait_assignment){
        .path = self->path,
        .draft = self->draft,
        .header_bytes = header_bytes,
        .fingerprint = self->fingerprint.text,
        .fills = filled > 0,
        .output = make_portion(range, plan->output),
        .input = make_portion(writing->input, plait_recording_describe(plan->input))};
    return self->draft ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

plait_status plait_assembly_create(plait_plan *plan, plait_range range, const char *path,
                                   const plait_assembly_options *options,
                                   plait_assembly **assembly) {
    if (!plan || !path || !assembly)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_assembly_create was given NULL");
    *assembly = plait_allocate(1, sizeof **assembly);
    plait_status status =
        *assembly ? start_assembly(*assembly, plan, range, path, options) : PLAIT_ERROR_MEMORY;
    if (status != PLAIT_OK) {
        plait_assembly_release(*assembly);
        *assembly = NULL;
    }
    return status;
}

void plait_assembly_release(plait_assembly *assembly) {
    if (!assembly)
        return;
    plait_writing_release(&assembly->writing);
    plait_checksum_release(&assembly->input_checksum);
    plait_free(assembly->draft);
    plait_free(assembly->path);
    plait_free(assembly);
}

int64_t plait_assembly_part_count(const plait_assembly *assembly) {
    return plait_divide_up(count_blocks(assembly->whole.output), assembly->part_blocks);
}

/* The bytes of `whole` that correspond, in proportion, to some of the output's `total` blocks. */
static plait_range scale_blocks(plait_range blocks, int64_t total, plait_portion whole) {
    plait_fraction ratio = {count_blocks(whole), total};
    return (plait_range){plait_scale_down(blocks.start, ratio) * BLOCK,
                         plait_min(plait_scale_down(blocks.stop, ratio) * BLOCK, whole.bytes.stop)};
}

static plait_assignment make_assignment(const plait_assembly *self, int64_t part) {
    plait_assignment assignment = self->whole;
    int64_t total = count_blocks(assignment.output), first = part * self->part_blocks;
    plait_range blocks = {first, plait_min(first + self->part_blocks, total)};
    assignment.output.bytes = scale_blocks(blocks, total, assignment.output);
    assignment.input.bytes = scale_blocks(blocks, total, assignment.input);
    return assignment;
}

plait_status plait_assembly_get_assignment(const plait_assembly *assembly, int64_t part,
                                           char **assignment) {
    if (!assembly || !assignment)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_assembly_get_assignment was given NULL");
    *assignment = NULL;
    if (part < 0 || part >= plait_assembly_part_count(assembly))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is no part %" PRId64, part);
    plait_assignment made = make_assignment(assembly, part);
    errno = 0; /* jansson reports no cause; errno tells a lack of memory from bad UTF-8 */
    json_t *json = assignment_to_json(&made);
    if (!json && errno != ENOMEM)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "the path of '%s' is not UTF-8", made.path);
    return plait_json_lay_out(json, assignment);
}

/* Checks that a worker's receipt repeats the assignment of `part`, then merges its block digests,
 * edits and counts into the coordinator's. The record takes its device from part 0. */
static plait_status accept_receipt(plait_assembly *self, int64_t part, json_t *json) {
    plait_receipt receipt = {0};
    PLAIT_TRY(receipt_from_json(json, &receipt));
    plait_assignment assignment = make_assignment(self, part);
    json_t *expected = assignment_to_json(&assignment);
    if (!expected)
        return PLAIT_JSON_OUT_OF_MEMORY;
    bool matches = json_equal(receipt.assignment, expected);
    json_decref(expected);
    /* A worker counts clipped samples by whole frames, and its last frame may extend beyond the
     * part. */
    int64_t most = assignment.output.bytes.stop - assignment.output.bytes.start +
                   self->writing.jobs->plan->output->channels;
    if (!matches || receipt.clipped > most)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "receipt %" PRId64 " is not for that part of '%s'",
                          part, self->path);
    plait_destination *destination = self->writing.destinations;
    PLAIT_TRY(plait_writer_add_part(destination->writer, receipt.output_digests,
                                    assignment.output.bytes.stop));
    PLAIT_TRY(plait_checksum_add_listing(&self->input_checksum, receipt.input_digests,
                                         assignment.input.bytes.stop));
    PLAIT_TRY(plait_edits_add_json(&destination->edits, receipt.edits));
    destination->all_zero &= receipt.all_zero;
    self->writing.jobs->plan->summary.clipped += receipt.clipped;
    if (part == 0)
        destination->device = json_incref(receipt.device);
    return PLAIT_OK;
}

plait_status plait_assembly_finish(plait_assembly *assembly, const char *const *receipts,
                                   int64_t count) {
    if (!assembly || !receipts || count != plait_assembly_part_count(assembly))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an assembly needs a receipt for each part");
    const plait_output_job *job = assembly->writing.jobs;
    job->plan->summary.frames = job->range.stop - job->range.start;
    job->plan->summary.clipped = 0;
    for (int64_t part = 0; part < count; part++) {
        json_t *json = NULL;
        plait_status status = plait_json_parse(receipts[part], &json);
        if (status != PLAIT_ERROR_MEMORY)
            status = accept_receipt(assembly, part, json);
        json_decref(json);
        PLAIT_TRY(status);
    }
    assembly->writing.input_digest = plait_checksum_finish(&assembly->input_checksum);
    return plait_writing_finish(&assembly->writing);
}

/* The state of a worker that writes one part. */
typedef struct worker {
    plait_plan *plan;
    json_t *json;
    plait_assignment assignment;
    plait_filler *filler;
    plait_draft *draft;
    plait_checksum checksum;
    plait_hashing_reader hashing_reader;
    plait_text output_digests, input_digests;
    plait_edits edits;
    int64_t frame_bytes, position; /* `position` is the next frame's offset in the output */
    bool all_zero;
} worker;

/* The frames that overlap the portion's bytes. */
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

/* Checks that a worker's plan will give the bytes that the coordinator expects: its arithmetic must
 * be reproducible across devices, and its fingerprint must match the assignment's. */
static plait_status check_plan(plait_plan *plan, const plait_assignment *assignment) {
    bool same_bytes =
        plan->chain.count == 0 ||
        (!plan->options.fast && plait_device_describe(plan->options.device)->same_bytes);
    if (!same_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a part of '%s' needs a plan that is not fast, on a device that gives "
                          "the same bytes as others",
                          assignment->path);
    /* Every worker chooses the same storage as the coordinator; the fingerprint confirms that. */
    PLAIT_TRY(plait_storage_choose(plan, assignment->path));
    plait_digest_text fingerprint;
    PLAIT_TRY(fingerprint_plan(plan, &fingerprint));
    if (strcmp(fingerprint.text, assignment->fingerprint) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot write a part of '%s': the recording, the stages, the type or the "
                          "version of Plait is not the coordinator's",
                          assignment->path);
    return PLAIT_OK;
}

static plait_status sink_to_draft(void *context, const void *frames, int64_t count) {
    worker *self = context;
    int64_t start = plait_max(self->position, self->assignment.output.bytes.start);
    const char *bytes = (const char *)frames + (start - self->position);
    self->position += count * self->frame_bytes;
    size_t size = (size_t)(plait_min(self->position, self->assignment.output.bytes.stop) - start);
    for (size_t i = 0; self->all_zero && i < size; i++)
        self->all_zero = bytes[i] == 0;
    plait_checksum_add(&self->checksum, bytes, size);
    return plait_draft_write(self->draft, self->assignment.header_bytes + start, bytes, size);
}

static plait_status sink_to_filler(void *context, const void *frames, int64_t count) {
    const worker *self = context;
    return plait_filler_write(self->filler, frames, count, sink_to_draft, context);
}

/* The frames of the plan's output that give the part's bytes, with both sides of a gap in it. */
static plait_status find_output_frames(worker *self, plait_range *frames) {
    const plait_description *output = self->plan->output;
    int64_t first = self->assignment.output.first_frame;
    PLAIT_TRY(plait_filler_create(output, (plait_range){first, output->frames},
                                  self->assignment.fills, &self->filler));
    PLAIT_TRY(find_frames((plait_portion){.bytes = self->assignment.output.bytes},
                          plait_filler_describe(self->filler), frames));
    *frames = plait_filler_seek(self->filler, *frames);
    *frames = (plait_range){first + frames->start, first + frames->stop};
    return PLAIT_OK;
}

static plait_status discard(void *context, const void *frames, int64_t count) {
    (void)context, (void)frames, (void)count;
    return PLAIT_OK;
}

/* A frame's clipped samples count for the part in which the frame starts. So if a frame at
 * either end starts in another part, it is computed again and its count is subtracted. */
static plait_status count_clipped(worker *self, int64_t frame) {
    plait_portion own = self->assignment.output;
    int64_t start = plait_filler_place(self->filler, frame - own.first_frame) * self->frame_bytes;
    plait_summary whole = self->plan->summary;
    if (whole.clipped > 0 && (start < own.bytes.start || start >= own.bytes.stop)) {
        PLAIT_TRY(plait_plan_run(self->plan, (plait_range){frame, frame + 1},
                                 (plait_job){.sink = discard}));
        whole.clipped -= self->plan->summary.clipped;
    }
    self->plan->summary = whole;
    return PLAIT_OK;
}

static plait_status start_hashing_reader(worker *self, plait_range frames) {
    plait_range bytes = self->assignment.input.bytes;
    const plait_description *input = plait_recording_describe(self->plan->input);
    plait_checksum *checksum = &self->hashing_reader.checksum;
    checksum->listing = &self->input_digests;
    checksum->skipped = bytes.start % (int64_t)plait_description_frame_bytes(input);
    checksum->limit = bytes.stop - bytes.start;
    if (checksum->limit == 0)
        frames.stop = frames.start;
    return plait_hashing_reader_start(&self->hashing_reader, self->plan->input, frames);
}

/* Computes and writes a worker's part, listing the digests of its input and output blocks. Then
 * corrects the count of clipped samples for the end frames, which neighbouring parts may share. */
static plait_status compute(worker *self) {
    plait_plan *plan = self->plan;
    plait_range input = {0}, output = {0};
    PLAIT_TRY(find_frames(self->assignment.input, plait_recording_describe(plan->input), &input));
    PLAIT_TRY(find_output_frames(self, &output));
    self->frame_bytes = (int64_t)plait_description_frame_bytes(plan->output);
    self->position = plait_round_down(self->assignment.output.bytes.start, self->frame_bytes);
    self->checksum.listing = &self->output_digests;
    PLAIT_TRY(plait_checksum_start(&self->checksum));
    PLAIT_TRY(start_hashing_reader(self, input));
    plait_output_job job = {.plan = plan,
                            .range = output,
                            .sink = sink_to_filler,
                            .context = self,
                            .edits = &self->edits};
    PLAIT_TRY(plait_round_robin_run(&job, 1, self->hashing_reader.view, input, 0));
    plait_checksum_finish(&self->checksum);
    PLAIT_TRY(plait_hashing_reader_finish(&self->hashing_reader, input.stop, &(plait_digest){0}));
    PLAIT_TRY(plait_text_status(&self->output_digests));
    PLAIT_TRY(plait_text_status(&self->input_digests));
    PLAIT_TRY(count_clipped(self, output.start));
    return output.stop - 1 > output.start ? count_clipped(self, output.stop - 1) : PLAIT_OK;
}

/* A worker's whole job: validates the assignment, writes its part into the coordinator's draft, and
 * returns the receipt as JSON in `text`. The draft is synced before the receipt is made. */
static plait_status write_part(worker *self, char **text) {
    PLAIT_TRY(assignment_from_json(self->json, &self->assignment));
    PLAIT_TRY(check_plan(self->plan, &self->assignment));
    if (!plait_ends_with_ignoring_case(self->assignment.draft, ".partial"))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' is not an unfinished output",
                          self->assignment.draft);
    PLAIT_TRY(plait_draft_reopen(self->assignment.path, self->assignment.draft, &self->draft));
    PLAIT_TRY(compute(self));
    PLAIT_TRY(plait_draft_sync(self->draft));
    plait_receipt receipt = {.assignment = self->json,
                             .device = plait_record_describe_device(self->plan),
                             .edits = plait_edits_take_json(&self->edits),
                             .output_digests = plait_text_string(&self->output_digests),
                             .input_digests = plait_text_string(&self->input_digests),
                             .clipped = self->plan->summary.clipped,
                             .all_zero = self->all_zero};
    json_t *json = receipt_to_json(&receipt);
    json_decref(receipt.device);
    json_decref(receipt.edits);
    return plait_json_lay_out(json, text);
}

plait_status plait_plan_write_part(plait_plan *plan, const char *assignment, char **receipt) {
    if (!plan || !assignment || !receipt)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_write_part was given NULL");
    *receipt = NULL;
    worker self = {.plan = plan, .all_zero = true};
    plait_status status = plait_json_parse(assignment, &self.json);
    if (status != PLAIT_ERROR_MEMORY)
        status = write_part(&self, receipt);
    plait_text_release(&self.input_digests);
    plait_text_release(&self.output_digests);
    plait_edits_release(&self.edits);
    plait_hashing_reader_release(&self.hashing_reader);
    plait_checksum_release(&self.checksum);
    plait_draft_release(self.draft);
    plait_filler_release(self.filler);
    json_decref(self.json);
    return status;
}
