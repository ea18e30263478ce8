#include "dsp/series/lanes_vector.h"

#include "base/integer.h"

typedef float vsingle __attribute__((vector_size(4 * PLAIT_DOUBLES)));

PLAIT_INLINE vdouble load_vector(const char *from, plait_dtype dtype) {
    const void *samples = from;
#if defined(PLAIT_VECTOR_AVX512)
    return dtype == PLAIT_INT16
               ? _mm512_cvtepi32_pd(_mm256_cvtepi16_epi32(_mm_loadu_si128(samples)))
           : dtype == PLAIT_FLOAT32 ? _mm512_cvtps_pd(_mm256_loadu_ps(samples))
                                    : _mm512_loadu_pd(samples);
#elif defined(PLAIT_VECTOR_AVX2)
    return dtype == PLAIT_INT16 ? _mm256_cvtepi32_pd(_mm_cvtepi16_epi32(_mm_loadl_epi64(samples)))
           : dtype == PLAIT_FLOAT32 ? _mm256_cvtps_pd(_mm_loadu_ps(samples))
                                    : _mm256_loadu_pd(samples);
#else
    return (vdouble){plait_series_read(samples, dtype),
                     plait_series_read(from + plait_series_sample_size(dtype), dtype)};
#endif
}

PLAIT_INLINE void store_vector(char *to, plait_dtype dtype, vdouble vector) {
    vsingle narrow = __builtin_convertvector(vector, vsingle);
    if (dtype == PLAIT_FLOAT32)
        memcpy(to, &narrow, sizeof narrow);
    else
        memcpy(to, &vector, sizeof vector);
}

/* Swaps the lanes of `a` whose numbers have that bit with those of `b` whose numbers lack it. */
PLAIT_INLINE void exchange(vdouble *a, vdouble *b, int bit) {
    vdouble x = *a, y = *b;
#if defined(PLAIT_VECTOR_AVX512)
    const vlong lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    vlong lower = (lanes & ~bit) + (lanes & bit) * (PLAIT_DOUBLES / bit);
    *a = _mm512_permutex2var_pd(x, (__m512i)lower, y);
    *b = _mm512_permutex2var_pd(x, (__m512i)(lower + bit), y);
#elif defined(PLAIT_VECTOR_AVX2)
    *a = bit == 1 ? _mm256_unpacklo_pd(x, y) : _mm256_permute2f128_pd(x, y, 0x20);
    *b = bit == 1 ? _mm256_unpackhi_pd(x, y) : _mm256_permute2f128_pd(x, y, 0x31);
#else
    *a = (vdouble){x[0], y[0]};
    *b = (vdouble){x[bit], y[bit]};
#endif
}

PLAIT_INLINE void transpose(vdouble *square) {
    PLAIT_UNROLL
    for (int bit = 1; bit < PLAIT_DOUBLES; bit *= 2) {
        PLAIT_UNROLL
        for (int row = 0; row < PLAIT_DOUBLES; row++)
            if (!(row & bit))
                exchange(&square[row], &square[row | bit], bit);
    }
}

/* A load or a store. Inlining makes its direction and type constants. Frames count from `start`. */
typedef struct move {
    const plait_lanes *lanes;
    int64_t start;
    vdouble *tile;
    bool stores;
    plait_dtype dtype;
} move;

PLAIT_INLINE char *find(move how, int lane, int64_t frame) {
    return how.lanes->data + (how.lanes->offsets[lane] + (how.start + frame) * how.lanes->stride);
}

/* Moves one sample at a time. Samples beyond the series load as zero and are not stored. */
PLAIT_INLINE void move_samples(move how, int64_t from, int64_t to) {
    if (from == to)
        return;
    if (!how.stores)
        memset(how.tile + from, 0, (size_t)(to - from) * sizeof *how.tile);
    const int64_t stride = how.lanes->stride;
    for (int lane = 0; lane < how.lanes->count; lane++) {
        int64_t origin = -how.lanes->firsts[lane] - how.start;
        int64_t first = plait_max(from, origin), stop = plait_min(to, origin + how.lanes->length);
        if (first >= stop)
            continue;
        char *samples = find(how, lane, first);
        for (int64_t i = 0; i < stop - first; i++) {
            double *value = (double *)&how.tile[first + i] + lane;
            if (how.stores)
                plait_series_write(samples + i * stride, how.dtype, *value);
            else
                *value = plait_series_read(samples + i * stride, how.dtype);
        }
    }
}

