/* The keys of an output's .meta that say which channels it has, and where they are. */
#include "formats/spikeglx/rewrite.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"

#include <math.h>
#include <string.h>

static plait_spikeglx_column source_column(const plait_rewriting *job, int channel) {
    return job->source.stream.columns[plait_rewriting_origin(job, channel)];
}

/* neo and IBL's reader take a channel's gain from the row of ~imroTbl that has the number of its
 * column, which is its own row only if every earlier channel was saved. */
static bool gains_would_be_misread(const plait_rewriting *job) {
    const plait_probe *probe = &job->source.probe;
    if (!probe->family || probe->family->gain_source != PLAIT_GAIN_IN_ROWS)
        return false;
    for (int i = 0; i < job->electrodes && i < probe->imro.row_count; i++) {
        plait_spikeglx_column column = source_column(job, i);
        int field = PLAIT_PROBE_AP_GAIN_FIELD + column.group;
        if (plait_meta_field(probe->imro.rows[i], field) !=
            plait_meta_field(probe->imro.rows[column.index], field))
            return true;
    }
    return false;
}

/* Reordering needs a single saved band, and a row of ~imroTbl for each electrode. */
static bool can_reorder(const plait_rewriting *job) {
    const plait_spikeglx_source *source = &job->source;
    return source->stream.device->probe && source->probe.imro.row_count == source->probe.acquired &&
           (!source->stream.saved[PLAIT_SPIKEGLX_AP] || !source->stream.saved[PLAIT_SPIKEGLX_LF]);
}

/* Orders the rows of the electrode tables: if `reordered`, the output's electrodes come first. Sets
 * `*repeated` if one occurs twice. */
static plait_status order_rows(plait_rewriting *job, bool *repeated) {
    int acquired = job->source.probe.acquired, count = 0;
    bool *taken = plait_allocate((size_t)acquired, sizeof *taken);
    job->order = plait_allocate((size_t)acquired, sizeof *job->order);
    plait_status status = taken && job->order ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int i = 0; status == PLAIT_OK && job->reordered && i < job->electrodes; i++) {
        int index = source_column(job, i).index;
        if (!taken[index])
            job->order[count++] = index;
        *repeated |= taken[index];
        taken[index] = true;
    }
    for (int index = 0; status == PLAIT_OK && index < acquired; index++)
        if (!taken[index])
            job->order[count++] = index;
    plait_free(taken);
    return status;
}

/* Gives each output channel its group, its index in the group and its index among all acquired
 * channels, and counts the saved channels of each group. Renumbered electrodes all move to `band`;
 * reordered ones are indexed in the output's order. */
static void number_columns(plait_rewriting *job, int band) {
    plait_spikeglx_stream *stream = &job->stream;
    memcpy(stream->acquired, job->source.stream.acquired, sizeof stream->acquired);
    if (job->renumbered) {
        stream->acquired[PLAIT_SPIKEGLX_AP] = stream->acquired[PLAIT_SPIKEGLX_LF] = 0;
        stream->acquired[band] = job->source.probe.acquired;
    }
    for (int i = 0; i < stream->channels; i++) {
        plait_spikeglx_column column = source_column(job, i);
        if (i < job->electrodes && job->renumbered)
            column.group = band;
        if (i < job->electrodes && job->reordered)
            column.index = i;
        column.acquired = column.index;
        for (int group = 0; group < column.group; group++)
            column.acquired += stream->acquired[group];
        stream->columns[i] = column;
        stream->saved[column.group]++;
    }
}

plait_status plait_rewriting_lay_out(plait_rewriting *job, int band, const char **reason) {
    plait_spikeglx_stream *stream = &job->stream;
    stream->device = job->source.stream.device;
    stream->channels = job->description->channels;
    stream->columns = plait_allocate((size_t)stream->channels, sizeof *stream->columns);
    if (!stream->columns)
        return PLAIT_ERROR_MEMORY;
    while (job->electrodes < stream->channels &&
           stream->device->groups[source_column(job, job->electrodes).group].kind ==
               PLAIT_CHANNEL_SIGNAL)
        job->electrodes++;
    bool shuffled = false, unlisted = false;
    for (int i = 1; i < job->electrodes; i++)
        shuffled |= source_column(job, i).acquired <= source_column(job, i - 1).acquired;
    job->renumbered = band >= 0;
    job->reordered = can_reorder(job) && (shuffled || gains_would_be_misread(job));
    PLAIT_TRY(order_rows(job, &unlisted));
    number_columns(job, band);
    for (int i = 1; i < stream->channels; i++)
        unlisted |= stream->columns[i].acquired <= stream->columns[i - 1].acquired;
    *reason = unlisted ? "a .meta cannot list its channels in this order" : NULL;
    return PLAIT_OK;
}

