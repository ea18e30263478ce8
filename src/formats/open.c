/* Opening a file. Its description comes from the caller's `raw` option, from the record beside it
 * (PATH.plait.json), or from its own metadata. */
#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/path.h"
#include "base/standard.h"
#include "formats/checksum.h"
#include "formats/events/companion.h"
#include "formats/format.h"
#include "formats/geometry/geometry.h"
#include "formats/kinds.h"
#include "formats/metadata.h"
#include "formats/raw.h"
#include "formats/record.h"
#include "formats/runs.h"
#include "formats/spikeglx/run.h"
#include "recording/observer.h"
#include "recording/origin.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define HOW_TO_DESCRIBE "describe it with option `raw` channels=N,rate=HZ,dtype=int16"
#define HOW_TO_IGNORE "if the file's own metadata are right, delete the record"

typedef struct opening {
    plait_open_options options;
    const plait_format *format; /* NULL if the file does not describe itself */
    plait_location location;
    plait_text record_path;
    int64_t bytes; /* -1 for a folder */
    plait_record record;
    plait_recording *recording;
} opening;

static plait_status mismatch(const opening *job, const char *what) {
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "the record '%s' does not match its file, whose %s changed",
                      job->record_path.data, what);
}

/* Checks that the record belongs to this file by hashing its first block, which is far cheaper than
 * hashing all of it. */
static plait_status compare_first_block(const opening *job, bool *same) {
    const plait_description *description = plait_recording_describe(job->recording);
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(description);
    int64_t bytes = plait_min(PLAIT_CHECKSUM_BLOCK_BYTES, description->frames * frame_bytes);
    plait_range range = {0, plait_divide_up(bytes, frame_bytes)};
    void *block = plait_allocate_aligned((size_t)(range.stop * frame_bytes));
    plait_status status =
        block ? plait_recording_read(job->recording, range, block) : PLAIT_ERROR_MEMORY;
    *same = status == PLAIT_OK &&
            plait_digest_is(plait_hash(block, (size_t)bytes), job->record.first_block.text);
    plait_free(block);
    return status;
}

static plait_status load_record(opening *job) {
    PLAIT_TRY(plait_record_load_head(job->record_path.data, &job->record));
    return job->bytes < 0 || job->record.bytes == job->bytes ? PLAIT_OK : mismatch(job, "size has");
}

/* Opens a headerless file as its record describes it. */
static plait_status open_by_record(opening *job) {
    plait_description *description = job->record.description;
    if (description->frames == PLAIT_UNKNOWN_FRAMES ||
        description->frames * (int64_t)plait_description_frame_bytes(description) != job->bytes)
        return mismatch(job, "shape has");
    PLAIT_TRY(plait_description_set_source(description, "raw", NULL));
    PLAIT_TRY(plait_raw_open_described(job->location.samples, description, &job->recording));
    bool same = false;
    PLAIT_TRY(compare_first_block(job, &same));
    return same ? PLAIT_OK : mismatch(job, "samples have");
}

/* Checks that the record matches the open file, and then uses its description, which holds more
 * than most formats can. */
static plait_status apply_record(opening *job) {
    const plait_description *own = plait_recording_describe(job->recording);
    plait_description *recorded = job->record.description;
    if (own->channels != recorded->channels || own->frames != recorded->frames ||
        own->dtype != recorded->dtype ||
        strcmp(plait_record_hash_header(own).text, job->record.header.text) != 0)
        return mismatch(job, "metadata have");
    bool same = false;
    PLAIT_TRY(compare_first_block(job, &same));
    if (!same)
        return mismatch(job, "samples have");
    PLAIT_TRY(plait_description_set_source(recorded, own->format, own->header));
    plait_recording_redescribe(job->recording, recorded);
    job->record.description = NULL;
    return PLAIT_OK;
}

static plait_status open_by_format(opening *job) {
    plait_recording_release(job->recording);
    job->recording = NULL;
    return job->format->open(&job->location, &job->options, &job->recording);
}

/* Allows half a hertz, because a header may round the rate to a whole number. */
static plait_status compare_rate(const opening *job) {
    double own = plait_fraction_to_double(plait_recording_describe(job->recording)->rate);
    double recorded = plait_fraction_to_double(job->record.description->rate);
    return fabs(own - recorded) <= 0.5 ? PLAIT_OK : mismatch(job, "rate has");
}

/* Equal, but for the rounding that a format's text metadata may cause. */
static bool are_close(double a, double b) {
    return fabs(a - b) <= 1e-6 * fabs(b) || (isnan(a) && isnan(b));
}

