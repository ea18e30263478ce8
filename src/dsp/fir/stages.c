#include "dsp/fir/stages.h"

#include <plait/fir.h>

#include "base/elementary.h"
#include "base/error.h"
#include "base/memory.h"
#include "dsp/fir/direct.h"
#include "dsp/fir/overlap.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_DIRECT_TAPS = 513,
    GAUSSIAN_DEVIATIONS = 4 /* standard deviations at which the Gaussian is cut off */
};

enum {
    METHOD_AUTO,
    METHOD_DIRECT,
    METHOD_FFT
};

/* The choices of `edges` that follow those of plait_edges. */
enum {
    EDGES_AUTO = PLAIT_EDGES_ODD_HOLD + 1,
    EDGES_MNE
};

static const char *const edge_names[] = {[PLAIT_EDGES_ZERO] = "zero",
                                         [PLAIT_EDGES_ODD] = "odd",
                                         [PLAIT_EDGES_REFLECT] = "reflect",
                                         [PLAIT_EDGES_NEAREST] = "nearest",
                                         [PLAIT_EDGES_ODD_HOLD] = "odd_hold",
                                         [EDGES_AUTO] = "auto",
                                         [EDGES_MNE] = "mne",
                                         NULL};

plait_edges plait_edges_read(const plait_setting *setting, plait_edges automatic) {
    if (setting->number == EDGES_MNE)
        return PLAIT_EDGES_ODD;
    return setting->number == EDGES_AUTO ? automatic : (plait_edges)setting->number;
}

/* How a stage applies its taps. */
typedef struct fir_options {
    bool causal;
    plait_edges edges;
    int method;
} fir_options;

/* Reads the consecutive settings `phase`, `edges` and `method`. */
static fir_options read_options(const plait_setting *settings) {
    bool causal = settings[0].number == PLAIT_PHASE_CAUSAL;
    plait_edges edges =
        plait_edges_read(&settings[1], causal ? PLAIT_EDGES_NEAREST : PLAIT_EDGES_ODD_HOLD);
    if (causal && settings[1].number == EDGES_MNE)
        edges = PLAIT_EDGES_ZERO;
    return (fir_options){.causal = causal, .edges = edges, .method = (int)settings[2].number};
}

/* Creates a FIR operator that keeps the rate, by direct convolution or by overlap-save. Unless it
 * is causal, the taps are centred on the output frame, which cancels a symmetric filter's delay. */
static plait_status create_filter(const double *taps, int64_t length, fir_options options,
                                  const plait_signal *input, plait_operator **created) {
    if (options.causal && options.edges != PLAIT_EDGES_ZERO && options.edges != PLAIT_EDGES_NEAREST)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "edges=%s reads ahead: with phase=causal, use zero or nearest",
                          edge_names[options.edges]);
    plait_fir fir = {.taps = taps,
                     .length = length,
                     .delay = options.causal ? 0 : (length - 1) / 2,
                     .up = 1,
                     .down = 1,
                     .edges = options.edges};
    bool by_fft = options.method == METHOD_FFT ||
                  (options.method == METHOD_AUTO && length > MOST_DIRECT_TAPS);
    PLAIT_TRY(by_fft ? plait_fir_overlap_create(&fir, input, created)
                     : plait_fir_direct_create(&fir, input, created));
    return plait_operator_mark_filtered(*created);
}

static plait_status check_length(double length) {
    if (length > PLAIT_MAX_TAPS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the filter has %.15g taps, and may have at most %d", length,
                          PLAIT_MAX_TAPS);
    return PLAIT_OK;
}

