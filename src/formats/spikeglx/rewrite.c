/* From a description, and the .meta that it came with, to the .meta of a new file. */
#include "formats/spikeglx/spikeglx.h"

#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "recording/description.h"

#include <inttypes.h>
#include <string.h>

typedef struct rewriting {
    const plait_description *description;
    plait_meta meta;
    plait_spikeglx_stream stream; /* of the source */
    plait_text value;             /* the one that is being built */
} rewriting;

const char *plait_spikeglx_obstacle(const plait_description *description) {
    if (description->dtype != PLAIT_INT16)
        return "SpikeGLX files hold only int16";
    for (int i = 1; i < description->channels; i++)
        if (description->columns[i].origin <= description->columns[i - 1].origin)
            return "SpikeGLX files keep their channels in the order of acquisition";
    return NULL;
}

static plait_status store_value(rewriting *job, const char *key) {
    plait_status status = plait_text_status(&job->value);
    if (status == PLAIT_OK)
        status = plait_meta_set(&job->meta, key, "%s", plait_text_string(&job->value));
    plait_text_release(&job->value);
    return status;
}

static plait_spikeglx_column source_column(const rewriting *job, int channel) {
    return job->stream.columns[job->description->columns[channel].origin];
}

/* A name's ending from its device on, such as ".imec0.ap.bin"; NULL if it has none. */
static const char *find_stream_ending(const char *name, const plait_spikeglx_device *device) {
    const char *ending = NULL;
    for (const char *dot = name; (dot = strpbrk(dot, "./\\")); dot++)
        if (*dot != '.')
            ending = NULL;
        else if (!ending && plait_starts_with(dot + 1, device->name))
            ending = dot;
    bool banded = ending && (plait_ends_with_ignoring_case(ending, ".ap.bin") ||
                             plait_ends_with_ignoring_case(ending, ".lf.bin"));
    return banded || !device->probe ? ending : NULL;
}

/* neo takes the stream from fileName, and fails unless that is in SpikeGLX's own form. So the name
 * of "clean.ap.bin" is given as "clean.imec0.ap.bin". */
static plait_status rewrite_name(rewriting *job, const char *path) {
    const plait_spikeglx_device *device = job->stream.device;
    const char *name = plait_path_name(path), *old = plait_meta_get(&job->meta, "fileName");
    const char *ending = find_stream_ending(name, device);
    int stem = (int)(ending ? (size_t)(ending - name) : strcspn(name, "."));
    if (!ending && old)
        ending = find_stream_ending(old, device);
    plait_text_format(&job->value, "%.*s%s", stem, name, ending ? ending : "");
    if (!ending && device->probe)
        plait_text_format(&job->value, ".imec0.%s.bin",
                          source_column(job, 0).group == PLAIT_SPIKEGLX_LF ? "lf" : "ap");
    else if (!ending)
        plait_text_format(&job->value, ".%s.bin", device->name);
    PLAIT_TRY(plait_text_status(&job->value));
    plait_make_printable(job->value.data);
    for (char *at = job->value.data; (at = strpbrk(at, " ="));)
        *at = '_';
    return store_value(job, "fileName");
}

static plait_status rewrite_time(rewriting *job) {
    const plait_description *description = job->description;
    double rate = plait_fraction_to_double(description->rate);
    plait_fraction_text exact = plait_fraction_format(description->rate);
    PLAIT_TRY(
        plait_meta_set(&job->meta, job->stream.device->rate_key, "%s",
                       strchr(exact.text, '/') ? plait_format_double(rate).text : exact.text));
    PLAIT_TRY(
        plait_meta_set(&job->meta, "fileSizeBytes", "%" PRId64,
                       description->frames * (int64_t)plait_description_frame_bytes(description)));
    /* Without an exponent, which IBL's reader does not take. */
    PLAIT_TRY(
        plait_meta_set(&job->meta, "fileTimeSecs", "%.12f", (double)description->frames / rate));
    return plait_meta_set(&job->meta, "firstSample", "%" PRId64,
                          description->segments[0].first_sample);
}

