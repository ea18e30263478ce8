/* Generating a kernel's text for the types at hand, then compiling and caching it on the device. */
#ifndef PLAIT_ARRAY_KERNEL_TEXT_H
#define PLAIT_ARRAY_KERNEL_TEXT_H

#include "array/types.h"
#include "base/hash.h"
#include "base/text.h"

#include <plait/kernel.h>

/* A kernel that is being written. All zero is empty. */
typedef struct plait_kernel_text {
    plait_text text;
    uint32_t dtypes; /* a bit for each widened type whose functions it needs */
    int variable_count;
} plait_kernel_text;

/* A variable in the kernel. For float16 or bfloat16 it is a float, which may not be rounded yet. */
typedef struct plait_term {
    plait_dtype dtype;
    char name[12];
} plait_term;

/* The kernel language's type for variables of `dtype`. It also adds that type's functions to the
 * preamble. */
const char *plait_kernel_text_type(plait_kernel_text *source, plait_dtype dtype);

/* Appends a template. `words` holds pairs of a placeholder and its replacement, and ends with
 * NULL. */
void plait_kernel_text_expand(plait_text *to, const char *text, const char *const *words);

/* Appends the definition of a new variable, whose value is given as for printf. The three functions
 * after it append statements too. */

plait_term plait_kernel_text_define(plait_kernel_text *source, plait_dtype dtype,
                                    const char *format, ...) PLAIT_PRINTF(3, 4);
plait_term plait_kernel_text_load(plait_kernel_text *source, plait_dtype dtype, const char *pointer,
                                  const char *index);

/* As plait_array_convert does, but float16 and bfloat16 are rounded only if `rounds`. */
plait_term plait_kernel_text_convert(plait_kernel_text *source, plait_term from, plait_dtype dtype,
                                     bool rounds);

/* Converts and stores. */
void plait_kernel_text_store(plait_kernel_text *source, plait_term from, plait_dtype dtype,
                             const char *pointer, const char *index);

/* The first byte of a generated kernel's cache key, which tells the generators apart. */
enum {
    PLAIT_GENERATOR_MAP = 1,
    PLAIT_GENERATOR_REDUCE,
    PLAIT_GENERATOR_PRODUCT
};

typedef void plait_kernel_writer(plait_kernel_text *source, const void *key);

/* Gives the device's code for `key`, which must have no padding: a plait_tape on the CPU, and
 * otherwise a plait_kernel. On a cache miss, `write` generates a kernel called `run` from the key.
 * The code lasts as long as the device. */
plait_status plait_kernel_text_build(plait_device *device, plait_kernel_writer *write,
                                     const void *key, size_t key_bytes, void **code);

#endif
