/* Lost samples, from the .npy file that numbers each frame. */
#include "formats/openephys/openephys.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/path.h"
#include "formats/array/timestamps.h"
#include "formats/metadata.h"
#include "formats/numpy/npy.h"
#include "recording/description.h"
#include "recording/observer.h"

typedef struct numbering {
    plait_file *file;
    int64_t header_bytes;
    plait_description *description;
} numbering;

typedef struct mark {
    int64_t frame, number;
} mark;

static plait_status read_mark(const numbering *self, int64_t frame, mark *read) {
    read->frame = frame;
    PLAIT_TRY(plait_file_read(self->file, self->header_bytes + frame * (int64_t)sizeof(int64_t),
                              &read->number, sizeof read->number));
    if (read->number < -INT64_MAX / 4 || read->number > INT64_MAX / 4)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "a sample number is out of range");
    return PLAIT_OK;
}

/* Numbers only jump ahead, so a stretch whose ends agree is whole, and an hour's 864 MB need not be
 * read. Numbers that stand still, as the zeros after a crash do, tell nothing. */
static plait_status search(const numbering *self, mark first, mark last) {
    if (last.number - first.number == last.frame - first.frame || last.number == first.number)
        return PLAIT_OK;
    if (self->description->segment_count == PLAIT_MOST_SEGMENTS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its numbers jump more than %d times",
                          PLAIT_MOST_SEGMENTS - 1);
    if (last.frame - first.frame == 1)
        return plait_description_start_segment(self->description, last.frame, last.number);
    mark middle;
    PLAIT_TRY(read_mark(self, first.frame + (last.frame - first.frame) / 2, &middle));
    PLAIT_TRY(search(self, first, middle));
    return search(self, middle, last);
}

/* The header's shape is stale after a crash, so the length comes from the file. `*count` stays 0
 * unless the file holds int64. */
static plait_status count_numbers(numbering *self, int64_t *count) {
    plait_npy npy = {0};
    plait_status status = plait_npy_parse_header(self->file, &npy);
    if (status != PLAIT_OK)
        return status == PLAIT_ERROR_DATA || status == PLAIT_ERROR_UNSUPPORTED ? PLAIT_OK : status;
    self->header_bytes = npy.header_bytes;
    if (npy.element.dtype == PLAIT_INT64 && !npy.element.big_endian)
        *count = (plait_file_size(self->file) - npy.header_bytes) / npy.element.bytes;
    return PLAIT_OK;
}

static plait_status search_file(numbering *self, const char *path, int64_t *count) {
    PLAIT_TRY(plait_file_open(path, &self->file));
    PLAIT_TRY(count_numbers(self, count));
    if (*count == 0)
        return PLAIT_OK;
    mark first, last;
    PLAIT_TRY(read_mark(self, 0, &first));
    PLAIT_TRY(read_mark(self, plait_min(*count, self->description->frames) - 1, &last));
    PLAIT_TRY(plait_description_start_segment(self->description, 0, first.number));
    return search(self, first, last);
}

plait_status plait_openephys_find_gaps(const char *folder, plait_observer observer,
                                       plait_description *description, plait_text *path) {
    PLAIT_TRY(plait_listing_find(folder, "sample_numbers.npy", path));
    bool recent = plait_path_exists(path->data);
    if (!recent)
        PLAIT_TRY(plait_listing_find(folder, "timestamps.npy", path)); /* up to version 0.5 */
    numbering self = {.description = description};
    int64_t count = 0;
    plait_status status =
        recent || plait_path_exists(path->data) ? search_file(&self, path->data, &count) : PLAIT_OK;
    plait_file_close(self.file);
    PLAIT_TRY(plait_metadata_blame(status, path->data));
    if (count < description->frames)
        plait_observer_warn(observer,
                            "'%s' has %s sample numbers, so lost samples may go unnoticed", folder,
                            count ? "too few" : "no");
    if (description->segment_count > 1)
        plait_observer_warn(observer, "samples were lost in '%s': nothing is filtered across a gap",
                            folder);
    return PLAIT_OK;
}
