#include "formats/array/timing.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "recording/description.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum {
    PIECE = 1 << 15, /* times that are read at once */
    FIRST_TIMES = 1024,
    JITTER_MARGIN = 8 /* times the upper quartile of step errors: about 9 standard deviations */
};

#define RATE_ERROR                                                                                 \
    0.01 /* the relative difference allowed between jittery times and a stated rate */

plait_status plait_timestamps_describe(const int64_t shape[2], plait_dtype dtype,
                                       plait_description **description) {
    if (shape[1] != 1 || shape[0] == PLAIT_UNKNOWN_FRAMES || !dtype)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is not a list of times");
    return plait_description_create(1, shape[0], (plait_fraction){1, 1}, dtype, description);
}

static plait_status read_times(plait_recording *times, int64_t start, int64_t count,
                               double *seconds) {
    plait_block block = {.data = seconds, .dtype = PLAIT_FLOAT64, .frames = count, .channels = 1};
    return plait_recording_read_physical(times, start, block);
}

static plait_status find_usual_step(plait_recording *times, double *seconds, double *step) {
    int64_t steps = plait_min(plait_recording_describe(times)->frames, FIRST_TIMES) - 1;
    PLAIT_TRY(read_times(times, 0, steps + 1, seconds));
    for (int64_t i = 0; i < steps; i++)
        seconds[i] = fmax(seconds[i + 1] - seconds[i], 0); /* fmax also removes NaN */
    plait_sort(seconds, steps);
    *step = steps > 0 ? seconds[(steps - 1) / 2] : 0;
    return *step > 0
               ? PLAIT_OK
               : PLAIT_FAIL(PLAIT_ERROR_DATA, "its timestamps do not rise, so it has no rate");
}

/* Estimates how far a step may differ from `step` without being a gap, from the first steps'
 * jitter. */
static plait_status find_tolerance(plait_recording *times, double step, double *seconds,
                                   double *tolerance) {
    int64_t steps = plait_min(plait_recording_describe(times)->frames, FIRST_TIMES) - 1;
    PLAIT_TRY(read_times(times, 0, steps + 1, seconds));
    for (int64_t i = 0; i < steps; i++)
        seconds[i] = fmax(fabs(seconds[i + 1] - seconds[i] - step), 0);
    plait_sort(seconds, steps);
    double jitter = steps > 0 ? seconds[(steps - 1) * 3 / 4] : 0;
    *tolerance = fmax(step / 2, JITTER_MARGIN * jitter);
    return PLAIT_OK;
}

/* Extends the last stretch with one timestamp, or starts a new stretch if the time since the
 * previous frame differs from `step` by more than `tolerance`. All three are in seconds. */
static plait_status take_time(plait_timestamps *found, int64_t frame, double time, double step,
                              double tolerance) {
    if (!isfinite(time))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its timestamp %" PRId64 " is not a number", frame);
    if (frame == 0 || fabs(time - found->stretches[found->count - 1].end - step) > tolerance) {
        if (found->count == PLAIT_MOST_SEGMENTS)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "its timestamps have no steady rate: they jump more than %d times",
                              PLAIT_MOST_SEGMENTS);
        found->stretches[found->count++] = (plait_stretch){.frames.start = frame, .start = time};
    }
    found->stretches[found->count - 1].frames.stop = frame + 1;
    found->stretches[found->count - 1].end = time;
    return PLAIT_OK;
}

static double shorten(double value, double tolerance) {
    double shorter = 0;
    for (int digits = 1; digits <= DBL_DECIMAL_DIG && fabs(shorter - value) > tolerance; digits++) {
        plait_text text = {0};
        plait_text_format(&text, "%.*g", digits, value);
        if (!plait_parse_double(plait_text_string(&text), &shorter))
            shorter = value;
        plait_text_release(&text);
    }
    return shorter;
}

static double mean_rate(const plait_timestamps *found, plait_dtype dtype) {
    double steps = 0, seconds = 0, error = 0;
    for (int64_t i = 0; i < found->count; i++) {
        plait_stretch stretch = found->stretches[i];
        steps += (double)(stretch.frames.stop - stretch.frames.start - 1);
        seconds += stretch.end - stretch.start;
        error += (fabs(stretch.start) + fabs(stretch.end)) *
                 (dtype == PLAIT_FLOAT32 ? FLT_EPSILON : 2 * DBL_EPSILON);
    }
    return shorten(steps / seconds, steps / seconds * fmin(error / seconds, 1e-3));
}

/* Splits the timestamps into stretches without gaps, and finds their mean rate. `step` is the
 * stated period, or 0 to use the median of the first steps; `seconds` is scratch space. A tolerance
 * widened for jitter could hide a wrong stated rate, so the mean rate must then match it. */
