/* Types go up the tree from the arrays, and then down into the parts that have only numbers. */
#include "array/formula.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"

#include <inttypes.h>
#include <string.h>

typedef struct checker {
    plait_formula *formula;
    plait_dtype defaults[KIND_COUNT]; /* for where no array says which type of a kind */
} checker;

int plait_node_arity(const plait_node *node) {
    static const int arities[] = {[NODE_CAST] = 1, [NODE_POWER] = 1, [NODE_WHERE] = 3};
    return node->form == NODE_FUNCTION ? plait_functions[node->detail].arity : arities[node->form];
}

static bool takes(const plait_node *node, plait_kind kind) {
    if (node->form == NODE_FUNCTION)
        return plait_functions[node->detail].patterns[kind - KIND_BOOL] != NULL;
    return node->form != NODE_POWER || kind != KIND_BOOL;
}

static plait_dtype result_of(const plait_node *node) {
    if (node->form != NODE_FUNCTION || plait_functions[node->detail].gives == GIVES_SAME)
        return node->work;
    return plait_functions[node->detail].gives == GIVES_BOOL
               ? PLAIT_BOOL
               : plait_number_type_of(node->work)->part;
}

/* The type that numbers of a kind take beside an array of `beside`, which may be none. */
static plait_dtype adopt(const checker *self, plait_kind kind, plait_dtype beside) {
    if (kind <= plait_kind_of(beside))
        return beside;
    return plait_kind_of(beside) == KIND_REAL ? plait_complex_of(beside) : self->defaults[kind];
}

/* The operands that are converted to a node's working type. */
static int first_worked(const plait_node *node) {
    return node->form == NODE_WHERE;
}

/* Retypes a node that is made of numbers alone, to suit what takes it. */
static void settle(const checker *self, int index, plait_dtype wanted) {
    plait_formula *formula = self->formula;
    plait_node *node = &formula->nodes[index];
    plait_kind kind = plait_kind_of(node->work);
    if (formula->notes[index].loose == KIND_NONE)
        return;
    if (kind < KIND_COMPLEX && node->form != NODE_NUMBER)
        wanted = plait_number_type_of(wanted)->part;
    plait_dtype work = adopt(self, kind, wanted);
    node->work = (uint8_t)(takes(node, plait_kind_of(work)) ? work : self->defaults[kind]);
    node->dtype = (uint8_t)result_of(node);
    for (int i = first_worked(node); i < plait_node_arity(node); i++)
        settle(self, node->operands[i], node->work);
}

static plait_status reject_kind(const checker *self, int index) {
    const plait_node *node = &self->formula->nodes[index];
    const char *name = node->form == NODE_POWER ? "**" : plait_functions[node->detail].name;
    return plait_formula_reject(self->formula->notes[index].column, "'%s' cannot take %s", name,
                                plait_dtype_name(node->work));
}

static plait_status check_operation(const checker *self, int index) {
    plait_formula *formula = self->formula;
    plait_node *node = &formula->nodes[index];
    plait_dtype firm = PLAIT_DTYPE_NONE;
    plait_kind loose = KIND_NONE;
    for (int i = first_worked(node); i < plait_node_arity(node); i++) {
        plait_dtype dtype = formula->nodes[node->operands[i]].dtype;
        plait_kind kind = formula->notes[node->operands[i]].loose;
        if (kind == KIND_NONE)
            firm = firm ? plait_promote(firm, dtype, self->defaults[KIND_REAL]) : dtype;
        loose = kind > loose ? kind : loose;
    }
    node->work = (uint8_t)adopt(self, loose, firm);
    plait_kind kind = plait_kind_of(node->work);
    if (kind < KIND_REAL && !takes(node, KIND_WHOLE) && takes(node, KIND_REAL))
        node->work = (uint8_t)self->defaults[KIND_REAL];
    else if (!takes(node, kind))
        return reject_kind(self, index);
    node->dtype = (uint8_t)result_of(node);
    if (!firm && node->dtype != PLAIT_BOOL)
        formula->notes[index].loose = plait_kind_of(node->dtype);
    for (int i = first_worked(node); i < plait_node_arity(node); i++)
        settle(self, node->operands[i], node->work);
    return PLAIT_OK;
}

