/* compile_kernels ARCHITECTURE FILE... compiles every kernel in the files with the real NVRTC (for
 * sm_...) or hipRTC (for gfx...), as the back end would. It needs no device. */
#include "backend/cuda/compiler.h"
#include "base/error.h"
#include "base/file.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static plait_status compile(const plait_cuda_compiler *compiler,
                            const plait_program_request *request) {
    plait_program *program = NULL;
    PLAIT_TRY(plait_program_create(request, &program));
    plait_text text = {0}, binary = {0};
    plait_status status = plait_program_emit(
        program, compiler->target == PLAIT_TARGET_HIP ? PLAIT_DIALECT_HIP : PLAIT_DIALECT_CUDA,
        &text);
    if (status == PLAIT_OK)
        status = plait_cuda_compile(compiler, &text, &binary);
    if (status == PLAIT_OK && strncmp(plait_text_string(&binary), "\177ELF", 4) != 0)
        status = plait_fail(PLAIT_ERROR_KERNEL, "the compiler gave no machine code");
    plait_text_release(&binary);
    plait_text_release(&text);
    plait_program_release(program);
    return status;
}

static int report(const char *path, const char *name, plait_status status) {
    printf("%s %s %s %s\n", status == PLAIT_OK ? "ok" : "FAILED", path, name,
           status == PLAIT_OK ? "" : plait_last_error());
    return status != PLAIT_OK;
}

/* Returns the number of failures. */
static int compile_file(const plait_cuda_compiler *compiler, const char *path, int *compiled) {
    plait_text source = {0}, names = {0};
    plait_status status = plait_file_load(path, INT_MAX, &source);
    plait_program_request request = {
        .source = plait_text_string(&source), .file_name = path, .subgroup_size = 32};
    if (strncmp(compiler->architecture, "gfx9", 4) == 0)
        request.subgroup_size = 64;
    if (status == PLAIT_OK)
        status = plait_source_list_kernels(request.source, path, &names);
    int failures = status == PLAIT_OK ? 0 : report(path, "", status);
    for (char *rest = names.data; rest && *rest; ++*compiled) {
        request.kernel_name = strsep(&rest, "\n");
        failures += report(path, request.kernel_name, compile(compiler, &request));
    }
    plait_text_release(&names);
    plait_text_release(&source);
    return failures;
}

int main(int count, char **arguments) {
    if (count < 3) {
        fprintf(stderr, "usage: compile_kernels ARCHITECTURE FILE...\n");
        return 2;
    }
    plait_cuda_compiler compiler = {
        .target = arguments[1][0] == 'g' ? PLAIT_TARGET_HIP : PLAIT_TARGET_CUDA, .newest = INT_MAX};
    snprintf(compiler.architecture, sizeof compiler.architecture, "%s", arguments[1]);
    int failures = 0, compiled = 0;
    for (int i = 2; i < count; i++)
        failures += compile_file(&compiler, arguments[i], &compiled);
    return failures > 0 || compiled == 0;
}
