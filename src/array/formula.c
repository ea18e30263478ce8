/* The table of functions and operators, and writing a checked formula as kernel statements. */
#include "array/formula.h"

#include "base/error.h"
#include "base/number.h"

/* clang-format off */
#define BOTH(pattern) pattern, pattern
#define COMPARISON(mark) BOTH("$0 " #mark " $1"), "are_ordered_$T($0, $1) && $0 " #mark " $1"
#define ORDER(mark) {#mark, 2, 1, GIVES_BOOL, {COMPARISON(mark)}}
#define ROUNDING(name) {#name, 1, .patterns = {BOTH("$0"), #name "($0)"}}

const plait_function plait_functions[] = {
    {"+", 2, 6, .patterns = {"$0 || $1", BOTH("$0 + $1"), "{$0.re + $1.re, $0.im + $1.im}"}},
    {"-", 2, 6, .patterns = {NULL, BOTH("$0 - $1"), "{$0.re - $1.re, $0.im - $1.im}"}},
    {"*", 2, 7, .patterns = {"$0 && $1", BOTH("$0 * $1"), "multiply_$T($0, $1)"}},
    {"/", 2, 7, .patterns = {NULL, NULL, BOTH("divide_$T($0, $1)")}},
    {"//", 2, 7, .patterns = {NULL, BOTH("floor_divide_$T($0, $1)")}},
    {"%", 2, 7, .patterns = {NULL, BOTH("modulo_$T($0, $1)")}},
    {"**", 2, 9, .patterns = {NULL, NULL, "pow_$T($0, $1)"}},
    {"-", 1, .patterns = {NULL, "-$0", "flip_$T($0, -1)", "negate_$T($0)"}},
    {"~", 1, .patterns = {"!$0", "~$0"}},
    {"|", 2, 2, .patterns = {"$0 || $1", "$0 | $1"}},
    {"^", 2, 3, .patterns = {"$0 != $1", "$0 ^ $1"}},
    {"&", 2, 4, .patterns = {"$0 && $1", "$0 & $1"}},
    {"<<", 2, 5, .patterns = {NULL, "shift_left_$T($0, $1)"}},
    {">>", 2, 5, .patterns = {NULL, "shift_right_$T($0, $1)"}},
    {"==", 2, 1, GIVES_BOOL, {COMPARISON(==), "are_equal_$T($0, $1)"}},
    {"!=", 2, 1, GIVES_BOOL, {BOTH("$0 != $1"), "!are_ordered_$T($0, $1) || $0 != $1",
                              "!are_equal_$T($0, $1)"}},
    ORDER(<), ORDER(<=), ORDER(>), ORDER(>=),
    {"minimum", 2, .patterns = {BOTH("min($0, $1)"), "least_$T($0, $1)"}},
    {"maximum", 2, .patterns = {BOTH("max($0, $1)"), "most_$T($0, $1)"}},
    {"fma", 3, .patterns = {NULL, NULL, "fma($0, $1, $2)"}},
    {"abs", 1, 0, GIVES_PART, {"$0", BOTH("abs($0)"), "abs_$T($0)"}},
    {"real", 1, 0, GIVES_PART, {"$0", BOTH("$0"), "$0.re"}},
    {"imag", 1, 0, GIVES_PART, {"0", BOTH("0"), "$0.im"}},
    {"conj", 1, .patterns = {"$0", BOTH("$0"), "conjugate_$T($0)"}},
    {"isnan", 1, 0, GIVES_BOOL, {BOTH("false"), BOTH("is_nan_$T($0)")}},
    ROUNDING(floor), ROUNDING(ceil), ROUNDING(rint), ROUNDING(trunc),
    {"sqrt", 1, .patterns = {NULL, NULL, BOTH("sqrt_$T($0)")}},
    {"exp", 1, .patterns = {NULL, NULL, BOTH("exp_$T($0)")}},
    {"log", 1, .patterns = {NULL, NULL, "log_$T($0)"}},
    {"sin", 1, .patterns = {NULL, NULL, "sin_$T($0)"}},
    {"cos", 1, .patterns = {NULL, NULL, "cos_$T($0)"}},
    {"tanh", 1, .patterns = {NULL, NULL, "tanh_$T($0)"}},
    {0},
};
/* clang-format on */

