/* Files of detections. */
#include <plait/detect.h>

#include "base/error.h"
#include "base/options.h"
#include "base/standard.h"
#include "formats/events/file.h"
#include "formats/numpy/npy.h"
#include "formats/output.h"
#include "pipeline/plan/plan.h"
#include "recording/events.h"

#include <inttypes.h>
#include <string.h>

typedef struct listing {
    const plait_description *description;
    plait_output output;  /* without a draft for standard output */
    plait_events *timing; /* an empty list, which knows the time of each frame */
    bool npy;
    plait_text text; /* that is yet to be written */
    int64_t count;
} listing;

static void append_line(listing *self, plait_detection found) {
    plait_text_format(&self->text, "%" PRId64 ",%.9f,%" PRId32 ",", found.frame,
                      plait_events_seconds(self->timing, found.frame), found.channel);
    plait_csv_append_text(&self->text,
                          plait_description_channel(self->description, found.channel)->name);
    plait_text_format(&self->text, ",%.9g\n", found.value);
}

static void append_record(listing *self, plait_detection found) {
    double seconds = plait_events_seconds(self->timing, found.frame);
    plait_text_append_bytes(&self->text, &found, sizeof found);
    plait_text_append_bytes(&self->text, &seconds, sizeof seconds);
}

static plait_status add(void *context, const plait_detection *detections, int64_t count) {
    listing *self = context;
    for (int64_t i = 0; i < count; i++)
        (self->npy ? append_record : append_line)(self, detections[i]);
    self->count += count;
    return plait_output_append(&self->output, &self->text);
}

static void append_header(listing *self) {
    if (self->npy)
        plait_npy_format_records(
            "[('sample','<i8'),('channel','<i4'),('value','<f4'),('seconds','<f8')]", self->count,
            &self->text);
    else
        plait_text_append(&self->text, PLAIT_DETECTIONS_HEADER "\n");
}

static plait_status claim(listing *self, const char *path) {
    self->npy = plait_ends_with_ignoring_case(path, ".npy");
    if (!self->npy && !plait_path_is_standard(path) && !plait_ends_with_ignoring_case(path, ".csv"))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot write '%s': detections go to a .csv or a .npy file", path);
    return plait_output_claim_alone(&self->output, path);
}

static plait_status list(listing *self, plait_plan *plan, plait_range range,
                         const plait_detect_options *options, const char *path) {
    PLAIT_TRY(plait_pipeline_protect(plan->pipeline, path));
    PLAIT_TRY(plait_events_create(self->description, &self->timing));
    PLAIT_TRY(claim(self, path));
    append_header(self);
    PLAIT_TRY(plait_plan_detect(plan, range, options, add, self));
    if (self->npy && self->count > 0) {
        self->output.bytes = 0;
        append_header(self);
    }
    PLAIT_TRY(plait_output_append(&self->output, &self->text));
    return plait_outputs_publish((plait_output *[]){&self->output}, 1);
}

plait_status plait_plan_write_detections(plait_plan *plan, plait_range range,
                                         const plait_detect_options *options, const char *path,
                                         const plait_write_options *writing, int64_t *count) {
    if (!plan || !path)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_write_detections was given NULL");
    plait_write_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, writing));
    listing self = {plan->output, .output.options = *PLAIT_WRITER_OPTIONS(.force = chosen.force,
                                                                          .source = plan->input)};
    plait_status status = list(&self, plan, range, options, path);
    if (count)
        *count = status == PLAIT_OK ? self.count : 0;
    plait_events_release(self.timing);
    plait_text_release(&self.text);
    plait_output_release(&self.output);
    return status;
}