static void append_counts(plait_rewriting *job, const int *counts) {
    for (int group = 0; group < PLAIT_SPIKEGLX_GROUPS && job->stream.device->groups[group].prefix;
         group++)
        plait_text_format(&job->value, "%s%d", group ? "," : "", counts[group]);
}

static plait_status rewrite_counts(plait_rewriting *job) {
    append_counts(job, job->stream.acquired);
    PLAIT_TRY(plait_rewriting_store(job, job->stream.device->acquired_key));
    append_counts(job, job->stream.saved);
    PLAIT_TRY(plait_rewriting_store(job, job->stream.device->saved_key));
    return plait_meta_set(&job->source.meta, "nSavedChans", "%d", job->stream.channels);
}

static plait_status rewrite_subset(plait_rewriting *job) {
    const plait_spikeglx_column *columns = job->stream.columns;
    for (int i = 0, run = 0; i < job->stream.channels; i += run) {
        int first = columns[i].acquired;
        run = 1;
        while (i + run < job->stream.channels && columns[i + run].acquired == first + run)
            run++;
        plait_text_format(&job->value, "%s%d", i ? "," : "", first);
        if (run > 1)
            plait_text_format(&job->value, ":%d", first + run - 1);
    }
    return plait_rewriting_store(job, "snsSaveChanSubset");
}

/* Keeps a map's rows for the output's channels. A map that does not have exactly `rows` rows is
 * useless, and keeps only its header. If `flagged`, each row ends in a USED flag, which is
 * updated. */
static plait_status filter_map(plait_rewriting *job, const char *key, int rows, bool flagged) {
    plait_meta_table map = {0};
    plait_status status = plait_meta_table_read(&job->source.meta, key, &map);
    if (status == PLAIT_OK && map.header) {
        plait_text_format(&job->value, "(%s)", map.header);
        for (int i = 0; map.row_count == rows && i < job->stream.channels; i++) {
            if (plait_rewriting_origin(job, i) >= rows)
                continue;
            const char *row = map.rows[plait_rewriting_origin(job, i)], *flag = strrchr(row, ':');
            bool used = plait_rewriting_own(job, i)->used;
            if (flagged && flag && (job->reordered || used != plait_rewriting_stated(job, i)->used))
                plait_text_format(&job->value, "(%.*s:%d)", (int)(flag - row), row, used);
            else
                plait_text_format(&job->value, "(%s)", row);
        }
        status = plait_rewriting_store(job, key);
    }
    plait_meta_table_release(&map);
    return status;
}

/* Rows are NAME;ACQUIRED:DISPLAYED. A name keeps its number, and takes the prefix of its band. */
static plait_status write_channel_map(plait_rewriting *job) {
    const plait_spikeglx_group *groups = job->stream.device->groups;
    plait_text_append(&job->value, "(");
    append_counts(job, job->stream.acquired);
    plait_text_append(&job->value, ")");
    for (int i = 0; i < job->stream.channels; i++) {
        plait_spikeglx_column column = job->stream.columns[i];
        const char *name = plait_rewriting_stated(job, i)->name;
        plait_text_format(&job->value, "(%s%s;%d:%d)", groups[column.group].prefix,
                          name + strcspn(name, "0123456789"), column.acquired, column.acquired);
    }
    return plait_rewriting_store(job, "snsChanMap");
}

bool plait_rewriting_moves_electrodes(const plait_rewriting *job) {
    bool moved = false;
    for (int i = 0; i < job->electrodes; i++) {
        const plait_channel *own = plait_rewriting_own(job, i);
        const plait_channel *stated = plait_rewriting_stated(job, i);
        if (isnan(own->x + own->y))
            return false;
        moved |= own->x != stated->x || own->y != stated->y || own->shank != stated->shank;
    }
    return moved;
}

