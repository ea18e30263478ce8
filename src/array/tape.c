/* Compiling a kernel to a tape, in two passes. Tracing turns its statements into a graph of values
 * in single-assignment form. Linear-scan allocation then gives each value a slot, and emits the
 * steps. */
#include "array/tape.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "lang/tree.h"

#include <string.h>

/* Tracing. The kernel must have no loop, early return or effect, index only with constants, and
 * assign to each variable before it reads it: an initialiser that leaves a part zero is not
 * enough. */

enum {
    MOST_VALUES = 4096
};

/* A value in the graph. Values are numbered from 1, each after its operands; 0 stands for none. */
typedef struct traced {
    enum {
        TRACED_CONSTANT, /* the constant `bits` */
        TRACED_ARGUMENT, /* the field at offset `bits` in the struct argument */
        TRACED_LOAD,     /* element `bits` of a pointer */
        TRACED_STORE,    /* stores the operand in element `bits` of a pointer */
        TRACED_OPERATION,
    } kind;
    plk_operation operation;
    plait_dtype from, to; /* a bool is an int32 */
    int pointer;
    int operands[3];
    uint64_t bits;
} traced;

typedef struct value_graph {
    traced values[MOST_VALUES];
    int end; /* the number after the last */
} value_graph;

enum {
    CELL_BYTES = 4,
    MOST_CELLS = 1 << 15
};

/* Private variables are split into 4-byte cells, each holding the number of its current value. */
typedef struct tracer {
    const plait_program *program;
    value_graph *trace;
    int guard; /* the condition of the current branch; 0 outside any */
    bool full;
    struct {
        int first_cell, guard;
    } variables[MOST_CELLS];
    int cells[MOST_CELLS], cell_count;
} tracer;

static plait_dtype dtype_of(const plk_type *type) {
    return type == &plk_bool ? PLAIT_INT32 : type->dtype;
}

