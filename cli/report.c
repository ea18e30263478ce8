#include "plan.h"

#include <limits.h>

static plait_status report(const arguments *parsed, planning *made) {
    const char *path =
        parsed->options[OPTION_OUTPUT] ? parsed->options[OPTION_OUTPUT] : "report.html";
    plait_status status =
        plait_plans_report(&made->plan, 1, made->all.input, path,
                           PLAIT_REPORT_OPTIONS(.force = parsed->options[OPTION_FORCE],
                                                .title = parsed->options[OPTION_TITLE]));
    progress_erase(&made->shown);
    if (status == PLAIT_OK)
        name_report(parsed, path);
    return status;
}

static plait_status run(const arguments *parsed) {
    return planning_analyse(parsed, 1, report);
}

static const option options[] = {
    {OPTION_OUTPUT, "FILE", "or -o FILE: the page to write (default: report.html)"},
    {OPTION_TITLE, "TEXT", "the page's title (default: the input's name)"},
    {OPTION_DTYPE, "TYPE",
     "round the result to this type, as a run would (default: as for a .bin)"},
    FORCE_OPTION,
    PLANNING_OPTIONS,
    {0},
};

const command report_command = {
    .name = "report",
    .operands = "IN [STAGE...]",
    .help = "Show a recording before and after stages, on one HTML page",
    .details = "The page has pictures, traces, spectra, each channel's noise, the bad channels and "
               "the command that runs the stages. It is drawn from a few windows, so it takes "
               "seconds for any length, and it needs no other file and no network.",
    .example = "# See what a pipeline would do, before running it\n"
               "plait report raw/rec.ap.bin bandpass:300,6000 cmr -o report.html\n"
               "# Look at the first half second as it was recorded\n"
               "plait report raw/rec.ap.bin --stop 0.5s -o start.html",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
