#include <plait/join.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "recording/events.h"
#include "recording/observer.h"
#include "recording/origin.h"
#include "recording/overlap.h"
#include "recording/recording.h"

#include <math.h>
#include <string.h>

enum {
    CACHED_PARTS = 2 /* the most recently read parts keep their caches */
};

typedef struct member {
    plait_recording *recording;
    int64_t overlap; /* frames at its start that are left out */
    int64_t length;  /* of the rest */
} member;

typedef struct sequence {
    size_t frame_bytes;
    plait_recording *latest[CACHED_PARTS];
    int count;
    member parts[];
} sequence;

static void mark_recently_used(sequence *self, plait_recording *part) {
    if (part == self->latest[0])
        return;
    if (self->latest[1] && self->latest[1] != part)
        plait_recording_drop_cache(self->latest[1]);
    self->latest[1] = self->latest[0];
    self->latest[0] = part;
}

/* Reads a range of the joined recording from the parts that it touches, skipping each one's leading
 * overlap. `range` is kept relative to the current part, so its start may be negative. */
static plait_status read_parts(void *context, plait_range range, void *frames) {
    sequence *self = context;
    char *next = frames;
    for (int i = 0; i < self->count && range.stop > 0; i++) {
        member part = self->parts[i];
        plait_range own = {part.overlap + plait_max(range.start, 0),
                           part.overlap + plait_min(range.stop, part.length)};
        if (own.start < own.stop) {
            mark_recently_used(self, part.recording);
            PLAIT_TRY(plait_recording_read(part.recording, own, next));
            next += (size_t)(own.stop - own.start) * self->frame_bytes;
        }
        range = (plait_range){range.start - part.length, range.stop - part.length};
    }
    return PLAIT_OK;
}

static plait_status list_events(void *context, plait_events *events) {
    const sequence *self = context;
    int64_t start = 0;
    for (int i = 0; i < self->count; i++) {
        member part = self->parts[i];
        plait_events *own = NULL;
        PLAIT_TRY(plait_recording_events(part.recording, &own));
        plait_status status = plait_events_add_range(
            events, own, (plait_range){part.overlap, part.overlap + part.length}, start);
        plait_events_release(own);
        PLAIT_TRY(status);
        start += part.length;
    }
    return PLAIT_OK;
}

static bool are_equal(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

const char *plait_description_find_difference(const plait_description *a,
                                              const plait_description *b) {
    if (a->channels != b->channels)
        return "number of channels";
    if (a->rate.numerator != b->rate.numerator || a->rate.denominator != b->rate.denominator)
        return "rate";
    if (a->dtype != b->dtype)
        return "type of sample";
    for (int i = 0; i < a->channels; i++) {
        const plait_channel *one = &a->columns[i].channel, *other = &b->columns[i].channel;
        if (strcmp(one->name, other->name) != 0 || one->kind != other->kind)
            return "list of channels";
        if (one->gain != other->gain || one->offset != other->offset ||
            strcmp(one->unit, other->unit) != 0)
            return "gain, offset or unit";
        if (!are_equal(one->x, other->x) || !are_equal(one->y, other->y) ||
            one->used != other->used)
            return "choice of electrodes";
        if (one->shift != other->shift)
            return "set of shifts";
    }
    return NULL;
}

/* Extends the joined description by one compatible part. The part's first segment merges with the
 * last one if it continues it and neither is a fill. A channel's full scale is kept only if the
 * parts agree on it. */
static plait_status append(plait_description *whole, const plait_description *part, int number,
                           const plait_join_options *options) {
    const char *difference = plait_description_find_difference(whole, part);
    if (difference)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "cannot join part %d: it has another %s than the first",
                          number, difference);
    int64_t start = whole->frames;
    if (start == 0 || part->frames == 0 ||
        !plait_checked_add(start, part->frames, &whole->frames) ||
        whole->frames > plait_most_frames(whole->channels))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot join part %d: every part needs samples, and a known length",
                          number);
    plait_segment *last = &whole->segments[whole->segment_count - 1];
    bool continues = (options->contiguous || plait_segment_follows(part->segments, last)) &&
                     !last->is_fill && !part->segments->is_fill;
    bool goes_back = part->segments->first_sample - last->first_sample < start - last->frames.start;
    last->frames.stop = whole->frames;
    whole->may_be_shifted |= part->may_be_shifted;
    whole->is_filtered &= part->is_filtered;
    for (int i = 0; i < whole->channels; i++) {
        double *scale = whole->columns[i].channel.full_scale;
        const double *other = part->columns[i].channel.full_scale;
        if (scale[0] != other[0] || scale[1] != other[1])
            scale[0] = scale[1] = 0;
    }
    /* A gap needs no warning, since its length is known and is kept. */
    if (!continues && goes_back)
        plait_observer_warn(options->observer,
                            "the sample numbers of part %d do not continue those of part %d, so "
                            "nothing is filtered across the join (see option `contiguous`)",
                            number, number - 1);
    for (int64_t i = continues; i < part->segment_count; i++) {
        const plait_segment *segment = &part->segments[i];
        int64_t frame = start + segment->frames.start;
        PLAIT_TRY(plait_description_start_segment(whole, frame, segment->first_sample));
        PLAIT_TRY(plait_description_set_remainder(whole, frame, segment->remainder));
        PLAIT_TRY(plait_description_set_fill(whole, frame, segment->is_fill));
    }
    return PLAIT_OK;
}

