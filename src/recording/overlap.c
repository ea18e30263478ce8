#include "recording/overlap.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/observer.h"
#include "recording/origin.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

enum {
    END_BYTES = 64 << 10
};

/* A part, and the one before it. */
typedef struct neighbours {
    plait_recording *before, *part;
    int number; /* of `part`, from 1 */
    bool is_one_run;
    const plait_join_options *options;
} neighbours;

/* The hashes of the frames at each end of a range. */
typedef struct ends {
    plait_digest first, last;
    bool flat; /* the frames are all equal, so a match proves nothing */
} ends;

/* Hashes about END_BYTES of frames at each end of a range, as a cheap fingerprint of it. Comparing
 * the buffer with itself, one frame along, tells whether all those frames are equal. */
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

/* The recorder's numbers of a segment's samples. */
static plait_range find_numbers(const plait_segment *segment) {
    return (plait_range){segment->first_sample,
                         segment->first_sample + (segment->frames.stop - segment->frames.start)};
}

/* Converts the recorder's sample numbers to frame indices. */
static plait_range find_frames(const plait_segment *segment, plait_range numbers) {
    int64_t start = segment->frames.start + (numbers.start - segment->first_sample);
    return (plait_range){start, start + (numbers.stop - numbers.start)};
}

static bool are_same(const char *one, const char *other) {
    return *one && strcmp(one, other) == 0;
}

static bool are_different(const char *one, const char *other) {
    return *one && *other && strcmp(one, other) != 0;
}

static plait_status check_probes(const plait_acquisition *earlier, const plait_acquisition *later,
                                 int number) {
    bool by_serial = are_different(earlier->serial, later->serial);
    if (by_serial ||
        (are_same(earlier->run, later->run) && are_different(earlier->probe, later->probe)))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "cannot join part %d: it is from another probe, %s, and part %d from %s",
                          number, by_serial ? later->serial : later->probe, number - 1,
                          by_serial ? earlier->serial : earlier->probe);
    return PLAIT_OK;
}

static plait_status refuse_order(const neighbours *pair, const char *cause) {
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "cannot join part %d: it %s part %d starts, so %s",
                      pair->number, cause, pair->number - 1,
                      pair->is_one_run ? "the files are out of order" : "give it first");
}

/* Counts the frames at the start of segment `next` that repeat the end of segment `last`. Unrelated
 * recordings often share sample numbers, so the samples at both ends of the shared range are also
 * compared, by hash. Within one run, shared numbers with different samples are an error. */
static plait_status find_overlap(const neighbours *pair, const plait_segment *last,
                                 const plait_segment *next, int64_t *overlap) {
    plait_range one = find_numbers(last), other = find_numbers(next);
    plait_range both = {plait_max(one.start, other.start), plait_min(one.stop, other.stop)};
    /* Files that have no numbers all start at 0. */
    if (both.start >= both.stop || (one.start == 0 && other.start == 0 && !pair->is_one_run))
        return PLAIT_OK;
    ends found[2];
    PLAIT_TRY(hash_ends(pair->before, find_frames(last, both), &found[0]));
    PLAIT_TRY(hash_ends(pair->part, find_frames(next, both), &found[1]));
    bool are_equal = memcmp(&found[0], &found[1], 2 * sizeof(plait_digest)) == 0;
    if (!pair->is_one_run && (!are_equal || found[0].flat))
        return PLAIT_OK;
    if (pair->options->contiguous) {
        plait_observer_warn(pair->options->observer,
                            "parts %d and %d have %" PRId64 " sample numbers in common, but are "
                            "joined end to end, as option `contiguous` asks",
                            pair->number - 1, pair->number, both.stop - both.start);
        return PLAIT_OK;
    }
    if (!are_equal)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "cannot join part %d: it has %" PRId64 " sample numbers of part %d, but "
                          "other samples (option `contiguous` joins them end to end)",
                          pair->number, both.stop - both.start, pair->number - 1);
    if (other.start < one.start)
        return refuse_order(pair, "starts before");
    if (other.stop <= one.stop)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "cannot join part %d: it only repeats %" PRId64 " samples of part %d",
                          pair->number, both.stop - both.start, pair->number - 1);
    *overlap = both.stop - both.start;
    return PLAIT_OK;
}

/* Checks that two consecutive parts are in order and from one probe, and finds their overlap. */
static plait_status compare_neighbours(neighbours pair, int64_t *overlap) {
    const plait_description *earlier = plait_recording_describe(pair.before);
    const plait_description *later = plait_recording_describe(pair.part);
    plait_acquisition one = plait_recording_traits(pair.before).acquisition;
    plait_acquisition other = plait_recording_traits(pair.part).acquisition;
    const plait_segment *last = &earlier->segments[earlier->segment_count - 1];
    const plait_segment *final = &later->segments[later->segment_count - 1];
    if (plait_segment_follows(earlier->segments, final))
        return refuse_order(&pair, "ends where");
    pair.is_one_run |=
        are_same(one.run, other.run) && (one.gate != other.gate || one.trigger != other.trigger);
    if (!pair.options->contiguous) {
        PLAIT_TRY(check_probes(&one, &other, pair.number));
        bool shares_counter = pair.is_one_run || are_same(one.created, other.created);
        if (shares_counter && find_numbers(final).stop <= earlier->segments->first_sample)
            return refuse_order(&pair, "ends before");
    }
    return find_overlap(&pair, last, later->segments, overlap);
}

static bool are_one_file(const plait_recording *one, const plait_recording *other) {
    return json_equal(plait_recording_origin(one), plait_recording_origin(other));
}

/* Whether a part is a whole file, and compatible with the first part. */
static bool is_comparable(const plait_recording *part, const plait_recording *first) {
    const plait_description *description = plait_recording_describe(part);
    return json_is_null(json_object_get(plait_recording_origin(part), "slice")) &&
           description->frames > 0 && description->frames != PLAIT_UNKNOWN_FRAMES &&
           !plait_description_find_difference(plait_recording_describe(first), description);
}

plait_status plait_find_overlaps(plait_recording *const *parts, int count,
                                 const plait_join_options *options, bool is_one_run,
                                 int64_t *overlaps) {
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
        PLAIT_TRY(compare_neighbours((neighbours){.before = parts[i - 1],
                                                  .part = parts[i],
                                                  .number = i + 1,
                                                  .is_one_run = is_one_run,
                                                  .options = options},
                                     &overlaps[i]));
    }
    return PLAIT_OK;
}
