/* The header of a file that is being written. Its numbers have eight characters each, which limits
 * the gains and the rates that it can state. */
#include "formats/edf/write.h"

#include "base/integer.h"
#include "base/number.h"
#include "formats/edf/edf.h"
#include "recording/description.h"
#include "recording/fraction.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define NEGLIGIBLE_COUNTS 0.01
#define FLOAT_MARGIN 0x1p-21 /* levels are measured in float32 */
#define FINE_RATE_ERROR 1e-9
#define FINE_DRIFT 1e-3 /* in samples, over the whole recording */

enum {
    NUMBER_CHARACTERS = 8,
    LABEL_CHARACTERS = 16,
    MOST_RECORDS = 99999999,
    LARGEST_RECORD_BYTES = 8 << 20, /* EDFlib refuses records beyond 10 MiB */
    LONGEST_RECORD_SECONDS = 30,
    FREE_ANNOTATION_BYTES = 8 << 20
};

PLAIT_PRINTF(2, 3) static void print(plait_edf_number *number, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    plait_format_list(number->text, sizeof number->text, format, arguments);
    va_end(arguments);
}

/* Spells digits x 10^exponent, without an exponent if that fits. */
static plait_edf_number spell(int64_t digits, int exponent) {
    for (; digits != 0 && digits % 10 == 0; digits /= 10)
        exponent++;
    exponent = digits == 0 ? 0 : exponent;
    plait_edf_number number = {.value = INFINITY};
    print(&number, "%" PRId64 "E%d", digits, exponent);
    plait_parse_double(number.text, &number.value);
    plait_edf_number plain = number;
    print(&plain, "%.*f", exponent < 0 ? -exponent : 0, number.value);
    return strlen(plain.text) <= NUMBER_CHARACTERS ? plain : number;
}

/* The closest number that fits, in the direction of `rounding`. Digits that are a billionth of
 * `span` or less are of no use. */
static plait_edf_number fit_number(double value, double span, double (*rounding)(double)) {
    double finest = fmax(span * 1e-9, fabs(value) * 1e-8);
    for (int exponent = (int)floor(log10(fmax(finest, 1e-90)));; exponent++) {
        plait_edf_number number =
            spell((int64_t)rounding(value / spell(1, exponent).value), exponent);
        if (strlen(number.text) <= NUMBER_CHARACTERS)
            return number;
    }
}

/* Finds the physical range, rounded to the header's eight characters, that goes with the digital
 * range from `least` to `most`. Its error is that of the offset, in counts, or infinite if rounding
 * changes the gain by 1 part in 10000 or more. */
static plait_edf_scale make_scale(const plait_channel *channel, int least, int most) {
    plait_edf_scale scale = {.digital = {least, most}};
    double span = fabs(channel->gain) * (most - least);
    for (int i = 0; i < 2; i++)
        scale.physical[i] =
            fit_number(scale.digital[i] * channel->gain + channel->offset, span, round);
    /* A minus sign takes the place of a digit, so the positive end must do without it too. */
    if (least == -most && channel->offset == 0) {
        int negative = channel->gain > 0 ? 0 : 1;
        scale.physical[1 - negative] = fit_number(-scale.physical[negative].value, span, round);
    }
    double gain = (scale.physical[1].value - scale.physical[0].value) / (most - least);
    scale.error = fabs((scale.physical[0].value - least * gain - channel->offset) / channel->gain);
    if (!(fabs(gain / channel->gain - 1) < 1e-4))
        scale.error = INFINITY;
    return scale;
}

/* A recorder's full scale gives back the numbers of its own header. A symmetric range states an
 * offset of 0 exactly, whatever the gain. */
plait_edf_scale plait_edf_find_scale(const plait_channel *channel, int bits) {
    int most = (1 << (bits - 1)) - 1;
    double one = round((channel->full_scale[0] - channel->offset) / channel->gain);
    double other = round((channel->full_scale[1] - channel->offset) / channel->gain);
    double ranges[][2] = {{fmin(one, other), fmax(one, other)}, {-most - 1, most}, {-most, most}};
    plait_edf_scale best = make_scale(channel, -most - 1, most);
    for (size_t i = 0; i < PLAIT_COUNT(ranges); i++) {
        if (!(ranges[i][0] < ranges[i][1] && ranges[i][0] >= -most - 1 && ranges[i][1] <= most))
            continue;
        plait_edf_scale scale = make_scale(channel, (int)ranges[i][0], (int)ranges[i][1]);
        if (scale.error < NEGLIGIBLE_COUNTS)
            return scale;
        best = scale.error < best.error ? scale : best;
    }
    return best;
}

static int count_bits(const char *path) {
    return plait_ends_with_ignoring_case(path, ".bdf") ? 24 : 16;
}

static bool states_scale(const plait_channel *channel, int bits) {
    return plait_edf_find_scale(channel, bits).error < NEGLIGIBLE_COUNTS;
}

