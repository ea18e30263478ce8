#include "recording/gaps.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"
#include "recording/sample.h"

#include <math.h>
#include <string.h>

enum {
    PIECE_BYTES = 256 << 10
};

typedef struct gap {
    int64_t frame;      /* the recorded frame that follows it */
    plait_range filled; /* the frames that fill it */
} gap;

struct plait_filler {
    plait_description *description;
    gap *gaps;
    plait_gap_totals totals;
    plait_range wanted;
    int64_t next;   /* the recorded frame that it will be given next */
    char *previous; /* the frame before that one */
    char *piece;    /* for `piece_frames` of a fill */
    int64_t piece_frames;
    double *values; /* three frames: both sides of a gap, and one between them */
};

static int64_t count_frames(plait_range range) {
    return range.stop - range.start;
}

/* The sample periods from the start of one segment to the start of the next. */
static double measure_distance(const plait_segment *one, const plait_segment *next) {
    return (double)(next->first_sample - one->first_sample) +
           (plait_fraction_to_double(next->remainder) - plait_fraction_to_double(one->remainder));
}

/* Each segment goes to the frame nearest its true time, so that rounding does not add up. One whose
 * numbers go back, as those of another session do, follows with no gap. */
static plait_status find_gaps(plait_filler *self) {
    const plait_description *recorded = self->description;
    plait_gap_totals *totals = &self->totals;
    double time = 0;
    for (int64_t i = 1; i < recorded->segment_count; i++) {
        const plait_segment *next = &recorded->segments[i], *last = next - 1;
        double distance = measure_distance(last, next);
        int64_t end = next->frames.start + totals->frames;
        time = distance > (double)count_frames(last->frames) - 1 ? time + distance : (double)end;
        if (time >= (double)(plait_most_frames(recorded->channels) - recorded->frames))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the recording's gaps are too long to fill");
        int64_t length = llround(time) - end;
        if (length <= 0)
            continue;
        self->gaps[totals->count++] =
            (gap){.frame = next->frames.start, .filled = {end, end + length}};
        totals->frames += length;
        if (length > totals->longest) {
            totals->longest = length;
            totals->before_longest = next->frames.start;
        }
    }
    return PLAIT_OK;
}

/* Inserts a fill segment into the description at each gap, and shifts the later frames to make
 * room. A fill continues the sample numbers of the segment before it. */
static plait_status insert_segments(plait_filler *self) {
    plait_description *description = self->description;
    plait_segment *segments =
        plait_allocate((size_t)(description->segment_count + self->totals.count), sizeof *segments);
    if (!segments)
        return PLAIT_ERROR_MEMORY;
    int64_t added = 0, shift = 0;
    for (int64_t i = 0; i < description->segment_count; i++) {
        plait_segment segment = description->segments[i];
        if (added < self->totals.count && self->gaps[added].frame == segment.frames.start) {
            const plait_segment *last = &description->segments[i - 1];
            segments[i + added] =
                (plait_segment){.frames = self->gaps[added].filled,
                                .first_sample = last->first_sample + count_frames(last->frames),
                                .remainder = last->remainder,
                                .is_fill = true};
            shift += count_frames(self->gaps[added++].filled);
        }
        segment.frames = (plait_range){segment.frames.start + shift, segment.frames.stop + shift};
        segments[i + added] = segment;
    }
    plait_free(description->segments);
    description->segments = segments;
    description->segment_count += added;
    description->frames += shift;
    return PLAIT_OK;
}

/* Gives the filler its own description of `range`. If gaps are to be filled, also finds them and
 * adds their fill segments to that description. */
static plait_status set_up(plait_filler *self, const plait_description *description,
                           plait_range range, bool fills) {
    self->wanted = (plait_range){0, INT64_MAX};
    PLAIT_TRY(plait_description_copy(description, &self->description));
    PLAIT_TRY(plait_description_slice(self->description, range));
    if (!fills || self->description->segment_count == 1)
        return PLAIT_OK;
    size_t frame_bytes = plait_description_frame_bytes(description);
    self->piece_frames = plait_divide_up(PIECE_BYTES, (int64_t)frame_bytes);
    self->gaps = plait_allocate((size_t)self->description->segment_count, sizeof *self->gaps);
    self->previous = plait_allocate(1, frame_bytes);
    self->piece = plait_allocate_aligned((size_t)self->piece_frames * frame_bytes);
    self->values = plait_allocate(3 * (size_t)description->channels, sizeof *self->values);
    if (!self->gaps || !self->previous || !self->piece || !self->values)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(find_gaps(self));
    return insert_segments(self);
}

plait_status plait_filler_create(const plait_description *description, plait_range range,
                                 bool fills, plait_filler **filler) {
    *filler = plait_allocate(1, sizeof **filler);
    plait_status status = *filler ? set_up(*filler, description, range, fills) : PLAIT_ERROR_MEMORY;
    if (status != PLAIT_OK) {
        plait_filler_release(*filler);
        *filler = NULL;
    }
    return status;
}

void plait_filler_release(plait_filler *filler) {
    if (!filler)
        return;
    plait_description_release(filler->description);
    plait_free(filler->gaps);
    plait_free(filler->previous);
    plait_free(filler->piece);
    plait_free(filler->values);
    plait_free(filler);
}

const plait_description *plait_filler_describe(const plait_filler *filler) {
    return filler->description;
}

plait_gap_totals plait_filler_totals(const plait_filler *filler) {
    return filler->totals;
}

