#include "formats/audio/riff.h"

#include "base/error.h"
#include "base/integer.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME_BYTES = 4,
    HEADING_BYTES = 8, /* a name and a size */
    FIRST_CHUNK = 12,
    RF64_WHOLE_AT = 20,
    RF64_SIZE_AT = 28,  /* of the samples, in the chunk ds64 */
    MOST_CHUNKS = 1024, /* before the samples */
    PADDING_BYTES = 64  /* after them, that tell of no crash */
};

typedef struct wave {
    const plait_file *file;
    bool big_endian, wide;
} wave;

typedef struct chunk {
    char name[NAME_BYTES + 1]; /* empty beyond the file's end */
    int64_t start, bytes;      /* of its contents */
} chunk;

static int shift_of(const wave *self, int64_t index, int64_t width) {
    return 8 * (int)(self->big_endian ? width - 1 - index : index);
}

static plait_status read_size(const wave *self, int64_t offset, int64_t width, int64_t *size) {
    unsigned char bytes[8];
    PLAIT_TRY(plait_file_read(self->file, offset, bytes, (size_t)width));
    uint64_t value = 0;
    for (int64_t i = 0; i < width; i++)
        value |= (uint64_t)bytes[i] << shift_of(self, i, width);
    *size = value < INT64_MAX / 2 ? (int64_t)value : INT64_MAX / 2;
    return PLAIT_OK;
}

static plait_status read_chunk(const wave *self, int64_t offset, chunk *found) {
    *found = (chunk){.start = offset + HEADING_BYTES};
    if (found->start > plait_file_size(self->file))
        return PLAIT_OK;
    PLAIT_TRY(plait_file_read(self->file, offset, found->name, NAME_BYTES));
    return read_size(self, offset + NAME_BYTES, 4, &found->bytes);
}

static int64_t end_of(chunk of) {
    return of.start + of.bytes + of.bytes % 2;
}

static bool is_plausible(const wave *self, chunk of) {
    if (plait_starts_with(of.name, "ID3") || plait_starts_with(of.name, "TAG"))
        return true; /* which players append */
    for (int i = 0; i < NAME_BYTES; i++)
        if (of.name[i] < ' ' || of.name[i] > '~')
            return false;
    return of.bytes <= plait_file_size(self->file) - of.start;
}

static plait_status check_stale(const wave *self, chunk samples, bool *stale) {
    chunk padded, unpadded;
    int64_t whole = 0;
    PLAIT_TRY(read_size(self, self->wide ? RF64_WHOLE_AT : NAME_BYTES, self->wide ? 8 : 4, &whole));
    bool finished = HEADING_BYTES + whole == plait_file_size(self->file);
    PLAIT_TRY(read_chunk(self, end_of(samples), &padded));
    PLAIT_TRY(read_chunk(self, samples.start + samples.bytes, &unpadded));
    *stale = !finished && plait_file_size(self->file) - end_of(samples) > PADDING_BYTES &&
             !is_plausible(self, padded) && !is_plausible(self, unpadded);
    return PLAIT_OK;
}

static plait_status patch_size(const wave *self, chunk samples, plait_riff_patch *patch) {
    int64_t offset = self->wide ? RF64_SIZE_AT : samples.start - 4, width = self->wide ? 8 : 4;
    int64_t bytes = plait_file_size(self->file) - samples.start;
    bool stale = false;
    PLAIT_TRY(read_size(self, offset, width, &samples.bytes));
    PLAIT_TRY(check_stale(self, samples, &stale));
    if (!stale)
        return PLAIT_OK;
    if (!self->wide && bytes > UINT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it has more than the 4 GiB that its header can state: describe it with "
                          "--raw, and header=%" PRId64,
                          samples.start);
    *patch = (plait_riff_patch){offset, .count = width};
    for (int64_t i = 0; i < width; i++)
        patch->bytes[i] = (unsigned char)(bytes >> shift_of(self, i, width));
    return PLAIT_OK;
}

plait_status plait_riff_find_patch(const plait_file *file, plait_riff_patch *patch) {
    char start[RF64_SIZE_AT + 8] = {0};
    if (plait_file_size(file) >= (int64_t)sizeof start)
        PLAIT_TRY(plait_file_read(file, 0, start, sizeof start));
    wave self = {file, .big_endian = memcmp(start, "RIFX", NAME_BYTES) == 0,
                 .wide = memcmp(start + FIRST_CHUNK, "ds64", NAME_BYTES) == 0};
    if (memcmp(start + HEADING_BYTES, "WAVE", NAME_BYTES) != 0)
        return PLAIT_OK;
    chunk each = {.start = FIRST_CHUNK};
    for (int i = 0; i < MOST_CHUNKS; i++) {
        PLAIT_TRY(read_chunk(&self, end_of(each), &each));
        if (strcmp(each.name, "data") == 0)
            return patch_size(&self, each, patch);
    }
    return PLAIT_OK;
}

void plait_riff_apply_patch(const plait_riff_patch *patch, int64_t offset, void *bytes,
                            int64_t count) {
    int64_t stop = plait_min(patch->offset + patch->count, offset + count);
    for (int64_t at = plait_max(patch->offset, offset); at < stop; at++)
        ((unsigned char *)bytes)[at - offset] = patch->bytes[at - patch->offset];
}