/* Names the first thing that would be lost by ignoring the record, or returns NULL. A record with
 * another number of channels belongs to another file, so nothing is lost. */
static const char *find_loss(const plait_description *own, const plait_description *recorded) {
    if (own->channels != recorded->channels)
        return NULL;
    if (!are_close(plait_fraction_to_double(own->rate), plait_fraction_to_double(recorded->rate)))
        return "another rate";
    for (int i = 0; i < own->channels; i++) {
        const plait_channel *a = &own->columns[i].channel, *b = &recorded->columns[i].channel;
        if (!are_close(a->gain, b->gain) || !are_close(a->offset, b->offset))
            return "other gains";
        if (!are_close(a->shift, b->shift) || recorded->may_be_shifted > own->may_be_shifted)
            return "other shifts";
        if (!are_close(a->x, b->x) || !are_close(a->y, b->y) || a->shank != b->shank)
            return "other positions";
        if (a->kind != b->kind || a->used != b->used)
            return "other kinds of channel";
    }
    return recorded->segment_count > own->segment_count ? "more gaps" : NULL;
}

/* Handles a record that is damaged or does not match, as `status` and the latest error describe. It
 * may hold the only correct gain, so it is ignored only if it adds nothing to the file's
 * metadata. */
static plait_status ignore_record_if_safe(opening *job, plait_status status, bool opened) {
    plait_error fault = plait_error_save();
    if (!job->record.description)
        return PLAIT_FAIL(status, "%s; " HOW_TO_IGNORE, fault.message);
    if (!opened)
        PLAIT_TRY(open_by_format(job));
    const char *loss = find_loss(plait_recording_describe(job->recording), job->record.description);
    if (loss)
        return PLAIT_FAIL(status, "%s, and it gives %s than the file does; " HOW_TO_IGNORE,
                          fault.message, loss);
    plait_observer_warn(job->options.observer, "%s; the record is ignored", fault.message);
    return PLAIT_OK;
}

/* Opens a file that has a record beside it. The record describes a headerless file entirely, and
 * adds to the metadata of any other. A record that does not match is ignored only where that is
 * safe. */
static plait_status open_with_record(opening *job) {
    plait_status status = load_record(job);
    bool by_record = !job->format || job->record.headerless;
    if (status == PLAIT_OK && by_record) {
        status = open_by_record(job);
    } else if (status == PLAIT_OK) {
        PLAIT_TRY(open_by_format(job));
        status = compare_rate(job);
        status = status == PLAIT_OK ? apply_record(job) : status;
    }
    if (status == PLAIT_OK || plait_metadata_is_unreadable(status, job->record_path.data))
        return status;
    if (!job->format)
        return PLAIT_FAIL(status, "%s; " HOW_TO_DESCRIBE, plait_last_error());
    return ignore_record_if_safe(job, status, job->recording && !by_record);
}

/* Opens a file whose own metadata give only its shape, and takes the rest from its record. */
static plait_status complete_from_record(opening *job) {
    PLAIT_TRY(load_record(job));
    PLAIT_TRY(job->format->open(
        &job->location, PLAIT_OPEN_OPTIONS(.raw = "rate=1,order=interleaved"), &job->recording));
    return apply_record(job);
}

/* Opens a file whose format stores only a shape and a type, such as .npy. */
static plait_status open_shaped(opening *job) {
    if (job->options.raw || !plait_path_exists(job->record_path.data))
        return open_by_format(job);
    plait_status status = complete_from_record(job);
    if (status == PLAIT_OK || status == PLAIT_ERROR_MEMORY)
        return status;
    return PLAIT_FAIL(status, "%s; to do without the record, give option `raw` rate=HZ",
                      plait_last_error());
}

static bool has_a_position(const plait_description *description) {
    for (int i = 0; i < description->channels; i++)
        if (!isnan(description->columns[i].channel.x))
            return true;
    return false;
}

/* Takes the electrodes' positions from the record if the folder has none. A folder is written
 * without positions when two channels share one, which its format cannot hold. */
static plait_status restore_positions(opening *job) {
    const plait_description *own = plait_recording_describe(job->recording);
    if (has_a_position(own))
        return PLAIT_OK;
    const plait_description *recorded = job->record.description;
    if (recorded->channels != own->channels || !has_a_position(recorded))
        return PLAIT_OK;
    plait_description *placed = NULL;
    PLAIT_TRY(plait_description_copy(own, &placed));
    for (int i = 0; i < placed->channels; i++) {
        placed->columns[i].channel.x = recorded->columns[i].channel.x;
        placed->columns[i].channel.y = recorded->columns[i].channel.y;
        placed->columns[i].channel.shank = recorded->columns[i].channel.shank;
    }
    plait_recording_redescribe(job->recording, placed);
    return PLAIT_OK;
}

