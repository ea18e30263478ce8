/* Writing the outputs of plans, and saying what was written or would be. */
#ifndef PLAIT_CLI_WRITE_H
#define PLAIT_CLI_WRITE_H

#include "command.h"

#include <jansson.h>

typedef struct outputs {
    int count;
    plait_plan *plans[PLAIT_MAX_OUTPUTS];
    const char *paths[PLAIT_MAX_OUTPUTS];
    plait_range input; /* the range of it that they are made of */
} outputs;

/* Heeds --force, --threads and --memory, and starts to show progress. `shown` is the plans'
 * observer. */
plait_status start_writing(const arguments *parsed, const outputs *all, progress *shown,
                           plait_write_options *options);

/* Prints what --quiet and --json ask for. */
plait_status print_summary(const arguments *parsed, const outputs *all);

/* What that prints with --json; NULL if memory runs out. */
json_t *describe_summaries(const outputs *all);

/* Those two, with the writing between them. */
plait_status write_outputs(const arguments *parsed, const outputs *all, progress *shown);

/* Says where a report is, unless --quiet or --json was given. */
void name_report(const arguments *parsed, const char *path);

/* For --dry-run. */
plait_status explain_outputs(const arguments *parsed, const outputs *all,
                             const plait_write_options *options);

#endif
