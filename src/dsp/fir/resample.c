/* The stage `resample`: the choice of a ratio, and the design of its low-pass filter. */
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "dsp/codec/digital.h"
#include "dsp/fir/direct.h"
#include "dsp/fir/filter.h"
#include "dsp/fir/stages.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    UP,
    DOWN,
    RATE,
    ABOUT,
    EDGES,
    FILTER,
    WITHIN,
    DIGITAL
};

enum {
    MOST_FACTOR = 1024 /* the most by which the rate may rise or fall */
};

enum {
    FILTER_STANDARD,
    FILTER_AUDIO,
    FILTER_SCIPY,
    FILTER_AUTO
};

/* A sinc under a Kaiser window. */
typedef struct lowpass {
    double cutoff; /* where the gain is 1/2, as a fraction of the lower Nyquist frequency */
    int64_t reach; /* on either side, in samples at the lower rate */
    double beta;
} lowpass;

/* The standard and audio filters are 130 dB down from the lower Nyquist frequency on, and flat to
 * 0.8 and 0.91 of it. */
static const lowpass lowpasses[] = {
    [FILTER_STANDARD] = {.cutoff = 0.9, .reach = 44, .beta = 13.6},
    [FILTER_AUDIO] = {.cutoff = 0.955, .reach = 98, .beta = 13.6},
    [FILTER_SCIPY] = {.cutoff = 1, .reach = 10, .beta = 5},
};

/* Relative errors of a ratio. Within SAME, a few roundings of a double, it is taken to be the one
 * asked for. Within NEAR, an error message suggests it. */
static const double SAME = 0x1p-50, NEAR = 1e-4;

typedef struct ratio {
    int64_t up, down;
} ratio;

static double error_of(ratio near, double factor) {
    return fabs((double)near.up / (double)near.down / factor - 1);
}

/* The first convergent of the continued fraction that is within `tolerance`, or else the last
 * whose terms are allowed. It is in lowest terms. */
static ratio approximate(double factor, double tolerance) {
    ratio older = {0, 1}, best = {1, 0};
    double rest = factor;
    do {
        int64_t whole = (int64_t)fmin(rest, PLAIT_MOST_RATIO_TERM + 1);
        ratio next = {whole * best.up + older.up, whole * best.down + older.down};
        if (plait_max(next.up, next.down) > PLAIT_MOST_RATIO_TERM)
            break;
        older = best;
        best = next;
        rest = 1 / fmax(rest - (double)whole, SAME);
    } while (error_of(best, factor) > tolerance);
    return best;
}

/* The factor that takes `rate` to within `tolerance` of `wanted`: division by a whole number if
 * that will do, or else the simplest ratio. If there is none, the exact factor. */
static double round_factor(double wanted, double rate, double tolerance) {
    double factor = wanted / rate;
    ratio divisor = {1, (int64_t)fmin(fmax(round(rate / wanted), 1), PLAIT_MOST_RATIO_TERM)};
    if (error_of(divisor, factor) <= tolerance)
        return 1 / (double)divisor.down;
    double apart = fmax(factor, 1 / factor);
    for (int64_t lesser = 1; (double)lesser * apart <= PLAIT_MOST_RATIO_TERM; lesser++) {
        int64_t greater = llround((double)lesser * apart);
        ratio near = factor < 1 ? (ratio){lesser, greater} : (ratio){greater, lesser};
        if (error_of(near, factor) <= tolerance)
            return (double)near.up / (double)near.down;
    }
    return factor;
}

static double find_factor(const plait_setting *settings, double rate) {
    if (settings[ABOUT].present)
        return round_factor(settings[ABOUT].number, rate, settings[WITHIN].number);
    if (settings[RATE].present)
        return settings[RATE].number / rate;
    return fmax(settings[UP].number, 1) / fmax(settings[DOWN].number, 1);
}

/* Finds the resampling ratio, in lowest terms, from whichever form the settings give. A factor that
 * no allowed ratio matches is not rounded: the error suggests a near ratio instead. */
