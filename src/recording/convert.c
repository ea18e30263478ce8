/* Samples are converted through doubles, a tile at a time, as flat arrays, so that every loop
 * vectorises however few the channels are. A double holds any integer of up to 32 bits exactly;
 * wider ones that must stay exact are copied separately. */
#include "recording/convert.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/sample.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    TILE_VALUES = 1024
};

/* Whole frames. Each value becomes (value x gain + offset) / divisor. */
typedef struct tile {
    int64_t frames;
    double *values, *gains, *offsets, *divisors;
    bool divides; /* some divisor is not 1 */
} tile;

typedef struct conversion {
    const plait_description *to, *from;
    tile tile;
    bool rescales;
    int *exact, exact_count; /* channels whose numbers are checked or copied after each tile */
    int64_t clipped;
} conversion;

static bool is_digital(const plait_description *description, int channel) {
    return description->columns[channel].channel.kind == PLAIT_CHANNEL_DIGITAL;
}

static bool is_wide_integer(plait_dtype dtype) {
    return dtype == PLAIT_INT64 || dtype == PLAIT_UINT64;
}

/* Whether a channel's stored numbers stay the same. Without `to`, they are to become physical. */
static bool keeps_number(const plait_description *to, const plait_description *from, int index) {
    const plait_channel *old = &from->columns[index].channel;
    const plait_channel *new = to ? &to->columns[index].channel : NULL;
    return is_digital(from, index) || (new && old->gain == new->gain && old->offset == new->offset);
}

static bool keeps_every_number(const plait_description *to, const plait_description *from) {
    for (int channel = 0; channel < from->channels; channel++)
        if (!keeps_number(to, from, channel))
            return false;
    return true;
}

bool plait_convert_changes_nothing(const plait_description *to, const plait_description *from) {
    return to->dtype == from->dtype && keeps_every_number(to, from);
}

/* Allocates a tile, and repeats each channel's gain, offset and divisor for all its frames, so that
 * rescaling is one flat loop. A NULL `to` means physical units. */
static plait_status create_tile(const plait_description *to, const plait_description *from,
                                int64_t frames, tile *made) {
    made->frames = plait_clamp(frames, 1, plait_max(TILE_VALUES / from->channels, 1));
    size_t count = (size_t)made->frames * (size_t)from->channels;
    made->values = plait_allocate_aligned(4 * count * sizeof(double));
    if (!made->values)
        return PLAIT_ERROR_MEMORY;
    made->gains = made->values + count;
    made->offsets = made->gains + count;
    made->divisors = made->offsets + count;
    made->divides = false;
    for (size_t i = 0; i < count; i++) {
        int index = (int)(i % (size_t)from->channels);
        const plait_channel *old = &from->columns[index].channel;
        bool kept = keeps_number(to, from, index);
        made->gains[i] = kept ? 1 : old->gain;
        made->offsets[i] = kept ? 0 : old->offset - (to ? to->columns[index].channel.offset : 0);
        made->divisors[i] = kept || !to ? 1 : to->columns[index].channel.gain;
        made->divides |= made->divisors[i] != 1;
    }
    return PLAIT_OK;
}

static void rescale(tile in, size_t count) {
    for (size_t i = 0; i < count; i++)
        in.values[i] = in.values[i] * in.gains[i] + in.offsets[i];
    for (size_t i = 0; in.divides && i < count; i++)
        in.values[i] /= in.divisors[i];
}

plait_status plait_convert_to_physical(plait_dtype dtype, void *out, const plait_description *from,
                                       const void *in, int64_t count) {
    tile work;
    PLAIT_TRY(create_tile(NULL, from, count, &work));
    for (int64_t at = 0; at < count; at += work.frames) {
        size_t first = (size_t)(at * from->channels);
        size_t values = (size_t)(plait_min(work.frames, count - at) * from->channels);
        plait_samples_load(from->dtype, (const char *)in + first * plait_dtype_size(from->dtype),
                           work.values, values);
        rescale(work, values);
        plait_samples_store(dtype, (char *)out + first * plait_dtype_size(dtype), work.values,
                            values);
    }
    plait_free(work.values);
    return PLAIT_OK;
}

/* Reports the bad value at `index` of the frames that start at `first_frame`. */
static plait_status refuse(const conversion *job, int64_t first_frame, size_t index,
                           const char *fault) {
    size_t channels = (size_t)job->from->channels;
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "channel %zu (%s), sample %" PRId64 ": %s %s",
                      index % channels, job->from->columns[index % channels].channel.name,
                      first_frame + (int64_t)(index / channels), fault,
                      plait_dtype_name(job->to->dtype));
}

static plait_status check_finite(const conversion *job, int64_t first_frame, size_t count) {
    const double *values = job->tile.values;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return refuse(job, first_frame, i,
                          isnan(values[i]) ? "NaN is not finite and cannot be converted to"
                                           : "infinity is not finite and cannot be converted to");
    return PLAIT_OK;
}

