/* Samples in a grid of equal chunks, of which those at the edges are stored at full size. */
#ifndef PLAIT_FORMATS_ARRAY_GRID_H
#define PLAIT_FORMATS_ARRAY_GRID_H

#include "formats/chunks.h"

typedef struct plait_chunk_grid {
    plait_block whole, chunk; /* their shapes, and the chunk's layout; they have no data */
} plait_chunk_grid;

/* Loads one whole chunk, in the host's byte order. `row` counts chunks along time, and `column`
 * along the channels. */
typedef plait_status plait_grid_loader(void *context, int64_t row, int64_t column, void *chunk);

/* Sets the grid from the {frames, channels} of the array and of a chunk, and checks their
 * limits. */
plait_status plait_grid_set(plait_chunk_grid *grid, plait_dtype dtype, const int64_t whole[2],
                            const int64_t chunk[2], plait_layout layout);

size_t plait_grid_chunk_bytes(const plait_chunk_grid *grid);

/* Helpers for the `parts`, `locate` and `decode` of a plait_chunks. */
int plait_grid_parts(const plait_chunk_grid *grid);
plait_band plait_grid_locate(const plait_chunk_grid *grid, int64_t frame);
plait_status plait_grid_decode(const plait_chunk_grid *grid, int64_t row, int part,
                               plait_grid_loader *load, void *context, void *frames);

#endif
