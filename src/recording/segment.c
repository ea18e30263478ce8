/* The part of a description that concerns time: its segments, and slices of them. */
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"
#include "recording/fraction.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    /* A time in seconds is rounded to so many parts of a sample. The usual factors divide it, so a
     * start that was written in seconds is read back as the same fraction. */
    SAMPLE_PARTS = 720000
};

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

/* Splits the segment at `index` in two. */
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
    description->segments[index].remainder = (plait_fraction){0, 1};
    description->segments[index].is_fill = false;
    return PLAIT_OK;
}

static plait_status check_frame(const plait_description *description, int64_t frame) {
    if (frame < 0 || (frame > 0 && frame >= description->frames))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "no segment holds sample %" PRId64 " of %" PRId64,
                          frame, description->frames);
    return PLAIT_OK;
}

plait_status plait_description_set_fill(plait_description *description, int64_t frame,
                                        bool is_fill) {
    PLAIT_TRY(check_frame(description, frame));
    description->segments[plait_description_find_segment(description, frame)].is_fill = is_fill;
    return PLAIT_OK;
}

bool plait_description_has_gaps(const plait_description *description) {
    for (int64_t i = 1; i < description->segment_count; i++)
        if (!description->segments[i].is_fill && !description->segments[i - 1].is_fill)
            return true;
    return false;
}

/* The tolerance is for the rounding of times that were stored in seconds. */
bool plait_segment_follows(const plait_segment *next, const plait_segment *last) {
    int64_t apart = next->first_sample - last->first_sample;
    double fraction =
        plait_fraction_to_double(next->remainder) - plait_fraction_to_double(last->remainder);
    return fabs((double)apart - (double)(last->frames.stop - last->frames.start) + fraction) < 0.02;
}

plait_status plait_description_set_remainder(plait_description *description, int64_t frame,
                                             plait_fraction remainder) {
    int64_t half = remainder.denominator / 2;
    if (remainder.denominator <= 0 || remainder.numerator > half || remainder.numerator < -half)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a segment's remainder is from -1/2 to 1/2, not %s",
                          plait_fraction_format(remainder).text);
    PLAIT_TRY(check_frame(description, frame));
    plait_segment *segment =
        &description->segments[plait_description_find_segment(description, frame)];
    plait_fraction_reduce(remainder.numerator, remainder.denominator, &segment->remainder);
    return PLAIT_OK;
}

plait_status plait_description_start_segment_at(plait_description *description, int64_t frame,
                                                double seconds) {
    double sample = seconds * plait_fraction_to_double(description->rate);
    if (!(fabs(sample) <= 0x1p61))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it cannot start at %g s", seconds);
    PLAIT_TRY(plait_description_start_segment(description, frame, llround(sample)));
    plait_fraction remainder = {llround((sample - round(sample)) * SAMPLE_PARTS), SAMPLE_PARTS};
    return plait_description_set_remainder(description, frame, remainder);
}

double plait_description_segment_time(const plait_description *description, int64_t index) {
    const plait_segment *segment = &description->segments[index];
    return ((double)segment->first_sample + plait_fraction_to_double(segment->remainder)) /
           plait_fraction_to_double(description->rate);
}

plait_status plait_description_parse_position(const plait_description *description,
                                              const char *text, int64_t *frame) {
    PLAIT_TRY(plait_position_parse(text, description->rate, frame));
    if (!strchr(text, 's'))
        return PLAIT_OK;
    for (int64_t i = 1; i < description->segment_count; i++) {
        const plait_segment *next = &description->segments[i], *last = next - 1;
        int64_t apart = next->first_sample - last->first_sample;
        int64_t length = last->frames.stop - last->frames.start;
        if (*frame > next->frames.start && apart > length)
            *frame = plait_max(*frame - (apart - length), next->frames.start);
    }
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
            .remainder = whole.remainder,
            .is_fill = whole.is_fill,
        };
    }
    description->segment_count = last - first + 1;
    description->frames =
        range.stop == PLAIT_UNKNOWN_FRAMES ? range.stop : range.stop - range.start;
    description->segments[last - first].frames.stop = description->frames;
    return PLAIT_OK;
}

/* Multiplies first_sample + remainder by the ratio. The two are scaled apart, since their sum as
 * one fraction might not fit. */
static plait_status resample_start(plait_segment *segment, plait_fraction ratio) {
    plait_fraction before = segment->remainder;
    plait_wide scaled = (plait_wide)segment->first_sample * ratio.numerator;
    plait_wide denominator = (plait_wide)before.denominator * ratio.denominator;
    plait_wide rest = scaled % ratio.denominator * before.denominator +
                      (plait_wide)before.numerator * ratio.numerator;
    plait_wide carry = (2 * rest + (rest < 0 ? -denominator : denominator)) / (2 * denominator);
    plait_wide first = scaled / ratio.denominator + carry;
    if (first > INT64_MAX / 2 || first < -(INT64_MAX / 2) ||
        !plait_fraction_reduce(rest - carry * denominator, denominator, &segment->remainder))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a start at sample %" PRId64 " does not fit 64 bits at the new rate",
                          segment->first_sample);
    segment->first_sample = (int64_t)first;
    return PLAIT_OK;
}

static plait_status resample_lengths(plait_description *description, plait_fraction ratio) {
    int64_t frames = 0, most = plait_most_frames(description->channels);
    for (int64_t i = 0; i < description->segment_count; i++) {
        plait_segment *segment = &description->segments[i];
        int64_t length = plait_scale_up(segment->frames.stop - segment->frames.start, ratio);
        if (length > most - frames)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the recording would have too many samples");
        segment->frames = (plait_range){frames, frames + length};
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
    for (int64_t i = 0; i < description->segment_count; i++)
        PLAIT_TRY(resample_start(&description->segments[i], ratio));
    return description->frames == PLAIT_UNKNOWN_FRAMES ? PLAIT_OK
                                                       : resample_lengths(description, ratio);
}
