/* Parsing lines, and choosing a recording's own. */
#include "formats/events/line.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/spikeglx/meta.h"
#include "recording/description.h"
#include "recording/mask.h"
#include "recording/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD_BITS = 16,
    MOST_BITS = 53,    /* that a double holds */
    TRIGGER_BITS = 17, /* that MNE keeps of an EDF or a BDF: BioSemi's flags lie above them */
    PROBE_SYNC_BIT = 6,
    SYNC_DEBOUNCE = 5 /* as in CatGT */
};

static const double USUAL_TOLERANCE = 0.2; /* of a width, as in CatGT */

static const plait_line plain_line = {
    .mask = -1, .peak = NAN, .edges = PLAIT_EDGES_RISING, .longest = INFINITY, .debounce = 1};

static int64_t low_bits(int64_t count) {
    return ((int64_t)1 << count) - 1;
}

static plait_line make_codes(const plait_description *description, int index) {
    const plait_channel *channel = plait_description_channel(description, index);
    plait_line line = plain_line;
    line.channel = index;
    if (strcmp(description->format, "edf") == 0 || strcmp(description->format, "bdf") == 0 ||
        plait_equal_ignoring_case(channel->name, "Status"))
        line.mask = low_bits(TRIGGER_BITS);
    else if (channel->kind == PLAIT_CHANNEL_DIGITAL && description->dtype == PLAIT_INT16)
        line.mask = low_bits(WORD_BITS);
    else
        line.absolute = true;
    return line;
}

static void select_bits(plait_line *line, plait_line_kind kind, int64_t mask, int shift) {
    line->kind = kind;
    line->mask = mask << shift;
    line->shift = shift;
    line->absolute = false;
}

/* Without a name, the line is named after its channel and its bits. */
static plait_status append(plait_lines *lines, plait_line line, const char *name,
                           const plait_description *description) {
    plait_line *items = plait_reallocate(lines->items, (size_t)lines->count + 1, sizeof *items);
    if (!items)
        return PLAIT_ERROR_MEMORY;
    lines->items = items;
    plait_text text = {0};
    plait_text_append(&text,
                      name ? name : plait_description_channel(description, line.channel)->name);
    if (!name && (line.kind == PLAIT_LINE_BIT || line.shift > 0))
        plait_text_format(&text, ".%d", line.shift);
    line.name = text.failed ? NULL : plait_copy_string(plait_text_string(&text));
    plait_text_release(&text);
    if (!line.name)
        return PLAIT_ERROR_MEMORY;
    plait_make_printable(line.name);
    items[lines->count++] = line;
    return PLAIT_OK;
}

void plait_lines_release(plait_lines *lines) {
    for (int i = 0; i < lines->count; i++)
        plait_free(lines->items[i].name);
    plait_free(lines->items);
}

/* The list's own copy of the name, or NULL if no event has it. */
static const char *find_stored(const plait_events *stored, const char *name) {
    for (int64_t i = 0; i < plait_events_count(stored); i++)
        if (strcmp(plait_events_get(stored, i)->line, name) == 0)
            return plait_events_get(stored, i)->line;
    return NULL;
}

/* Whether it is a digital channel with a name such as SY0, for the prefix "SY". */
static bool is_word(const plait_channel *channel, const char *prefix) {
    return channel->kind == PLAIT_CHANNEL_DIGITAL && plait_starts_with(channel->name, prefix) &&
           plait_is_digit(channel->name[strlen(prefix)]);
}

static bool is_sync_channel(const plait_channel *channel) {
    return is_word(channel, "SY") || (channel->kind == PLAIT_CHANNEL_DIGITAL &&
                                      plait_ends_with_ignoring_case(channel->name, "SYNC"));
}

/* -1 if there is none. */
static int find_numbered_channel(const plait_description *description, const char *prefix,
                                 int number) {
    char name[32];
    snprintf(name, sizeof name, "%s%d", prefix, number);
    for (int i = 0; i < description->channels; i++)
        if (strcmp(description->columns[i].channel.name, name) == 0)
            return i;
    return -1;
}

/* NaN if the key is missing. */
static double get_number(const plait_meta *meta, const char *key) {
    const char *text = plait_meta_get(meta, key);
    return text ? plait_meta_field(text, 0) : NAN;
}

