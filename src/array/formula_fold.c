/* Constant folding: arithmetic among numbers alone, as Python does it before NumPy sees the
 * result. */
#include "array/formula.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"

#include <math.h>
#include <string.h>

typedef enum outcome {
    FOLDED,
    NOT_FOLDED, /* not folded: the kernel computes it, or the checker refuses it */
    TOO_LARGE,
    BY_ZERO,
    NEGATIVE_SHIFT
} outcome;

typedef struct complex_number {
    double re, im;
} complex_number;

static bool is(const char *symbol, const char *name) {
    return strcmp(symbol, name) == 0;
}

static outcome fits(bool fitted) {
    return fitted ? FOLDED : TOO_LARGE;
}

static bool raise_integer(int64_t base, int64_t exponent, int64_t *power) {
    for (*power = 1; exponent > 0; exponent /= 2)
        if ((exponent % 2 && !plait_checked_multiply(*power, base, power)) ||
            (exponent > 1 && !plait_checked_multiply(base, base, &base)))
            return false;
    return true;
}

static outcome shift_integer(bool left, int64_t *a, int64_t count) {
    for (int64_t i = 0; i < plait_min(count, 64); i++)
        if (!left)
            *a = (*a - (*a & 1)) / 2;
        else if (!plait_checked_add(*a, *a, a))
            return TOO_LARGE;
    return count < 0 ? NEGATIVE_SHIFT : FOLDED;
}

static outcome divide_integer(bool quotient, int64_t *a, int64_t b) {
    if (b == 0)
        return BY_ZERO;
    if (b == -1)
        return fits(plait_checked_multiply(*a, quotient ? -1 : 0, a));
    bool behind = *a % b != 0 && (*a < 0) != (b < 0);
    *a = quotient ? *a / b - behind : *a % b + behind * b;
    return FOLDED;
}

/* Computes `*a = *a symbol b` in int64, reporting overflow. As in Python, division rounds down.
 * True division and negative powers do not come here, since their results are floats. */
static outcome fold_integer(const char *symbol, int64_t *a, int64_t b) {
    if (is(symbol, "**"))
        return fits(raise_integer(*a, b, a));
    switch (symbol[0]) {
    case '+':
        return fits(plait_checked_add(*a, b, a));
    case '-':
        return fits(!__builtin_sub_overflow(*a, b, a));
    case '*':
        return fits(plait_checked_multiply(*a, b, a));
    case '/':
    case '%':
        return divide_integer(symbol[0] == '/', a, b);
    case '<':
    case '>':
        return shift_integer(symbol[0] == '<', a, b);
    default:
        *a = symbol[0] == '&' ? *a & b : symbol[0] == '|' ? *a | b : *a ^ b;
        return FOLDED;
    }
}

