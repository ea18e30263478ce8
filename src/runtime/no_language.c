/* Lets the library link until src/lang defines these. */
#include "base/error.h"
#include "lang/lang.h"

__attribute__((weak)) plait_status plait_program_create(const plait_program_request *request,
                                                        plait_program **program) {
    (void)request, (void)program;
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "this build has no kernel language");
}

__attribute__((weak)) void plait_program_release(plait_program *program) {
    (void)program;
}

__attribute__((weak)) const plait_signature *plait_program_signature(const plait_program *program) {
    (void)program;
    return NULL;
}

__attribute__((weak)) plait_status plait_program_emit(const plait_program *program,
                                                      plait_dialect dialect, plait_text *text) {
    (void)program, (void)dialect, (void)text;
    return PLAIT_ERROR_UNSUPPORTED;
}
