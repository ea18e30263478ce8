#include "array/types.h"

#include "base/error.h"
#include "base/integer.h"

static const plait_number_type types[] = {
    [PLAIT_BOOL] = {KIND_BOOL, PLAIT_INT32, PLAIT_BOOL, "uchar", "bool"},
    [PLAIT_INT8] = {KIND_INTEGER, PLAIT_INT32, PLAIT_INT8, "char", "int"},
    [PLAIT_UINT8] = {KIND_INTEGER, PLAIT_INT32, PLAIT_UINT8, "uchar", "int"},
    [PLAIT_INT16] = {KIND_INTEGER, PLAIT_INT32, PLAIT_INT16, "short", "int"},
    [PLAIT_UINT16] = {KIND_INTEGER, PLAIT_INT32, PLAIT_UINT16, "ushort", "int"},
    [PLAIT_INT32] = {KIND_INTEGER, PLAIT_INT32, PLAIT_INT32, "int", "int"},
    [PLAIT_UINT32] = {KIND_INTEGER, PLAIT_UINT32, PLAIT_UINT32, "uint", "uint"},
    [PLAIT_INT64] = {KIND_INTEGER, PLAIT_INT64, PLAIT_INT64, "long", "long"},
    [PLAIT_UINT64] = {KIND_INTEGER, PLAIT_UINT64, PLAIT_UINT64, "ulong", "ulong"},
    [PLAIT_FLOAT16] = {KIND_REAL, PLAIT_FLOAT32, PLAIT_FLOAT16, "ushort", "float"},
    [PLAIT_BFLOAT16] = {KIND_REAL, PLAIT_FLOAT32, PLAIT_BFLOAT16, "ushort", "float"},
    [PLAIT_FLOAT32] = {KIND_REAL, PLAIT_FLOAT32, PLAIT_FLOAT32, "float", "float"},
    [PLAIT_FLOAT64] = {KIND_REAL, PLAIT_FLOAT64, PLAIT_FLOAT64, "double", "double"},
    [PLAIT_COMPLEX64] = {KIND_COMPLEX, PLAIT_COMPLEX64, PLAIT_FLOAT32, "float", "complex_float"},
    [PLAIT_COMPLEX128] = {KIND_COMPLEX, PLAIT_COMPLEX128, PLAIT_FLOAT64, "double",
                          "complex_double"},
};

const plait_number_type *plait_number_type_of(plait_dtype dtype) {
    return &types[(size_t)dtype < PLAIT_COUNT(types) ? dtype : PLAIT_DTYPE_NONE];
}

plait_kind plait_kind_of(plait_dtype dtype) {
    return plait_number_type_of(dtype)->kind;
}

plait_status plait_check_number(plait_dtype dtype) {
    if (plait_kind_of(dtype) != KIND_NONE)
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "no device can compute in %s: it is only stored",
                      plait_dtype_name(dtype));
}

plait_dtype plait_complex_of(plait_dtype real) {
    return real == PLAIT_FLOAT64 ? PLAIT_COMPLEX128 : PLAIT_COMPLEX64;
}

static plait_dtype promote_integers(plait_dtype larger, plait_dtype smaller) {
    static const plait_dtype signed_above[] = {
        [1] = PLAIT_INT16, [2] = PLAIT_INT32, [4] = PLAIT_INT64, [8] = PLAIT_FLOAT64};
    size_t size = plait_dtype_size(larger);
    bool holds = plait_dtype_is_signed(larger) ? size > plait_dtype_size(smaller)
                                               : !plait_dtype_is_signed(smaller);
    return holds ? larger : signed_above[size];
}

plait_dtype plait_promote(plait_dtype a, plait_dtype b, plait_dtype real) {
    plait_kind kind = plait_kind_of(a), other = plait_kind_of(b);
    size_t size = plait_dtype_size(a), other_size = plait_dtype_size(b);
    if (kind < other || (kind == other && size < other_size))
        return plait_promote(b, a, real);
    if (a == b || other == KIND_BOOL)
        return a;
    if (kind == KIND_INTEGER)
        return promote_integers(a, b);
    if (kind == KIND_COMPLEX)
        return plait_complex_of(plait_promote(types[a].part, types[b].part, real));
    if (other == KIND_INTEGER)
        return other_size == 1 ? a : plait_promote(a, other_size == 2 ? PLAIT_FLOAT32 : real, real);
    return types[a].widened;
}

uint64_t plait_integer_max(plait_dtype dtype) {
    return UINT64_MAX >> (64 - 8 * plait_dtype_size(dtype) + plait_dtype_is_signed(dtype));
}

int64_t plait_integer_min(plait_dtype dtype) {
    return plait_dtype_is_signed(dtype) ? -(int64_t)plait_integer_max(dtype) - 1 : 0;
}
