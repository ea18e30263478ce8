#include "formats/array/coding.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

plait_status plait_coding_add(plait_coding *coding, const char *name, size_t width) {
    const plait_decoder *decoder = plait_decoder_find(name);
    if (!decoder)
        return PLAIT_FAIL(
            PLAIT_ERROR_UNSUPPORTED,
            "its codec '%.40s' is not supported: blosc, zstd, gzip, zlib, wavpack and flac are",
            name);
    if (decoder->lacks)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "its codec is %s, but this Plait was built without %s: install that and "
                          "build again",
                          name, decoder->lacks);
    if (coding->count == PLAIT_CODING_STEPS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "it has more than %d codecs",
                          PLAIT_CODING_STEPS);
    coding->steps[coding->count++] = (plait_coding_step){decoder, width};
    return PLAIT_OK;
}

/* Allows for incompressible data, which grow a little when they are compressed. */
size_t plait_coding_bound(const plait_coding *coding, size_t room) {
    size_t bound = room + room / 4 + 4096;
    for (int i = 0; i < coding->count; i++)
        bound += coding->steps[i].decoder->overhead;
    return bound;
}

plait_status plait_coding_check_stored(const plait_coding *coding, uint64_t stored_bytes,
                                       size_t room) {
    if (stored_bytes > plait_coding_bound(coding, room))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "%" PRIu64 " bytes are too many for a chunk of %zu",
                          stored_bytes, room);
    return PLAIT_OK;
}

static plait_status strip_checksum(const plait_decoder *decoder, plait_decoding *job) {
    uint32_t stored = 0;
    if (job->in_bytes < sizeof stored)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is too short for its checksum");
    job->in_bytes -= sizeof stored;
    memcpy(&stored, job->in + job->in_bytes, sizeof stored);
    if (stored != decoder->checksum(job->in, job->in_bytes))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is damaged: its %s checksum does not match",
                          decoder->name);
    return PLAIT_OK;
}

/* Undoes the steps in reverse order. The last result goes to `chunk`; intermediate ones alternate
 * between the two spare buffers. */
static plait_status undo_steps(const plait_coding *coding, plait_decoding *job, void *chunk,
                               size_t room, void *spares[2]) {
    for (int i = coding->count - 1; i >= 0; i--) {
        const plait_decoder *decoder = coding->steps[i].decoder;
        if (decoder->checksum) {
            PLAIT_TRY(strip_checksum(decoder, job));
            continue;
        }
        void **spare = &spares[job->in == spares[0]];
        job->room = i == 0 ? room : plait_coding_bound(coding, room);
        if (i > 0 && !*spare)
            *spare = plait_allocate_aligned(job->room);
        job->out = i == 0 ? chunk : *spare;
        job->width = coding->steps[i].width;
        if (!job->out)
            return PLAIT_ERROR_MEMORY;
        if (!decoder->decode(job))
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "its %s data are damaged, or hold more than a chunk's %zu bytes",
                              decoder->name, room);
        job->in = job->out;
        job->in_bytes = job->out_bytes;
    }
    return PLAIT_OK;
}

plait_status plait_coding_decode(const plait_coding *coding, const void *stored,
                                 size_t stored_bytes, void *chunk, size_t room,
                                 size_t *decoded_bytes) {
    plait_decoding job = {.in = stored, .in_bytes = stored_bytes};
    void *spares[2] = {NULL, NULL};
    plait_status status = undo_steps(coding, &job, chunk, room, spares);
    if (status == PLAIT_OK && (decoded_bytes ? job.in_bytes > room : job.in_bytes != room))
        status = PLAIT_FAIL(PLAIT_ERROR_DATA, "it holds %zu bytes, and a chunk has %zu",
                            job.in_bytes, room);
    if (status == PLAIT_OK && job.in != chunk)
        memcpy(chunk, job.in, job.in_bytes);
    if (decoded_bytes)
        *decoded_bytes = job.in_bytes;
    plait_free(spares[0]);
    plait_free(spares[1]);
    return status;
}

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

typedef void summing(void *data, int64_t rows, int64_t length, bool along);
typedef void differencing(void *data, int64_t rows, int64_t length);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define DEFINE_SUMMING(type)                                                                       \
    static void sum_##type(void *data, int64_t rows, int64_t length, bool along) {                 \
        type *values = data;                                                                       \
        for (type *row = values; along && row < values + rows * length; row += length) {           \
            type sum = row[0];                                                                     \
            for (int64_t i = 1; i < length; i++)                                                   \
                row[i] = sum = (type)(sum + row[i]);                                               \
        }                                                                                          \
        for (int64_t i = length; !along && i < rows * length; i++)                                 \
            values[i] = (type)(values[i] + values[i - length]);                                    \
    }

#define DEFINE_DIFFERENCING(type)                                                                  \
    static void subtract_##type(void *data, int64_t rows, int64_t length) {                        \
        for (type *row = data; rows-- > 0; row += length)                                          \
            for (int64_t i = length - 1; i > 0; i--)                                               \
                row[i] = (type)(row[i] - row[i - 1]);                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SUMMING(uint8_t)
DEFINE_SUMMING(uint16_t)
DEFINE_SUMMING(uint32_t)
DEFINE_SUMMING(uint64_t)
DEFINE_SUMMING(float)
DEFINE_SUMMING(double)
DEFINE_DIFFERENCING(uint8_t)
DEFINE_DIFFERENCING(uint16_t)
DEFINE_DIFFERENCING(uint32_t)
DEFINE_DIFFERENCING(uint64_t)

/* Integers wrap, so their sign does not matter. */
void plait_running_sums(plait_dtype dtype, void *data, int64_t rows, int64_t length, bool along) {
    static summing *const integers[] = {
        [1] = sum_uint8_t, [2] = sum_uint16_t, [4] = sum_uint32_t, [8] = sum_uint64_t};
    summing *sum = dtype == PLAIT_FLOAT32   ? sum_float
                   : dtype == PLAIT_FLOAT64 ? sum_double
                                            : integers[plait_dtype_size(dtype)];
    sum(data, rows, length, along);
}

void plait_take_differences(plait_dtype dtype, void *data, int64_t rows, int64_t length) {
    static differencing *const integers[] = {[1] = subtract_uint8_t,
                                             [2] = subtract_uint16_t,
                                             [4] = subtract_uint32_t,
                                             [8] = subtract_uint64_t};
    integers[plait_dtype_size(dtype)](data, rows, length);
}