static plait_status rewrite_counts(rewriting *job) {
    const plait_spikeglx_device *device = job->stream.device;
    if (!plait_meta_get(&job->meta, device->acquired_key))
        PLAIT_TRY(plait_meta_set(&job->meta, device->acquired_key, "%s",
                                 plait_meta_get(&job->meta, device->saved_key)));
    int saved[PLAIT_SPIKEGLX_GROUPS] = {0};
    for (int i = 0; i < job->description->channels; i++)
        saved[source_column(job, i).group]++;
    for (int group = 0; group < PLAIT_SPIKEGLX_GROUPS && device->groups[group].prefix; group++)
        plait_text_format(&job->value, "%s%d", group ? "," : "", saved[group]);
    PLAIT_TRY(store_value(job, device->saved_key));
    return plait_meta_set(&job->meta, "nSavedChans", "%d", job->description->channels);
}

static plait_status rewrite_subset(rewriting *job) {
    int channels = job->description->channels;
    for (int i = 0, run = 0; i < channels; i += run) {
        int first = source_column(job, i).acquired;
        run = 1;
        while (i + run < channels && source_column(job, i + run).acquired == first + run)
            run++;
        plait_text_format(&job->value, "%s%d", i ? "," : "", first);
        if (run > 1)
            plait_text_format(&job->value, ":%d", first + run - 1);
    }
    return store_value(job, "snsSaveChanSubset");
}

/* A map has a row for each of the source's first `rows` channels. One that has not says nothing
 * about any channel, and keeps only its header. */
static plait_status rewrite_map(rewriting *job, const char *key, int rows) {
    plait_meta_table map = {0};
    plait_status status = plait_meta_table_read(&job->meta, key, &map);
    if (status == PLAIT_OK && map.header) {
        plait_text_format(&job->value, "(%s)", map.header);
        for (int i = 0; map.row_count == rows && i < job->description->channels; i++)
            if (job->description->columns[i].origin < rows)
                plait_text_format(&job->value, "(%s)",
                                  map.rows[job->description->columns[i].origin]);
        status = store_value(job, key);
    }
    plait_meta_table_release(&map);
    return status;
}

static plait_status rewrite_channels(rewriting *job) {
    int electrodes = 0;
    for (int group = 0; group < PLAIT_SPIKEGLX_GROUPS; group++)
        if (job->stream.device->groups[group].kind == PLAIT_CHANNEL_SIGNAL)
            electrodes += job->stream.saved[group];
    PLAIT_TRY(rewrite_counts(job));
    PLAIT_TRY(rewrite_subset(job));
    PLAIT_TRY(rewrite_map(job, "snsChanMap", job->stream.channels));
    PLAIT_TRY(rewrite_map(job, "snsShankMap", electrodes));
    return rewrite_map(job, "snsGeomMap", electrodes);
}

static plait_status rewrite(rewriting *job, const char *path, plait_text *text) {
    PLAIT_TRY(plait_meta_parse(job->description->header, &job->meta));
    PLAIT_TRY(plait_spikeglx_stream_read(&job->meta, &job->stream));
    PLAIT_TRY(rewrite_name(job, path));
    PLAIT_TRY(rewrite_time(job));
    /* As CatGT does: SHA-1 would be slower than the rest of a run. The record has a checksum. */
    PLAIT_TRY(plait_meta_set(&job->meta, "fileSHA1", "0"));
    if (job->description->may_be_shifted)
        PLAIT_TRY(plait_meta_set(&job->meta, PLAIT_SPIKEGLX_SHIFTED, "true"));
    if (job->description->channels != job->stream.channels)
        PLAIT_TRY(rewrite_channels(job));
    plait_meta_format(&job->meta, text);
    return plait_text_status(text);
}

plait_status plait_spikeglx_rewrite(const plait_description *description, const char *path,
                                    plait_text *text) {
    rewriting job = {.description = description};
    plait_status status = rewrite(&job, path, text);
    plait_text_release(&job.value);
    plait_spikeglx_stream_release(&job.stream);
    plait_meta_release(&job.meta);
    return status;
}
