#include "plan.h"
#include "print.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WINDOWS "hann, hamming, blackman or boxcar"
#define DETRENDS "constant, linear or none"
#define SCALINGS "density or spectrum"

enum {
    USUAL_LENGTH = 256,
    LONGEST = 1 << 24
};

static plait_status read_options(const arguments *parsed, plait_welch_options *options) {
    int window = 0, detrend = 0, scaling = 0;
    *options = *PLAIT_WELCH_OPTIONS(.length = USUAL_LENGTH);
    plait_status status = arguments_integer(parsed, OPTION_LENGTH, 1, LONGEST, &options->length);
    options->padded = options->length;
    if (status == PLAIT_OK)
        status = arguments_integer(parsed, OPTION_STEP, 1, options->length, &options->step);
    if (status == PLAIT_OK)
        status =
            arguments_integer(parsed, OPTION_PADDED, options->length, LONGEST, &options->padded);
    if (status == PLAIT_OK)
        status = arguments_choice(parsed, OPTION_WINDOW, WINDOWS, &window);
    if (status == PLAIT_OK)
        status = arguments_choice(parsed, OPTION_DETREND, DETRENDS, &detrend);
    if (status == PLAIT_OK)
        status = arguments_choice(parsed, OPTION_SCALING, SCALINGS, &scaling);
    options->window = (plait_taper)window;
    options->detrend = (plait_detrend)detrend;
    options->scaling = (plait_scaling)scaling;
    return status;
}

static void print_table(const double *frequencies, const double *power, int64_t bins,
                        int channels) {
    fputs("Hz", stdout);
    for (int i = 0; i < channels; i++)
        printf(",%d", i);
    for (int64_t bin = 0; bin < bins; bin++) {
        printf("\n%.9g", frequencies[bin]);
        for (int i = 0; i < channels; i++)
            printf(",%.7g", *power++);
    }
    putchar('\n');
}

/* Computes each channel's one-sided power spectrum by Welch's method, and prints it as CSV or JSON.
 * One allocation holds the frequencies, and then the power as bins by channels. */
static plait_status estimate(const arguments *parsed, planning *made) {
    plait_welch_options options;
    plait_status status = read_options(parsed, &options);
    if (status != PLAIT_OK)
        return status;
    const plait_description *output = plait_plan_describe(made->plan);
    int channels = plait_description_channels(output);
    int64_t bins = options.padded / 2 + 1;
    double *frequencies = calloc((size_t)(bins * (1 + channels)), sizeof *frequencies);
    if (!frequencies)
        return plait_fail(PLAIT_ERROR_MEMORY, "out of memory for the spectra");
    double *power = frequencies + bins;
    double rate = plait_fraction_to_double(plait_description_rate(output));
    for (int64_t bin = 0; bin < bins; bin++)
        frequencies[bin] = (double)bin * rate / (double)options.padded;

    status = plait_plan_welch(made->plan, made->range, &options, power);
    progress_erase(&made->shown);
    if (status == PLAIT_OK && parsed->options[OPTION_JSON])
        status = print_exact_json(add_warnings(
            json_pack("{s:o, s:o, s:o}", "names", names_json(output), "frequencies",
                      numbers_json(frequencies, bins), "power", rows_json(power, bins, channels))));
    else if (status == PLAIT_OK)
        print_table(frequencies, power, bins, channels);
    free(frequencies);
    return status;
}

static plait_status run(const arguments *parsed) {
    return planning_analyse(parsed, 1, estimate);
}

#define WELCH_OPTIONS                                                                              \
    {OPTION_LENGTH, "SAMPLES", "the length of each window (default: 256)"},                        \
        {OPTION_STEP, "SAMPLES", "the distance between windows (default: half of their length)"},  \
        {OPTION_PADDED, "SAMPLES", "pad each window with zeros to this length"},                   \
        {OPTION_WINDOW, WINDOWS, "the taper (default: hann)"},                                     \
        {OPTION_DETREND, DETRENDS, "the trend to remove from each window (default: constant)"}, {  \
        OPTION_SCALING, SCALINGS, "power for each Hz, or in each bin (default: density)"           \
    }

static const option options[] = {
    WELCH_OPTIONS,
    ANALYSIS_OPTIONS,
    {0},
};

const command spectrum_command = {
    .name = "spectrum",
    .operands = "IN [STAGE...]",
    .help = "Print each channel's power spectrum as CSV, by Welch's method",
    .details = "There is a row for each frequency, and a column for each channel. The defaults are "
               "those of SciPy's welch.",
    .example = "# Look for mains hum, before and after a notch\n"
               "plait spectrum raw/rec.ap.bin --length 16384 > before.csv\n"
               "plait spectrum raw/rec.ap.bin notch:60 --length 16384 > after.csv",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};

static plait_status write_spectrogram(const arguments *parsed, planning *made) {
    plait_welch_options welch;
    int64_t average = 1, count = 0;
    plait_status status = read_options(parsed, &welch);
    if (status == PLAIT_OK)
        status = arguments_integer(parsed, OPTION_AVERAGE, 1, INT_MAX, &average);
    if (status == PLAIT_OK)
        status = plait_plan_write_spectrogram(
            made->plan, made->range, &welch, average, parsed->operands[1],
            PLAIT_WRITE_OPTIONS(.force = parsed->options[OPTION_FORCE]), &count);
    if (status != PLAIT_OK)
        return status;

    progress_erase(&made->shown);
    const char *device = plait_plan_summary(made->plan)->device;
    if (parsed->options[OPTION_JSON])
        return print_json(
            add_warnings(json_pack("{s:s, s:I}", "device", device, "count", (json_int_t)count)));
    if (!parsed->options[OPTION_QUIET])
        fprintf(stderr, "Wrote %" PRId64 " %s on %s\n", count, count == 1 ? "spectrum" : "spectra",
                device);
    return PLAIT_OK;
}

static plait_status run_spectrogram(const arguments *parsed) {
    if (parsed->options[OPTION_JSON] && strcmp(parsed->operands[1], "-") == 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "--json and the spectra cannot both go to standard output");
    return planning_analyse(parsed, 2, write_spectrogram);
}

static const option spectrogram_options[] = {
    WELCH_OPTIONS,
    {OPTION_AVERAGE, "N", "average this many windows into each spectrum (default: 1)"},
    FORCE_OPTION,
    ANALYSIS_OPTIONS,
    {0},
};

const command spectrogram_command = {
    .name = "spectrogram",
    .operands = "IN OUT [STAGE...]",
    .help = "Write each channel's power spectrum over time to a .npy or .csv file",
    .details = "The windows are those of plait spectrum. A .npy file has a record for each "
               "spectrum, with the fields seconds, Hz and power.",
    .example = "# A spectrum for every four windows\n"
               "plait spectrogram raw/rec.ap.bin power.npy select:0-3 --length 1024 --average 4",
    .least_operands = 2,
    .most_operands = INT_MAX,
    .options = spectrogram_options,
    .run = run_spectrogram,
};
