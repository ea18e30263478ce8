/* The records of a file that is being written. Each has a run of samples for each channel, and then
 * its annotations: its own time, any padding, and its share of the events and segments.
 *
 * The file is always continuous. MNE ignores the times of an EDF+D's records, and so misplaces or
 * drops the annotations after a gap, and EDFlib refuses such a file. */
#include "formats/edf/write.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/edf/edf.h"
#include "formats/placement.h"
#include "recording/block.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define EDGE "EDGE boundary"

enum {
    MOST_CHANNELS = 9998, /* the header has four digits, and one signal is the annotations */
    BATCH_BYTES = 1 << 20,
    TIME_BYTES = 24,    /* room for the annotation that gives a record's time */
    PADDING_BYTES = 52, /* and for the one that marks padding */
};

typedef struct edf_writer {
    plait_output *output;
    plait_edf_facts facts;
    double rate;
    int64_t notes; /* the events, and then the segments */
    int64_t notes_per_record;
    int64_t sample_bytes, header_bytes, record_bytes;
    int64_t next;     /* the frame that comes next */
    char *frames;     /* the `output->held` frames of the record that is being filled */
    char *rows;       /* the same, channel after channel */
    char *batch;      /* whole records that are not yet in the file */
    int64_t batched;  /* how many, */
    int64_t capacity; /* and how many it has room for */
    plait_text annotations;
} edf_writer;

/* A record, and the frames that it holds. */
typedef struct place {
    int64_t index;
    plait_range frames;
} place;

static place find_record(const edf_writer *self, int64_t frame) {
    int64_t step = self->facts.layout.frames, start = frame - frame % step;
    return (place){
        .index = frame / step,
        .frames = {start, start + plait_min(step, self->output->description->frames - start)}};
}

/* A digital channel of another type may have codes up to 65535, which int16 cannot hold. An EDF
 * stores those less 32768, and is read as int32. */
plait_dtype plait_edf_choose_dtype(const char *path, const plait_description *description) {
    if (plait_edf_scaling.bits(path) == 24)
        return PLAIT_INT24;
    bool is_narrow = description->dtype == PLAIT_INT16 || plait_dtype_size(description->dtype) == 1;
    for (int i = 0; !is_narrow && i < description->channels; i++)
        if (description->columns[i].channel.kind == PLAIT_CHANNEL_DIGITAL)
            return PLAIT_INT32;
    return PLAIT_INT16;
}

/* Appends a time in seconds, to a tenth of a microsecond and without needless zeros. */
static void append_seconds(plait_text *text, const char *before, double seconds) {
    plait_text_format(text, "%s%.7f", before, fabs(seconds));
    while (!text->failed && text->data[text->length - 1] == '0')
        text->length--;
    text->length -= !text->failed && text->data[text->length - 1] == '.';
}

/* Appends all of an annotation that comes before its text. */
static void append_times(plait_text *text, double onset, double duration) {
    append_seconds(text, onset < 0 ? "-" : "+", onset);
    if (duration > 0)
        append_seconds(text, "\x15", duration);
    plait_text_append(text, "\x14");
}

static void end_annotation(plait_text *text) {
    plait_text_append_bytes(text, "\x14", 2); /* with its NUL */
}

static void append_event(const edf_writer *self, const plait_marker *event, plait_text *text) {
    /* An event in a gap that was closed stays at the join. */
    bool is_inside = event->sample > 0 && event->sample < self->output->description->frames - 1;
    double remainder = is_inside ? fmax(-0.5, fmin(event->remainder, 0.5)) : event->remainder;
    append_times(text, ((double)event->sample + remainder) / self->rate,
                 event->duration / self->rate);
    /* No event may pass for padding. MNE ignores the letter case. */
    if (strcmp(event->text, PLAIT_EDF_PADDING) == 0)
        plait_text_append(text, PLAIT_NOT_RECORDED);
    else
        plait_marker_append_label(event, text);
    end_annotation(text);
}

