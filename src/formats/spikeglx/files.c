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
#include "recording/origin.h"

#include <inttypes.h>
#include <string.h>

/* Of a run's streams, a probe's AP band is the default one. */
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
    return plait_spikeglx_parse(job->text.data, &job->source);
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

bool plait_spikeglx_has_meta(const plait_description *description) {
    const char *format = description->format;
    return description->header &&
           (strcmp(format, PLAIT_SPIKEGLX) == 0 || strcmp(format, PLAIT_MTSCOMP) == 0 ||
            strcmp(format, PLAIT_ZARR) == 0);
}

bool plait_spikeglx_is_copied(const plait_output *output) {
    return output->copies && plait_spikeglx_has_meta(output->description) &&
           plait_origin_is_unaltered(output->options.source);
}

typedef struct meta_writer {
    plait_output *output;
    plait_text path, text;
    plait_text present; /* what is at that path already */
    plait_text sibling; /* the .cbin of a .bin, or the reverse */
} meta_writer;

/* X.bin and X.cbin share X.meta, and the other would lose its gains and positions with it. */
static plait_status protect_sibling(meta_writer *self) {
    const char *path = self->output->path;
    bool compressed = plait_ends_with_ignoring_case(path, ".cbin");
    PLAIT_TRY(plait_find_partner(path, compressed ? ".bin" : ".cbin", &self->sibling));
    if (plait_path_exists(self->sibling.data) && plait_path_exists(self->path.data))
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                          "cannot write '%s': '%s' describes '%s', so choose another name", path,
                          self->path.data, self->sibling.data);
    return PLAIT_OK;
}

/* Whether the same .meta is there already, as when a file is compressed in its own folder. */
static plait_status is_in_place(meta_writer *self, bool *same) {
    plait_path_facts facts = plait_path_inspect(self->path.data);
    if (facts.kind != PLAIT_PATH_FILE || facts.bytes != (int64_t)self->text.length)
        return PLAIT_OK;
    PLAIT_TRY(plait_file_load(self->path.data, PLAIT_METADATA_BYTES, &self->present));
    *same = strcmp(plait_text_string(&self->present), self->text.data) == 0;
    return PLAIT_OK;
}

/* Starts the output's .meta. An archive, and a .bin restored from one, keep it byte for byte. Its
 * path is reserved even if none is written, so that a stale one cannot describe the new file. */
static plait_status start_meta(meta_writer *self, const char *format, plait_draft **pending) {
    plait_output *output = self->output;
    const plait_description *description = output->description;
    bool keep =
        plait_spikeglx_is_copied(output) &&
        (strcmp(format, PLAIT_SPIKEGLX) != 0 || strcmp(description->format, PLAIT_SPIKEGLX) != 0);
    PLAIT_TRY(plait_find_partner(output->path, ".meta", &self->path));
    /* Unless the text is kept, this only serves to give the warnings before the run starts. */
    if (plait_spikeglx_has_meta(description))
        PLAIT_TRY(plait_spikeglx_rewrite(description, output->path, keep, output->options.observer,
                                         &self->text));
    bool kept = keep && strcmp(plait_text_string(&self->text), description->header) == 0;
    bool in_place = false;
    if (kept)
        PLAIT_TRY(is_in_place(self, &in_place));
    if (in_place)
        return PLAIT_OK;
    PLAIT_TRY(protect_sibling(self));
    plait_draft *draft = NULL;
    PLAIT_TRY(plait_output_add(output, self->path.data, self->text.length > 0 ? &draft : NULL));
    *pending = kept ? NULL : draft;
    return kept ? plait_draft_write(draft, 0, self->text.data, self->text.length) : PLAIT_OK;
}

plait_status plait_spikeglx_start_meta(plait_output *output, const char *format,
                                       const char *bare_format, plait_draft **pending) {
    plait_description *description = output->description;
    meta_writer self = {.output = output};
    plait_status status = start_meta(&self, format, pending);
    if (status == PLAIT_OK)
        status = self.text.length > 0
                     ? plait_description_set_source(description, format, description->header)
                     : plait_description_set_source(description, bare_format, NULL);
    plait_text_release(&self.path);
    plait_text_release(&self.text);
    plait_text_release(&self.present);
    plait_text_release(&self.sibling);
    return status;
}

plait_status plait_spikeglx_finish_meta(plait_output *output, plait_draft *pending) {
    if (!pending)
        return PLAIT_OK;
    plait_description *description = output->description;
    plait_text text = {0};
    plait_status status =
        plait_spikeglx_rewrite(description, output->path, false, (plait_observer){0}, &text);
    if (status == PLAIT_OK)
        status = plait_draft_write(pending, 0, text.data, text.length);
    if (status == PLAIT_OK)
        status = plait_description_set_source(description, description->format, text.data);
    plait_text_release(&text);
    return status;
}

static plait_status start(plait_output *output) {
    plait_draft *pending = NULL;
    PLAIT_TRY(plait_spikeglx_start_meta(output, PLAIT_SPIKEGLX, "raw", &pending));
    output->state = pending;
    return PLAIT_OK;
}

static plait_status finish(plait_output *output) {
    return plait_spikeglx_finish_meta(output, output->state);
}

const plait_format plait_spikeglx_format = {
    .detect = detect,
    .open = open_spikeglx,
    .extensions = (const char *const[]){".bin", NULL},
    .encoder = {.start = start, .write = plait_raw_write, .finish = finish},
};
