/* The part of a description that concerns time: its segments, and slices of them. */
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"
#include "recording/fraction.h"

#include <inttypes.h>
#include <string.h>

int64_t plait_description_segment_count(const plait_description *description) {
    return description->segment_count;
}

const plait_segment *plait_description_segment(const plait_description *description,
                                               int64_t index) {
    return index >= 0 && index < description->segment_count ? &description->segments[index] : NULL;
}

int64_t plait_description_find_segment(const plait_description *description, int64_t frame) {
    int64_t low = 0, high = description->segment_count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (description->segments[middle].frames.start <= frame)
            low = middle;
        else
            high = middle;
    }
    return low;
}

plait_status plait_description_check_range(const plait_description *description,
                                           plait_range range) {
    if (range.stop < range.start)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the range stops at sample %" PRId64 ", before it starts at %" PRId64,
                          range.stop, range.start);
    if (range.start < 0 || range.stop > description->frames)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "samples %" PRId64 " to %" PRId64
                          " are not all within the recording, which has %" PRId64,
                          range.start, range.stop, description->frames);
    return PLAIT_OK;
}

/* Makes two segments of the one at `index`. */
static plait_status split(plait_description *description, int64_t index, int64_t frame) {
    size_t count = (size_t)description->segment_count;
    plait_segment *segments = plait_reallocate(description->segments, count + 1, sizeof *segments);
    if (!segments)
        return PLAIT_ERROR_MEMORY;
    memmove(&segments[index + 1], &segments[index], (count - (size_t)index) * sizeof *segments);
    segments[index].frames.stop = segments[index + 1].frames.start = frame;
    description->segments = segments;
    description->segment_count++;
    return PLAIT_OK;
}

plait_status plait_description_start_segment(plait_description *description, int64_t frame,
                                             int64_t first_sample) {
    if (frame < 0 || (frame > 0 && frame >= description->frames))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a segment cannot start at sample %" PRId64 " of %" PRId64, frame,
                          description->frames);
    if (first_sample > INT64_MAX / 2 || first_sample < -(INT64_MAX / 2))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a first sample of %" PRId64 " is too %s",
                          first_sample, first_sample < 0 ? "early" : "late");
    int64_t index = plait_description_find_segment(description, frame);
    if (description->segments[index].frames.start != frame)
        PLAIT_TRY(split(description, index++, frame));
    description->segments[index].first_sample = first_sample;
    return PLAIT_OK;
}

plait_status plait_description_slice(plait_description *description, plait_range range) {
    PLAIT_TRY(plait_description_check_range(description, range));
    int64_t first = plait_description_find_segment(description, range.start);
    int64_t last =
        plait_description_find_segment(description, plait_max(range.start, range.stop - 1));
    for (int64_t i = first; i <= last; i++) {
        plait_segment whole = description->segments[i];
        int64_t start = plait_max(whole.frames.start, range.start);
        int64_t stop = plait_min(whole.frames.stop, range.stop);
        description->segments[i - first] = (plait_segment){
            .frames = {start - range.start, stop - range.start},
            .first_sample = whole.first_sample + (start - whole.frames.start),
        };
    }
    description->segment_count = last - first + 1;
    description->frames =
        range.stop == PLAIT_UNKNOWN_FRAMES ? range.stop : range.stop - range.start;
    description->segments[last - first].frames.stop = description->frames;
    return PLAIT_OK;
}

static plait_status resample_segments(plait_description *description, plait_fraction ratio) {
    int64_t frames = 0, most = plait_most_frames(description->channels);
    for (int64_t i = 0; i < description->segment_count; i++) {
        plait_segment *segment = &description->segments[i];
        int64_t length = plait_scale_up(segment->frames.stop - segment->frames.start, ratio);
        int64_t first = plait_scale_up(imaxabs(segment->first_sample), ratio);
        if (length > most - frames || first > INT64_MAX / 2)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the recording would have too many samples");
        *segment =
            (plait_segment){{frames, frames + length}, segment->first_sample < 0 ? -first : first};
        frames += length;
    }
    description->frames = frames;
    return PLAIT_OK;
}

plait_status plait_description_resample(plait_description *description, plait_fraction ratio) {
    plait_fraction rate = description->rate;
    if (!plait_fraction_reduce((plait_wide)rate.numerator * ratio.numerator,
                               (plait_wide)rate.denominator * ratio.denominator,
                               &description->rate))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s Hz times %s is too fine a fraction for 64 bits",
                          plait_fraction_format(rate).text, plait_fraction_format(ratio).text);
    for (int i = 0; i < description->channels; i++)
        description->columns[i].channel.shift *= plait_fraction_to_double(ratio);
    return description->frames == PLAIT_UNKNOWN_FRAMES ? PLAIT_OK
                                                       : resample_segments(description, ratio);
}
