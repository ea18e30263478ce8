// Compiles only if what src/backend declares for itself agrees with the vendors' own headers.
#define __HIP_PLATFORM_AMD__
#define CL_TARGET_OPENCL_VERSION 120
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <CL/cl.h>
#include <cblas.h>
#include <cuda.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hipblas/hipblas.h>
#include <nvrtc.h>

#include "backend/cpu/blas_api.h"
#include "backend/cuda/api.h"
#include "backend/cuda/blas_api.h"
#include "backend/opencl/api.h"

#include "declared.hpp"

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
static_assert(PLAIT_CUDA_STUB_LIBRARY == CUDA_ERROR_STUB_LIBRARY);
static_assert(offsetof(plait_hip_properties, architecture) ==
              offsetof(hipDeviceProp_tR0600, gcnArchName));
static_assert(sizeof(plait_hip_properties::architecture) ==
              sizeof(hipDeviceProp_tR0600::gcnArchName));

#define CHECK_PLAIN_FUNCTION(result, name, parameters)                                             \
    CHECK_FUNCTION(result, name, #name, parameters)
#define CHECK_OPENCL_CONSTANT(name, value) static_assert(CL_##name == value, #name);

PLAIT_OPENCL_FUNCTIONS(CHECK_PLAIN_FUNCTION)
PLAIT_OPENCL_CONSTANTS(CHECK_OPENCL_CONSTANT)

#define CHECK_HIPBLAS_CONSTANT(name, cuda, hip, suffix)                                            \
    static_assert(HIPBLAS_##suffix == hip, #name);

PLAIT_CUDA_BLAS(CHECK_HIP)
PLAIT_CUDA_BLAS_CONSTANTS(CHECK_HIPBLAS_CONSTANT)
PLAIT_OPENBLAS_FUNCTIONS(CHECK_PLAIN_FUNCTION)
static_assert(PLAIT_CBLAS_ROW_MAJOR == CblasRowMajor && PLAIT_CBLAS_AS_IS == CblasNoTrans &&
              PLAIT_CBLAS_TRANSPOSED == CblasTrans);

#include "webgpu_declarations.hpp"
