/* Exporting and importing arrays through DLPack. */
#include "runtime/array/array.h"

#include "base/integer.h"
#include "base/memory.h"
#include "runtime/array/dlpack_api.h"
#include "runtime/stream.h"

#include <plait/dlpack.h>
#include <plait/target.h>

#include <inttypes.h>
#include <stdio.h>

enum {
    ALIGNMENT = 64 /* kernels rely on this alignment of a buffer's first value */
};

/* DLPack's device types. An exported array gets the first row for its target. */
static const struct {
    int32_t type;
    plait_target target;
} device_types[] = {
    {PLAIT_DL_CPU, PLAIT_TARGET_CPU},       {PLAIT_DL_CUDA, PLAIT_TARGET_CUDA},
    {PLAIT_DL_ROCM, PLAIT_TARGET_HIP},      {PLAIT_DL_OPENCL, PLAIT_TARGET_OPENCL},
    {PLAIT_DL_WEBGPU, PLAIT_TARGET_WEBGPU}, {PLAIT_DL_CUDA_MANAGED, PLAIT_TARGET_CUDA},
    {PLAIT_DL_CUDA_HOST, PLAIT_TARGET_CPU}, {PLAIT_DL_ROCM_HOST, PLAIT_TARGET_CPU},
};

static const struct {
    plait_dtype dtype;
    uint8_t code;
} codes[] = {
    {PLAIT_BOOL, PLAIT_DL_BOOL},          {PLAIT_INT8, PLAIT_DL_INT},
    {PLAIT_INT16, PLAIT_DL_INT},          {PLAIT_INT32, PLAIT_DL_INT},
    {PLAIT_INT64, PLAIT_DL_INT},          {PLAIT_INT128, PLAIT_DL_INT},
    {PLAIT_UINT8, PLAIT_DL_UINT},         {PLAIT_UINT16, PLAIT_DL_UINT},
    {PLAIT_UINT32, PLAIT_DL_UINT},        {PLAIT_UINT64, PLAIT_DL_UINT},
    {PLAIT_UINT128, PLAIT_DL_UINT},       {PLAIT_FLOAT16, PLAIT_DL_FLOAT},
    {PLAIT_FLOAT32, PLAIT_DL_FLOAT},      {PLAIT_FLOAT64, PLAIT_DL_FLOAT},
    {PLAIT_BFLOAT16, PLAIT_DL_BFLOAT},    {PLAIT_COMPLEX64, PLAIT_DL_COMPLEX},
    {PLAIT_COMPLEX128, PLAIT_DL_COMPLEX},
};

/* Devices */

plait_dlpack_device plait_dlpack_device_of(const plait_device *device) {
    size_t i = 0;
    while (device_types[i].target != device->facts.target)
        i++;
    return (plait_dlpack_device){device_types[i].type, device->facts.index};
}

static plait_status find_target(plait_dlpack_device named, plait_target *target) {
    for (size_t i = 0; i < PLAIT_COUNT(device_types); i++)
        if (device_types[i].type == named.type) {
            *target = device_types[i].target;
            return PLAIT_OK;
        }
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "DLPack's device type %d is no target of Plait's: move the tensor to the CPU",
                      named.type);
}

static bool is_device(const plait_device *device, plait_target target, int index) {
    return device->facts.target == target &&
           (target == PLAIT_TARGET_CPU || device->facts.index == index);
}

plait_status plait_dlpack_device_open(plait_dlpack_device named, plait_device **device) {
    PLAIT_REQUIRE(device);
    *device = NULL;
    plait_target target = PLAIT_TARGET_CPU;
    PLAIT_TRY(find_target(named, &target));
    PLAIT_TRY(plait_target_default_device(target, device));
    if (is_device(*device, target, named.id))
        return PLAIT_OK;
    plait_device_release(*device);
    char id[32];
    snprintf(id, sizeof id, "%s:%d", plait_target_name(target), named.id);
    return plait_device_open(id, NULL, device);
}

/* Exporting */

