#include "dsp/narrow/stretches_vector.h"

#include "base/transpose_vector.h"
#include "dsp/frames.h"

/* What a task moves. */
typedef struct piece {
    float *wide;
    int64_t row, frames; /* of its first stretch, in the source */
    int64_t values;      /* of each stretch */
} piece;

static piece find_piece(const plait_dealing *job, int64_t index) {
    int64_t pieces = plait_divide_up(job->length, job->task_frames);
    int64_t group = index / pieces, start = index % pieces * job->task_frames;
    int64_t frames = plait_min(job->task_frames, job->length - start);
    return (piece){job->wide + (group * job->length + start) * job->pitch,
                   job->first + group * PLAIT_STRIP * job->step + start, frames,
                   frames * job->source.pitch};
}

/* Whether whole vectors can move a stretch's part where it lies. If not, a copy stands in. */
static bool is_direct(const plait_dealing *job, piece of, int64_t row) {
    return row >= 0 && row + of.frames <= job->source.frames && of.values % PLAIT_LANES == 0;
}

/* Between PLAIT_LANES stretches and their lanes of each strip. */
PLAIT_INLINE void move(const plait_dealing *job, piece of, float *const *stretches, float *lanes,
                       bool deals) {
    const int64_t columns = job->source.pitch, gap = job->pitch - columns * PLAIT_STRIP;
    for (int64_t at = 0, column = 0; at < of.values; at += PLAIT_LANES) {
        vfloat square[PLAIT_LANES];
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_LANES; i++)
            square[i] = deals ? vload(stretches[i] + at) : vsplat(0);
        if (deals)
            vtranspose(square);
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_LANES; i++) {
            if (at + i >= of.values)
                continue;
            if (deals)
                vstore(lanes, square[i]);
            else
                square[i] = vload(lanes);
            column = column + 1 < columns ? column + 1 : 0;
            lanes += PLAIT_STRIP + (column == 0 ? gap : 0);
        }
        if (deals)
            continue;
        vtranspose(square);
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_LANES; i++)
            vstore(stretches[i] + at, square[i]);
    }
}

static void copy_extended(const plait_dealing *job, piece of, int64_t row, float *to) {
    const int64_t columns = job->source.pitch;
    memset(to, 0, (size_t)plait_round_up(of.values, PLAIT_LANES) * sizeof *to);
    for (int64_t frame = 0; frame < of.frames; frame++) {
        plait_source_row origin = plait_source_find(job->source, row + frame);
        for (int64_t i = 0; i < columns && origin.row >= 0; i++) {
            float value = job->packed[origin.row * columns + i];
            to[frame * columns + i] =
                origin.mirror < 0 ? value
                                  : value + value - job->packed[origin.mirror * columns + i];
        }
    }
}

void PLAIT_VECTOR_NAME(plait_deal)(void *context, int64_t index) {
    const plait_dealing *job = context;
    piece of = find_piece(job, index);
    for (int64_t lane = 0; lane < PLAIT_STRIP; lane += PLAIT_LANES) {
        float copies[PLAIT_LANES][PLAIT_DEALING_VALUES], *stretches[PLAIT_LANES];
        for (int64_t i = 0; i < PLAIT_LANES; i++) {
            int64_t row = of.row + (lane + i) * job->step;
            bool direct = is_direct(job, of, row);
            stretches[i] = direct ? job->packed + row * job->source.pitch : copies[i];
            if (!direct)
                copy_extended(job, of, row, copies[i]);
        }
        move(job, of, stretches, of.wide + lane, true);
    }
}

void PLAIT_VECTOR_NAME(plait_join)(void *context, int64_t index) {
    const plait_dealing *job = context;
    const int64_t columns = job->source.pitch;
    piece of = find_piece(job, index);
    for (int64_t lane = 0; lane < PLAIT_STRIP; lane += PLAIT_LANES) {
        float copies[PLAIT_LANES][PLAIT_DEALING_VALUES], *stretches[PLAIT_LANES];
        for (int64_t i = 0; i < PLAIT_LANES; i++) {
            int64_t row = of.row + (lane + i) * job->step;
            stretches[i] = is_direct(job, of, row) ? job->packed + row * columns : copies[i];
        }
        move(job, of, stretches, of.wide + lane, false);
        for (int64_t i = 0; i < PLAIT_LANES; i++) {
            int64_t row = of.row + (lane + i) * job->step;
            int64_t frames = plait_min(of.frames, job->source.frames - row);
            if (stretches[i] == copies[i] && frames > 0)
                memcpy(job->packed + row * columns, copies[i],
                       (size_t)(frames * columns) * sizeof(float));
        }
    }
}
