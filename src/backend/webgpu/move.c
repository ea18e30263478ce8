/* WebGPU copies only whole words, and only from one buffer to another. A kernel does the rest. */
#include "backend/webgpu/move.plk.h"
#include "backend/webgpu/webgpu.h"
#include "base/integer.h"

#include <string.h>

enum {
    WORD = 4,
    PART_BYTES = 32 << 20 /* within the least limit on a launch's groups */
};

static plait_status load_mover(plait_webgpu *self) {
    const plait_program_request request = {move_source, "move.plk", "move", .subgroup_size = 1};
    if (!self->mover_source)
        PLAIT_TRY(plait_program_create(&request, &self->mover_source));
    plait_text text = {0};
    plait_status status = plait_program_emit(self->mover_source, PLAIT_DIALECT_WGSL, &text);
    if (status == PLAIT_OK)
        status = plait_webgpu_load(self, self->mover_source, &text, &self->mover);
    plait_text_release(&text);
    return status;
}

static plait_region enclosing_words(plait_memory memory, size_t offset, size_t bytes) {
    size_t skip = offset % WORD;
    return (plait_region){memory, offset - skip, (skip + bytes + WORD - 1) / WORD * WORD};
}

static plait_status move_part(plait_webgpu *self, plait_region to, plait_region from, size_t done) {
    const plait_signature *signature = plait_program_signature(self->mover_source);
    size_t bytes = (size_t)plait_min((int64_t)(to.bytes - done), PART_BYTES);
    plait_launch launch = {signature, .pointer_count = 2,
                           .pointers = {enclosing_words(to.memory, to.offset + done, bytes),
                                        enclosing_words(from.memory, from.offset + done, bytes)}};
    int64_t words = (int64_t)(launch.pointers[0].bytes / WORD);
    launch.groups[0] = (uint32_t)plait_divide_up(words, signature->group_size[0]);
    launch.groups[1] = launch.groups[2] = 1;
    const uint32_t numbers[] = {to.offset % WORD, from.offset % WORD, (uint32_t)bytes};
    memcpy(launch.block.bytes + signature->parameters[2].offset, numbers, sizeof numbers);
    return plait_webgpu_launch(self, self->mover, &launch);
}

plait_status plait_webgpu_move(plait_webgpu *self, plait_region to, plait_region from) {
    if (to.memory.handle != from.memory.handle && (to.offset | from.offset | to.bytes) % WORD == 0)
        return plait_webgpu_copy_words(self, to, from);
    if (!self->mover)
        PLAIT_TRY(load_mover(self));
    for (size_t done = 0; done < to.bytes; done += PART_BYTES)
        PLAIT_TRY(move_part(self, to, from, done));
    return PLAIT_OK;
}