/* Writes ~snsGeomMap with a shank pitch of 0, so that each x is an absolute position. */
static plait_status write_geometry_map(plait_rewriting *job) {
    int shanks = 1;
    double width = 0;
    for (int i = 0; i < job->electrodes; i++) {
        shanks = (int)plait_max(shanks, plait_min(plait_rewriting_own(job, i)->shank + 1LL, 65536));
        width = fmax(width, plait_rewriting_own(job, i)->x);
    }
    const char *part = plait_meta_get(&job->source.meta, "imDatPrb_pn");
    plait_text_format(&job->value, "(%s,%d,0,%.0f)", part && *part ? part : "custom", shanks,
                      ceil(width));
    for (int i = 0; i < job->electrodes; i++) {
        const plait_channel *own = plait_rewriting_own(job, i);
        plait_text_format(&job->value, "(%d:%s:%s:%d)", own->shank,
                          plait_format_double(own->x).text, plait_format_double(own->y).text,
                          own->used);
    }
    plait_meta_remove(&job->source.meta, "snsShankMap");
    return plait_rewriting_store(job, "snsGeomMap");
}

/* A row lists the channels of one cycle. Once the shifts are applied, all share the first. */
static plait_status write_mux_table(plait_rewriting *job, bool aligned) {
    const plait_probe *probe = &job->source.probe;
    int cycles = aligned ? 1 : probe->cycle_count;
    plait_text_format(&job->value, "(%d,%d)", (int)plait_divide_up(probe->acquired, cycles),
                      cycles);
    for (int cycle = 0; cycle < cycles; cycle++) {
        plait_text_append(&job->value, "(");
        for (int i = 0, listed = 0; i < probe->acquired; i++)
            if (aligned || probe->cycles[job->order[i]] == cycle)
                plait_text_format(&job->value, "%s%d", listed++ ? " " : "", i);
        plait_text_append(&job->value, ")");
    }
    return plait_rewriting_store(job, "muxTbl");
}

/* Updates the probe's keys that the output invalidates: it notes the band in which renumbered
 * channels were acquired, and rewrites the geometry if electrodes moved, and ~muxTbl if the shifts
 * were applied or the channels reordered. */
static plait_status rewrite_probe(plait_rewriting *job) {
    plait_meta *meta = &job->source.meta;
    bool shifted = job->description->may_be_shifted;
    if (job->renumbered && !plait_meta_get(meta, PLAIT_SPIKEGLX_ACQUIRED_BAND))
        PLAIT_TRY(plait_meta_set(meta, PLAIT_SPIKEGLX_ACQUIRED_BAND, "%s",
                                 source_column(job, 0).group == PLAIT_SPIKEGLX_LF ? "lf" : "ap"));
    if (job->reordered) /* the maps' flags say the same, by the new numbers */
        plait_meta_remove(meta, "imStdby");
    if (plait_rewriting_moves_electrodes(job))
        PLAIT_TRY(write_geometry_map(job));
    if (shifted && !job->stated->may_be_shifted)
        return write_mux_table(job, true);
    return job->reordered && job->source.probe.cycle_count > 0 ? write_mux_table(job, shifted)
                                                               : PLAIT_OK;
}

plait_status plait_rewrite_channels(plait_rewriting *job) {
    const plait_spikeglx_stream *source = &job->source.stream;
    if (job->renumbered || job->reordered || job->stream.channels != source->channels) {
        PLAIT_TRY(rewrite_counts(job));
        PLAIT_TRY(rewrite_subset(job));
        PLAIT_TRY(job->renumbered || job->reordered
                      ? write_channel_map(job)
                      : filter_map(job, "snsChanMap", source->channels, false));
    }
    int electrodes = 0;
    for (int group = 0; group < PLAIT_SPIKEGLX_GROUPS; group++)
        if (source->device->groups[group].kind == PLAIT_CHANNEL_SIGNAL)
            electrodes += source->saved[group];
    PLAIT_TRY(filter_map(job, "snsShankMap", electrodes, true));
    PLAIT_TRY(filter_map(job, "snsGeomMap", electrodes, true));
    return source->device->probe && job->electrodes > 0 ? rewrite_probe(job) : PLAIT_OK;
}
