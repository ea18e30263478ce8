#include <plait/dtype.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/text.h"

typedef struct dtype_facts {
    const char *name;
    size_t size;
    bool is_float, is_signed;
} dtype_facts;

static const dtype_facts dtypes[] = {
    [PLAIT_DTYPE_NONE] = {NULL, 0, false, false}, [PLAIT_INT8] = {"int8", 1, false, true},
    [PLAIT_UINT8] = {"uint8", 1, false, false},   [PLAIT_INT16] = {"int16", 2, false, true},
    [PLAIT_UINT16] = {"uint16", 2, false, false}, [PLAIT_INT24] = {"int24", 3, false, true},
    [PLAIT_INT32] = {"int32", 4, false, true},    [PLAIT_UINT32] = {"uint32", 4, false, false},
    [PLAIT_INT64] = {"int64", 8, false, true},    [PLAIT_UINT64] = {"uint64", 8, false, false},
    [PLAIT_FLOAT32] = {"float32", 4, true, true}, [PLAIT_FLOAT64] = {"float64", 8, true, true},
};

static const dtype_facts *facts(plait_dtype dtype) {
    return &dtypes[(size_t)dtype < PLAIT_COUNT(dtypes) ? dtype : PLAIT_DTYPE_NONE];
}

const char *plait_dtype_name(plait_dtype dtype) {
    return facts(dtype)->name;
}

size_t plait_dtype_size(plait_dtype dtype) {
    return facts(dtype)->size;
}

bool plait_dtype_is_float(plait_dtype dtype) {
    return facts(dtype)->is_float;
}

bool plait_dtype_is_signed(plait_dtype dtype) {
    return facts(dtype)->is_signed;
}

plait_status plait_dtype_parse(const char *name, plait_dtype *dtype) {
    if (!name || !dtype)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_dtype_parse was given NULL");
    for (size_t i = PLAIT_INT8; i < PLAIT_COUNT(dtypes); i++) {
        if (plait_equal_ignoring_case(name, dtypes[i].name)) {
            *dtype = (plait_dtype)i;
            return PLAIT_OK;
        }
    }
    plait_text names = {0};
    for (size_t i = PLAIT_INT8; i < PLAIT_COUNT(dtypes); i++)
        plait_text_format(&names, "%s%s", i > PLAIT_INT8 ? ", " : "", dtypes[i].name);
    plait_fail(PLAIT_ERROR_ARGUMENT, "unknown dtype '%s': use one of %s", name,
               plait_text_string(&names));
    plait_text_release(&names);
    return PLAIT_ERROR_ARGUMENT;
}