/* An exported tensor, which keeps its array alive. The consumer gets a pointer to `as`. */
typedef struct exported {
    union {
        plait_dl_versioned versioned;
        plait_dl_legacy legacy;
    } as;
    plait_array *array;
    int64_t shape[PLAIT_MAX_RANK], strides[PLAIT_MAX_RANK];
} exported;

static void release_exported(exported *self) {
    plait_array_release(self->array);
    plait_free(self);
}

static void delete_versioned(struct DLManagedTensorVersioned *tensor) {
    release_exported((exported *)tensor);
}

static void delete_legacy(struct DLManagedTensor *tensor) {
    release_exported((exported *)tensor);
}

static plait_status write_dtype(plait_dtype dtype, plait_dl_dtype *written) {
    for (size_t i = 0; i < PLAIT_COUNT(codes); i++)
        if (codes[i].dtype == dtype) {
            *written = (plait_dl_dtype){codes[i].code, (uint8_t)(8 * plait_dtype_size(dtype)), 1};
            return PLAIT_OK;
        }
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "DLPack has no type for %s",
                      plait_dtype_name(dtype));
}

/* The part of an export that both DLPack versions share: readies the array for the consumer's
 * stream, and describes it in `tensor`. `*made` retains the array, and owns the shape and strides
 * that `tensor` points to. */
static plait_status export_tensor(plait_array *array, intptr_t consumer_stream,
                                  plait_dl_tensor *tensor, exported **made) {
    const plait_device *device = plait_array_device(array);
    plait_native_memory native;
    PLAIT_TRY(write_dtype(plait_array_dtype(array), &tensor->dtype));
    PLAIT_TRY(plait_span_native(array->span, &native));
    PLAIT_TRY(plait_span_export(array->span, consumer_stream));
    exported *self = *made = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->array = plait_array_retain(array);
    int64_t stride = 1;
    for (int axis = array->shape.rank - 1; axis >= 0; axis--) {
        self->shape[axis] = array->shape.extents[axis];
        self->strides[axis] = stride;
        stride *= plait_max(self->shape[axis], 1);
    }
    /* Some consumers ignore byte_offset, so it is added to the pointer wherever that is an
     * address. */
    size_t folded = plait_device_has_addresses(device) ? native.offset : 0;
    *tensor = (plait_dl_tensor){.data = (char *)native.handle + folded,
                                .device = plait_dlpack_device_of(device),
                                .ndim = array->shape.rank,
                                .dtype = tensor->dtype,
                                .shape = self->shape,
                                .strides = self->strides,
                                .byte_offset = native.offset - folded};
    return PLAIT_OK;
}

plait_status plait_array_to_dlpack(plait_array *array, intptr_t consumer_stream,
                                   struct DLManagedTensorVersioned **tensor) {
    PLAIT_REQUIRE(tensor);
    *tensor = NULL;
    PLAIT_REQUIRE(array);
    plait_dl_tensor described;
    exported *self = NULL;
    PLAIT_TRY(export_tensor(array, consumer_stream, &described, &self));
    self->as.versioned =
        (plait_dl_versioned){.version = {PLAIT_DL_MAJOR, 0},
                             .manager_ctx = self,
                             .deleter = delete_versioned,
                             .flags = plait_array_is_read_only(array) ? PLAIT_DL_READ_ONLY : 0,
                             .dl_tensor = described};
    *tensor = (struct DLManagedTensorVersioned *)self;
    return PLAIT_OK;
}

plait_status plait_array_to_legacy_dlpack(plait_array *array, intptr_t consumer_stream,
                                          struct DLManagedTensor **tensor) {
    PLAIT_REQUIRE(tensor);
    *tensor = NULL;
    PLAIT_REQUIRE(array);
    if (plait_array_is_read_only(array))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "DLPack before 1.0 cannot say that an array is read-only: lend a clone");
    plait_dl_tensor described;
    exported *self = NULL;
    PLAIT_TRY(export_tensor(array, consumer_stream, &described, &self));
    self->as.legacy = (plait_dl_legacy){described, self, delete_legacy};
    *tensor = (struct DLManagedTensor *)self;
    return PLAIT_OK;
}

