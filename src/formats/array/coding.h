/* Undoing what was done to the bytes of a chunk: compression, shuffling and checksums. */
#ifndef PLAIT_FORMATS_ARRAY_CODING_H
#define PLAIT_FORMATS_ARRAY_CODING_H

#include <plait/status.h>

enum {
    PLAIT_CODING_STEPS = 6,
    PLAIT_LARGEST_CHUNK = 1 << 30 /* bytes, once decoded */
};

typedef struct plait_coding_step {
    const struct plait_decoder *decoder;
    size_t width; /* of the elements, for a shuffle */
} plait_coding_step;

/* In the order in which the writer took them. All zero is no coding. */
typedef struct plait_coding {
    plait_coding_step steps[PLAIT_CODING_STEPS];
    int count;
} plait_coding;

/* `name` is "blosc", "zstd", "gzip", "zlib", "wavpack", "flac", "shuffle", "crc32c" or
 * "fletcher32". Any other, and one whose library this build lacks, is PLAIT_ERROR_UNSUPPORTED. */
plait_status plait_coding_add(plait_coding *coding, const char *name, size_t width);

/* The most bytes that the coding can make of a chunk that has up to `room`. */
size_t plait_coding_bound(const plait_coding *coding, size_t room);

/* Fails for more than that. */
plait_status plait_coding_check_stored(const plait_coding *coding, uint64_t stored_bytes,
                                       size_t room);

/* Decodes into the `room` bytes at `chunk`, and never beyond, whatever the stored bytes claim.
 * With a NULL `decoded_bytes`, they must fill the room. */
plait_status plait_coding_decode(const plait_coding *coding, const void *stored,
                                 size_t stored_bytes, void *chunk, size_t room,
                                 size_t *decoded_bytes);

#endif
