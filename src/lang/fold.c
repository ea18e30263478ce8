/* Constant folding, for the operations whose result is the same on every host and device. */
#include "lang/parser.h"

#include <math.h>

static bool is_negative(const plk_type *type, uint64_t bits) {
    return plait_dtype_is_signed(type->dtype) && bits >> 63;
}

/* The low bits of an integer, as many as its type has, extended by its sign or by zeros. */
static uint64_t extend(const plk_type *type, uint64_t bits) {
    uint64_t sign = UINT64_C(1) << (8 * type->size - 1);
    bits &= 2 * sign - 1;
    return plait_dtype_is_signed(type->dtype) ? (bits ^ sign) - sign : bits;
}

static uint64_t integer_of(const plk_expression *constant) {
    return constant ? extend(constant->type, constant->value.wide_bits) : 0;
}

static double real_of(const plk_expression *constant) {
    if (!constant)
        return 0;
    return constant->type == &plk_float ? constant->value.real : constant->value.wide_real;
}

static plk_value real_value(const plk_type *type, double real) {
    plk_value value = {.wide_real = type == &plk_double ? real : 0};
    if (type == &plk_float)
        value.real = (float)real;
    return value;
}

static plk_value integer_value(const plk_type *type, uint64_t bits) {
    return (plk_value){.wide_bits = plk_is_wide(type) ? bits : (uint32_t)extend(type, bits)};
}

static bool is_less(const plk_expression *a, const plk_expression *b) {
    if (plk_is_real(a->type))
        return real_of(a) < real_of(b);
    uint64_t flip = (uint64_t)plait_dtype_is_signed(a->type->dtype) << 63;
    return (integer_of(a) ^ flip) < (integer_of(b) ^ flip);
}

static bool fold_comparison(plk_operation operation, const plk_expression *a,
                            const plk_expression *b) {
    bool equal = plk_is_real(a->type) ? real_of(a) == real_of(b) : integer_of(a) == integer_of(b);
    switch (operation) {
    case OP_EQUAL:
        return equal;
    case OP_NOT_EQUAL:
        return !equal;
    case OP_LESS:
        return is_less(a, b);
    case OP_LESS_EQUAL:
        return equal || is_less(a, b);
    case OP_GREATER:
        return is_less(b, a);
    default:
        return equal || is_less(b, a);
    }
}

/* Folds a floating-point operation in double, or returns NaN to leave it to the device. For floats,
 * rounding twice could only harm fma. */
static double fold_real(const plk_expression *node) {
    double a = real_of(node->operands[0]), b = real_of(node->operands[1]);
    double c = real_of(node->operands[2]);
    switch (node->operation) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return a / b;
    case OP_NEGATE:
        return -a;
    case OP_FMA:
        return node->type == &plk_float ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case OP_MIN:
        return a < b || isnan(b) ? a : b;
    case OP_MAX:
        return a > b || isnan(b) ? a : b;
    case OP_ABS:
        return fabs(a);
    case OP_FLOOR:
        return floor(a);
    case OP_CEIL:
        return ceil(a);
    case OP_RINT:
        return rint(a);
    case OP_TRUNC:
        return trunc(a);
    case OP_SQRT:
        return sqrt(a);
    default:
        return NAN;
    }
}

static uint64_t quotient(const plk_type *type, uint64_t a, uint64_t b) {
    bool a_negative = is_negative(type, a), b_negative = is_negative(type, b);
    uint64_t size = (a_negative ? 0 - a : a) / (b_negative ? 0 - b : b);
    return a_negative != b_negative ? 0 - size : size;
}

/* Folds an integer operation in wrapping 64-bit arithmetic; the caller truncates the result to its
 * type. As in the emitted code, x / 0 is x and x % 0 is 0. The default case counts leading
 * zeros. */
static uint64_t fold_integer(const plk_expression *node) {
    uint64_t a = integer_of(node->operands[0]), b = integer_of(node->operands[1]);
    switch (node->operation) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return b == 0 ? a : quotient(node->type, a, b);
    case OP_REMAINDER:
        return b == 0 ? 0 : a - quotient(node->type, a, b) * b;
    case OP_NEGATE:
        return 0 - a;
    case OP_BIT_AND:
        return a & b;
    case OP_BIT_OR:
        return a | b;
    case OP_BIT_XOR:
        return a ^ b;
    case OP_BIT_NOT:
        return ~a;
    case OP_SHIFT_LEFT:
        return a << b;
    case OP_SHIFT_RIGHT:
        return is_negative(node->type, a) ? ~(~a >> b) : a >> b;
    case OP_NOT:
        return !a;
    case OP_MIN:
        return is_less(node->operands[0], node->operands[1]) ? a : b;
    case OP_MAX:
        return is_less(node->operands[0], node->operands[1]) ? b : a;
    case OP_POPCOUNT:
        return (uint64_t)__builtin_popcount((uint32_t)a);
    default:
        return a == 0 ? 32 : (uint64_t)__builtin_clz((uint32_t)a);
    }
}

/* Folds a cast of a constant. A float is truncated towards zero, and an integer becomes a float
 * directly, since going through double could round twice. */
static plk_value fold_conversion(const plk_expression *from, const plk_type *type) {
    uint64_t bits = integer_of(from);
    bool negative = is_negative(from->type, bits);
    if (plk_is_real(from->type)) {
        double real = real_of(from);
        if (plk_is_real(type))
            return real_value(type, real);
        /* The language leaves an out-of-range conversion unspecified; in C it would be
         * undefined. */
        uint64_t size = fabs(real) < 0x1p64 ? (uint64_t)fabs(real) : 0;
        return integer_value(type, real < 0 ? 0 - size : size);
    }
    if (type == &plk_float)
        return real_value(type, negative ? (float)(int64_t)bits : (float)bits);
    if (type == &plk_double)
        return real_value(type, negative ? (double)(int64_t)bits : (double)bits);
    return integer_value(type, bits);
}

bool plk_fold(const plk_expression *node, plk_value *result) {
    plk_operation operation = node->operation;
    const plk_expression *a = node->operands[0];
    if (operation > OP_POW)
        return false;
    if (operation == OP_CONVERT) {
        *result = fold_conversion(a, node->type);
    } else if (operation == OP_FLOAT_TO_BITS || operation == OP_BITS_TO_FLOAT) {
        *result = a->value;
    } else if (operation >= OP_EQUAL && operation <= OP_GREATER_EQUAL) {
        result->wide_bits = fold_comparison(operation, a, node->operands[1]);
    } else if (plk_is_real(node->type)) {
        double real = fold_real(node);
        *result = real_value(node->type, real);
        return !isnan(real);
    } else {
        *result = integer_value(node->type, fold_integer(node));
    }
    return true;
}