static void fit_scale(plait_channel *channel, int bits, double least, double most) {
    double counts = ldexp(1, bits) - 1;
    double margin = fmax(fabs(least), fabs(most)) * FLOAT_MARGIN + (most - least) / counts;
    margin = margin > 0 ? margin : 1;
    double span = most - least + 2 * margin;
    double low = fit_number(least - margin, span, floor).value;
    double high = fit_number(most + margin, span, ceil).value;
    channel->gain = (high - low) / counts;
    channel->offset = low + ldexp(channel->gain, bits - 1);
}

const plait_scaling plait_edf_scaling = {
    .bits = count_bits, .states = states_scale, .fit = fit_scale};

/* A length of record, and what counts against it, with the weightiest first. */
typedef struct candidate {
    plait_edf_layout layout;
    double costs[4];
} candidate;

static bool is_better(const candidate *one, const candidate *other) {
    for (size_t i = 0; i < PLAIT_COUNT(one->costs); i++)
        if (one->costs[i] != other->costs[i])
            return one->costs[i] < other->costs[i];
    return false;
}

/* Rounds the duration of so many frames to eight characters. Returns its relative error. */
static double find_duration(plait_fraction rate, plait_edf_layout *layout) {
    plait_wide periods = (plait_wide)layout->frames * rate.denominator;
    layout->scale = 1000000;
    for (plait_wide whole = periods / rate.numerator; whole >= 10 && layout->scale > 1; whole /= 10)
        layout->scale /= 10;
    plait_wide exact = periods * layout->scale;
    plait_wide ticks = (exact + rate.numerator / 2) / rate.numerator;
    layout->ticks = ticks <= MOST_RECORDS ? (int64_t)ticks : 0;
    return fabs((double)(ticks * rate.numerator - exact)) / (double)exact;
}

/* Scores a candidate length of record. Its costs, in order of priority, are the error in the rate,
 * the size of the annotations (if excessive), the frames of padding, and the duration's ratio to
 * one second. Returns false if the header cannot state its duration or number of records. */
static bool weigh(const plait_description *description, plait_edf_sizes sizes, candidate *self) {
    int64_t step = self->layout.frames;
    bool is_known = description->frames != PLAIT_UNKNOWN_FRAMES;
    int64_t frames = is_known ? description->frames : 0;
    double error = find_duration(description->rate, &self->layout);
    int64_t records = plait_divide_up(frames, step);
    double annotations = (double)records * (double)sizes.annotation_bytes;
    double samples = (double)frames * (double)sizes.frame_bytes;
    /* An exact rate beats a fine one, and among fine ones the error no longer matters. */
    bool is_fine = error < FINE_RATE_ERROR || (is_known && error * (double)frames < FINE_DRIFT &&
                                               error < 100 * FINE_RATE_ERROR);
    double seconds = (double)self->layout.ticks / (double)self->layout.scale;
    self->costs[0] = error == 0 ? 0 : is_fine ? FINE_RATE_ERROR : error;
    self->costs[1] = fmax(annotations, fmax(samples / 2, FREE_ANNOTATION_BYTES));
    self->costs[2] = (double)(records * step - frames);
    self->costs[3] = fmax(seconds, 1 / seconds);
    return self->layout.ticks > 0 && records <= MOST_RECORDS;
}

plait_edf_layout plait_edf_choose_layout(const plait_description *description,
                                         plait_edf_sizes sizes) {
    int64_t longest = plait_min(LARGEST_RECORD_BYTES / sizes.frame_bytes,
                                plait_scale_up(LONGEST_RECORD_SECONDS, description->rate));
    candidate best = {.costs = {INFINITY}};
    for (int64_t frames = 1; frames <= longest; frames++) {
        candidate next = {.layout.frames = frames};
        if (weigh(description, sizes, &next) && is_better(&next, &best))
            best = next;
    }
    return best.layout;
}

/* Appends a field of printable ASCII, in which a micro sign is 'u' and other characters are '?'. */
static void append_field(plait_text *header, const char *text, size_t width) {
    size_t stop = header->length + width;
    for (; *text && header->length < stop && !header->failed; text++) {
        unsigned char byte = (unsigned char)*text;
        if (plait_starts_with(text, "\u00B5") || plait_starts_with(text, "\u03BC"))
            plait_text_append(header, "u");
        else if ((byte & 0xC0) != 0x80)
            plait_text_format(header, "%c", byte < 0x7F ? byte : '?');
    }
    plait_text_format(header, "%*s", (int)(stop - header->length), "");
}

static void append_integer(plait_text *header, int64_t value, size_t width) {
    plait_text_format(header, "%-*" PRId64, (int)width, value);
}