static plait_status find_ratio(const plait_setting *settings, double rate, ratio *found) {
    bool by_terms = settings[UP].present || settings[DOWN].present;
    if (settings[RATE].present + settings[ABOUT].present + by_terms != 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "give either rate=HZ, or about=HZ, or up=N and down=N");
    double factor = find_factor(settings, rate);
    if (factor > MOST_FACTOR || factor * MOST_FACTOR < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the rate may rise or fall at most %d times in one stage: use two",
                          MOST_FACTOR);
    *found = approximate(factor, SAME);
    if (error_of(*found, factor) <= SAME)
        return PLAIT_OK;
    ratio near = approximate(factor, NEAR);
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "no ratio with terms up to %d takes %s Hz to %.15g Hz: up=%" PRId64
                      ",down=%" PRId64 " is near, and gives %.15g Hz; about=HZ suits any rate",
                      PLAIT_MOST_RATIO_TERM, plait_format_double(rate).text, rate * factor, near.up,
                      near.down, rate * (double)near.up / (double)near.down);
}

static int choose_filter(const plait_setting *setting, const plait_signal *input) {
    if (setting->number != FILTER_AUTO)
        return (int)setting->number;
    for (int i = 0; i < input->columns.analogue; i++)
        if (strcmp(plait_signal_channel(input, i)->unit, "FS") == 0)
            return FILTER_AUDIO;
    return FILTER_STANDARD;
}

/* Creates a polyphase FIR operator whose filter is a Kaiser-windowed sinc. The taps are scaled by
 * `up`, to restore the gain that inserting zeros loses. */
static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    ratio by;
    PLAIT_TRY(find_ratio(settings, plait_fraction_to_double(input->rate), &by));
    int filter = choose_filter(&settings[FILTER], input);
    lowpass design = lowpasses[filter];
    int64_t larger = plait_max(by.up, by.down), half = larger == 1 ? 0 : design.reach * larger;
    int64_t length = 2 * half + 1;
    double *taps = plait_allocate((size_t)length, sizeof *taps);
    if (!taps)
        return PLAIT_ERROR_MEMORY;
    plait_sinc sinc = {
        .high = design.cutoff / (double)larger, .window = PLAIT_FIR_KAISER, .beta = design.beta};
    plait_status status = plait_sinc_centre(sinc, taps, length);
    for (int64_t i = 0; i < length; i++)
        taps[i] *= (double)by.up;
    plait_edges automatic = filter == FILTER_SCIPY ? PLAIT_EDGES_ZERO : PLAIT_EDGES_ODD_HOLD;
    plait_fir fir = {
        .taps = taps,
        .length = length,
        .delay = half,
        .up = by.up,
        .down = by.down,
        .edges = plait_edges_read(&settings[EDGES], automatic),
        .differences = filter != FILTER_SCIPY,
    };
    if (status == PLAIT_OK)
        status = plait_fir_direct_create(&fir, input, created);
    if (status == PLAIT_OK)
        (*created)->digital = (plait_digital_rule)settings[DIGITAL].number;
    plait_free(taps);
    return status;
}

static const char *const filter_names[] = {[FILTER_STANDARD] = "standard",
                                           [FILTER_AUDIO] = "audio",
                                           [FILTER_SCIPY] = "scipy",
                                           [FILTER_AUTO] = "auto",
                                           NULL};

static const plait_stage_parameter up = {
    .name = "up", .type = PLAIT_TAKES_COUNT, .help = "multiply the rate by this"};
static const plait_stage_parameter down = {
    .name = "down", .type = PLAIT_TAKES_COUNT, .help = "divide the rate by this"};
static const plait_stage_parameter new_rate = {
    .name = "rate",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "the new rate in Hz, in place of `up` and `down`"};
static const plait_stage_parameter about = {
    .name = "about",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "or: about this many Hz, by a whole divisor or else a simple ratio"};
static const plait_stage_parameter filter = {
    .name = "filter",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "auto",
    .choices = filter_names,
    .help = "standard, audio (a wider pass band) or scipy (resample_poly's); auto is one of the "
            "first two"};
static const plait_stage_parameter within = {
    .name = "within",
    .type = PLAIT_TAKES_POSITIVE,
    .default_value = "0.01",
    .help = "the fraction of `about` by which the new rate may miss it"};

const plait_stage_row plait_resample_stage = {
    .stage = {.name = "resample",
              .help = "Change the rate by a ratio, with a polyphase filter",
              .example = "resample:up=2,down=3",
              .arithmetic = 1},
    .create = create,
    .parameters = {[UP] = &up,
                   [DOWN] = &down,
                   [RATE] = &new_rate,
                   [ABOUT] = &about,
                   [EDGES] = &plait_edges_parameter,
                   [FILTER] = &filter,
                   [WITHIN] = &within,
                   [DIGITAL] = &plait_digital_parameter},
    .implied = {[FILTER] = "scipy", [WITHIN] = "1", [DIGITAL] = "sample"},
};
