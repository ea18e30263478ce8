/* NVRTC and hipRTC. Neither needs a device, and neither is loaded before there is work for it. */
#ifndef PLAIT_BACKEND_CUDA_COMPILER_H
#define PLAIT_BACKEND_CUDA_COMPILER_H

#include "backend/backend.h"

typedef struct plait_cuda_compiler {
    plait_target target;
    char architecture[256]; /* "sm_90", "gfx942" */
    int newest;             /* the highest major version whose code the driver and device can run */
} plait_cuda_compiler;

/* Where CUDA's and ROCm's libraries may be, as a plait_library_search takes them. */
extern const char *const plait_cuda_folders[];
extern const char *const plait_rocm_folders[];

/* Writes a text that identifies the compiler and its options, for the disk cache's key. A compiler
 * that is not installed is PLAIT_ERROR_UNAVAILABLE. */
plait_status plait_cuda_identify_compiler(const plait_cuda_compiler *compiler, char *identity,
                                          size_t size);

/* Appends machine code to `binary`. */
plait_status plait_cuda_compile(const plait_cuda_compiler *compiler, const plait_text *text,
                                plait_text *binary);

#endif
