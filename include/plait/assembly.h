/* One output that many processes write, on machines that share its folder.
 *
 * The coordinator makes an assembly, and sends an assignment for each part to a worker. The worker
 * makes the same plan on a device of its own, writes that part into the file, and sends back a
 * receipt. Both are JSON text, for plait_json_release, and only this version of Plait need
 * understand them. A part may be written again, or twice at once, so a lost worker costs only its
 * assignment.
 *
 * The files have the bytes and the checksums that plait_plan_write would give them. */
#ifndef PLAIT_ASSEMBLY_H
#define PLAIT_ASSEMBLY_H

#include <plait/plan.h>

typedef struct plait_assembly_options {
    size_t size;
    bool force;         /* replace files that exist, but never the input's */
    int64_t part_bytes; /* output bytes in a part, rounded up to whole MiB; 0: 1 GiB */
    double max_gap;     /* these two are as in plait_write_options */
    bool close_gaps;
} plait_assembly_options;

#define PLAIT_ASSEMBLY_OPTIONS(...) PLAIT_SIZED(plait_assembly_options, __VA_ARGS__)

/* One thread at a time may use an assembly and its plan. */
typedef struct plait_assembly plait_assembly;

/* Creates the output's temporary files and fits the plan, which is borrowed until the assembly is
 * released. Workers need not fit if they use the result of plait_plan_get_pipeline. The plan must
 * not be `fast` or read a pipe. Compressed, folder and audio formats fail with
 * PLAIT_ERROR_UNSUPPORTED. `options` may be NULL. */
PLAIT_API plait_status plait_assembly_create(plait_plan *plan, plait_range range, const char *path,
                                             const plait_assembly_options *options,
                                             plait_assembly **assembly);

/* An assembly that did not finish leaves no file. */
PLAIT_API void plait_assembly_release(plait_assembly *assembly);

PLAIT_API int64_t plait_assembly_part_count(const plait_assembly *assembly);
PLAIT_API plait_status plait_assembly_get_assignment(const plait_assembly *assembly, int64_t part,
                                                     char **assignment);

/* For a worker: computes a part, writes it and syncs it to disk. It rejects a plan whose stages,
 * fitted values or descriptions differ from the coordinator's, and a device without
 * `same_bytes`. */
PLAIT_API plait_status plait_plan_write_part(plait_plan *plan, const char *assignment,
                                             char **receipt);

/* Takes the receipts of all parts, in order. Adds the record, which names the first part's device,
 * and gives the files their final names. The plan's summary then covers the whole output, except
 * for its `device`. After a failure, the assembly can only be released. */
PLAIT_API plait_status plait_assembly_finish(plait_assembly *assembly, const char *const *receipts,
                                             int64_t count);

#endif
