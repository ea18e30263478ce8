/* The type rules: conversions, operators, indexing and assignment. */
#include "lang/parser.h"

static bool is_number(const plk_type *type) {
    return plk_is_scalar(type) || type->kind == TYPE_VECTOR;
}

static const plk_type *lane_type(const plk_type *type) {
    return type->kind == TYPE_VECTOR ? type->element : type;
}

plk_expression *plk_widen(plk_parser *parser, plk_expression *value) {
    if (value->type->kind != TYPE_NARROW)
        return value;
    return plk_operate(parser, OP_CONVERT, &plk_int, value, NULL, NULL);
}

plk_expression *plk_cast(plk_parser *parser, plk_expression *value, const plk_type *type) {
    const plk_type *from = value->type;
    if (from == type && type->kind < TYPE_ARRAY)
        return value;
    if (type->kind == TYPE_VECTOR &&
        (plk_is_scalar(from) || (from->kind == TYPE_VECTOR && from->count == type->count))) {
        plk_expression *lanes[4];
        plk_split(parser, value, type->count, lanes);
        for (int i = 0; i < type->count; i++)
            lanes[i] = plk_cast(parser, lanes[i], type->element);
        return plk_vector(parser, type->count, lanes);
    }
    if (!plk_is_scalar(from) || type->kind > TYPE_NARROW)
        plk_reject(parser, "cannot convert %s to %s", from->name, type->name);
    if (type == &plk_bool)
        return plk_operate(parser, OP_NOT_EQUAL, type, value, plk_constant(parser, from, 0), NULL);
    if (type->kind == TYPE_NARROW)
        value = plk_cast(parser, value, &plk_int);
    return plk_operate(parser, OP_CONVERT, type, value, NULL, NULL);
}

plk_expression *plk_convert(plk_parser *parser, plk_expression *value, const plk_type *type) {
    plk_expression *result = plk_cast(parser, value, type);
    if (!plk_is_real(lane_type(value->type)) || plk_is_real(lane_type(type)))
        return result;
    if (type == &plk_bool)
        plk_reject(parser, "a float is not a condition; compare it with 0");
    plk_reject(parser, "%s becomes %s only with a cast", value->type->name, type->name);
}

const plk_type *plk_common_type(plk_parser *parser, const plk_type *a, const plk_type *b) {
    if (a == b && a->kind < TYPE_ARRAY)
        return a;
    if (!is_number(a) || !is_number(b) || (a->count && b->count && a->count != b->count))
        plk_reject(parser, "cannot combine %s and %s", a->name, b->name);
    const plk_type *lane = lane_type(a)->kind > lane_type(b)->kind ? lane_type(a) : lane_type(b);
    int count = a->count ? a->count : b->count;
    if (count && plk_is_wide(lane))
        plk_reject(parser, "there are no vectors of %s", lane->name);
    return count ? plk_vector_type(lane, count) : lane;
}

static bool is_comparison(plk_operation operation) {
    return operation >= OP_EQUAL && operation <= OP_GREATER_EQUAL;
}

static bool takes_floats(plk_operation operation) {
    return operation == OP_FMA || operation >= OP_FLOOR;
}

static bool takes_integers(plk_operation operation) {
    return operation == OP_REMAINDER || (operation >= OP_BIT_AND && operation <= OP_SHIFT_RIGHT) ||
           operation == OP_POPCOUNT || operation == OP_LEADING_ZEROS;
}

static plk_expression *shift(plk_parser *parser, plk_operation operation, plk_expression *value,
                             plk_expression *count) {
    const plk_type *type = plk_common_type(parser, value->type, &plk_int);
    count = plk_operate(parser, OP_BIT_AND, &plk_uint, plk_cast(parser, count, &plk_uint),
                        plk_constant(parser, &plk_uint, 8 * (uint32_t)type->size - 1), NULL);
    return plk_operate(parser, operation, type, plk_cast(parser, value, type), count, NULL);
}

/* Applies a unary operation. Where the tree has it for one type only, casts are added. */
static plk_expression *apply_unary(plk_parser *parser, plk_operation operation, plk_expression *a) {
    const plk_type *type = a->type;
    bool is_float = plk_is_real(type);
    if (plk_is_wide(type) && operation >= OP_FLOAT_TO_BITS && operation <= OP_LEADING_ZEROS)
        plk_reject(parser, "'%s' cannot take %s", parser->blamed->text, type->name);
    if (operation == OP_ABS && (type == &plk_int || type == &plk_long)) {
        a = plk_hold(parser, a);
        return plk_apply(parser, OP_MAX, a, plk_apply(parser, OP_NEGATE, a, NULL, NULL), NULL);
    }
    if ((operation == OP_ABS || operation == OP_FLOAT_TO_BITS) && !is_float)
        return type == &plk_ulong ? a : plk_cast(parser, a, &plk_uint);
    if (operation == OP_FLOAT_TO_BITS)
        return plk_operate(parser, operation, &plk_uint, a, NULL, NULL);
    if (operation == OP_BITS_TO_FLOAT)
        return is_float ? a
                        : plk_operate(parser, operation, &plk_float, plk_cast(parser, a, &plk_uint),
                                      NULL, NULL);
    if (operation != OP_POPCOUNT && operation != OP_LEADING_ZEROS)
        return plk_operate(parser, operation, type, a, NULL, NULL);
    a = plk_operate(parser, operation, &plk_uint, plk_cast(parser, a, &plk_uint), NULL, NULL);
    return plk_cast(parser, a, &plk_int);
}

