/* The kernel language, as the layers above see it: check a kernel once, then emit it. */
#ifndef PLAIT_LANG_LANG_H
#define PLAIT_LANG_LANG_H

#include <plait/kernel.h>

#include "base/text.h"

typedef enum plait_dialect {
    PLAIT_DIALECT_C,
    PLAIT_DIALECT_CUDA,
    PLAIT_DIALECT_HIP,
    PLAIT_DIALECT_OPENCL,
    PLAIT_DIALECT_OPENCL_NVIDIA, /* has no subgroups, but takes PTX for them */
    PLAIT_DIALECT_WGSL,
} plait_dialect;

typedef struct plait_program_request {
    const char *source, *file_name, *kernel_name;
    const plait_constant *constants;
    size_t constant_count;
    int subgroup_size; /* the value of SUBGROUP_SIZE; 1 for a device without subgroups */
} plait_program_request;

typedef enum plait_parameter_kind {
    PLAIT_PARAMETER_POINTER,
    PLAIT_PARAMETER_INT,
    PLAIT_PARAMETER_UINT,
    PLAIT_PARAMETER_BOOL,
    PLAIT_PARAMETER_FLOAT,
    PLAIT_PARAMETER_STRUCT,
    PLAIT_PARAMETER_LONG,
    PLAIT_PARAMETER_ULONG,
    PLAIT_PARAMETER_DOUBLE,
} plait_parameter_kind;

typedef struct plait_parameter {
    const char *name;
    const char *type_name; /* as in the source, for messages */
    plait_parameter_kind kind;
    plait_dtype dtype; /* what a pointer points to */
    bool writable;     /* a pointer without `const` */
    size_t offset;     /* in the launch block */
    size_t size;       /* likewise */
} plait_parameter;

/* Every dialect's entry point is called PLAIT_ENTRY_NAME and takes the same things: the base of
 * each pointer parameter's buffer, in order, and then the launch block by value. The block is made
 * of 32-bit words: this header, and then each parameter at its offset. A bool is 0 or 1. A pointer
 * is two words, low then high: the index of its span's first value, counted from the base.
 * WGSL takes these as bindings: see wgsl.h. */
#define PLAIT_ENTRY_NAME "plait_entry"

typedef struct plait_launch_header {
    uint32_t first_group[3]; /* of this part of a launch that was split */
    uint32_t group_count[3]; /* of the whole launch */
} plait_launch_header;

/* The entry point in C is the exception, since its caller is compiled first. It runs one group,
 * counted from the header's `first_group`, in scratch memory that is aligned to 16 bytes. The
 * size_t called PLAIT_SCRATCH_NAME says how much. */
typedef void plait_group_function(void *const *bases, const void *block, const uint32_t group[3],
                                  void *scratch);
#define PLAIT_SCRATCH_NAME "plait_scratch_bytes"

enum {
    PLAIT_MAX_LAUNCH_BYTES = 1024,
    PLAIT_MAX_POINTERS = 8
};

typedef struct plait_signature {
    const char *name;
    const plait_parameter *parameters;
    size_t parameter_count;
    size_t launch_bytes;
    int group_size[3];
    size_t shared_bytes;
    bool inexact; /* it uses an operation that devices may round differently */
} plait_signature;

/* One checked kernel with its constants fixed. It refers to nothing in the request. */
typedef struct plait_program plait_program;

plait_status plait_program_create(const plait_program_request *request, plait_program **program);
void plait_program_release(plait_program *program);
const plait_signature *plait_program_signature(const plait_program *program);

/* Appends a whole translation unit, which needs no header file. */
plait_status plait_program_emit(const plait_program *program, plait_dialect dialect,
                                plait_text *text);

/* Appends the name of each kernel in `source`, one a line. */
plait_status plait_source_list_kernels(const char *source, const char *file_name, plait_text *text);

#endif
