#include "formats/audio/sound.h"

#include "base/error.h"
#include "base/integer.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME_BYTES = 4,
    MOST_CHUNKS = 1024, /* the most to skip in search of the samples */
    PADDING_BYTES = 64, /* after the samples; this little is no sign of a crash */
    LEAST_HEADER = 36,  /* that has all the fields below */
    AU_START_AT = 4,
    AU_SIZE_AT = 8,
    FLAC_LENGTH_AT = 21 /* its 36 bits start in the lower half of this byte */
};

/* The position of a size field in a header. A width of 0 means that there is none. */
typedef struct field {
    int64_t offset, width;
} field;

/* The layout of an audio container: a series of chunks, each with a name, a size and contents. AU
 * has no chunks. */
typedef struct container {
    const char *signature;
    bool big_endian;
    int64_t first_chunk, name_bytes, size_bytes, alignment;
    int64_t counted_heading; /* the bytes of a chunk's name and size that its size includes */
    const char *samples;     /* the name of the chunk that holds the samples */
    field whole;             /* the field with the size of the whole file */
    field wide;              /* RF64's 64-bit size of the samples, which overrides the chunk's */
} container;

#define RIFF_CHUNKS .first_chunk = 12, .name_bytes = 4, .size_bytes = 4, .alignment = 2

static const container containers[] = {
    {.signature = "RIFF", RIFF_CHUNKS, .samples = "data", .whole = {4, 4}},
    {.signature = "RIFX", .big_endian = true, RIFF_CHUNKS, .samples = "data", .whole = {4, 4}},
    {.signature = "RF64", RIFF_CHUNKS, .samples = "data", .whole = {20, 8}, .wide = {28, 8}},
    {.signature = "riff",
     .first_chunk = 40,
     .name_bytes = 16,
     .size_bytes = 8,
     .alignment = 8,
     .counted_heading = 24,
     .samples = "data",
     .whole = {16, 8}},
    {.signature = "FORM", .big_endian = true, RIFF_CHUNKS, .samples = "SSND", .whole = {4, 4}},
    {.signature = "caff",
     .big_endian = true,
     .first_chunk = 8,
     .name_bytes = 4,
     .size_bytes = 8,
     .alignment = 1,
     .samples = "data"},
    {.signature = ".snd", .big_endian = true, .name_bytes = 4, .size_bytes = 4, .alignment = 1},
    {.signature = "dns.", .name_bytes = 4, .size_bytes = 4, .alignment = 1},
};

typedef struct search {
    const plait_file *file;
    const container *container;
} search;

typedef struct chunk {
    char name[NAME_BYTES + 1]; /* empty beyond the file's end */
    int64_t start, bytes;      /* of its contents */
} chunk;

static int shift_of(bool big_endian, int64_t index, int64_t width) {
    return 8 * (int)(big_endian ? width - 1 - index : index);
}

static void store(plait_audio_patch *patch, field size, bool big_endian, int64_t value) {
    patch->offset = size.offset;
    patch->count = size.width;
    for (int64_t i = 0; i < size.width; i++)
        patch->bytes[i] = (unsigned char)(value >> shift_of(big_endian, i, size.width));
}

/* Larger sizes, such as CAF's -1 for "unknown", become this, to which offsets can be added. */
#define LARGEST_SIZE (INT64_MAX / 4)

static plait_status read_size(const search *self, field size, int64_t *result) {
    unsigned char bytes[8];
    PLAIT_TRY(plait_file_read(self->file, size.offset, bytes, (size_t)size.width));
    uint64_t value = 0;
    for (int64_t i = 0; i < size.width; i++)
        value |= (uint64_t)bytes[i] << shift_of(self->container->big_endian, i, size.width);
    *result = value < LARGEST_SIZE ? (int64_t)value : LARGEST_SIZE;
    return PLAIT_OK;
}

static field size_of(const search *self, chunk of) {
    return (field){of.start - self->container->size_bytes, self->container->size_bytes};
}

static plait_status read_chunk(const search *self, int64_t offset, chunk *found) {
    const container *kind = self->container;
    *found = (chunk){.start = offset + kind->name_bytes + kind->size_bytes};
    if (found->start > plait_file_size(self->file))
        return PLAIT_OK;
    PLAIT_TRY(plait_file_read(self->file, offset, found->name, NAME_BYTES));
    PLAIT_TRY(read_size(self, size_of(self, *found), &found->bytes));
    found->bytes = plait_max(found->bytes - kind->counted_heading, 0);
    return PLAIT_OK;
}

static int64_t end_of(const search *self, chunk of) {
    return of.start + plait_round_up(of.bytes, self->container->alignment);
}

