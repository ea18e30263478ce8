// As declarations.cpp, for cuBLAS and CUDA's vocabulary. cuBLAS's header cannot be mixed with
// HIP's.
#include <cublas_v2.h>
#include <cudaTypedefs.h>
#include <nvrtc.h>

#include "backend/cuda/blas_api.h"
#include "backend/cuda/vocabulary.h"

#include "declared.hpp"

#define CHECK_CUDA(name, cuda, hip, parameters) CHECK_FUNCTION(int, cuda, #cuda, parameters)
#define CHECK_CONSTANT(name, cuda, hip, suffix) static_assert(CUBLAS_##suffix == cuda, #name);

PLAIT_CUDA_BLAS(CHECK_CUDA)
PLAIT_CUBLAS_EXTRAS(CHECK_CUDA)
PLAIT_CUDA_BLAS_CONSTANTS(CHECK_CONSTANT)
static_assert(PLAIT_CUBLAS_DEFAULT_MATH == CUBLAS_DEFAULT_MATH);

// cudaTypedefs.h names each function's type after the version that brought it.
constexpr int CU_DEVICE_ATTRIBUTE_EVERY_DEVICE = 0;
#define CHECK_FEATURE(name, words, function, since, attribute, value)                              \
    static_assert(std::is_pointer_v<PFN_##function##_v##since>, words);                            \
    static_assert(CU_DEVICE_ATTRIBUTE_##attribute == value, words);
#define CHECK_STATUS(name, code, description) static_assert(name == code, #name);

PLAIT_CUDA_FEATURES(CHECK_FEATURE)
PLAIT_CUDA_STATUS_FUNCTIONS(CHECK_CUDA)
PLAIT_NVRTC_STATUSES(CHECK_STATUS)
PLAIT_CUBLAS_STATUSES(CHECK_STATUS)
