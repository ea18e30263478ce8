#include "dsp/measure/periodogram.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/fft/radix.h"
#include "dsp/fft/roots.h"
#include "dsp/measure/periodogram.plk.h"

/* The window lengths, all powers of two, whose FFT has two passes and whose items each read whole
 * partial sums of the trend. */
enum {
    SHORTEST = 128,
    LONGEST = 2048
};

/* `Params` in periodogram.plk. */
typedef struct periodogram_params {
    int32_t windows, step, width, pitch, fresh;
    float mean_scale, slope_scale;
    plait_radix_roots twiddles;
} periodogram_params;

bool plait_periodogram_suits(const plait_welch_options *options, const plait_device *device) {
    int64_t length = options->length;
    return plait_routine_unrolls_far(device) && options->padded == length && length >= SHORTEST &&
           length <= LONGEST && (length & (length - 1)) == 0;
}

static plait_status make_routines(plait_periodogram *self, plait_device *device,
                                  plait_detrend detrend) {
    plait_constant constants[] = {{"RADIX", self->radix},
                                  {"SECOND", self->second},
                                  {"DETRENDS", detrend != PLAIT_DETREND_NONE},
                                  {"SLOPES", detrend == PLAIT_DETREND_LINEAR}};
    plait_routine_source source = {.task = NULL,
                                   .text = periodogram_source,
                                   .file_name = "periodogram.plk",
                                   .kernel_name = "find_squares",
                                   .constants = constants,
                                   .constant_count = PLAIT_COUNT(constants)};
    PLAIT_TRY(plait_routine_make(&self->find_squares, device, &source));
    source.kernel_name = "add_squares";
    return plait_routine_make(&self->add_squares, device, &source);
}

plait_status plait_periodogram_make(plait_periodogram *periodogram, plait_stream *stream,
                                    const plait_welch_options *options, int64_t columns) {
    plait_device *device = plait_stream_device(stream);
    int64_t points = options->length / 2;
    plait_radix passes = plait_radix_factorise(points);
    *periodogram = (plait_periodogram){
        .radix = passes.radices[0], .second = passes.radices[1], .twiddles = passes.inner_roots[0]};
    PLAIT_TRY(make_routines(periodogram, device, options->detrend));
    PLAIT_TRY(plait_roots_upload(stream, points, points, &periodogram->roots));
    PLAIT_TRY(plait_roots_upload(stream, points / 2 + 1, 2 * points, &periodogram->fold_roots));
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, (points + 1) * columns,
                               &periodogram->squares);
}

void plait_periodogram_release(plait_periodogram *periodogram) {
    plait_buffer_release(periodogram->roots);
    plait_buffer_release(periodogram->fold_roots);
    plait_buffer_release(periodogram->squares);
}

plait_status plait_periodogram_add(const plait_periodogram *periodogram, plait_stream *stream,
                                   plait_buffer *sums, plait_frames frames, plait_buffer *taper,
                                   plait_summary_params windows, bool fresh) {
    int64_t width = frames.columns.width;
    plait_span squares = plait_buffer_span(periodogram->squares);
    periodogram_params params = {.windows = windows.blocks,
                                 .step = windows.step,
                                 .width = (int32_t)width,
                                 .pitch = frames.columns.pitch,
                                 .fresh = fresh,
                                 .mean_scale = windows.mean_scale,
                                 .slope_scale = windows.slope_scale,
                                 .twiddles = periodogram->twiddles};
    plait_routine_call call = {
        .spans = {squares, plait_frames_span(frames), plait_buffer_span(taper),
                  plait_buffer_span(periodogram->roots),
                  plait_buffer_span(periodogram->fold_roots)},
        .params = &params,
        .params_size = sizeof params,
        .items = windows.blocks * width * periodogram->second,
    };
    PLAIT_TRY(plait_routine_launch(&periodogram->find_squares, stream, &call));
    call = (plait_routine_call){.spans = {plait_buffer_span(sums), squares},
                                .params = &params,
                                .params_size = sizeof params,
                                .items = (windows.length / 2 + 1) * width};
    return plait_routine_launch(&periodogram->add_squares, stream, &call);
}
