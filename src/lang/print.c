/* Printing the tree as C, CUDA, HIP or OpenCL C, from tables of spellings. */
#include "lang/print.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Names in capitals, and min_ and max_ for each type, come from the dialect's preamble. */
const plk_spellings plk_common_spellings = {
    [OP_ADD] = "($0 + $1)",
    [OP_SUBTRACT] = "($0 - $1)",
    [OP_MULTIPLY] = "($0 * $1)",
    [OP_DIVIDE] = "divide_$T($L)",
    [OP_REMAINDER] = "remainder_$T($L)",
    [OP_NEGATE] = "(-$0)",
    [OP_BIT_AND] = "($0 & $1)",
    [OP_BIT_OR] = "($0 | $1)",
    [OP_BIT_XOR] = "($0 ^ $1)",
    [OP_BIT_NOT] = "~$0",
    [OP_SHIFT_LEFT] = "($0 << $1)",
    [OP_SHIFT_RIGHT] = "($0 >> $1)",
    [OP_EQUAL] = "($0 == $1)",
    [OP_NOT_EQUAL] = "($0 != $1)",
    [OP_LESS] = "($0 < $1)",
    [OP_LESS_EQUAL] = "($0 <= $1)",
    [OP_GREATER] = "($0 > $1)",
    [OP_GREATER_EQUAL] = "($0 >= $1)",
    [OP_AND] = "($0 && $1)",
    [OP_OR] = "($0 || $1)",
    [OP_NOT] = "!$0",
    [OP_SELECT] = "($0 ? $1 : $2)",
    [OP_CONVERT] = "($T)$0",
    [OP_FMA] = "MATH_$T(fma)($L)",
    [OP_MIN] = "min_$T($L)",
    [OP_MAX] = "max_$T($L)",
    [OP_ABS] = "MATH_$T(fabs)($0)",
    [OP_FLOOR] = "MATH_$T(floor)($0)",
    [OP_CEIL] = "MATH_$T(ceil)($0)",
    [OP_RINT] = "MATH_$T(rint)($0)",
    [OP_TRUNC] = "MATH_$T(trunc)($0)",
    [OP_SQRT] = "MATH_$T(sqrt)($0)",
    [OP_EXP] = "MATH_$T(exp)($0)",
    [OP_LOG] = "MATH_$T(log)($0)",
    [OP_SIN] = "MATH_$T(sin)($0)",
    [OP_COS] = "MATH_$T(cos)($0)",
    [OP_TANH] = "MATH_$T(tanh)($0)",
    [OP_POW] = "MATH_$T(pow)($L)",
    [OP_GROUP_COUNT] = "(int)launch.group_count[$0]",
    [OP_SUBGROUP_ADD] = "$R = $0; REDUCE(add, $T, $R);",
    [OP_SUBGROUP_MIN] = "$R = $0; REDUCE(min, $T, $R);",
    [OP_SUBGROUP_MAX] = "$R = $0; REDUCE(max, $T, $R);",
    [OP_SUBGROUP_SHUFFLE] = "$R = SHUFFLE($L);",
    [OP_SUBGROUP_SHUFFLE_XOR] = "$R = SHUFFLE_XOR($L);",
    [OP_SUBGROUP_ANY] = "$R = ANY($0);",
};

/* An int wraps in the language, but its overflow is undefined in these dialects, so uint is
 * used. */
static const plk_spellings wrapping = {
    [OP_ADD] = "(int)((uint)$0 + (uint)$1)",      [OP_SUBTRACT] = "(int)((uint)$0 - (uint)$1)",
    [OP_MULTIPLY] = "(int)((uint)$0 * (uint)$1)", [OP_NEGATE] = "(int)(0u - (uint)$0)",
    [OP_SHIFT_LEFT] = "(int)((uint)$0 << $1)",
};

static const plk_spellings long_spellings = {
    [OP_ADD] = "(long)((ulong)$0 + (ulong)$1)",
    [OP_SUBTRACT] = "(long)((ulong)$0 - (ulong)$1)",
    [OP_MULTIPLY] = "(long)((ulong)$0 * (ulong)$1)",
    [OP_NEGATE] = "(long)(0ul - (ulong)$0)",
    [OP_SHIFT_LEFT] = "(long)((ulong)$0 << $1)",
};

/* Spellings for operations with 64-bit results, in every dialect. */
static const plk_spellings wide_spellings = {
    [OP_MIN] = "least_$T($L)",
    [OP_MAX] = "most_$T($L)",
    [OP_FLOAT_TO_BITS] = "bits_of_double($0)",
    [OP_BITS_TO_FLOAT] = "double_of_bits($0)",
};

