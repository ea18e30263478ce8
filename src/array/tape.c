/* Giving a trace's values their slots, and putting its steps in order. */
#include "array/tape.h"

#include "array/trace.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

enum {
    FOR_GOOD = PLAIT_TRACE_MOST_VALUES, /* a last use that never comes */
    NEAREST_CACHE_BYTES = 24 << 10,
    LEAST_ITEMS = 256 /* with fewer, going from step to step costs more than missing that cache */
};

typedef struct planner {
    plait_trace trace;
    struct {
        int last_use; /* 0 if the value is not needed */
        int slot;
        bool varies;
    } values[PLAIT_TRACE_MOST_VALUES];
    int busy_until[PLAIT_TAPE_MOST_SLOTS];
    plait_tape *tape;
} planner;

static void find_what_varies(planner *self) {
    for (int number = 1; number < self->trace.end; number++) {
        const plait_traced *value = &self->trace.values[number];
        bool varies = value->kind == TRACED_LOAD || value->kind == TRACED_STORE;
        for (int i = 0; i < 3; i++)
            varies |= self->values[value->operands[i]].varies;
        self->values[number].varies = varies;
    }
}

/* What the setup leaves for the blocks is needed for good. */
static void find_uses(planner *self) {
    for (int number = self->trace.end - 1; number > 0; number--) {
        const plait_traced *value = &self->trace.values[number];
        if (value->kind == TRACED_STORE)
            self->values[number].last_use = FOR_GOOD;
        for (int i = 0; i < 3 && self->values[number].last_use; i++) {
            int operand = value->operands[i], *last_use = &self->values[operand].last_use;
            bool lasts = self->values[number].varies && !self->values[operand].varies;
            *last_use = (int)plait_max(*last_use, lasts ? FOR_GOOD : number);
        }
    }
}

/* A seed has a slot to itself. So has a port, whose slot may point at the caller's memory. */
static int take_slot(planner *self, int number, bool alone) {
    plait_tape *tape = self->tape;
    int slot = alone ? tape->slot_count : tape->uniform_count;
    while (slot < tape->slot_count && self->busy_until[slot] >= number)
        slot++;
    if (slot == PLAIT_TAPE_MOST_SLOTS)
        return -1;
    tape->slot_count += slot == tape->slot_count;
    self->busy_until[slot] = alone ? FOR_GOOD : self->values[number].last_use;
    return self->values[number].slot = slot;
}

static void add_step(planner *self, const plait_traced *value, int result) {
    plait_tape_step *step = &self->tape->steps[self->tape->step_count++];
    *step = (plait_tape_step){NULL, value->operation, value->from, value->to, .result = result};
    for (int i = 0; i < 3; i++) {
        step->operands[i] = self->values[value->operands[i]].slot;
        step->steps[i] = self->values[value->operands[i]].varies ? PLAIT_TAPE_STRIP : 0;
    }
}

/* The latest step can write to the port, if only the port wants its result. Else a copy does. */
static void add_store(planner *self, int number, int slot) {
    const plait_traced *store = &self->trace.values[number];
    int stored = store->operands[0];
    if (stored == number - 1 && self->values[stored].last_use == number &&
        self->values[stored].varies && self->trace.values[stored].kind == TRACED_OPERATION)
        self->tape->steps[self->tape->step_count - 1].result = slot;
    else
        add_step(self,
                 &(plait_traced){TRACED_OPERATION, OP_CONVERT, store->to, store->to,
                                 .operands = {stored}},
                 slot);
}

static bool place(planner *self, int number) {
    plait_tape *tape = self->tape;
    const plait_traced *value = &self->trace.values[number];
    int slot = take_slot(self, number, value->kind != TRACED_OPERATION);
    int size = (int)plait_dtype_size(value->to);
    if (slot < 0)
        return false;
    tape->value_bytes = (int)plait_max(tape->value_bytes, size);
    if (value->kind == TRACED_OPERATION)
        add_step(self, value, slot);
    else if (value->kind == TRACED_CONSTANT || value->kind == TRACED_ARGUMENT)
        tape->seeds[tape->seed_count++] =
            (plait_tape_seed){slot, size, value->kind == TRACED_CONSTANT, value->bits};
    else
        tape->ports[tape->port_count++] = (plait_tape_port){
            slot, size, value->pointer, (int)value->bits, value->kind == TRACED_STORE};
    if (value->kind == TRACED_STORE)
        add_store(self, number, slot);
    return true;
}

static bool place_all(planner *self, bool varying) {
    for (int number = 1; number < self->trace.end; number++)
        if (self->values[number].last_use && self->values[number].varies == varying &&
            !place(self, number))
            return false;
    return true;
}

static bool lay_out(planner *self) {
    plait_tape *tape = self->tape;
    find_what_varies(self);
    find_uses(self);
    tape->slot_count = tape->uniform_count = 1;
    bool fits = place_all(self, false);
    tape->setup_count = tape->step_count;
    tape->uniform_count = tape->slot_count;
    if (!fits || !place_all(self, true))
        return false;
    int64_t item_bytes =
        plait_max((int64_t)(tape->slot_count - tape->uniform_count) * tape->value_bytes, 1);
    int room = PLAIT_TAPE_ROOM - tape->uniform_count * PLAIT_TAPE_STRIP * tape->value_bytes;
    int64_t items =
        plait_clamp(NEAREST_CACHE_BYTES / item_bytes, LEAST_ITEMS, PLAIT_TAPE_MOST_ITEMS);
    tape->items = (int)plait_round_down(plait_min(items, room / item_bytes), PLAIT_TAPE_STRIP);
    return tape->items > 0;
}

static plait_status record(planner *self, const plait_program *program, plait_isa isa) {
    plait_tape *tape = self->tape;
    PLAIT_TRY(plait_trace_program(program, &self->trace));
    tape->steps = plait_allocate((size_t)self->trace.end, sizeof *tape->steps);
    if (!tape->steps)
        return PLAIT_ERROR_MEMORY;
    if (!lay_out(self))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "the expression is too long: split it");
    for (int i = 0; i < tape->step_count; i++) {
        PLAIT_VECTOR_PICK(plait_tape_bind, isa)(tape, i);
        if (!tape->steps[i].routine)
            return PLAIT_FAIL(PLAIT_ERROR_KERNEL, "a tape has no operation %d from %s to %s",
                              (int)tape->steps[i].operation, plait_dtype_name(tape->steps[i].from),
                              plait_dtype_name(tape->steps[i].to));
    }
    return PLAIT_OK;
}

plait_status plait_tape_create(const plait_program *program, plait_isa isa, plait_tape **tape) {
    planner *self = plait_allocate(1, sizeof *self);
    *tape = self ? plait_allocate(1, sizeof **tape) : NULL;
    if (self)
        self->tape = *tape;
    plait_status status = *tape ? record(self, program, isa) : PLAIT_ERROR_MEMORY;
    plait_free(self);
    if (status != PLAIT_OK) {
        plait_tape_release(*tape);
        *tape = NULL;
    }
    return status;
}

void plait_tape_release(plait_tape *tape) {
    if (tape)
        plait_free(tape->steps);
    plait_free(tape);
}
