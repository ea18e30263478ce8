/* The types that operations compute in, and NumPy's rules for combining them. */
#ifndef PLAIT_ARRAY_TYPES_H
#define PLAIT_ARRAY_TYPES_H

#include <plait/dtype.h>

/* Kinds of type. Each can represent those before it. */
typedef enum plait_kind {
    KIND_NONE, /* storage only */
    KIND_BOOL,
    KIND_INTEGER,
    KIND_REAL,
    KIND_COMPLEX,
    KIND_COUNT
} plait_kind;

typedef struct plait_number_type {
    plait_kind kind;
    plait_dtype widened; /* the type widened to at least 32 bits */
    plait_dtype part;    /* the real type of a complex one; otherwise itself */
    const char *stored;  /* the kernel language's type for its parts in memory */
    const char *held;    /* the kernel language's type for a variable */
} plait_number_type;

const plait_number_type *plait_number_type_of(plait_dtype dtype);
plait_kind plait_kind_of(plait_dtype dtype);

/* Fails for a type that is storage only. */
plait_status plait_check_number(plait_dtype dtype);

plait_dtype plait_complex_of(plait_dtype real);

/* NumPy's type promotion. `real` is the type that a float and an integer of 32 or 64 bits promote
 * to. */
plait_dtype plait_promote(plait_dtype a, plait_dtype b, plait_dtype real);

/* The range of an integer type. */
int64_t plait_integer_min(plait_dtype dtype);
uint64_t plait_integer_max(plait_dtype dtype);

#endif