/* Moves a vector for each frame, where the lanes' samples are consecutive in memory. */
PLAIT_INLINE void move_frames(move how, int64_t from, int64_t to) {
    char *samples = find(how, 0, from);
    const int64_t stride = how.lanes->stride;
    for (int64_t i = 0; i < to - from; i++)
        if (how.stores)
            store_vector(samples + i * stride, how.dtype, how.tile[from + i]);
        else
            how.tile[from + i] = load_vector(samples + i * stride, how.dtype);
}

/* Moves square tiles by transposing them, where each lane's frames are consecutive in memory. */
PLAIT_INLINE void move_squares(move how, int64_t from, int64_t to) {
    char *rows[PLAIT_DOUBLES];
    PLAIT_UNROLL
    for (int lane = 0; lane < PLAIT_DOUBLES; lane++)
        rows[lane] = find(how, lane, from);
    for (int64_t frame = from; frame < to; frame += PLAIT_DOUBLES) {
        size_t offset = (size_t)(frame - from) * plait_series_sample_size(how.dtype);
        vdouble square[PLAIT_DOUBLES];
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_DOUBLES; i++)
            square[i] = how.stores ? how.tile[frame + i] : load_vector(rows[i] + offset, how.dtype);
        transpose(square);
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_DOUBLES; i++)
            if (how.stores)
                store_vector(rows[i] + offset, how.dtype, square[i]);
            else
                how.tile[frame + i] = square[i];
    }
}

/* Moves whole vectors over the frames that every lane has, if the strides allow, and single samples
 * elsewhere. */
PLAIT_INLINE void move_tile(move how, int64_t frames) {
    const plait_lanes *lanes = how.lanes;
    int64_t from = plait_clamp(-lanes->firsts[0] - how.start, 0, frames);
    int64_t to =
        plait_clamp(lanes->length - lanes->firsts[lanes->count - 1] - how.start, from, frames);
    if (from < to && lanes->adjacent) {
        move_frames(how, from, to);
    } else if (from < to && lanes->count == PLAIT_DOUBLES &&
               lanes->stride == (int64_t)plait_series_sample_size(how.dtype)) {
        to = from + plait_round_down(to - from, PLAIT_DOUBLES);
        move_squares(how, from, to);
    } else {
        from = to = 0;
    }
    move_samples(how, 0, from);
    move_samples(how, to, frames);
}

void plait_lanes_load(const plait_lanes *lanes, int64_t start, int64_t frames, vdouble *tile) {
    if (lanes->dtype == PLAIT_INT16)
        move_tile((move){.lanes = lanes,
                         .start = start,
                         .tile = tile,
                         .stores = false,
                         .dtype = PLAIT_INT16},
                  frames);
    else if (lanes->dtype == PLAIT_FLOAT32)
        move_tile((move){.lanes = lanes,
                         .start = start,
                         .tile = tile,
                         .stores = false,
                         .dtype = PLAIT_FLOAT32},
                  frames);
    else
        move_tile((move){.lanes = lanes,
                         .start = start,
                         .tile = tile,
                         .stores = false,
                         .dtype = PLAIT_FLOAT64},
                  frames);
}

void plait_lanes_store(const plait_lanes *lanes, int64_t start, int64_t frames, vdouble *tile) {
    if (lanes->dtype == PLAIT_FLOAT32)
        move_tile((move){.lanes = lanes,
                         .start = start,
                         .tile = tile,
                         .stores = true,
                         .dtype = PLAIT_FLOAT32},
                  frames);
    else
        move_tile((move){.lanes = lanes,
                         .start = start,
                         .tile = tile,
                         .stores = true,
                         .dtype = PLAIT_FLOAT64},
                  frames);
}
