#include "formats/events/extract.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/options.h"
#include "recording/block.h"
#include "recording/events.h"
#include "recording/observer.h"
#include "recording/pipe.h"
#include "recording/recording.h"

#include <math.h>
#include <string.h>

enum {
    STEP_BYTES = 4 << 20, /* between reports of progress */
    BATCH_EVENTS = 1 << 14
};

/* For a run, plait_events_place does the cutting. */
static plait_status add_if_in_range(plait_extraction *self, const plait_marker *marker) {
    int64_t frames = plait_recording_describe(self->recording)->frames;
    bool early = marker->sample < self->range.start && self->range.start > 0;
    bool late = marker->sample >= self->range.stop && self->range.stop < frames;
    return (early || late) && !self->place.output ? PLAIT_OK
                                                  : plait_events_add(self->chosen, marker);
}

/* A stored pulse is one event with a duration, so its fall is at the end of that. */
static plait_status choose_edges(plait_extraction *self, const plait_line *line,
                                 plait_marker marker) {
    if (marker.duration < line->shortest || marker.duration > line->longest)
        return PLAIT_OK;
    marker.line = line->name;
    if (line->edges & PLAIT_EDGES_RISING)
        PLAIT_TRY(add_if_in_range(self, &marker));
    if (!(line->edges & PLAIT_EDGES_FALLING) || marker.duration == 0)
        return PLAIT_OK;
    marker.seconds += marker.duration / plait_fraction_to_double(plait_events_rate(self->stored));
    marker.duration = marker.value = 0;
    PLAIT_TRY(plait_events_locate(self->stored, &marker));
    return add_if_in_range(self, &marker);
}

/* Fills `chosen` with the sorted stored events in range: the edges of each stored line that was
 * asked for and, with `all`, every stored event as it is. */
static plait_status choose_stored(plait_extraction *self, bool all) {
    PLAIT_TRY(plait_events_create(plait_recording_describe(self->recording), &self->chosen));
    for (int64_t i = 0; i < plait_events_count(self->stored); i++) {
        const plait_marker *marker = plait_events_get(self->stored, i);
        if (all)
            PLAIT_TRY(add_if_in_range(self, marker));
        for (int j = 0; j < self->lines.count; j++) {
            const plait_line *line = &self->lines.items[j];
            if (line->kind == PLAIT_LINE_STORED && strcmp(line->stored, marker->line) == 0)
                PLAIT_TRY(choose_edges(self, line, *marker));
        }
    }
    plait_events_sort(self->chosen);
    return PLAIT_OK;
}

/* A list of seconds does not say which line each is from. */
static plait_status require_one_line(const plait_extraction *self) {
    const plait_marker *first = plait_events_get(self->stored, 0);
    bool several = self->lines.count + (first != NULL) > 1;
    for (int64_t i = 1; first && i < plait_events_count(self->stored); i++)
        several |= strcmp(plait_events_get(self->stored, i)->line, first->line) != 0;
    if (several)
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "cannot write '%s': the recording has several lines and no sync line, and "
            "a .txt file would mix them: name one, or write a .csv file",
            self->path);
    return PLAIT_OK;
}

/* Decides which lines to extract: those in `specs`, or else the recording's own lines and all of
 * its stored events. A text file holds only times, so by default it gets the sync line, or failing
 * that the only line. */
static plait_status choose_lines(plait_extraction *self, const char *const *specs) {
    const plait_description *description = plait_recording_describe(self->recording);
    bool bare = self->path && self->file.layout == PLAIT_EVENTS_TXT;
    for (; specs && *specs; specs++)
        PLAIT_TRY(plait_lines_parse(&self->lines, *specs, description, self->stored));
    if (self->lines.count == 0 && bare)
        PLAIT_TRY(plait_lines_add_sync(&self->lines, description, self->stored));
    if (self->lines.count > 0)
        return choose_stored(self, false);
    PLAIT_TRY(plait_lines_add_own(&self->lines, description, self->stored));
    if (bare)
        PLAIT_TRY(require_one_line(self));
    if (self->lines.count == 0 && plait_events_count(self->stored) == 0)
        plait_observer_warn(self->observer, "the recording has no stored events and no digital "
                                            "channel: name a line to find events in");
    return choose_stored(self, true);
}

