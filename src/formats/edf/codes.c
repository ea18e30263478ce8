/* Recovering the codes of trigger channels. EDF scales every signal, so a code of 7 may be stored
 * as -30969. Plait never scales a digital channel, so the reader converts its samples to the
 * codes. */
#include "formats/edf/edf.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"
#include "recording/sample.h"

#include <math.h>
#include <string.h>

enum {
    CODES = 1 << 16,
    TILE_VALUES = 1024
};

/* A stored number may lie outside the range that the header states. */
static double to_code(const plait_edf_signal *signal, double stored) {
    double least = fmin(signal->physical[0], signal->physical[1]);
    double most = fmax(signal->physical[0], signal->physical[1]);
    return round(fmin(fmax(stored * signal->gain + signal->intercept, least), most));
}

void plait_edf_to_codes(const plait_edf_signal *signal, plait_dtype dtype, void *samples,
                        int64_t count) {
    double values[TILE_VALUES];
    for (int64_t at = 0; at < count; at += TILE_VALUES) {
        size_t length = (size_t)plait_min(TILE_VALUES, count - at);
        char *tile = (char *)samples + at * (int64_t)plait_dtype_size(dtype);
        plait_samples_load(dtype, tile, values, length);
        for (size_t i = 0; i < length; i++)
            values[i] = to_code(signal, values[i]);
        plait_samples_store(dtype, tile, values, length);
    }
}

/* Clears `*distinct` if two stored numbers in a record round to the same code. `seen` holds the
 * stored number of each code so far, or NaN. */
static plait_status check_record(const plait_edf *edf, const plait_edf_signal *signal,
                                 int64_t record, double *seen, bool *distinct) {
    int32_t stored[TILE_VALUES];
    double values[TILE_VALUES];
    int64_t size = (int64_t)plait_dtype_size(edf->dtype);
    int64_t start = edf->header_bytes + record * edf->record_bytes + signal->offset;
    for (int64_t at = 0; at < signal->samples; at += TILE_VALUES) {
        int64_t length = plait_min(TILE_VALUES, signal->samples - at);
        PLAIT_TRY(plait_file_read(edf->file, start + at * size, stored, (size_t)(length * size)));
        plait_samples_load(edf->dtype, stored, values, (size_t)length);
        for (int64_t i = 0; i < length; i++) {
            if (i > 0 && values[i] == values[i - 1])
                continue;
            double *earlier = &seen[(uint16_t)(int32_t)to_code(signal, values[i])];
            *distinct &= isnan(*earlier) || *earlier == values[i];
            *earlier = values[i];
        }
    }
    return PLAIT_OK;
}

bool plait_edf_has_wide_codes(const plait_edf_signal *signal) {
    return signal->as_codes && round(fmax(signal->physical[0], signal->physical[1])) > INT16_MAX;
}

plait_status plait_edf_has_codes(const plait_edf *edf, const plait_edf_signal *signal,
                                 bool *has_codes) {
    double least = fmin(signal->physical[0], signal->physical[1]);
    double most = fmax(signal->physical[0], signal->physical[1]);
    *has_codes = least >= INT16_MIN && most <= UINT16_MAX && most - least < CODES;
    if (!*has_codes)
        return PLAIT_OK;
    double *seen = plait_allocate(CODES, sizeof *seen);
    if (!seen)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < CODES; i++)
        seen[i] = NAN;
    plait_status status = PLAIT_OK;
    for (int64_t record = 0; status == PLAIT_OK && *has_codes && record < edf->records; record++)
        status = check_record(edf, signal, record, seen, has_codes);
    plait_free(seen);
    return status;
}

static bool is_status(const plait_channel *channel) {
    return channel->kind == PLAIT_CHANNEL_DIGITAL &&
           plait_equal_ignoring_case(channel->name, "Status");
}

bool plait_bdf_has_flags(const plait_description *description) {
    bool is_wide = description->dtype == PLAIT_INT32 || description->dtype == PLAIT_FLOAT32;
    for (int i = 0; is_wide && i < description->channels; i++)
        if (is_status(&description->columns[i].channel))
            return strcmp(description->format, "edf") != 0;
    return false;
}

void plait_bdf_clear_flags(const plait_description *description, void *frames, int64_t count) {
    int32_t *integers = frames;
    float *floats = frames;
    for (int channel = 0; channel < description->channels; channel++) {
        if (!is_status(&description->columns[channel].channel))
            continue;
        for (int64_t i = channel; i < count * description->channels; i += description->channels) {
            if (description->dtype == PLAIT_INT32)
                integers[i] &= CODES - 1;
            else
                floats[i] = (float)((int32_t)floats[i] & (CODES - 1));
        }
    }
}