/* Checks a folder against its record. A folder that has lost its gains or its last samples still
 * opens, so only the record reveals the loss. A damaged record is ignored. */
static plait_status check_folder_record(opening *job) {
    int64_t excess = 0;
    if (!plait_path_exists(job->record_path.data))
        return PLAIT_OK;
    plait_status status = plait_record_compare_folder(job->location.samples, &excess);
    if (status == PLAIT_OK)
        status = load_record(job);
    if (status != PLAIT_OK)
        return plait_metadata_is_unreadable(status, job->record_path.data) ? status : PLAIT_OK;
    if (excess < 0 ||
        plait_recording_describe(job->recording)->frames < job->record.description->frames)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "'%s' has fewer %s than its record says: copy it again whole, or delete "
                          "'%s' to read what is there",
                          job->location.samples, excess < 0 ? "bytes" : "samples",
                          job->record_path.data);
    return excess == 0 ? restore_positions(job) : PLAIT_OK;
}

/* Opens a file or folder whose format stores the whole description. */
static plait_status open_complete(opening *job) {
    if (job->options.raw)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' describes itself: leave out option `raw`",
                          job->location.samples);
    PLAIT_TRY(open_by_format(job));
    return job->bytes < 0 ? check_folder_record(job) : PLAIT_OK;
}

/* Gets a file's size, or -1 for a folder. */
static plait_status measure(const char *path, int64_t *bytes) {
    *bytes = -1;
    if (plait_path_inspect(path).kind == PLAIT_PATH_FOLDER)
        return PLAIT_OK;
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(path, &file));
    *bytes = plait_file_size(file);
    plait_file_close(file);
    return PLAIT_OK;
}

/* Opens stream `index` of the catalog. If the format's metadata can be incomplete, the description
 * comes from option `raw`, or else the record, or else those metadata. It then attaches the
 * companion events file, and lists the files that the recording depends on, so that no output
 * replaces them. */
static plait_status open_any(opening *job, const plait_catalog *catalog, int index) {
    if (!job->options.raw || !plait_catalog_name(catalog, index))
        PLAIT_TRY(plait_catalog_check(catalog, index));
    job->format = catalog->entries[index].format;
    /* A signature can match by chance, so a `raw` description overrides it. */
    if (catalog->misnamed && job->options.raw && strstr(job->options.raw, "channels"))
        job->format = NULL;
    job->location = catalog->entries[index].location;
    const char *path = job->location.samples;
    plait_text_format(&job->record_path, "%s" PLAIT_RECORD_SUFFIX, path);
    PLAIT_TRY(plait_text_status(&job->record_path));
    PLAIT_TRY(measure(path, &job->bytes));

    plait_format_describes describes = job->format ? job->format->describes : PLAIT_DESCRIBES_MOST;
    if (describes != PLAIT_DESCRIBES_MOST && catalog->entries[index].status)
        return plait_catalog_check(catalog, index);
    if (describes != PLAIT_DESCRIBES_MOST)
        PLAIT_TRY(describes == PLAIT_DESCRIBES_ALL ? open_complete(job) : open_shaped(job));
    else if (job->options.raw)
        PLAIT_TRY(plait_raw_format.open(&job->location, &job->options, &job->recording));
    else if (plait_path_exists(job->record_path.data))
        PLAIT_TRY(open_with_record(job));
    else if (job->format)
        PLAIT_TRY(open_by_format(job));
    else
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "'%s' has no header, .meta file or record that says what is in it: " HOW_TO_DESCRIBE,
            path);
    if (job->bytes >= 0)
        PLAIT_TRY(plait_recording_watch(job->recording, path));
    PLAIT_TRY(plait_recording_add_file(job->recording, path));
    PLAIT_TRY(plait_events_open_companion(job->recording, path,
                                          *job->record.checksum.text ? &job->record : NULL,
                                          job->options.observer));
    PLAIT_TRY(plait_recording_add_file(job->recording, job->location.metadata));
    PLAIT_TRY(plait_recording_add_file(job->recording, catalog->path));
    return plait_recording_add_file(job->recording, job->record_path.data);
}

static bool is_scaled_by_kind(const opening *job) {
    return job->format && job->format->scales_by_kind && !job->options.raw;
}

