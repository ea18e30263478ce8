/* Parsing the header, and what follows from it: the layout of a block, and each channel's scale. */
#include "formats/intan/intan.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/kinds.h"
#include "formats/metadata.h"
#include "recording/description.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define RHD_MAGIC 0xC6912702
#define RHS_MAGIC 0xD69127AC
#define NO_STRING 0xFFFFFFFF

/* Reads fields in order. After a failure, which it keeps, every field is zero. */
typedef struct parser {
    plait_intan *intan;
    plait_status status;
    bool rhs, has_dc;
    int64_t at;
    plait_range loaded; /* the bytes of the file that `window` holds */
    unsigned char window[16384];
} parser;

/* Consumes `count` bytes of the header through a buffered window, and returns them until the next
 * call. An error stays in `self->status` and gives zeros from then on, so callers can parse several
 * fields before they check. */
static const unsigned char *take(parser *self, int64_t count) {
    int64_t size = plait_file_size(self->intan->file);
    if (self->status == PLAIT_OK && self->at + count > size)
        self->status = PLAIT_FAIL(PLAIT_ERROR_DATA, "it ends within its header");
    if (self->status == PLAIT_OK && self->at + count > self->loaded.stop) {
        self->loaded =
            (plait_range){self->at, plait_min(self->at + (int64_t)sizeof self->window, size)};
        self->status = plait_file_read(self->intan->file, self->at, self->window,
                                       (size_t)(self->loaded.stop - self->at));
    }
    if (self->status != PLAIT_OK)
        return memset(self->window, 0, (size_t)count);
    self->at += count;
    return self->window + (self->at - count - self->loaded.start);
}

static int take_short(parser *self) {
    return (int16_t)plait_little_endian(take(self, 2), 2);
}

static double take_float(parser *self) {
    float value;
    memcpy(&value, take(self, sizeof value), sizeof value);
    return value;
}

static int64_t take_string_length(parser *self) {
    uint64_t length = plait_little_endian(take(self, 4), 4);
    return length == NO_STRING ? 0 : (int64_t)length;
}

static void skip_strings(parser *self, int count) {
    while (count-- > 0) {
        int64_t length = take_string_length(self);
        self->at += length;
    }
}

/* A name that does not fit is cut short. */
static void take_string(parser *self, char *string, size_t size) {
    int64_t length = take_string_length(self);
    if (length > (int64_t)sizeof self->window) {
        self->status = PLAIT_FAIL(PLAIT_ERROR_DATA, "a channel's name is too long");
        return;
    }
    const unsigned char *bytes = take(self, length);
    plait_text text = {0};
    if (self->status == PLAIT_OK)
        self->status = plait_text_convert(&text, "UTF-8", "UTF-16LE", bytes, (size_t)length);
    snprintf(string, size, "%s", plait_text_string(&text));
    plait_text_release(&text);
}

/* Appends a channel. No capacity is stored: the array grows whenever the count is 0 or a power of
 * two. */
static plait_status add_channel(plait_intan *intan, plait_intan_channel channel,
                                plait_intan_signal signal) {
    PLAIT_TRY(plait_metadata_check_channels(intan->count + 1));
    if ((intan->count & (intan->count - 1)) == 0) {
        plait_intan_channel *channels =
            plait_reallocate(intan->channels, 2 * (size_t)intan->count + 1, sizeof *channels);
        if (!channels)
            return PLAIT_ERROR_MEMORY;
        intan->channels = channels;
    }
    channel.signal = signal;
    intan->channels[intan->count++] = channel;
    intan->counts[signal]++;
    return PLAIT_OK;
}

