/* One HTML page that shows a recording before and after its stages. docs/report.md describes it. */
#ifndef PLAIT_REPORT_H
#define PLAIT_REPORT_H

#include <plait/plan.h>

typedef struct plait_report_options {
    size_t size;
    bool force;        /* replace a page that exists, but never the input's files */
    const char *title; /* NULL: the name of the input's file */

    /* NULL, or a path for each plan. The outputs are then written first, as by plait_plans_write
     * with the options `writing` (which may be NULL), and the page adds statistics of all their
     * samples. The page's path is checked beforehand. If the page fails later, the outputs are
     * kept. */
    const char *const *outputs;
    const plait_write_options *writing;
} plait_report_options;

#define PLAIT_REPORT_OPTIONS(...) PLAIT_SIZED(plait_report_options, __VA_ARGS__)

/* Samples a range of the input and of each plan's result, and blocks until the page is written to
 * `path`, which ends in .html or is "-" for standard output. A failure leaves no page. The input
 * cannot be a pipe. If the stages reject a sample, the page says so and shows only the input, with
 * a warning. The report's buffers count against each plan's memory limit, and do not grow with the
 * range. `options` may be NULL. */
PLAIT_API plait_status plait_plans_report(plait_plan *const *plans, int count, plait_range input,
                                          const char *path, const plait_report_options *options);

#endif