/* Builds an operation on one to three scalars, cast to their common `type`; a shift keeps the type
 * of its promoted left operand. Integer division by a constant 0 is an error only in live code. */
static plk_expression *apply_to_scalars(plk_parser *parser, plk_operation operation,
                                        const plk_type *type, plk_expression *a, plk_expression *b,
                                        plk_expression *c) {
    if (!b)
        return apply_unary(parser, operation, plk_cast(parser, a, type));
    if (operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT)
        return shift(parser, operation, a, b);
    a = plk_cast(parser, a, type);
    b = plk_cast(parser, b, type);
    c = c ? plk_cast(parser, c, type) : NULL;
    if ((operation == OP_DIVIDE || operation == OP_REMAINDER) && !plk_is_real(type) &&
        b->kind == EXPRESSION_CONSTANT && b->value.wide_bits == 0 && plk_is_live(parser))
        plk_reject(parser, "division by zero");
    return plk_operate(parser, operation, is_comparison(operation) ? &plk_bool : type, a, b, c);
}

/* Pointer arithmetic. The offset is kept as the pointer's operand until plk_index adds it to an
 * index. */
static plk_expression *offset_pointer(plk_parser *parser, plk_operation operation,
                                      plk_expression *pointer, plk_expression *offset) {
    plk_expression node = *pointer;
    offset = plk_convert(parser, offset, &plk_int);
    if (pointer->count > 0)
        offset = plk_apply(parser, operation, pointer->operands[0], offset, NULL);
    else if (operation == OP_SUBTRACT)
        offset = plk_apply(parser, OP_NEGATE, offset, NULL, NULL);
    node.operands[0] = offset;
    return plk_node(parser, node);
}

plk_expression *plk_apply(plk_parser *parser, plk_operation operation, plk_expression *a,
                          plk_expression *b, plk_expression *c) {
    if (a->type->kind == TYPE_POINTER && b && (operation == OP_ADD || operation == OP_SUBTRACT))
        return offset_pointer(parser, operation, a, b);
    plk_expression *operands[] = {a, b, c};
    const plk_type *type = takes_floats(operation) ? &plk_float : &plk_int;
    for (int i = 0; i < 3 && operands[i]; i++) {
        const plk_type *given = operands[i]->type;
        if (!is_number(given) || (takes_integers(operation) && plk_is_real(lane_type(given))) ||
            (is_comparison(operation) && !plk_is_scalar(given)))
            plk_reject(parser, "'%s' cannot take %s", parser->blamed->text, given->name);
        type = plk_common_type(parser, type, given);
    }
    if (plk_is_scalar(type))
        return apply_to_scalars(parser, operation, type, a, b, c);
    plk_expression *lanes[3][4] = {0}, *results[4];
    for (int i = 0; i < 3 && operands[i]; i++)
        plk_split(parser, operands[i], type->count, lanes[i]);
    for (int i = 0; i < type->count; i++)
        results[i] = apply_to_scalars(parser, operation, type->element, lanes[0][i], lanes[1][i],
                                      lanes[2][i]);
    return plk_vector(parser, type->count, results);
}

plk_expression *plk_index(plk_parser *parser, plk_expression *whole, plk_expression *index) {
    const plk_type *type = whole->type;
    if (type->kind != TYPE_ARRAY && type->kind != TYPE_POINTER)
        plk_reject(parser, "cannot index %s", type->name);
    index = plk_convert(parser, index, &plk_int);
    if (type->kind == TYPE_ARRAY && index->kind == EXPRESSION_CONSTANT &&
        index->value.bits >= (uint32_t)type->count && plk_is_live(parser))
        plk_reject(parser, "index %d is outside %s", index->value.integer, type->name);
    if (type->kind == TYPE_POINTER && whole->count > 0) {
        index = plk_apply(parser, OP_ADD, whole->operands[0], index, NULL);
        plk_expression start = *whole;
        start.operands[0] = NULL;
        whole = plk_node(parser, start);
    }
    return plk_node(parser, (plk_expression){.kind = EXPRESSION_INDEX,
                                             .type = type->element,
                                             .variable = whole->variable,
                                             .operands = {whole, plk_bound(index)},
                                             .assignable = whole->assignable});
}

void plk_note_write(plk_parser *parser, const plk_expression *place) {
    if (!place->assignable)
        plk_reject(parser, "cannot write to a value that is constant");
    place->variable->written = true;
}

void plk_assign(plk_parser *parser, plk_expression *target, plk_expression *value) {
    if (target->type->kind == TYPE_ARRAY || target->type->kind == TYPE_POINTER)
        plk_reject(parser, "cannot assign to %s, only to its elements", target->type->name);
    plk_note_write(parser, target);
    plk_add(parser, STATEMENT_ASSIGN, target, plk_convert(parser, value, target->type));
}
