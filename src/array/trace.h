/* A kernel without loops, as a graph of values that are each computed once.
 *
 * The kernel has no early return or effect, indexes only with constants, and assigns to each
 * variable before it reads it: an initialiser that leaves something to be zero is not enough. */
#ifndef PLAIT_ARRAY_TRACE_H
#define PLAIT_ARRAY_TRACE_H

#include "lang/tree.h"

enum {
    PLAIT_TRACE_MOST_VALUES = 4096
};

/* Values are numbered from 1, each after its operands; 0 stands for none. */
typedef struct plait_traced {
    enum {
        TRACED_CONSTANT, /* `bits` */
        TRACED_ARGUMENT, /* what lies `bits` bytes into a parameter that is not a pointer */
        TRACED_LOAD,     /* element `bits` of a pointer */
        TRACED_STORE,    /* likewise, which takes the operand */
        TRACED_OPERATION,
    } kind;
    plk_operation operation;
    plait_dtype from, to; /* a bool is an int32 */
    int pointer;
    int operands[3];
    uint64_t bits;
} plait_traced;

typedef struct plait_trace {
    plait_traced values[PLAIT_TRACE_MOST_VALUES];
    int end; /* the number after the last */
} plait_trace;

plait_status plait_trace_program(const plait_program *program, plait_trace *trace);

#endif
