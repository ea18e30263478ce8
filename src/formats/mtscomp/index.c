#include "formats/mtscomp/mtscomp.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/metadata.h"
#include "recording/json.h"

#include <inttypes.h>
#include <string.h>

enum {
    BEST_DEFLATE_RATIO = 1032
};

/* Reads `count` + 1 numbers that rise from 0. */
static plait_status read_list(const json_t *json, const char *key, int64_t count,
                              int64_t **values) {
    const json_t *list = json_object_get(json, key);
    if (count < 1 || json_array_size(list) != (size_t)count + 1)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "%s must have a number for each chunk, and one more",
                          key);
    *values = plait_allocate((size_t)count + 1, sizeof **values);
    if (!*values)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i <= count; i++) {
        const json_t *item = json_array_get(list, (size_t)i);
        int64_t value = (*values)[i] = json_integer_value(item);
        if (!json_is_integer(item) || (i == 0 ? value != 0 : value <= (*values)[i - 1]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "%s must be whole numbers that rise from 0", key);
    }
    return PLAIT_OK;
}

static plait_status check_sizes(const plait_mtscomp *self) {
    if (self->offsets[self->count] != plait_file_size(self->file))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it is the index of %" PRId64 " bytes, but '%s' has %" PRId64,
                          self->offsets[self->count], self->path, plait_file_size(self->file));
    double frame_bytes = (double)self->channels * (double)plait_dtype_size(self->dtype);
    for (int64_t i = 0; i < self->count; i++)
        if ((double)(self->bounds[i + 1] - self->bounds[i]) * frame_bytes >
            (double)(self->offsets[i + 1] - self->offsets[i]) * BEST_DEFLATE_RATIO)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "chunk %" PRId64 " has too few bytes for its samples", i);
    return PLAIT_OK;
}

static plait_status unpack(json_t *json, plait_mtscomp *self) {
    const char *algorithm = NULL, *dtype = NULL, *order = NULL;
    json_int_t channels = 0;
    double rate = 0;
    int in_time = 0, in_space = 0;
    PLAIT_TRY(plait_json_unpack(json, "{s:s, s:s, s:s, s:I, s:F, s:b, s:b}", "algorithm",
                                &algorithm, "dtype", &dtype, "chunk_order", &order, "n_channels",
                                &channels, "sample_rate", &rate, "do_time_diff", &in_time,
                                "do_spatial_diff", &in_space));
    if (strcmp(algorithm, "zlib") != 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its algorithm is '%s', not zlib", algorithm);
    if (strcmp(order, "F") != 0 && strcmp(order, "C") != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its chunk_order is '%s', not F or C", order);
    PLAIT_TRY(plait_metadata_check_channels(channels));
    PLAIT_TRY(plait_metadata_rate(rate, &self->rate));
    PLAIT_TRY(plait_dtype_parse_sample(dtype, &self->dtype));
    if (self->dtype == PLAIT_INT24)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "NumPy has no int24");
    self->channels = (int)channels;
    self->layout = *order == 'F' ? PLAIT_CHANNEL_MAJOR : PLAIT_TIME_MAJOR;
    self->time_differences = in_time;
    self->channel_differences = in_space;
    self->count = (int64_t)json_array_size(json_object_get(json, "chunk_bounds")) - 1;
    PLAIT_TRY(read_list(json, "chunk_bounds", self->count, &self->bounds));
    PLAIT_TRY(read_list(json, "chunk_offsets", self->count, &self->offsets));
    for (int64_t i = 0; i < self->count; i++)
        self->longest = plait_max(self->longest, self->bounds[i + 1] - self->bounds[i]);
    return check_sizes(self);
}

plait_status plait_mtscomp_read_index(const char *path, plait_mtscomp *self) {
    json_t *json = NULL;
    PLAIT_TRY(plait_metadata_load_json(path, &json));
    plait_status status = plait_metadata_blame(unpack(json, self), path);
    json_decref(json);
    return status;
}

plait_band plait_mtscomp_locate(void *context, int64_t frame) {
    const plait_mtscomp *self = context;
    int64_t low = 0, high = self->count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(self->bounds[middle] <= frame ? &low : &high) = middle;
    }
    return (plait_band){low, {self->bounds[low], self->bounds[low + 1]}};
}
