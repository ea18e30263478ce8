// Compiles only if what src/backend declares for itself agrees with the vendors' own headers.
#define __HIP_PLATFORM_AMD__
#define CL_TARGET_OPENCL_VERSION 120
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <CL/cl.h>
#include <cuda.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <nvrtc.h>

#include "backend/cuda/api.h"
#include "backend/opencl/api.h"

#include <string_view>
#include <type_traits>

// Whether our type can stand for theirs in a call. Our `void *` stands for any handle or device
// address; other pointers must lead to types that agree; enums and integers must have one size.
template <class Ours, class Theirs> constexpr bool agree() {
    using O = std::remove_cv_t<Ours>;
    using T = std::remove_cv_t<Theirs>;
    if constexpr (std::is_same_v<O, T>)
        return true;
    else if constexpr (std::is_void_v<O> || std::is_void_v<T>)
        return false;
    else if constexpr (std::is_same_v<O, void *>)
        return std::is_pointer_v<T> || std::is_same_v<T, CUdeviceptr>;
    else if constexpr (std::is_pointer_v<O> && std::is_pointer_v<T>)
        return agree<std::remove_pointer_t<O>, std::remove_pointer_t<T>>() ||
               (std::is_same_v<O, const void *> && std::is_same_v<T, void *>);
    else if constexpr (std::is_class_v<O> && std::is_class_v<T>)
        return sizeof(O) == sizeof(T) && alignof(O) == alignof(T);
    else
        return std::is_integral_v<O> && std::is_enum_v<T> && sizeof(O) == sizeof(T);
}

template <class Ours> struct declared;
template <class Result, class... Parameters> struct declared<Result(Parameters...)> {
    template <class TheirResult, class... Theirs>
    static constexpr bool matches(TheirResult (*)(Theirs...)) {
        if constexpr (sizeof...(Parameters) != sizeof...(Theirs))
            return false;
        else
            return agree<Result, TheirResult>() && (agree<Parameters, Theirs>() && ...);
    }
};

static_assert(!declared<int(int *, int)>::matches(cuDeviceTotalMem), "a wrong size is caught");
static_assert(!declared<int(size_t *)>::matches(cuDeviceTotalMem), "a wrong count is caught");

// A header may rename a function with a macro, and dlsym would then find its older form.
#define EXPANDED(name) #name
#define CHECK_FUNCTION(result, name, written, parameters)                                          \
    static_assert(declared<result parameters>::matches(name), written);                            \
    static_assert(std::string_view(EXPANDED(name)) == written, written " has been renamed");

#define CHECK_BOTH(name, cuda, hip, parameters)                                                    \
    CHECK_FUNCTION(int, cuda, #cuda, parameters) CHECK_FUNCTION(int, hip, #hip, parameters)
#define CHECK_HIP(name, cuda, hip, parameters) CHECK_FUNCTION(int, hip, #hip, parameters)
#define CHECK_CONSTANT(name, value, cuda, hip) static_assert(cuda == value && hip == value, #name);
#define CHECK_ATTRIBUTE(name, cuda_value, hip_value, cuda, hip)                                    \
    static_assert(CU_DEVICE_ATTRIBUTE_##cuda == cuda_value, #cuda);                                \
    static_assert(hipDeviceAttribute##hip == hip_value, #hip);

PLAIT_CUDA_DRIVER(CHECK_BOTH)
PLAIT_CUDA_COMPILER(CHECK_BOTH)
PLAIT_HIP_EXTRAS(CHECK_HIP)
PLAIT_CUDA_CONSTANTS(CHECK_CONSTANT)
PLAIT_CUDA_ATTRIBUTES(CHECK_ATTRIBUTE)
static_assert(offsetof(plait_hip_properties, architecture) ==
              offsetof(hipDeviceProp_tR0600, gcnArchName));
static_assert(sizeof(plait_hip_properties::architecture) ==
              sizeof(hipDeviceProp_tR0600::gcnArchName));

#define CHECK_OPENCL_FUNCTION(result, name, parameters)                                            \
    CHECK_FUNCTION(result, name, #name, parameters)
#define CHECK_OPENCL_CONSTANT(name, value) static_assert(CL_##name == value, #name);

PLAIT_OPENCL_FUNCTIONS(CHECK_OPENCL_FUNCTION)
PLAIT_OPENCL_CONSTANTS(CHECK_OPENCL_CONSTANT)

#include "webgpu_declarations.hpp"
