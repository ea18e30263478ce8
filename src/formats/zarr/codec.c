#include "formats/zarr/codec.h"

#include "base/error.h"
#include "base/integer.h"
#include "formats/array/coding.h"
#include "recording/description.h"

#include <string.h>

#ifdef PLAIT_HAVE_BLOSC
#include <blosc.h>

static size_t compress_blosc(plait_block chunk, void *coded, size_t room) {
    size_t width = plait_dtype_size(chunk.dtype);
    size_t bytes = (size_t)(chunk.frames * chunk.channels) * width;
    int count = blosc_compress_ctx(
        1, BLOSC_BITSHUFFLE, width, bytes, chunk.data, coded,
        (size_t)plait_min((int64_t)room, (int64_t)bytes + BLOSC_MAX_OVERHEAD), "zstd", 1 << 20, 1);
    return count > 0 ? (size_t)count : 0;
}
#endif

/* Channel-major, because a channel's consecutive samples compress better than a frame's. */
static const plait_zarr_codec blosc = {
    .name = "blosc",
    .settings = "\"cname\": \"zstd\", \"clevel\": 1, \"shuffle\": 2, \"blocksize\": 1048576",
    .layout = PLAIT_CHANNEL_MAJOR,
    .chunk_bytes = 4 << 20,
    .granule = 8, /* c-blosc does not shuffle a last block whose values are no multiple of 8 */
    .library_bytes = 4 << 20,
#ifdef PLAIT_HAVE_BLOSC
    .compress = compress_blosc,
#endif
};

/* WavPack's predictor restarts in each chunk, so chunks are longer. Its memory is a 32-bit copy of
 * a chunk, plus a stream that for noise is larger than the samples. */
static const plait_zarr_codec wavpack = {
    .name = "wavpack",
    .settings = "\"level\": 2, \"bps\": 0.0",
    .layout = PLAIT_TIME_MAJOR,
    .chunk_bytes = 12 << 20,
    .granule = 1,
    .library_bytes = (24 + 6) << 20,
#ifdef PLAIT_HAVE_WAVPACK
    .compress = plait_wavpack_encode,
#endif
};

const char *const plait_zarr_codec_names[] = {"blosc", "wavpack", NULL};

static bool is_wavpack(const char *name) {
    return name && strcmp(name, wavpack.name) == 0;
}

int64_t plait_zarr_thread_bytes(const plait_description *description, const char *name) {
    (void)description;
    const plait_zarr_codec *codec = is_wavpack(name) ? &wavpack : &blosc;
    return 2 * codec->chunk_bytes + codec->library_bytes;
}

plait_status plait_zarr_choose_codec(const plait_output *output, bool by_frame,
                                     plait_zarr_codec *codec, plait_coding *coding) {
    plait_dtype dtype = output->description->dtype;
    *codec = is_wavpack(output->options.codec) ? wavpack : blosc;
    if (plait_coding_add(coding, codec->name, 0) != PLAIT_OK)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "cannot write '%s': %s", output->path,
                          plait_last_error());
    if (by_frame) {
        codec->layout = PLAIT_TIME_MAJOR;
        codec->granule = 1;
    }
    if (!is_wavpack(codec->name))
        return PLAIT_OK;
    if (!plait_wavpack_holds(dtype))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s': WavPack holds int8, int16, int32 or float32, not %s: "
                          "set option `dtype` to one of those, or leave out option `codec`",
                          output->path, plait_dtype_name(dtype));
    /* So that the library's copy is no larger than for int16. */
    if (dtype == PLAIT_INT8)
        codec->chunk_bytes /= 2;
    return PLAIT_OK;
}
