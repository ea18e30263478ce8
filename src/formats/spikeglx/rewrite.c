/* From a description, and the .meta that it came with, to the .meta of a new file. */
#include "formats/spikeglx/rewrite.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "formats/format.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    HIGHEST_LF_RATE = 5000 /* in Hz; too low for spikes */
};

plait_status plait_rewriting_store(plait_rewriting *job, const char *key) {
    plait_status status = plait_text_status(&job->value);
    if (status == PLAIT_OK)
        status = plait_meta_set(&job->source.meta, key, "%s", plait_text_string(&job->value));
    plait_text_release(&job->value);
    return status;
}

/* The band (AP or LF) that a file's name ends in, or -1. */
static int find_named_band(const char *path) {
    if (plait_has_extension(path, (const char *const[]){".ap.bin", ".ap.cbin", NULL}))
        return PLAIT_SPIKEGLX_AP;
    bool lf = plait_has_extension(path, (const char *const[]){".lf.bin", ".lf.cbin", NULL});
    return lf ? PLAIT_SPIKEGLX_LF : -1;
}

static bool has_lf_rate(const plait_description *description) {
    return round(plait_fraction_to_double(description->rate)) <= HIGHEST_LF_RATE;
}

/* The band as which a probe's electrodes are renumbered, or -1 if they need not be. Some programs
 * take the band from a file's name and others from its .meta, so the .meta follows the name.
 *
 * Renumbered electrodes are the only band acquired, as in the LF files of IBL's converter.
 * probeinterface can then place them. It cannot place those of SpikeGLX's own LF files, for which
 * SpikeInterface turns to the AP file, provided that ".lf" is in the name. */
static int choose_band(const plait_rewriting *job, const char *path) {
    const plait_spikeglx_stream *source = &job->source.stream;
    int from = source->columns[plait_rewriting_origin(job, 0)].group, named = find_named_band(path);
    if (!source->device->probe || from > PLAIT_SPIKEGLX_LF ||
        (source->saved[PLAIT_SPIKEGLX_AP] && source->saved[PLAIT_SPIKEGLX_LF]))
        return -1;
    if (named >= 0)
        return named == from ? -1 : named;
    return from == PLAIT_SPIKEGLX_LF || has_lf_rate(job->description) ? PLAIT_SPIKEGLX_LF : -1;
}

/* Where a file's name has its device, as ".imec0" in "a.imec0.ap.bin"; NULL if it has none. */
static const char *find_device(const char *name, const plait_spikeglx_device *device) {
    const char *found = NULL;
    for (const char *dot = name; (dot = strpbrk(dot, "./\\")); dot++)
        if (*dot != '.')
            found = NULL;
        else if (!found && plait_starts_with(dot + 1, device->name))
            found = dot;
    return found;
}

/* Sets fileName in SpikeGLX's own form, "clean.imec0.ap.bin" for "clean.ap.bin", because neo takes
 * the stream from it and fails on any other. */
static plait_status rewrite_name(plait_rewriting *job, const char *path) {
    const plait_spikeglx_device *device = job->stream.device;
    const char *name = plait_path_name(path), *old = plait_meta_get(&job->source.meta, "fileName");
    const char *ending = find_device(name, device);
    plait_text_append_bytes(&job->value, name,
                            ending ? (size_t)(ending - name) : strcspn(name, "."));
    if (!ending && old)
        ending = find_device(old, device);
    if (device->probe) {
        const char *number = ending ? ending + strlen(".imec") : "0";
        plait_text_format(&job->value, ".imec%.*s.%s.bin", (int)strspn(number, "0123456789"),
                          number, job->stream.columns[0].group == PLAIT_SPIKEGLX_LF ? "lf" : "ap");
    } else if (ending) {
        bool compressed = plait_ends_with_ignoring_case(ending, ".cbin");
        size_t length = strlen(ending) - (compressed ? strlen(".cbin") : 0);
        plait_text_format(&job->value, "%.*s%s", (int)length, ending, compressed ? ".bin" : "");
    } else {
        plait_text_format(&job->value, ".%s.bin", device->name);
    }
    PLAIT_TRY(plait_text_status(&job->value));
    plait_make_printable(job->value.data);
    for (char *at = job->value.data; (at = strpbrk(at, " ="));)
        *at = '_';
    return plait_rewriting_store(job, "fileName");
}

/* Updates the .meta's rate, size, duration and first sample. A rate whose exact text would be a
 * fraction is written as a decimal, and an unknown length as 0. */
static plait_status rewrite_time(plait_rewriting *job) {
    const plait_description *description = job->description;
    double rate = plait_fraction_to_double(description->rate);
    int64_t frames = description->frames == PLAIT_UNKNOWN_FRAMES ? 0 : description->frames;
    plait_fraction_text exact = plait_fraction_format(description->rate);
    PLAIT_TRY(
        plait_meta_set(&job->source.meta, job->stream.device->rate_key, "%s",
                       strchr(exact.text, '/') ? plait_format_double(rate).text : exact.text));
    PLAIT_TRY(plait_meta_set(&job->source.meta, "fileSizeBytes", "%" PRId64,
                             frames * (int64_t)plait_description_frame_bytes(description)));
    /* Without an exponent, which IBL's reader does not take. */
    PLAIT_TRY(plait_meta_set(&job->source.meta, "fileTimeSecs", "%.12f", (double)frames / rate));
    return plait_meta_set(&job->source.meta, "firstSample", "%" PRId64,
                          description->segments[0].first_sample);
}