/* Reals are multiplied on their own, since infinity times an imaginary zero would be NaN. */
static complex_number multiply(complex_number a, complex_number b, bool real) {
    return real ? (complex_number){a.re * b.re, 0}
                : (complex_number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Smith's method, which does not overflow where the quotient would not. */
static outcome divide(complex_number *a, complex_number b, bool real) {
    if (b.re == 0 && b.im == 0)
        return BY_ZERO;
    if (real) {
        a->re /= b.re;
        return FOLDED;
    }
    complex_number scale = fabs(b.re) >= fabs(b.im) ? (complex_number){1, -b.im / b.re}
                                                    : (complex_number){b.re / b.im, -1};
    complex_number above = multiply(*a, scale, false), below = multiply(b, scale, false);
    *a = (complex_number){above.re / below.re, above.im / below.re};
    return FOLDED;
}

/* Raises to an integer power by squaring, since libm's pow need not give the same bits
 * everywhere. */
static outcome raise_complex(complex_number *a, int64_t exponent, bool real) {
    complex_number base = *a, power = {1, 0};
    for (int64_t rest = exponent; rest != 0; rest /= 2) {
        power = rest % 2 ? multiply(power, base, real) : power;
        base = multiply(base, base, real);
    }
    *a = exponent < 0 ? (complex_number){1, 0} : power;
    return exponent < 0 ? divide(a, power, real) : FOLDED;
}

static outcome divide_down(bool quotient, double *a, double b) {
    if (b == 0)
        return BY_ZERO;
    double rest = fmod(*a, b), whole = rint((*a - rest) / b);
    bool behind = rest != 0 && (rest < 0) != (b < 0);
    *a = quotient ? whole - behind : behind ? rest + b : copysign(rest, b);
    return FOLDED;
}

static complex_number to_complex(const plait_operand *number) {
    if (number->kind == PLAIT_OPERAND_INTEGER)
        return (complex_number){(double)number->as.integer, 0};
    return (complex_number){number->as.parts[0],
                            number->kind == PLAIT_OPERAND_COMPLEX ? number->as.parts[1] : 0};
}

/* Computes `*a = *a symbol right` in double, for complex numbers or, if `real`, for reals. Bitwise
 * operators, non-integer powers, and the floor division and modulo of complex numbers are not
 * folded. */
static outcome fold_complex(const char *symbol, complex_number *a, const plait_operand *right,
                            bool real) {
    complex_number b = to_complex(right);
    if (is(symbol, "**"))
        return right->kind == PLAIT_OPERAND_INTEGER ? raise_complex(a, right->as.integer, real)
                                                    : NOT_FOLDED;
    if (is(symbol, "//") || is(symbol, "%"))
        return real ? divide_down(symbol[0] == '/', &a->re, b.re) : NOT_FOLDED;
    if (is(symbol, "/"))
        return divide(a, b, real);
    if (is(symbol, "*"))
        *a = multiply(*a, b, real);
    else if (is(symbol, "+"))
        *a = (complex_number){a->re + b.re, a->im + b.im};
    else if (is(symbol, "-"))
        *a = (complex_number){a->re - b.re, a->im - b.im};
    else
        return NOT_FOLDED;
    return FOLDED;
}

static outcome fold_binary(const char *symbol, plait_operand *a, const plait_operand *b) {
    if (a->kind == PLAIT_OPERAND_INTEGER && b->kind == PLAIT_OPERAND_INTEGER && !is(symbol, "/") &&
        !(is(symbol, "**") && b->as.integer < 0))
        return fold_integer(symbol, &a->as.integer, b->as.integer);
    bool real = a->kind != PLAIT_OPERAND_COMPLEX && b->kind != PLAIT_OPERAND_COMPLEX;
    complex_number value = to_complex(a);
    outcome result = fold_complex(symbol, &value, b, real);
    if (result == FOLDED)
        *a = (plait_operand){.name = a->name,
                             .kind = real ? PLAIT_OPERAND_FLOAT : PLAIT_OPERAND_COMPLEX,
                             .as.parts = {value.re, value.im}};
    return result;
}

static outcome fold_unary(const char *symbol, plait_operand *a) {
    if (a->kind == PLAIT_OPERAND_INTEGER)
        return fold_integer(is(symbol, "-") ? "*" : "^", &a->as.integer, -1);
    if (is(symbol, "~"))
        return NOT_FOLDED;
    complex_number value = to_complex(a);
    *a = (plait_operand){.name = a->name, .kind = a->kind, .as.parts = {-value.re, -value.im}};
    return FOLDED;
}

plait_status plait_formula_fold(const plait_function *function, int column, plait_operand *a,
                                const plait_operand *b, bool *folded) {
    static const char *const faults[] = {[TOO_LARGE] = "gives a number that int64 cannot hold",
                                         [BY_ZERO] = "divides a number by zero",
                                         [NEGATIVE_SHIFT] = "shifts a number by a negative count"};
    plait_float_mode previous = plait_float_mode_set(plait_float_mode_gradual());
    outcome result = function->gives == GIVES_BOOL ? NOT_FOLDED
                     : b                           ? fold_binary(function->name, a, b)
                                                   : fold_unary(function->name, a);
    plait_float_mode_set(previous);
    *folded = result == FOLDED;
    if (*folded && b && b->name)
        a->name = b->name;
    return faults[result] ? plait_formula_reject(column, "'%s' %s", function->name, faults[result])
                          : PLAIT_OK;
}
