#include "formats/array/grid.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/coding.h"
#include "formats/metadata.h"
#include "recording/block.h"

#include <inttypes.h>

plait_status plait_grid_set(plait_chunk_grid *grid, plait_dtype dtype, const int64_t whole[2],
                            const int64_t chunk[2], plait_layout layout) {
    if (dtype == PLAIT_DTYPE_NONE)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its elements are not numbers");
    PLAIT_TRY(plait_metadata_check_channels(whole[1]));
    if (whole[0] < 0 || whole[0] > INT64_MAX / 16 / whole[1])
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it cannot have %" PRId64 " frames", whole[0]);
    int64_t most = PLAIT_LARGEST_CHUNK / (int64_t)plait_dtype_size(dtype);
    if (chunk[0] < 1 || chunk[1] < 1 || chunk[0] > most / chunk[1])
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "its chunks of %" PRId64 " x %" PRId64
                          " values are empty, or beyond the limit of 1 GiB",
                          chunk[0], chunk[1]);
    grid->whole = (plait_block){.dtype = dtype, .frames = whole[0], .channels = (int)whole[1]};
    grid->chunk = (plait_block){
        .dtype = dtype, .frames = chunk[0], .channels = (int)chunk[1], .layout = layout};
    return PLAIT_OK;
}

size_t plait_grid_chunk_bytes(const plait_chunk_grid *grid) {
    return (size_t)(grid->chunk.frames * grid->chunk.channels) *
           plait_dtype_size(grid->chunk.dtype);
}

int plait_grid_parts(const plait_chunk_grid *grid) {
    return (int)plait_divide_up(grid->whole.channels, grid->chunk.channels);
}

plait_band plait_grid_locate(const plait_chunk_grid *grid, int64_t frame) {
    int64_t length = grid->chunk.frames, start = plait_round_down(frame, length);
    return (plait_band){frame / length, {start, plait_min(start + length, grid->whole.frames)}};
}

plait_status plait_grid_decode(const plait_chunk_grid *grid, int64_t row, int part,
                               plait_grid_loader *load, void *context, void *frames) {
    plait_block band = grid->whole, chunk = grid->chunk;
    if (chunk.channels == band.channels && chunk.layout == PLAIT_TIME_MAJOR)
        return load(context, row, part, frames);
    band.data = frames;
    band.frames = plait_min(chunk.frames, band.frames - row * chunk.frames);
    int first = part * chunk.channels,
        count = (int)plait_min(chunk.channels, band.channels - first);
    chunk.data = plait_allocate_aligned(plait_grid_chunk_bytes(grid));
    plait_status status = chunk.data ? load(context, row, part, chunk.data) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        plait_block_copy(plait_block_channels(band, first, count),
                         plait_block_channels(plait_block_frames(chunk, 0, band.frames), 0, count));
    plait_free(chunk.data);
    return status;
}
