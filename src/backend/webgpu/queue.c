/* The calls that wgpu must not be left to fail in. */
#include "backend/webgpu/webgpu.h"

plait_status plait_webgpu_check(const plait_webgpu *self) {
    return plait_error_raise(&self->error);
}

plait_status plait_webgpu_create_buffer(plait_webgpu *self, uint64_t usage, size_t bytes,
                                        void **buffer) {
    plait_wgpu_buffer_descriptor descriptor = {.usage = usage,
                                               .size = bytes,
                                               .mappedAtCreation =
                                                   (usage & PLAIT_WGPU_BufferUsage_MapWrite) != 0};
    *buffer = self->call->wgpuDeviceCreateBuffer(self->device, &descriptor);
    plait_status status = plait_webgpu_check(self);
    if (status != PLAIT_OK) {
        self->call->wgpuBufferRelease(*buffer);
        *buffer = NULL;
    }
    return status;
}

plait_status plait_webgpu_submit(plait_webgpu *self, void *encoder) {
    void *commands = self->call->wgpuCommandEncoderFinish(encoder, NULL);
    if (self->error.status == PLAIT_OK)
        self->submitted = self->call->wgpuQueueSubmitForIndex(self->queue, 1, &commands);
    self->call->wgpuCommandBufferRelease(commands);
    self->call->wgpuCommandEncoderRelease(encoder);
    return plait_webgpu_check(self);
}

/* Polling a lost device destroys its buffers and says nothing, and to read one then ends the
 * process. Making an encoder does tell. */
plait_status plait_webgpu_poll(plait_webgpu *self, uint64_t submission) {
    self->call->wgpuDevicePoll(self->device, true, &submission);
    self->call->wgpuCommandEncoderRelease(
        self->call->wgpuDeviceCreateCommandEncoder(self->device, NULL));
    return plait_webgpu_check(self);
}

plait_status plait_webgpu_copy_words(plait_webgpu *self, plait_region to, plait_region from) {
    void *encoder = self->call->wgpuDeviceCreateCommandEncoder(self->device, NULL);
    self->call->wgpuCommandEncoderCopyBufferToBuffer(encoder, from.memory.handle, from.offset,
                                                     to.memory.handle, to.offset, to.bytes);
    return plait_webgpu_submit(self, encoder);
}
