/* The part of wgpu-native that is used, declared here so that building needs none of it. Layouts
 * and values change between its releases; a test compares these with the headers of this one. */
#ifndef PLAIT_BACKEND_WEBGPU_API_H
#define PLAIT_BACKEND_WEBGPU_API_H

#include <stddef.h>
#include <stdint.h>

#define PLAIT_WGPU_RELEASE "27.0.4.0"
#define PLAIT_WGPU_VERSION 0x1B000400U

/* X(name, value). Ours are PLAIT_WGPU_... */
#define PLAIT_WGPU_CONSTANTS(X)                                                                    \
    X(AdapterType_CPU, 3)                                                                          \
    X(BufferBindingType_Storage, 3)                                                                \
    X(BufferBindingType_ReadOnlyStorage, 4)                                                        \
    X(BufferUsage_MapRead, 0x01)                                                                   \
    X(BufferUsage_MapWrite, 0x02)                                                                  \
    X(BufferUsage_CopySrc, 0x04)                                                                   \
    X(BufferUsage_CopyDst, 0x08)                                                                   \
    X(BufferUsage_Storage, 0x80)                                                                   \
    X(CallbackMode_AllowSpontaneous, 3)                                                            \
    X(ErrorType_OutOfMemory, 3)                                                                    \
    X(InstanceBackend_Primary, 0x2D)                                                               \
    X(InstanceFlag_DiscardHalLabels, 4)                                                            \
    X(MapAsyncStatus_Success, 1)                                                                   \
    X(MapMode_Read, 1)                                                                             \
    X(MapMode_Write, 2)                                                                            \
    X(NativeFeature_Subgroup, 0x30021)                                                             \
    X(ShaderStage_Compute, 4)                                                                      \
    X(SType_InstanceExtras, 0x30006)                                                               \
    X(SType_ShaderSourceWGSL, 2)

/* STRUCT(our name, theirs, fields). Ours are plait_wgpu_... A field is FIELD(type, name), or
 * UNUSED(type, name, count) for a run of their fields that starts with `name`. */
