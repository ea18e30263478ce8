/* Streaming a plan's output to a file. */
#include "pipeline/plan.h"

#include <plait/file.h>

#include "base/error.h"
#include "base/options.h"
#include "base/thread.h"
#include "pipeline/record.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>

typedef struct file_sink {
    plait_writer *writer;
    int64_t frame_bytes;
    bool all_zero;
} file_sink;

static plait_status sink_to_file(void *context, const void *frames, int64_t count) {
    file_sink *sink = context;
    for (int64_t i = 0; sink->all_zero && i < count * sink->frame_bytes; i++)
        sink->all_zero = ((const char *)frames)[i] == 0;
    return plait_writer_write(sink->writer, frames, count);
}

/* Integers keep the input's gain, which for floats in volts is far too coarse. */
static void warn_of_zeros(const plait_plan *plan) {
    plait_dtype from = plait_description_dtype(plait_recording_describe(plan->input));
    plait_dtype to = plait_description_dtype(plan->output);
    if (plait_dtype_is_float(from) && !plait_dtype_is_float(to))
        plait_observer_warn(plan->options.observer,
                            "every sample rounds to 0 as %s: write floats to keep small values",
                            plait_dtype_name(to));
}

static plait_status create_writer(const plait_plan *plan, plait_range range, const char *path,
                                  const plait_write_options *options, plait_writer **writer) {
    plait_description *part = NULL;
    plait_status status = plait_description_copy(plan->output, &part);
    if (status == PLAIT_OK)
        status = plait_description_slice(part, range);
    if (status == PLAIT_OK)
        status = plait_writer_create(
            path, part,
            PLAIT_WRITER_OPTIONS(.force = options->force, .threads = options->threads,
                                 .source = plan->input, .observer = plan->options.observer),
            writer);
    plait_description_release(part);
    return status;
}

plait_status plait_plan_write(plait_plan *plan, plait_range range, const char *path,
                              const plait_write_options *options) {
    if (!plan || !path)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_write was given NULL");
    plait_write_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    PLAIT_TRY(plait_plan_check_range(plan, range));
    if (range.start == range.stop)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the range from sample %" PRId64 " to %" PRId64 " is empty", range.start,
                          range.stop);

    double started = plait_clock_seconds();
    file_sink sink = {NULL, (int64_t)plait_description_frame_bytes(plan->output), true};
    plait_text record = {0};
    plait_status status = create_writer(plan, range, path, &chosen, &sink.writer);
    if (status == PLAIT_OK)
        status = plait_plan_run(plan, range, (plait_job){.sink = sink_to_file, .context = &sink});
    range.stop = range.start + plan->summary.frames;
    if (status == PLAIT_OK && sink.all_zero)
        warn_of_zeros(plan);
    if (status == PLAIT_OK)
        status = plait_record_write(&plan->chain, plait_recording_describe(plan->input), range,
                                    &plan->options, plan->summary.clipped, &record);
    if (status == PLAIT_OK)
        status = plait_writer_finish(sink.writer, record.data);
    plait_text_release(&record);
    plait_writer_release(sink.writer);
    plan->summary.seconds = plait_clock_seconds() - started;
    return status;
}
