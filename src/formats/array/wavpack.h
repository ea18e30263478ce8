/* Coding a chunk as one WavPack stream, compatibly with wavpack-numcodecs. */
#ifndef PLAIT_FORMATS_ARRAY_WAVPACK_H
#define PLAIT_FORMATS_ARRAY_WAVPACK_H

#include "formats/array/decoders.h"

#include <plait/block.h>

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

bool plait_wavpack_decode(plait_decoding *job);

#endif