/* Marks a fill or a join in MNE's words, so that it neither filters nor makes epochs across it. */
static void append_segment(const edf_writer *self, int64_t index, plait_text *text) {
    const plait_segment *segment = &self->output->description->segments[index];
    plait_range frames = segment->frames;
    bool is_join = index > 0 && !segment->is_fill && !segment[-1].is_fill;
    if (!(is_join || segment->is_fill) ||
        plait_events_mark(self->output->events, frames.start, is_join ? EDGE : PLAIT_NOT_RECORDED))
        return;
    append_times(text, (double)frames.start / self->rate,
                 is_join ? 0 : (double)(frames.stop - frames.start) / self->rate);
    plait_text_append(text, is_join ? "BAD boundary\x14" EDGE : PLAIT_NOT_RECORDED);
    end_annotation(text);
}

/* An annotation states its own time, and may be in any record. So they are spread evenly, which
 * keeps the records small. */
static void append_notes(const edf_writer *self, int64_t record, plait_text *text) {
    int64_t events = plait_events_count(self->output->events);
    int64_t stop = plait_min((record + 1) * self->notes_per_record, self->notes);
    for (int64_t i = record * self->notes_per_record; i < stop; i++)
        if (i < events)
            append_event(self, plait_events_get(self->output->events, i), text);
        else
            append_segment(self, i - events, text);
}

/* Each record starts exactly one stated duration after the last. */
static plait_status format_annotations(edf_writer *self, place record) {
    plait_text *text = &self->annotations;
    plait_edf_layout layout = self->facts.layout;
    double rate = self->rate;
    double start = (double)(record.index * layout.ticks) / (double)layout.scale;
    text->length = 0;
    append_times(text, start, 0);
    end_annotation(text);
    int64_t frames = record.frames.stop - record.frames.start;
    if (frames < layout.frames) {
        append_times(text, start + (double)frames / rate, (double)(layout.frames - frames) / rate);
        plait_text_append(text, PLAIT_EDF_PADDING);
        end_annotation(text);
    }
    append_notes(self, record.index, text);
    PLAIT_TRY(plait_text_status(text));
    if ((int64_t)text->length > self->facts.annotation_samples * self->sample_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s': it is too long for its annotations",
                          self->output->path);
    return PLAIT_OK;
}

static int64_t measure_longest_label(const plait_events *events) {
    size_t longest = 0;
    for (int64_t i = 0; i < plait_events_count(events); i++) {
        const plait_marker *event = plait_events_get(events, i);
        size_t length = strlen(event->text) + strlen(event->line) + TIME_BYTES;
        longest = length > longest ? length : longest;
    }
    return (int64_t)longest;
}

/* Counts the records, and returns how many frames of padding they have. */
static int64_t count_records(edf_writer *self) {
    int64_t frames = self->output->description->frames;
    if (frames == PLAIT_UNKNOWN_FRAMES)
        return 0;
    self->facts.records = plait_divide_up(frames, self->facts.layout.frames);
    return self->facts.records * self->facts.layout.frames - frames;
}

static plait_status size_annotations(edf_writer *self, bool may_pad) {
    int64_t most = 0;
    self->notes =
        plait_events_count(self->output->events) + self->output->description->segment_count;
    self->notes_per_record = plait_divide_up(self->notes, plait_max(self->facts.records, 1));
    for (int64_t record = 0; record * self->notes_per_record < self->notes; record++) {
        self->annotations.length = 0;
        append_notes(self, record, &self->annotations);
        most = plait_max(most, (int64_t)self->annotations.length);
    }
    self->facts.annotation_samples =
        plait_divide_up(TIME_BYTES + (may_pad ? PADDING_BYTES : 0) + most, self->sample_bytes);
    return plait_text_status(&self->annotations);
}

/* Chooses the frames in a record, sizes its annotation signal, and derives the sizes of the header,
 * a record and a batch. The header has 256 bytes for the file, each channel and the annotations. */