static const char long_definitions[] =
    "#define WIDE(type) \\\n"
    "    INLINE type least_##type(type a, type b) { return a < b || b != b ? a : b; } \\\n"
    "    INLINE type most_##type(type a, type b) { return a > b || b != b ? a : b; }\n"
    "WIDE(long) WIDE(ulong)\n"
    "DIVISION(long, (b == 0) | ((b == -1) & (a == -9223372036854775807l - 1)))\n"
    "DIVISION(ulong, b == 0)\n";

static const char double_definitions[] =
    "WIDE(double)\n"
    "typedef union { ulong bits; double real; } wide_word;\n"
    "INLINE ulong bits_of_double(double a) { wide_word w; w.real = a; return w.bits; }\n"
    "INLINE double double_of_bits(ulong a) { wide_word w; w.bits = a; return w.real; }\n"
    "INLINE double divide_double(double a, double b) { return a / b; }\n";

/* Where C's division is undefined, and traps on x86, the divisor is 1. WGSL has the same rule. */
static const char division[] =
    "#define DIVISION(type, undefined) \\\n"
    "    INLINE type divide_##type(type a, type b) { return a / (undefined ? 1 : b); } \\\n"
    "    INLINE type remainder_##type(type a, type b) { return a % (undefined ? 1 : b); }\n"
    "DIVISION(int, (b == 0) | ((b == -1) & (a == -2147483647 - 1)))\n"
    "DIVISION(uint, b == 0)\n"
    "INLINE float divide_float(float a, float b) { return a / b; }\n";

void plk_print(plk_printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    plait_text_format_list(printer->text, format, arguments);
    va_end(arguments);
}

static void put(plk_printer *printer, const char *string) {
    plait_text_append(printer->text, string);
}

/* Prints a pattern up to its next `$` and returns the letter after that, or NUL at the end. */
static char next_blank(plk_printer *printer, const char **pattern) {
    size_t length = strcspn(*pattern, "$");
    plait_text_append_bytes(printer->text, *pattern, length);
    if ((*pattern)[length] == '\0')
        return '\0';
    *pattern += length + 2;
    return (*pattern)[-1];
}

plait_status plk_require_subgroup_size(const plait_program *program, int size) {
    if (!program->uses_subgroups || program->subgroup_size == size)
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "this target has no subgroups of %d items",
                      program->subgroup_size);
}

/* Prints a type's name; for an array, that of its innermost elements. */
static void print_type(plk_printer *printer, const plk_type *type) {
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    if (type->kind == TYPE_STRUCT)
        put(printer, "struct s_");
    else if (type->dtype == PLAIT_INT8)
        put(printer, "signed ");
    put(printer, type->name);
}

static void print_dimensions(plk_printer *printer, const plk_type *type) {
    for (; type->kind == TYPE_ARRAY; type = type->element)
        plk_print(printer, "[%d]", type->count);
}

static void print_name(plk_printer *printer, const plk_variable *variable) {
    plk_print(printer, "v%d_%s", variable->number, variable->name);
}

void plk_print_declarator(plk_printer *printer, const plk_variable *variable,
                          const char *dimension) {
    print_type(printer, variable->type);
    put(printer, " ");
    print_name(printer, variable);
    put(printer, dimension);
    print_dimensions(printer, variable->type);
}

static void print_struct(plk_printer *printer, const plk_type *type) {
    print_type(printer, type);
    put(printer, " {\n");
    for (const plk_field *field = type->fields; field; field = field->next) {
        put(printer, "    ");
        print_type(printer, field->type);
        plk_print(printer, " f_%s", field->name);
        print_dimensions(printer, field->type);
        put(printer, ";\n");
    }
    put(printer, "};\n");
}

void plk_print_definitions(plk_printer *printer) {
    const plait_program *program = printer->program;
    plk_print(printer, "#define SUBGROUP_SIZE %d\n%s", program->subgroup_size, division);
    put(printer, program->uses_long || program->uses_double ? long_definitions : "");
    put(printer, program->uses_double ? double_definitions : "");
    for (const plk_type *type = program->structs; type; type = type->next)
        print_struct(printer, type);
    put(printer, "struct block {\n    uint first_group[3], group_count[3];\n");
    for (const plk_variable *value = program->parameters; value; value = value->next) {
        plk_variable stored = *value;
        bool pointer = value->storage == STORAGE_BUFFER;
        stored.type = pointer ? &plk_uint : value->type;
        put(printer, "    ");
        plk_print_declarator(printer, &stored, pointer ? "[2]" : "");
        put(printer, ";\n");
    }
    put(printer, "};\n");
}

/* Expands a pattern of plk_print_pointers for one pointer. The last case is $F, which joins the two
 * 32-bit halves of the first index in the launch block. */
