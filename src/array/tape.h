/* Tapes: how the CPU runs a generated kernel without a compiler.
 *
 * A tape is a loop-free kernel flattened into a list of steps, like bytecode. Each step applies one
 * operation to a whole block of work items, in vector code, and both sides of every branch are
 * computed. The kernel indexes its pointers only with constants: each such element is a port,
 * through which the caller supplies or receives a value for every item of the block. */
#ifndef PLAIT_ARRAY_TAPE_H
#define PLAIT_ARRAY_TAPE_H

#include "base/dispatch.h"
#include "lang/tree.h"

enum {
    PLAIT_TAPE_STRIP = 32, /* steps work on whole strips of this many items */
    PLAIT_TAPE_MOST_ITEMS = 1024,
    PLAIT_TAPE_MOST_SLOTS = 256,
    PLAIT_TAPE_ROOM = 1 << 16, /* bytes, for all slots */
};

/* Values lie in slots, the tape's registers. The first are uniform: they hold one strip that is the
 * same for every item, and so have a stride of 0 from strip to strip. The others have a stride of
 * PLAIT_TAPE_STRIP. Slot 0 stands for an operand that an operation lacks. */
typedef struct plait_tape_step plait_tape_step;
typedef void plait_tape_routine(const plait_tape_step *step, char *const *slots, int strips);

struct plait_tape_step {
    plait_tape_routine *routine;
    plk_operation operation;
    plait_dtype from, to; /* of its last operand, and of its result */
    int result, operands[3], strides[3];
};

/* The initial value of a uniform slot: the constant `bits`, or else the field at offset `bits` in
 * the kernel's struct argument. */
typedef struct plait_tape_seed {
    int slot, size;
    bool constant;
    uint64_t bits;
} plait_tape_seed;

typedef struct plait_tape_port {
    int slot, size;
    int pointer, index;
    bool written;
} plait_tape_port;

typedef struct plait_tape {
    plait_tape_step *steps; /* the first `setup_count` compute uniform slots, and run once */
    int step_count, setup_count;
    int slot_count, uniform_count;
    int value_bytes; /* of the widest type */
    int items;       /* in a block: whole strips, as many as the room allows */
    plait_tape_seed seeds[PLAIT_TAPE_MOST_SLOTS];
    int seed_count;
    plait_tape_port ports[4 * PLAIT_MAX_POINTERS];
    int port_count;
} plait_tape;

plait_status plait_tape_create(const plait_program *program, plait_isa isa, plait_tape **tape);
void plait_tape_release(plait_tape *tape);

/* Sets the routine of the tape's step `index`, or leaves it NULL if there is none. */
PLAIT_VECTOR_DECLARE(plait_tape_bind);

#endif