static plait_status scan(plait_recording *times, double step, double *seconds,
                         plait_timestamps *found) {
    const plait_description *description = plait_recording_describe(times);
    double tolerance = 0, rounding = description->dtype == PLAIT_FLOAT32 ? FLT_EPSILON : 0;
    PLAIT_TRY(step > 0 ? find_tolerance(times, step, seconds, &tolerance)
                       : find_usual_step(times, seconds, &step));
    tolerance = fmax(tolerance, step / 2);
    for (int64_t at = 0; at < description->frames; at += PIECE) {
        int64_t count = plait_min(PIECE, description->frames - at);
        PLAIT_TRY(read_times(times, at, count, seconds));
        for (int64_t i = 0; i < count; i++)
            PLAIT_TRY(take_time(found, at + i, seconds[i], step,
                                fmax(tolerance, rounding * fabs(seconds[i]))));
    }
    if (found->count > 2 && found->count > description->frames / 4)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "its timestamps have no steady rate: %" PRId64 " of %" PRId64 " jump",
                          found->count - 1, description->frames);
    found->hertz = mean_rate(found, description->dtype);
    if (tolerance > step / 2 && fabs(found->hertz * step - 1) > RATE_ERROR)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its timestamps have a rate of %g Hz, and not of %g Hz",
                          found->hertz, 1 / step);
    return PLAIT_OK;
}

plait_status plait_timestamps_scan(plait_recording *times, int64_t frames, double hertz,
                                   plait_timestamps *found) {
    *found = (plait_timestamps){0};
    const plait_description *description = plait_recording_describe(times);
    if (description->frames != frames || description->channels != 1)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it has %" PRId64 " samples, but %" PRId64 " timestamps", frames,
                          description->frames * description->channels);
    found->stretches = plait_allocate(PLAIT_MOST_SEGMENTS, sizeof *found->stretches);
    double *seconds = plait_allocate(PIECE, sizeof *seconds);
    plait_status status = found->stretches && seconds
                              ? scan(times, hertz > 0 ? 1 / hertz : 0, seconds, found)
                              : PLAIT_ERROR_MEMORY;
    plait_free(seconds);
    return status;
}

plait_status plait_timestamps_apply(const plait_timestamps *found, plait_description *description,
                                    int64_t first) {
    for (int64_t i = 0; i < found->count; i++)
        PLAIT_TRY(plait_timestamps_start_segment(
            description, first + found->stretches[i].frames.start, found->stretches[i].start));
    return PLAIT_OK;
}

plait_status plait_timestamps_start_segment(plait_description *description, int64_t frame,
                                            double seconds) {
    return plait_description_start_segment_at(description, frame, isnan(seconds) ? 0 : seconds);
}

#define STORED_ERROR 1e-4 /* in ADC cycles, since shifts may be stored as float32 */
#define CLOCK_ERROR 1e-3  /* the relative difference allowed between measured and nominal rates */

bool plait_shifts_exist(const plait_description *description) {
    for (int i = 0; i < description->channels; i++)
        if (description->columns[i].channel.shift != 0)
            return true;
    return false;
}

static bool are_whole(const plait_description *description, int parts) {
    for (int i = 0; i < description->channels; i++) {
        double count = description->columns[i].channel.shift * parts;
        if (fabs(count - round(count)) > STORED_ERROR)
            return false;
    }
    return true;
}

plait_adc_cycle plait_shifts_find_cycle(const plait_description *description) {
    for (int parts = 1; parts <= PLAIT_CYCLE_NP2; parts++) {
        bool known =
            parts == PLAIT_CYCLE_NP1_LF || parts == PLAIT_CYCLE_NP1_AP || parts == PLAIT_CYCLE_NP2;
        if (are_whole(description, parts))
            return known ? (plait_adc_cycle)parts : PLAIT_CYCLE_OTHER;
    }
    return PLAIT_CYCLE_OTHER;
}

void plait_shifts_multiply(plait_description *description, double factor) {
    for (int i = 0; i < description->channels; i++)
        description->columns[i].channel.shift *= factor;
}

void plait_shifts_lower(plait_description *description, plait_adc_cycle cycle) {
    double nominal = cycle == PLAIT_CYCLE_NP1_LF ? 2500 : 30000;
    double ratio = nominal / plait_fraction_to_double(description->rate);
    if (fabs(round(ratio) / ratio - 1) < CLOCK_ERROR)
        ratio = round(ratio);
    if (cycle != PLAIT_CYCLE_OTHER && ratio > 1)
        plait_shifts_multiply(description, 1 / ratio);
}
