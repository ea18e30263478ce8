/* Finding, opening and writing the pair of files. */
#include "formats/spikeglx/spikeglx.h"

#include "base/error.h"
#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "formats/format.h"
#include "formats/raw.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <string.h>

/* A probe's AP band is what people mean by a run, rather than its LF band or the other inputs. */
static plait_status detect(const char *path, plait_catalog *catalog) {
    if (!plait_has_extension(path, (const char *const[]){".bin", ".meta", NULL}))
        return PLAIT_OK;
    plait_text samples = {0}, meta = {0};
    plait_status status = plait_find_partner(path, ".bin", &samples);
    if (status == PLAIT_OK)
        status = plait_find_partner(path, ".meta", &meta);
    if (status == PLAIT_OK && plait_path_exists(meta.data) &&
        (!*catalog->within || plait_equal_ignoring_case(path, samples.data)))
        status = plait_catalog_add(
            catalog,
            (plait_location){.samples =
                                 plait_ends_with_ignoring_case(path, ".bin") ? path : samples.data,
                             .metadata = meta.data,
                             .principal = plait_ends_with_ignoring_case(samples.data, ".ap.bin")});
    plait_text_release(&samples);
    plait_text_release(&meta);
    return status;
}

typedef struct opening {
    const char *meta_path;
    plait_text text;
    plait_spikeglx_source source;
    plait_description *description;
} opening;

static plait_status blame_meta(const opening *job, plait_status status) {
    if (status == PLAIT_OK || status == PLAIT_ERROR_MEMORY)
        return status;
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "cannot read '%s' as SpikeGLX metadata: %s", job->meta_path,
                      plait_last_error());
}

static plait_status parse(opening *job) {
    const char *text = NULL;
    PLAIT_TRY(plait_metadata_text(&job->text, &text));
    return plait_spikeglx_parse(text, &job->source);
}

static void warn_of_stale_size(const opening *job, const char *path, plait_observer observer) {
    const char *stated = plait_meta_get(&job->source.meta, "fileSizeBytes");
    int64_t bytes = 0, frames = job->description->frames;
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(job->description);
    if (stated && plait_parse_integer(stated, &bytes) && bytes / frame_bytes != frames)
        plait_observer_warn(observer,
                            "'%s' has %" PRId64 " samples, which are read, though fileSizeBytes in "
                            "its .meta makes it %" PRId64,
                            path, frames, bytes / frame_bytes);
}

static plait_status load(opening *job, const char *path, int64_t frames, plait_observer observer) {
    PLAIT_TRY(plait_file_load(job->meta_path, PLAIT_METADATA_BYTES, &job->text));
    PLAIT_TRY(blame_meta(job, parse(job)));
    if (frames == 0)
        PLAIT_TRY(plait_raw_count_frames(
            path, 0, (size_t)job->source.stream.channels * sizeof(int16_t), observer, &frames));
    PLAIT_TRY(blame_meta(job, plait_spikeglx_describe(&job->source, frames, job->meta_path,
                                                      observer, &job->description)));
    warn_of_stale_size(job, path, observer);
    return PLAIT_OK;
}

plait_status plait_spikeglx_load(const char *meta_path, const char *path, int64_t frames,
                                 plait_observer observer, plait_description **description) {
    opening job = {.meta_path = meta_path};
    plait_status status = load(&job, path, frames, observer);
    *description = job.description;
    plait_spikeglx_release(&job.source);
    plait_text_release(&job.text);
    return status;
}

static plait_status open_spikeglx(const plait_location *location, const plait_open_options *options,
                                  plait_recording **recording) {
    plait_description *description = NULL;
    plait_status status = plait_spikeglx_load(location->metadata, location->samples, 0,
                                              options->observer, &description);
    if (status == PLAIT_OK)
        status = plait_raw_open_described(location->samples, description, recording);
    plait_description_release(description);
    return status;
}

/* X.bin and X.cbin share X.meta, and the second would lose its gains and positions with it. */
static plait_status protect_compressed(const char *path, const char *meta) {
    plait_text other = {0};
    plait_status status = plait_find_partner(path, ".cbin", &other);
    if (status == PLAIT_OK && plait_path_exists(other.data) && plait_path_exists(meta))
        status = PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                            "cannot write '%s': '%s' describes '%s', so choose another name", path,
                            meta, other.data);
    plait_text_release(&other);
    return status;
}

/* The output's state is the draft of its .meta, if it gets one. The name is claimed either way: a
 * .meta that was left there would be taken to describe the new file. */
static plait_status start(plait_output *output) {
    plait_description *description = output->description;
    bool came_with_meta =
        description->header && (strcmp(description->format, PLAIT_SPIKEGLX) == 0 ||
                                strcmp(description->format, PLAIT_MTSCOMP) == 0);
    plait_text path = {0}, text = {0};
    plait_draft *meta = NULL;
    plait_status status = plait_find_partner(output->path, ".meta", &path);
    if (status == PLAIT_OK)
        status = protect_compressed(output->path, path.data);
    /* A trial, so that any warnings come before the work. */
    if (status == PLAIT_OK && came_with_meta)
        status = plait_spikeglx_rewrite(description, output->path, output->options.observer, &text);
    if (status == PLAIT_OK)
        status = plait_output_add(output, path.data, text.length > 0 ? &meta : NULL);
    plait_text_release(&path);
    plait_text_release(&text);
    output->state = meta;
    return status != PLAIT_OK || meta ? status : plait_raw_format.encoder.start(output);
}

static plait_status finish(plait_output *output) {
    if (!output->state)
        return PLAIT_OK;
    plait_text text = {0};
    plait_status status =
        plait_spikeglx_rewrite(output->description, output->path, (plait_observer){0}, &text);
    if (status == PLAIT_OK)
        status = plait_draft_write(output->state, 0, text.data, text.length);
    if (status == PLAIT_OK)
        status = plait_description_set_source(output->description, PLAIT_SPIKEGLX, text.data);
    plait_text_release(&text);
    return status;
}

const plait_format plait_spikeglx_format = {
    .detect = detect,
    .open = open_spikeglx,
    .extensions = (const char *const[]){".bin", NULL},
    .encoder = {.start = start, .write = plait_raw_write, .finish = finish},
};
