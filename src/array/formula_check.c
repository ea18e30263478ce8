/* Type checking, by NumPy's rules for weak scalars (NEP 50). Types are inferred up the tree from
 * the arrays, and then pushed down into the weak subtrees: those made only of numbers. */
#include "array/formula.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"

#include <inttypes.h>
#include <string.h>

typedef struct checker {
    plait_formula *formula;
    plait_dtype defaults[KIND_COUNT]; /* the type of each kind where no array decides */
} checker;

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

/* The type that a weak number of `kind` takes next to an array of `beside`, which may be none. */
static plait_dtype weak_type(const checker *self, plait_kind kind, plait_dtype beside) {
    if (kind <= plait_kind_of(beside))
        return beside;
    return plait_kind_of(beside) == KIND_REAL ? plait_complex_of(beside) : self->defaults[kind];
}

/* The first operand that is converted to a node's working type. The condition of `where` is not. */
static int first_converted(const plait_node *node) {
    return node->form == NODE_WHERE;
}

/* Gives a weak subtree the type that its consumer wants. Other nodes are left alone. */
static void resolve_weak(const checker *self, int index, plait_dtype wanted) {
    plait_formula *formula = self->formula;
    plait_node *node = &formula->nodes[index];
    plait_kind kind = plait_kind_of(node->work);
    if (formula->notes[index].weak == KIND_NONE)
        return;
    if (kind < KIND_COMPLEX && node->form != NODE_NUMBER)
        wanted = plait_number_type_of(wanted)->part;
    plait_dtype work = weak_type(self, kind, wanted);
    node->work = (uint8_t)(takes(node, plait_kind_of(work)) ? work : self->defaults[kind]);
    node->dtype = (uint8_t)result_of(node);
    for (int i = first_converted(node); i < plait_node_arity(node); i++)
        resolve_weak(self, node->operands[i], node->work);
}

static plait_status reject_kind(const checker *self, int index) {
    const plait_node *node = &self->formula->nodes[index];
    const char *name = node->form == NODE_POWER ? "**" : plait_functions[node->detail].name;
    return plait_formula_reject(self->formula->notes[index].column, "'%s' cannot take %s", name,
                                plait_dtype_name(node->work));
}

/* Finds an operator's working type: the promotion of its strong operands, raised to the kind of any
 * weak ones, and to a real type if the function takes no integers. */
static plait_status check_operation(const checker *self, int index) {
    plait_formula *formula = self->formula;
    plait_node *node = &formula->nodes[index];
    plait_dtype strong = PLAIT_DTYPE_NONE;
    plait_kind weak = KIND_NONE;
    for (int i = first_converted(node); i < plait_node_arity(node); i++) {
        plait_dtype dtype = formula->nodes[node->operands[i]].dtype;
        plait_kind kind = formula->notes[node->operands[i]].weak;
        if (kind == KIND_NONE)
            strong = strong ? plait_promote(strong, dtype, self->defaults[KIND_REAL]) : dtype;
        weak = kind > weak ? kind : weak;
    }
    node->work = (uint8_t)weak_type(self, weak, strong);
    plait_kind kind = plait_kind_of(node->work);
    if (kind < KIND_REAL && !takes(node, KIND_INTEGER) && takes(node, KIND_REAL))
        node->work = (uint8_t)self->defaults[KIND_REAL];
    else if (!takes(node, kind))
        return reject_kind(self, index);
    node->dtype = (uint8_t)result_of(node);
    if (!strong && node->dtype != PLAIT_BOOL)
        formula->notes[index].weak = plait_kind_of(node->dtype);
    for (int i = first_converted(node); i < plait_node_arity(node); i++)
        resolve_weak(self, node->operands[i], node->work);
    return PLAIT_OK;
}

/* Infers the type of a node whose operands have theirs. `dtypes` are those of the arrays. A number
 * is marked weak, and has the default type of its kind until its consumer resolves it. */
static plait_status check_node(const checker *self, int index, const plait_dtype *dtypes) {
    static const plait_kind kinds[] = {[PLAIT_OPERAND_INTEGER] = KIND_INTEGER,
                                       [PLAIT_OPERAND_FLOAT] = KIND_REAL,
                                       [PLAIT_OPERAND_COMPLEX] = KIND_COMPLEX};
    plait_formula *formula = self->formula;
    plait_node *node = &formula->nodes[index];
    formula->notes[index].weak = KIND_NONE;
    switch (node->form) {
    case NODE_ARRAY:
        node->dtype = (uint8_t)dtypes[node->detail];
        return plait_check_number(dtypes[node->detail]);
    case NODE_NUMBER:
        formula->notes[index].weak = kinds[formula->notes[index].number.kind];
        node->work = node->dtype = (uint8_t)self->defaults[formula->notes[index].weak];
        return PLAIT_OK;
    case NODE_CAST:
        resolve_weak(self, node->operands[0], node->dtype);
        return PLAIT_OK;
    default:
        return check_operation(self, index);
    }
}

/* Appends `size` bytes to the struct `Numbers`, aligned to their size. Returns whether they fit. */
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

/* Appends a number node's value to the struct `Numbers`, in the widened form of its resolved type.
 * An integer outside that type's range is an error, and does not wrap. */
static plait_status pack_number(plait_formula *formula, int index) {
    plait_dtype dtype = formula->nodes[index].dtype;
    const plait_number_type *type = plait_number_type_of(dtype);
    const plait_operand *number = &formula->notes[index].number;
    size_t size = plait_dtype_size(plait_number_type_of(type->part)->widened);
    int64_t integer = number->as.integer;
    bool packed;
    if (type->kind != KIND_INTEGER) {
        bool is_integer = number->kind == PLAIT_OPERAND_INTEGER;
        packed = pack_real(formula, is_integer ? (double)integer : number->as.parts[0], size) &&
                 (type->kind == KIND_REAL ||
                  pack_real(formula, is_integer ? 0 : number->as.parts[1], size));
    } else if (integer < 0 ? integer < plait_integer_min(dtype)
                           : (uint64_t)integer > plait_integer_max(dtype)) {
        return plait_formula_reject(formula->notes[index].column, "%s cannot hold %" PRId64,
                                    plait_dtype_name(dtype), integer);
    } else {
        packed = pack(formula, &integer, size);
    }
    return packed ? PLAIT_OK
                  : plait_formula_reject(formula->notes[index].column,
                                         "the expression has too many numbers: split it");
}

/* Lays out the kernel's `Numbers` argument to match plait_formula_write_numbers: an unused int,
 * each number in node order, and padding to 8 bytes if any field is that wide. */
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
                    {[KIND_INTEGER] = narrow ? PLAIT_INT32 : PLAIT_INT64,
                     [KIND_REAL] = real,
                     [KIND_COMPLEX] = plait_complex_of(real)}};
    for (int i = 0; i < formula->count; i++)
        PLAIT_TRY(check_node(&self, i, dtypes));
    resolve_weak(&self, formula->count - 1, out);
    return pack_numbers(formula);
}
