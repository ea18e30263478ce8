#include "array/reduce_vector.h"

#include "array/interpreter.h"
#include "base/float_mode.h"
#include "base/integer.h"

enum {
    LANES = PLAIT_REDUCE_LANES,
    SLAB_BYTES = LANES * PLAIT_REDUCE_ROW_BYTES,
    MOST_VALUES = SLAB_BYTES / 4,
    AHEAD = 8 /* rows to prefetch */
};

/* Combines `count` values of `next` into as many running results in `kept`. For argmin and argmax,
 * the position of value i is at[i] + base, and `kept_at` has those of the results. */
typedef void combiner(void *kept, int32_t *kept_at, const void *next, const int32_t *at,
                      int32_t base, int64_t count);

// NOLINTBEGIN: types cannot be put in brackets, and only a float can differ from itself.
#define COMBINER(name, T, BODY)                                                                    \
    static void name##_##T(void *kept, __attribute__((unused)) int32_t *kept_at, const void *next, \
                           __attribute__((unused)) const int32_t *at,                              \
                           __attribute__((unused)) int32_t base, int64_t count) {                  \
        PLAIT_INDEPENDENT                                                                          \
        for (int64_t i = 0; i < count; i++) {                                                      \
            T *to = (T *)kept + i, old = *to, new = ((const T *)next)[i];                          \
            BODY                                                                                   \
        }                                                                                          \
    }

#define BEATS(a, b, ORDER) ((a ORDER b) | ((a != a) & (b == b)))
#define KEEP(ORDER) *to = BEATS(new, old, ORDER) ? new : old;
#define LOCATE(ORDER)                                                                              \
    int32_t old_at = kept_at[i], new_at = at[i] + base;                                            \
    int wins = BEATS(new, old, ORDER) | ((new_at < old_at) & !BEATS(old, new, ORDER));             \
    *to = wins ? new : old;                                                                        \
    kept_at[i] = wins ? new_at : old_at;

#define EXTREMA(T)                                                                                 \
    COMBINER(least, T, KEEP(<))                                                                    \
    COMBINER(most, T, KEEP(>))                                                                     \
    COMBINER(least_at, T, LOCATE(<))                                                               \
    COMBINER(most_at, T, LOCATE(>))
