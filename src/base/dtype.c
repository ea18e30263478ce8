#include "base/dtype.h"

#include "base/error.h"
#include "base/text.h"

enum {
    LAST_SAMPLE = PLAIT_FLOAT64,
    LAST_SCALAR = PLAIT_UINT128
};

static const plait_dtype_facts scalars[LAST_SCALAR + 1] = {
    [PLAIT_INT8] = {"int8", 1, 1, .is_signed = true},
    [PLAIT_UINT8] = {"uint8", 1, 1, .is_signed = false},
    [PLAIT_INT16] = {"int16", 2, 2, .is_signed = true},
    [PLAIT_UINT16] = {"uint16", 2, 2, .is_signed = false},
    [PLAIT_INT24] = {"int24", 3, 1, .is_signed = true},
    [PLAIT_INT32] = {"int32", 4, 4, .is_signed = true},
    [PLAIT_UINT32] = {"uint32", 4, 4, .is_signed = false},
    [PLAIT_INT64] = {"int64", 8, 8, .is_signed = true},
    [PLAIT_UINT64] = {"uint64", 8, 8, .is_signed = false},
    [PLAIT_FLOAT32] = {"float32", 4, 4, .is_float = true, .is_signed = true},
    [PLAIT_FLOAT64] = {"float64", 8, 8, .is_float = true, .is_signed = true},
    [PLAIT_BOOL] = {"bool", 1, 1, .is_signed = false},
    [PLAIT_FLOAT16] = {"float16", 2, 2, .is_float = true, .is_signed = true},
    [PLAIT_BFLOAT16] = {"bfloat16", 2, 2, .is_float = true, .is_signed = true},
    [PLAIT_COMPLEX64] = {"complex64", 8, 8, .is_signed = true},
    [PLAIT_COMPLEX128] = {"complex128", 16, 16, .is_signed = true},
    [PLAIT_INT128] = {"int128", 16, 16, .is_signed = true},
    [PLAIT_UINT128] = {"uint128", 16, 16, .is_signed = false},
};

const plait_dtype_facts *plait_dtype_facts_of(plait_dtype dtype) {
    if ((size_t)dtype <= LAST_SCALAR)
        return &scalars[dtype];
    const plait_dtype_facts *composite = plait_composite_facts_of(dtype);
    return composite ? composite : &scalars[PLAIT_DTYPE_NONE];
}

const char *plait_dtype_name(plait_dtype dtype) {
    return plait_dtype_facts_of(dtype)->name;
}

size_t plait_dtype_size(plait_dtype dtype) {
    return plait_dtype_facts_of(dtype)->size;
}

size_t plait_dtype_alignment(plait_dtype dtype) {
    return plait_dtype_facts_of(dtype)->alignment;
}

bool plait_dtype_is_float(plait_dtype dtype) {
    return plait_dtype_facts_of(dtype)->is_float;
}

bool plait_dtype_is_signed(plait_dtype dtype) {
    return plait_dtype_facts_of(dtype)->is_signed;
}

bool plait_dtype_is_zeroable(plait_dtype dtype) {
    return plait_dtype_size(dtype) && !plait_dtype_facts_of(dtype)->zero_is_invalid;
}

plait_status plait_dtype_check(plait_dtype dtype) {
    return plait_dtype_size(dtype)
               ? PLAIT_OK
               : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a type", (int)dtype);
}

/* Fails with "FAULT 'NAME'", and offers the scalars up to `last`. */
static plait_status refuse(const char *fault, const char *name, int last) {
    plait_text names = {0};
    for (int i = PLAIT_INT8; i <= last; i++)
        plait_text_format(&names, "%s%s", i > PLAIT_INT8 ? ", " : "", scalars[i].name);
    plait_fail(PLAIT_ERROR_ARGUMENT, "%s '%s': use one of %s", fault, name,
               plait_text_string(&names));
    plait_text_release(&names);
    return PLAIT_ERROR_ARGUMENT;
}

plait_status plait_dtype_check_sample(plait_dtype dtype) {
    if (!plait_dtype_size(dtype))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a type of sample", (int)dtype);
    if ((int)dtype > LAST_SAMPLE)
        return refuse("a recording cannot hold dtype", plait_dtype_name(dtype), LAST_SAMPLE);
    return PLAIT_OK;
}

static plait_status parse(const char *name, int last, plait_dtype *dtype) {
    if (!name || !dtype)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "parsing a dtype was given NULL");
    for (int i = PLAIT_INT8; i <= LAST_SCALAR; i++) {
        if (!plait_equal_ignoring_case(name, scalars[i].name))
            continue;
        if (i > last)
            return plait_dtype_check_sample((plait_dtype)i);
        *dtype = (plait_dtype)i;
        return PLAIT_OK;
    }
    return refuse("unknown dtype", name, last);
}

plait_status plait_dtype_parse(const char *name, plait_dtype *dtype) {
    return parse(name, LAST_SCALAR, dtype);
}

plait_status plait_dtype_parse_sample(const char *name, plait_dtype *dtype) {
    return parse(name, LAST_SAMPLE, dtype);
}
