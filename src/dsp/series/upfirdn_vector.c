#include "dsp/series/upfirdn_vector.h"

#include "dsp/series/lanes_vector.h"

static vdouble convolve(const plait_upfirdn_shape *shape, int64_t tap, const vdouble *newest) {
    vdouble sums[4] = {0};
    int64_t age = 0;
    for (; tap + 3 * shape->up < shape->length; tap += 4 * shape->up, age += 4) {
        PLAIT_UNROLL
        for (int i = 0; i < 4; i++)
            sums[i] += shape->taps[tap + i * shape->up] * newest[-age - i];
    }
    for (; tap < shape->length; tap += shape->up, age++)
        sums[0] += shape->taps[tap] * newest[-age];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void PLAIT_VECTOR_NAME(plait_upfirdn_run)(void *context, int64_t index) {
    (void)index;
    const plait_batch *batch = context;
    const plait_upfirdn_shape *shape = batch->shape;
    vdouble *input = batch->scratch, *output = input + shape->inputs;
    plait_lanes_load(&batch->input, shape->origin, shape->inputs, input);
    const int64_t up = shape->up, frames = shape->down / up, phases = shape->down % up;
    int64_t newest = shape->first / up - shape->origin, phase = shape->first % up;
    for (int64_t i = 0; i < shape->outputs; i++) {
        output[i] = convolve(shape, phase, &input[newest]);
        bool wraps = phase + phases >= up;
        newest += frames + wraps;
        phase += wraps ? phases - up : phases;
    }
    plait_lanes_store(&batch->output, 0, shape->outputs, output);
}
