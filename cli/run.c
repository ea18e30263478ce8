#include "align.h"
#include "plan.h"

#include <limits.h>

static plait_status run(const arguments *parsed) {
    planning self = {.first_stage = 1, .writes = true};
    plait_status status = planning_make(parsed, &self);
    if (status == PLAIT_OK)
        status = write_outputs(&self.given, &self.all, &self.shown);
    planning_release(&self);
    return status;
}

static const option options[] = {
    SPEC_OPTION,
    PRESET_OPTION,
    DEVICE_OPTION,
    RAW_OPTION,
    STREAM_OPTION,
    PROBE_OPTION,
    CORRECTION_OPTIONS,
    THEN_OPTION,
    CONTIGUOUS_OPTION,
    GAP_OPTIONS,
    CHANNELS_OPTION,
    RANGE_OPTIONS,
    CLOCK_OPTIONS,
    {OPTION_DTYPE, "TYPE",
     "the output's sample type, such as int16, or float32 for physical values\n"
     "(default: the input's, or float32 if the result needs that)"},
    {OPTION_METADATA, "FILE", "for an .nwb: JSON with the facts about the session and its subject"},
    {OPTION_CODEC, "blosc|wavpack",
     "of a .zarr: wavpack is smaller, but its readers need a plug-in\n(default: blosc)"},
    TUNING_OPTIONS,
    {OPTION_REPORT, "FILE",
     "also write an HTML report, with the RMS and clipping of the whole run"},
    {OPTION_EVENTS, "FILE", "also write the events, as plait events does, from the same read"},
    LINE_OPTION,
    {OPTION_DRY_RUN, NULL, "print the plan, its halos and its memory, and write nothing"},
    FORCE_OPTION,
    {OPTION_RESUME, NULL, "continue an interrupted run, or check that the output is finished"},
    QUIET_OPTION,
    JSON_OPTION,
    {0},
};

const command run_command = {
    .name = "run",
    .operands = "IN OUT [STAGE...]",
    .help = "Stream a recording through stages into a new file",
    .details = "OUT's extension picks its format, and - is standard input or output. The stages "
               "apply in order, and 'plait stages' lists them. With no stage, the samples are only "
               "converted. A record of the run goes beside the output, in OUT.plait.json.",
    .example = "# Keep the spike band, subtract the median across channels, and whiten\n"
               "plait run raw/rec.ap.bin out/white.ap.bin bandpass:300,6000 cmr whiten\n"
               "# Destripe as IBL does, and carry on if an earlier run was interrupted\n"
               "plait run raw/rec.ap.bin out/destriped.ap.bin --preset ibl --resume\n"
               "# Archive a recording, from which the .bin and .meta come back byte for byte\n"
               "plait run raw/rec.ap.bin out/rec.zarr --codec wavpack\n"
               "# Convert half a second of four channels, to microvolts\n"
               "plait run raw/rec.ap.bin part.npy --channels 0-3 --stop 0.5s --dtype float32",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
