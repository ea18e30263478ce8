/* Prints the tree in a language of the C family.
 *
 * Every name from the source gets a prefix (v12_ for a variable, s_ for a struct and f_ for a
 * field), so none can meet a target's keyword, macro or function, or an emitter's own names. */
#ifndef PLAIT_LANG_PRINT_H
#define PLAIT_LANG_PRINT_H

#include "lang/tree.h"

/* How a dialect spells each operation; NULL for the spelling that is common to all. In a pattern:
 *
 *   $0 to $3  an operand                   $L  all the operands, with commas between
 *   $T        the type of the result       $R  the variable that receives an effect's result
 *   $D        x, y or z, for the dimension in operand 0
 *   $E, $S    the type of operand 0: as C has it, and as the stem of a vector's name
 *   $A        "global" or "local", for where operand 0 lies
 *   $P        a new number, counting from 1
 */
typedef const char *plk_spellings[OP_COUNT];

extern const plk_spellings plk_common_spellings;

typedef struct plk_printer {
    const plait_program *program;
    plait_text *text;
    const char *const *spellings;
    bool resumable; /* shared and kept variables lie in `state`, and `return` takes FINISHED */
    int indent;
    const plk_expression *result; /* $R */
    int last_number;              /* of $P */
} plk_printer;

/* Defines REDUCE(add, min or max, type, variable) over SHUFFLE_XOR(value, mask). */
#define PLK_BUTTERFLY_REDUCE                                                                       \
    "#define add(a, b) (a + b)\n"                                                                  \
    "#define REDUCE(combine, type, value) \\\n"                                                    \
    "    for (uint step = SUBGROUP_SIZE / 2; step > 0; step /= 2) { \\\n"                          \
    "        type other = (type)SHUFFLE_XOR((uint)value, step); \\\n"                              \
    "        value = combine(value, other); \\\n"                                                  \
    "    }\n"

/* Names the unsigned types, for the dialects that lack them. */
#define PLK_UNSIGNED_TYPES                                                                         \
    "typedef unsigned int uint;\n"                                                                 \
    "typedef unsigned long ulong;\n"                                                               \
    "typedef unsigned short ushort;\n"                                                             \
    "typedef unsigned char uchar;\n"

void plk_print(plk_printer *printer, const char *format, ...) PLAIT_PRINTF(2, 3);

/* Fails if the kernel needs subgroups of another size than `size`. */
plait_status plk_require_subgroup_size(const plait_program *program, int size);

/* Defines SUBGROUP_SIZE, division, the source's structs and `struct block`. The dialect has
 * already defined INLINE, which starts a function. */
void plk_print_definitions(plk_printer *printer);

/* Prints a type and a name, and `dimension` before the variable's own dimensions. */
void plk_print_declarator(plk_printer *printer, const plk_variable *variable,
                          const char *dimension);

/* Prints `pattern` for each pointer parameter, with
 *
 *   $N  its name                          $E  the type that it points to, with any const
 *   $I  its place among the pointers      $R  `__restrict`, if that is safe across barriers
 *   $F  the index of its span's first value, from `launch`
 */
void plk_print_pointers(plk_printer *printer, const char *pattern);

/* Declares each shared variable after `qualifier`, aligned for load4. */
void plk_print_shared(plk_printer *printer, const char *qualifier);

void plk_print_body(plk_printer *printer);

/* Prints a GPU's entry point from its name on, with the pattern that declares a pointer. */
void plk_print_entry(plk_printer *printer, const char *pointer, const char *shared_qualifier);

#endif