static void print_pointer(plk_printer *printer, const char *pattern, const plk_variable *pointer,
                          int place) {
    for (char blank; (blank = next_blank(printer, &pattern));) {
        if (blank == 'N') {
            print_name(printer, pointer);
        } else if (blank == 'E') {
            put(printer, pointer->written ? "" : "const ");
            print_type(printer, pointer->type->element);
        } else if (blank == 'I') {
            plk_print(printer, "%d", place);
        } else if (blank == 'R') {
            /* A compiler may assume that a barrier does not affect a restrict pointer's memory. */
            bool exchanged = pointer->written && printer->program->uses[OP_BARRIER];
            put(printer, exchanged ? "" : "__restrict");
        } else {
            print_pointer(printer, "(launch.$N[0] | (size_t)launch.$N[1] << 16 << 16)", pointer, 0);
        }
    }
}

void plk_print_pointers(plk_printer *printer, const char *pattern) {
    int place = 0;
    for (const plk_variable *value = printer->program->parameters; value; value = value->next)
        if (value->storage == STORAGE_BUFFER)
            print_pointer(printer, pattern, value, place++);
}

void plk_print_shared(plk_printer *printer, const char *qualifier) {
    for (const plk_variable *shared = printer->program->shared; shared; shared = shared->next) {
        plk_print(printer, "    %s", qualifier);
        plk_print_declarator(printer, shared, "");
        put(printer, " __attribute__((aligned(16)));\n");
    }
}

static void print_expression(plk_printer *printer, const plk_expression *node);

static void print_operands(plk_printer *printer, const plk_expression *node) {
    for (int i = 0; i < node->count; i++) {
        put(printer, i > 0 ? ", " : "");
        print_expression(printer, node->operands[i]);
    }
}

static const char *spelling(const plk_printer *printer, const plk_expression *node) {
    plk_operation operation = node->operation;
    if (node->type == &plk_int && !node->bounded && wrapping[operation])
        return wrapping[operation];
    if (node->type == &plk_long && long_spellings[operation])
        return long_spellings[operation];
    if (plk_is_wide(node->type) && wide_spellings[operation])
        return wide_spellings[operation];
    return printer->spellings[operation] ? printer->spellings[operation]
                                         : plk_common_spellings[operation];
}

/* Prints an operation by expanding its spelling in this dialect. print.h lists the `$` blanks. */
static void print_operation(plk_printer *printer, const plk_expression *node) {
    const char *pattern = spelling(printer, node);
    const plk_expression *first = node->operands[0];
    for (char blank; (blank = next_blank(printer, &pattern));) {
        switch (blank) {
        case 'L':
            print_operands(printer, node);
            break;
        case 'T':
            print_type(printer, node->type);
            break;
        case 'R':
            print_expression(printer, printer->result);
            break;
        case 'D':
            plk_print(printer, "%c", 'x' + first->value.integer);
            break;
        case 'E':
            print_type(printer, first->type);
            break;
        case 'S':
            put(printer, first->type->name);
            break;
        case 'A':
            put(printer, first->variable->storage == STORAGE_SHARED ? "local" : "global");
            break;
        case 'P':
            plk_print(printer, "%d", ++printer->last_number);
            break;
        default:
            print_expression(printer, node->operands[blank - '0']);
        }
    }
}

/* Prints a constant so that it reads back exactly: 64-bit values and non-finite floats by their
 * bits, and other floats with nine digits. INT32_MIN has no literal of type int in C. */
static void print_constant(plk_printer *printer, const plk_type *type, plk_value value) {
    if (plk_is_wide(type)) {
        plk_print(printer,
                  type == &plk_double ? "%s_of_bits(0x%" PRIX64 "ul)" : "(%s)0x%" PRIX64 "ul",
                  type->name, value.wide_bits);
    } else if (type == &plk_float && isfinite(value.real)) {
        plk_print(printer, signbit(value.real) ? "(%#.9gf)" : "%#.9gf", (double)value.real);
    } else if (type == &plk_float) {
        plk_expression bits = {.kind = EXPRESSION_CONSTANT, .type = &plk_uint, .value = value};
        plk_expression cast = {.kind = EXPRESSION_OPERATION,
                               .operation = OP_BITS_TO_FLOAT,
                               .type = type,
                               .operands = {&bits}};
        print_expression(printer, &cast);
    } else if (type == &plk_uint) {
        plk_print(printer, "%uu", value.bits);
    } else if (value.integer == INT32_MIN) {
        put(printer, "(-2147483647 - 1)");
    } else {
        plk_print(printer, value.integer < 0 ? "(%d)" : "%d", value.integer);
    }
}

static bool is_kept(const plk_printer *printer, const plk_variable *variable) {
    return printer->resumable && variable->kept;
}

static void print_variable(plk_printer *printer, const plk_variable *variable) {
    bool kept = is_kept(printer, variable);
    if (variable->storage == STORAGE_LAUNCH)
        put(printer, "launch.");
    else if (kept || (printer->resumable && variable->storage == STORAGE_SHARED))
        put(printer, "state->");
    print_name(printer, variable);
    put(printer, kept ? "[item]" : "");
}

