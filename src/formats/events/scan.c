#include "formats/events/scan.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/block.h"
#include "recording/description.h"
#include "recording/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TILE_FRAMES = 1024
};

typedef struct pulse {
    int64_t start, length, value;
    int line;
} pulse;

typedef struct line_state {
    int64_t value, since;               /* as debounced */
    int64_t candidate, candidate_since; /* the latest frame's value, and how long it has held */
    bool wanted;                        /* the step at `since` is of a kind that is reported */
    bool peaked;
} line_state;

struct plait_scan {
    const plait_lines *lines;
    const plait_description *description;
    plait_range range;
    int64_t position;
    bool started; /* the states hold values of the current segment */
    line_state *states;
    pulse *pulses;
    int64_t count, capacity;

    /* One channel of the current frames. */
    int channel;
    bool constant;
    int64_t stored[TILE_FRAMES];
    double values[TILE_FRAMES];
};

plait_status plait_scan_create(const plait_lines *lines, const plait_description *description,
                               plait_range range, int64_t first, plait_scan **scan) {
    plait_scan *self = plait_allocate(1, sizeof *self);
    line_state *states = plait_allocate((size_t)lines->count, sizeof *states);
    if (!self || !states) {
        plait_free(self);
        plait_free(states);
        return PLAIT_ERROR_MEMORY;
    }
    *self = (plait_scan){.lines = lines,
                         .description = description,
                         .range = range,
                         .position = first,
                         .states = states};
    *scan = self;
    return PLAIT_OK;
}

void plait_scan_release(plait_scan *scan) {
    if (!scan)
        return;
    plait_free(scan->states);
    plait_free(scan->pulses);
    plait_free(scan);
}

/* A pulse that is cut off has no known width, so it matches none. */
static plait_status end_pulse(plait_scan *self, int index, int64_t stop, bool cut_off) {
    const plait_line *line = &self->lines->items[index];
    line_state *state = &self->states[index];
    int64_t length = stop - state->since;
    bool kept = state->wanted && (state->peaked || isnan(line->peak)) &&
                (cut_off ? isinf(line->longest)
                         : (double)length >= line->shortest && (double)length <= line->longest);
    state->wanted = false;
    if (!kept)
        return PLAIT_OK;
    if (self->count == self->capacity) {
        int64_t capacity = plait_max(2 * self->capacity, 256);
        pulse *pulses = plait_reallocate(self->pulses, (size_t)capacity, sizeof *pulses);
        if (!pulses)
            return PLAIT_ERROR_MEMORY;
        self->pulses = pulses;
        self->capacity = capacity;
    }
    self->pulses[self->count++] =
        (pulse){.start = state->since, .length = length, .value = state->value, .line = index};
    return PLAIT_OK;
}

static plait_status accept_candidate(plait_scan *self, int index) {
    line_state *state = &self->states[index];
    PLAIT_TRY(end_pulse(self, index, state->candidate_since, false));
    plait_edges edge = state->candidate > state->value ? PLAIT_EDGES_RISING : PLAIT_EDGES_FALLING;
    state->value = state->candidate;
    state->since = state->candidate_since;
    state->peaked = false;
    state->wanted = (self->lines->items[index].edges & edge) && state->since >= self->range.start &&
                    state->since < self->range.stop;
    return PLAIT_OK;
}

/* A frame that holds no number leaves the line as it was. */
static inline int64_t evaluate(const plait_line *line, double sample, int64_t before) {
    if (line->kind == PLAIT_LINE_LEVEL)
        return isnan(sample) ? before : sample >= line->level;
    if (!(fabs(sample) < 0x1p62))
        return before;
    int64_t word = (int64_t)(sample + copysign(0.5, sample));
    return ((line->absolute && word < 0 ? -word : word) & line->mask) >> line->shift;
}

/* Finds one line's edges in the next `count` values. A new value is only a candidate until it has
 * lasted `debounce` samples; that state carries over between calls. A constant block that cannot
 * change the state is skipped. */
