/* The names and descriptions of NVIDIA's statuses. */
#include <plait/cuda.h>

#include "backend/cuda/driver.h"
#include "backend/cuda/vocabulary.h"
#include "base/integer.h"

#define ROW(name, code, description) [code] = {#name, description},

typedef struct words {
    const char *name, *description;
} words;

static const words nvrtc[] = {PLAIT_NVRTC_STATUSES(ROW)};
static const words cublas[] = {PLAIT_CUBLAS_STATUSES(ROW)};

static words look_up(const words *table, size_t count, int code) {
    return code >= 0 && (size_t)code < count ? table[code] : (words){0};
}

static words ask_driver(int code) {
    static const char *const names[] = {PLAIT_CUDA_STATUS_FUNCTIONS(PLAIT_CUDA_NAME) NULL};
    struct {
        PLAIT_CUDA_STATUS_FUNCTIONS(PLAIT_CUDA_FIELD)
    } call;
    plait_error earlier = plait_error_save();
    words found = {0};
    if (plait_library_load(plait_cuda_driver_search(), names, &call) == PLAIT_OK) {
        call.name(code, &found.name);
        call.description(code, &found.description);
    }
    plait_error_raise(&earlier);
    return found;
}

static plait_cuda_status complete(int code, const char *library, words found) {
    return (plait_cuda_status){.code = code,
                               .library = library,
                               .name = found.name ? found.name : "unknown",
                               .description = found.description ? found.description : "unknown"};
}

plait_cuda_status plait_cuda_status_describe(plait_cuda_library library, int code) {
    switch (library) {
    case PLAIT_CUDA_LIBRARY_DRIVER:
        return complete(code, "CUDA", ask_driver(code));
    case PLAIT_CUDA_LIBRARY_NVRTC:
        return complete(code, "NVRTC", look_up(nvrtc, PLAIT_COUNT(nvrtc), code));
    case PLAIT_CUDA_LIBRARY_CUBLAS:
        return complete(code, "cuBLAS", look_up(cublas, PLAIT_COUNT(cublas), code));
    }
    return complete(code, "unknown", (words){0});
}
