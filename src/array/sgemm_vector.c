#include "array/sgemm_vector.h"

#include "base/integer.h"
#include "base/vector.h"

/* Register blocking: a tile of the product stays in registers, and a packed panel of b in L1. */
enum {
    LINE_VALUES = 16,
    TILE_ROWS = 6,
    TILE_VECTORS = PLAIT_REGISTERS / 8,
    TILE_COLUMNS = TILE_VECTORS * PLAIT_LANES,
    PANEL_DEPTH = 6144 / TILE_COLUMNS,
    SHALLOW_DEPTH = PANEL_DEPTH < 176 ? PANEL_DEPTH
                                      /* For a transposed a, where each step of depth touches
                                       * another cache line. */
                                      : 176
};

typedef struct panel {
    _Alignas(vfloat) float values[PANEL_DEPTH][TILE_COLUMNS];
    int64_t column, columns; /* the first column of b, and how many */
    int64_t first, depth;    /* the first row of b, and how many */
} panel;

/* Copies a row of a tile or panel. A full row, the usual case, is copied inline. */
PLAIT_INLINE void copy_row(float *to, const float *from, int64_t columns) {
    if (columns < TILE_COLUMNS) {
        memcpy(to, from, (size_t)columns * sizeof *to);
        return;
    }
    PLAIT_UNROLL
    for (int at = 0; at < TILE_COLUMNS; at += PLAIT_LANES)
        vstore(to + at, vload(from + at));
}

static void fill_panel(panel *of_b, const plait_sgemm_job *job) {
    if (of_b->columns < TILE_COLUMNS)
        memset(of_b->values, 0, sizeof of_b->values);
    for (int64_t k = 0; k < of_b->depth; k++)
        copy_row(of_b->values[k], job->b + (of_b->first + k) * job->shape.b_pitch + of_b->column,
                 of_b->columns);
}

/* The micro-kernel: multiplies TILE_ROWS rows of a by a panel of b into `tile`, whose rows are
 * `pitch` apart. The sums start from `tile` if `continues`, and otherwise from zero. */
static void multiply_add(float *tile, int64_t pitch, bool continues,
                         const float *const a[TILE_ROWS], int64_t a_step, const panel *of_b) {
    vfloat sums[TILE_ROWS][TILE_VECTORS];
    PLAIT_UNROLL
    for (int i = 0; i < TILE_ROWS; i++)
        for (int64_t j = 0; j < TILE_VECTORS; j++) {
            float *values = tile + i * pitch + j * PLAIT_LANES;
            __builtin_prefetch(values + TILE_COLUMNS, 1, 2); /* for the next panel */
            sums[i][j] = continues ? vload(values) : vsplat(0);
        }
#pragma GCC unroll 2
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
            vstore(tile + i * pitch + j * PLAIT_LANES, sums[i][j]);
}

/* Adds one panel's contribution to `rows` rows of the product. The micro-kernel always covers a
 * whole tile, so a partial one at an edge goes through a padded copy. */
static void update_tile(const plait_sgemm_job *job, int64_t row, int64_t rows, const panel *of_b) {
    const plait_sgemm_shape *shape = &job->shape;
    float *product = job->product + row * shape->product_pitch + of_b->column;

    /* Rows past the end repeat the last one, and are not stored. */
    const float *a[TILE_ROWS];
    for (int i = 0; i < TILE_ROWS; i++)
        a[i] = job->a + (row + plait_min(i, rows - 1)) * shape->a_row_step +
               of_b->first * shape->a_depth_step;

    bool continues = shape->accumulate || of_b->first > 0;
    if (rows == TILE_ROWS && of_b->columns == TILE_COLUMNS) {
        multiply_add(product, shape->product_pitch, continues, a, shape->a_depth_step, of_b);
        return;
    }
    _Alignas(vfloat) float tile[TILE_ROWS][TILE_COLUMNS] = {0};
    for (int64_t i = 0; continues && i < rows; i++)
        copy_row(tile[i], product + i * shape->product_pitch, of_b->columns);
    multiply_add((float *)tile, TILE_COLUMNS, continues, a, shape->a_depth_step, of_b);
    for (int64_t i = 0; i < rows; i++)
        copy_row(product + i * shape->product_pitch, tile[i], of_b->columns);
}

/* Prefetches the next panel of b. Each tile of a block fetches a few of its rows. */
PLAIT_INLINE void prefetch_next_panel(const plait_sgemm_job *job, const panel *of_b, int64_t tile) {
    const int64_t rows = PANEL_DEPTH * TILE_ROWS / PLAIT_SGEMM_BLOCK;
    const float *next = job->b + of_b->column + TILE_COLUMNS;
    for (int64_t k = tile * rows; k < plait_min((tile + 1) * rows, of_b->depth); k++)
        for (int64_t at = 0; at < TILE_COLUMNS; at += LINE_VALUES)
            __builtin_prefetch(next + (of_b->first + k) * job->shape.b_pitch + at, 0, 2);
}

typedef struct block {
    int64_t top, bottom, left, right;
} block;

/* Computes one block of the product. Each panel of b is packed once, and used for all the block's
 * rows. Panels go in order of depth, each continuing the sums of the one before. */
static void multiply_block(const plait_sgemm_job *job, block at) {
    const plait_sgemm_shape *shape = &job->shape;
    int64_t depth = shape->a_depth_step == 1 ? PANEL_DEPTH : SHALLOW_DEPTH;
    panel of_b;
    of_b.first = 0;
    do { /* once even without depth, to store the zeros */
        of_b.depth = plait_min(depth, shape->depth - of_b.first);
        for (of_b.column = at.left; of_b.column < at.right; of_b.column += TILE_COLUMNS) {
            of_b.columns = plait_min(TILE_COLUMNS, at.right - of_b.column);
            fill_panel(&of_b, job);
            for (int64_t row = at.top; row < at.bottom; row += TILE_ROWS) {
                prefetch_next_panel(job, &of_b, (row - at.top) / TILE_ROWS);
                update_tile(job, row, plait_min(TILE_ROWS, at.bottom - row), &of_b);
            }
        }
        of_b.first += depth;
    } while (of_b.first < shape->depth);
}

static void mirror_block(const plait_sgemm_job *job, block at) {
    int64_t pitch = job->shape.product_pitch;
    for (int64_t column = at.left; column < at.right; column++)
        for (int64_t row = at.top; row < at.bottom; row++)
            job->product[column * pitch + row] = job->product[row * pitch + column];
}

void PLAIT_VECTOR_NAME(plait_sgemm_block)(void *context, int64_t index) {
    const plait_sgemm_job *job = context;
    int64_t side = job->side, across = plait_divide_up(job->shape.columns, side);
    block at = {.top = index / across * side, .left = index % across * side};
    at.bottom = plait_min(at.top + side, job->shape.rows);
    at.right = plait_min(at.left + side, job->shape.columns);
    if (job->symmetric && at.left > at.top)
        return;
    multiply_block(job, at);
    if (job->symmetric && at.left < at.top)
        mirror_block(job, at);
}