static plait_status lay_out(edf_writer *self) {
    const plait_description *description = self->output->description;
    int64_t frame_bytes = description->channels * self->sample_bytes;
    self->facts.layout = plait_edf_choose_layout(
        description, (plait_edf_sizes){.frame_bytes = frame_bytes,
                                       .annotation_bytes = TIME_BYTES + measure_longest_label(
                                                                            self->output->events)});
    if (self->facts.layout.frames == 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s': no length of record suits its rate of %s Hz",
                          self->output->path, plait_fraction_format(description->rate).text);
    self->rate = plait_fraction_to_double(description->rate);
    bool may_pad = count_records(self) > 0 || description->frames == PLAIT_UNKNOWN_FRAMES;
    PLAIT_TRY(size_annotations(self, may_pad));
    self->header_bytes = 256 * (int64_t)(description->channels + 2);
    self->record_bytes = self->facts.layout.frames * frame_bytes +
                         self->facts.annotation_samples * self->sample_bytes;
    self->capacity = plait_max(BATCH_BYTES / self->record_bytes, 1);
    return PLAIT_OK;
}

static plait_status check_description(const plait_output *output, int bits) {
    const plait_description *description = output->description;
    if (description->channels > MOST_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "cannot write '%s': it holds up to %d channels",
                          output->path, MOST_CHANNELS);
    if (description->dtype != plait_edf_choose_dtype(output->path, description))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "cannot write '%s': it holds int%d, not %s",
                          output->path, bits, plait_dtype_name(description->dtype));
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        if (channel->kind != PLAIT_CHANNEL_DIGITAL &&
            isinf(plait_edf_find_scale(channel, bits).error))
            return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                              "cannot write '%s': its header cannot state the gain and offset of "
                              "channel %d",
                              output->path, i);
    }
    return PLAIT_OK;
}

/* Gaps that were not filled have no length in the file. Its record must say the same, or the
 * annotations' times would lead to other frames. */
static void close_gaps(plait_description *description) {
    const plait_segment *first = description->segments;
    for (int64_t i = 1; i < description->segment_count; i++) {
        plait_segment *segment = &description->segments[i];
        segment->first_sample = first->first_sample + segment->frames.start;
        segment->remainder = first->remainder;
    }
}

plait_status plait_edf_start(plait_output *output) {
    int bits = plait_edf_scaling.bits(output->path);
    PLAIT_TRY(check_description(output, bits));
    edf_writer *self = output->state = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    *self = (edf_writer){.output = output, .facts.bits = bits, .sample_bytes = bits / 8};
    close_gaps(output->description);
    PLAIT_TRY(lay_out(self));
    size_t bytes =
        (size_t)self->facts.layout.frames * plait_description_frame_bytes(output->description);
    if (!(self->frames = plait_allocate_aligned(bytes)) ||
        !(self->rows = plait_allocate_aligned(bytes)) ||
        !(self->batch = plait_allocate((size_t)self->capacity, (size_t)self->record_bytes)))
        return PLAIT_ERROR_MEMORY;
    output->amend = plait_bdf_has_flags(output->description) ? plait_bdf_clear_flags : NULL;
    if (output->amend)
        plait_observer_warn(output->options.observer,
                            "an EDF keeps the 16 bits of Status that are trigger codes, and not "
                            "the amplifier's flags: a BDF keeps both");
    output->holds_events = true;
    output->bytes = self->header_bytes;
    return plait_description_set_source(output->description, bits == 16 ? "edf" : "bdf", NULL);
}

static plait_block view_rows(const edf_writer *self, void *data, int64_t frames) {
    plait_block rows = plait_block_packed(self->output->description, data, frames);
    rows.layout = PLAIT_CHANNEL_MAJOR;
    rows.stride = self->facts.layout.frames;
    return rows;
}

