#include "formats/spikeglx/probe.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    AP_RATE = 30000,
    LF_RATE = 2500
};

static int find_type(const plait_probe *probe) {
    const char *stated = plait_meta_get(probe->meta, "imDatPrb_type");
    if (!stated && plait_meta_get(probe->meta, "imProbeOpt"))
        return PLAIT_PROBE_3A;
    double type = plait_meta_field(stated ? stated : probe->imro.header, 0);
    return plait_meta_is_index(type, INT_MAX) ? (int)type : PLAIT_PROBE_UNNAMED;
}

static void identify(plait_probe *probe) {
    static const plait_probe_family stated = {.gain_source = PLAIT_GAIN_FIXED};
    int type = probe->type = find_type(probe);
    const plait_probe_part *first = plait_probe_find_type(type == PLAIT_PROBE_3A ? 0 : type);
    const char *number = plait_meta_get(probe->meta, "imDatPrb_pn");
    /* Files without a part number date from when each type had only one electrode layout. */
    probe->part = number && *number ? plait_probe_find_part(number) : first;
    if (first || probe->part)
        probe->family = (first ? first : probe->part)->family;
    else if (probe->stream->acquired[PLAIT_SPIKEGLX_LF] == 0 &&
             plait_meta_get(probe->meta, "imChan0apGain") &&
             plait_meta_get(probe->meta, "imMaxInt"))
        probe->family = &stated; /* a newer probe of one band, whose file gives its whole scale */
}

static int default_cycle(const plait_probe_family *family, int index) {
    if (!family || family->cycles == 0)
        return -1;
    if (family->order)
        return index < family->order_count ? family->order[index] : -1;
    return index / 2 % family->cycles;
}

/* Finds each channel's ADC cycle. A row of ~muxTbl lists the channels sampled in one cycle. */
static void find_cycles(plait_probe *probe, const plait_meta_table *mux) {
    probe->cycle_count = mux->row_count  ? mux->row_count
                         : probe->family ? probe->family->cycles
                                         : 0;
    for (int index = 0; index < probe->acquired; index++)
        probe->cycles[index] = mux->row_count ? -1 : default_cycle(probe->family, index);
    for (int row = 0; row < mux->row_count; row++) {
        double index = 0;
        for (const char *fields = mux->rows[row]; plait_meta_next_field(&fields, &index);)
            if (plait_meta_is_index(index, probe->acquired))
                probe->cycles[(int)index] = row;
    }
}

plait_status plait_probe_read(const plait_meta *meta, const plait_spikeglx_stream *stream,
                              plait_probe *probe) {
    probe->meta = meta;
    probe->stream = stream;
    probe->acquired =
        (int)plait_max(stream->acquired[PLAIT_SPIKEGLX_AP], stream->acquired[PLAIT_SPIKEGLX_LF]);
    probe->saved = stream->saved[PLAIT_SPIKEGLX_AP] + stream->saved[PLAIT_SPIKEGLX_LF];
    PLAIT_TRY(plait_meta_table_read(meta, "imroTbl", &probe->imro));
    identify(probe);

    plait_meta_table mux = {0};
    probe->cycles = plait_allocate((size_t)probe->acquired, sizeof *probe->cycles);
    plait_status status =
        probe->cycles ? plait_meta_table_read(meta, "muxTbl", &mux) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        find_cycles(probe, &mux);
    plait_meta_table_release(&mux);
    return status;
}

void plait_probe_release(plait_probe *probe) {
    plait_meta_table_release(&probe->imro);
    plait_free(probe->cycles);
}

/* Finds a channel's amplifier gain. By probe family, it is either fixed (unless imChan0apGain
 * states it), or in the header or the channel's row of ~imroTbl, where the LF gain follows the AP
 * gain. */
static plait_status find_amplification(const plait_probe *probe, plait_spikeglx_column column,
                                       double *amplification) {
    if (probe->family->gain_source == PLAIT_GAIN_FIXED) {
        *amplification = probe->family->fixed_gain;
        if (!plait_meta_get(probe->meta, "imChan0apGain"))
            return PLAIT_OK;
        return plait_meta_positive(probe->meta, "imChan0apGain", amplification);
    }
    const char *fields = probe->imro.header;
    if (probe->family->gain_source == PLAIT_GAIN_IN_ROWS)
        fields = column.index < probe->imro.row_count ? probe->imro.rows[column.index] : NULL;
    *amplification = plait_meta_field(fields, PLAIT_PROBE_AP_GAIN_FIELD + column.group);
    if (!(*amplification > 0))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its ~imroTbl gives no gain for channel %d",
                          column.index);
    return PLAIT_OK;
}

/* Sets each electrode's microvolts per count: range / maximum integer / amplifier gain. A processed
 * file gets no full scale, since its values may exceed that integer. */