static void print_expression(plk_printer *printer, const plk_expression *node) {
    switch (node->kind) {
    case EXPRESSION_CONSTANT:
        print_constant(printer, node->type, node->value);
        break;
    case EXPRESSION_VARIABLE:
        print_variable(printer, node->variable);
        break;
    case EXPRESSION_OPERATION:
        print_operation(printer, node);
        break;
    case EXPRESSION_INDEX:
        print_expression(printer, node->operands[0]);
        put(printer, "[");
        print_expression(printer, node->operands[1]);
        put(printer, "]");
        break;
    case EXPRESSION_MEMBER:
        print_expression(printer, node->operands[0]);
        put(printer, node->operands[0]->type->kind == TYPE_STRUCT ? ".f_" : ".");
        put(printer, node->field->name);
        break;
    }
}

static void print_assignment(plk_printer *printer, const plk_statement *statement) {
    print_expression(printer, statement->target);
    put(printer, " = ");
    print_expression(printer, statement->value);
}

/* Prints a private variable's declaration. One that is kept across barriers is already a field of
 * `state`, so only its initialisation is printed. */
static void print_declaration(plk_printer *printer, const plk_statement *statement) {
    const plk_variable *variable = statement->target->variable;
    if (!is_kept(printer, variable)) {
        plk_print_declarator(printer, variable, "");
        put(printer, statement->zeroed ? " = {}" : statement->value ? " = " : "");
        if (statement->value)
            print_expression(printer, statement->value);
    } else if (statement->value) {
        print_assignment(printer, statement);
    } else if (statement->zeroed) {
        put(printer, "__builtin_memset(&");
        print_variable(printer, variable);
        plk_print(printer, ", 0, sizeof *state->v%d_%s)", variable->number, variable->name);
    }
    put(printer, ";");
}

static void print_list(plk_printer *printer, const plk_list *list);

static void print_block(plk_printer *printer, const plk_list *list) {
    put(printer, " {\n");
    print_list(printer, list);
    plk_print(printer, "%*s}", 4 * printer->indent, "");
}

static void print_if(plk_printer *printer, const plk_statement *statement) {
    put(printer, "if (");
    print_expression(printer, statement->value);
    put(printer, ")");
    print_block(printer, &statement->body);
    if (statement->other.first) {
        put(printer, " else");
        print_block(printer, &statement->other);
    }
}

static void print_loop(plk_printer *printer, const plk_statement *loop) {
    if (loop->unroll && !printer->resumable)
        plk_print(printer, "#pragma unroll\n%*s", 4 * printer->indent, "");
    put(printer, "for (; ");
    print_expression(printer, loop->value);
    put(printer, "; ");
    for (const plk_statement *step = loop->other.first; step; step = step->next) {
        print_assignment(printer, step);
        put(printer, step->next ? ", " : "");
    }
    put(printer, ")");
    print_block(printer, &loop->body);
}

static void print_statement(plk_printer *printer, const plk_statement *statement) {
    switch (statement->kind) {
    case STATEMENT_DECLARE:
        print_declaration(printer, statement);
        break;
    case STATEMENT_ASSIGN:
        print_assignment(printer, statement);
        put(printer, ";");
        break;
    case STATEMENT_EFFECT:
        printer->result = statement->target;
        print_operation(printer, statement->value);
        break;
    case STATEMENT_IF:
        print_if(printer, statement);
        break;
    case STATEMENT_LOOP:
        print_loop(printer, statement);
        break;
    case STATEMENT_BREAK:
        put(printer, "break;");
        break;
    case STATEMENT_CONTINUE:
        put(printer, "continue;");
        break;
    case STATEMENT_RETURN:
        put(printer, printer->resumable ? "return FINISHED;" : "return;");
        break;
    }
}

static void print_list(plk_printer *printer, const plk_list *list) {
    printer->indent++;
    for (const plk_statement *statement = list->first; statement; statement = statement->next) {
        plk_print(printer, "%*s", 4 * printer->indent, "");
        print_statement(printer, statement);
        put(printer, "\n");
    }
    printer->indent--;
}

void plk_print_body(plk_printer *printer) {
    print_list(printer, &printer->program->body);
}

void plk_print_entry(plk_printer *printer, const char *pointer, const char *shared_qualifier) {
    put(printer, PLAIT_ENTRY_NAME "(");
    plk_print_pointers(printer, pointer);
    put(printer, "const struct block launch) {\n");
    plk_print_shared(printer, shared_qualifier);
    plk_print_pointers(printer, "    $N += $F;\n");
    plk_print_body(printer);
    put(printer, "}\n");
}