static plait_status apply_kinds(plait_recording *recording, const plait_open_options *options) {
    plait_description *corrected = NULL;
    PLAIT_TRY(plait_description_copy(plait_recording_describe(recording), &corrected));
    plait_status status = plait_kinds_override(corrected, options);
    if (status == PLAIT_OK)
        status = plait_kinds_normalise(corrected, plait_recording_describe(recording));
    if (status == PLAIT_OK)
        plait_recording_redescribe(recording, corrected);
    else
        plait_description_release(corrected);
    return status;
}

static plait_status apply_probe(plait_recording *recording, const plait_open_options *options) {
    plait_description *placed = NULL;
    PLAIT_TRY(plait_description_copy(plait_recording_describe(recording), &placed));
    plait_status status = plait_geometry_load(options->probe, options->observer, placed);
    if (status != PLAIT_OK) {
        plait_description_release(placed);
        return status;
    }
    plait_recording_redescribe(recording, placed);
    return plait_recording_add_file(recording, options->probe);
}

plait_status plait_catalog_open(const plait_catalog *catalog, int index,
                                const plait_open_options *options, plait_recording **recording) {
    opening job = {0};
    plait_warning_log log = {0};
    plait_status status = plait_options_read(&job.options, sizeof job.options, options);
    job.options.observer = plait_warning_log_attach(&log, job.options.observer);
    if (status == PLAIT_OK)
        status = plait_path_is_standard(catalog->path)
                     ? plait_raw_open_standard(job.options.raw, &job.recording)
                     : open_any(&job, catalog, index);
    if (status == PLAIT_OK && plait_kinds_are_given(&job.options) && !is_scaled_by_kind(&job))
        status = apply_kinds(job.recording, &job.options);
    if (status == PLAIT_OK)
        status = plait_spikeglx_identify(job.recording);
    if (status == PLAIT_OK && job.options.probe)
        status = apply_probe(job.recording, &job.options);
    if (status == PLAIT_OK)
        status = plait_origin_note_file(
            job.recording, catalog->path, job.options.raw,
            catalog->count > 1 ? plait_catalog_name(catalog, index) : NULL, job.options.probe);
    if (status == PLAIT_OK)
        status = plait_recording_keep_warnings(job.recording, &log.lines);
    if (status == PLAIT_OK)
        status = plait_origin_note_kinds(job.recording, &job.options,
                                         is_scaled_by_kind(&job) && !job.options.stored_codes);
    *recording = status == PLAIT_OK ? plait_recording_retain(job.recording) : NULL;
    plait_text_release(&log.lines);
    plait_recording_release(job.recording);
    plait_record_release(&job.record);
    plait_text_release(&job.record_path);
    return status;
}

/* Opens the stream that the options select: several files joined, if they are parts of one run, or
 * else one entry of the catalog. If a default is taken from several streams, the warning is also
 * kept with the recording. */
static plait_status open_chosen(const plait_catalog *catalog, const plait_open_options *options,
                                plait_recording **recording) {
    plait_open_options given = {0};
    PLAIT_TRY(plait_options_read(&given, sizeof given, options));
    if (catalog->count > 1) {
        PLAIT_TRY(plait_runs_open_selected(catalog, &given, recording));
        if (*recording)
            return PLAIT_OK;
    }
    int index = 0;
    /* A `raw` description covers a whole file, so no stream has to be chosen. */
    if (!given.raw || plait_path_inspect(catalog->path).kind == PLAIT_PATH_FOLDER)
        PLAIT_TRY(plait_catalog_find(catalog, given.stream, &index));
    plait_warning_log log = {0};
    if (!given.stream && !given.raw && catalog->count > 1)
        plait_observer_warn(
            plait_warning_log_attach(&log, given.observer),
            "'%s' has %d streams: '%s' is read, unless option `stream` names another",
            catalog->path, catalog->count, catalog->entries[index].name);
    plait_status status = plait_catalog_open(catalog, index, options, recording);
    if (status == PLAIT_OK)
        status = plait_recording_keep_warnings(*recording, &log.lines);
    plait_text_release(&log.lines);
    return status;
}

plait_status plait_recording_open(const char *path, const plait_open_options *options,
                                  plait_recording **recording) {
    *recording = NULL;
    plait_catalog *catalog = NULL;
    plait_status status = plait_catalog_create(path, &catalog);
    if (status == PLAIT_OK)
        status = open_chosen(catalog, options, recording);
    if (status != PLAIT_OK) {
        plait_recording_release(*recording);
        *recording = NULL;
    }
    plait_catalog_release(catalog);
    return status;
}
