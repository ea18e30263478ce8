/* The codecs with which Zarr's chunks are written. */
#ifndef PLAIT_FORMATS_ZARR_CODEC_H
#define PLAIT_FORMATS_ZARR_CODEC_H

#include "formats/array/coding.h"
#include "formats/output.h"

typedef struct plait_zarr_codec {
    const char *name;      /* as plait_coding_add takes it */
    const char *settings;  /* the rest of the `compressor` in a .zarray */
    plait_layout layout;   /* of a stored chunk */
    int64_t chunk_bytes;   /* at most */
    int64_t granule;       /* a chunk's frames are a multiple of this */
    int64_t library_bytes; /* that its library needs for one chunk */
    /* Takes a packed chunk, and as much `room` as the coding's bound. Returns 0 for a failure. */
    size_t (*compress)(plait_block chunk, void *coded, size_t room);
} plait_zarr_codec;

/* For plait_encoder: its `codecs` and its `thread_bytes`. */
extern const char *const plait_zarr_codec_names[];
int64_t plait_zarr_thread_bytes(const plait_description *description, const char *name);

/* The output's codec, and its decoder. Fails if this build lacks it, or it cannot hold the type.
 * With `by_frame`, Blosc's chunks are laid out as earlier releases had them. */
plait_status plait_zarr_choose_codec(const plait_output *output, bool by_frame,
                                     plait_zarr_codec *codec, plait_coding *coding);

#endif
