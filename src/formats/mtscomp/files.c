/* Finding and opening a .cbin, its .ch and any .meta. */
#include "formats/mtscomp/mtscomp.h"

#include "base/memory.h"
#include "base/path.h"
#include "formats/format.h"
#include "formats/spikeglx/spikeglx.h"
#include "recording/recording.h"

/* Adds the .cbin that `path` is, or that a .ch or .meta named directly belongs to. A .meta leads to
 * the .cbin only if there is no uncompressed .bin beside it. */
static plait_status detect(const char *path, plait_catalog *catalog) {
    if (!plait_has_extension(path, (const char *const[]){".cbin", ".ch", ".meta", NULL}))
        return PLAIT_OK;
    plait_text samples = {0}, other = {0};
    bool meta = plait_ends_with_ignoring_case(path, ".meta");
    bool named = plait_ends_with_ignoring_case(path, ".cbin");
    plait_status status = plait_find_partner(path, ".cbin", &samples);
    if (status == PLAIT_OK)
        status = plait_find_partner(path, meta ? ".bin" : ".ch", &other);
    bool partner = !*catalog->within && status == PLAIT_OK &&
                   (!meta || (plait_path_exists(samples.data) && !plait_path_exists(other.data)));
    if (status == PLAIT_OK && (named || partner))
        status = plait_catalog_add(
            catalog,
            (plait_location){.samples = named ? path : samples.data,
                             .principal = plait_ends_with_ignoring_case(samples.data, ".ap.cbin")});
    plait_text_release(&samples);
    plait_text_release(&other);
    return status;
}

#ifdef PLAIT_HAVE_LIBDEFLATE
typedef struct opening {
    plait_mtscomp *source; /* until the recording has it */
    plait_text index, meta;
    plait_description *description;
} opening;

static void close_source(void *context) {
    plait_mtscomp *self = context;
    if (!self)
        return;
    plait_file_close(self->file);
    plait_free(self->path);
    plait_free(self->bounds);
    plait_free(self->offsets);
    plait_free(self);
}

/* Describes the recording from the SpikeGLX .meta if there is one, which must agree with the .ch on
 * the channels and type, and otherwise from the .ch alone. */
static plait_status describe(opening *job, plait_observer observer) {
    const plait_mtscomp *source = job->source;
    int64_t frames = source->bounds[source->count];
    if (plait_path_exists(job->meta.data))
        PLAIT_TRY(
            plait_spikeglx_load(job->meta.data, source->path, frames, observer, &job->description));
    else
        PLAIT_TRY(plait_description_create(source->channels, frames, source->rate, source->dtype,
                                           &job->description));
    if (job->description->channels != source->channels || job->description->dtype != source->dtype)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "'%s' has %d channels of %s, but '%s' describes %d of int16",
                          source->path, source->channels, plait_dtype_name(source->dtype),
                          job->meta.data, job->description->channels);
    job->description->format = PLAIT_MTSCOMP;
    return PLAIT_OK;
}

static plait_status open_files(opening *job, const char *path, const plait_open_options *options,
                               plait_recording **recording) {
    plait_mtscomp *source = job->source = plait_allocate(1, sizeof *source);
    if (!source || !(source->path = plait_copy_string(path)))
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_find_partner(path, ".ch", &job->index));
    PLAIT_TRY(plait_find_partner(path, ".meta", &job->meta));
    PLAIT_TRY(plait_file_open(path, &source->file));
    PLAIT_TRY(plait_mtscomp_read_index(job->index.data, source));
    PLAIT_TRY(describe(job, options->observer));
    job->source = NULL;
    plait_chunks chunks = {.locate = plait_mtscomp_locate,
                           .decode = plait_mtscomp_decode,
                           .close = close_source,
                           .context = source,
                           .band_frames = source->longest,
                           .parts = 1,
                           .threads = options->threads,
                           .memory = options->memory};
    PLAIT_TRY(
        plait_metadata_wrap_error(plait_chunks_open(job->description, chunks, recording), path));
    PLAIT_TRY(plait_recording_add_file(*recording, job->index.data));
    return plait_recording_add_file(*recording, job->meta.data);
}

static plait_status open_mtscomp(const plait_location *location, const plait_open_options *options,
                                 plait_recording **recording) {
    opening job = {0};
    plait_status status = open_files(&job, location->samples, options, recording);
    close_source(job.source);
    plait_text_release(&job.index);
    plait_text_release(&job.meta);
    plait_description_release(job.description);
    return status;
}
#else
static plait_status open_mtscomp(const plait_location *location, const plait_open_options *options,
                                 plait_recording **recording) {
    (void)options, (void)recording;
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "'%s' is compressed, but this Plait was built without libdeflate: install "
                      "that (Debian: libdeflate-dev) and build again",
                      location->samples);
}
#endif

#if !defined(PLAIT_HAVE_LIBDEFLATE) || !defined(PLAIT_HAVE_NETTLE)
static plait_status refuse_output(plait_output *output) {
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "cannot write '%s': this Plait was built without libdeflate or Nettle: "
                      "install them (Debian: libdeflate-dev nettle-dev) and build again",
                      output->path);
}
#else
/* NumPy has no int24. */
static plait_dtype choose_dtype(const char *path, const plait_description *description) {
    (void)path;
    return description->dtype == PLAIT_INT24 ? PLAIT_INT32 : description->dtype;
}
#endif

const plait_format plait_mtscomp_format = {
    .detect = detect,
    .open = open_mtscomp,
    .extensions = (const char *const[]){".cbin", NULL},
#if defined(PLAIT_HAVE_LIBDEFLATE) && defined(PLAIT_HAVE_NETTLE)
    .encoder = {.start = plait_mtscomp_start,
                .write = plait_mtscomp_write,
                .finish = plait_mtscomp_finish,
                .release = plait_mtscomp_release,
                .seek = plait_mtscomp_seek,
                .read_back = plait_mtscomp_read_back,
                .widen = plait_mtscomp_widen,
                .choose_dtype = choose_dtype,
                .thread_bytes = plait_mtscomp_thread_bytes},
#else
    .encoder = {.start = refuse_output},
#endif
};