static const plait_function *const multiplication = &plait_functions[2];

plait_status plait_formula_reject(int column, const char *format, ...) {
    char message[PLAIT_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    plait_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "column %d: %s", column, message);
}

int plait_node_arity(const plait_node *node) {
    static const int arities[] = {[NODE_CAST] = 1, [NODE_POWER] = 1, [NODE_WHERE] = 3};
    return node->form == NODE_FUNCTION ? plait_functions[node->detail].arity : arities[node->form];
}

void plait_formula_write_numbers(plait_kernel_text *source, const plait_node *nodes, int count) {
    plait_text_append(&source->text, "struct Numbers {\n    int unused;\n");
    for (int i = 0; i < count; i++)
        if (nodes[i].form == NODE_NUMBER)
            plait_text_format(&source->text, "    %s n%d;\n",
                              plait_kernel_text_type(source, nodes[i].dtype), i);
    plait_text_append(&source->text, "};\n");
}

/* Emits a function or operator, from its pattern for the operands' kind, as a new variable of
 * `dtype`. An integer result is cast to its stored type, so that narrow types wrap. */
static plait_term apply(plait_kernel_text *source, const plait_function *function,
                        plait_dtype dtype, const plait_term *operands) {
    plait_dtype work = operands[0].dtype;
    const char *const words[] = {"$0", operands[0].name, "$1", operands[1].name,
                                 "$2", operands[2].name, "$T", plait_kernel_text_type(source, work),
                                 NULL};
    plait_text value = {0};
    plait_kernel_text_expand(&value, function->patterns[plait_kind_of(work) - KIND_BOOL], words);
    const char *wrap =
        plait_kind_of(dtype) == KIND_INTEGER ? plait_number_type_of(dtype)->stored : NULL;
    plait_term result =
        wrap ? plait_kernel_text_define(source, dtype, "%s(%s)", wrap, plait_text_string(&value))
             : plait_kernel_text_define(source, dtype, "%s", plait_text_string(&value));
    source->text.failed |= value.failed;
    plait_text_release(&value);
    return result;
}

static plait_term multiply(plait_kernel_text *source, plait_term a, plait_term b) {
    return apply(source, multiplication, a.dtype, (plait_term[3]){a, b});
}

static plait_term power(plait_kernel_text *source, plait_term base, int exponent) {
    if (exponent == 0)
        return plait_kernel_text_convert(source, plait_kernel_text_define(source, PLAIT_INT32, "1"),
                                         base.dtype, false);
    if (exponent == 1)
        return base;
    plait_term root = power(source, base, exponent / 2), square = multiply(source, root, root);
    return exponent % 2 ? multiply(source, square, base) : square;
}

/* Emits the statements for one node, and returns the variable that holds its value. `terms` has
 * those of the earlier nodes, which are first converted to this one's working type. */
static plait_term write_node(plait_kernel_text *source, const plait_node *node, int index,
                             const plait_term *terms) {
    if (node->form == NODE_ARRAY)
        return plait_kernel_text_define(source, node->dtype, "values.x%d", node->detail);
    if (node->form == NODE_NUMBER)
        return plait_kernel_text_define(source, node->dtype, "numbers.n%d", index);
    if (node->form == NODE_CAST)
        return plait_kernel_text_convert(source, terms[node->operands[0]], node->dtype, true);
    plait_term operands[3] = {0};
    for (int i = 0; i < plait_node_arity(node); i++)
        operands[i] = plait_kernel_text_convert(
            source, terms[node->operands[i]],
            node->form == NODE_WHERE && i == 0 ? PLAIT_BOOL : node->work, false);
    if (node->form == NODE_WHERE)
        return plait_kernel_text_define(source, node->dtype, "%s ? %s : %s", operands[0].name,
                                        operands[1].name, operands[2].name);
    return node->form == NODE_POWER
               ? power(source, operands[0], node->detail)
               : apply(source, &plait_functions[node->detail], node->dtype, operands);
}

plait_term plait_formula_write(plait_kernel_text *source, const plait_node *nodes, int count) {
    plait_term terms[PLAIT_FORMULA_MOST_NODES] = {0};
    for (int i = 0; i < count; i++)
        terms[i] = write_node(source, &nodes[i], i, terms);
    return terms[count - 1];
}