/* The two formats number the types differently. */
static plait_status find_signal(bool rhs, int type, plait_intan_signal *signal) {
    static const plait_intan_signal signals[2][7] = {
        {PLAIT_INTAN_AMPLIFIER, PLAIT_INTAN_AUXILIARY, PLAIT_INTAN_SUPPLY, PLAIT_INTAN_ANALOG_IN,
         PLAIT_INTAN_DIGITAL_IN, PLAIT_INTAN_DIGITAL_OUT, PLAIT_INTAN_SIGNALS},
        {PLAIT_INTAN_AMPLIFIER, PLAIT_INTAN_SIGNALS, PLAIT_INTAN_SIGNALS, PLAIT_INTAN_ANALOG_IN,
         PLAIT_INTAN_ANALOG_OUT, PLAIT_INTAN_DIGITAL_IN, PLAIT_INTAN_DIGITAL_OUT}};
    *signal = type >= 0 && type < 7 ? signals[rhs][type] : PLAIT_INTAN_SIGNALS;
    if (*signal == PLAIT_INTAN_SIGNALS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "a channel has the unknown signal type %d", type);
    return PLAIT_OK;
}

/* Parses one channel's entry, and adds the channel if it is enabled. An amplifier channel also
 * implies a DC channel, if those were saved, and in an RHS file a stimulus channel. */
static plait_status parse_channel(parser *self) {
    plait_intan_channel channel = {0};
    take_string(self, channel.native_name, sizeof channel.native_name);
    take_string(self, channel.name, sizeof channel.name);
    channel.bit = take_short(self);
    take(self, 2); /* the order on the screen */
    int type = take_short(self), enabled = take_short(self);
    take(self, self->rhs ? 22 : 20); /* wiring, the spike scope's settings, and the impedance */
    if (self->status != PLAIT_OK || !enabled)
        return self->status;
    plait_intan_signal signal;
    PLAIT_TRY(find_signal(self->rhs, type, &signal));
    if (plait_intan_is_digital(signal) && (channel.bit < 0 || channel.bit > 15))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has a digital line %d, and they are from 0 to 15",
                          channel.bit);
    if (signal == PLAIT_INTAN_AMPLIFIER && self->has_dc)
        PLAIT_TRY(add_channel(self->intan, channel, PLAIT_INTAN_DC));
    if (signal == PLAIT_INTAN_AMPLIFIER && self->rhs)
        PLAIT_TRY(add_channel(self->intan, channel, PLAIT_INTAN_STIMULUS));
    return add_channel(self->intan, channel, signal);
}

static plait_status parse_groups(parser *self) {
    for (int groups = take_short(self); groups > 0; groups--) {
        skip_strings(self, 2);
        int enabled = take_short(self), channels = take_short(self);
        take(self, 2); /* how many of them are amplifiers */
        for (int i = 0; enabled && i < channels; i++)
            PLAIT_TRY(parse_channel(self));
    }
    return self->status;
}

static void parse_rhs_settings(parser *self) {
    take(self, 48); /* filters, the impedance test and recovery after a stimulus */
    self->intan->stimulus_step = take_float(self);
    take(self, 8);
    skip_strings(self, 3); /* notes */
    self->has_dc = take_short(self) != 0;
    self->intan->board_mode = take_short(self);
    skip_strings(self, 1); /* the reference */
}

static plait_status parse_rhd_settings(parser *self, int major, int minor) {
    take(self, 36);        /* filters and the impedance test */
    skip_strings(self, 3); /* notes */
    int sensors = major > 1 || minor >= 1 ? take_short(self) : 0;
    self->intan->board_mode = major > 1 || minor >= 3 ? take_short(self) : 0;
    skip_strings(self, major > 1); /* the reference */
    for (int i = 0; i < sensors; i++) {
        plait_intan_channel channel = {0};
        snprintf(channel.name, sizeof channel.name, "TEMP%d", i + 1);
        PLAIT_TRY(add_channel(self->intan, channel, PLAIT_INTAN_TEMPERATURE));
    }
    return PLAIT_OK;
}

/* Parses an RHD or RHS header, and derives the size and number of the data blocks. Digital outputs
 * come last in a block, so the block ends where they do. */