static bool is_same(const traced *a, const traced *b) {
    return a->kind == b->kind && a->operation == b->operation && a->from == b->from &&
           a->to == b->to && a->pointer == b->pointer && a->bits == b->bits &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

/* Returns a value's number, reusing an equal one if there is any (common subexpressions). */
static int add(tracer *self, traced value) {
    value_graph *trace = self->trace;
    for (int known = 1; known < trace->end; known++)
        if (is_same(&trace->values[known], &value))
            return known;
    self->full |= trace->end == MOST_VALUES;
    if (self->full)
        return 0;
    trace->values[trace->end] = value;
    return trace->end++;
}

static int operate(tracer *self, plk_operation operation, plait_dtype dtype, int a, int b, int c) {
    return add(self, (traced){.kind = TRACED_OPERATION,
                              .operation = operation,
                              .from = dtype,
                              .to = dtype,
                              .operands = {a, b, c}});
}

static size_t offset_of(const plk_expression *place) {
    if (place->kind == EXPRESSION_VARIABLE)
        return 0;
    size_t start = offset_of(place->operands[0]);
    if (place->kind == EXPRESSION_MEMBER)
        return start + place->field->offset;
    return start + place->operands[1]->value.bits * place->type->size;
}

static int *cell_of(tracer *self, const plk_expression *place) {
    int first = self->variables[place->variable->number].first_cell;
    return &self->cells[(size_t)first + offset_of(place) / CELL_BYTES];
}

static int access_buffer(tracer *self, const plk_expression *place, int stored) {
    uint64_t index = offset_of(place) / place->type->size;
    int pointer = 0;
    for (const plk_variable *other = self->program->parameters; other != place->variable;
         other = other->next)
        pointer++;
    return add(self, (traced){.kind = stored ? TRACED_STORE : TRACED_LOAD,
                              .to = place->type->dtype,
                              .pointer = pointer,
                              .operands = {stored},
                              .bits = index});
}

static int value_of(tracer *self, const plk_expression *node);

static bool keeps_bits(const traced *value) {
    if (value->operation == OP_FLOAT_TO_BITS || value->operation == OP_BITS_TO_FLOAT)
        return true;
    return value->operation == OP_CONVERT &&
           plait_dtype_size(value->from) == plait_dtype_size(value->to) &&
           !plait_dtype_is_float(value->from) && !plait_dtype_is_float(value->to);
}

static int result_of(tracer *self, const plk_expression *node) {
    traced value = {
        .kind = TRACED_OPERATION, .operation = node->operation, .to = dtype_of(node->type)};
    for (int i = 0; i < node->count; i++) {
        value.operands[i] = value_of(self, node->operands[i]);
        value.from = dtype_of(node->operands[i]->type);
    }
    return keeps_bits(&value) ? value.operands[0] : add(self, value);
}

static int value_of(tracer *self, const plk_expression *node) {
    plait_dtype dtype = dtype_of(node->type);
    if (node->kind == EXPRESSION_CONSTANT)
        return add(self,
                   (traced){.kind = TRACED_CONSTANT, .to = dtype, .bits = node->value.wide_bits});
    if (node->kind == EXPRESSION_OPERATION)
        return result_of(self, node);
    if (node->variable->storage == STORAGE_BUFFER)
        return access_buffer(self, node, 0);
    if (node->variable->storage == STORAGE_LAUNCH)
        return add(self, (traced){.kind = TRACED_ARGUMENT, .to = dtype, .bits = offset_of(node)});
    return *cell_of(self, node);
}

/* Traces an assignment. Inside a branch, it becomes a select between the new and the old value. */
static void assign(tracer *self, const plk_expression *target, const plk_expression *value) {
    for (const plk_field *field = target->type->fields; field; field = field->next) {
        plk_expression to = {.kind = EXPRESSION_MEMBER,
                             .type = field->type,
                             .variable = target->variable,
                             .field = field,
                             .operands = {(plk_expression *)target}};
        plk_expression from = to;
        from.variable = value->variable;
        from.operands[0] = (plk_expression *)value;
        assign(self, &to, &from);
    }
    if (target->type->fields)
        return;
    int result = value_of(self, value);
    if (target->variable->storage == STORAGE_BUFFER) {
        access_buffer(self, target, result);
        return;
    }
    int *cell = cell_of(self, target);
    bool always = !*cell || self->variables[target->variable->number].guard == self->guard;
    *cell = always ? result
                   : operate(self, OP_SELECT, dtype_of(target->type), self->guard, result, *cell);
}

static void declare(tracer *self, const plk_variable *variable) {
    int cells = (int)(variable->type->size / CELL_BYTES);
    self->full |= variable->number >= MOST_CELLS || self->cell_count + cells > MOST_CELLS;
    if (self->full)
        return;
    self->variables[variable->number].first_cell = self->cell_count;
    self->variables[variable->number].guard = self->guard;
    self->cell_count += cells;
}

/* Traces statements that run only if the value `condition` is true; 0 means always. Both sides of
 * an `if` are traced, each under its condition ANDed with the enclosing guard, so the graph has no
 * branches. */
static void trace_list(tracer *self, const plk_list *list, int condition) {
    int outer = self->guard;
    self->guard = outer ? operate(self, OP_AND, PLAIT_INT32, outer, condition, 0) : condition;
    for (const plk_statement *next = list->first; next && !self->full; next = next->next) {
        if (next->kind == STATEMENT_DECLARE)
            declare(self, next->target->variable);
        if (next->kind == STATEMENT_IF) {
            int truth = value_of(self, next->value);
            trace_list(self, &next->body, truth);
            trace_list(self, &next->other, operate(self, OP_NOT, PLAIT_INT32, truth, 0, 0));
        } else if (next->value && !self->full) {
            assign(self, next->target, next->value);
        }
    }
    self->guard = outer;
}

static plait_status trace_program(const plait_program *program, value_graph *trace) {
    tracer *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->program = program;
    self->trace = trace;
    trace->end = 1;
    trace_list(self, &program->body, 0);
    bool full = self->full;
    plait_free(self);
    return full ? PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "the expression is too long: split it")
                : PLAIT_OK;
}

/* Allocating slots, and emitting steps */

enum {
    FOREVER = MOST_VALUES, /* the last use of a value whose slot is never freed */
    L1_CACHE_BYTES = 24 << 10,
    LEAST_ITEMS = 256 /* with fewer, dispatch costs more than the L1 misses do */
};

typedef struct planner {
    value_graph trace;
    struct {
        int last_use; /* 0 if the value is not needed */
        int slot;
        bool varies;
    } values[MOST_VALUES];
    int busy_until[PLAIT_TAPE_MOST_SLOTS];
    plait_tape *tape;
} planner;

static void find_what_varies(planner *self) {
    for (int number = 1; number < self->trace.end; number++) {
        const traced *value = &self->trace.values[number];
        bool varies = value->kind == TRACED_LOAD || value->kind == TRACED_STORE;
        for (int i = 0; i < 3; i++)
            varies |= self->values[value->operands[i]].varies;
        self->values[number].varies = varies;
    }
}