static plait_status set_gains(const plait_probe *probe, plait_channel *channels) {
    const plait_meta *meta = probe->meta;
    double range = 0, max_int = probe->family->max_int;
    PLAIT_TRY(plait_meta_positive(meta, probe->stream->device->range_key, &range));
    if (plait_meta_get(meta, probe->stream->device->max_int_key))
        PLAIT_TRY(plait_meta_positive(meta, probe->stream->device->max_int_key, &max_int));
    for (int i = 0; i < probe->saved; i++) {
        double amplification = 0;
        PLAIT_TRY(find_amplification(probe, probe->stream->columns[i], &amplification));
        channels[i].gain = range * 1e6 / max_int / amplification;
        channels[i].unit = "uV";
        if (!plait_meta_get(meta, PLAIT_SPIKEGLX_PROCESSED))
            plait_channel_set_full_scale(&channels[i], -max_int, max_int);
    }
    return PLAIT_OK;
}

/* Whether this CatGT command line corrected the ADC shifts. From version 2.2 that is the default.
 * Older versions, recognised by their filter options, needed -tshift. */
static bool catgt_shifts(const char *command) {
    static const char *const old_options[] = {"-aphipass", "-aplopass", "-lfhipass", "-lflopass"};
    for (size_t i = 0; i < PLAIT_COUNT(old_options); i++)
        if (strstr(command, old_options[i]))
            return strstr(command, " -tshift") != NULL;
    return !strstr(command, "-no_tshift");
}

/* CatGT leaves no trace but its command lines. A second pass (supercat) only joins the outputs of
 * first passes, so its line is consulted only if theirs are gone. */
bool plait_probe_is_shifted(const plait_meta *meta) {
    bool first_pass = false, shifted = false, joined = false;
    for (size_t i = 0; i < meta->count; i++) {
        const char *command = meta->entries[i].value;
        char start[sizeof "catGTCmdline"];
        snprintf(start, sizeof start, "%.*s", (int)sizeof start - 1, meta->entries[i].key);
        if (!plait_equal_ignoring_case(start, "catGTCmdline"))
            continue;
        bool second_pass = strstr(command, "-supercat=") != NULL;
        first_pass |= !second_pass;
        *(second_pass ? &joined : &shifted) |= catgt_shifts(command);
    }
    return plait_meta_get(meta, PLAIT_SPIKEGLX_SHIFTED) || (first_pass ? shifted : joined);
}

/* The number of ADC cycles in one sample period of this file. */
static double cycles_per_sample(const plait_probe *probe, int group, double rate) {
    bool has_lf = probe->family ? probe->family->gain_source != PLAIT_GAIN_FIXED
                                : probe->stream->acquired[PLAIT_SPIKEGLX_LF] > 0;
    const char *band = plait_meta_get(probe->meta, PLAIT_SPIKEGLX_ACQUIRED_BAND);
    bool lf = has_lf && (band ? strcmp(band, "lf") == 0 : group == PLAIT_SPIKEGLX_LF);
    /* Each AP frame has one more ADC cycle, which samples the LF band. */
    int cycles = probe->cycle_count + (has_lf && !lf);
    /* A calibrated rate is well within 1% of the nominal one; any other rate was resampled. */
    double ratio = rate / (lf ? LF_RATE : AP_RATE);
    return fabs(ratio - 1) < 0.01 ? cycles : cycles / ratio;
}

static plait_status set_shifts(const plait_probe *probe, plait_channel *channels) {
    double rate = 0;
    PLAIT_TRY(plait_meta_positive(probe->meta, probe->stream->device->rate_key, &rate));
    for (int i = 0; i < probe->saved; i++) {
        plait_spikeglx_column column = probe->stream->columns[i];
        if (probe->cycles[column.index] < 0)
            return plait_meta_refuse(probe->meta, "muxTbl", "does not list every channel");
        channels[i].shift =
            probe->cycles[column.index] / cycles_per_sample(probe, column.group, rate);
    }
    return PLAIT_OK;
}

plait_status plait_probe_describe(const plait_probe *probe, const char *name,
                                  plait_observer observer, plait_channel *channels) {
    if (probe->saved == 0)
        return PLAIT_OK;
    const char *type = plait_meta_get(probe->meta, "imDatPrb_type");
    if (probe->family)
        PLAIT_TRY(set_gains(probe, channels));
    else
        plait_observer_warn(observer,
                            "'%s' is from a probe of unknown type (imDatPrb_type=%s), so its gain "
                            "is unknown: values are in counts, not microvolts",
                            name, type ? type : "");
    bool shifted = plait_probe_is_shifted(probe->meta);
    if (!shifted && probe->cycle_count > 0)
        PLAIT_TRY(set_shifts(probe, channels));
    else if (!shifted)
        plait_observer_warn(
            observer, "'%s' does not tell when each channel was sampled: shifts are left at 0",
            name);
    return plait_probe_place(probe, name, observer, channels);
}
