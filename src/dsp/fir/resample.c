/* The stage `resample`: scipy.signal.resample_poly with its default filter. */
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "dsp/fir/direct.h"
#include "dsp/fir/sinc.h"
#include "dsp/fir/stages.h"

#include <inttypes.h>
#include <math.h>

enum {
    UP,
    DOWN,
    RATE,
    ABOUT,
    EDGES
};

enum {
    LOBES = 10, /* of the sinc, on either side */
    BETA = 5,
    MOST_FACTOR = 1024 /* by which the rate may rise or fall */
};

/* A ratio counts as the one asked for within the first, which allows for a few roundings of a
 * double; within the second, it is worth suggesting. */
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

static double find_factor(const plait_setting *settings, double rate) {
    if (settings[ABOUT].present)
        return 1 / fmax(round(rate / settings[ABOUT].number), 1);
    if (settings[RATE].present)
        return settings[RATE].number / rate;
    return fmax(settings[UP].number, 1) / fmax(settings[DOWN].number, 1);
}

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
                      ",down=%" PRId64 " is near, and gives %.15g Hz",
                      PLAIT_MOST_RATIO_TERM, plait_format_double(rate).text, rate * factor, near.up,
                      near.down, rate * (double)near.up / (double)near.down);
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    ratio by;
    PLAIT_TRY(find_ratio(settings, plait_fraction_to_double(input->rate), &by));
    int64_t larger = plait_max(by.up, by.down), half = larger == 1 ? 0 : LOBES * larger;
    int64_t length = 2 * half + 1;
    double *taps = plait_allocate((size_t)length, sizeof *taps);
    if (!taps)
        return PLAIT_ERROR_MEMORY;
    plait_sinc sinc = {.high = 1 / (double)larger, .window = PLAIT_FIR_KAISER, .beta = BETA};
    plait_status status = plait_sinc_centre(sinc, taps, length);
    for (int64_t i = 0; i < length; i++)
        taps[i] *= (double)by.up;
    plait_fir fir = {taps, length, half, by.up, by.down, (plait_edges)settings[EDGES].number};
    if (status == PLAIT_OK)
        status = plait_fir_direct_create(&fir, input, created);
    plait_free(taps);
    return status;
}

static const plait_stage_parameter up = {"up", PLAIT_TAKES_COUNT,
                                         .help = "multiply the rate by this"};
static const plait_stage_parameter down = {"down", PLAIT_TAKES_COUNT,
                                           .help = "divide the rate by this"};
static const plait_stage_parameter new_rate = {
    "rate", PLAIT_TAKES_POSITIVE, .help = "the new rate in Hz, in place of `up` and `down`"};
static const plait_stage_parameter about = {
    "about", PLAIT_TAKES_POSITIVE,
    .help = "or: divide the rate by a whole number, to about this many Hz"};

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
                   [EDGES] = &plait_edges_parameter},
};
