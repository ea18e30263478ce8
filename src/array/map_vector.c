#include "array/map_vector.h"

#include "array/interpreter.h"
#include "base/float_mode.h"
#include "base/integer.h"

/* One CPU task of a map: decodes `index` into a patch of the last two axes and a position on each
 * earlier axis, finds that patch in every view, and runs the tape over it. */
void PLAIT_VECTOR_NAME(plait_map_patch)(void *context, int64_t index) {
    const plait_map_job *job = context;
    int last = job->views[0]->rank - 1;
    int64_t starts[PLAIT_VIEW_RANK], counts[2] = {1, 1};
    for (int axis = last; axis >= 0; axis--) {
        int64_t extent = job->views[0]->extents[axis];
        int64_t side = axis == last ? job->width : axis == last - 1 ? job->height : 1;
        int64_t patches = plait_divide_up(extent, side);
        starts[axis] = index % patches * side;
        index /= patches;
        if (axis >= last - 1)
            counts[last - axis] = plait_min(side, extent - starts[axis]);
    }

    plait_patch patches[PLAIT_MAX_POINTERS];
    for (int i = 0; i < job->view_count; i++) {
        const plait_view *view = job->views[i];
        int64_t size = (int64_t)plait_dtype_size(view->dtype);
        patches[i] =
            (plait_patch){plait_view_data(view), last > 0 ? view->strides[last - 1] * size : 0,
                          view->strides[last] * size};
        for (int axis = 0; axis <= last; axis++)
            patches[i].data += starts[axis] * view->strides[axis] * size;
    }

    plait_float_mode previous = plait_float_mode_set(plait_float_mode_gradual());
    plait_interpreter interpreter;
    plait_interpreter_start(&interpreter, job->tape, job->numbers);
    plait_interpreter_run(&interpreter, patches, counts[1], counts[0]);
    plait_float_mode_set(previous);
}
