/* Recognising an output that an earlier write finished. */
#ifndef PLAIT_PIPELINE_WRITE_FINISHED_H
#define PLAIT_PIPELINE_WRITE_FINISHED_H

#include "pipeline/output/writing.h"

/* The checksum of the input's range, which the outputs of one write share. All zero: not known. */
typedef struct plait_input_checksum {
    bool is_known;
    plait_digest digest;
} plait_input_checksum;

/* For a writing after its first step: whether that output is already there, with a record of the
 * same input, stages and options, and with intact samples. That takes reading both files. If so,
 * the plan gets its summary. An output that differs is PLAIT_ERROR_EXISTS, unless the options have
 * `force`. */
plait_status plait_writing_is_finished(const plait_writing *writing, int index,
                                       plait_input_checksum *input, bool *is_finished);

#endif