/* What is added to a channel's 16 bits in the file to give its int32. */
static int32_t find_bias(const edf_writer *self, int channel) {
    plait_channel_kind kind = self->output->description->columns[channel].channel.kind;
    return kind == PLAIT_CHANNEL_DIGITAL ? -INT16_MIN : 0;
}

/* From `rows` of int32 to a record's int16. */
static plait_status narrow_rows(const edf_writer *self, char *record) {
    const plait_description *description = self->output->description;
    int64_t step = self->facts.layout.frames;
    for (int channel = 0; channel < description->channels; channel++) {
        int32_t bias = find_bias(self, channel);
        for (int64_t i = channel * step; i < (channel + 1) * step; i++) {
            int32_t wide = ((const int32_t *)(const void *)self->rows)[i];
            if (wide < INT16_MIN + bias || wide > INT16_MAX + bias)
                return PLAIT_FAIL(PLAIT_ERROR_DATA,
                                  "cannot write '%s': channel '%s' has the value %" PRId32
                                  ", which does not fit 16 bits: write a .bdf",
                                  self->output->path, description->columns[channel].channel.name,
                                  wide);
            ((int16_t *)(void *)record)[i] = (int16_t)(wide - bias);
        }
    }
    return PLAIT_OK;
}

/* Writes the batch, which ends with the record before `stop`. */
static plait_status flush(edf_writer *self, int64_t stop) {
    int64_t count = self->batched;
    self->batched = 0;
    PLAIT_TRY(plait_draft_write(self->output->draft,
                                self->header_bytes + (stop - count) * self->record_bytes,
                                self->batch, (size_t)(count * self->record_bytes)));
    self->output->bytes = self->header_bytes + stop * self->record_bytes;
    return PLAIT_OK;
}

/* Adds the held frames to the batch as a record. Padding repeats the last frame, so that it makes
 * no step in a signal and no trigger. */
static plait_status add_record(edf_writer *self, place record) {
    const plait_description *description = self->output->description;
    size_t frame_bytes = plait_description_frame_bytes(description);
    int64_t step = self->facts.layout.frames;
    if (self->output->amend)
        self->output->amend(description, self->frames, self->output->held);
    for (size_t i = (size_t)self->output->held; i < (size_t)step; i++)
        memcpy(self->frames + i * frame_bytes, self->frames + (i - 1) * frame_bytes, frame_bytes);
    self->output->held = 0;
    char *bytes = self->batch + self->batched++ * self->record_bytes;
    bool narrows = description->dtype == PLAIT_INT32;
    plait_block_copy(view_rows(self, narrows ? self->rows : bytes, step),
                     plait_block_packed(description, self->frames, step));
    if (narrows)
        PLAIT_TRY(narrow_rows(self, bytes));
    PLAIT_TRY(format_annotations(self, record));
    size_t room = (size_t)(self->facts.annotation_samples * self->sample_bytes);
    char *annotations = memset(bytes + self->record_bytes - room, 0, room);
    memcpy(annotations, self->annotations.data, self->annotations.length);
    return self->batched == self->capacity ? flush(self, record.index + 1) : PLAIT_OK;
}

/* Gathers frames into records, and writes every record that they complete. The frames of an
 * incomplete record stay in `self->frames` for the next call. */
plait_status plait_edf_write(plait_output *output, const void *frames, int64_t count) {
    edf_writer *self = output->state;
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(output->description);
    int64_t whole = 0; /* the index after the last record that was completed */
    for (int64_t done = 0, taken = 0; done < count; done += taken) {
        place record = find_record(self, self->next);
        taken = plait_min(count - done, record.frames.stop - self->next);
        memcpy(self->frames + output->held * frame_bytes, (const char *)frames + done * frame_bytes,
               (size_t)(taken * frame_bytes));
        output->held += taken;
        self->next += taken;
        if (self->next == record.frames.stop) {
            PLAIT_TRY(add_record(self, record));
            whole = record.index + 1;
        }
    }
    return self->batched > 0 ? flush(self, whole) : PLAIT_OK;
}

