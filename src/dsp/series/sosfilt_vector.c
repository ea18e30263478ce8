#include "dsp/series/sosfilt.h"

#include "base/integer.h"
#include "dsp/series/lanes_vector.h"

#include <stdlib.h>

enum {
    TILE_FRAMES = 64,
    MOST_AT_ONCE = 6, /* sections, whose states stay in registers */
    LINE_BYTES = 64
};

/* A tile's frames in the order in which they are filtered. */
typedef struct walk {
    vdouble *first;
    int64_t step, frames;
} walk;

PLAIT_INLINE void filter_at_once(walk tile, const double *restrict sections, int count,
                                 vdouble *states) {
    vdouble z[MOST_AT_ONCE][2];
    PLAIT_UNROLL
    for (int i = 0; i < 2 * count; i++)
        z[i / 2][i % 2] = states[i];
    for (int64_t frame = 0; frame < tile.frames; frame++) {
        vdouble x = tile.first[frame * tile.step];
        PLAIT_UNROLL
        for (ptrdiff_t i = 0; i < count; i++) {
            const double *b = sections + i * PLAIT_SECTION_VALUES, *a = b + 3;
            vdouble y = b[0] * x + z[i][0];
            z[i][0] = (b[1] * x - a[1] * y) + z[i][1];
            z[i][1] = b[2] * x - a[2] * y;
            x = y;
        }
        tile.first[frame * tile.step] = x;
    }
    PLAIT_UNROLL
    for (int i = 0; i < 2 * count; i++)
        states[i] = z[i / 2][i % 2];
}

/* Sections that run together hide each other's latency, so they go in batches of even sizes. */
static void filter(walk tile, const double *sections, int64_t count, vdouble *states) {
    while (count > 0) {
        int64_t batch = count <= MOST_AT_ONCE ? count : plait_min(count / 2, MOST_AT_ONCE);
        PLAIT_UNROLL
        for (int size = 1; size <= MOST_AT_ONCE; size++)
            if (size == batch)
                filter_at_once(tile, sections, size, states);
        sections += batch * PLAIT_SECTION_VALUES;
        states += 2 * batch;
        count -= batch;
    }
}

/* Prefetches the next tile, since hardware prefetching stops while a tile is being filtered. */
PLAIT_INLINE void prefetch(const plait_lanes *lanes, int64_t start) {
    if (start < 0 || start + TILE_FRAMES > lanes->length)
        return;
    const int64_t stride = lanes->stride;
    int64_t step = plait_max(1, LINE_BYTES / plait_max(1, llabs(stride)));
    for (int lane = 0; lane < (lanes->adjacent ? 1 : lanes->count); lane++) {
        const char *samples = lanes->data + lanes->offsets[lane] + start * stride;
        for (int64_t frame = 0; frame < TILE_FRAMES; frame += step)
            __builtin_prefetch(samples + frame * stride, 0, 2);
    }
}

/* Filters one task's group of channel vectors, a tile of frames at a time. Each tile is done for
 * the whole group before the next, so that a time-major array is read in long runs. */
void PLAIT_VECTOR_NAME(plait_sosfilt_run)(void *context, int64_t task) {
    const plait_sosfilt_job *job = context;
    int64_t first = task * job->group, vectors = plait_min(job->group, job->vectors - first);
    plait_lanes inputs[PLAIT_SOSFILT_MOST_VECTORS], outputs[PLAIT_SOSFILT_MOST_VECTORS];
    for (int64_t i = 0; i < vectors; i++) {
        inputs[i] = plait_lanes_find(job->call, job->input, first + i, 1, 0);
        outputs[i] = plait_lanes_find(job->call, job->output, first + i, 1, 0);
    }
    vdouble tile[TILE_FRAMES];
    for (int64_t done = 0, total = job->stop - job->start; done < total; done += TILE_FRAMES) {
        int64_t frames = plait_min(TILE_FRAMES, total - done);
        int64_t start = job->backward ? job->stop - done - frames : job->start + done;
        walk way = job->backward ? (walk){tile + frames - 1, -1, frames} : (walk){tile, 1, frames};
        for (int64_t i = 0; i < vectors; i++) {
            plait_lanes_load(&inputs[i], start, frames, tile);
            prefetch(&inputs[i], start + way.step * TILE_FRAMES);
            if (job->output != job->input)
                prefetch(&outputs[i], start + way.step * TILE_FRAMES);
            filter(way, job->sections, job->count,
                   (vdouble *)job->states + (first + i) * job->count * 2);
            plait_lanes_store(&outputs[i], start, frames, tile);
        }
    }
}
