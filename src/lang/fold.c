#include "lang/parser.h"

#include <math.h>

/* Exact for every scalar. */
static double number(const plk_expression *constant) {
    plk_value value = constant->value;
    if (constant->type == &plk_float)
        return value.real;
    return constant->type == &plk_uint ? (double)value.bits : (double)value.integer;
}

static bool fold_comparison(plk_operation operation, double a, double b) {
    switch (operation) {
    case OP_EQUAL:
        return a == b;
    case OP_NOT_EQUAL:
        return a != b;
    case OP_LESS:
        return a < b;
    case OP_LESS_EQUAL:
        return a <= b;
    case OP_GREATER:
        return a > b;
    default:
        return a >= b;
    }
}

/* NaN for what is left to the device. */
static float fold_float(plk_operation operation, float a, float b, float c) {
    switch (operation) {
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
        return fmaf(a, b, c);
    case OP_MIN:
        return a < b || isnan(b) ? a : b;
    case OP_MAX:
        return a > b || isnan(b) ? a : b;
    case OP_ABS:
        return fabsf(a);
    case OP_FLOOR:
        return floorf(a);
    case OP_CEIL:
        return ceilf(a);
    case OP_RINT:
        return rintf(a);
    case OP_TRUNC:
        return truncf(a);
    case OP_SQRT:
        return sqrtf(a);
    default:
        return NAN;
    }
}

/* The low 32 bits are the result. */
static int64_t fold_integer(plk_operation operation, int64_t a, int64_t b) {
    switch (operation) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return (uint32_t)((uint64_t)a * (uint64_t)b);
    case OP_DIVIDE:
        return b == 0 ? a : a / b;
    case OP_REMAINDER:
        return b == 0 ? 0 : a % b;
    case OP_NEGATE:
        return -a;
    case OP_BIT_AND:
        return a & b;
    case OP_BIT_OR:
        return a | b;
    case OP_BIT_XOR:
        return a ^ b;
    case OP_BIT_NOT:
        return ~a;
    case OP_SHIFT_LEFT:
        return (uint32_t)((uint64_t)a << b);
    case OP_SHIFT_RIGHT:
        return a >> b;
    case OP_NOT:
        return !a;
    case OP_MIN:
        return a < b ? a : b;
    case OP_MAX:
        return a > b ? a : b;
    case OP_POPCOUNT:
        return __builtin_popcount((uint32_t)a);
    default:
        return a == 0 ? 32 : __builtin_clz((uint32_t)a);
    }
}

static plk_value fold_conversion(double value, const plk_type *type) {
    if (type == &plk_float)
        return (plk_value){.real = (float)value};
    /* The language leaves a float that is out of range open; C would leave it undefined. */
    uint32_t bits = fabs(value) < 0x1p32 ? (uint32_t)(int64_t)value : 0;
    uint32_t sign = 1U << (8 * type->size - 1);
    bits &= 2 * sign - 1;
    return (plk_value){plait_dtype_is_signed(type->dtype) ? (bits ^ sign) - sign : bits};
}

bool plk_fold(const plk_expression *node, plk_value *result) {
    plk_operation operation = node->operation;
    double operands[4] = {0};
    for (int i = 0; i < node->count; i++)
        operands[i] = number(node->operands[i]);
    double a = operands[0], b = operands[1];
    if (operation > OP_POW)
        return false;
    if (operation == OP_CONVERT) {
        *result = fold_conversion(a, node->type);
    } else if (operation == OP_FLOAT_TO_BITS || operation == OP_BITS_TO_FLOAT) {
        *result = node->operands[0]->value;
    } else if (operation >= OP_EQUAL && operation <= OP_GREATER_EQUAL) {
        result->bits = fold_comparison(operation, a, b);
    } else if (node->type == &plk_float) {
        result->real = fold_float(operation, (float)a, (float)b, (float)operands[2]);
        return !isnan(result->real);
    } else {
        result->bits = (uint32_t)fold_integer(operation, (int64_t)a, (int64_t)b);
    }
    return true;
}
