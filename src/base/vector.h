/* Vectors as wide as the instruction set being compiled for: for *_vector.c files only.
 *
 * Arithmetic, comparison and indexing are the compiler's own operators. A comparison gives a mask:
 * a vector of integers that are -1 where it holds and 0 elsewhere. */
#ifndef PLAIT_BASE_VECTOR_H
#define PLAIT_BASE_VECTOR_H

#include <stdint.h>
#include <string.h>

#if defined(PLAIT_VECTOR_AVX512)
#include <immintrin.h>
#define PLAIT_VECTOR_NAME(name) name##_avx512
#define PLAIT_LANES 16
#define PLAIT_REGISTERS 32
#elif defined(PLAIT_VECTOR_AVX2)
#include <immintrin.h>
#define PLAIT_VECTOR_NAME(name) name##_avx2
#define PLAIT_LANES 8
#define PLAIT_REGISTERS 16
#elif defined(PLAIT_VECTOR_NEON)
#include <arm_neon.h>
#define PLAIT_VECTOR_NAME(name) name##_neon
#define PLAIT_LANES 4
#define PLAIT_REGISTERS 32
#else
#define PLAIT_VECTOR_NAME(name) name##_baseline
#define PLAIT_LANES 4
#define PLAIT_REGISTERS 16
#if defined(__SSE2__)
#include <emmintrin.h>
#endif
#endif

/* For a function that must be inlined, so that its constant arguments specialise its loops. */
#define PLAIT_INLINE static inline __attribute__((always_inline))
#define PLAIT_UNROLL _Pragma("GCC unroll 32")

typedef float vfloat __attribute__((vector_size(4 * PLAIT_LANES)));
typedef int32_t vint __attribute__((vector_size(4 * PLAIT_LANES)));
typedef int16_t vshort __attribute__((vector_size(2 * PLAIT_LANES)));

PLAIT_INLINE vfloat vsplat(float value) {
    return value - (vfloat){0}; /* subtraction keeps the sign of a zero, and so folds away */
}

PLAIT_INLINE vfloat vload(const float *from) {
    vfloat vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

PLAIT_INLINE void vstore(float *to, vfloat vector) {
    memcpy(to, &vector, sizeof vector);
}

PLAIT_INLINE vint vload_int(const int32_t *from) {
    vint vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

/* Lane i is from[indices[i]]. */
PLAIT_INLINE vfloat vgather(const float *from, const int32_t *indices) {
#if defined(PLAIT_VECTOR_AVX512)
    return _mm512_i32gather_ps((__m512i)vload_int(indices), from, sizeof *from);
#elif defined(PLAIT_VECTOR_AVX2)
    return _mm256_i32gather_ps(from, (__m256i)vload_int(indices), sizeof *from);
#else
    return (vfloat){from[indices[0]], from[indices[1]], from[indices[2]], from[indices[3]]};
#endif
}

PLAIT_INLINE vint vload_int16(const int16_t *from) {
#if defined(PLAIT_VECTOR_AVX512)
    return (vint)_mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)from));
#elif defined(PLAIT_VECTOR_AVX2)
    return (vint)_mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)from));
#else
    vshort narrow;
    memcpy(&narrow, from, sizeof narrow);
    return __builtin_convertvector(narrow, vint);
#endif
}

/* The values must fit. */
PLAIT_INLINE void vstore_int16(int16_t *to, vint vector) {
#if defined(PLAIT_VECTOR_AVX2)
    __m128i narrow = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)vector),
                                     _mm256_extracti128_si256((__m256i)vector, 1));
#else
    vshort narrow = __builtin_convertvector(vector, vshort);
#endif
    memcpy(to, &narrow, sizeof narrow);
}

/* The mask of the first `count` lanes. */
PLAIT_INLINE vint vfirst(int count) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vint lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes < count;
}

PLAIT_INLINE vfloat vselect(vint mask, vfloat chosen, vfloat otherwise) {
#if defined(PLAIT_VECTOR_AVX2)
    return _mm256_blendv_ps(otherwise, chosen, (vfloat)mask);
#else
    return (vfloat)((mask & (vint)chosen) | (~mask & (vint)otherwise));
#endif
}

