#include "array/batched_matmul_vector.h"

#include "array/autovector.h"
#include "base/float_mode.h"
#include "base/integer.h"

#include <math.h>

enum {
    ROWS = 4,
    COLUMNS = 256
};

/* Makes up to ROWS rows and COLUMNS columns. The rows past the end repeat the last. */
typedef void tiler(void *product, const void *a, const void *b, int64_t rows, int64_t depth,
                   int64_t columns, int64_t pitch);

#define WRAP(a, b, c) ((a) * (b) + (c))
#define TILER(T, MULTIPLY_ADD)                                                                     \
    static void tile_##T(void *product, const void *a, const void *b, int64_t rows, int64_t depth, \
                         int64_t columns, int64_t pitch) {                                         \
        T sums[ROWS][COLUMNS], of_a[ROWS];                                                         \
        for (int i = 0; i < ROWS; i++)                                                             \
            memset(sums[i], 0, (size_t)columns * sizeof(T));                                       \
        for (int64_t k = 0; k < depth; k++) {                                                      \
            for (int i = 0; i < ROWS; i++)                                                         \
                of_a[i] = ((const T *)a)[plait_min(i, rows - 1) * depth + k];                      \
            PLAIT_INDEPENDENT                                                                      \
            for (int64_t j = 0; j < columns; j++) {                                                \
                PLAIT_UNROLL                                                                       \
                for (int i = 0; i < ROWS; i++)                                                     \
                    sums[i][j] = MULTIPLY_ADD(of_a[i], ((const T *)b)[k * pitch + j], sums[i][j]); \
            }                                                                                      \
        }                                                                                          \
        for (int64_t i = 0; i < rows; i++)                                                         \
            memcpy((T *)product + i * pitch, sums[i], (size_t)columns * sizeof(T));                \
    }

// NOLINTBEGIN: types cannot be put in brackets.
TILER(UINT32, WRAP)
TILER(UINT64, WRAP)
TILER(FLOAT32, fmaf)
TILER(FLOAT64, fma)
// NOLINTEND

/* One CPU task: computes `job->rows` rows of the product, numbered through the whole stack, in
 * tiles that never cross from one matrix to the next. Signed integers use the unsigned routines,
 * which wrap to the same bits. */
void PLAIT_VECTOR_NAME(plait_batched_matmul_rows)(void *context, int64_t index) {
    static tiler *const tilers[2][2] = {{tile_UINT32, tile_UINT64}, {tile_FLOAT32, tile_FLOAT64}};
    const plait_batched_matmul_job *job = context;
    const plait_view *product = &job->product;
    int64_t size = (int64_t)plait_dtype_size(product->dtype);
    tiler *tile = tilers[plait_dtype_is_float(product->dtype)][size == 8];
    int64_t rows = product->extents[1], depth = job->a.extents[2], columns = product->extents[2];
    int64_t end = plait_min((index + 1) * job->rows, product->extents[0] * rows);
    char *to = plait_view_data(product), *a = plait_view_data(&job->a),
         *b = plait_view_data(&job->b);

    plait_float_mode previous = plait_float_mode_set(plait_float_mode_gradual());
    for (int64_t column = 0; column < columns; column += COLUMNS) {
        for (int64_t next = index * job->rows, height; next < end; next += height) {
            int64_t layer = next / rows, row = next % rows;
            height = plait_min(ROWS, plait_min(rows - row, end - next));
            tile(to + (next * columns + column) * size,
                 a + (layer * job->a.strides[0] + row * depth) * size,
                 b + (layer * job->b.strides[0] + column) * size, height, depth,
                 plait_min(COLUMNS, columns - column), columns);
        }
    }
    plait_float_mode_set(previous);
}