/* clang-format off */
#define PLAIT_WGPU_STRUCTS(STRUCT, FIELD, UNUSED) \
    STRUCT(string, StringView, FIELD(const char *, data) FIELD(size_t, length)) \
    STRUCT(chain, ChainedStruct, FIELD(void *, next) FIELD(uint32_t, sType)) \
    STRUCT(future, Future, FIELD(uint64_t, id)) \
    STRUCT(instance_extras, InstanceExtras, \
        FIELD(plait_wgpu_chain, chain) FIELD(uint64_t, backends) FIELD(uint64_t, flags) \
        UNUSED(uint32_t, dx12ShaderCompiler, 3) FIELD(plait_wgpu_string, dxcPath) \
        UNUSED(uint32_t, dxcMaxShaderModel, 2) FIELD(const uint8_t *, budgetForDeviceCreation) \
        FIELD(const uint8_t *, budgetForDeviceLoss)) \
    STRUCT(instance_descriptor, InstanceDescriptor, \
        FIELD(void *, nextInChain) UNUSED(size_t, features, 3)) \
    STRUCT(adapter_info, AdapterInfo, \
        FIELD(void *, nextInChain) FIELD(plait_wgpu_string, vendor) \
        FIELD(plait_wgpu_string, architecture) FIELD(plait_wgpu_string, device) \
        FIELD(plait_wgpu_string, description) FIELD(uint32_t, backendType) \
        FIELD(uint32_t, adapterType) FIELD(uint32_t, vendorID) FIELD(uint32_t, deviceID)) \
    STRUCT(limits, Limits, \
        FIELD(void *, nextInChain) UNUSED(uint32_t, maxTextureDimension1D, 14) \
        FIELD(uint64_t, maxUniformBufferBindingSize) FIELD(uint64_t, maxStorageBufferBindingSize) \
        UNUSED(uint32_t, minUniformBufferOffsetAlignment, 3) FIELD(uint64_t, maxBufferSize) \
        UNUSED(uint32_t, maxVertexAttributes, 5) FIELD(uint32_t, maxComputeWorkgroupStorageSize) \
        FIELD(uint32_t, maxComputeInvocationsPerWorkgroup) \
        UNUSED(uint32_t, maxComputeWorkgroupSizeX, 3) \
        FIELD(uint32_t, maxComputeWorkgroupsPerDimension)) \
    STRUCT(on_loss, DeviceLostCallbackInfo, \
        FIELD(void *, nextInChain) FIELD(uint32_t, mode) FIELD(plait_wgpu_notice *, callback) \
        FIELD(void *, userdata1) FIELD(void *, userdata2)) \
    STRUCT(on_error, UncapturedErrorCallbackInfo, \
        FIELD(void *, nextInChain) FIELD(plait_wgpu_notice *, callback) \
        FIELD(void *, userdata1) FIELD(void *, userdata2)) \
    STRUCT(on_device, RequestDeviceCallbackInfo, \
        FIELD(void *, nextInChain) FIELD(uint32_t, mode) FIELD(plait_wgpu_grant *, callback) \
        FIELD(void *, userdata1) FIELD(void *, userdata2)) \
    STRUCT(on_map, BufferMapCallbackInfo, \
        FIELD(void *, nextInChain) FIELD(uint32_t, mode) FIELD(plait_wgpu_outcome *, callback) \
        FIELD(void *, userdata1) FIELD(void *, userdata2)) \
    STRUCT(device_descriptor, DeviceDescriptor, \
        FIELD(void *, nextInChain) FIELD(plait_wgpu_string, label) \
        FIELD(size_t, requiredFeatureCount) FIELD(const uint32_t *, requiredFeatures) \
        FIELD(const plait_wgpu_limits *, requiredLimits) UNUSED(size_t, defaultQueue, 3) \
        FIELD(plait_wgpu_on_loss, deviceLostCallbackInfo) \
        FIELD(plait_wgpu_on_error, uncapturedErrorCallbackInfo)) \
    STRUCT(buffer_descriptor, BufferDescriptor, \
        FIELD(void *, nextInChain) FIELD(plait_wgpu_string, label) FIELD(uint64_t, usage) \
        FIELD(uint64_t, size) FIELD(uint32_t, mappedAtCreation)) \
    STRUCT(source, ShaderSourceWGSL, \
        FIELD(plait_wgpu_chain, chain) FIELD(plait_wgpu_string, code)) \
    STRUCT(module_descriptor, ShaderModuleDescriptor, \
        FIELD(void *, nextInChain) FIELD(plait_wgpu_string, label)) \
    STRUCT(buffer_layout, BufferBindingLayout, \
        FIELD(void *, nextInChain) FIELD(uint32_t, type) FIELD(uint32_t, hasDynamicOffset) \
        FIELD(uint64_t, minBindingSize)) \
    STRUCT(binding_layout, BindGroupLayoutEntry, \
        FIELD(void *, nextInChain) FIELD(uint32_t, binding) FIELD(uint64_t, visibility) \
        FIELD(plait_wgpu_buffer_layout, buffer) UNUSED(uint64_t, sampler, 8)) \
    STRUCT(group_layout_descriptor, BindGroupLayoutDescriptor, \
        FIELD(void *, nextInChain) FIELD(plait_wgpu_string, label) FIELD(size_t, entryCount) \
        FIELD(const plait_wgpu_binding_layout *, entries)) \
    STRUCT(pipeline_layout_descriptor, PipelineLayoutDescriptor, \
        FIELD(void *, nextInChain) FIELD(plait_wgpu_string, label) \
        FIELD(size_t, bindGroupLayoutCount) FIELD(void *const *, bindGroupLayouts)) \
    STRUCT(stage, ProgrammableStageDescriptor, \
        FIELD(void *, nextInChain) FIELD(void *, module) FIELD(plait_wgpu_string, entryPoint) \
        UNUSED(size_t, constantCount, 2)) \
    STRUCT(pipeline_descriptor, ComputePipelineDescriptor, \
        FIELD(void *, nextInChain) FIELD(plait_wgpu_string, label) FIELD(void *, layout) \
        FIELD(plait_wgpu_stage, compute)) \
    STRUCT(binding, BindGroupEntry, \
        FIELD(void *, nextInChain) FIELD(uint32_t, binding) FIELD(void *, buffer) \
        FIELD(uint64_t, offset) FIELD(uint64_t, size) UNUSED(void *, sampler, 2)) \
    STRUCT(group_descriptor, BindGroupDescriptor, \
        FIELD(void *, nextInChain) FIELD(plait_wgpu_string, label) FIELD(void *, layout) \
        FIELD(size_t, entryCount) FIELD(const plait_wgpu_binding *, entries))
/* clang-format on */