/* The scan starts a little early, so that it knows each line's value where the range starts. */
static plait_status start_scan(plait_extraction *self) {
    int64_t lead = 0;
    for (int i = 0; i < self->lines.count; i++)
        if (self->lines.items[i].kind != PLAIT_LINE_STORED)
            lead = plait_max(lead, 2 * self->lines.items[i].debounce);
    if (lead == 0)
        return PLAIT_OK;
    /* A run keeps no frames of a pipe from before its range. */
    if (self->place.output && plait_recording_traits(self->recording).pipe)
        lead = 0;
    return plait_scan_create(&self->lines, plait_recording_describe(self->recording), self->range,
                             plait_max(self->range.start - lead, 0), &self->scan);
}

static plait_status start_file(plait_extraction *self, bool force) {
    plait_event_widths widths = {0};
    for (int i = 0; i < self->lines.count; i++)
        plait_event_widths_add(&widths,
                               &(plait_marker){.line = self->lines.items[i].name, .text = ""});
    for (int64_t i = 0; i < plait_events_count(self->chosen); i++)
        plait_event_widths_add(&widths, plait_events_get(self->chosen, i));
    self->file.output.options = *PLAIT_WRITER_OPTIONS(.force = force, .source = self->recording,
                                                      .observer = self->observer);
    return plait_event_file_start(&self->file, self->path, widths);
}

plait_status plait_extraction_start(plait_extraction *self, plait_recording *recording,
                                    const plait_extract_options *options, const char *path) {
    const plait_description *description = plait_recording_describe(recording);
    plait_extract_options given = {0};
    PLAIT_TRY(plait_options_read(&given, sizeof given, options));
    self->recording = recording;
    self->range = given.range ? *given.range : (plait_range){0, description->frames};
    self->observer = given.observer;
    self->flush_at = BATCH_EVENTS;
    self->path = path;
    PLAIT_TRY(plait_description_check_range(description, self->range));
    if (path)
        PLAIT_TRY(plait_event_layout_for(path, &self->file.layout));
    PLAIT_TRY(plait_recording_events(recording, &self->stored));
    PLAIT_TRY(choose_lines(self, given.lines));
    PLAIT_TRY(start_scan(self));
    return path ? start_file(self, given.force) : PLAIT_OK;
}

/* Moves the events that are final, as no later one can precede them, to a list for the caller. */
static plait_status take(plait_extraction *self, bool last, plait_events **events) {
    PLAIT_TRY(plait_events_create(plait_events_describe(self->chosen), events));
    int64_t horizon = last ? INT64_MAX : plait_scan_horizon(self->scan);
    for (const plait_marker *marker;
         (marker = plait_events_get(self->chosen, self->chosen_taken)) && marker->sample < horizon;
         self->chosen_taken++)
        PLAIT_TRY(plait_events_add(*events, marker));
    if (self->scan)
        PLAIT_TRY(plait_scan_take(self->scan, *events));
    plait_events_sort(*events);
    return PLAIT_OK;
}

plait_status plait_events_place(const plait_events *events, plait_range input,
                                plait_event_place place, plait_events **placed) {
    plait_events *retimed = NULL, *unfilled = NULL;
    if (place.retime)
        PLAIT_TRY(place.retime(place.plan, events, &retimed));
    plait_status status =
        plait_events_for_output(retimed ? retimed : events, retimed ? place.range : input,
                                place.output, place.range, &unfilled);
    if (status == PLAIT_OK)
        status = plait_filler_move_events(place.filler, unfilled, placed);
    plait_events_release(retimed);
    plait_events_release(unfilled);
    return status;
}

static plait_status flush(plait_extraction *self, bool last) {
    plait_events *events = NULL, *moved = NULL;
    plait_status status = take(self, last, &events);
    if (status == PLAIT_OK && self->place.output)
        status = plait_events_place(events, self->range, self->place, &moved);
    if (status == PLAIT_OK)
        status = plait_event_file_append(&self->file, moved ? moved : events);
    plait_events_release(moved);
    plait_events_release(events);
    return status;
}

static plait_status scan_piece(void *context, plait_block piece, int64_t before) {
    (void)before;
    plait_extraction *self = context;
    for (int64_t done = 0; done < piece.frames; done += BATCH_EVENTS) {
        PLAIT_TRY(plait_scan_add(
            self->scan,
            plait_block_frames(piece, done, plait_min(piece.frames - done, BATCH_EVENTS))));
        if (self->path && plait_scan_count(self->scan) >= self->flush_at) {
            PLAIT_TRY(flush(self, false));
            self->flush_at = 2 * plait_scan_count(self->scan) + BATCH_EVENTS;
        }
    }
    return PLAIT_OK;
}

