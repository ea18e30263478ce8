#include "dsp/narrow/narrow.h"

#include "base/transpose_vector.h"
#include "dsp/frames.h"

/* The part of sixteen slices that one task moves. */
typedef struct piece {
    float *wide;
    int64_t row, frames; /* the first slice's first row in the narrow frames, and the length */
    int64_t values;      /* in each slice */
} piece;

static piece find_piece(const plait_interleave_job *job, int64_t index) {
    int64_t pieces = plait_divide_up(job->length, job->task_frames);
    int64_t group = index / pieces, start = index % pieces * job->task_frames;
    int64_t frames = plait_min(job->task_frames, job->length - start);
    return (piece){.wide = job->wide + (group * job->length + start) * job->pitch,
                   .row = job->first + group * PLAIT_STRIP * job->step + start,
                   .frames = frames,
                   .values = frames * job->source.pitch};
}

/* Whether a slice's part can be accessed in place, as whole vectors. If not, it goes through a
 * copy. */
static bool is_direct(const plait_interleave_job *job, piece of, int64_t row) {
    return row >= 0 && row + of.frames <= job->source.frames && of.values % PLAIT_LANES == 0;
}

/* Transposes between PLAIT_LANES slices and their lanes of each strip, in either direction. */
PLAIT_INLINE void move(const plait_interleave_job *job, piece of, float *const *slices,
                       float *lanes, bool interleaves) {
    const int64_t columns = job->source.pitch, gap = job->pitch - columns * PLAIT_STRIP;
    for (int64_t at = 0, column = 0; at < of.values; at += PLAIT_LANES) {
        vfloat square[PLAIT_LANES];
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_LANES; i++)
            square[i] = interleaves ? vload(slices[i] + at) : vsplat(0);
        if (interleaves)
            vtranspose(square);
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_LANES; i++) {
            if (at + i >= of.values)
                continue;
            if (interleaves)
                vstore(lanes, square[i]);
            else
                square[i] = vload(lanes);
            column = column + 1 < columns ? column + 1 : 0;
            lanes += PLAIT_STRIP + (column == 0 ? gap : 0);
        }
        if (interleaves)
            continue;
        vtranspose(square);
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_LANES; i++)
            vstore(slices[i] + at, square[i]);
    }
}

static void copy_extended(const plait_interleave_job *job, piece of, int64_t row, float *to) {
    const int64_t columns = job->source.pitch;
    memset(to, 0, (size_t)plait_round_up(of.values, PLAIT_LANES) * sizeof *to);
    for (int64_t frame = 0; frame < of.frames; frame++) {
        plait_padded_row origin = plait_padded_find_row(job->source, row + frame);
        for (int64_t i = 0; i < columns && origin.row >= 0; i++) {
            float value = job->narrow[origin.row * columns + i];
            to[frame * columns + i] =
                origin.mirror < 0 ? value
                                  : value + value - job->narrow[origin.mirror * columns + i];
        }
    }
}

/* Transposes one piece of sixteen slices into the wide frames. A slice that reaches beyond the
 * narrow frames, or is not whole vectors, is first copied with its edge padding. */
void PLAIT_VECTOR_NAME(plait_interleave_task)(void *context, int64_t index) {
    const plait_interleave_job *job = context;
    piece of = find_piece(job, index);
    for (int64_t lane = 0; lane < PLAIT_STRIP; lane += PLAIT_LANES) {
        float copies[PLAIT_LANES][PLAIT_INTERLEAVE_VALUES], *slices[PLAIT_LANES];
        for (int64_t i = 0; i < PLAIT_LANES; i++) {
            int64_t row = of.row + (lane + i) * job->step;
            bool direct = is_direct(job, of, row);
            slices[i] = direct ? job->narrow + row * job->source.pitch : copies[i];
            if (!direct)
                copy_extended(job, of, row, copies[i]);
        }
        move(job, of, slices, of.wide + lane, true);
    }
}

/* Transposes one piece of the wide frames back into sixteen slices. A slice that cannot be stored
 * as whole vectors goes through a copy, of which only the part within the narrow frames is kept. */
void PLAIT_VECTOR_NAME(plait_deinterleave_task)(void *context, int64_t index) {
    const plait_interleave_job *job = context;
    const int64_t columns = job->source.pitch;
    piece of = find_piece(job, index);
    for (int64_t lane = 0; lane < PLAIT_STRIP; lane += PLAIT_LANES) {
        float copies[PLAIT_LANES][PLAIT_INTERLEAVE_VALUES], *slices[PLAIT_LANES];
        for (int64_t i = 0; i < PLAIT_LANES; i++) {
            int64_t row = of.row + (lane + i) * job->step;
            slices[i] = is_direct(job, of, row) ? job->narrow + row * columns : copies[i];
        }
        move(job, of, slices, of.wide + lane, false);
        for (int64_t i = 0; i < PLAIT_LANES; i++) {
            int64_t row = of.row + (lane + i) * job->step;
            int64_t frames = plait_min(of.frames, job->source.frames - row);
            if (slices[i] == copies[i] && frames > 0)
                memcpy(job->narrow + row * columns, copies[i],
                       (size_t)(frames * columns) * sizeof(float));
        }
    }
}
