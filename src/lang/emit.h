/* One emitter for each dialect. The caller checks the text for a lack of memory. */
#ifndef PLAIT_LANG_EMIT_H
#define PLAIT_LANG_EMIT_H

#include "lang/tree.h"

typedef plait_status plk_emitter(const plait_program *program, plait_text *text);

plk_emitter plk_emit_c, plk_emit_cuda, plk_emit_hip, plk_emit_opencl, plk_emit_opencl_nvidia,
    plk_emit_wgsl;

#endif
