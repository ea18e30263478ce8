#include "backend/cuda/compiler.h"

#include "backend/cuda/api.h"
#include "base/hash.h"
#include "base/integer.h"
#include "base/library.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Each wheel has its own folder until CUDA 12, and from 13 on they share one. */
#define WHEEL "/lib/python3*/*-packages/nvidia/{cuda_nvrtc,cublas,cu[0-9]*}/lib"

const char *const plait_cuda_folders[] = {
    "$CUDA_HOME/lib{64,}", "$CUDA_PATH/lib{64,}",
    "$CONDA_PREFIX/lib",   "/usr/local/cuda*/lib{64,}",
    "/opt/cuda/lib64",     "$VIRTUAL_ENV" WHEEL,
    "$CONDA_PREFIX" WHEEL, "$HOME/.local" WHEEL,
    "/usr{,/local}" WHEEL, NULL,
};

const char *const plait_rocm_folders[] = {"$ROCM_PATH/lib", "$CONDA_PREFIX/lib", "/opt/rocm*/lib",
                                          NULL};

typedef struct vendor {
    const char *name, *variable, *companions;
    const char *const *folders, *const *symbols;
    const char *architecture_option, *strict_option;
    struct {
        int major;
        const char *files[4], *remedy; /* the files of this version and the older ones */
    } versions[3];
} vendor;

static const vendor nvrtc = {
    .name = "NVRTC",
    .variable = "PLAIT_NVRTC_LIBRARY",
    .companions = "libnvrtc-builtins.so.*",
    .folders = plait_cuda_folders,
    .symbols = (const char *const[]){PLAIT_CUDA_COMPILER(PLAIT_CUDA_NAME) NULL},
    .architecture_option = "--gpu-architecture=",
    .strict_option = "--fmad=false",
    .versions = {{13,
                  {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"},
                  "install the CUDA toolkit or run `pip install nvidia-cuda-nvrtc`"},
                 {12,
                  {"libnvrtc.so.12", "libnvrtc.so.11.2"},
                  "install the CUDA 12 toolkit or run `pip install nvidia-cuda-nvrtc-cu12`"},
                 {0,
                  {"libnvrtc.so.11.2"},
                  "install the CUDA 11 toolkit or run `pip install nvidia-cuda-nvrtc-cu11`"}},
};

static const vendor hiprtc = {
    .name = "hipRTC",
    .variable = "PLAIT_HIPRTC_LIBRARY",
    .folders = plait_rocm_folders,
    .symbols = (const char *const[]){PLAIT_CUDA_COMPILER(PLAIT_HIP_NAME) NULL},
    .architecture_option = "--offload-arch=",
    .strict_option = "-ffp-contract=off",
    .versions = {{7, {"libhiprtc.so.7"}, "install ROCm's hip-runtime-amd"},
                 {0, {"libhiprtc.so.6"}, "install ROCm 6's hip-runtime-amd"}},
};

typedef struct functions {
    PLAIT_CUDA_COMPILER(PLAIT_CUDA_FIELD)
} functions;

static const vendor *vendor_of(const plait_cuda_compiler *compiler) {
    return compiler->target == PLAIT_TARGET_HIP ? &hiprtc : &nvrtc;
}

static plait_library_search search_for(const plait_cuda_compiler *compiler) {
    const vendor *self = vendor_of(compiler);
    int i = 0;
    while (self->versions[i].major > compiler->newest)
        i++;
    return (plait_library_search){.variable = self->variable,
                                  .files = self->versions[i].files,
                                  .folders = self->folders,
                                  .remedy = self->versions[i].remedy,
                                  .companions = self->companions};
}

plait_status plait_cuda_identify_compiler(const plait_cuda_compiler *compiler, char *identity,
                                          size_t size) {
    plait_library_search search = search_for(compiler);
    plait_library_file file;
    PLAIT_TRY(plait_library_find(&search, &file));
    snprintf(identity, size, "%s %s %" PRId64 " %" PRId64 " %s", compiler->architecture,
             vendor_of(compiler)->strict_option, file.size, file.modified,
             plait_digest_format(plait_hash(file.path, strlen(file.path))).text);
    return PLAIT_OK;
}

/* Appends the program's code or its log to `text`, through the two functions for it. */
static plait_status fetch(void *program, int (*get_size)(void *, size_t *),
                          int (*get)(void *, char *), plait_text *text) {
    size_t size = 0;
    int result = get_size(program, &size);
    char *bytes = plait_allocate(size + 1, 1);
    if (!bytes)
        return PLAIT_ERROR_MEMORY;
    if (result == 0 && size > 0)
        result = get(program, bytes);
    plait_text_append_bytes(text, bytes, size);
    plait_free(bytes);
    if (result != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DEVICE, "the compiler withholds its output (error %d)",
                          result);
    return plait_text_status(text);
}

static plait_status fail_for_memory(const vendor *self) {
    return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory in %s", self->name);
}

/* Compiles an NVRTC or hipRTC program for the device's architecture, with contraction into fma
 * turned off, and appends its code to `binary`. A rejected option is reported as an architecture
 * that this compiler does not know. */
static plait_status compile(const plait_cuda_compiler *compiler, const functions *call,
                            void *program, plait_text *binary) {
    const vendor *self = vendor_of(compiler);
    char architecture[sizeof compiler->architecture + 32];
    snprintf(architecture, sizeof architecture, "%s%s", self->architecture_option,
             compiler->architecture);
    const char *options[] = {architecture, self->strict_option, "-w"};
    int result = call->compile(program, PLAIT_COUNT(options), options);
    if (result == 0)
        return fetch(program, call->code_size, call->code, binary);
    if (result == PLAIT_CUDA_COMPILER_OUT_OF_MEMORY)
        return fail_for_memory(self);
    if (result == PLAIT_CUDA_COMPILER_BAD_OPTION)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "this %s does not know the architecture %s: set %s to one that does",
                          self->name, compiler->architecture, self->variable);
    plait_text log = {0};
    fetch(program, call->log_size, call->log_text, &log);
    plait_status status = plait_fail_to_compile(self->name, result, plait_text_string(&log));
    plait_text_release(&log);
    return status;
}

plait_status plait_cuda_compile(const plait_cuda_compiler *compiler, const plait_text *text,
                                plait_text *binary) {
    const vendor *self = vendor_of(compiler);
    plait_library_search search = search_for(compiler);
    functions call;
    PLAIT_TRY(plait_library_load(&search, self->symbols, &call));
    void *program = NULL;
    int result = call.create(&program, plait_text_string(text), "kernel", 0, NULL, NULL);
    if (result == PLAIT_CUDA_COMPILER_OUT_OF_MEMORY)
        return fail_for_memory(self);
    if (result != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DEVICE, "%s cannot start (error %d)", self->name, result);
    plait_status status = compile(compiler, &call, program, binary);
    call.destroy(&program);
    return status;
}
