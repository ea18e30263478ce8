/* Checking, cutting and copying blocks. */
#ifndef PLAIT_RECORDING_BLOCK_H
#define PLAIT_RECORDING_BLOCK_H

#include <plait/block.h>
#include <plait/description.h>

/* Fails unless the block's fields are valid, and it has the given type and number of channels. */
plait_status plait_block_check(plait_block block, plait_dtype dtype, int channels);

/* `count` frames of a description, packed at `data` in time-major order. */
plait_block plait_block_packed(const plait_description *description, void *data, int64_t count);

/* Whether the block is time-major, with no padding between frames. */
bool plait_block_is_packed(plait_block block);

/* Views of a range of a block's frames, or of its channels. */
plait_block plait_block_frames(plait_block block, int64_t first, int64_t count);
plait_block plait_block_channels(plait_block block, int first, int count);

/* Copies between blocks of the same type and shape, and of any layout. */
void plait_block_copy(plait_block to, plait_block from);

/* Copies channel channels[i] of `from` to channel i of `to`, for each channel of `to`. */
void plait_block_gather(plait_block to, plait_block from, const int *channels);

/* Copies channel i of `from` to channel channels[i] of `to`, for each channel of `from`. */
void plait_block_scatter(plait_block to, const int *channels, plait_block from);

#endif
