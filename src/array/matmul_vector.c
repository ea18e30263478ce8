#include "array/matmul_vector.h"

#include "base/integer.h"
#include "base/vector.h"

/* A tile of the product stays in registers, and a panel of b in the nearest cache. */
enum {
    TILE_ROWS = 6,
    TILE_VECTORS = PLAIT_REGISTERS / 8,
    TILE_COLUMNS = TILE_VECTORS * PLAIT_LANES,
    PANEL_DEPTH = 6144 / TILE_COLUMNS,
};

typedef struct panel {
    _Alignas(vfloat) float values[PANEL_DEPTH][TILE_COLUMNS];
    int64_t column, columns; /* of b */
    int64_t first, depth;    /* likewise its rows */
} panel;

/* Copies a row of a tile or panel. A whole one is the usual case, and needs no call. */
PLAIT_INLINE void copy_row(float *to, const float *from, int64_t columns) {
    if (columns < TILE_COLUMNS) {
        memcpy(to, from, (size_t)columns * sizeof *to);
        return;
    }
    PLAIT_UNROLL
    for (int at = 0; at < TILE_COLUMNS; at += PLAIT_LANES)
        vstore(to + at, vload(from + at));
}

static void fill_panel(panel *of_b, const plait_matmul_job *job) {
    if (of_b->columns < TILE_COLUMNS)
        memset(of_b->values, 0, sizeof of_b->values);
    for (int64_t k = 0; k < of_b->depth; k++)
        copy_row(of_b->values[k], job->b + (of_b->first + k) * job->shape.b_pitch + of_b->column,
                 of_b->columns);
}

/* The sums start from `tile` if `continues`, and otherwise from zero. */
static void multiply_add(float tile[TILE_ROWS][TILE_COLUMNS], bool continues,
                         const float *const a[TILE_ROWS], int64_t a_step, const panel *of_b) {
    vfloat sums[TILE_ROWS][TILE_VECTORS];
    PLAIT_UNROLL
    for (int i = 0; i < TILE_ROWS; i++)
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            sums[i][j] = continues ? vload(&tile[i][j * PLAIT_LANES]) : vsplat(0);
    for (int64_t k = 0; k < of_b->depth; k++) {
        PLAIT_UNROLL
        for (int i = 0; i < TILE_ROWS; i++) {
            vfloat factor = vsplat(a[i][k * a_step]);
            PLAIT_UNROLL
            for (int64_t j = 0; j < TILE_VECTORS; j++)
                sums[i][j] = vfma(factor, vload(&of_b->values[k][j * PLAIT_LANES]), sums[i][j]);
        }
    }
    PLAIT_UNROLL
    for (int i = 0; i < TILE_ROWS; i++)
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            vstore(&tile[i][j * PLAIT_LANES], sums[i][j]);
}

static void update_tile(const plait_matmul_job *job, int64_t row, const panel *of_b) {
    const plait_matmul_shape *shape = &job->shape;
    int64_t rows = plait_min(TILE_ROWS, shape->rows - row);
    float *product = job->product + row * shape->product_pitch + of_b->column;

    /* Rows past the end repeat the last one, and are not stored. */
    const float *a[TILE_ROWS];
    for (int i = 0; i < TILE_ROWS; i++)
        a[i] = job->a + (row + plait_min(i, rows - 1)) * shape->a_row_step +
               of_b->first * shape->a_depth_step;

    _Alignas(vfloat) float tile[TILE_ROWS][TILE_COLUMNS];
    bool continues = shape->accumulate || of_b->first > 0;
    if (continues && (rows < TILE_ROWS || of_b->columns < TILE_COLUMNS))
        memset(tile, 0, sizeof tile);
    for (int64_t i = 0; continues && i < rows; i++)
        copy_row(tile[i], product + i * shape->product_pitch, of_b->columns);
    multiply_add(tile, continues, a, shape->a_depth_step, of_b);
    for (int64_t i = 0; i < rows; i++)
        copy_row(product + i * shape->product_pitch, tile[i], of_b->columns);
}

void PLAIT_VECTOR_NAME(plait_matmul_square)(void *context, int64_t index) {
    const plait_matmul_job *job = context;
    const plait_matmul_shape *shape = &job->shape;
    int64_t across = plait_divide_up(shape->columns, PLAIT_MATMUL_SQUARE);
    int64_t top = index / across * PLAIT_MATMUL_SQUARE, left = index % across * PLAIT_MATMUL_SQUARE;
    int64_t bottom = plait_min(top + PLAIT_MATMUL_SQUARE, shape->rows);
    int64_t right = plait_min(left + PLAIT_MATMUL_SQUARE, shape->columns);

    panel of_b;
    of_b.first = 0;
    do { /* once even without depth, to store the zeros */
        of_b.depth = plait_min(PANEL_DEPTH, shape->depth - of_b.first);
        for (of_b.column = left; of_b.column < right; of_b.column += TILE_COLUMNS) {
            of_b.columns = plait_min(TILE_COLUMNS, right - of_b.column);
            fill_panel(&of_b, job);
            for (int64_t row = top; row < bottom; row += TILE_ROWS)
                update_tile(job, row, &of_b);
        }
        of_b.first += PANEL_DEPTH;
    } while (of_b.first < shape->depth);
}
