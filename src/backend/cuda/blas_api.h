/* The parts of cuBLAS and hipBLAS that are used, in the forms of api.h. */
#ifndef PLAIT_BACKEND_CUDA_BLAS_API_H
#define PLAIT_BACKEND_CUDA_BLAS_API_H

#define PLAIT_CUDA_BLAS(X)                                                                         \
    X(create, cublasCreate_v2, hipblasCreate, (void **))                                           \
    X(destroy, cublasDestroy_v2, hipblasDestroy, (void *))                                         \
    X(set_stream, cublasSetStream_v2, hipblasSetStream, (void *, void *))                          \
    X(set_pointer_mode, cublasSetPointerMode_v2, hipblasSetPointerMode, (void *, int))             \
    X(multiply, cublasSgemm_v2, hipblasSgemm,                                                      \
      (void *, int, int, int, int, int, const float *, const float *, int, const float *, int,     \
       const float *, float *, int))

/* Older releases of hipBLAS lack this. */
#define PLAIT_CUBLAS_EXTRAS(X)                                                                     \
    X(set_math_mode, cublasSetMathMode, hipblasSetMathMode, (void *, int))

/* X(our name, cuBLAS's value, hipBLAS's value, the name that both give it after their prefix). */
#define PLAIT_CUDA_BLAS_CONSTANTS(X)                                                               \
    X(as_is, 0, 111, OP_N)                                                                         \
    X(transposed, 1, 112, OP_T)                                                                    \
    X(host_pointers, 0, 0, POINTER_MODE_HOST)                                                      \
    X(out_of_memory, 3, 2, STATUS_ALLOC_FAILED)

enum {
    PLAIT_CUBLAS_DEFAULT_MATH = 0 /* float32 throughout: no TF32 or XF32 */
};

#endif
