#include "pipeline/assembly/assignment.h"

#include <plait/version.h>

#include "base/error.h"
#include "formats/metadata.h"
#include "recording/description_json.h"
#include "recording/json.h"

#include <string.h>

#define ASSIGNMENT_NAME "plait-assignment"
#define RECEIPT_NAME "plait-receipt"

enum {
    VERSION = 1 /* of both */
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
    bool sound = json_unpack(json, "[I,I,I]", &first, &start, &stop) == 0;
    *portion = (plait_portion){first, {start, stop}};
    return sound && first >= 0 && start >= 0 && start <= stop;
}

json_t *plait_assignment_to_json(const plait_assignment *assignment) {
    return json_pack("{s:s, s:i, s:s, s:s, s:I, s:s, s:o, s:o}", "format", ASSIGNMENT_NAME,
                     "version", VERSION, "path", assignment->path, "draft", assignment->draft,
                     "header", (json_int_t)assignment->header_bytes, "plan",
                     assignment->fingerprint, "output", pack_portion(assignment->output), "input",
                     pack_portion(assignment->input));
}

plait_status plait_assignment_from_json(json_t *json, plait_assignment *assignment) {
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
    return PLAIT_OK;
}

json_t *plait_receipt_to_json(const plait_receipt *receipt) {
    return json_pack("{s:s, s:i, s:O, s:O, s:s, s:s, s:I, s:b}", "format", RECEIPT_NAME, "version",
                     VERSION, "assignment", receipt->assignment, "device", receipt->device,
                     "output", receipt->output_digests, "input", receipt->input_digests, "clipped",
                     (json_int_t)receipt->clipped, "all_zero", receipt->all_zero);
}

plait_status plait_receipt_from_json(json_t *json, plait_receipt *receipt) {
    json_int_t clipped = 0;
    int all_zero = 0;
    plait_status status = plait_json_unpack(
        json, "{s:o, s:o, s:s, s:s, s:I, s:b}", "assignment", &receipt->assignment, "device",
        &receipt->device, "output", &receipt->output_digests, "input", &receipt->input_digests,
        "clipped", &clipped, "all_zero", &all_zero);
    if (status == PLAIT_ERROR_DATA || !is_known(json, RECEIPT_NAME) || clipped < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "that is not a receipt of this version of Plait");
    receipt->clipped = clipped;
    receipt->all_zero = all_zero;
    return status;
}

plait_status plait_plan_fingerprint(plait_plan *plan, plait_digest_text *fingerprint) {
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