/* Loads a stored number that is known to be an integer of at most 65 bits. */
static plait_wide load_whole(plait_dtype dtype, const char *stored) {
    if (is_wide_integer(dtype)) {
        uint64_t bits;
        memcpy(&bits, stored, sizeof bits);
        return dtype == PLAIT_INT64 ? (plait_wide)(int64_t)bits : (plait_wide)bits;
    }
    double value;
    plait_samples_load(dtype, stored, &value, 1);
    return (plait_wide)value;
}

static bool same_number(plait_dtype a_type, const char *a, plait_dtype b_type, const char *b) {
    double a_value, b_value;
    plait_samples_load(a_type, a, &a_value, 1);
    plait_samples_load(b_type, b, &b_value, 1);
    if (a_value != b_value || (!is_wide_integer(a_type) && !is_wide_integer(b_type)))
        return a_value == b_value;
    return load_whole(a_type, a) == load_whole(b_type, b);
}

/* Returns whether the number had to be clamped. */
static bool copy_wide_integer(plait_dtype to, char *out, plait_dtype from, const char *in) {
    plait_wide number = load_whole(from, in);
    plait_wide least = to == PLAIT_INT64 ? INT64_MIN : 0, most = least + UINT64_MAX;
    uint64_t bits = (uint64_t)(number < least ? least : number > most ? most : number);
    memcpy(out, &bits, sizeof bits);
    return number < least || number > most;
}

static bool bypasses_double(const conversion *job, int channel) {
    return is_wide_integer(job->from->dtype) && is_wide_integer(job->to->dtype) &&
           keeps_number(job->to, job->from, channel);
}

static plait_status finish_exact(conversion *job, int channel, char *out, const char *in,
                                 int64_t first_frame, size_t count) {
    plait_dtype to = job->to->dtype, from = job->from->dtype;
    bool around = bypasses_double(job, channel), digital = is_digital(job->from, channel);
    for (size_t i = (size_t)channel; i < count; i += (size_t)job->from->channels) {
        char *result = out + i * plait_dtype_size(to);
        const char *original = in + i * plait_dtype_size(from);
        if (around)
            job->clipped += copy_wide_integer(to, result, from, original);
        if (digital && !same_number(to, result, from, original))
            return refuse(job, first_frame, i, "this digital value cannot be held exactly by");
    }
    return PLAIT_OK;
}

/* Converts one tile: loads it as doubles, rescales it, fits it to the target type while counting
 * clipped values, and stores it. The channels that must stay exact are then finished separately. */
static plait_status convert_tile(conversion *job, char *out, const char *in, plait_range range) {
    size_t channels = (size_t)job->from->channels;
    size_t count = (size_t)(range.stop - range.start) * channels;
    double *values = job->tile.values;
    plait_samples_load(job->from->dtype, in, values, count);
    if (plait_dtype_is_float(job->from->dtype))
        PLAIT_TRY(check_finite(job, range.start, count));
    if (job->rescales)
        rescale(job->tile, count);
    /* Zero the values that bypass the doubles, so that they are not counted as clipped twice. */
    for (int k = 0; k < job->exact_count; k++)
        if (bypasses_double(job, job->exact[k]))
            for (size_t i = (size_t)job->exact[k]; i < count; i += channels)
                values[i] = 0;
    job->clipped += plait_samples_fit(job->to->dtype, values, count);
    plait_samples_store(job->to->dtype, out, values, count);
    for (int k = 0; k < job->exact_count; k++)
        PLAIT_TRY(finish_exact(job, job->exact[k], out, in, range.start, count));
    return PLAIT_OK;
}

static plait_status convert(conversion *job, char *out, const char *in, plait_range range) {
    job->exact = plait_allocate((size_t)job->from->channels, sizeof *job->exact);
    if (!job->exact)
        return PLAIT_ERROR_MEMORY;
    for (int channel = 0; channel < job->from->channels; channel++)
        if (is_digital(job->from, channel) || bypasses_double(job, channel))
            job->exact[job->exact_count++] = channel;
    PLAIT_TRY(create_tile(job->to, job->from, range.stop - range.start, &job->tile));
    for (int64_t at = range.start; at < range.stop; at += job->tile.frames) {
        size_t done = (size_t)(at - range.start);
        PLAIT_TRY(convert_tile(job, out + done * plait_description_frame_bytes(job->to),
                               in + done * plait_description_frame_bytes(job->from),
                               (plait_range){at, plait_min(at + job->tile.frames, range.stop)}));
    }
    return PLAIT_OK;
}

plait_status plait_convert_frames(const plait_description *to, void *out,
                                  const plait_description *from, const void *in, plait_range range,
                                  int64_t *clipped) {
    if (to->channels != from->channels)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot convert %d channels to %d", from->channels,
                          to->channels);
    if (range.stop <= range.start)
        return PLAIT_OK;
    if (plait_convert_changes_nothing(to, from)) {
        if (out != in)
            memcpy(out, in, (size_t)(range.stop - range.start) * plait_description_frame_bytes(to));
        return PLAIT_OK;
    }
    conversion job = {.to = to, .from = from, .rescales = !keeps_every_number(to, from)};
    plait_status status = convert(&job, out, in, range);
    *clipped += job.clipped;
    plait_free(job.tile.values);
    plait_free(job.exact);
    return status;
}
