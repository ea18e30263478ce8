/* Using an alignment: on times, and on files of events. */
#include "pipeline/align/alignment.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/events/file.h"
#include "formats/numpy/npy.h"
#include "recording/description.h"
#include "recording/events.h"
#include "recording/recording.h"

#include <math.h>

enum {
    NANOSECONDS = 1000000000
};

void plait_alignment_map(const plait_alignment *alignment, double *seconds, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        seconds[i] = plait_clock_map_convert(alignment->map, PLAIT_CLOCK_FROM, seconds[i]);
}

typedef struct mapping {
    const plait_alignment *alignment;
    plait_events *from, *to; /* the first stays empty, and only tells the times of samples */
    bool has_samples, has_seconds, has_more;
    plait_output output;
} mapping;

/* Maps one event's start and end to the target clock, and adds it to `to`. Its seconds take
 * precedence over its sample number. Also notes which fields the file uses, for map_file. */
static plait_status map_row(void *context, const plait_event_row *row) {
    mapping *self = context;
    self->has_samples |= !isnan(row->sample);
    self->has_seconds |= !isnan(row->seconds);
    self->has_more |= *row->line || *row->text || row->value != 0 || row->duration != 0;
    double times[] = {row->seconds, 0};
    if (isnan(row->seconds) && !self->alignment->from)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "it has samples, and lists of edges can map only seconds");
    if (isnan(row->seconds) && !(fabs(row->sample) < 0x1p53 && row->sample == floor(row->sample)))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "%g is not the number of a sample", row->sample);
    if (isnan(row->seconds))
        times[0] = plait_events_seconds(self->from, (int64_t)row->sample);
    times[1] = times[0] + row->duration;
    plait_alignment_map(self->alignment, times, 2);
    plait_marker marker = {.seconds = times[0],
                           .duration = (times[1] - times[0]) *
                                       plait_fraction_to_double(plait_events_rate(self->to)),
                           .value = row->value,
                           .line = row->line,
                           .text = row->text};
    PLAIT_TRY(plait_events_locate(self->to, &marker));
    return plait_events_add(self->to, &marker);
}

/* Writes the mapped events as a plain .npy vector, in the unit that the input had: int64 samples or
 * float64 seconds. */
static plait_status write_bare(mapping *self, const char *path) {
    plait_text text = {0};
    int64_t count = plait_events_count(self->to);
    PLAIT_TRY(plait_output_claim_alone(&self->output, path));
    plait_npy_format_header(plait_element_number(self->has_samples ? PLAIT_INT64 : PLAIT_FLOAT64),
                            count, 0, &text);
    for (int64_t i = 0; i < count; i++) {
        const plait_marker *marker = plait_events_get(self->to, i);
        plait_text_append_bytes(
            &text, self->has_samples ? (const void *)&marker->sample : &marker->seconds,
            sizeof(int64_t));
    }
    PLAIT_TRY(plait_output_append(&self->output, &text));
    return plait_outputs_publish((plait_output *[]){&self->output}, 1);
}

/* Without a recording to lead to, samples count from that clock's zero, at the first stream's rate.
 * Without either they are nanoseconds. */
static plait_status create_lists(mapping *self) {
    const plait_description *from = self->alignment->from, *to = self->alignment->to;
    plait_description *endless = NULL;
    PLAIT_TRY(plait_description_create(1, PLAIT_UNKNOWN_FRAMES,
                                       from ? from->rate : (plait_fraction){NANOSECONDS, 1},
                                       PLAIT_INT16, &endless));
    plait_status status = plait_events_create(from ? from : endless, &self->from);
    if (status == PLAIT_OK)
        status = plait_events_create(to ? to : endless, &self->to);
    plait_description_release(endless);
    return status;
}

/* Maps a file of events to the target clock. If the input has only times, in one unit, a .npy
 * output is a plain vector in that unit; otherwise the full events are saved. */
static plait_status map_file(mapping *self, const char *input, const char *output) {
    plait_event_layout layout;
    PLAIT_TRY(plait_event_layout_for(output, &layout));
    if (plait_path_same_file(input, output))
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                          "cannot write '%s': it is the input, which is never replaced", output);
    PLAIT_TRY(plait_recording_protect(self->alignment->from_recording, output));
    PLAIT_TRY(plait_recording_protect(self->alignment->to_recording, output));
    PLAIT_TRY(create_lists(self));
    PLAIT_TRY(plait_event_file_read(input, map_row, self));
    bool bare = !self->has_more && !(self->has_samples && self->has_seconds);
    return bare && layout == PLAIT_EVENTS_NPY
               ? write_bare(self, output)
               : plait_events_save(self->to, output, self->output.options.force);
}

plait_status plait_alignment_map_file(const plait_alignment *alignment, const char *input,
                                      const char *output, bool force, int64_t *count) {
    PLAIT_REQUIRE(alignment && input && output);
    mapping self = {.alignment = alignment,
                    .output.options = *PLAIT_WRITER_OPTIONS(.force = force)};
    plait_status status = map_file(&self, input, output);
    if (count)
        *count = status == PLAIT_OK ? plait_events_count(self.to) : 0;
    plait_output_release(&self.output);
    plait_events_release(self.to);
    plait_events_release(self.from);
    return status;
}
