/* Types and expressions in WGSL. */
#include "lang/print_wgsl.h"

#include "lang/print.h"

#include <string.h>

/* Only $0 to $2, $L and $T are used. WGSL evaluates both sides of a choice, which is harmless:
 * nothing traps, and a load from outside an array is allowed. */
static const plk_spellings spellings = {
    [OP_NOT_EQUAL] = "!($0 == $1)", /* wgpu's own is false for a NaN */
    [OP_DIVIDE] = "($0 / $1)",
    [OP_REMAINDER] = "remainder_$T($L)",
    [OP_NEGATE] = "($T() - $0)",
    [OP_SELECT] = "select($2, $1, $0)",
    [OP_CONVERT] = "$T($0)",
    [OP_VECTOR] = "$T($L)",
    [OP_FMA] = "fma($L)",
    [OP_MIN] = "min($L)",
    [OP_MAX] = "max($L)",
    [OP_ABS] = "abs($0)",
    [OP_FLOAT_TO_BITS] = "bitcast<u32>($0)",
    [OP_BITS_TO_FLOAT] = "bitcast<f32>($0)",
    [OP_POPCOUNT] = "countOneBits($0)",
    [OP_LEADING_ZEROS] = "countLeadingZeros($0)",
    [OP_FLOOR] = "floor($0)",
    [OP_CEIL] = "ceil($0)",
    [OP_RINT] = "round($0)",
    [OP_TRUNC] = "trunc($0)",
    [OP_SQRT] = "sqrt($0)",
    [OP_EXP] = "exp($0)",
    [OP_LOG] = "log($0)",
    [OP_SIN] = "sin($0)",
    [OP_COS] = "cos($0)",
    [OP_TANH] = "tanh($0)",
    [OP_POW] = "pow_f32($L)",
    [OP_LOCAL_ID] = "i32(local_id[$0])",
    [OP_GROUP_ID] = "i32(launch.first_group[$0] + group_id[$0])",
    [OP_GROUP_COUNT] = "i32(launch.group_count[$0])",
    [OP_SUBGROUP_ADD] = "subgroupAdd($0)",
    [OP_SUBGROUP_MIN] = "subgroupMin($0)",
    [OP_SUBGROUP_MAX] = "subgroupMax($0)",
    [OP_SUBGROUP_SHUFFLE] = "subgroupShuffle($L)",
    [OP_SUBGROUP_SHUFFLE_XOR] = "subgroupShuffleXor($L)",
    [OP_SUBGROUP_ANY] = "subgroupAny($0)",
};

/* WGSL lets a compiler fuse and reorder sums and products, and has no switch against it. Writing
 * each as an fma with an opaque `one` or `minus_zero` leaves it nothing to fuse, rounds the same,
 * and costs a GPU no more. */
static const plk_spellings float_spellings = {
    [OP_ADD] = "fma($0, one, $1)",
    [OP_SUBTRACT] = "fma($1, -one, $0)",
    [OP_MULTIPLY] = "fma($0, $1, minus_zero)",
    [OP_NEGATE] = "(-$0)",
    [OP_MIN] = "min_f32($L)",
    [OP_MAX] = "max_f32($L)",
};

static const char *spelling(const plk_expression *node) {
    const plk_type *type = node->type;
    if (type->kind == TYPE_NARROW && plait_dtype_is_signed(type->dtype))
        return type->size == 1 ? "extractBits($0, 0u, 8u)" : "extractBits($0, 0u, 16u)";
    if (type->kind == TYPE_NARROW)
        return type->size == 1 ? "($0 & 255i)" : "($0 & 65535i)";
    if (type == &plk_float && float_spellings[node->operation])
        return float_spellings[node->operation];
    return (spellings[node->operation] ? spellings : plk_common_spellings)[node->operation];
}

const char *plk_wgsl_atomic(plk_operation operation) {
    static const char *const names[] = {"atomicAdd", "atomicMin", "atomicMax",     "atomicAnd",
                                        "atomicOr",  "atomicXor", "atomicExchange"};
    return names[operation - OP_ATOMIC_ADD];
}

bool plk_wgsl_is_atomic(const plk_variable *variable, const plk_type *type) {
    return variable && variable->atomic && type != &plk_float;
}

bool plk_wgsl_is_vector_array(const plk_variable *variable) {
    const plk_type *row = variable->type;
    if (variable->uses == 0 || variable->vector_uses < variable->uses)
        return false;
    while (row->element->kind == TYPE_ARRAY)
        row = row->element;
    return row->element->kind != TYPE_NARROW && row->element->kind != TYPE_STRUCT &&
           row->count % 4 == 0;
}

