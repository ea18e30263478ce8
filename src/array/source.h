/* Writing a kernel for the types at hand, and keeping what the device makes of it. */
#ifndef PLAIT_ARRAY_SOURCE_H
#define PLAIT_ARRAY_SOURCE_H

#include "array/types.h"
#include "base/hash.h"
#include "base/text.h"

#include <plait/kernel.h>

/* All zero is an empty one. */
typedef struct plait_source {
    plait_text text;
    uint32_t dtypes; /* a bit for each widened type whose functions it needs */
    int variable_count;
} plait_source;

/* A variable of the kernel. One of float16 or bfloat16 is a float that need not be rounded yet. */
typedef struct plait_term {
    plait_dtype dtype;
    char name[12];
} plait_term;

/* The name of the type's variables, whose functions the source may then call. */
const char *plait_source_type(plait_source *source, plait_dtype dtype);

/* Appends `text`, with each of `words` replaced by the one after it. They end with NULL. */
void plait_source_expand(plait_text *to, const char *text, const char *const *words);

/* Each of these appends statements. */

plait_term plait_source_define(plait_source *source, plait_dtype dtype, const char *format, ...)
    PLAIT_PRINTF(3, 4);
plait_term plait_source_load(plait_source *source, plait_dtype dtype, const char *pointer,
                             const char *index);

/* As plait_array_convert does, but float16 and bfloat16 are rounded only if `rounds`. */
plait_term plait_source_convert(plait_source *source, plait_term from, plait_dtype dtype,
                                bool rounds);

/* Converts and stores. */
void plait_source_store(plait_source *source, plait_term from, plait_dtype dtype,
                        const char *pointer, const char *index);

/* What determines a generated kernel, whose first byte tells the kinds apart. */
enum {
    PLAIT_SOURCE_MAP = 1,
    PLAIT_SOURCE_REDUCE,
    PLAIT_SOURCE_PRODUCT
};

typedef void plait_source_writer(plait_source *source, const void *key);

/* Gives the device's own code for the kernel called `run` that `write` makes of a key without
 * padding: a plait_tape on the CPU, and else a plait_kernel. It lasts as long as the device. */
plait_status plait_source_build(plait_device *device, plait_source_writer *write, const void *key,
                                size_t key_bytes, void **code);

#endif
