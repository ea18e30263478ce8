// The part of declarations.cpp for wgpu-native.
#include <wgpu.h>

#include "backend/webgpu/api.h"

#define CHECK_WGPU_FUNCTION(result, name, parameters)                                              \
    CHECK_FUNCTION(result, name, #name, parameters)
#define CHECK_WGPU_CONSTANT(name, value) static_assert(WGPU##name == value, #name);
#define CHECK_WGPU_PLACE(type, name, count)                                                        \
    static_assert(offsetof(Ours, name) == offsetof(Theirs, name), #name);
#define CHECK_WGPU_FIELD(type, name)                                                               \
    CHECK_WGPU_PLACE(type, name, 1)                                                                \
    static_assert(sizeof(Ours::name) == sizeof(Theirs::name), #name);
#define CHECK_WGPU_STRUCT(ours, theirs, fields)                                                    \
    namespace check_##ours {                                                                       \
        using Ours = plait_wgpu_##ours;                                                            \
        using Theirs = WGPU##theirs;                                                               \
        static_assert(agree<Ours, Theirs>(), #theirs);                                             \
        fields                                                                                     \
    }

PLAIT_WGPU_FUNCTIONS(CHECK_WGPU_FUNCTION)
PLAIT_WGPU_CONSTANTS(CHECK_WGPU_CONSTANT)
PLAIT_WGPU_STRUCTS(CHECK_WGPU_STRUCT, CHECK_WGPU_FIELD, CHECK_WGPU_PLACE)

static_assert(declared<uint32_t()>::matches(wgpuGetVersion));
static_assert(declared<plait_wgpu_notice>::matches(WGPUDeviceLostCallback{}));
static_assert(declared<plait_wgpu_notice>::matches(WGPUUncapturedErrorCallback{}));
static_assert(declared<plait_wgpu_grant>::matches(WGPURequestDeviceCallback{}));
static_assert(declared<plait_wgpu_outcome>::matches(WGPUBufferMapCallback{}));