/* Creates the recording that reads the parts in sequence, without their overlaps. On failure
 * `*joined` may already be set, and the caller must release it. */
static plait_status create_view(plait_recording *const *parts, const int64_t *overlaps, int count,
                                const plait_description *whole, plait_recording **joined) {
    sequence *self = plait_allocate(1, sizeof *self + (size_t)count * sizeof(member));
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->frame_bytes = plait_description_frame_bytes(whole);
    self->count = count;
    PLAIT_TRY(plait_recording_create(
        whole, PLAIT_READER(.read = read_parts, .close = plait_free, .context = self), joined));
    int64_t largest = 0;
    for (int i = 0; i < count; i++) {
        self->parts[i] =
            (member){.recording = parts[i],
                     .overlap = overlaps[i],
                     .length = plait_recording_describe(parts[i])->frames - overlaps[i]};
        largest = plait_max(largest, plait_recording_traits(parts[i]).cache_bytes);
        PLAIT_TRY(plait_recording_add_source(*joined, parts[i]));
    }
    plait_recording_set_event_source(*joined,
                                     (plait_event_source){.list = list_events, .context = self});
    plait_recording_set_traits(
        *joined,
        (plait_traits){.cache_bytes = CACHED_PARTS * largest,
                       .acquisition = plait_recording_traits(parts[count - 1]).acquisition});
    return PLAIT_OK;
}

/* Appends a part's description without its first `overlap` frames. */
static plait_status append_part(plait_description *whole, const plait_recording *part,
                                int64_t overlap, int number, const plait_join_options *options) {
    plait_description *kept = NULL;
    PLAIT_TRY(plait_description_copy(plait_recording_describe(part), &kept));
    plait_status status = plait_description_slice(kept, (plait_range){overlap, kept->frames});
    if (status == PLAIT_OK)
        status = append(whole, kept, number, options);
    plait_description_release(kept);
    return status;
}

/* Reports to `log`, which the options' observer leads to. */
static plait_status join(plait_recording *const *parts, const int64_t *overlaps, int count,
                         const plait_join_options *options, const plait_warning_log *log,
                         plait_recording **joined) {
    if (count == 1) {
        *joined = plait_recording_retain(parts[0]);
        return PLAIT_OK;
    }
    plait_description *whole = NULL;
    plait_status status = plait_description_copy(plait_recording_describe(parts[0]), &whole);
    for (int i = 1; i < count && status == PLAIT_OK; i++)
        status = append_part(whole, parts[i], overlaps[i], i + 1, options);
    if (status == PLAIT_OK)
        status = create_view(parts, overlaps, count, whole, joined);
    if (status == PLAIT_OK)
        status = plait_origin_note_join(*joined, parts, overlaps, count, options->contiguous);
    if (status == PLAIT_OK)
        status = plait_recording_keep_warnings(*joined, &log->lines);
    plait_description_release(whole);
    if (status != PLAIT_OK) {
        plait_recording_release(*joined);
        *joined = NULL;
    }
    return status;
}

/* Finds how many frames at the start of each part overlap the part before it, then joins the parts
 * without those frames. */
static plait_status compare_and_join(plait_recording *const *parts, int count,
                                     const plait_join_options *options, bool is_one_run,
                                     plait_recording **joined) {
    *joined = NULL;
    plait_join_options given = {0};
    PLAIT_TRY(plait_options_read(&given, sizeof given, options));
    if (count < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is nothing to join");
    plait_warning_log log = {0};
    given.observer = plait_warning_log_attach(&log, given.observer);
    int64_t *overlaps = plait_allocate((size_t)count, sizeof *overlaps);
    plait_status status = overlaps ? plait_find_overlaps(parts, count, &given, is_one_run, overlaps)
                                   : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = join(parts, overlaps, count, &given, &log, joined);
    plait_free(overlaps);
    plait_text_release(&log.lines);
    return status;
}

plait_status plait_recording_join(plait_recording *const *parts, int count,
                                  const plait_join_options *options, plait_recording **joined) {
    return compare_and_join(parts, count, options, false, joined);
}

plait_status plait_recording_join_run(plait_recording *const *parts, int count,
                                      const plait_join_options *options, plait_recording **joined) {
    return compare_and_join(parts, count, options, true, joined);
}

plait_status plait_recording_join_again(plait_recording *const *parts, const int64_t *overlaps,
                                        int count, bool contiguous, plait_recording **joined) {
    *joined = NULL;
    plait_warning_log log = {0};
    plait_status status =
        join(parts, overlaps, count,
             PLAIT_JOIN_OPTIONS(.contiguous = contiguous,
                                .observer = plait_warning_log_attach(&log, (plait_observer){0})),
             &log, joined);
    plait_text_release(&log.lines);
    return status;
}
