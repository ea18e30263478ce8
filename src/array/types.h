/* The types that operations compute in, and NumPy's rules for combining them. */
#ifndef PLAIT_ARRAY_TYPES_H
#define PLAIT_ARRAY_TYPES_H

#include <plait/dtype.h>

/* Each holds those before it. */
typedef enum plait_kind {
    KIND_NONE, /* storage only */
    KIND_BOOL,
    KIND_WHOLE,
    KIND_REAL,
    KIND_COMPLEX,
    KIND_COUNT
} plait_kind;

typedef struct plait_number_type {
    plait_kind kind;
    plait_dtype widened; /* to 32 bits at least */
    plait_dtype part;    /* itself, unless it is complex */
    const char *stored;  /* in the kernel language: what a pointer to its parts points to */
    const char *held;    /* likewise, the type of a variable */
} plait_number_type;

const plait_number_type *plait_number_type_of(plait_dtype dtype);
plait_kind plait_kind_of(plait_dtype dtype);

/* Fails for a type that is storage only. */
plait_status plait_check_number(plait_dtype dtype);

plait_dtype plait_complex_of(plait_dtype real);

/* The type in which two are combined. `real` is the one that 32- and 64-bit integers ask of a
 * float.
 */
plait_dtype plait_promote(plait_dtype a, plait_dtype b, plait_dtype real);

/* Of a type of integer. */
int64_t plait_least_whole(plait_dtype dtype);
uint64_t plait_greatest_whole(plait_dtype dtype);

#endif
