#include "dsp/fft/radix.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/fft/radix.plk.h"
#include "dsp/fft/roots.h"

#include <string.h>

enum {
    LARGEST_EXPONENT = 5,
    LARGEST_PRIME = 7
};

bool plait_radix_suits(int64_t points) {
    for (int factor = 2; factor <= LARGEST_PRIME; factor++)
        while (points % factor == 0)
            points /= factor;
    return points == 1;
}

/* Chooses each pass's radix. The factors of two are spread evenly over the fewest passes, larger
 * radices first, and the odd primes follow. A single point gets one pass of radix 1. */
static void factorise(plait_radix *self) {
    int64_t rest = self->points;
    int twos = 0;
    for (; rest % 2 == 0; rest /= 2)
        twos++;
    for (int64_t left = plait_divide_up(twos, LARGEST_EXPONENT); left > 0; left--) {
        int exponent = (int)plait_divide_up(twos, left);
        self->radices[self->passes++] = 1 << exponent;
        twos -= exponent;
    }
    for (int prime = 3; prime <= LARGEST_PRIME; prime += 2)
        for (; rest % prime == 0; rest /= prime)
            self->radices[self->passes++] = prime;
    if (self->passes == 0)
        self->radices[self->passes++] = 1;
}

static plait_radix_roots find_roots(int radix) {
    plait_radix_roots roots = {0};
    for (int i = 0; i < (radix % 2 ? radix : radix / 2); i++) {
        plait_complex root = plait_root_of_unity(i, radix);
        roots.cosines[i] = (float)root.real;
        roots.sines[i] = (float)root.imaginary;
    }
    return roots;
}

static plait_status make_routine(plait_routine *routine, plait_device *device, plait_task *task,
                                 const char *name, int radix) {
    plait_constant constant = {"RADIX", radix};
    plait_routine_source source = {.task = task,
                                   .text = radix_source,
                                   .file_name = "radix.plk",
                                   .kernel_name = name,
                                   .constants = &constant,
                                   .constant_count = 1};
    return plait_routine_make(routine, device, &source);
}

/* Whether one kernel does both passes, which pays on a GPU, where memory is the limit. That kernel
 * reads rows in pairs, as every transform of an even number of points does. */
static bool joins_passes(const plait_radix *self, const plait_device *device) {
    return plait_device_describe(device)->gpu && self->passes == 2 && self->radices[1] % 2 == 0;
}

static plait_status make_routines(plait_radix *self, plait_device *device) {
    if (joins_passes(self, device)) {
        plait_constant constants[] = {{"RADIX", self->radices[0]}, {"SECOND", self->radices[1]}};
        plait_routine_source source = {.task = NULL,
                                       .text = radix_source,
                                       .file_name = "radix.plk",
                                       .kernel_name = "both_passes",
                                       .constants = constants,
                                       .constant_count = PLAIT_COUNT(constants)};
        self->launches = 1;
        return plait_routine_make(&self->routines[0], device, &source);
    }
    plait_isa isa = plait_routine_isa(device);
    self->launches = self->passes;
    PLAIT_TRY(make_routine(&self->routines[0], device, PLAIT_VECTOR_PICK(plait_radix_first, isa),
                           "first_pass", self->radices[0]));
    for (int pass = 1; pass < self->passes; pass++)
        PLAIT_TRY(make_routine(&self->routines[pass], device,
                               PLAIT_VECTOR_PICK(plait_radix_next, isa), "next_pass",
                               self->radices[pass]));
    return PLAIT_OK;
}

plait_radix plait_radix_factorise(int64_t points) {
    plait_radix radix = {.points = points};
    factorise(&radix);
    for (int pass = 0; pass < radix.passes; pass++)
        radix.inner_roots[pass] = find_roots(radix.radices[pass]);
    return radix;
}

