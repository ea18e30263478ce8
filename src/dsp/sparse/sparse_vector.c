#include "dsp/sparse/sparse.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

enum {
    TILE_FRAMES = PLAIT_REGISTERS / 2 / PLAIT_STRIP_VECTORS
};

/* Computes one strip of output columns for `frames` frames, with the sums in registers. A block of
 * the matrix is one input column's weights for the strip. The strip's column of `sources` holds the
 * number of its blocks, and then the input column of each: see sparse.h. */
PLAIT_INLINE void multiply_tile(const plait_routine_job *job, int64_t first, int frames,
                                int64_t strip) {
    const plait_sparse_params *params = job->params;
    int64_t pitch = params->pitch, strips = params->width / PLAIT_STRIP;
    const float *input = (const float *)job->data[0] + first * pitch;
    float *output = (float *)job->data[1] + first * pitch + strip * PLAIT_STRIP;
    const int32_t *sources = (const int32_t *)job->data[2] + strip;
    const float *weights = (const float *)job->data[3] + strip * PLAIT_STRIP;

    vfloat sums[TILE_FRAMES][PLAIT_STRIP_VECTORS] = {0};
    for (int64_t block = 0; block < sources[0]; block++, weights += pitch) {
        const float *source = input + sources[(block + 1) * strips];
        PLAIT_UNROLL
        for (int frame = 0; frame < frames; frame++) {
            PLAIT_UNROLL
            for (int64_t i = 0; i < PLAIT_STRIP_VECTORS; i++)
                sums[frame][i] = vfma(vsplat(source[frame * pitch]),
                                      vload(weights + i * PLAIT_LANES), sums[frame][i]);
        }
    }
    PLAIT_UNROLL
    for (int frame = 0; frame < frames; frame++) {
        PLAIT_UNROLL
        for (int64_t i = 0; i < PLAIT_STRIP_VECTORS; i++)
            vstore(output + frame * pitch + i * PLAIT_LANES, vflush(sums[frame][i]));
    }
}

void PLAIT_VECTOR_NAME(plait_multiply_sparse)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_sparse_params *params = job->params;
    int64_t frame = index * PLAIT_SPARSE_TASK_FRAMES, strips = params->width / PLAIT_STRIP;
    int64_t stop = plait_min(frame + PLAIT_SPARSE_TASK_FRAMES, params->frames);
    for (; frame + TILE_FRAMES <= stop; frame += TILE_FRAMES)
        for (int64_t strip = 0; strip < strips; strip++)
            multiply_tile(job, frame, TILE_FRAMES, strip);
    for (; frame < stop; frame++)
        for (int64_t strip = 0; strip < strips; strip++)
            multiply_tile(job, frame, 1, strip);
}
