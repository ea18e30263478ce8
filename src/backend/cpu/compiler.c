/* Compiling a kernel's C with the system's compiler. */
#include "backend/cpu/cpu.h"

#include "base/draft.h"
#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/path.h"
#include "base/process.h"
#include "base/temporary.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_WORDS = 64,
    LARGEST_BINARY = 256 << 20
};

static const char options[] = "-std=gnu11 -O3 -w -shared -fPIC -ffp-contract=off -fno-math-errno "
                              "-fno-trapping-math -fno-strict-aliasing";

static const char *const isa_options[] = {
    [PLAIT_ISA_BASELINE] = "",
    [PLAIT_ISA_NEON] = "",
    [PLAIT_ISA_AVX2] = "-mavx2 -mfma",
    [PLAIT_ISA_AVX512] = "-mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma",
};

void plait_cpu_identify_compiler(plait_device_facts *facts) {
    const char *chosen = plait_environment("PLAIT_CC");
    snprintf(facts->compiler, sizeof facts->compiler, "%s %s %s", plait_isa_name(facts->isa),
             options, chosen ? chosen : "");
}

typedef struct job {
    plait_isa isa;
    plait_text folder, source, library;
    plait_text log;
} job;

/* As in a makefile, `compiler` may be several words, such as "ccache gcc". */
static plait_status run_compiler(job *work, const char *compiler) {
    plait_text command = {0};
    plait_text_format(&command, "%s %s %s", compiler, options, isa_options[work->isa]);
    PLAIT_TRY(plait_text_status(&command));
    const char *const files[] = {work->source.data, "-o", work->library.data, "-lm", NULL};
    const char *words[MAX_WORDS + PLAIT_COUNT(files)];
    char *rest = NULL;
    size_t count = 0;
    while (count < MAX_WORDS && (words[count] = strtok_r(count ? NULL : command.data, " ", &rest)))
        count++;
    memcpy(words + count, files, sizeof files);
    int result = 0;
    plait_status status =
        count < MAX_WORDS
            ? plait_process_run(words, &work->log, &result)
            : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the compiler '%s' has too many words", compiler);
    plait_text_release(&command);
    if (status == PLAIT_OK && (result != 0 || !plait_path_exists(work->library.data)))
        return plait_fail_to_compile(compiler, result, plait_text_string(&work->log));
    return status;
}

static plait_status run_first_compiler(job *work) {
    const char *chosen = plait_environment("PLAIT_CC");
    const char *const usual[] = {plait_environment("CC"), "cc", "gcc", "clang"};
    plait_status status = chosen ? run_compiler(work, chosen) : PLAIT_ERROR_NOT_FOUND;
    for (size_t i = 0; i < PLAIT_COUNT(usual) && !chosen && status == PLAIT_ERROR_NOT_FOUND; i++)
        if (usual[i])
            status = run_compiler(work, usual[i]);
    if (status != PLAIT_ERROR_NOT_FOUND)
        return status;
    return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                      "kernels on the CPU need a C compiler, and %s was not found: install GCC or "
                      "Clang, or set PLAIT_CC to the path of one",
                      chosen ? chosen : "cc, gcc or clang");
}

static plait_status compile(job *work, const plait_text *text, plait_text *binary) {
    PLAIT_TRY(plait_temporary_folder_create(&work->folder));
    plait_text_format(&work->source, "%s/kernel.c", work->folder.data);
    plait_text_format(&work->library, "%s/kernel.so", work->folder.data);
    PLAIT_TRY(plait_text_status(&work->source));
    PLAIT_TRY(plait_text_status(&work->library));
    PLAIT_TRY(plait_draft_save(work->source.data, text->data, text->length));
    PLAIT_TRY(run_first_compiler(work));
    return plait_file_load(work->library.data, LARGEST_BINARY, binary);
}

plait_status plait_cpu_compile(void *context, const plait_text *text, plait_text *binary) {
    const plait_cpu *cpu = context;
    job work = {.isa = cpu->facts->isa};
    plait_status status = compile(&work, text, binary);
    plait_text_release(&work.log);
    plait_text_release(&work.library);
    plait_text_release(&work.source);
    plait_temporary_folder_release(&work.folder);
    return status;
}