static plait_status scan_line(plait_scan *self, int index, int64_t count) {
    const plait_line line = self->lines->items[index];
    line_state *state = &self->states[index];
    int64_t first = evaluate(&line, self->values[0], self->started ? state->candidate : 0);
    if (!self->started) {
        int64_t value = line.initial && self->position == 0 ? 0 : first;
        *state = (line_state){.value = value, .candidate = value};
    }
    bool seeks_peak = !isnan(line.peak);
    if (self->constant && !seeks_peak && first == state->value && first == state->candidate)
        return PLAIT_OK;
    for (int64_t i = 0; i < count; i++) {
        int64_t value = evaluate(&line, self->values[i], state->candidate);
        if (value != state->candidate) {
            state->candidate = value;
            state->candidate_since = self->position + i;
        }
        if (value != state->value &&
            self->position + i + 1 - state->candidate_since >= line.debounce)
            PLAIT_TRY(accept_candidate(self, index));
        if (seeks_peak)
            state->peaked |=
                state->value ? self->values[i] >= line.peak : self->values[i] <= line.peak;
    }
    return PLAIT_OK;
}

/* Sets `values` to the physical values of one channel. */
static void load_channel(plait_scan *self, plait_block tile, int index) {
    const plait_channel *channel = &self->description->columns[index].channel;
    plait_block column = {
        .data = self->stored, .dtype = tile.dtype, .frames = tile.frames, .channels = 1};
    size_t size = plait_dtype_size(tile.dtype), count = (size_t)tile.frames;
    plait_block_gather(column, tile, &index);
    self->channel = index;
    self->constant = memcmp(self->stored, (char *)self->stored + size, (count - 1) * size) == 0;
    plait_samples_load(tile.dtype, self->stored, self->values, count);
    for (size_t i = 0; channel->kind != PLAIT_CHANNEL_DIGITAL && i < count; i++)
        self->values[i] = self->values[i] * channel->gain + channel->offset;
}

static plait_status scan_tile(plait_scan *self, plait_block tile) {
    self->channel = -1;
    for (int i = 0; i < self->lines->count; i++) {
        const plait_line *line = &self->lines->items[i];
        if (line->kind == PLAIT_LINE_STORED)
            continue;
        if (line->channel != self->channel)
            load_channel(self, tile, line->channel);
        PLAIT_TRY(scan_line(self, i, tile.frames));
    }
    self->position += tile.frames;
    self->started = true;
    return PLAIT_OK;
}

plait_status plait_scan_finish(plait_scan *scan) {
    for (int i = 0; i < scan->lines->count; i++)
        PLAIT_TRY(end_pulse(scan, i, scan->position, true));
    scan->started = false;
    return PLAIT_OK;
}

plait_status plait_scan_add(plait_scan *scan, plait_block frames) {
    const plait_description *description = scan->description;
    for (int64_t done = 0, count = 0; done < frames.frames; done += count) {
        int64_t segment = plait_description_find_segment(description, scan->position);
        int64_t stop = description->segments[segment].frames.stop;
        count = plait_min(plait_min(frames.frames - done, TILE_FRAMES), stop - scan->position);
        PLAIT_TRY(scan_tile(scan, plait_block_frames(frames, done, count)));
        if (scan->position == stop)
            PLAIT_TRY(plait_scan_finish(scan));
    }
    return PLAIT_OK;
}

int64_t plait_scan_position(const plait_scan *scan) {
    return scan->position;
}

int64_t plait_scan_horizon(const plait_scan *scan) {
    int64_t horizon = scan->position;
    for (int i = 0; scan->started && i < scan->lines->count; i++) {
        const line_state *state = &scan->states[i];
        if (state->wanted)
            horizon = plait_min(horizon, state->since);
        else if (state->candidate != state->value)
            horizon = plait_min(horizon, state->candidate_since);
    }
    return horizon;
}

int64_t plait_scan_count(const plait_scan *scan) {
    return scan->count;
}

static int compare_pulses(const void *one, const void *other) {
    const pulse *a = one, *b = other;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->line - b->line;
}

plait_status plait_scan_take(plait_scan *scan, plait_events *events) {
    if (scan->count == 0)
        return PLAIT_OK;
    qsort(scan->pulses, (size_t)scan->count, sizeof *scan->pulses, compare_pulses);
    int64_t horizon = plait_scan_horizon(scan), taken = 0;
    for (; taken < scan->count && scan->pulses[taken].start < horizon; taken++) {
        const pulse *found = &scan->pulses[taken];
        PLAIT_TRY(plait_events_add(events,
                                   &(plait_marker){.sample = found->start,
                                                   .duration = (double)found->length,
                                                   .value = (double)found->value,
                                                   .line = scan->lines->items[found->line].name}));
    }
    scan->count -= taken;
    memmove(scan->pulses, scan->pulses + taken, (size_t)scan->count * sizeof *scan->pulses);
    return PLAIT_OK;
}