/* An NI card's .meta names a digital line, or an analogue channel by its number as acquired. */
static void find_card_sync(const plait_meta *meta, const plait_description *description,
                           plait_line *line) {
    double number = get_number(meta, "syncNiChan"), type = get_number(meta, "syncNiChanType");
    if (!plait_meta_is_index(number, PLAIT_MAX_CHANNELS))
        return;
    if (type == 0) {
        line->channel = find_numbered_channel(description, "XD", (int)number / WORD_BITS);
        select_bits(line, PLAIT_LINE_BIT, 1, (int)number % WORD_BITS);
        return;
    }
    static const char *const groups[] = {"MN", "MA", "XA"};
    const char *counts = plait_meta_get(meta, "acqMnMaXaDw");
    line->kind = PLAIT_LINE_LEVEL;
    line->level = get_number(meta, "syncNiThresh");
    for (int i = 0; counts && isfinite(line->level) && i < (int)PLAIT_COUNT(groups); i++) {
        if (plait_meta_is_index(number, PLAIT_MAX_CHANNELS))
            line->channel = find_numbered_channel(description, groups[i], (int)number);
        if (line->channel >= 0)
            return;
        number -= plait_meta_field(counts, i);
    }
}

/* The first probes let the user choose the bit. Open Ephys's channel is high if it is not 0. */
static void find_probe_sync(const plait_meta *meta, const plait_description *description,
                            plait_line *line) {
    for (int i = 0; i < description->channels; i++)
        if (is_sync_channel(&description->columns[i].channel))
            line->channel = i;
    if (line->channel < 0)
        return;
    double bit = get_number(meta, "syncImChanType") == 0 ? get_number(meta, "syncImChan") : NAN;
    line->kind = PLAIT_LINE_LEVEL;
    line->level = 1;
    if (is_word(&description->columns[line->channel].channel, "SY"))
        select_bits(line, PLAIT_LINE_BIT, 1,
                    plait_meta_is_index(bit, WORD_BITS) ? (int)bit : PROBE_SYNC_BIT);
}

/* The line's channel is negative if the recording has no sync line. */
static plait_status find_sync(const plait_description *description, const plait_events *stored,
                              plait_line *line) {
    *line = plain_line;
    line->stored = find_stored(stored, PLAIT_SYNC_LINE);
    if (line->stored) {
        line->kind = PLAIT_LINE_STORED;
        return PLAIT_OK;
    }
    line->channel = -1;
    line->debounce = SYNC_DEBOUNCE;
    plait_meta meta = {0};
    bool has_meta = description->header && strcmp(description->format, "spikeglx") == 0;
    plait_status status = has_meta ? plait_meta_parse(description->header, &meta) : PLAIT_OK;
    if (status == PLAIT_OK)
        find_probe_sync(&meta, description, line);
    if (status == PLAIT_OK && line->channel < 0)
        find_card_sync(&meta, description, line);
    plait_meta_release(&meta);
    return status;
}

plait_status plait_lines_add_sync(plait_lines *lines, const plait_description *description,
                                  const plait_events *stored) {
    plait_line sync;
    PLAIT_TRY(find_sync(description, stored, &sync));
    return sync.channel < 0 ? PLAIT_OK : append(lines, sync, PLAIT_SYNC_LINE, description);
}

/* Each bit of SpikeGLX's and Intan's digital words is a wire of its own. */
static bool has_separate_bits(const plait_channel *channel) {
    return is_word(channel, "XD") || strcmp(channel->name, "DIGITAL-IN") == 0 ||
           strcmp(channel->name, "DIGITAL-OUT") == 0;
}

static plait_status add_bits(plait_lines *lines, const plait_description *description, int channel,
                             const plait_line *sync) {
    for (int bit = 0; bit < WORD_BITS; bit++) {
        plait_line line = make_codes(description, channel);
        select_bits(&line, PLAIT_LINE_BIT, 1, bit);
        if (sync->kind != PLAIT_LINE_BIT || sync->channel != channel || sync->shift != bit)
            PLAIT_TRY(append(lines, line, NULL, description));
    }
    return PLAIT_OK;
}

plait_status plait_lines_add_own(plait_lines *lines, const plait_description *description,
                                 const plait_events *stored) {
    plait_line sync;
    PLAIT_TRY(find_sync(description, stored, &sync));
    if (sync.channel >= 0 && sync.kind != PLAIT_LINE_STORED)
        PLAIT_TRY(append(lines, sync, PLAIT_SYNC_LINE, description));
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        if (channel->kind != PLAIT_CHANNEL_DIGITAL || is_sync_channel(channel) ||
            find_stored(stored, channel->name))
            continue;
        PLAIT_TRY(has_separate_bits(channel)
                      ? add_bits(lines, description, i, &sync)
                      : append(lines, make_codes(description, i), NULL, description));
    }
    return PLAIT_OK;
}

typedef struct parsing {
    const plait_description *description;
    plait_line line;
    const char *name;
    double width, tolerance; /* in samples; NaN if not given */
    int selections;          /* of bit, bits, mask and level */
} parsing;

