/* The coordinator's side of an assembly. */
#include <plait/assembly.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/path.h"
#include "formats/writer.h"
#include "pipeline/assembly/assignment.h"
#include "pipeline/write/write.h"
#include "recording/description.h"
#include "recording/fraction.h"

#include <errno.h>
#include <inttypes.h>

enum {
    BLOCK = PLAIT_CHECKSUM_BLOCK_BYTES,
    USUAL_PART_BYTES = 1 << 30
};

struct plait_assembly {
    plait_writing writing;
    char *path, *draft;
    plait_digest_text fingerprint;
    plait_assignment whole; /* as if there were one part */
    int64_t part_blocks;
    plait_checksum input_checksum;
};

static plait_portion portion_of(plait_range frames, const plait_description *description) {
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(description);
    return (plait_portion){frames.start, {0, (frames.stop - frames.start) * frame_bytes}};
}

static int64_t count_blocks(plait_portion whole) {
    return plait_divide_up(whole.bytes.stop, BLOCK);
}

static plait_status start(plait_assembly *self, plait_plan *plan, plait_range range,
                          const char *path, const plait_assembly_options *options) {
    plait_assembly_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    if (chosen.part_bytes < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the size of a part cannot be negative");
    if (plan->pipe || (plan->options.fast && plan->chain.count > 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a plan that is fast, or reads a pipe, cannot be "
                                                "written in parts");
    self->part_blocks =
        plait_divide_up(chosen.part_bytes ? chosen.part_bytes : USUAL_PART_BYTES, BLOCK);
    self->path = plait_copy_string(path);
    if (!self->path)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_writer_check_parts(path));
    plait_writing *writing = &self->writing;
    PLAIT_TRY(plait_writing_for_plan(writing, plan, range, self->path,
                                     PLAIT_WRITE_OPTIONS(.force = chosen.force)));
    PLAIT_TRY(plait_writing_choose_storage(writing));
    PLAIT_TRY(plait_writing_open(writing));
    PLAIT_TRY(plait_plan_fingerprint(plan, &self->fingerprint));
    PLAIT_TRY(plait_checksum_start(&self->input_checksum));

    int64_t header_bytes = 0;
    self->draft = plait_path_resolve(plait_writer_share(writing->outlets->writer, &header_bytes));
    self->whole =
        (plait_assignment){self->path,
                           self->draft,
                           header_bytes,
                           self->fingerprint.text,
                           portion_of(range, plan->output),
                           portion_of(writing->input, plait_recording_describe(plan->input))};
    return self->draft ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

plait_status plait_assembly_create(plait_plan *plan, plait_range range, const char *path,
                                   const plait_assembly_options *options,
                                   plait_assembly **assembly) {
    if (!plan || !path || !assembly)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_assembly_create was given NULL");
    *assembly = plait_allocate(1, sizeof **assembly);
    plait_status status =
        *assembly ? start(*assembly, plan, range, path, options) : PLAIT_ERROR_MEMORY;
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

/* The share of `whole` that goes with a range of the output's `total` blocks. */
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
    errno = 0; /* which alone tells why jansson fails */
    json_t *json = plait_assignment_to_json(&made);
    if (!json && errno != ENOMEM)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "the path of '%s' is not UTF-8", made.path);
    return plait_json_lay_out(json, assignment);
}

static plait_status accept(plait_assembly *self, int64_t part, json_t *json) {
    plait_receipt receipt = {0};
    PLAIT_TRY(plait_receipt_from_json(json, &receipt));
    plait_assignment assignment = make_assignment(self, part);
    json_t *expected = plait_assignment_to_json(&assignment);
    if (!expected)
        return PLAIT_JSON_OUT_OF_MEMORY;
    bool matches = json_equal(receipt.assignment, expected);
    json_decref(expected);
    /* A part counts the samples of whole frames, and the last may reach beyond it. */
    int64_t most = assignment.output.bytes.stop - assignment.output.bytes.start +
                   self->writing.turns->plan->output->channels;
    if (!matches || receipt.clipped > most)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "receipt %" PRId64 " is not for that part of '%s'",
                          part, self->path);
    plait_outlet *outlet = self->writing.outlets;
    PLAIT_TRY(plait_writer_add_part(outlet->writer, receipt.output_digests,
                                    assignment.output.bytes.stop));
    PLAIT_TRY(plait_checksum_add_listing(&self->input_checksum, receipt.input_digests,
                                         assignment.input.bytes.stop));
    outlet->all_zero &= receipt.all_zero;
    self->writing.turns->plan->summary.clipped += receipt.clipped;
    if (part == 0)
        outlet->device = json_incref(receipt.device);
    return PLAIT_OK;
}

plait_status plait_assembly_finish(plait_assembly *assembly, const char *const *receipts,
                                   int64_t count) {
    if (!assembly || !receipts || count != plait_assembly_part_count(assembly))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an assembly needs a receipt for each part");
    const plait_turn *turn = assembly->writing.turns;
    turn->plan->summary.frames = turn->range.stop - turn->range.start;
    turn->plan->summary.clipped = 0;
    for (int64_t part = 0; part < count; part++) {
        json_t *json = NULL;
        plait_status status = plait_json_parse(receipts[part], &json);
        if (status != PLAIT_ERROR_MEMORY)
            status = accept(assembly, part, json);
        json_decref(json);
        PLAIT_TRY(status);
    }
    assembly->writing.input_digest = plait_checksum_finish(&assembly->input_checksum);
    return plait_writing_finish(&assembly->writing);
}