static plait_status parse(parser *self) {
    plait_intan *intan = self->intan;
    uint64_t magic = plait_little_endian(take(self, 4), 4);
    int major = take_short(self), minor = take_short(self);
    double hertz = take_float(self);
    PLAIT_TRY(self->status);
    if (magic != RHD_MAGIC && magic != RHS_MAGIC)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it does not start as an Intan RHD or RHS file does");
    if (major < 1 || major > 3)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it has version %d.%d of Intan's format, and only 1 to 3 are read", major,
                          minor);
    /* One of the recorder's rates is a third of 10 kHz, which a float cannot hold. */
    if (fabs(3 * hertz - 10000) < 0.1)
        intan->rate = (plait_fraction){10000, 3};
    else
        PLAIT_TRY(plait_metadata_rate(hertz, &intan->rate));
    self->rhs = magic == RHS_MAGIC;
    if (self->rhs)
        parse_rhs_settings(self);
    else
        PLAIT_TRY(parse_rhd_settings(self, major, minor));
    PLAIT_TRY(parse_groups(self));
    PLAIT_TRY(plait_metadata_check_channels(intan->count));
    intan->header_bytes = self->at;
    intan->block_frames = self->rhs || major > 1 ? 128 : 60;
    plait_packet_run last = plait_intan_locate(intan, PLAIT_INTAN_DIGITAL_OUT);
    intan->block_bytes = last.skip + last.channels * last.packet_frames * (int64_t)sizeof(int16_t);
    intan->blocks = (plait_file_size(intan->file) - intan->header_bytes) / intan->block_bytes;
    return PLAIT_OK;
}

plait_status plait_intan_open(const char *path, plait_intan *intan) {
    PLAIT_TRY(plait_file_open(path, &intan->file));
    return plait_metadata_wrap_error(parse(&(parser){.intan = intan}), path);
}

void plait_intan_release(plait_intan *intan) {
    plait_file_close(intan->file);
    plait_free(intan->channels);
    *intan = (plait_intan){0};
}

bool plait_intan_are_alike(const plait_intan *a, const plait_intan *b) {
    bool alike = a->rate.numerator == b->rate.numerator &&
                 a->rate.denominator == b->rate.denominator && a->board_mode == b->board_mode &&
                 a->stimulus_step == b->stimulus_step && a->block_frames == b->block_frames &&
                 a->count == b->count;
    for (int i = 0; alike && i < a->count; i++)
        alike = a->channels[i].signal == b->channels[i].signal &&
                strcmp(a->channels[i].native_name, b->channels[i].native_name) == 0;
    return alike;
}

int plait_intan_width(const plait_intan *intan, plait_intan_signal signal) {
    return plait_intan_is_digital(signal) ? intan->counts[signal] > 0 : intan->counts[signal];
}

int64_t plait_intan_divisor(const plait_intan *intan, plait_intan_signal signal) {
    if (signal == PLAIT_INTAN_SUPPLY || signal == PLAIT_INTAN_TEMPERATURE)
        return intan->block_frames;
    return signal == PLAIT_INTAN_AUXILIARY ? 4 : 1;
}

static plait_sample_coding find_coding(plait_intan_signal signal) {
    if (signal == PLAIT_INTAN_STIMULUS)
        return PLAIT_SAMPLE_SIGN_MAGNITUDE;
    bool as_stored = signal == PLAIT_INTAN_DC || signal == PLAIT_INTAN_TEMPERATURE ||
                     plait_intan_is_digital(signal);
    return as_stored ? PLAIT_SAMPLE_SIGNED : PLAIT_SAMPLE_UNSIGNED;
}

plait_packet_run plait_intan_locate(const plait_intan *intan, plait_intan_signal signal) {
    int64_t skip = intan->block_frames * (int64_t)sizeof(int32_t); /* the samples' numbers */
    for (plait_intan_signal earlier = 0; earlier < signal; earlier++)
        skip += intan->block_frames / plait_intan_divisor(intan, earlier) *
                plait_intan_width(intan, earlier) * (int64_t)sizeof(int16_t);
    return (plait_packet_run){.channels = plait_intan_width(intan, signal),
                              .offset = intan->header_bytes,
                              .packet_bytes = intan->block_bytes,
                              .packet_frames =
                                  intan->block_frames / plait_intan_divisor(intan, signal),
                              .skip = skip,
                              .coding = find_coding(signal)};
}

