#include "formats/array/decoders.h"

#include "base/integer.h"
#include "formats/array/coding.h"

#include <string.h>

#ifdef PLAIT_HAVE_BLOSC
#include <blosc.h>

static bool decode_blosc(plait_decoding *job) {
    if (blosc_cbuffer_validate(job->in, job->in_bytes, &job->out_bytes) != 0 ||
        job->out_bytes > job->room)
        return false;
    return blosc_decompress_ctx(job->in, job->out, job->room, 1) == (int)job->out_bytes;
}
#endif

#ifdef PLAIT_HAVE_ZSTD
#include <zstd.h>

static bool decode_zstd(plait_decoding *job) {
    job->out_bytes = ZSTD_decompress(job->out, job->room, job->in, job->in_bytes);
    return !ZSTD_isError(job->out_bytes);
}
#endif

#ifdef PLAIT_HAVE_LIBDEFLATE
#include <libdeflate.h>

static bool inflate_with(__typeof__(libdeflate_zlib_decompress) *inflate, plait_decoding *job) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool done = state && inflate(state, job->in, job->in_bytes, job->out, job->room,
                                 &job->out_bytes) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return done;
}

static bool decode_zlib(plait_decoding *job) {
    return inflate_with(libdeflate_zlib_decompress, job);
}

static bool decode_gzip(plait_decoding *job) {
    return inflate_with(libdeflate_gzip_decompress, job);
}
#endif

/* Inlined, so that the compiler can vectorise it for a constant width. */
static inline __attribute__((always_inline)) void interleave(unsigned char *restrict out,
                                                             const unsigned char *restrict in,
                                                             size_t count, size_t width) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = in[byte * count + i];
}

static bool unshuffle(plait_decoding *job) {
    if (job->in_bytes > job->room)
        return false;
    size_t width = job->width ? job->width : 1, count = job->in_bytes / width;
    if (width == 2)
        interleave(job->out, job->in, count, 2);
    else if (width == 4)
        interleave(job->out, job->in, count, 4);
    else
        interleave(job->out, job->in, count, width);
    memcpy(job->out + count * width, job->in + count * width, job->in_bytes % width);
    job->out_bytes = job->in_bytes;
    return true;
}

/* CRC-32C by slicing-by-8. Building the tables on each call costs less than opening the chunk. */
static uint32_t crc32c(const unsigned char *bytes, size_t count) {
    uint32_t tables[8][256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0x82F63B78U;
        tables[0][byte] = crc;
    }
    for (int table = 1; table < 8; table++)
        for (int byte = 0; byte < 256; byte++)
            tables[table][byte] =
                tables[table - 1][byte] >> 8 ^ tables[0][tables[table - 1][byte] & 0xFF];

    uint32_t crc = UINT32_MAX;
    for (; count >= 8; bytes += 8, count -= 8) {
        uint64_t word = 0;
        memcpy(&word, bytes, sizeof word);
        word ^= crc;
        crc = 0;
        for (int i = 0; i < 8; i++)
            crc ^= tables[7 - i][word >> 8 * i & 0xFF];
    }
    while (count-- > 0)
        crc = crc >> 8 ^ tables[0][(crc ^ *bytes++) & 0xFF];
    return ~crc;
}

/* Ones' complement reduction: the remainder by 65535, but 65535 for a nonzero multiple. */
static uint64_t fold(uint64_t sum) {
    return sum ? (sum - 1) % 65535 + 1 : 0;
}

/* HDF5's variant, which sums big-endian words. */
static uint32_t fletcher32(const unsigned char *bytes, size_t count) {
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < count; i += 2) {
        low += (uint64_t)bytes[i] << 8 | (i + 1 < count ? bytes[i + 1] : 0U);
        high += low;
        if (i % (1 << 20) == 0) {
            low = fold(low);
            high = fold(high);
        }
    }
    return (uint32_t)(fold(high) << 16 | fold(low));
}

static const plait_decoder decoders[] = {
#ifdef PLAIT_HAVE_BLOSC
    {"blosc", .decode = decode_blosc},
#else
    {"blosc", .lacks = "c-blosc (Debian: libblosc-dev)"},
#endif
#ifdef PLAIT_HAVE_ZSTD
    {"zstd", .decode = decode_zstd},
#else
    {"zstd", .lacks = "libzstd (Debian: libzstd-dev)"},
#endif
#ifdef PLAIT_HAVE_LIBDEFLATE
    {"gzip", .decode = decode_gzip},
    {"zlib", .decode = decode_zlib},
#else
    {"gzip", .lacks = "libdeflate (Debian: libdeflate-dev)"},
    {"zlib", .lacks = "libdeflate (Debian: libdeflate-dev)"},
#endif
#ifdef PLAIT_HAVE_WAVPACK
    {"wavpack", .decode = plait_wavpack_decode, .overhead = PLAIT_WAVPACK_OVERHEAD},
#else
    {"wavpack", .lacks = "libwavpack (Debian: libwavpack-dev)"},
#endif
#ifdef PLAIT_HAVE_FLAC
    {"flac", .decode = plait_flac_decode},
#else
    {"flac", .lacks = "libFLAC (Debian: libflac-dev)"},
#endif
    {"shuffle", .decode = unshuffle},
    {"crc32c", .checksum = crc32c},
    {"fletcher32", .checksum = fletcher32},
};

const plait_decoder *plait_decoder_find(const char *name) {
    for (size_t i = 0; i < PLAIT_COUNT(decoders); i++)
        if (strcmp(name, decoders[i].name) == 0)
            return &decoders[i];
    return NULL;
}
