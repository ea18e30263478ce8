/* What is known of each type. For libplait alone, which holds the composites. */
#ifndef PLAIT_BASE_DTYPE_H
#define PLAIT_BASE_DTYPE_H

#include <plait/composite.h>

typedef struct plait_dtype_facts {
    const char *name;
    size_t size, alignment;
    bool is_float, is_signed, zero_is_invalid;
    plait_dtype element; /* of a fixed array */
    size_t field_count;  /* of a struct */
    plait_field *fields;
} plait_dtype_facts;

/* All zero for a value that is not a type. */
const plait_dtype_facts *plait_dtype_facts_of(plait_dtype dtype);

/* NULL for a value that is not a composite. */
const plait_dtype_facts *plait_composite_facts_of(plait_dtype dtype);

/* Fails for a value that is not a type. */
plait_status plait_dtype_check(plait_dtype dtype);

#endif