plait_status plait_radix_make(plait_radix *radix, plait_stream *stream, int64_t points) {
    *radix = plait_radix_factorise(points);
    PLAIT_TRY(make_routines(radix, plait_stream_device(stream)));
    return plait_roots_upload(stream, points, points, &radix->roots);
}

void plait_radix_release(plait_radix *radix) {
    plait_buffer_release(radix->roots);
    *radix = (plait_radix){0};
}

/* Makes the first pass's parameters. `reading` selects the input rows that hold a point's real and
 * imaginary parts. For real samples, the imaginary row is put beyond the input's `rows`, and so
 * reads as zero. */
static plait_radix_params make_params(plait_blocks output, const plait_dft_input *input,
                                      int64_t points, plait_dft_reading reading) {
    bool swapped = reading == PLAIT_DFT_SWAPPED, singles = reading == PLAIT_DFT_SINGLES;
    return (plait_radix_params){
        .blocks = (int32_t)output.count,
        .width = output.width,
        .points = (int32_t)points,
        .done = 1,
        .stride = (int32_t)(output.stride * output.pitch),
        .pitch = output.pitch,
        .swapped = swapped,
        .input_stride = (int32_t)(input->blocks.stride * input->blocks.pitch),
        .input_pitch = input->blocks.pitch,
        .rows = (int32_t)input->rows,
        .step = singles ? 1 : 2,
        .real = swapped,
        .imaginary = singles ? (int32_t)input->rows : !swapped,
        .tapered = input->taper.buffer != NULL,
    };
}

/* A kernel must be given every span, so the roots stand in for those that it will not read. */
static plait_routine_call make_call(plait_blocks output, const plait_dft_input *input,
                                    plait_buffer *roots) {
    plait_span table = plait_buffer_span(roots);
    bool tapered = input->taper.buffer;
    return (plait_routine_call){.spans = {output.span, table, input->blocks.span,
                                          tapered ? input->taper : table,
                                          tapered ? input->trends : table}};
}

static plait_status launch(const plait_routine *routine, plait_stream *stream,
                           plait_routine_call call, plait_radix_params params, int radix) {
    params.radix = radix;
    params.butterflies = params.points / radix;
    params.task_butterflies =
        (int32_t)plait_divide_up(PLAIT_RADIX_TASK_VALUES, 2 * (int64_t)radix * params.width);
    int64_t butterflies = (int64_t)params.blocks * params.butterflies;
    call.params = &params;
    call.params_size = sizeof params;
    call.items = butterflies * params.width;
    call.tasks = plait_divide_up(butterflies, params.task_butterflies);
    return plait_routine_launch(routine, stream, &call);
}

plait_status plait_radix_run(const plait_radix *radix, plait_stream *stream, plait_blocks output,
                             const plait_dft_input *input, plait_dft_reading reading) {
    plait_radix_params params = make_params(output, input, radix->points, reading);
    params.passes = radix->passes;
    memcpy(params.radices, radix->radices, sizeof params.radices);
    plait_routine_call call = make_call(output, input, radix->roots);
    for (int pass = 0; pass < radix->launches; pass++) {
        params.roots = radix->inner_roots[pass];
        PLAIT_TRY(launch(&radix->routines[pass], stream, call, params, radix->radices[pass]));
        params.done *= radix->radices[pass];
        call = (plait_routine_call){.spans = {call.spans[0], call.spans[1]}};
    }
    return PLAIT_OK;
}

plait_status plait_multiply_make(plait_routine *routine, plait_device *device) {
    plait_task *task = PLAIT_VECTOR_PICK(plait_radix_multiply, plait_routine_isa(device));
    return make_routine(routine, device, task, "multiply", 1);
}

plait_status plait_multiply_run(const plait_routine *routine, plait_stream *stream,
                                plait_blocks output, const plait_dft_input *input,
                                plait_multiply_pass pass) {
    plait_radix_params params = make_params(output, input, pass.points, pass.reading);
    params.swapped = pass.swap_output;
    return launch(routine, stream, make_call(output, input, pass.factors), params, 1);
}
