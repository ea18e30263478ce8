/* The part of OpenBLAS that is used. A test compares it with OpenBLAS's own header. */
#ifndef PLAIT_BACKEND_CPU_BLAS_API_H
#define PLAIT_BACKEND_CPU_BLAS_API_H

/* X(result, name, parameters). */
#define PLAIT_OPENBLAS_FUNCTIONS(X)                                                                \
    X(void, cblas_sgemm,                                                                           \
      (int, int, int, int, int, int, float, const float *, int, const float *, int, float,         \
       float *, int))

enum {
    PLAIT_CBLAS_ROW_MAJOR = 101,
    PLAIT_CBLAS_AS_IS = 111,
    PLAIT_CBLAS_TRANSPOSED = 112
};

#endif