static plait_status check_node(const checker *self, int index, const plait_dtype *dtypes) {
    static const plait_kind kinds[] = {[PLAIT_OPERAND_INTEGER] = KIND_WHOLE,
                                       [PLAIT_OPERAND_FLOAT] = KIND_REAL,
                                       [PLAIT_OPERAND_COMPLEX] = KIND_COMPLEX};
    plait_formula *formula = self->formula;
    plait_node *node = &formula->nodes[index];
    formula->notes[index].loose = KIND_NONE;
    switch (node->form) {
    case NODE_ARRAY:
        node->dtype = (uint8_t)dtypes[node->detail];
        return plait_check_number(dtypes[node->detail]);
    case NODE_NUMBER:
        formula->notes[index].loose = kinds[formula->notes[index].number.kind];
        node->work = node->dtype = (uint8_t)self->defaults[formula->notes[index].loose];
        return PLAIT_OK;
    case NODE_CAST:
        settle(self, node->operands[0], node->dtype);
        return PLAIT_OK;
    default:
        return check_operation(self, index);
    }
}

/* Appends `size` bytes, aligned as in a struct. */
static bool pack(plait_formula *formula, const void *value, size_t size) {
    size_t offset = (size_t)plait_round_up((int64_t)formula->number_bytes, (int64_t)size);
    if (offset + size > sizeof formula->numbers)
        return false;
    memset(formula->numbers + formula->number_bytes, 0, offset - formula->number_bytes);
    memcpy(formula->numbers + offset, value, size);
    formula->number_bytes = offset + size;
    return true;
}

static bool pack_real(plait_formula *formula, double value, size_t size) {
    return size == sizeof value ? pack(formula, &value, size)
                                : pack(formula, &(float){(float)value}, size);
}

static plait_status pack_number(plait_formula *formula, int index) {
    plait_dtype dtype = formula->nodes[index].dtype;
    const plait_number_type *type = plait_number_type_of(dtype);
    const plait_operand *number = &formula->notes[index].number;
    size_t size = plait_dtype_size(plait_number_type_of(type->part)->widened);
    int64_t whole = number->as.integer;
    bool packed;
    if (type->kind != KIND_WHOLE) {
        bool is_whole = number->kind == PLAIT_OPERAND_INTEGER;
        packed = pack_real(formula, is_whole ? (double)whole : number->as.parts[0], size) &&
                 (type->kind == KIND_REAL ||
                  pack_real(formula, is_whole ? 0 : number->as.parts[1], size));
    } else if (whole < 0 ? whole < plait_least_whole(dtype)
                         : (uint64_t)whole > plait_greatest_whole(dtype)) {
        return plait_formula_reject(formula->notes[index].column, "%s cannot hold %" PRId64,
                                    plait_dtype_name(dtype), whole);
    } else {
        packed = pack(formula, &whole, size);
    }
    return packed ? PLAIT_OK
                  : plait_formula_reject(formula->notes[index].column,
                                         "the expression has too many numbers: split it");
}

static plait_status pack_numbers(plait_formula *formula) {
    bool wide = false;
    formula->number_bytes = 0;
    pack(formula, &(int32_t){0}, sizeof(int32_t));
    for (int i = 0; i < formula->count; i++) {
        if (formula->nodes[i].form != NODE_NUMBER)
            continue;
        plait_float_mode previous = plait_float_mode_set(plait_float_mode_gradual());
        plait_status status = pack_number(formula, i);
        plait_float_mode_set(previous);
        PLAIT_TRY(status);
        wide |= plait_dtype_size(plait_number_type_of(formula->nodes[i].dtype)->part) == 8;
    }
    if (wide && formula->number_bytes % 8 != 0)
        pack(formula, &(int32_t){0}, sizeof(int32_t));
    return PLAIT_OK;
}

plait_status plait_formula_check(plait_formula *formula, const plait_dtype *dtypes,
                                 plait_dtype out) {
    bool narrow = out && plait_dtype_size(plait_number_type_of(out)->part) < 8;
    plait_dtype real = narrow && plait_kind_of(out) >= KIND_REAL ? PLAIT_FLOAT32 : PLAIT_FLOAT64;
    checker self = {formula,
                    {[KIND_WHOLE] = narrow ? PLAIT_INT32 : PLAIT_INT64,
                     [KIND_REAL] = real,
                     [KIND_COMPLEX] = plait_complex_of(real)}};
    for (int i = 0; i < formula->count; i++)
        PLAIT_TRY(check_node(&self, i, dtypes));
    settle(&self, formula->count - 1, out);
    return pack_numbers(formula);
}