/* The fields of the signals come in this order, each for every signal in turn. */
typedef enum field {
    LABEL,
    TRANSDUCER,
    UNIT,
    PHYSICAL_LEAST,
    PHYSICAL_MOST,
    DIGITAL_LEAST,
    DIGITAL_MOST,
    FILTERS,
    SAMPLES,
    RESERVED,
    FIELD_COUNT
} field;

typedef struct signal {
    const char *prefix, *name, *transducer, *unit;
    plait_edf_scale scale;
    int64_t samples;
} signal;

static void append_signal(plait_text *fields, const signal *self) {
    char label[8 * LABEL_CHARACTERS];
    snprintf(label, sizeof label, "%s%s", self->prefix, self->name);
    append_field(&fields[LABEL], label, LABEL_CHARACTERS);
    append_field(&fields[TRANSDUCER], self->transducer, 80);
    append_field(&fields[UNIT], self->unit, NUMBER_CHARACTERS);
    for (int i = 0; i < 2; i++) {
        append_field(&fields[PHYSICAL_LEAST + i], self->scale.physical[i].text, NUMBER_CHARACTERS);
        append_integer(&fields[DIGITAL_LEAST + i], self->scale.digital[i], NUMBER_CHARACTERS);
    }
    append_field(&fields[FILTERS], "", 80);
    append_integer(&fields[SAMPLES], self->samples, NUMBER_CHARACTERS);
    append_field(&fields[RESERVED], "", 32);
}

/* All stored numbers, each of which stands for itself plus `offset`. */
static plait_edf_scale make_unit_scale(int bits, int offset) {
    int least = -(1 << (bits - 1)), most = -least - 1;
    return (plait_edf_scale){.physical = {spell(least + offset, 0), spell(most + offset, 0)},
                             .digital = {least, most}};
}

/* MNE takes only the channels of these names for triggers. */
static bool is_trigger_name(const char *name) {
    return plait_equal_ignoring_case(name, "Status") || plait_equal_ignoring_case(name, "Trigger");
}

static bool has_trigger_name(const plait_description *description) {
    for (int i = 0; i < description->channels; i++)
        if (is_trigger_name(description->columns[i].channel.name))
            return true;
    return false;
}

/* A label says what its channel is: by the name alone, or by a type before the name. */
static void append_signals(const plait_description *description, const plait_edf_facts *facts,
                           plait_text *fields) {
    bool has_trigger = has_trigger_name(description);
    int offset = description->dtype == PLAIT_INT32 ? -INT16_MIN : 0;
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        static const char *const types[] = {"EEG ", "MISC ", "STIM "};
        bool is_digital = channel->kind == PLAIT_CHANNEL_DIGITAL;
        bool is_plain = plait_channel_kind_from_name(channel->name) == channel->kind;
        signal next = {.prefix = is_plain ? "" : types[channel->kind],
                       .name = channel->name,
                       .transducer = plait_channel_kind_name(channel->kind),
                       .unit = channel->unit,
                       .scale = is_digital ? make_unit_scale(facts->bits, offset)
                                           : plait_edf_find_scale(channel, facts->bits),
                       .samples = facts->layout.frames};
        if (is_digital && !has_trigger) {
            next.prefix = "";
            next.name = "Trigger";
            has_trigger = true;
        }
        append_signal(fields, &next);
    }
    append_signal(fields, &(signal){.prefix = facts->bits == 16 ? "EDF " : "BDF ",
                                    .name = "Annotations",
                                    .transducer = "",
                                    .unit = "",
                                    .scale = make_unit_scale(facts->bits, 0),
                                    .samples = facts->annotation_samples});
}

/* An X is EDF+'s word for a fact that is not given, and 1 January 1985 its date for none. */
plait_status plait_edf_format_header(const plait_description *description,
                                     const plait_edf_facts *facts, plait_text *header) {
    int signals = description->channels + 1, exponent = 0;
    for (int64_t scale = facts->layout.scale; scale > 1; scale /= 10)
        exponent--;
    plait_text_format(header, "%-8s%-80s%-80s01.01.8500.00.00",
                      facts->bits == 16 ? "0" : "\377BIOSEMI", "X X X X", PLAIT_EDF_OWN_RECORDING);
    append_integer(header, 256 * (int64_t)(signals + 1), NUMBER_CHARACTERS);
    plait_text_format(header, "%cDF+%-40c", facts->bits == 16 ? 'E' : 'B', 'C');
    append_integer(header, facts->records, NUMBER_CHARACTERS);
    append_field(header, spell(facts->layout.ticks, exponent).text, NUMBER_CHARACTERS);
    append_integer(header, signals, 4);
    plait_text fields[FIELD_COUNT] = {0};
    append_signals(description, facts, fields);
    for (int i = 0; i < FIELD_COUNT; i++) {
        header->failed |= fields[i].failed;
        plait_text_append(header, plait_text_string(&fields[i]));
        plait_text_release(&fields[i]);
    }
    return plait_text_status(header);
}
