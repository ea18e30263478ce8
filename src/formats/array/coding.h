/* Decoding a stored chunk: decompressing, unshuffling, checking checksums, and delta coding. */
#ifndef PLAIT_FORMATS_ARRAY_CODING_H
#define PLAIT_FORMATS_ARRAY_CODING_H

#include <plait/block.h>
#include <plait/dtype.h>
#include <plait/status.h>

enum {
    PLAIT_CODING_STEPS = 6,
    PLAIT_LARGEST_CHUNK = 1 << 30 /* bytes, once decoded */
};

typedef struct plait_coding_step {
    const struct plait_decoder *decoder;
    size_t width; /* of the elements, for a shuffle */
} plait_coding_step;

/* A chain of codecs, in the order in which the writer applied them. A zeroed struct has none. */
typedef struct plait_coding {
    plait_coding_step steps[PLAIT_CODING_STEPS];
    int count;
} plait_coding;

/* `name` is "blosc", "zstd", "gzip", "zlib", "wavpack", "flac", "shuffle", "crc32c" or
 * "fletcher32". Any other, and one whose library this build lacks, is PLAIT_ERROR_UNSUPPORTED. */
plait_status plait_coding_add(plait_coding *coding, const char *name, size_t width);

/* An upper bound on the encoded size of a chunk of `room` bytes. */
size_t plait_coding_bound(const plait_coding *coding, size_t room);

/* Fails if `stored_bytes` exceeds that bound. */
plait_status plait_coding_check_stored(const plait_coding *coding, uint64_t stored_bytes,
                                       size_t room);

/* Decodes into the `room` bytes at `chunk`, and never writes beyond them, whatever the stored data
 * claim. If `decoded_bytes` is NULL, the result must be exactly `room` bytes. */
plait_status plait_coding_decode(const plait_coding *coding, const void *stored,
                                 size_t stored_bytes, void *chunk, size_t room,
                                 size_t *decoded_bytes);

/* Coding a chunk as one WavPack stream, compatibly with wavpack-numcodecs. */

enum {
    /* The most that headers add to a chunk: each pair of channels has its own. */
    PLAIT_WAVPACK_OVERHEAD = 1 << 20
};

static inline bool plait_wavpack_holds(plait_dtype dtype) {
    return dtype == PLAIT_INT8 || dtype == PLAIT_INT16 || dtype == PLAIT_INT32 ||
           dtype == PLAIT_FLOAT32;
}

/* Compresses packed frames without loss, in the library's normal mode, which is level 2 in
 * wavpack-numcodecs. Returns the size of the stream, or 0 if that failed. */
size_t plait_wavpack_encode(plait_block frames, void *stream, size_t room);

/* The codecs that a plait_coding can contain. */

typedef struct plait_decoding {
    const unsigned char *in;
    size_t in_bytes;
    unsigned char *out;
    size_t room, out_bytes;
    size_t width;
} plait_decoding;

/* A codec. It has either `decode` or `checksum`, or else `lacks` names its missing library. */
typedef struct plait_decoder {
    const char *name;
    /* Sets `out_bytes`; false if the input is damaged or the output has too little room. */
    bool (*decode)(plait_decoding *job);
    /* Computes the checksum that the chunk's last four bytes must match. */
    uint32_t (*checksum)(const unsigned char *bytes, size_t count);
    const char *lacks;
    size_t overhead; /* the most that its headers add to a chunk, if that is more than a page */
} plait_decoder;

/* NULL if there is none of that name. */
const plait_decoder *plait_decoder_find(const char *name);

bool plait_flac_decode(plait_decoding *job);
bool plait_wavpack_decode(plait_decoding *job);

/* Delta coding, which makes samples compress better, and its inverse. */

/* Sums in place, `along` each row or else down each column. The type is not int24, and `length` is
 * not 0. */
void plait_running_sums(plait_dtype dtype, void *data, int64_t rows, int64_t length, bool along);

/* Replaces each value but the first of its row by its difference from the one before, which wraps.
 * The type is an integer other than int24. */
void plait_take_differences(plait_dtype dtype, void *data, int64_t rows, int64_t length);

#endif