/* Names the first property of the output that its .meta cannot hold; NULL if there is none. */
static const char *find_loss(const plait_description *output, const plait_description *written) {
    for (int i = 0; i < output->channels; i++) {
        const plait_channel *own = &output->columns[i].channel;
        const plait_channel *said = &written->columns[i].channel;
        if (own->used && fabs(own->gain / said->gain - 1) > 1e-9)
            return "the new gain";
        if (own->offset != said->offset)
            return "the offset";
        if (!isnan(own->x) && (own->x != said->x || own->y != said->y))
            return "the new positions";
    }
    return plait_description_has_gaps(output) ? "the gaps between segments" : NULL;
}

/* Parses the new .meta as a reader would, and warns if what it describes lacks a fact of the
 * output. */
static plait_status warn_of_loss(const plait_description *output, const char *meta,
                                 plait_observer observer) {
    plait_spikeglx_source source = {0};
    plait_description *written = NULL;
    plait_status status = plait_spikeglx_parse(meta, &source);
    if (status == PLAIT_OK)
        status = plait_spikeglx_describe(&source, 1, "", (plait_observer){0}, &written);
    const char *lost = status == PLAIT_OK ? find_loss(output, written) : NULL;
    if (lost)
        plait_observer_warn(observer,
                            "the output's .meta cannot hold %s, which only its record keeps", lost);
    plait_description_release(written);
    plait_spikeglx_release(&source);
    return status;
}

/* Warns of cases in which the .meta is correct, but other programs are known to misread it. */
static void warn_of_readers(const plait_rewriting *job, plait_observer observer) {
    if (!job->stream.device->probe || job->electrodes == 0)
        return;
    if (job->electrodes == job->stream.channels)
        plait_observer_warn(
            observer, "the output has no sync channel: it is valid, but neo and SpikeInterface "
                      "will give its last electrode too large a gain, so keep SY0 for them");
    if (job->stream.columns[0].group == PLAIT_SPIKEGLX_AP && has_lf_rate(job->description))
        plait_observer_warn(
            observer, "the output has the rate of an LF band, but other programs will take it for "
                      "an AP band unless its name ends in .lf.bin");
    if (plait_rewriting_moves_electrodes(job))
        plait_observer_warn(observer,
                            "the output's .meta has the new positions, but SpikeInterface takes "
                            "them from the probe's part number: write a .si folder for it");
    if (job->reordered && !job->description->may_be_shifted)
        plait_observer_warn(
            observer, "SpikeInterface and IBL's reader will give the channels the "
                      "wrong ADC shifts, since they go by column: apply the stage shift here");
}

/* The body of plait_spikeglx_rewrite. `keep` asks for the original .meta, unedited. `reason` says
 * why no .meta can describe the output, and becomes NULL once the channels are laid out. */
static plait_status rewrite(plait_rewriting *job, const char *path, bool keep,
                            plait_observer observer, plait_text *text) {
    const plait_description *description = job->description;
    plait_meta *meta = &job->source.meta;
    const char *reason = "SpikeGLX files hold only int16";
    PLAIT_TRY(plait_spikeglx_parse(description->header, &job->source));
    PLAIT_TRY(plait_spikeglx_describe(&job->source, 1, path, (plait_observer){0}, &job->stated));
    if (keep && (find_named_band(path) < 0 || choose_band(job, path) < 0)) {
        plait_text_append(text, description->header);
        PLAIT_TRY(plait_text_status(text));
        return warn_of_loss(description, text->data, observer);
    }
    if (description->dtype == PLAIT_INT16)
        PLAIT_TRY(plait_rewriting_lay_out(job, choose_band(job, path), &reason));
    if (reason) {
        plait_observer_warn(
            observer, "the output gets no .meta, as %s: only its record describes it", reason);
        return PLAIT_OK;
    }
    PLAIT_TRY(rewrite_name(job, path));
    PLAIT_TRY(rewrite_time(job));
    /* Write 0, as CatGT does: SHA-1 would be slower than the run, and the record has a checksum. */
    PLAIT_TRY(plait_meta_set(meta, "fileSHA1", "0"));
    if (description->may_be_shifted)
        PLAIT_TRY(plait_meta_set(meta, PLAIT_SPIKEGLX_SHIFTED, "true"));
    if (plait_description_has_full_scale(job->stated) &&
        !plait_description_has_full_scale(description))
        PLAIT_TRY(plait_meta_set(meta, PLAIT_SPIKEGLX_PROCESSED, "true"));
    PLAIT_TRY(plait_rewrite_channels(job));
    PLAIT_TRY(plait_rewrite_gains(job));
    plait_meta_format(meta, text);
    PLAIT_TRY(plait_text_status(text));
    warn_of_readers(job, observer);
    return warn_of_loss(description, text->data, observer);
}

plait_status plait_spikeglx_rewrite(const plait_description *description, const char *path,
                                    bool keep, plait_observer observer, plait_text *text) {
    plait_rewriting job = {.description = description};
    plait_status status = rewrite(&job, path, keep, observer, text);
    plait_text_release(&job.value);
    plait_free(job.order);
    plait_spikeglx_stream_release(&job.stream);
    plait_description_release(job.stated);
    plait_spikeglx_release(&job.source);
    return status;
}
