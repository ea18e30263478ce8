#include "formats/writer.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/path.h"
#include "base/standard.h"
#include "formats/events/companion.h"
#include "formats/format.h"
#include "formats/geometry/geometry.h"
#include "formats/raw.h"
#include "formats/record.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

enum {
    AMENDED_BYTES = 1 << 16
};

struct plait_writer {
    const plait_encoder *encoder;
    plait_output output;
    plait_draft *record; /* NULL for standard output */
    plait_checksum checksum;
    int64_t frames;
    int64_t stored; /* frames that an interrupted run wrote: they are hashed, not written again */
    plait_error failure; /* the first failure, which every later call returns */
};

static plait_status add_record(plait_writer *writer) {
    plait_text path = {0};
    plait_text_format(&path, "%s" PLAIT_RECORD_SUFFIX, writer->output.path);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK)
        status = plait_output_add(&writer->output, path.data, &writer->record);
    plait_text_release(&path);
    return status;
}

/* Reserves the output's path, without the trailing slashes that a shell adds to a folder's name. */
static plait_status claim(plait_output *output, const char *path) {
    char *name = plait_copy_string(path);
    if (!name)
        return PLAIT_ERROR_MEMORY;
    name[plait_path_trimmed_length(name)] = '\0';
    const plait_encoder *encoder = plait_encoder_for_output(name);
    plait_status status = encoder->entries ? plait_output_add_folder(output, name, encoder->entries)
                          : encoder->samples_extension
                              ? plait_output_add_as(output, name, encoder->samples_extension)
                              : plait_output_add(output, path, &output->draft);
    plait_free(name);
    if (status == PLAIT_OK)
        output->path = output->files[0].path;
    return status;
}

/* Validates the codec, and points the options at the encoder's static name for it, since the
 * caller's string may not outlive the writer. */
static plait_status choose_codec(plait_output *output, const char *const *codecs) {
    const char *asked = output->options.codec;
    if (asked && !codecs)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot write '%s' with the codec '%.40s': its format has no choice of "
                          "codec, as .zarr has",
                          output->path, asked);
    const char *const *codec = codecs;
    while (asked && *codec && strcmp(*codec, asked) != 0)
        codec++;
    output->options.codec = codec ? *codec : NULL;
    if (!asked || *codec)
        return PLAIT_OK;
    plait_text known = {0};
    for (codec = codecs; *codec; codec++)
        plait_text_format(&known, "%s%s", codec == codecs ? "" : codec[1] ? ", " : " or ", *codec);
    plait_fail(PLAIT_ERROR_ARGUMENT, "cannot write '%s': its codec must be %s, not '%.40s'",
               output->path, plait_text_string(&known), asked);
    plait_text_release(&known);
    return PLAIT_ERROR_ARGUMENT;
}

static plait_status write_standard(plait_output *output, const void *frames, int64_t count) {
    return plait_standard_write(frames,
                                (size_t)count * plait_description_frame_bytes(output->description));
}

/* Sets the writer up for bare samples on standard output, which gets no record or other companion,
 * and so loses any gaps and events. */
static plait_status start_standard(plait_writer *writer, const plait_description *description) {
    static const plait_encoder encoder = {.write = write_standard};
    plait_output *output = &writer->output;
    writer->encoder = &encoder;
    output->path = "-";
    output->sequential = true;
    PLAIT_TRY(choose_codec(output, NULL));
    PLAIT_TRY(plait_standard_check_output());
    PLAIT_TRY(plait_output_claim_alone(output, output->path));
    if (plait_description_has_gaps(description))
        plait_observer_warn(output->options.observer,
                            "standard output cannot hold the gaps between segments");
    if (plait_events_count(output->options.events) > 0)
        plait_observer_warn(output->options.observer, "standard output cannot hold events");
    return plait_description_copy(description, &output->description);
}

/* Claims the path, starts the encoder of its format, and registers the companion files and the
 * record. The description and events are copied, so the encoder may change them. */
static plait_status start(plait_writer *writer, const char *path,
                          const plait_description *description,
                          const plait_writer_options *options) {
    plait_output *output = &writer->output;
    PLAIT_TRY(plait_options_read(&output->options, sizeof output->options, options));
    if (plait_path_is_standard(path))
        return start_standard(writer, description);
    PLAIT_TRY(claim(output, path));
    const plait_format *format = NULL;
    PLAIT_TRY(plait_format_for_output(output->path, &format));
    PLAIT_TRY(choose_codec(output, format->encoder.codecs));
    if (description->frames == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot write '%s': it would have no samples",
                          path);
    PLAIT_TRY(plait_description_copy(description, &output->description));
    if (plait_events_count(output->options.events) > 0)
        PLAIT_TRY(plait_events_resample(output->options.events, description, &output->events));
    PLAIT_TRY(plait_checksum_start(&writer->checksum));
    writer->encoder = &format->encoder;
    PLAIT_TRY(writer->encoder->start(output));
    PLAIT_TRY(plait_geometry_add_kilosort(output));
    PLAIT_TRY(plait_events_add_companion(output));
    return add_record(writer);
}