plait_status plait_edf_seek(plait_output *output, int64_t frames) {
    edf_writer *self = output->state;
    if (frames < output->description->frames && find_record(self, frames).frames.start != frames)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its records have another length");
    self->next = frames;
    output->held = 0;
    return PLAIT_OK;
}

plait_range plait_edf_widen(const plait_output *output, plait_range range) {
    return (plait_range){find_record(output->state, range.start).frames.start,
                         find_record(output->state, range.stop - 1).frames.stop};
}

/* Reads a saved record into `rows`. The checksum covers only samples, so this checks the rest. */
static plait_status load_record(edf_writer *self, const plait_file *file, place record) {
    const plait_description *description = self->output->description;
    int64_t step = self->facts.layout.frames, values = step * description->channels;
    PLAIT_TRY(plait_file_read(file, self->header_bytes + record.index * self->record_bytes,
                              self->batch, (size_t)self->record_bytes));
    PLAIT_TRY(format_annotations(self, record));
    const char *saved = self->batch + values * self->sample_bytes;
    for (size_t i = 0; i < (size_t)(self->facts.annotation_samples * self->sample_bytes); i++)
        if (saved[i] != (i < self->annotations.length ? self->annotations.data[i] : '\0'))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "a saved record is damaged");
    if (description->dtype != PLAIT_INT32)
        memcpy(self->rows, self->batch, (size_t)(values * self->sample_bytes));
    for (int64_t i = 0; description->dtype == PLAIT_INT32 && i < values; i++)
        ((int32_t *)(void *)self->rows)[i] =
            ((const int16_t *)(const void *)self->batch)[i] + find_bias(self, (int)(i / step));
    return PLAIT_OK;
}

static plait_status read_saved(edf_writer *self, const plait_file *file, plait_range range,
                               void *frames) {
    plait_block all =
        plait_block_packed(self->output->description, frames, range.stop - range.start);
    for (int64_t at = range.start, count = 0; at < range.stop; at += count) {
        place record = find_record(self, at);
        PLAIT_TRY(load_record(self, file, record));
        count = plait_min(record.frames.stop, range.stop) - at;
        plait_block_copy(plait_block_frames(all, at - range.start, count),
                         plait_block_frames(view_rows(self, self->rows, self->facts.layout.frames),
                                            at - record.frames.start, count));
    }
    return PLAIT_OK;
}

plait_status plait_edf_read_back(plait_output *output, plait_range range, void *frames) {
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(output->resumed, &file));
    plait_status status = read_saved(output->state, file, range, frames);
    plait_file_close(file);
    return status;
}

/* Writes any last, padded record, and then the header, whose count of records may not have been
 * known until now. */
plait_status plait_edf_finish(plait_output *output) {
    edf_writer *self = output->state;
    int64_t padding = count_records(self);
    /* Where the length was not known, the last record is still waiting for more. */
    if (output->held > 0)
        PLAIT_TRY(add_record(self, find_record(self, self->next - 1)));
    PLAIT_TRY(flush(self, self->facts.records));
    if (padding > 0)
        plait_observer_warn(output->options.observer,
                            "EDF and BDF hold only whole records, so the output has %" PRId64
                            " samples of padding, which the annotation " PLAIT_EDF_PADDING " marks",
                            padding);
    plait_text header = {0};
    plait_status status = plait_edf_format_header(output->description, &self->facts, &header);
    if (status == PLAIT_OK)
        status = plait_draft_write(output->draft, 0, header.data, header.length);
    plait_text_release(&header);
    return status;
}

void plait_edf_end(plait_output *output) {
    edf_writer *self = output->state;
    if (!self)
        return;
    plait_text_release(&self->annotations);
    plait_free(self->frames);
    plait_free(self->rows);
    plait_free(self->batch);
    plait_free(self);
}