/* X(result, name, parameters). Handles, and descriptors that are always NULL, are `void *`. */
#define PLAIT_WGPU_FUNCTIONS(X)                                                                    \
    X(void *, wgpuCreateInstance, (const plait_wgpu_instance_descriptor *))                        \
    X(size_t, wgpuInstanceEnumerateAdapters, (void *, void *, void **))                            \
    X(uint32_t, wgpuAdapterGetInfo, (void *, plait_wgpu_adapter_info *))                           \
    X(void, wgpuAdapterInfoFreeMembers, (plait_wgpu_adapter_info))                                 \
    X(uint32_t, wgpuAdapterGetLimits, (void *, plait_wgpu_limits *))                               \
    X(uint32_t, wgpuAdapterHasFeature, (void *, uint32_t))                                         \
    X(plait_wgpu_future, wgpuAdapterRequestDevice,                                                 \
      (void *, const plait_wgpu_device_descriptor *, plait_wgpu_on_device))                        \
    X(void *, wgpuDeviceGetQueue, (void *))                                                        \
    X(uint32_t, wgpuDevicePoll, (void *, uint32_t, const uint64_t *))                              \
    X(void, wgpuDeviceRelease, (void *))                                                           \
    X(void, wgpuQueueWriteBuffer, (void *, void *, uint64_t, const void *, size_t))                \
    X(uint64_t, wgpuQueueSubmitForIndex, (void *, size_t, void *const *))                          \
    X(void, wgpuQueueRelease, (void *))                                                            \
    X(void *, wgpuDeviceCreateBuffer, (void *, const plait_wgpu_buffer_descriptor *))              \
    X(plait_wgpu_future, wgpuBufferMapAsync,                                                       \
      (void *, uint64_t, size_t, size_t, plait_wgpu_on_map))                                       \
    X(void *, wgpuBufferGetMappedRange, (void *, size_t, size_t))                                  \
    X(const void *, wgpuBufferGetConstMappedRange, (void *, size_t, size_t))                       \
    X(void, wgpuBufferUnmap, (void *))                                                             \
    X(void, wgpuBufferRelease, (void *))                                                           \
    X(void *, wgpuDeviceCreateShaderModule, (void *, const plait_wgpu_module_descriptor *))        \
    X(void, wgpuShaderModuleRelease, (void *))                                                     \
    X(void *, wgpuDeviceCreateBindGroupLayout,                                                     \
      (void *, const plait_wgpu_group_layout_descriptor *))                                        \
    X(void, wgpuBindGroupLayoutRelease, (void *))                                                  \
    X(void *, wgpuDeviceCreatePipelineLayout,                                                      \
      (void *, const plait_wgpu_pipeline_layout_descriptor *))                                     \
    X(void, wgpuPipelineLayoutRelease, (void *))                                                   \
    X(void *, wgpuDeviceCreateComputePipeline, (void *, const plait_wgpu_pipeline_descriptor *))   \
    X(void, wgpuComputePipelineRelease, (void *))                                                  \
    X(void *, wgpuDeviceCreateBindGroup, (void *, const plait_wgpu_group_descriptor *))            \
    X(void, wgpuBindGroupRelease, (void *))                                                        \
    X(void *, wgpuDeviceCreateCommandEncoder, (void *, void *))                                    \
    X(void, wgpuCommandEncoderCopyBufferToBuffer,                                                  \
      (void *, void *, uint64_t, void *, uint64_t, uint64_t))                                      \
    X(void *, wgpuCommandEncoderBeginComputePass, (void *, void *))                                \
    X(void *, wgpuCommandEncoderFinish, (void *, void *))                                          \
    X(void, wgpuCommandEncoderRelease, (void *))                                                   \
    X(void, wgpuCommandBufferRelease, (void *))                                                    \
    X(void, wgpuComputePassEncoderSetPipeline, (void *, void *))                                   \
    X(void, wgpuComputePassEncoderSetBindGroup,                                                    \
      (void *, uint32_t, void *, size_t, const uint32_t *))                                        \
    X(void, wgpuComputePassEncoderDispatchWorkgroups, (void *, uint32_t, uint32_t, uint32_t))      \
    X(void, wgpuComputePassEncoderEnd, (void *))                                                   \
    X(void, wgpuComputePassEncoderRelease, (void *))

#define PLAIT_WGPU_CONSTANT(name, value) PLAIT_WGPU_##name = (value),

enum {
    PLAIT_WGPU_CONSTANTS(PLAIT_WGPU_CONSTANT)
};

/* Callbacks. The last two parameters are the user's data. */
struct plait_wgpu_string;
typedef void plait_wgpu_notice(void *const *device, uint32_t kind, struct plait_wgpu_string message,
                               void *first, void *second);
typedef void plait_wgpu_grant(uint32_t status, void *device, struct plait_wgpu_string message,
                              void *first, void *second);
typedef void plait_wgpu_outcome(uint32_t status, struct plait_wgpu_string message, void *first,
                                void *second);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define PLAIT_WGPU_STRUCT(name, theirs, fields)                                                    \
    typedef struct plait_wgpu_##name {                                                             \
        fields                                                                                     \
    } plait_wgpu_##name;
#define PLAIT_WGPU_FIELD(type, name) type name;
#define PLAIT_WGPU_UNUSED(type, name, count) type name[count];
/* NOLINTEND(bugprone-macro-parentheses) */

PLAIT_WGPU_STRUCTS(PLAIT_WGPU_STRUCT, PLAIT_WGPU_FIELD, PLAIT_WGPU_UNUSED)

#endif
