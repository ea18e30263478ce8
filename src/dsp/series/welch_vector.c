#include "dsp/series/welch.h"

#include "dsp/series/lanes_vector.h"

typedef struct vpoint {
    vdouble parts[2]; /* real and imaginary */
} vpoint;

PLAIT_INLINE vpoint multiply(vpoint a, plait_complex b) {
    return (vpoint){{a.parts[0] * b.real - a.parts[1] * b.imaginary,
                     a.parts[0] * b.imaginary + a.parts[1] * b.real}};
}

PLAIT_INLINE void butterfly(vpoint *sum, vpoint *difference, vpoint a, vpoint b) {
    *sum = (vpoint){{a.parts[0] + b.parts[0], a.parts[1] + b.parts[1]}};
    *difference = (vpoint){{a.parts[0] - b.parts[0], a.parts[1] - b.parts[1]}};
}

PLAIT_INLINE vdouble power_of(vpoint a) {
    return a.parts[0] * a.parts[0] + a.parts[1] * a.parts[1];
}

/* A recursive radix-2 FFT of `count` points that are `step` apart. The roots are read at the same
 * step. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is the count's logarithm */
static void transform(vpoint *to, const vpoint *from, const plait_complex *roots, int64_t count,
                      int64_t step) {
    int64_t half = count / 2;
    if (count == 1) {
        *to = *from;
    } else if (count == 4) {
        vpoint even[2], odd[2];
        butterfly(&even[0], &even[1], from[0], from[2 * step]);
        butterfly(&odd[0], &odd[1], from[step], from[3 * step]);
        butterfly(&to[0], &to[2], even[0], odd[0]);
        butterfly(&to[1], &to[3], even[1], (vpoint){{odd[1].parts[1], -odd[1].parts[0]}});
    } else {
        transform(to, from, roots, half, 2 * step);
        transform(to + half, from + step, roots, half, 2 * step);
        for (int64_t k = 0; k < half; k++)
            butterfly(&to[k], &to[k + half], to[k], multiply(to[k + half], roots[k * step]));
    }
}

/* Computes a spectrum whose magnitudes are right; Bluestein's last multiplication, which changes
 * only phases, is left out. Overwrites the signal. */
static void find_spectrum(const plait_welch_params *params, vpoint *spectrum, vpoint *signal) {
    if (params->chirp) {
        for (int64_t i = 0; i < params->options.length; i++)
            signal[i] = multiply(signal[i], params->chirp[i]);
        transform(spectrum, signal, params->roots, params->points, 1);
        for (int64_t i = 0; i < params->points; i++) {
            signal[i] = multiply(spectrum[i], params->response[i]);
            signal[i].parts[1] = -signal[i].parts[1]; /* makes the next transform the inverse */
        }
    }
    transform(spectrum, signal, params->roots, params->points, 1);
}

/* Subtracts each lane's mean and, if `sloped`, its least-squares line. The sum of squared distances
 * from the middle is n (n^2 - 1) / 12. */
static void remove_trend(vdouble *samples, int64_t length, bool sloped) {
    double count = (double)length, middle = (count - 1) / 2;
    vdouble mean = {0}, slope = {0};
    for (int64_t i = 0; i < length; i++)
        mean += samples[i];
    mean /= count;
    for (int64_t i = 0; i < length; i++)
        samples[i] -= mean;
    if (!sloped || length == 1)
        return;
    for (int64_t i = 0; i < length; i++)
        slope += samples[i] * ((double)i - middle);
    slope *= 12 / (count * (count * count - 1));
    for (int64_t i = 0; i < length; i++)
        samples[i] -= slope * ((double)i - middle);
}

/* Detrends and tapers one window of the block into the real (0) or imaginary (1) part of `signal`.
 * `samples` is scratch. */
static void load_window(const plait_batch *batch, int64_t window, vdouble *samples, vpoint *signal,
                        int part) {
    const plait_welch_params *params = batch->params;
    int64_t length = params->options.length, start = window * params->options.step;
    vlong whole = {0};
    for (int lane = 0; lane < batch->input.count; lane++)
        whole[lane] = -(batch->input.firsts[lane] + start + length <= batch->input.length);
    plait_lanes_load(&batch->input, start, length, samples);
    if (params->options.detrend != PLAIT_DETREND_NONE)
        remove_trend(samples, length, params->options.detrend == PLAIT_DETREND_LINEAR);
    for (int64_t i = 0; i < length; i++)
        signal[i].parts[part] = vselect_double(whole, samples[i] * params->taper[i], (vdouble){0});
}

/* Sums the periodograms of one block of windows. Two real windows share one complex FFT Z, as its
 * real and imaginary parts: |Z[k]|^2 + |Z[-k]|^2 is then twice the sum of their powers at bin k. */
void PLAIT_VECTOR_NAME(plait_welch_run)(void *context, int64_t index) {
    (void)index;
    const plait_batch *batch = context;
    const plait_welch_params *params = batch->params;
    int64_t length = params->options.length, padded = params->options.padded;
    vpoint *signal = batch->scratch, *spectrum = signal + params->points;
    vdouble *samples = (vdouble *)(spectrum + params->points), *sums = samples + params->points;
    memset(sums, 0, (size_t)params->bins * sizeof *sums);
    for (int64_t window = 0; window < params->windows; window += 2) {
        for (int part = 0; part < 2; part++)
            load_window(batch, window + part, samples, signal, part);
        memset(signal + length, 0, (size_t)(params->points - length) * sizeof *signal);
        find_spectrum(params, spectrum, signal);
        for (int64_t k = 0; k < params->bins; k++)
            sums[k] += power_of(spectrum[k]) + power_of(spectrum[k ? padded - k : 0]);
    }
    plait_lanes_store(&batch->output, 0, params->bins, sums);
}