static plait_status refuse(const char *key, const char *wanted, const char *value) {
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s must be %s, not '%s'", key, wanted, value);
}

/* A number of samples, or a time with its unit. */
static plait_status parse_span(const parsing *self, const char *key, const char *value,
                               double *samples) {
    static const struct {
        const char *name;
        double per_second;
    } units[] = {{"us", 1e6}, {"ms", 1e3}, {"s", 1}};
    int64_t count = 0;
    if (plait_parse_integer(value, &count) && count >= 0) {
        *samples = (double)count;
        return PLAIT_OK;
    }
    char digits[64];
    snprintf(digits, sizeof digits, "%.*s", (int)strcspn(value, "ums"), value);
    for (size_t i = 0; i < PLAIT_COUNT(units); i++) {
        if (strcmp(value + strlen(digits), units[i].name) == 0 &&
            plait_parse_double(digits, samples) && *samples >= 0) {
            *samples =
                *samples * plait_fraction_to_double(self->description->rate) / units[i].per_second;
            return PLAIT_OK;
        }
    }
    return refuse(key, "samples or a time, such as 15 or 0.5ms", value);
}

/* Parses the value of `bit` (one bit) or `bits` (an inclusive range, read as a code), which must
 * lie within the sample type's width. It modifies `value`. */
static plait_status parse_bits(parsing *self, const char *key, char *value) {
    plait_dtype dtype = self->description->dtype;
    int64_t bits = plait_dtype_is_float(dtype)
                       ? MOST_BITS
                       : plait_min(8 * (int64_t)plait_dtype_size(dtype), MOST_BITS);
    bool several = strcmp(key, "bits") == 0;
    char *dash = several ? strchr(value, '-') : NULL;
    if (dash)
        *dash = '\0';
    int64_t first = 0, last = 0;
    if (!plait_parse_integer(value, &first) ||
        !plait_parse_integer(dash ? dash + 1 : value, &last) || first < 0 || last < first ||
        last >= bits)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s must be %s 0 to %" PRId64, key,
                          several ? "a range such as 0-7, within" : "from", bits - 1);
    select_bits(&self->line, several ? PLAIT_LINE_CODES : PLAIT_LINE_BIT,
                low_bits(last - first + 1), (int)first);
    return PLAIT_OK;
}

static plait_status parse_mask(parsing *self, const char *value) {
    char *end = NULL;
    int64_t mask = strtoll(value, &end, plait_starts_with(value, "0x") ? 16 : 10);
    if (*end || mask <= 0 || mask > low_bits(MOST_BITS))
        return refuse("mask", "a number such as 255 or 0xff", value);
    select_bits(&self->line, PLAIT_LINE_CODES, mask, 0);
    return PLAIT_OK;
}

static plait_status parse_selection(parsing *self, const char *key, char *value) {
    if (++self->selections > 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "give only one of bit, bits, mask and level");
    if (strcmp(key, "mask") == 0)
        return parse_mask(self, value);
    if (strcmp(key, "level") != 0)
        return parse_bits(self, key, value);
    self->line.kind = PLAIT_LINE_LEVEL;
    self->line.shift = 0;
    return plait_parse_double(value, &self->line.level) ? PLAIT_OK : refuse(key, "a number", value);
}

static plait_status parse_edges(const char *value, plait_edges *edges) {
    static const char *const names[] = {[PLAIT_EDGES_RISING] = "rising",
                                        [PLAIT_EDGES_FALLING] = "falling",
                                        [PLAIT_EDGES_BOTH] = "both"};
    for (*edges = PLAIT_EDGES_RISING; *edges <= PLAIT_EDGES_BOTH; ++*edges)
        if (strcmp(value, names[*edges]) == 0)
            return PLAIT_OK;
    return refuse("edge", "rising, falling or both", value);
}

/* Options that only a channel can have. */
static plait_status parse_channel_option(parsing *self, const char *key, char *value) {
    plait_line *line = &self->line;
    if (strcmp(key, "bit") == 0 || strcmp(key, "bits") == 0 || strcmp(key, "mask") == 0 ||
        strcmp(key, "level") == 0)
        return parse_selection(self, key, value);
    if (strcmp(key, "peak") == 0)
        return plait_parse_double(value, &line->peak) ? PLAIT_OK : refuse(key, "a number", value);
    if (strcmp(key, "initial") == 0) {
        line->initial = strcmp(value, "true") == 0;
        return line->initial || strcmp(value, "false") == 0 ? PLAIT_OK
                                                            : refuse(key, "true or false", value);
    }
    if (strcmp(key, "debounce") != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' is not an option: give bit, bits, mask, level, peak, edge, width, "
                          "tolerance, debounce, initial or name",
                          key);
    double samples = 0;
    PLAIT_TRY(parse_span(self, key, value, &samples));
    line->debounce = plait_max(llround(fmin(samples, INT32_MAX)), 1);
    return PLAIT_OK;
}

