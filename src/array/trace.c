#include "array/trace.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum {
    CELL_BYTES = 4,
    MOST_CELLS = 1 << 15
};

/* Private variables lie in cells, each of which names the value that it now holds. */
typedef struct tracer {
    const plait_program *program;
    plait_trace *trace;
    int guard; /* the bool under which statements run; none at the top */
    bool full;
    struct {
        int first_cell, guard;
    } variables[MOST_CELLS];
    int cells[MOST_CELLS], cell_count;
} tracer;

static plait_dtype dtype_of(const plk_type *type) {
    return type == &plk_bool ? PLAIT_INT32 : type->dtype;
}

static bool is_same(const plait_traced *a, const plait_traced *b) {
    return a->kind == b->kind && a->operation == b->operation && a->from == b->from &&
           a->to == b->to && a->pointer == b->pointer && a->bits == b->bits &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

static int add(tracer *self, plait_traced value) {
    plait_trace *trace = self->trace;
    for (int known = 1; known < trace->end; known++)
        if (is_same(&trace->values[known], &value))
            return known;
    self->full |= trace->end == PLAIT_TRACE_MOST_VALUES;
    if (self->full)
        return 0;
    trace->values[trace->end] = value;
    return trace->end++;
}

static int operate(tracer *self, plk_operation operation, plait_dtype dtype, int a, int b, int c) {
    return add(self,
               (plait_traced){TRACED_OPERATION, operation, dtype, dtype, .operands = {a, b, c}});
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

static int reach(tracer *self, const plk_expression *place, int stored) {
    uint64_t index = offset_of(place) / place->type->size;
    int pointer = 0;
    for (const plk_variable *other = self->program->parameters; other != place->variable;
         other = other->next)
        pointer++;
    return add(self, (plait_traced){stored ? TRACED_STORE : TRACED_LOAD, .to = place->type->dtype,
                                    .pointer = pointer, .operands = {stored}, .bits = index});
}

static int value_of(tracer *self, const plk_expression *node);

static bool keeps_bits(const plait_traced *value) {
    if (value->operation == OP_FLOAT_TO_BITS || value->operation == OP_BITS_TO_FLOAT)
        return true;
    return value->operation == OP_CONVERT &&
           plait_dtype_size(value->from) == plait_dtype_size(value->to) &&
           !plait_dtype_is_float(value->from) && !plait_dtype_is_float(value->to);
}

static int result_of(tracer *self, const plk_expression *node) {
    plait_traced value = {TRACED_OPERATION, node->operation, .to = dtype_of(node->type)};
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
                   (plait_traced){TRACED_CONSTANT, .to = dtype, .bits = node->value.wide_bits});
    if (node->kind == EXPRESSION_OPERATION)
        return result_of(self, node);
    if (node->variable->storage == STORAGE_BUFFER)
        return reach(self, node, 0);
    if (node->variable->storage == STORAGE_LAUNCH)
        return add(self, (plait_traced){TRACED_ARGUMENT, .to = dtype, .bits = offset_of(node)});
    return *cell_of(self, node);
}

static void assign(tracer *self, const plk_expression *target, const plk_expression *value) {
    for (const plk_field *field = target->type->fields; field; field = field->next) {
        plk_expression to = {EXPRESSION_MEMBER, .type = field->type, .variable = target->variable,
                             .field = field, .operands = {(plk_expression *)target}};
        plk_expression from = to;
        from.variable = value->variable;
        from.operands[0] = (plk_expression *)value;
        assign(self, &to, &from);
    }
    if (target->type->fields)
        return;
    int result = value_of(self, value);
    if (target->variable->storage == STORAGE_BUFFER) {
        reach(self, target, result);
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

static void follow(tracer *self, const plk_list *list, int condition) {
    int outer = self->guard;
    self->guard = outer ? operate(self, OP_AND, PLAIT_INT32, outer, condition, 0) : condition;
    for (const plk_statement *next = list->first; next && !self->full; next = next->next) {
        if (next->kind == STATEMENT_DECLARE)
            declare(self, next->target->variable);
        if (next->kind == STATEMENT_IF) {
            int truth = value_of(self, next->value);
            follow(self, &next->body, truth);
            follow(self, &next->other, operate(self, OP_NOT, PLAIT_INT32, truth, 0, 0));
        } else if (next->value && !self->full) {
            assign(self, next->target, next->value);
        }
    }
    self->guard = outer;
}

plait_status plait_trace_program(const plait_program *program, plait_trace *trace) {
    tracer *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->program = program;
    self->trace = trace;
    trace->end = 1;
    follow(self, &program->body, 0);
    bool full = self->full;
    plait_free(self);
    return full ? PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "the expression is too long: split it")
                : PLAIT_OK;
}
