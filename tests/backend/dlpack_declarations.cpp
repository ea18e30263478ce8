// Compiles only if what Plait declares of DLPack agrees with DLPack's own header.
#include <dlpack/dlpack.h>

#include "runtime/array/dlpack_api.h"

#define CHECK_CONSTANT(name, value, theirs) static_assert(theirs == value, #name);

PLAIT_DL_CONSTANTS(CHECK_CONSTANT)

#define CHECK_FIELD(ours, field, theirs, their_field)                                              \
    static_assert(sizeof(ours) == sizeof(theirs) &&                                                \
                  offsetof(ours, field) == offsetof(theirs, their_field) &&                        \
                  sizeof(((ours *)0)->field) == sizeof(((theirs *)0)->their_field));
#define CHECK_TENSOR(field) CHECK_FIELD(plait_dl_tensor, field, DLTensor, field)
#define CHECK_VERSIONED(field)                                                                     \
    CHECK_FIELD(plait_dl_versioned, field, DLManagedTensorVersioned, field)
#define CHECK_LEGACY(field) CHECK_FIELD(plait_dl_legacy, field, DLManagedTensor, field)

CHECK_TENSOR(data)
CHECK_TENSOR(ndim)
CHECK_TENSOR(dtype.code)
CHECK_TENSOR(dtype.bits)
CHECK_TENSOR(dtype.lanes)
CHECK_TENSOR(shape)
CHECK_TENSOR(strides)
CHECK_TENSOR(byte_offset)
CHECK_FIELD(plait_dl_tensor, device.type, DLTensor, device.device_type)
CHECK_FIELD(plait_dl_tensor, device.id, DLTensor, device.device_id)
CHECK_VERSIONED(version.major)
CHECK_VERSIONED(version.minor)
CHECK_VERSIONED(manager_ctx)
CHECK_VERSIONED(deleter)
CHECK_VERSIONED(flags)
CHECK_VERSIONED(dl_tensor)
CHECK_LEGACY(dl_tensor)
CHECK_LEGACY(manager_ctx)
CHECK_LEGACY(deleter)