PLAIT_INLINE vfloat vabs(vfloat vector) {
    return (vfloat)((vint)vector & INT32_MAX);
}

/* Which of two zeros, or of a number and a NaN, these two return is unspecified. */
PLAIT_INLINE vfloat vmin(vfloat a, vfloat b) {
#if defined(PLAIT_VECTOR_AVX512)
    return _mm512_min_ps(a, b);
#elif defined(PLAIT_VECTOR_AVX2)
    return _mm256_min_ps(a, b);
#elif defined(PLAIT_VECTOR_NEON)
    return vminq_f32(a, b);
#else
    return vselect(a < b, a, b);
#endif
}

PLAIT_INLINE vfloat vmax(vfloat a, vfloat b) {
#if defined(PLAIT_VECTOR_AVX512)
    return _mm512_max_ps(a, b);
#elif defined(PLAIT_VECTOR_AVX2)
    return _mm256_max_ps(a, b);
#elif defined(PLAIT_VECTOR_NEON)
    return vmaxq_f32(a, b);
#else
    return vselect(a > b, a, b);
#endif
}

#if defined(__SSE2__) && PLAIT_LANES == 4
/* Emulates fma for two lanes. The product of two floats is exact in a double, but the sum is not,
 * and rounding it twice could be wrong. So the first rounding is round-to-odd, which never makes a
 * false tie. */
PLAIT_INLINE __m128 vfma_low_half(__m128 a, __m128 b, __m128 c) {
    __m128d product = _mm_cvtps_pd(a) * _mm_cvtps_pd(b), addend = _mm_cvtps_pd(c);
    __m128d sum = product + addend, part = sum - product;
    __m128d error = (product - (sum - part)) + (addend - part);
    __m128i inexact = _mm_srli_epi64((__m128i)_mm_cmpgt_pd(error * error, _mm_setzero_pd()), 63);
    __m128i too_large = _mm_srli_epi64((__m128i)sum ^ (__m128i)error, 63) & inexact;
    return _mm_cvtpd_ps((__m128d)(((__m128i)sum - too_large) | inexact));
}
#endif

/* a x b + c, rounded once. */
PLAIT_INLINE vfloat vfma(vfloat a, vfloat b, vfloat c) {
#if defined(PLAIT_VECTOR_AVX512)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(PLAIT_VECTOR_AVX2)
    return _mm256_fmadd_ps(a, b, c);
#elif defined(PLAIT_VECTOR_NEON)
    return vfmaq_f32(c, a, b);
#elif defined(__SSE2__)
    __m128 high = vfma_low_half(_mm_movehl_ps(a, a), _mm_movehl_ps(b, b), _mm_movehl_ps(c, c));
    return _mm_movelh_ps(vfma_low_half(a, b, c), high);
#else
    for (int i = 0; i < PLAIT_LANES; i++)
        c[i] = __builtin_fmaf(a[i], b[i], c[i]);
    return c;
#endif
}

/* Swaps each lane with the one `distance` away, a power of two. */
PLAIT_INLINE vfloat vswap(vfloat vector, int distance) {
    vfloat swapped = vector;
    PLAIT_UNROLL
    for (int i = 0; i < PLAIT_LANES; i++)
        swapped[i] = vector[i ^ distance];
    return swapped;
}

/* The sum of the lanes: adds the upper half to the lower until one lane is left. */
PLAIT_INLINE float vsum(vfloat vector) {
    PLAIT_UNROLL
    for (int distance = PLAIT_LANES / 2; distance > 0; distance /= 2)
        vector += vswap(vector, distance);
    return vector[0];
}

PLAIT_INLINE int32_t vsum_int(vint vector) {
    PLAIT_UNROLL
    for (int distance = PLAIT_LANES / 2; distance > 0; distance /= 2)
        vector += (vint)vswap((vfloat)vector, distance);
    return vector[0];
}

PLAIT_INLINE float vleast(vfloat vector) {
    PLAIT_UNROLL
    for (int distance = PLAIT_LANES / 2; distance > 0; distance /= 2)
        vector = vmin(vector, vswap(vector, distance));
    return vector[0];
}

PLAIT_INLINE float vmost(vfloat vector) {
    return -vleast(-vector);
}

#endif