/* How many gaps start at or before a frame, which is either a filled or a recorded one. */
static int64_t count_gaps(const plait_filler *self, int64_t frame, bool is_filled) {
    int64_t low = 0, high = self->totals.count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if ((is_filled ? self->gaps[middle].filled.start : self->gaps[middle].frame) <= frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t plait_filler_place(const plait_filler *filler, int64_t frame) {
    int64_t count = count_gaps(filler, frame, false);
    if (count == 0)
        return frame;
    return filler->gaps[count - 1].filled.stop + (frame - filler->gaps[count - 1].frame);
}

int64_t plait_filler_count_recorded(const plait_filler *filler, int64_t filled) {
    int64_t count = count_gaps(filler, filled, true);
    if (count == 0)
        return filled;
    const gap *last = &filler->gaps[count - 1];
    return last->frame + plait_max(filled - last->filled.stop, 0);
}

static bool is_in_gap(const plait_filler *self, int64_t filled) {
    int64_t count = count_gaps(self, filled, true);
    return count > 0 && filled < self->gaps[count - 1].filled.stop;
}

plait_range plait_filler_seek(plait_filler *filler, plait_range wanted) {
    filler->wanted = wanted;
    filler->next =
        plait_filler_count_recorded(filler, wanted.start) - is_in_gap(filler, wanted.start);
    return (plait_range){filler->next, plait_filler_count_recorded(filler, wanted.stop - 1) + 1};
}

static plait_range keep_wanted(const plait_filler *self, plait_range frames) {
    return (plait_range){plait_max(frames.start, self->wanted.start),
                         plait_min(frames.stop, self->wanted.stop)};
}

/* Makes the frame that is `step` of `steps` along the way from one side of a gap to the other. */
static void draw_frame(const plait_filler *self, int64_t step, int64_t steps, char *frame) {
    const plait_description *description = self->description;
    size_t channels = (size_t)description->channels, size = plait_dtype_size(description->dtype);
    const double *before = self->values, *after = before + channels;
    double *between = self->values + 2 * channels;
    for (size_t i = 0; i < channels; i++)
        between[i] = before[i] + (after[i] - before[i]) * (double)step / (double)steps;
    if (!plait_dtype_is_float(description->dtype))
        plait_samples_fit(description->dtype, between, channels);
    plait_samples_store(description->dtype, frame, between, channels);
    for (size_t i = 0; i < channels; i++)
        if (description->columns[i].channel.kind == PLAIT_CHANNEL_DIGITAL)
            memcpy(frame + i * size, self->previous + i * size, size);
}

/* Sends the wanted part of a gap's fill to the sink, in pieces. It is interpolated linearly between
 * the frames `previous` and `after`; digital channels hold their previous value. */
static plait_status write_fill(const plait_filler *self, plait_range filled, const void *after,
                               plait_filler_sink *sink, void *context) {
    const plait_description *description = self->description;
    size_t channels = (size_t)description->channels;
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(description);
    plait_samples_load(description->dtype, self->previous, self->values, channels);
    plait_samples_load(description->dtype, after, self->values + channels, channels);
    plait_range kept = keep_wanted(self, filled);
    for (int64_t at = kept.start; at < kept.stop; at += self->piece_frames) {
        int64_t count = plait_min(self->piece_frames, kept.stop - at);
        for (int64_t i = 0; i < count; i++)
            draw_frame(self, at + i - filled.start + 1, count_frames(filled) + 1,
                       self->piece + i * frame_bytes);
        PLAIT_TRY(sink(context, self->piece, count));
    }
    return PLAIT_OK;
}

plait_status plait_filler_write(plait_filler *filler, const void *frames, int64_t count,
                                plait_filler_sink *sink, void *context) {
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(filler->description);
    const char *rest = frames;
    for (int64_t stop = filler->next + count; filler->next < stop;) {
        int64_t passed = count_gaps(filler, filler->next, false);
        if (passed > 0 && filler->gaps[passed - 1].frame == filler->next)
            PLAIT_TRY(write_fill(filler, filler->gaps[passed - 1].filled, rest, sink, context));
        bool gap_follows = passed < filler->totals.count;
        int64_t length =
            plait_min(stop, gap_follows ? filler->gaps[passed].frame : stop) - filler->next;
        int64_t start = plait_filler_place(filler, filler->next);
        plait_range kept = keep_wanted(filler, (plait_range){start, start + length});
        if (kept.start < kept.stop)
            PLAIT_TRY(sink(context, rest + (kept.start - start) * frame_bytes, count_frames(kept)));
        filler->next += length;
        rest += length * frame_bytes;
        if (gap_follows)
            memcpy(filler->previous, rest - frame_bytes, (size_t)frame_bytes);
    }
    return PLAIT_OK;
}

plait_status plait_filler_move_events(const plait_filler *filler, const plait_events *events,
                                      plait_events **moved) {
    PLAIT_TRY(plait_events_create(filler->description, moved));
    plait_status status = PLAIT_OK;
    for (int64_t i = 0; status == PLAIT_OK && i < plait_events_count(events); i++) {
        plait_marker marker = *plait_events_get(events, i);
        marker.sample = plait_filler_place(filler, marker.sample);
        status = plait_events_add(*moved, &marker);
    }
    if (status != PLAIT_OK) {
        plait_events_release(*moved);
        *moved = NULL;
    }
    plait_events_sort(*moved);
    return status;
}
