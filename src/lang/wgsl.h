/* WGSL's entry point, which takes bindings in place of parameters.
 *
 * Binding 0 of group 0 is the launch block, as read-only storage. After it come the windows of each
 * pointer in turn, all writable: consecutive parts of one buffer, of which the first is the
 * pointer's base. A pointer has more than one only if its span is too large for a binding. */
#ifndef PLAIT_LANG_WGSL_H
#define PLAIT_LANG_WGSL_H

#include "lang/lang.h"

/* All zero is one window for each pointer, which is what plait_program_emit gives. */
typedef struct plait_wgsl_windows {
    uint32_t extra[PLAIT_MAX_POINTERS]; /* how many each pointer has after its first */
    uint32_t bytes;                     /* of any but a pointer's last; a multiple of 4 */
} plait_wgsl_windows;

plait_status plait_program_emit_wgsl(const plait_program *program,
                                     const plait_wgsl_windows *windows, plait_text *text);

#endif
