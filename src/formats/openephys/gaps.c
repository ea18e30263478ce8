/* Finding lost samples, from the .npy file that has a sample number for each frame. */
#include "formats/openephys/openephys.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/path.h"
#include "formats/array/timing.h"
#include "formats/metadata.h"
#include "formats/numpy/npy.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_PADDING = 8192 /* frames, which the recorder may add after the last that it numbers */
};

typedef struct numbering {
    plait_file *file, *samples;
    int64_t header_bytes;
    int64_t count;  /* of numbers */
    int64_t filled; /* zero-filled frames without numbers that have been found so far */
    int jumps;
    plait_description *description;
} numbering;

typedef struct mark {
    int64_t index, number;
} mark;

static plait_status read_mark(const numbering *self, int64_t index, mark *read) {
    read->index = index;
    PLAIT_TRY(plait_file_read(self->file, self->header_bytes + index * (int64_t)sizeof(int64_t),
                              &read->number, sizeof read->number));
    if (read->number < -INT64_MAX / 4 || read->number > INT64_MAX / 4)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "a sample number is out of range");
    return PLAIT_OK;
}

/* Whether the frames are zeros. Only their first and last 4 kB are checked, as a gap may be
 * long. */
static plait_status holds_zeros(const numbering *self, plait_range frames, bool *zeros) {
    static const char nothing[4096];
    char bytes[sizeof nothing];
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(self->description);
    int64_t count = plait_min(sizeof bytes, (frames.stop - frames.start) * frame_bytes);
    int64_t starts[] = {frames.start * frame_bytes, frames.stop * frame_bytes - count};
    *zeros = true;
    for (size_t i = 0; *zeros && i < PLAIT_COUNT(starts); i++) {
        PLAIT_TRY(plait_file_read(self->samples, starts[i], bytes, (size_t)count));
        *zeros = memcmp(bytes, nothing, (size_t)count) == 0;
    }
    return PLAIT_OK;
}

/* Handles a jump in the numbers by starting a segment. Some versions fill lost frames with zeros
 * and leave them unnumbered. Those become a segment of their own, so that no filter sees a step. */
static plait_status handle_jump(numbering *self, mark before, mark after) {
    if (++self->jumps >= PLAIT_MOST_SEGMENTS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its numbers jump more than %d times",
                          PLAIT_MOST_SEGMENTS - 1);
    int64_t lost = after.number - before.number - 1, frame = after.index + self->filled;
    bool zeros = false;
    if (lost > 0 && lost <= self->description->frames - self->count - self->filled)
        PLAIT_TRY(holds_zeros(self, (plait_range){frame, frame + lost}, &zeros));
    if (zeros) {
        PLAIT_TRY(plait_description_start_segment(self->description, frame, before.number + 1));
        PLAIT_TRY(plait_description_set_fill(self->description, frame, true));
        self->filled += lost;
        self->jumps++;
        frame += lost;
    }
    return plait_description_start_segment(self->description, frame, after.number);
}

/* Finds the jumps between two marks by bisection. Numbers only jump forward, so a range whose ends
 * agree has none, which saves reading 864 MB for each hour. A range with equal numbers at both
 * ends, such as the zeros after a crash, is skipped. */
static plait_status search(numbering *self, mark first, mark last) {
    if (last.number - first.number == last.index - first.index || last.number == first.number)
        return PLAIT_OK;
    if (last.index - first.index == 1)
        return handle_jump(self, first, last);
    mark middle;
    PLAIT_TRY(read_mark(self, first.index + (last.index - first.index) / 2, &middle));
    PLAIT_TRY(search(self, first, middle));
    return search(self, middle, last);
}

/* The header's shape is stale after a crash, so the length comes from the file. The count stays 0
 * unless the file holds int64. */
static plait_status count_numbers(numbering *self) {
    plait_npy npy = {0};
    plait_status status = plait_npy_parse_header(self->file, &npy);
    if (status != PLAIT_OK)
        return status == PLAIT_ERROR_DATA || status == PLAIT_ERROR_UNSUPPORTED ? PLAIT_OK : status;
    self->header_bytes = npy.header_bytes;
    if (npy.element.dtype == PLAIT_INT64 && !npy.element.big_endian)
        self->count = (plait_file_size(self->file) - npy.header_bytes) / npy.element.bytes;
    return PLAIT_OK;
}

static plait_status search_file(numbering *self, const char *path, const char *samples) {
    PLAIT_TRY(plait_file_open(path, &self->file));
    PLAIT_TRY(plait_file_open(samples, &self->samples));
    PLAIT_TRY(count_numbers(self));
    if (self->count == 0)
        return PLAIT_OK;
    mark first, last;
    PLAIT_TRY(read_mark(self, 0, &first));
    PLAIT_TRY(read_mark(self, plait_min(self->count, self->description->frames) - 1, &last));
    PLAIT_TRY(plait_description_start_segment(self->description, 0, first.number));
    return search(self, first, last);
}

/* Fails if the count of sample numbers implies another number of channels than the .oebin lists,
 * which in some versions includes unsaved ones. A crash also makes the counts disagree, but the
 * samples then do not divide evenly among another number of channels. */
static plait_status check_channels(const numbering *self, const char *samples) {
    int64_t listed = self->description->channels, numbered = self->count + self->filled;
    if (self->count == 0 || numbered == self->description->frames)
        return PLAIT_OK;
    int64_t values = plait_file_size(self->samples) / (int64_t)sizeof(int16_t);
    int64_t channels = (values + numbered / 2) / numbered;
    if (channels == 0 || channels == listed || channels > 8 * listed || values % channels != 0)
        return PLAIT_OK;
    int64_t padding = values / channels - numbered;
    if (padding == 0 || (padding > 0 && padding <= LARGEST_PADDING &&
                         100 * padding < llabs(self->description->frames - numbered)))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the .oebin lists %" PRId64 " channels, but '%s' holds %" PRId64
                          " for its %" PRId64 " sample numbers: list only those that were saved",
                          listed, samples, channels, self->count);
    return PLAIT_OK;
}

plait_status plait_openephys_find_gaps(const char *folder, const char *samples,
                                       plait_observer observer, plait_description *description,
                                       plait_text *path) {
    PLAIT_TRY(plait_listing_find(folder, "sample_numbers.npy", path));
    bool recent = plait_path_exists(path->data);
    if (!recent)
        PLAIT_TRY(plait_listing_find(folder, "timestamps.npy", path)); /* up to version 0.5 */
    numbering self = {.description = description};
    plait_status status = PLAIT_OK;
    if (recent || plait_path_exists(path->data))
        status = plait_metadata_wrap_error(search_file(&self, path->data, samples), path->data);
    if (status == PLAIT_OK)
        status = check_channels(&self, samples);
    plait_file_close(self.samples);
    plait_file_close(self.file);
    PLAIT_TRY(status);
    if (self.count + self.filled < description->frames)
        plait_observer_warn(observer,
                            "'%s' has %s sample numbers, so lost samples may go unnoticed", folder,
                            self.count ? "too few" : "no");
    if (self.filled > 0)
        plait_observer_warn(observer,
                            "the recorder wrote zeros for %" PRId64 " lost samples in '%s'",
                            self.filled, folder);
    if (plait_description_has_gaps(description))
        plait_observer_warn(observer, "samples were lost in '%s': nothing is filtered across a gap",
                            folder);
    return PLAIT_OK;
}