/* Of the int16 that a signal is read as. */
typedef struct scale {
    double gain;
    const char *unit;
    int zero;        /* the number that stands for 0 */
    int least, most; /* that the converter gives; both 0 if it has no such limits */
} scale;

/* Looks up the gain, unit, zero and range of a kind of signal. Two kinds depend on the header: the
 * stimulus on its step size, and the analogue inputs on the board mode. */
static plait_status find_scale(const plait_intan *intan, plait_intan_signal signal, scale *found) {
    static const scale scales[PLAIT_INTAN_SIGNALS] = {
        [PLAIT_INTAN_AMPLIFIER] = {0.195, "uV", 0, INT16_MIN, INT16_MAX},
        [PLAIT_INTAN_DC] = {-19230, "uV", 512, 0, 1023}, /* this amplifier inverts */
        [PLAIT_INTAN_STIMULUS] = {1, "uA", 0, 0, 0},
        [PLAIT_INTAN_AUXILIARY] = {37.4, "uV", INT16_MIN, INT16_MIN, INT16_MAX},
        [PLAIT_INTAN_SUPPLY] = {74.8, "uV", INT16_MIN, INT16_MIN, INT16_MAX},
        [PLAIT_INTAN_TEMPERATURE] = {0.01, "degC", 0, 0, 0},
        [PLAIT_INTAN_ANALOG_IN] = {312.5, "uV", 0, INT16_MIN, INT16_MAX},
        [PLAIT_INTAN_ANALOG_OUT] = {312.5, "uV", 0, INT16_MIN, INT16_MAX},
        [PLAIT_INTAN_DIGITAL_IN] = {1, "", 0, 0, 0},
        [PLAIT_INTAN_DIGITAL_OUT] = {1, "", 0, 0, 0}};
    *found = scales[signal];
    if (signal == PLAIT_INTAN_STIMULUS)
        found->gain = round(intan->stimulus_step * 1e9) / 1e3; /* steps are whole nanoamperes */
    bool controller = intan->board_mode == 13 || intan->stimulus_step != 0;
    if (signal != PLAIT_INTAN_ANALOG_IN || controller)
        return PLAIT_OK;
    if (intan->board_mode != 0 && intan->board_mode != 1)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "the scale of the analogue inputs in board mode %d is not known",
                          intan->board_mode);
    found->gain = intan->board_mode == 0 ? 50.354 : 152.59;
    found->zero = intan->board_mode == 0 ? INT16_MIN : 0;
    return PLAIT_OK;
}

plait_status plait_intan_describe(const plait_intan *intan, const plait_intan_channel *source,
                                  plait_description *description, int index) {
    plait_intan_signal signal = source->signal;
    scale found;
    PLAIT_TRY(find_scale(intan, signal, &found));
    plait_channel channel = *plait_description_channel(description, index);
    channel.name = *source->name ? source->name : source->native_name;
    channel.kind = signal == PLAIT_INTAN_AMPLIFIER ? plait_analogue_kind_from_name(channel.name)
                                                   : PLAIT_CHANNEL_AUX;
    if (plait_intan_is_digital(signal)) {
        channel.name = signal == PLAIT_INTAN_DIGITAL_IN ? "DIGITAL-IN" : "DIGITAL-OUT";
        channel.kind = PLAIT_CHANNEL_DIGITAL;
    }
    channel.gain = found.gain;
    channel.offset = found.zero ? -found.zero * found.gain : 0;
    channel.unit = found.unit;
    plait_channel_set_full_scale(&channel, found.least, found.most);
    return plait_description_set_channel(description, index, &channel);
}