#define COMBINERS(T) EXTREMA(T) COMBINER(add, T, *to = old + new;)
#define ROW(T, ADDED)                                                                              \
    [PLAIT_##T] = {NULL, add_##ADDED, NULL, least_##T, most_##T, least_at_##T, most_at_##T}

#pragma GCC diagnostic ignored "-Wtautological-compare"
EXTREMA(INT32)
EXTREMA(INT64)
COMBINERS(UINT32)
COMBINERS(UINT64)
COMBINERS(FLOAT32)
COMBINERS(FLOAT64)
// NOLINTEND

static combiner *const combiners[][PLAIT_REDUCE_ARGMAX + 1] = {
    ROW(INT32, UINT32),  ROW(UINT32, UINT32),   ROW(INT64, UINT64),
    ROW(UINT64, UINT64), ROW(FLOAT32, FLOAT32), ROW(FLOAT64, FLOAT64)};

typedef struct worker {
    plait_interpreter interpreter;
    _Alignas(64) char lanes[SLAB_BYTES], slab[SLAB_BYTES]; /* `width` values for each lane */
    int32_t positions[MOST_VALUES], lane_of[MOST_VALUES];
    const plait_reduce_pass *pass;
    combiner *fold;
    int64_t size, width;
} worker;

/* Gives `height` rows of a tile in the type of the results: in place if their layout allows, and
 * otherwise converted into the slab. */
static plait_patch fetch(worker *self, plait_patch rows, int64_t height) {
    int64_t size = (int64_t)plait_dtype_size(self->pass->in.dtype), width = self->width;
    bool whole_rows = width == 1 || rows.column_stride == size;
    bool gapless = whole_rows && rows.row_stride == width * size;
    if (self->pass->in.dtype == self->pass->results.dtype &&
        (gapless || (whole_rows && width >= LANES)))
        return rows;
    plait_patch patches[] = {{self->slab, width * self->size, self->size}, rows};
    if (gapless)
        patches[1].column_stride = size;
    plait_interpreter_run(&self->interpreter, patches, gapless ? 1 : height,
                          gapless ? height * width : width);
    return patches[0];
}

/* Combines `height` rows into the lanes. `first` is the first row's position in the chunk, and a
 * multiple of LANES. */
static void fold_rows(worker *self, plait_patch rows, int64_t first, int64_t height) {
    int64_t width = self->width, row_bytes = width * self->size;
    int64_t together = rows.row_stride == row_bytes ? LANES : 1;
    for (int64_t row = 0; row < height; row += together, rows.data += together * rows.row_stride) {
        /* The hardware prefetcher does not follow large strides. */
        for (int64_t byte = 0; together == 1 && row + AHEAD < height && byte < row_bytes;
             byte += 64)
            __builtin_prefetch(rows.data + AHEAD * rows.row_stride + byte);
        self->fold(self->lanes + row % LANES * row_bytes, self->positions + row % LANES * width,
                   rows.data, self->lane_of, (int32_t)(first + row),
                   plait_min(together, height - row) * width);
    }
}

static void start_lanes(worker *self, const char *first_row, int64_t lanes) {
    size_t bytes = (size_t)(lanes * self->width * self->size),
           done = (size_t)(self->width * self->size);
    if (self->pass->reduction == PLAIT_REDUCE_SUM) {
        memset(self->lanes, 0, bytes);
        return;
    }
    memcpy(self->lanes, first_row, done);
    for (; done < bytes; done *= 2)
        memcpy(self->lanes + done, self->lanes, done);
    if (self->pass->positions.buffer)
        memset(self->positions, 0, (size_t)(lanes * self->width) * sizeof *self->positions);
}

/* Reduces a tile, and leaves its results in the first lane. A short tile skips the lanes that would
 * get no value, which changes no result. */
static void reduce_tile(worker *self, plait_patch tile, int64_t length) {
    int64_t width = self->width, row_bytes = width * self->size, lanes = LANES;
    int64_t slab_rows = plait_round_down(SLAB_BYTES / row_bytes, LANES);
    while (lanes / 2 >= length)
        lanes /= 2;
    for (int64_t first = 0, height; first < length; first += height) {
        height = plait_min(slab_rows, length - first);
        plait_patch rows = fetch(self, tile, height);
        if (first == 0)
            start_lanes(self, rows.data, lanes);
        if (rows.data != self->slab)
            height = length;
        fold_rows(self, rows, first, height);
        tile.data += height * tile.row_stride;
    }
    for (int64_t half = lanes / 2; half > 0; half /= 2)
        self->fold(self->lanes, self->positions, self->lanes + half * row_bytes,
                   self->positions + half * width, 0, half * width);
}

static int64_t index_of(const plait_view *view, const int64_t at[3]) {
    return at[0] * view->strides[0] + at[1] * view->strides[1] + at[2] * view->strides[2];
}

/* Reduces one tile and stores its results, the first at the coordinates `at`. */
static void run_tile(worker *self, int across, const int64_t at[3]) {
    const plait_reduce_pass *pass = self->pass;
    const plait_view *in = &pass->in;
    int64_t first = at[1] * PLAIT_REDUCE_CHUNK, size = (int64_t)plait_dtype_size(in->dtype);
    int64_t from = index_of(in, (int64_t[]){at[0], first, at[2]}),
            to = index_of(&pass->results, at);
    reduce_tile(self,
                (plait_patch){plait_view_data(in) + from * size, in->strides[1] * size,
                              in->strides[across] * size},
                plait_min(PLAIT_REDUCE_CHUNK, in->extents[1] - first));

    char *results = plait_view_data(&pass->results);
    int32_t *positions = pass->positions.buffer ? (void *)plait_view_data(&pass->positions) : NULL;
    const int32_t *earlier = pass->earlier.buffer ? (void *)plait_view_data(&pass->earlier) : NULL;
    for (int64_t i = 0; i < self->width;
         i++, from += in->strides[across], to += pass->results.strides[across]) {
        if (self->size == 4)
            memcpy(results + to * 4, self->lanes + i * 4, 4);
        else
            memcpy(results + to * 8, self->lanes + i * 8, 8);
        if (positions)
            positions[to] = earlier ? earlier[from + self->positions[i] * in->strides[1]]
                                    : (int32_t)first + self->positions[i];
    }
}

static void set_width(worker *self, int64_t width) {
    if (width != self->width && self->pass->positions.buffer)
        for (int32_t lane = 0; lane < LANES; lane++)
            for (int64_t i = 0; i < width; i++)
                self->lane_of[lane * width + i] = lane;
    self->width = width;
}

/* One CPU task of a reduction pass: reduces `job->batch` consecutive tiles. A tile's number gives
 * its strip of lines along `job->across` first, then its chunk, and then the remaining axis. */
void PLAIT_VECTOR_NAME(plait_reduce_tiles)(void *context, int64_t index) {
    const plait_reduce_job *job = context;
    const plait_view *results = &job->pass->results;
    plait_float_mode previous = plait_float_mode_set(plait_float_mode_gradual());
    worker self;
    self.pass = job->pass;
    self.fold = combiners[results->dtype][job->pass->reduction];
    self.size = (int64_t)plait_dtype_size(results->dtype);
    self.width = 0;
    plait_interpreter_start(&self.interpreter, job->pass->conversion, NULL);

    int64_t lines = results->extents[job->across], strips = plait_divide_up(lines, job->width);
    for (int64_t tile = index * job->batch; tile < plait_min((index + 1) * job->batch, job->tiles);
         tile++) {
        int64_t at[3], rest = tile / strips;
        at[job->across] = tile % strips * job->width;
        at[1] = rest % results->extents[1];
        at[2 - job->across] = rest / results->extents[1];
        set_width(&self, plait_min(job->width, lines - at[job->across]));
        run_tile(&self, job->across, at);
    }
    plait_float_mode_set(previous);
}
