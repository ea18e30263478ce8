/* Writing the outputs of plans, and saying what was written or would be. */
#ifndef PLAIT_CLI_WRITE_H
#define PLAIT_CLI_WRITE_H

#include "command.h"

#include <jansson.h>

typedef struct outputs {
    int count;
    plait_plan *plans[PLAIT_MAX_OUTPUTS];
    const char *paths[PLAIT_MAX_OUTPUTS];
    plait_range input; /* the input frames to process */
} outputs;

/* Fills `options` from the command line. */
plait_status read_write_options(const arguments *parsed, plait_write_options *options);

/* Calls read_write_options, and starts the progress display. `shown` is the plans'
 * observer. */
plait_status start_writing(const arguments *parsed, const outputs *all, progress *shown,
                           plait_write_options *options);

/* Prints the summary of a run: as text, as JSON with --json, or not at all with --quiet. */
plait_status print_summary(const arguments *parsed, const outputs *all);

/* The summary as JSON; NULL if memory runs out. */
json_t *describe_summaries(const outputs *all);

/* Calls start_writing, writes the outputs and any report, and calls print_summary. */
plait_status write_outputs(const arguments *parsed, const outputs *all, progress *shown);

/* Says where a report is, unless --quiet or --json was given. */
void name_report(const arguments *parsed, const char *path);

/* Prints the plan for --dry-run. */
plait_status explain_outputs(const arguments *parsed, const outputs *all,
                             const plait_write_options *options);

#endif