static void print_type_in_fours(plait_text *text, const plk_type *type) {
    if (type->kind == TYPE_ARRAY)
        plk_wgsl(text, "array<%F, %d>", type->element,
                 type->count / (type->element->kind == TYPE_ARRAY ? 1 : 4));
    else
        plk_wgsl(text, "vec4<%T>", type);
}

/* Prints a type's name in WGSL, where narrow integers are i32. With `atomic`, it prints the variant
 * whose integers are atomic; floats stay plain. */
static void print_type(plait_text *text, const plk_type *type, bool atomic) {
    static const char *const scalars[] = {[TYPE_BOOL] = "bool",
                                          [TYPE_INT] = "i32",
                                          [TYPE_UINT] = "u32",
                                          [TYPE_FLOAT] = "f32",
                                          [TYPE_NARROW] = "i32"};
    if (type->kind == TYPE_STRUCT)
        plk_wgsl(text, atomic ? "a_%s" : "s_%s", type->name);
    else if (type->kind == TYPE_ARRAY)
        plk_wgsl(text, atomic ? "array<%A, %d>" : "array<%T, %d>", type->element, type->count);
    else if (type->kind == TYPE_VECTOR)
        plk_wgsl(text, "vec%d<%T>", type->count, type->element);
    else
        plk_wgsl(text, atomic && type != &plk_float ? "atomic<%s>" : "%s", scalars[type->kind]);
}

/* A float is printed as its bits, which WGSL cannot round, and is mixed with `zero` so that it is
 * not a constant: those may not be infinite, and arithmetic on them follows other rules. */
static void print_constant(plait_text *text, const plk_type *type, plk_value value) {
    if (type == &plk_float)
        plait_text_format(text, "bitcast<f32>(0x%08Xu ^ zero)", value.bits);
    else if (type == &plk_bool)
        plait_text_append(text, value.bits ? "true" : "false");
    else if (type == &plk_uint)
        plait_text_format(text, "%uu", value.bits);
    else
        plait_text_format(text, value.integer < 0 ? "i32(%d)" : "%di", value.integer);
}

static void print_operation(plait_text *text, const plk_expression *node) {
    for (const char *pattern = spelling(node); *pattern; pattern++) {
        if (*pattern != '$')
            plait_text_append_bytes(text, pattern, 1);
        else if (*++pattern == 'T')
            plk_wgsl(text, "%T", node->type);
        else if (*pattern != 'L')
            plk_wgsl(text, "%E", node->operands[*pattern - '0']);
        else
            for (int i = 0; i < node->count; i++)
                plk_wgsl(text, i > 0 ? ", %E" : "%E", node->operands[i]);
    }
}

static void print_place(plait_text *text, const plk_expression *node) {
    const plk_expression *whole = node->operands[0];
    if (node->kind == EXPRESSION_VARIABLE)
        plk_wgsl(text, node->variable->storage == STORAGE_LAUNCH ? "launch.%V" : "%V",
                 node->variable);
    else if (node->kind == EXPRESSION_INDEX)
        plk_wgsl(text, "%P[%E]", whole, node->operands[1]);
    else
        plk_wgsl(text, whole->type->kind == TYPE_STRUCT ? "%P.f_%s" : "%P.%s", whole,
                 node->field->name);
}

static void print_value(plait_text *text, const plk_expression *node) {
    if (node->kind == EXPRESSION_CONSTANT)
        print_constant(text, node->type, node->value);
    else if (node->kind == EXPRESSION_OPERATION)
        print_operation(text, node);
    else if (node->variable->storage == STORAGE_BUFFER)
        plk_wgsl(text, "load_%V(%E)", node->variable, node->operands[1]);
    else
        plk_wgsl(text, plk_wgsl_is_atomic(node->variable, node->type) ? "atomicLoad(&%P)" : "%P",
                 node);
}

/* Prints `subject` for the blank `letter` in a format of plk_wgsl. print_wgsl.h lists the
 * blanks. */
static void print_blank(plait_text *text, char letter, const void *subject) {
    const plk_variable *variable = subject;
    if (letter == 's')
        plait_text_append(text, subject);
    else if (letter == 'V')
        plait_text_format(text, "v%d_%s", variable->number, variable->name);
    else if (letter == 'E')
        print_value(text, subject);
    else if (letter == 'P')
        print_place(text, subject);
    else if (letter == 'F')
        print_type_in_fours(text, subject);
    else
        print_type(text, subject, letter == 'A');
}

void plk_wgsl(plait_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *blank; (blank = strchr(format, '%')); format = blank + 2) {
        plait_text_append_bytes(text, format, (size_t)(blank - format));
        if (blank[1] == 'd')
            plait_text_format(text, "%d", va_arg(arguments, int));
        else
            print_blank(text, blank[1], va_arg(arguments, const void *));
    }
    plait_text_append(text, format);
    va_end(arguments);
}