static bool is_plausible(const search *self, chunk of) {
    if (plait_starts_with(of.name, "ID3") || plait_starts_with(of.name, "TAG"))
        return true; /* tags, which players append */
    for (int i = 0; i < NAME_BYTES; i++)
        if (of.name[i] < ' ' || of.name[i] > '~')
            return false;
    return of.bytes <= plait_file_size(self->file) - of.start;
}

static plait_status check_stale(const search *self, chunk samples, bool *stale) {
    const container *kind = self->container;
    int64_t whole = 0, size = plait_file_size(self->file);
    chunk padded, unpadded;
    PLAIT_TRY(read_size(self, kind->whole, &whole));
    whole += kind->name_bytes + kind->size_bytes - kind->counted_heading;
    PLAIT_TRY(read_chunk(self, end_of(self, samples), &padded));
    PLAIT_TRY(read_chunk(self, samples.start + samples.bytes, &unpadded));
    *stale = whole != size && size - end_of(self, samples) > PADDING_BYTES &&
             !is_plausible(self, padded) && !is_plausible(self, unpadded);
    return PLAIT_OK;
}

/* Patches the field `size`, which holds the size of the samples, if it disagrees with the file. */
static plait_status patch_size(const search *self, chunk samples, field size,
                               plait_audio_patch *patch) {
    int64_t bytes = plait_file_size(self->file) - samples.start;
    PLAIT_TRY(check_stale(self, samples, &patch->stale));
    patch->cut = samples.bytes > bytes && samples.bytes != LARGEST_SIZE;
    if (!patch->stale && samples.bytes <= bytes)
        return PLAIT_OK;
    if (size.width == 4 && bytes > UINT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it has more than the 4 GiB that its header can state: describe it with "
                          "option `raw`, and header=%" PRId64,
                          samples.start);
    store(patch, size, self->container->big_endian, bytes + self->container->counted_heading);
    return PLAIT_OK;
}

/* Walks the container's chunks to the one that holds the samples, and patches its size if that
 * disagrees with the file. Finding no such chunk is not an error here. */
static plait_status patch_chunks(const search *self, plait_audio_patch *patch) {
    field wide = self->container->wide;
    chunk each = {.start = self->container->first_chunk};
    for (int i = 0; i < MOST_CHUNKS; i++) {
        PLAIT_TRY(read_chunk(self, end_of(self, each), &each));
        if (!*each.name && each.start > plait_file_size(self->file))
            break;
        if (strcmp(each.name, self->container->samples) != 0)
            continue;
        if (wide.width > 0)
            PLAIT_TRY(read_size(self, wide, &each.bytes));
        return patch_size(self, each, wide.width > 0 ? wide : size_of(self, each), patch);
    }
    return PLAIT_OK;
}

/* In an AU, a size of all ones means "to the end", however far that is. */
static plait_status patch_au(const search *self, plait_audio_patch *patch) {
    chunk samples = {0};
    field size = {AU_SIZE_AT, 4};
    PLAIT_TRY(read_size(self, (field){AU_START_AT, 4}, &samples.start));
    PLAIT_TRY(read_size(self, size, &samples.bytes));
    if (samples.bytes == UINT32_MAX)
        return PLAIT_OK;
    PLAIT_TRY(check_stale(self, samples, &patch->stale));
    patch->cut = samples.start + samples.bytes > plait_file_size(self->file);
    if (patch->stale)
        store(patch, size, self->container->big_endian, UINT32_MAX);
    return PLAIT_OK;
}

plait_status plait_audio_find_patch(const plait_file *file, plait_audio_patch *patch) {
    char signature[NAME_BYTES + 1] = {0};
    if (plait_file_size(file) >= LEAST_HEADER)
        PLAIT_TRY(plait_file_read(file, 0, signature, NAME_BYTES));
    for (size_t i = 0; i < PLAIT_COUNT(containers); i++) {
        search self = {.file = file, .container = &containers[i]};
        if (strcmp(signature, containers[i].signature) == 0)
            return containers[i].samples ? patch_chunks(&self, patch) : patch_au(&self, patch);
    }
    return PLAIT_OK;
}

plait_status plait_audio_patch_flac(const plait_file *file, int64_t start, int64_t frames,
                                    plait_audio_patch *patch) {
    unsigned char shared = 0;
    PLAIT_TRY(plait_file_read(file, start + FLAC_LENGTH_AT, &shared, 1));
    store(patch, (field){start + FLAC_LENGTH_AT, 5}, true, (int64_t)shared << 32 | frames);
    return PLAIT_OK;
}

void plait_audio_apply_patch(const plait_audio_patch *patch, int64_t offset, void *bytes,
                             int64_t count) {
    int64_t stop = plait_min(patch->offset + patch->count, offset + count);
    for (int64_t at = plait_max(patch->offset, offset); at < stop; at++)
        ((unsigned char *)bytes)[at - offset] = patch->bytes[at - patch->offset];
}
