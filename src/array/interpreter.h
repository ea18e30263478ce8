/* The interpreter that runs a tape on one thread: for *_vector.c files only. */
#ifndef PLAIT_ARRAY_INTERPRETER_H
#define PLAIT_ARRAY_INTERPRETER_H

#include "array/autovector.h"
#include "array/tape.h"

#define plait_interpreter_start PLAIT_VECTOR_NAME(plait_interpreter_start)
#define plait_interpreter_run PLAIT_VECTOR_NAME(plait_interpreter_run)

typedef struct plait_interpreter {
    _Alignas(64) char room[PLAIT_TAPE_ROOM];
    const plait_tape *tape;
    char *slots[PLAIT_TAPE_MOST_SLOTS];
} plait_interpreter;

/* A two-dimensional block of values, with strides in bytes. */
typedef struct plait_patch {
    char *data;
    int64_t row_stride, column_stride;
} plait_patch;

/* Fills the tape's uniform slots and runs its setup steps. `numbers` is the kernel's struct
 * argument. */
void plait_interpreter_start(plait_interpreter *interpreter, const plait_tape *tape,
                             const unsigned char *numbers);

/* Runs the tape for each value of the patches, of which there is one for each pointer. */
void plait_interpreter_run(plait_interpreter *interpreter, const plait_patch *patches,
                           int64_t height, int64_t width);

#endif