static plait_status allocate_taps(double length, double **taps) {
    PLAIT_TRY(check_length(length));
    *taps = plait_allocate((size_t)length, sizeof **taps);
    return *taps ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static plait_status create_fir(const plait_setting *settings, const plait_signal *input,
                               plait_operator **created) {
    const plait_setting *given = &settings[0];
    if (given->rows != 1 && given->columns != 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the taps are %" PRId64 " x %" PRId64 ", but must be one row or column",
                          given->rows, given->columns);
    int64_t length = given->rows * given->columns;
    PLAIT_TRY(check_length((double)length));
    return create_filter(given->values, length, read_options(settings + 1), input, created);
}

static plait_status create_firwin(const plait_setting *settings, const plait_signal *input,
                                  plait_operator **created) {
    double *taps = NULL;
    PLAIT_TRY(allocate_taps(settings[0].number, &taps));
    int64_t length = (int64_t)settings[0].number;
    plait_status status = plait_firwin_design(
        plait_fraction_to_double(input->rate),
        PLAIT_FIRWIN_OPTIONS(.low = settings[1].number, .high = settings[2].number,
                             .window = (plait_fir_window)settings[3].number,
                             .beta = settings[4].number),
        taps, length);
    if (status == PLAIT_OK)
        status = create_filter(taps, length, read_options(settings + 5), input, created);
    plait_free(taps);
    return status;
}

static plait_status create_firband(const plait_setting *settings, const plait_signal *input,
                                   plait_operator **created) {
    const plait_firband_options *band =
        PLAIT_FIRBAND_OPTIONS(.low = settings[0].number, .high = settings[1].number,
                              .low_transition = settings[2].number,
                              .high_transition = settings[3].number,
                              .window = (plait_fir_window)settings[4].number);
    double rate = plait_fraction_to_double(input->rate), *taps = NULL;
    int64_t length = 0;
    PLAIT_TRY(plait_firband_design(rate, band, NULL, 0, &length));
    PLAIT_TRY(allocate_taps((double)length, &taps));
    plait_status status = plait_firband_design(rate, band, taps, length, &length);
    if (status == PLAIT_OK)
        status = create_filter(taps, length, read_options(settings + 5), input, created);
    plait_free(taps);
    return status;
}

static plait_status create_gaussian(const plait_setting *settings, const plait_signal *input,
                                    plait_operator **created) {
    double deviation = settings[0].number, *taps = NULL, sum = 0;
    double radius = floor(GAUSSIAN_DEVIATIONS * deviation + 0.5);
    PLAIT_TRY(allocate_taps(2 * radius + 1, &taps));
    int64_t length = 2 * (int64_t)radius + 1;
    for (int64_t i = 0; i < length; i++) {
        double place = ((double)i - radius) / deviation;
        taps[i] = plait_exp(-place * place / 2);
        sum += taps[i];
    }
    for (int64_t i = 0; i < length; i++)
        taps[i] /= sum;
    fir_options options = {.edges = plait_edges_read(&settings[1], PLAIT_EDGES_REFLECT),
                           .method = METHOD_AUTO};
    plait_status status = create_filter(taps, length, options, input, created);
    plait_free(taps);
    return status;
}

static const char *const methods[] = {
    [METHOD_AUTO] = "auto", [METHOD_DIRECT] = "direct", [METHOD_FFT] = "fft", NULL};
static const char *const windows[] = {
    [PLAIT_FIR_HAMMING] = "hamming",   [PLAIT_FIR_HANN] = "hann",
    [PLAIT_FIR_BLACKMAN] = "blackman", [PLAIT_FIR_BLACKMANHARRIS] = "blackmanharris",
    [PLAIT_FIR_BARTLETT] = "bartlett", [PLAIT_FIR_BOXCAR] = "boxcar",
    [PLAIT_FIR_KAISER] = "kaiser",     NULL};
static const char *const band_windows[] = {[PLAIT_FIR_HAMMING] = "hamming",
                                           [PLAIT_FIR_HANN] = "hann",
                                           [PLAIT_FIR_BLACKMAN] = "blackman",
                                           NULL};

static const plait_stage_parameter given_taps = {
    .name = "taps",
    .type = PLAIT_TAKES_ARRAY,
    .required = true,
    .help = "the impulse response: numbers, or a .npy or text file"};
static const plait_stage_parameter tap_count = {
    .name = "length", .type = PLAIT_TAKES_COUNT, .required = true, .help = "the number of taps"};
static const plait_stage_parameter low = {
    .name = "low",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "pass what is above this, in Hz; above `high` for a stop band"};
static const plait_stage_parameter high = {
    .name = "high", .type = PLAIT_TAKES_POSITIVE, .help = "pass what is below this, in Hz"};
static const plait_stage_parameter low_transition = {
    .name = "low_transition",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "the width of the slope below `low`, in Hz"};
static const plait_stage_parameter high_transition = {
    .name = "high_transition",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "the width of the slope above `high`, in Hz"};
static const plait_stage_parameter window = {
    .name = "window",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "hamming",
    .choices = windows,
    .help = "hamming, hann, blackman, blackmanharris, bartlett, boxcar or kaiser"};
static const plait_stage_parameter band_window = {.name = "window",
                                                  .type = PLAIT_TAKES_CHOICE,
                                                  .default_value = "hamming",
                                                  .choices = band_windows,
                                                  .help = "hamming, hann or blackman"};
static const plait_stage_parameter beta = {
    .name = "beta", .type = PLAIT_TAKES_POSITIVE, .help = "the shape of the Kaiser window"};
#define EDGES_HELP                                                                                 \
    "what lies beyond a segment's ends: auto, odd_hold, odd, reflect, nearest, zero or mne"
const plait_stage_parameter plait_edges_parameter = {.name = "edges",
                                                     .type = PLAIT_TAKES_CHOICE,
                                                     .default_value = "auto",
                                                     .choices = edge_names,
                                                     .help = EDGES_HELP};
static const plait_stage_parameter reflected_edges = {.name = "edges",
                                                      .type = PLAIT_TAKES_CHOICE,
                                                      .default_value = "reflect",
                                                      .choices = edge_names,
                                                      .help = EDGES_HELP};
static const plait_stage_parameter method = {.name = "method",
                                             .type = PLAIT_TAKES_CHOICE,
                                             .default_value = "auto",
                                             .choices = methods,
                                             .help =
                                                 "auto is direct up to 513 taps, and fft beyond"};
static const plait_stage_parameter sigma = {.name = "sigma",
                                            .type = PLAIT_TAKES_POSITIVE,
                                            .required = true,
                                            .help = "the deviation, in samples"};

const plait_stage_row plait_fir_stage = {
    .stage = {.name = "fir",
              .help = "FIR filter with given taps",
              .example = "fir:0.25,0.5,0.25",
              .arithmetic = 1},
    .create = create_fir,
    .parameters = {&given_taps, &plait_phase_parameter, &plait_edges_parameter, &method},
};

const plait_stage_row plait_firwin_stage = {
    .stage = {.name = "firwin",
              .help = "Windowed-sinc FIR filter of a given length",
              .example = "firwin:129,low=300,high=6000",
              .arithmetic = 1},
    .create = create_firwin,
    .parameters = {&tap_count, &low, &high, &window, &beta, &plait_phase_parameter,
                   &plait_edges_parameter, &method},
};

const plait_stage_row plait_firband_stage = {
    .stage = {.name = "firband",
              .help = "FIR filter for a pass band, designed as MNE does",
              .example = "firband:low=1,high=40",
              .arithmetic = 1},
    .create = create_firband,
    .parameters = {&low, &high, &low_transition, &high_transition, &band_window,
                   &plait_phase_parameter, &plait_edges_parameter, &method},
    .implied = {[6] = "mne"},
};

const plait_stage_row plait_gaussian_stage = {
    .stage = {.name = "gaussian",
              .help = "Gaussian smoothing",
              .example = "gaussian:2.5",
              .arithmetic = 1},
    .create = create_gaussian,
    .parameters = {&sigma, &reflected_edges},
};