/* Importing */

static void end_versioned(void *tensor) {
    const plait_dl_versioned *managed = tensor;
    if (managed && managed->deleter)
        managed->deleter(tensor);
}

static void end_legacy(void *tensor) {
    const plait_dl_legacy *managed = tensor;
    if (managed && managed->deleter)
        managed->deleter(tensor);
}

void plait_dlpack_release(struct DLManagedTensorVersioned *tensor) {
    end_versioned(tensor);
}

void plait_dlpack_release_legacy(struct DLManagedTensor *tensor) {
    end_legacy(tensor);
}

static plait_status read_dtype(plait_dl_dtype given, plait_dtype *dtype) {
    for (size_t i = 0; i < PLAIT_COUNT(codes); i++) {
        *dtype = codes[i].dtype;
        if (given.code == codes[i].code && given.bits == 8 * plait_dtype_size(*dtype) &&
            given.lanes == 1)
            return PLAIT_OK;
    }
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "Plait has no type for DLPack's code %d with %d bits and %d lanes",
                      given.code, given.bits, given.lanes);
}

/* Reads a tensor's shape, and requires it to be contiguous in C order. The strides of an empty
 * tensor, and of an axis of extent 1, are ignored. */
static plait_status read_shape(const plait_dl_tensor *tensor, plait_dtype dtype,
                               plait_shape *shape) {
    if (tensor->ndim > 0 && !tensor->shape)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the tensor has no shape");
    *shape = (plait_shape){.rank = tensor->ndim};
    for (int axis = 0; axis < shape->rank && axis < PLAIT_MAX_RANK; axis++)
        shape->extents[axis] = tensor->shape[axis];
    int64_t count = 0, stride = 1;
    PLAIT_TRY(plait_shape_check(*shape, dtype, &count));
    for (int axis = shape->rank - 1; axis >= 0 && tensor->strides && count > 0; axis--) {
        if (shape->extents[axis] > 1 && tensor->strides[axis] != stride)
            return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                              "the tensor's axis %d has stride %" PRId64 ", not %" PRId64
                              ": make it contiguous, in C's order",
                              axis, tensor->strides[axis], stride);
        stride *= shape->extents[axis];
    }
    return PLAIT_OK;
}

/* Finds the memory, and how many values into it the tensor starts. */
static plait_status read_place(const plait_dl_tensor *tensor, const plait_device *device,
                               plait_dtype dtype, plait_memory *memory, int64_t *first) {
    if (!tensor->data)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the tensor has no data");
    bool on_cpu = plait_device_is_cpu(device);
    size_t size = plait_dtype_size(dtype), offset = tensor->byte_offset;
    char *handle = tensor->data;
    if (plait_device_has_addresses(device)) {
        handle += offset;
        offset = (uintptr_t)handle % ALIGNMENT;
    }
    if (on_cpu ? !plait_is_aligned_on_cpu(handle, dtype) : offset % size != 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "the tensor is not aligned for %s: copy it",
                          plait_dtype_name(dtype));
    *memory =
        on_cpu ? (plait_memory){handle, handle}
               : (plait_memory){handle - (plait_device_has_addresses(device) ? offset : 0), NULL};
    *first = on_cpu ? 0 : (int64_t)(offset / size);
    return PLAIT_OK;
}

/* Wraps a tensor's memory as an array on `device`, without a copy, and records a write on the
 * device's stream so that other streams wait for it. An empty tensor gets a new array instead, and
 * its loan ends at once. */
