/* The keys of an output's .meta that give its gains. A channel's gain is range / maximum integer /
 * amplifier gain. A change of gain that is common to all channels goes into the range, and any
 * difference between channels into their amplifier gains. */
#include "formats/spikeglx/rewrite.h"

#include "base/error.h"
#include "base/number.h"

#include <math.h>

static const plait_spikeglx_group *group_of(const plait_rewriting *job, int channel) {
    return &job->stream.device->groups[job->stream.columns[channel].group];
}

static double change_of(const plait_rewriting *job, int channel) {
    return plait_rewriting_own(job, channel)->gain / plait_rewriting_stated(job, channel)->gain;
}

/* The factor for the range. It is taken from one channel: preferably one without an amplifier key
 * of its own, and then an electrode in use. */
static double find_common_change(const plait_rewriting *job) {
    double change = 1;
    for (int i = 0, best = -1; i < job->stream.channels; i++) {
        const plait_channel *own = plait_rewriting_own(job, i);
        int merit =
            2 * !group_of(job, i)->gain_key + (own->used && own->kind == PLAIT_CHANNEL_SIGNAL);
        if (group_of(job, i)->kind != PLAIT_CHANNEL_DIGITAL && merit > best) {
            best = merit;
            change = change_of(job, i);
        }
    }
    return change > 0 && isfinite(change) ? change : 1;
}

/* Multiplies a key's value. It writes no exponent, which IBL's reader cannot parse. */
static plait_status multiply(plait_meta *meta, const char *key, double factor) {
    const char *text = plait_meta_get(meta, key);
    double number = 0;
    if (factor == 1 || !text || !plait_parse_double(text, &number))
        return PLAIT_OK;
    number *= factor;
    double written = NAN;
    for (int decimals = 0; isfinite(number) && written != number; decimals++) {
        PLAIT_TRY(plait_meta_set(meta, key, "%.*f", decimals, number));
        if (!plait_parse_double(plait_meta_get(meta, key), &written))
            break;
    }
    return PLAIT_OK;
}

static plait_status rewrite_amplifiers(plait_rewriting *job, double common) {
    for (int i = 0; i < job->stream.channels; i++) {
        const plait_spikeglx_group *group = group_of(job, i);
        if (group->gain_key && (i == 0 || group != group_of(job, i - 1)))
            PLAIT_TRY(multiply(&job->source.meta, group->gain_key, common / change_of(job, i)));
    }
    return PLAIT_OK;
}

/* Appends a row or the header of ~imroTbl, with the amplifier's gain that a channel of the output
 * needs. Renumbered electrodes get it for both bands, since readers differ in which they take. */
static void append_amplified(plait_rewriting *job, const char *fields, int channel, double common) {
    int origin = plait_rewriting_origin(job, channel);
    int field = PLAIT_PROBE_AP_GAIN_FIELD + job->source.stream.columns[origin].group;
    double needed = plait_meta_field(fields, field) * common / change_of(job, channel);
    plait_text_append(&job->value, "(");
    double number = 0;
    for (int i = 0; *fields; i++) {
        const char *start = fields;
        plait_meta_next_field(&fields, &number);
        bool is_gain = i == PLAIT_PROBE_AP_GAIN_FIELD || i == PLAIT_PROBE_AP_GAIN_FIELD + 1;
        if (is_gain && (job->renumbered || i == field))
            plait_text_format(&job->value, "%c%.0f", *start, fmax(round(needed), 1));
        else
            plait_text_append_bytes(&job->value, start, (size_t)(fields - start));
    }
    plait_text_append(&job->value, ")");
}

/* Rewrites ~imroTbl in the output's order of electrodes, with new amplifier gains in its header or
 * rows, wherever the probe's family keeps them. `common` is the change of gain that the range
 * takes. */
static plait_status rewrite_imro(plait_rewriting *job, double common) {
    const plait_probe *probe = &job->source.probe;
    const plait_meta_table *imro = &probe->imro;
    if (probe->family && probe->family->gain_source == PLAIT_GAIN_IN_HEADER)
        append_amplified(job, imro->header, 0, common);
    else
        plait_text_format(&job->value, "(%s)", imro->header);
    bool in_rows = probe->family && probe->family->gain_source == PLAIT_GAIN_IN_ROWS;
    for (int row = 0, channel = 0; row < imro->row_count; row++) {
        const char *fields = imro->rows[job->reordered ? job->order[row] : row];
        bool saved = channel < job->electrodes && job->stream.columns[channel].index == row;
        if (in_rows && saved)
            append_amplified(job, fields, channel++, common);
        else if (in_rows &&
                 job->renumbered) /* neo and IBL's reader may use this row for another channel */
            append_amplified(job, fields, 0, change_of(job, 0));
        else
            plait_text_format(&job->value, "(%s)", fields);
    }
    return plait_rewriting_store(job, "imroTbl");
}

/* Newer files repeat the first row's gains, and keep a key for each band. */
static plait_status repeat_first_gains(plait_rewriting *job) {
    static const char *const keys[] = {"imChan0apGain", "imChan0lfGain"};
    plait_meta *meta = &job->source.meta;
    plait_meta_table imro = {0};
    plait_status status = plait_meta_table_read(meta, "imroTbl", &imro);
    bool in_rows = job->source.probe.family->gain_source == PLAIT_GAIN_IN_ROWS;
    for (int band = 0; status == PLAIT_OK && band <= PLAIT_SPIKEGLX_LF; band++) {
        double gain = plait_meta_field(in_rows ? imro.rows[0] : imro.header,
                                       PLAIT_PROBE_AP_GAIN_FIELD + band);
        if (plait_meta_get(meta, keys[band]) && gain > 0)
            status = plait_meta_set(meta, keys[band], "%.0f", gain);
    }
    plait_meta_table_release(&imro);
    return status;
}

plait_status plait_rewrite_gains(plait_rewriting *job) {
    const plait_spikeglx_device *device = job->stream.device;
    double common = find_common_change(job);
    PLAIT_TRY(multiply(&job->source.meta, device->range_key, common));
    PLAIT_TRY(multiply(&job->source.meta, device->minimum_key, common));
    if (!device->probe)
        return rewrite_amplifiers(job, common);
    const plait_probe *probe = &job->source.probe;
    if (job->electrodes == 0 || !probe->imro.header)
        return PLAIT_OK;
    PLAIT_TRY(rewrite_imro(job, common));
    bool adjustable = probe->family && probe->family->gain_source != PLAIT_GAIN_FIXED;
    return adjustable ? repeat_first_gains(job) : PLAIT_OK;
}
