/* What the coordinator of an assembly and its workers tell each other.
 *
 * A part is whole blocks of the checksum, in the output and in the input, so each is hashed by one
 * worker alone. A frame that lies across two parts is computed by both. */
#ifndef PLAIT_PIPELINE_ASSEMBLY_ASSIGNMENT_H
#define PLAIT_PIPELINE_ASSEMBLY_ASSIGNMENT_H

#include "base/hash.h"
#include "pipeline/plan/plan.h"
#include "pipeline/spec/json.h"

/* A part's share of the samples that one checksum covers. */
typedef struct plait_portion {
    int64_t first_frame; /* of all those samples */
    plait_range bytes;   /* counted from there */
} plait_portion;

/* In both structs, what is read from JSON is valid as long as that. */
typedef struct plait_assignment {
    const char *path, *draft; /* the output's name, and the file that is to get it */
    int64_t header_bytes;
    const char *fingerprint;
    plait_portion output, input;
} plait_assignment;

typedef struct plait_receipt {
    json_t *assignment, *device;
    const char *output_digests, *input_digests; /* as a checksum lists them */
    int64_t clipped;
    bool all_zero;
} plait_receipt;

/* These return NULL when memory runs out. */
json_t *plait_assignment_to_json(const plait_assignment *assignment);
json_t *plait_receipt_to_json(const plait_receipt *receipt);

plait_status plait_assignment_from_json(json_t *json, plait_assignment *assignment);
plait_status plait_receipt_from_json(json_t *json, plait_receipt *receipt);

/* Fits the plan, and hashes all that decides its bytes, but for the input's samples. */
plait_status plait_plan_fingerprint(plait_plan *plan, plait_digest_text *fingerprint);

#endif
