/* A recording in the caller's memory. */
#include "base/memory.h"
#include "base/error.h"
#include "recording/block.h"
#include "recording/recording.h"

#include <inttypes.h>

static plait_status read_memory(void *context, plait_range range, void *frames) {
    plait_block from =
        plait_block_frames(*(plait_block *)context, range.start, range.stop - range.start);
    plait_block to = {
        .data = frames, .dtype = from.dtype, .frames = from.frames, .channels = from.channels};
    plait_block_copy(to, from);
    return PLAIT_OK;
}

plait_status plait_recording_from_memory(const plait_description *description, plait_block block,
                                         plait_recording **recording) {
    *recording = NULL;
    PLAIT_TRY(plait_block_check(block, description->dtype, description->channels));
    if (block.frames != description->frames)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the block has %" PRId64 " frames, but its description has %" PRId64,
                          block.frames, description->frames);
    plait_block *kept = plait_allocate(1, sizeof *kept);
    if (!kept)
        return PLAIT_ERROR_MEMORY;
    *kept = block;
    PLAIT_TRY(plait_recording_create(
        description,
        PLAIT_READER(.read = read_memory, .close = plait_free, .context = kept, .concurrent = true),
        recording));
    if (plait_block_is_packed(block))
        plait_recording_set_traits(*recording, (plait_traits){.packed = block.data});
    return PLAIT_OK;
}