static plait_status parse_option(parsing *self, char *item) {
    const char *key = plait_cut_word(&item, "=");
    char *value = plait_cut_word(&item, "");
    if (!value || !*value)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' needs a value, as in bit=6", key);
    if (strcmp(key, "edge") == 0)
        return parse_edges(value, &self->line.edges);
    if (strcmp(key, "width") == 0)
        return parse_span(self, key, value, &self->width);
    if (strcmp(key, "tolerance") == 0)
        return parse_span(self, key, value, &self->tolerance);
    if (strcmp(key, "name") == 0) {
        self->name = value;
        return PLAIT_OK;
    }
    if (self->line.kind == PLAIT_LINE_STORED)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "stored events take only edge, width, tolerance and name");
    return parse_channel_option(self, key, value);
}

static plait_status find_channel(parsing *self, const char *source) {
    int *channels = NULL, count = 0;
    plait_status status = plait_channel_list_parse(source, self->description, &channels, &count);
    if (status == PLAIT_OK && count == 1)
        self->line = make_codes(self->description, channels[0]);
    plait_free(channels);
    if (status == PLAIT_OK && count != 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it names %d channels, and a line has one", count);
    return status;
}

/* Finds what `source` names. A channel takes precedence over the sync line and stored events. */
static plait_status find_source(parsing *self, char *source, const plait_events *stored) {
    plait_status status = find_channel(self, source);
    if (status != PLAIT_ERROR_ARGUMENT)
        return status;
    const char *unquoted = plait_unquote(source);
    self->name = unquoted ? unquoted : source;
    if (strcmp(self->name, PLAIT_SYNC_LINE) == 0) {
        PLAIT_TRY(find_sync(self->description, stored, &self->line));
        return self->line.channel >= 0
                   ? PLAIT_OK
                   : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                                "the recording has no sync line: name a channel");
    }
    self->line = plain_line;
    self->line.kind = PLAIT_LINE_STORED;
    self->line.stored = find_stored(stored, self->name);
    return self->line.stored ? PLAIT_OK : status;
}

/* A measured signal that is read as codes would give an event at almost every sample. */
static plait_status check_options(const parsing *self) {
    const plait_line *line = &self->line;
    const plait_channel *channel = plait_description_channel(self->description, line->channel);
    if (line->kind == PLAIT_LINE_CODES && self->selections == 0 &&
        channel->kind != PLAIT_CHANNEL_DIGITAL && *channel->unit)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the channel is analogue: give a level in %s, as in level=1.5",
                          channel->unit);
    if (!isnan(line->peak) && (line->kind != PLAIT_LINE_LEVEL || line->edges == PLAIT_EDGES_BOTH))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "peak needs a level, and one kind of edge");
    if (!isnan(self->tolerance) && !(self->width > 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "tolerance needs a width");
    return PLAIT_OK;
}

/* Parses one line's specification, a source followed by KEY=VALUE options, and appends the line. A
 * width and its tolerance become the shortest and longest pulse to accept. It modifies `rest`. */
static plait_status parse(plait_lines *lines, char *rest, const plait_description *description,
                          const plait_events *stored) {
    parsing self = {.description = description, .width = NAN, .tolerance = NAN};
    PLAIT_TRY(find_source(&self, plait_cut_item(&rest), stored));
    while (rest)
        PLAIT_TRY(parse_option(&self, plait_cut_item(&rest)));
    PLAIT_TRY(check_options(&self));
    if (self.width > 0) {
        /* Both ends count, whatever the rounding of a time, and so do the nearest whole lengths. */
        double tolerance = isnan(self.tolerance) ? USUAL_TOLERANCE * self.width : self.tolerance;
        self.line.shortest = fmin(self.width - tolerance - 1e-6, round(self.width));
        self.line.longest = fmax(self.width + tolerance + 1e-6, round(self.width));
    }
    return append(lines, self.line, self.name, description);
}

plait_status plait_lines_parse(plait_lines *lines, const char *spec,
                               const plait_description *description, const plait_events *stored) {
    char *copy = plait_copy_string(spec);
    plait_status status = copy ? parse(lines, copy, description, stored) : PLAIT_ERROR_MEMORY;
    plait_free(copy);
    return status == PLAIT_ERROR_ARGUMENT
               ? PLAIT_FAIL(status, "the line '%s': %s", spec, plait_last_error())
               : status;
}
