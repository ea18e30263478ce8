#include <plait/join.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "recording/events.h"
#include "recording/observer.h"
#include "recording/origin.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    CACHED_PARTS = 2, /* the most recently read parts keep their caches */
    END_BYTES = 64 << 10
};

typedef struct sequence {
    size_t frame_bytes;
    plait_recording *latest[CACHED_PARTS];
    int count;
    plait_recording *parts[];
} sequence;

static void mark_recently_used(sequence *self, plait_recording *part) {
    if (part == self->latest[0])
        return;
    if (self->latest[1] && self->latest[1] != part)
        plait_recording_drop_cache(self->latest[1]);
    self->latest[1] = self->latest[0];
    self->latest[0] = part;
}

static plait_status read_parts(void *context, plait_range range, void *frames) {
    sequence *self = context;
    char *next = frames;
    for (int i = 0; i < self->count && range.stop > 0; i++) {
        int64_t length = plait_recording_describe(self->parts[i])->frames;
        plait_range own = {plait_max(range.start, 0), plait_min(range.stop, length)};
        if (own.start < own.stop) {
            mark_recently_used(self, self->parts[i]);
            PLAIT_TRY(plait_recording_read(self->parts[i], own, next));
            next += (size_t)(own.stop - own.start) * self->frame_bytes;
        }
        range = (plait_range){range.start - length, range.stop - length};
    }
    return PLAIT_OK;
}

static plait_status list_events(void *context, plait_events *events) {
    const sequence *self = context;
    int64_t start = 0;
    for (int i = 0; i < self->count; i++) {
        int64_t length = plait_recording_describe(self->parts[i])->frames;
        plait_events *own = NULL;
        PLAIT_TRY(plait_recording_events(self->parts[i], &own));
        plait_status status = plait_events_add_range(events, own, (plait_range){0, length}, start);
        plait_events_release(own);
        PLAIT_TRY(status);
        start += length;
    }
    return PLAIT_OK;
}

static bool are_equal(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

/* What two descriptions disagree on, or NULL. */
static const char *find_difference(const plait_description *a, const plait_description *b) {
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

/* Whether `next` starts where `last` ends, but for the rounding of times that were stored in
 * seconds. */
static bool follows(const plait_segment *next, const plait_segment *last) {
    int64_t apart = next->first_sample - last->first_sample;
    double fraction =
        plait_fraction_to_double(next->remainder) - plait_fraction_to_double(last->remainder);
    return fabs((double)apart - (double)(last->frames.stop - last->frames.start) + fraction) < 0.02;
}

static plait_status append(plait_description *whole, const plait_description *part, int number,
                           const plait_join_options *options) {
    const char *difference = find_difference(whole, part);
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
    bool continues = options->contiguous || follows(part->segments, last);
    last->frames.stop = whole->frames;
    whole->may_be_shifted |= part->may_be_shifted;
    whole->is_filtered &= part->is_filtered;
    for (int i = 0; i < whole->channels; i++) {
        double *scale = whole->columns[i].channel.full_scale;
        const double *other = part->columns[i].channel.full_scale;
        if (scale[0] != other[0] || scale[1] != other[1])
            scale[0] = scale[1] = 0;
    }
    if (!continues)
        plait_observer_warn(options->observer,
                            "the sample numbers of part %d do not continue those of part %d, so "
                            "nothing is filtered across the join (see option `contiguous`)",
                            number, number - 1);
    for (int64_t i = continues; i < part->segment_count; i++) {
        const plait_segment *segment = &part->segments[i];
        int64_t frame = start + segment->frames.start;
        PLAIT_TRY(plait_description_start_segment(whole, frame, segment->first_sample));
        PLAIT_TRY(plait_description_set_remainder(whole, frame, segment->remainder));
    }
    return PLAIT_OK;
}

/* The hashes of the frames at each end of a range. */
typedef struct ends {
    plait_digest first, last;
    bool flat; /* the frames are all equal, so a match proves nothing */
} ends;

static plait_status hash_ends(plait_recording *part, plait_range range, ends *found) {
    size_t frame_bytes = plait_description_frame_bytes(plait_recording_describe(part));
    int64_t count =
        plait_min(plait_divide_up(END_BYTES, (int64_t)frame_bytes) + 1, range.stop - range.start);
    size_t bytes = (size_t)count * frame_bytes;
    char *frames = plait_allocate(2, bytes);
    if (!frames)
        return PLAIT_ERROR_MEMORY;
    plait_status status =
        plait_recording_read(part, (plait_range){range.start, range.start + count}, frames);
    if (status == PLAIT_OK)
        status = plait_recording_read(part, (plait_range){range.stop - count, range.stop},
                                      frames + bytes);
    *found = (ends){.first = plait_hash(frames, bytes),
                    .last = plait_hash(frames + bytes, bytes),
                    .flat = memcmp(frames, frames + frame_bytes, 2 * bytes - frame_bytes) == 0};
    plait_free(frames);
    plait_recording_drop_cache(part);
    return status;
}

static bool are_repeated(const ends *one, const ends *other) {
    return !one->flat && memcmp(one, other, 2 * sizeof(plait_digest)) == 0;
}

/* The recorder's numbers of a segment's samples. */
static plait_range find_numbers(const plait_segment *segment) {
    return (plait_range){segment->first_sample,
                         segment->first_sample + (segment->frames.stop - segment->frames.start)};
}

static plait_range find_frames(const plait_segment *segment, plait_range numbers) {
    int64_t start = segment->frames.start + (numbers.start - segment->first_sample);
    return (plait_range){start, start + (numbers.stop - numbers.start)};
}

/* Separate recordings often have the same numbers, so only the samples can show an overlap. */
static plait_status check_neighbours(plait_recording *before, plait_recording *part, int number) {
    const plait_description *earlier = plait_recording_describe(before);
    const plait_description *later = plait_recording_describe(part);
    const plait_segment *last = &earlier->segments[earlier->segment_count - 1];
    if (follows(earlier->segments, &later->segments[later->segment_count - 1]))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "cannot join part %d: it ends where part %d starts, so give it first",
                          number, number - 1);
    plait_range one = find_numbers(last), other = find_numbers(later->segments);
    plait_range both = {plait_max(one.start, other.start), plait_min(one.stop, other.stop)};
    /* Files that have no numbers all start at 0. */
    if (both.start >= both.stop || (one.start == 0 && other.start == 0))
        return PLAIT_OK;
    ends found[2];
    PLAIT_TRY(hash_ends(before, find_frames(last, both), &found[0]));
    PLAIT_TRY(hash_ends(part, find_frames(later->segments, both), &found[1]));
    if (are_repeated(&found[0], &found[1]))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "cannot join part %d: it repeats %" PRId64 " samples of part %d", number,
                          both.stop - both.start, number - 1);
    return PLAIT_OK;
}

