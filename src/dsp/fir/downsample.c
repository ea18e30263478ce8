#include "dsp/fir/downsample.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/fir/downsample.plk.h"
#include "dsp/source.h"

enum {
    MOST_SUMS = 24,  /* that an item's registers hold */
    LEAST_DOWN = 4,  /* below it, tiles are quicker */
    MOST_DOWN = 128, /* as in downsample.plk */
    SHORTEST_RUN = 8,
    LONGEST_RUN = 256,
    BUSY_ITEMS = 1 << 15 /* that keep a GPU's memory busy */
};

/* `Shape` in downsample.plk. */
typedef struct shape {
    plait_source source;
    int32_t frames, width;
    int32_t length, down;
    int32_t run;   /* outputs of an item */
    int32_t first; /* the first row that the first output needs */
} shape;

/* The outputs that one row bears on. */
static int64_t count_sums(const plait_fir_operator *fir) {
    return plait_divide_up(fir->length, fir->base.down);
}

bool plait_downsampler_suits(const plait_fir_operator *fir, const plait_device *device) {
    return plait_device_describe(device)->target != PLAIT_TARGET_CPU && !fir->differences &&
           fir->base.up == 1 && fir->base.down >= LEAST_DOWN && fir->base.down <= MOST_DOWN &&
           count_sums(fir) <= MOST_SUMS;
}

plait_status plait_downsampler_make(plait_downsampler *downsampler, plait_stream *stream,
                                    const plait_fir_operator *fir) {
    plait_constant sums = {"SUMS", (double)count_sums(fir)};
    plait_routine_source source = {NULL, downsample_source, "downsample.plk", "downsample", &sums,
                                   1};
    downsampler->fir = fir;
    PLAIT_TRY(plait_routine_make(&downsampler->routine, plait_stream_device(stream), &source));
    return plait_upload(stream, PLAIT_FLOAT32, fir->taps, fir->length, &downsampler->taps);
}

void plait_downsampler_release(plait_downsampler *downsampler) {
    plait_buffer_release(downsampler->taps);
}

plait_status plait_downsampler_run(const plait_downsampler *downsampler, plait_stream *stream,
                                   plait_frames output, plait_frames input) {
    const plait_fir_operator *fir = downsampler->fir;
    int64_t frames = plait_frames_count(output), quads = output.columns.width / 4;
    /* Each run reads the filter's reach again, so they are as long as leaves enough items. */
    int64_t run = plait_clamp(frames * quads / BUSY_ITEMS, SHORTEST_RUN, LONGEST_RUN);
    shape made = {
        .source = {(int32_t)plait_frames_count(input), input.columns.pitch, (int32_t)fir->edges},
        .frames = (int32_t)frames,
        .width = output.columns.width,
        .length = (int32_t)fir->length,
        .down = (int32_t)fir->base.down,
        .run = (int32_t)run,
        .first =
            (int32_t)(output.range.start * fir->base.down - fir->base.before - input.range.start),
    };
    plait_routine_call call = {
        .spans = {plait_frames_span(output), plait_frames_span(input),
                  plait_buffer_span(downsampler->taps)},
        .shape = &made,
        .shape_size = sizeof made,
        .items = plait_divide_up(frames, run) * quads,
    };
    return plait_routine_launch(&downsampler->routine, stream, &call);
}
