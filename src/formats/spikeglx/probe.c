#include "formats/spikeglx/probe.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/observer.h"

#include <limits.h>

enum {
    AP_GAIN_FIELD = 3, /* the LF gain is next */
    FULL_RATE = 30000
};

static const plait_probe_family one = {PLAIT_GAIN_IN_ROWS, 0, 512, 12},
                                one_passive = {PLAIT_GAIN_IN_ROWS, 0, 512, 0},
                                one_switchable = {PLAIT_GAIN_IN_HEADER, 0, 512, 12},
                                two_early = {PLAIT_GAIN_FIXED, 80, 8192, 16},
                                two = {PLAIT_GAIN_FIXED, 100, 2048, 16},
                                three = {PLAIT_GAIN_FIXED, 100, 2048, 0};

static const plait_probe_family *find_family(int type) {
    static const struct {
        int type;
        const plait_probe_family *family;
    } types[] = {
        {PLAIT_PROBE_3A, &one},
        {0, &one},
        {1020, &one},
        {1030, &one},
        {1100, &one},
        {1120, &one},
        {1121, &one},
        {1122, &one},
        {1123, &one},
        {1300, &one},
        {1110, &one_switchable},
        {1200, &one_passive},
        {21, &two_early},
        {24, &two_early},
        {2003, &two},
        {2013, &two},
        {2020, &two},
        {3010, &three},
        {3020, &three},
        {3022, &three},
    };
    for (size_t i = 0; i < PLAIT_COUNT(types); i++)
        if (types[i].type == type)
            return types[i].family;
    return NULL;
}

static int find_type(const plait_probe *probe) {
    const char *stated = plait_meta_get(probe->meta, "imDatPrb_type");
    if (!stated && plait_meta_get(probe->meta, "imProbeOpt"))
        return PLAIT_PROBE_3A;
    double type = plait_meta_field(stated ? stated : probe->imro.header, 0);
    return plait_meta_is_index(type, INT_MAX) ? (int)type : PLAIT_PROBE_UNNAMED;
}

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
    *amplification = plait_meta_field(fields, AP_GAIN_FIELD + column.group);
    if (!(*amplification > 0))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its ~imroTbl gives no gain for channel %d",
                          column.index);
    return PLAIT_OK;
}

static plait_status set_gains(const plait_probe *probe) {
    const plait_meta *meta = probe->meta;
    if (!probe->family) {
        const char *type = plait_meta_get(meta, "imDatPrb_type");
        plait_observer_warn(probe->observer,
                            "'%s' is from a probe of unknown type (imDatPrb_type=%s), so its gain "
                            "is unknown: values are in counts, not microvolts",
                            probe->name, type ? type : "");
        return PLAIT_OK;
    }
    double range = 0, max_int = probe->family->max_int;
    PLAIT_TRY(plait_meta_positive(meta, probe->stream->device->range_key, &range));
    if (plait_meta_get(meta, probe->stream->device->max_int_key))
        PLAIT_TRY(plait_meta_positive(meta, probe->stream->device->max_int_key, &max_int));
    for (int i = 0; i < probe->saved; i++) {
        double amplification = 0;
        PLAIT_TRY(find_amplification(probe, probe->stream->columns[i], &amplification));
        probe->channels[i].gain = range * 1e6 / max_int / amplification;
        probe->channels[i].unit = "uV";
    }
    return PLAIT_OK;
}

/* Gives each acquired electrode's turn at its ADC. A row of the table lists those of one turn. */
static plait_status read_turns(const plait_probe *probe, const plait_meta_table *mux, int *turns) {
    for (int index = 0; index < probe->acquired; index++)
        turns[index] = mux->row_count ? -1 : index / 2 % probe->family->adc_channels;
    for (int row = 0; row < mux->row_count; row++) {
        double index = 0;
        for (const char *fields = mux->rows[row]; plait_meta_next_field(&fields, &index);)
            if (plait_meta_is_index(index, probe->acquired))
                turns[(int)index] = row;
    }
    for (int i = 0; i < probe->saved; i++)
        if (turns[probe->stream->columns[i].index] < 0)
            return plait_meta_refuse(probe->meta, "muxTbl", "does not list every channel");
    return PLAIT_OK;
}

static plait_status apply_turns(const plait_probe *probe, const int *turns, int turn_count) {
    bool has_lf = probe->family ? probe->family->gain_source != PLAIT_GAIN_FIXED
                                : probe->stream->acquired[PLAIT_SPIKEGLX_LF] > 0;
    double rate = 0;
    PLAIT_TRY(plait_meta_positive(probe->meta, probe->stream->device->rate_key, &rate));
    for (int i = 0; i < probe->saved; i++) {
        plait_spikeglx_column column = probe->stream->columns[i];
        bool lf = column.group == PLAIT_SPIKEGLX_LF;
        /* An ADC spends one more turn of each AP frame on the LF band. */
        double shift = (double)turns[column.index] / (turn_count + (has_lf && !lf));
        /* The LF file of a probe without that band was decimated from the full rate. */
        probe->channels[i].shift = lf && !has_lf ? shift * rate / FULL_RATE : shift;
    }
    return PLAIT_OK;
}

static plait_status set_shifts(const plait_probe *probe) {
    plait_meta_table mux = {0};
    int *turns = plait_allocate((size_t)probe->acquired, sizeof *turns);
    plait_status status =
        turns ? plait_meta_table_read(probe->meta, "muxTbl", &mux) : PLAIT_ERROR_MEMORY;
    int turn_count = mux.row_count   ? mux.row_count
                     : probe->family ? probe->family->adc_channels
                                     : 0;
    /* Splitting a file by shank renumbers its channels, and leaves this key. */
    bool known = turn_count > 0 && !plait_meta_get(probe->meta, "snsSaveChanSubset_orig");
    if (status == PLAIT_OK && !known)
        plait_observer_warn(
            probe->observer,
            "'%s' does not tell when each channel was sampled: shifts are left at 0", probe->name);
    if (status == PLAIT_OK && known)
        status = read_turns(probe, &mux, turns);
    if (status == PLAIT_OK && known)
        status = apply_turns(probe, turns, turn_count);
    plait_meta_table_release(&mux);
    plait_free(turns);
    return status;
}

static plait_status describe(plait_probe *probe) {
    PLAIT_TRY(plait_meta_table_read(probe->meta, "imroTbl", &probe->imro));
    probe->type = find_type(probe);
    probe->family = find_family(probe->type);
    PLAIT_TRY(set_gains(probe));
    PLAIT_TRY(set_shifts(probe));
    return plait_probe_place(probe);
}

plait_status plait_probe_describe(const plait_meta *meta, const plait_spikeglx_stream *stream,
                                  const char *name, plait_observer observer,
                                  plait_channel *channels) {
    plait_probe probe = {
        .meta = meta,
        .stream = stream,
        .name = name,
        .observer = observer,
        .acquired = (int)plait_max(stream->acquired[PLAIT_SPIKEGLX_AP],
                                   stream->acquired[PLAIT_SPIKEGLX_LF]),
        .saved = stream->saved[PLAIT_SPIKEGLX_AP] + stream->saved[PLAIT_SPIKEGLX_LF],
        .channels = channels,
    };
    plait_status status = probe.saved > 0 ? describe(&probe) : PLAIT_OK;
    plait_meta_table_release(&probe.imro);
    return status;
}