static bool are_one_file(const plait_recording *one, const plait_recording *other) {
    return json_equal(plait_recording_origin(one), plait_recording_origin(other));
}

/* Whether a part is a whole file, and compatible with the first part. */
static bool is_comparable(const plait_recording *part, const plait_recording *first) {
    const plait_description *description = plait_recording_describe(part);
    return json_is_null(json_object_get(plait_recording_origin(part), "slice")) &&
           description->frames > 0 && description->frames != PLAIT_UNKNOWN_FRAMES &&
           !find_difference(plait_recording_describe(first), description);
}

/* Rejects files that were named twice, or in the wrong order. Repeating a single file is allowed,
 * and parts that are not files are not checked. */
static plait_status check_files(plait_recording *const *parts, int count) {
    bool looped = true;
    for (int i = 0; i < count; i++) {
        if (!is_comparable(parts[i], parts[0]))
            return PLAIT_OK;
        looped &= are_one_file(parts[i], parts[0]);
    }
    for (int i = 1; i < count && !looped; i++) {
        for (int j = 0; j < i; j++)
            if (are_one_file(parts[i], parts[j]))
                return PLAIT_FAIL(PLAIT_ERROR_DATA, "cannot join part %d: it is part %d again",
                                  i + 1, j + 1);
        PLAIT_TRY(check_neighbours(parts[i - 1], parts[i], i + 1));
    }
    return PLAIT_OK;
}

static plait_status create_view(plait_recording *const *parts, int count,
                                const plait_description *whole, plait_recording **joined) {
    sequence *self = plait_allocate(1, sizeof *self + (size_t)count * sizeof(plait_recording *));
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->frame_bytes = plait_description_frame_bytes(whole);
    self->count = count;
    PLAIT_TRY(plait_recording_create(
        whole, PLAIT_READER(.read = read_parts, .close = plait_free, .context = self), joined));
    int64_t largest = 0;
    for (int i = 0; i < count; i++) {
        self->parts[i] = parts[i];
        largest = plait_max(largest, plait_recording_traits(parts[i]).cache_bytes);
        PLAIT_TRY(plait_recording_add_source(*joined, parts[i]));
    }
    plait_recording_set_event_source(*joined,
                                     (plait_event_source){.list = list_events, .context = self});
    plait_recording_set_traits(*joined, (plait_traits){.cache_bytes = CACHED_PARTS * largest});
    return PLAIT_OK;
}

static plait_status join(plait_recording *const *parts, int count,
                         const plait_join_options *options, bool checked,
                         plait_recording **joined) {
    *joined = NULL;
    plait_join_options given = {0};
    PLAIT_TRY(plait_options_read(&given, sizeof given, options));
    if (count < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is nothing to join");
    if (count == 1) {
        *joined = plait_recording_retain(parts[0]);
        return PLAIT_OK;
    }
    if (checked)
        PLAIT_TRY(check_files(parts, count));
    plait_warning_log log = {0};
    given.observer = plait_warning_log_attach(&log, given.observer);
    plait_description *whole = NULL;
    plait_status status = plait_description_copy(plait_recording_describe(parts[0]), &whole);
    for (int i = 1; i < count && status == PLAIT_OK; i++)
        status = append(whole, plait_recording_describe(parts[i]), i + 1, &given);
    if (status == PLAIT_OK)
        status = create_view(parts, count, whole, joined);
    if (status == PLAIT_OK)
        status = plait_origin_note_join(*joined, parts, count, given.contiguous);
    if (status == PLAIT_OK)
        status = plait_recording_keep_warnings(*joined, &log.lines);
    plait_text_release(&log.lines);
    plait_description_release(whole);
    if (status != PLAIT_OK) {
        plait_recording_release(*joined);
        *joined = NULL;
    }
    return status;
}

plait_status plait_recording_join(plait_recording *const *parts, int count,
                                  const plait_join_options *options, plait_recording **joined) {
    return join(parts, count, options, true, joined);
}

plait_status plait_recording_join_again(plait_recording *const *parts, int count, bool contiguous,
                                        plait_recording **joined) {
    return join(parts, count, PLAIT_JOIN_OPTIONS(.contiguous = contiguous), false, joined);
}