static plait_status import_on(plait_device *device, const plait_dl_tensor *tensor, plait_loan loan,
                              plait_array **array) {
    plait_target target = PLAIT_TARGET_CPU;
    plait_dtype dtype = PLAIT_DTYPE_NONE;
    plait_shape shape;
    int64_t first = 0;
    PLAIT_TRY(find_target(tensor->device, &target));
    if (!is_device(device, target, tensor->device.id))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the tensor is on %s:%d, not on %s",
                          plait_target_name(target), tensor->device.id, device->id);
    PLAIT_TRY(read_dtype(tensor->dtype, &dtype));
    PLAIT_TRY(read_shape(tensor, dtype, &shape));
    if (plait_shape_count(shape) == 0) { /* an empty tensor's data may be NULL */
        PLAIT_TRY(plait_array_create(device, dtype, shape, array));
        loan.end(loan.context);
        return PLAIT_OK;
    }
    if (target == PLAIT_TARGET_WEBGPU)
        return PLAIT_FAIL(
            PLAIT_ERROR_UNSUPPORTED,
            "a WebGPU buffer serves only the device that made it: move it to the CPU");
    PLAIT_TRY(read_place(tensor, device, dtype, &loan.memory, &first));
    PLAIT_TRY(plait_array_borrow(device, dtype, shape, loan, first, array));
    plait_stream_record_use(device->stream, (*array)->span, PLAIT_WRITES);
    return PLAIT_OK;
}

static plait_status import_tensor(plait_device *device, const plait_dl_tensor *tensor,
                                  plait_loan loan, plait_array **array) {
    if (!plait_device_retain(device))
        PLAIT_TRY(plait_dlpack_device_open(tensor->device, &device));
    plait_status status = import_on(device, tensor, loan, array);
    plait_device_release(device);
    return status;
}

/* If a tensor that Plait exported comes back to the same device, gives the original array, so that
 * work on the two stays ordered. */
static bool reimport(exported *self, const plait_device *device, plait_array **array) {
    if (device && device != plait_array_device(self->array))
        return false;
    *array = plait_array_retain(self->array);
    release_exported(self);
    return true;
}

plait_status plait_array_from_dlpack(struct DLManagedTensorVersioned *tensor, plait_device *device,
                                     plait_array **array) {
    PLAIT_REQUIRE(array);
    *array = NULL;
    PLAIT_REQUIRE(tensor);
    const plait_dl_versioned *managed = (const plait_dl_versioned *)tensor;
    if (managed->version.major != PLAIT_DL_MAJOR)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "the tensor is of DLPack %u.%u: Plait reads %d.x", managed->version.major,
                          managed->version.minor, PLAIT_DL_MAJOR);
    if (managed->deleter == delete_versioned && reimport(managed->manager_ctx, device, array))
        return PLAIT_OK;
    plait_loan loan = {
        .read_only = managed->flags & PLAIT_DL_READ_ONLY, .end = end_versioned, .context = tensor};
    return import_tensor(device, &managed->dl_tensor, loan, array);
}

plait_status plait_array_from_legacy_dlpack(struct DLManagedTensor *tensor, plait_device *device,
                                            plait_array **array) {
    PLAIT_REQUIRE(array);
    *array = NULL;
    PLAIT_REQUIRE(tensor);
    const plait_dl_legacy *managed = (const plait_dl_legacy *)tensor;
    if (managed->deleter == delete_legacy && reimport(managed->manager_ctx, device, array))
        return PLAIT_OK;
    return import_tensor(device, &managed->dl_tensor,
                         (plait_loan){.end = end_legacy, .context = tensor}, array);
}

/* libplait does not link with Python. These weak symbols resolve when the process is Python. */

__attribute__((weak, visibility("default"))) int PyCapsule_IsValid(void *capsule, const char *name);
__attribute__((weak, visibility("default"))) void *PyCapsule_GetPointer(void *capsule,
                                                                        const char *name);

static void *find_tensor(void *capsule, const char *name) {
    bool found = PyCapsule_IsValid && PyCapsule_GetPointer && PyCapsule_IsValid(capsule, name);
    return found ? PyCapsule_GetPointer(capsule, name) : NULL;
}

void plait_private_release_capsule(void *capsule) {
    plait_dlpack_release(find_tensor(capsule, "dltensor_versioned"));
    plait_dlpack_release_legacy(find_tensor(capsule, "dltensor"));
}
