/* A mock of NVRTC and hipRTC. Like them, it fuses multiplies and adds unless it is told not to. */
#include "mock.h"

#include "backend/cuda/api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OUT_OF_MEMORY = 1,
    COMPILATION = 6,
    LOG_BYTES = 4096
};

typedef struct program {
    char source_path[32], library_path[40];
    char log[LOG_BYTES];
} program;

static int destroy(void **handle) {
    program *self = *handle;
    unlink(self->source_path);
    unlink(self->library_path);
    free(self);
    return 0;
}

static int create(void **handle, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names) {
    (void)name, (void)header_count, (void)headers, (void)header_names;
    program *self = *handle = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY;
    snprintf(self->source_path, sizeof self->source_path, "/tmp/plait-mock-XXXXXX");
    int file = mkstemp(self->source_path);
    snprintf(self->library_path, sizeof self->library_path, "%s.so", self->source_path);
    dprintf(file, "#include \"%s\"\n%s\nEXPORT_KERNEL(plait_entry)\n", MOCK_KERNEL_HEADER, source);
    return close(file) == 0 ? 0 : destroy(handle) + OUT_OF_MEMORY;
}

static int compile(void *handle, int option_count, const char *const *options) {
    program *self = handle;
    const char *contract = "fast";
    int lanes = 32;
    for (int i = 0; i < option_count; i++) {
        if (strcmp(options[i], "--fmad=false") == 0 || strcmp(options[i], "-ffp-contract=off") == 0)
            contract = "off";
        if (strstr(options[i], "=gfx9"))
            lanes = 64;
    }
    char command[1024];
    snprintf(command, sizeof command,
             "'%s' -x c++ -std=c++17 -O2 -march=native -fno-strict-aliasing -fno-math-errno "
             "-fno-exceptions -w -shared -nostdlib -fPIC -fvisibility=hidden -DLANES=%d "
             "-ffp-contract=%s $PLAIT_MOCK_FLAGS %s -o %s -lm -lc 2>&1",
             MOCK_CXX, lanes, contract, self->source_path, self->library_path);
    FILE *output = popen(command, "re"); /* NOLINT(cert-env33-c): the shell splits the flags */
    if (!output)
        return OUT_OF_MEMORY;
    self->log[fread(self->log, 1, LOG_BYTES - 1, output)] = '\0';
    return pclose(output) == 0 ? 0 : COMPILATION;
}

static int log_size(void *handle, size_t *size) {
    *size = strlen(((program *)handle)->log) + 1;
    return 0;
}

static int log_text(void *handle, char *text) {
    const program *self = handle;
    memcpy(text, self->log, strlen(self->log) + 1);
    return 0;
}

static int code_size(void *handle, size_t *size) {
    struct stat facts;
    if (stat(((program *)handle)->library_path, &facts) != 0)
        return COMPILATION;
    *size = sizeof(mock_module_header) + (size_t)facts.st_size;
    return 0;
}

static int code(void *handle, char *bytes) {
    size_t size = 0;
    FILE *file = code_size(handle, &size) ? NULL : fopen(((program *)handle)->library_path, "re");
    if (!file)
        return COMPILATION;
    mock_module_header header = {MOCK_MAGIC, 0};
    header.library_bytes = fread(bytes + sizeof header, 1, size - sizeof header, file);
    memcpy(bytes, &header, sizeof header);
    return fclose(file) == 0 ? 0 : COMPILATION;
}

PLAIT_CUDA_COMPILER(EXPORT_FOR_BOTH)
