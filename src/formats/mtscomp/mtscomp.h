/* mtscomp: chunks of differences, deflated, in a .cbin; and their index in a .ch. */
#ifndef PLAIT_FORMATS_MTSCOMP_MTSCOMP_H
#define PLAIT_FORMATS_MTSCOMP_MTSCOMP_H

#include "base/file.h"
#include "formats/chunks.h"
#include "formats/format.h"

typedef struct plait_mtscomp {
    char *path;
    plait_file *file;
    int channels;
    plait_dtype dtype;
    plait_fraction rate;
    plait_layout layout;
    bool time_differences, channel_differences;
    int64_t count;             /* of chunks */
    int64_t longest;           /* the frames in the longest chunk */
    int64_t *bounds, *offsets; /* in frames and in bytes; each has one more than `count` */
} plait_mtscomp;

/* Fills in the rest, from the .ch at `path`, and checks it against the open file. */
plait_status plait_mtscomp_read_index(const char *path, plait_mtscomp *self);

/* The functions of a plait_chunks. */
plait_band plait_mtscomp_locate(void *context, int64_t frame);
plait_status plait_mtscomp_decode(void *context, plait_band band, int part, void *frames);

/* The functions of the plait_encoder. */
int64_t plait_mtscomp_thread_bytes(const plait_description *description, const char *codec);
plait_status plait_mtscomp_start(plait_output *output);
plait_status plait_mtscomp_write(plait_output *output, const void *frames, int64_t count);
plait_status plait_mtscomp_seek(plait_output *output, int64_t frames);
plait_status plait_mtscomp_read_back(plait_output *output, plait_range range, void *frames);
plait_range plait_mtscomp_widen(const plait_output *output, plait_range range);
plait_status plait_mtscomp_finish(plait_output *output);
void plait_mtscomp_release(plait_output *output);

#endif