/* Liveness: finds each value's last use, going backwards from the stores. A uniform value that a
 * varying one uses stays live for ever, since every block needs it. */
static void find_uses(planner *self) {
    for (int number = self->trace.end - 1; number > 0; number--) {
        const traced *value = &self->trace.values[number];
        if (value->kind == TRACED_STORE)
            self->values[number].last_use = FOREVER;
        for (int i = 0; i < 3 && self->values[number].last_use; i++) {
            int operand = value->operands[i], *last_use = &self->values[operand].last_use;
            bool lasts = self->values[number].varies && !self->values[operand].varies;
            *last_use = (int)plait_max(*last_use, lasts ? FOREVER : number);
        }
    }
}

/* Gives a value the first free slot, or a new one if `alone`; returns -1 if there is none. Seeds
 * need their own, and so do ports, whose slots may point at the caller's memory. */
static int take_slot(planner *self, int number, bool alone) {
    plait_tape *tape = self->tape;
    int slot = alone ? tape->slot_count : tape->uniform_count;
    while (slot < tape->slot_count && self->busy_until[slot] >= number)
        slot++;
    if (slot == PLAIT_TAPE_MOST_SLOTS)
        return -1;
    tape->slot_count += slot == tape->slot_count;
    self->busy_until[slot] = alone ? FOREVER : self->values[number].last_use;
    return self->values[number].slot = slot;
}

static void add_step(planner *self, const traced *value, int result) {
    plait_tape_step *step = &self->tape->steps[self->tape->step_count++];
    *step = (plait_tape_step){
        .operation = value->operation, .from = value->from, .to = value->to, .result = result};
    for (int i = 0; i < 3; i++) {
        step->operands[i] = self->values[value->operands[i]].slot;
        step->strides[i] = self->values[value->operands[i]].varies ? PLAIT_TAPE_STRIP : 0;
    }
}

/* Emits a store. If the latest step computed the value only for this, it writes straight to the
 * port; otherwise a copy is added. */
static void add_store(planner *self, int number, int slot) {
    const traced *store = &self->trace.values[number];
    int stored = store->operands[0];
    if (stored == number - 1 && self->values[stored].last_use == number &&
        self->values[stored].varies && self->trace.values[stored].kind == TRACED_OPERATION)
        self->tape->steps[self->tape->step_count - 1].result = slot;
    else
        add_step(self,
                 &(traced){.kind = TRACED_OPERATION,
                           .operation = OP_CONVERT,
                           .from = store->to,
                           .to = store->to,
                           .operands = {stored}},
                 slot);
}

/* Gives a value a slot, and adds it to the tape: an operation as a step, a constant or argument as
 * a seed, and a load or store as a port. Returns false if the slots have run out. */
static bool place(planner *self, int number) {
    plait_tape *tape = self->tape;
    const traced *value = &self->trace.values[number];
    int slot = take_slot(self, number, value->kind != TRACED_OPERATION);
    int size = (int)plait_dtype_size(value->to);
    if (slot < 0)
        return false;
    tape->value_bytes = (int)plait_max(tape->value_bytes, size);
    if (value->kind == TRACED_OPERATION)
        add_step(self, value, slot);
    else if (value->kind == TRACED_CONSTANT || value->kind == TRACED_ARGUMENT)
        tape->seeds[tape->seed_count++] =
            (plait_tape_seed){.slot = slot,
                              .size = size,
                              .constant = value->kind == TRACED_CONSTANT,
                              .bits = value->bits};
    else
        tape->ports[tape->port_count++] = (plait_tape_port){.slot = slot,
                                                            .size = size,
                                                            .pointer = value->pointer,
                                                            .index = (int)value->bits,
                                                            .written = value->kind == TRACED_STORE};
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

/* Turns the traced graph into a tape: first the uniform values, as setup steps, and then those that
 * vary by item. It then chooses the items in a block, so that the varying slots fit the
 * interpreter's room and if possible the L1 cache. Returns false if the graph does not fit. */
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
    int64_t items = plait_clamp(L1_CACHE_BYTES / item_bytes, LEAST_ITEMS, PLAIT_TAPE_MOST_ITEMS);
    tape->items = (int)plait_round_down(plait_min(items, room / item_bytes), PLAIT_TAPE_STRIP);
    return tape->items > 0;
}

/* Fills in the tape: traces the program, lays out its slots and steps, and binds each step to its
 * routine for `isa`. */
static plait_status record(planner *self, const plait_program *program, plait_isa isa) {
    plait_tape *tape = self->tape;
    PLAIT_TRY(trace_program(program, &self->trace));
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