static plait_status read_up_to(plait_extraction *self, int64_t stop) {
    plait_range range = {plait_scan_position(self->scan), stop};
    return range.start < range.stop
               ? plait_recording_read_pieces(self->recording, range, scan_piece, self)
               : PLAIT_OK;
}

plait_status plait_extraction_offer(void *extraction, plait_range range, const void *frames) {
    plait_extraction *self = extraction;
    if (!self->scan)
        return PLAIT_OK;
    PLAIT_TRY(read_up_to(self, range.start));
    int64_t known = plait_scan_position(self->scan) - range.start, count = range.stop - range.start;
    plait_block block =
        plait_block_packed(plait_recording_describe(self->recording), (void *)frames, count);
    return known < count ? scan_piece(self, plait_block_frames(block, known, count - known), 0)
                         : PLAIT_OK;
}

static int64_t count_step_frames(const plait_extraction *self) {
    size_t frame_bytes = plait_description_frame_bytes(plait_recording_describe(self->recording));
    return plait_divide_up(STEP_BYTES, (int64_t)frame_bytes);
}

/* Reads past the range, if need be, until the pulses that started in it have ended. */
static plait_status read_rest(plait_extraction *self) {
    plait_pipe *pipe = plait_recording_traits(self->recording).pipe;
    int64_t frames = plait_recording_describe(self->recording)->frames;
    while (plait_scan_position(self->scan) < frames &&
           plait_scan_horizon(self->scan) < self->range.stop) {
        int64_t position = plait_scan_position(self->scan);
        int64_t stop = position + plait_min(count_step_frames(self), frames - position);
        if (pipe)
            PLAIT_TRY(plait_pipe_advance(pipe, stop, self->observer, &frames));
        PLAIT_TRY(read_up_to(self, plait_min(stop, frames)));
        int64_t total = self->range.stop == PLAIT_UNKNOWN_FRAMES
                            ? self->range.stop
                            : self->range.stop - self->range.start;
        PLAIT_TRY(plait_observer_report(
            self->observer,
            (plait_progress){.activity = "finding events",
                             .done = plait_clamp(stop - self->range.start, 0, total),
                             .total = total}));
    }
    return PLAIT_OK;
}

plait_status plait_extraction_finish(plait_extraction *self) {
    /* A run has read its pipe as far as it will. */
    if (self->scan && !(self->place.output && plait_recording_traits(self->recording).pipe))
        PLAIT_TRY(read_rest(self));
    if (self->scan)
        PLAIT_TRY(plait_scan_finish(self->scan));
    if (!self->path)
        return PLAIT_OK;
    PLAIT_TRY(flush(self, true));
    return plait_event_file_finish(&self->file);
}

void plait_extraction_release(plait_extraction *self) {
    plait_output_release(&self->file.output);
    plait_scan_release(self->scan);
    plait_lines_release(&self->lines);
    plait_events_release(self->chosen);
    plait_events_release(self->stored);
}

static plait_status extract(plait_extraction *self, plait_recording *recording,
                            const plait_extract_options *options, const char *path) {
    plait_pipe *pipe = plait_recording_traits(recording).pipe;
    PLAIT_TRY(plait_extraction_start(self, recording, options, path));
    if (pipe && self->scan)
        PLAIT_TRY(plait_pipe_reserve(pipe, 0, count_step_frames(self)));
    return plait_extraction_finish(self);
}

plait_status plait_recording_extract_events(plait_recording *recording,
                                            const plait_extract_options *options,
                                            plait_events **events) {
    PLAIT_REQUIRE(recording && events);
    *events = NULL;
    plait_extraction self = {0};
    plait_status status = extract(&self, recording, options, NULL);
    if (status == PLAIT_OK)
        status = take(&self, true, events);
    if (status != PLAIT_OK) {
        plait_events_release(*events);
        *events = NULL;
    }
    plait_extraction_release(&self);
    return status;
}

plait_status plait_recording_write_events(plait_recording *recording,
                                          const plait_extract_options *options, const char *path,
                                          int64_t *count) {
    PLAIT_REQUIRE(recording && path);
    plait_extraction self = {0};
    plait_status status = extract(&self, recording, options, path);
    if (status == PLAIT_OK)
        status = plait_outputs_publish((plait_output *[]){&self.file.output}, 1);
    if (count)
        *count = status == PLAIT_OK ? self.file.count : 0;
    plait_extraction_release(&self);
    return status;
}