plait_status plait_writer_open(const char *path, const plait_description *description,
                               const plait_writer_options *options, const char *resumed,
                               bool copies, plait_writer **writer) {
    *writer = plait_allocate(1, sizeof **writer);
    if (!*writer)
        return PLAIT_ERROR_MEMORY;
    (*writer)->output.resumed = resumed;
    (*writer)->output.copies = copies;
    plait_status status = start(*writer, path, description, options);
    if (status != PLAIT_OK) {
        plait_writer_release(*writer);
        *writer = NULL;
    }
    return status;
}

plait_status plait_writer_create(const char *path, const plait_description *description,
                                 const plait_writer_options *options, plait_writer **writer) {
    PLAIT_TRY(plait_writer_open(path, description, options, NULL, false, writer));
    plait_output_remove_stale(&(*writer)->output, NULL);
    return PLAIT_OK;
}

plait_output *plait_writer_output(plait_writer *writer) {
    return &writer->output;
}

plait_status plait_writer_check_path(const char *path, const plait_writer_options *options) {
    if (plait_path_is_standard(path))
        return PLAIT_OK;
    plait_writer writer = {.output = {.options = *options, .dry_run = true}};
    const plait_format *format = NULL;
    plait_status status = claim(&writer.output, path);
    if (status == PLAIT_OK)
        status = plait_format_for_output(writer.output.path, &format);
    if (status == PLAIT_OK)
        status = choose_codec(&writer.output, format->encoder.codecs);
    if (status == PLAIT_OK)
        status = add_record(&writer);
    plait_output_release(&writer.output);
    return status;
}

const plait_encoder *plait_encoder_for_output(const char *path) {
    static const plait_encoder none = {0};
    const plait_format *format = NULL;
    char ending[32] = "";
    size_t length = path ? plait_path_trimmed_length(path) : 0;
    size_t count = (size_t)plait_min((int64_t)length, sizeof ending - 1);
    if (count > 0)
        memcpy(ending, path + length - count, count);
    return plait_format_for_output(ending, &format) == PLAIT_OK ? &format->encoder : &none;
}

int64_t plait_writer_thread_bytes(const char *path, const plait_description *description,
                                  const char *codec) {
    const plait_encoder *encoder = plait_encoder_for_output(path);
    return encoder->thread_bytes ? encoder->thread_bytes(description, codec) : 0;
}

bool plait_writer_states(const char *path, plait_dtype dtype) {
    const plait_encoder *encoder = plait_encoder_for_output(path);
    return encoder->states && encoder->states(path, dtype);
}

bool plait_writer_is_audio(const char *path) {
    return plait_encoder_for_output(path)->floats_are_full_scale;
}

bool plait_writer_holds_gaps(const char *path) {
    return plait_encoder_for_output(path)->entries || plait_encoder_for_output(path)->holds_gaps;
}

bool plait_writer_has_codecs(const char *path) {
    return plait_encoder_for_output(path)->codecs != NULL;
}

plait_status plait_writer_check_apart(const plait_writer *one, const plait_writer *other) {
    if (!one->record && !other->record)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "only one output can go to standard output");
    return plait_output_check_apart(&one->output, &other->output);
}

plait_status plait_writer_check_parts(const char *path) {
    const plait_format *format = NULL;
    PLAIT_TRY(plait_format_for_output(path, &format));
    if (format->encoder.write != plait_raw_write)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "'%s' cannot be written in parts, as .bin, .dat, .raw and .npy can",
                          path);
    return PLAIT_OK;
}

const char *plait_writer_share(const plait_writer *writer, int64_t *header_bytes) {
    *header_bytes = writer->output.bytes;
    return plait_draft_temporary(writer->output.draft);
}

plait_status plait_writer_add_part(plait_writer *writer, const char *listing, int64_t stop) {
    writer->output.bytes += stop - writer->checksum.bytes;
    writer->frames = stop / (int64_t)plait_description_frame_bytes(writer->output.description);
    return plait_checksum_add_listing(&writer->checksum, listing, stop);
}

plait_checksum *plait_writer_checksum(plait_writer *writer) {
    return &writer->checksum;
}

plait_writer_mark plait_writer_get_mark(const plait_writer *writer) {
    return (plait_writer_mark){writer->frames, writer->frames - writer->output.held,
                               writer->output.bytes};
}

