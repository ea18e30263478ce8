/* The entry points of lang.h. Constants are read, folded and printed in the strict floating-point
 * mode. */
#include "lang/parser.h"
#include "lang/tree.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/memory.h"

static plait_status parse(const plait_program_request *request, plait_text *kernel_names,
                          plait_program *program) {
    int size = request->subgroup_size;
    if (size < 1 || size > PLK_MAX_GROUP_ITEMS || (size & (size - 1)) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a subgroup cannot have %d items", size);
    program->subgroup_size = size;
    plk_parser parser = {.request = request, .program = program, .kernel_names = kernel_names};
    plait_float_mode previous = plait_float_mode_set(plait_float_mode_strict());
    plait_status status = plk_run(&parser, plk_parse_source);
    plait_float_mode_set(previous);
    return status;
}

plait_status plait_program_create(const plait_program_request *request, plait_program **program) {
    *program = plait_allocate(1, sizeof **program);
    plait_status status = *program ? parse(request, NULL, *program) : PLAIT_ERROR_MEMORY;
    if (status != PLAIT_OK) {
        plait_program_release(*program);
        *program = NULL;
    }
    return status;
}

void plait_program_release(plait_program *program) {
    if (program)
        plk_release_memory(program);
    plait_free(program);
}

const plait_signature *plait_program_signature(const plait_program *program) {
    return &program->signature;
}

plait_status plait_program_emit(const plait_program *program, plait_dialect dialect,
                                plait_text *text) {
    static plk_emitter *const emitters[] = {
        [PLAIT_DIALECT_C] = plk_emit_c,
        [PLAIT_DIALECT_CUDA] = plk_emit_cuda,
        [PLAIT_DIALECT_HIP] = plk_emit_hip,
        [PLAIT_DIALECT_OPENCL] = plk_emit_opencl,
        [PLAIT_DIALECT_OPENCL_NVIDIA] = plk_emit_opencl_nvidia,
        [PLAIT_DIALECT_WGSL] = plk_emit_wgsl,
    };
    plait_float_mode previous = plait_float_mode_set(plait_float_mode_strict());
    plait_status status = emitters[dialect](program, text);
    plait_float_mode_set(previous);
    return status == PLAIT_OK ? plait_text_status(text) : status;
}

plait_status plait_source_list_kernels(const char *source, const char *file_name,
                                       plait_text *text) {
    plait_program_request request = {.source = source, .file_name = file_name, .subgroup_size = 1};
    plait_program program = {0};
    plait_status status = parse(&request, text, &program);
    plk_release_memory(&program);
    return status == PLAIT_OK ? plait_text_status(text) : status;
}
