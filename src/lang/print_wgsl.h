/* Prints the tree in WGSL. Names get the prefixes that print.h describes, and the module defines:
 *
 *   launch                    the launch block
 *   local_id, group_id        the built-in values
 *   zero, one, minus_zero     constants that the device's compiler cannot see through
 *   load_P, store_P, and so   for each pointer P, and likewise for each atomic function
 *   remainder_i32, _u32
 *
 * A narrow integer is an i32. WGSL has no plain access to an atomic, so a variable that takes
 * atomic operations has every integer in it atomic, and its structs are a_NAME and not s_NAME. */
#ifndef PLAIT_LANG_PRINT_WGSL_H
#define PLAIT_LANG_PRINT_WGSL_H

#include "lang/tree.h"

/* As plait_text_format, for a format that has only these blanks:
 *
 *   %s  a string        %V  a plk_variable's name          %E  a plk_expression's value
 *   %d  an int          %T  a plk_type                     %P  a plk_expression as a place
 *                       %A  a plk_type, made atomic
 *                       %F  a plk_type, with its scalars in fours
 */
void plk_wgsl(plait_text *text, const char *format, ...);

/* The name of the function for an atomic operation. */
const char *plk_wgsl_atomic(plk_operation operation);

/* Whether a value of this type is, as a part of `variable`, an atomic or holds any. */
bool plk_wgsl_is_atomic(const plk_variable *variable, const plk_type *type);

/* Whether a buffer or a shared array is declared as an array of vectors of four. WGSL gives memory
 * one type, and a store to one lane may disturb the others, so that is done only if load4 and
 * store4 are its only uses. */
bool plk_wgsl_is_vector_array(const plk_variable *variable);

void plk_wgsl_body(const plait_program *program, plait_text *text);

#endif