plait_status plait_writer_resume(plait_writer *writer, plait_writer_mark mark) {
    plait_output *output = &writer->output;
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(output->description);
    if (mark.frames > output->description->frames ||
        writer->checksum.bytes > mark.frames * frame_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its state is damaged");
    /* Without `seek`, the file must be just its header followed by the stored frames. */
    if ((!writer->encoder->seek || mark.stored == 0) &&
        mark.bytes != output->bytes + mark.stored * frame_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its state is damaged");
    writer->stored = mark.stored;
    writer->frames = plait_min(mark.stored, writer->checksum.bytes / frame_bytes);
    writer->checksum.skipped = writer->checksum.bytes - writer->frames * frame_bytes;
    output->bytes = mark.bytes;
    return writer->encoder->seek ? writer->encoder->seek(output, mark.stored) : PLAIT_OK;
}

typedef struct addition {
    plait_writer *writer;
    const char *frames;
    int64_t count, known; /* `known`: how many leading frames are in the draft already */
} addition;

plait_status plait_writer_hash(const plait_writer *writer, plait_checksum *checksum,
                               const void *frames, int64_t count) {
    const plait_output *output = &writer->output;
    size_t frame_bytes = plait_description_frame_bytes(output->description);
    if (!output->amend) {
        plait_checksum_add(checksum, frames, (size_t)count * frame_bytes);
        return PLAIT_OK;
    }
    int64_t step = plait_divide_up(AMENDED_BYTES, (int64_t)frame_bytes);
    char *copy = plait_allocate_aligned((size_t)step * frame_bytes);
    if (!copy)
        return PLAIT_ERROR_MEMORY;
    for (int64_t done = 0; done < count; done += step) {
        int64_t taken = plait_min(step, count - done);
        memcpy(copy, (const char *)frames + (size_t)done * frame_bytes,
               (size_t)taken * frame_bytes);
        output->amend(output->description, copy, taken);
        plait_checksum_add(checksum, copy, (size_t)taken * frame_bytes);
    }
    plait_free(copy);
    return PLAIT_OK;
}

/* Task 0 writes, and task 1 hashes in parallel. Writing starts first, as it is the bottleneck. */
static plait_status write_or_hash(void *context, int64_t index) {
    const addition *added = context;
    plait_writer *writer = added->writer;
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(writer->output.description);
    if (index == 0 && added->known < added->count)
        return writer->encoder->write(&writer->output, added->frames + added->known * frame_bytes,
                                      added->count - added->known);
    if (index == 1 && writer->record)
        return plait_writer_hash(writer, &writer->checksum, added->frames, added->count);
    return PLAIT_OK;
}

static plait_status append(plait_writer *writer, const void *frames, int64_t count) {
    const plait_description *description = writer->output.description;
    if (count < 0 || count > description->frames - writer->frames)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot add %" PRId64 " frames to '%s': it has %" PRId64
                          " of its %" PRId64,
                          count, writer->output.path, writer->frames, description->frames);
    addition added = {.writer = writer,
                      .frames = frames,
                      .count = count,
                      .known = plait_clamp(writer->stored - writer->frames, 0, count)};
    writer->frames += count;
    return plait_pool_try(writer->checksum.pool, 2, write_or_hash, &added);
}

plait_status plait_writer_write(plait_writer *writer, const void *frames, int64_t count) {
    if (!writer->failure.status)
        plait_error_keep(&writer->failure, append(writer, frames, count));
    return plait_error_raise(&writer->failure);
}

static plait_status finalise_length(plait_writer *writer) {
    plait_description *description = writer->output.description;
    plait_range *last = &description->segments[description->segment_count - 1].frames;
    if (description->frames == PLAIT_UNKNOWN_FRAMES && writer->frames > last->start)
        description->frames = last->stop = writer->frames;
    if (writer->frames != description->frames)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot finish '%s': only %" PRId64 " of its frames were written",
                          writer->output.path, writer->frames);
    return PLAIT_OK;
}

static plait_status write_record(plait_writer *writer, const char *provenance) {
    plait_record record = {.description = writer->output.description,
                           .bytes = writer->output.bytes,
                           .members = writer->output.members,
                           .events = writer->output.events_digest,
                           .checksum =
                               plait_digest_format(plait_checksum_finish(&writer->checksum)),
                           .header = plait_record_hash_header(writer->output.description)};
    record.first_block = plait_digest_format(writer->checksum.first_block);
    plait_text text = {0};
    plait_status status = plait_record_format(&record, provenance, &text);
    if (status == PLAIT_OK)
        status = plait_draft_write(writer->record, 0, text.data, text.length);
    plait_text_release(&text);
    return status;
}

static plait_status seal(plait_writer *writer, const char *provenance) {
    PLAIT_TRY(finalise_length(writer));
    if (writer->encoder->finish)
        PLAIT_TRY(writer->encoder->finish(&writer->output));
    return writer->record ? write_record(writer, provenance) : PLAIT_OK;
}

plait_status plait_writer_seal(plait_writer *writer, const char *provenance) {
    PLAIT_TRY(plait_error_raise(&writer->failure));
    plait_status status = seal(writer, provenance);
    if (status == PLAIT_OK)
        writer->failure = (plait_error){PLAIT_ERROR_ARGUMENT, "the writer has finished"};
    plait_error_keep(&writer->failure, status);
    return status;
}

plait_status plait_writer_finish(plait_writer *writer, const char *provenance) {
    plait_output *output = &writer->output;
    PLAIT_TRY(plait_writer_seal(writer, provenance));
    return plait_outputs_publish(&output, 1);
}

void plait_writer_release(plait_writer *writer) {
    if (!writer)
        return;
    if (writer->encoder && writer->encoder->release)
        writer->encoder->release(&writer->output);
    plait_output_release(&writer->output);
    plait_checksum_release(&writer->checksum);
    plait_free(writer);
}
