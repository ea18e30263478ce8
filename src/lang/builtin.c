/* The built-in functions, each of which expands into operations of the tree. */
#include "lang/parser.h"

#include "base/integer.h"
#include "base/suggestion.h"

#include <string.h>

typedef plk_expression *builder(plk_parser *parser, plk_operation operation,
                                plk_expression *const *arguments);

struct plk_builtin {
    const char *name;
    int argument_count;
    plk_operation operation;
    builder *build;
};

static plk_expression *integer(plk_parser *parser, int value) {
    return plk_constant(parser, &plk_int, (uint32_t)value);
}

static plk_expression *apply(plk_parser *parser, plk_operation operation, plk_expression *a,
                             plk_expression *b) {
    return plk_apply(parser, operation, a, b, NULL);
}

_Noreturn static void reject_type(plk_parser *parser, const plk_expression *value) {
    plk_reject(parser, "'%s' cannot take %s", parser->blamed->text, value->type->name);
}

/* Makes the operation a statement, and returns the variable that holds its result. */
static plk_expression *effect(plk_parser *parser, plk_operation operation, const plk_type *type,
                              plk_expression *a, plk_expression *b) {
    plk_expression *value = plk_operate(parser, operation, type, a, b, NULL);
    plk_expression *result = type == &plk_void ? NULL : plk_declare(parser, "result", type, NULL);
    plk_add(parser, STATEMENT_EFFECT, result, value);
    return result ? result : value;
}

static plk_expression *arithmetic(plk_parser *parser, plk_operation operation,
                                  plk_expression *const *arguments) {
    return plk_apply(parser, operation, arguments[0], arguments[1], arguments[2]);
}

static plk_expression *clamp(plk_parser *parser, plk_operation operation,
                             plk_expression *const *arguments) {
    plk_expression *raised = apply(parser, OP_MAX, arguments[0], arguments[1]);
    return apply(parser, operation, raised, arguments[2]);
}

static plk_expression *as_int(plk_parser *parser, plk_operation operation,
                              plk_expression *const *arguments) {
    plk_expression *bits = arithmetic(parser, operation, arguments);
    int lanes = bits->type->count;
    return plk_cast(parser, bits, lanes ? plk_vector_type(&plk_int, lanes) : &plk_int);
}

/* The 64 bits of a value, as `type`. */
static plk_expression *reinterpret(plk_parser *parser, plk_operation operation,
                                   plk_expression *value, const plk_type *type) {
    if (!plk_is_scalar(value->type) || !plk_is_wide(value->type))
        reject_type(parser, value);
    if (plk_is_real(value->type) == plk_is_real(type))
        return plk_cast(parser, value, type);
    if (type == &plk_double)
        return plk_operate(parser, operation, type, plk_cast(parser, value, &plk_ulong), NULL,
                           NULL);
    return plk_cast(parser, plk_operate(parser, operation, &plk_ulong, value, NULL, NULL), type);
}

static plk_expression *as_long(plk_parser *parser, plk_operation operation,
                               plk_expression *const *arguments) {
    return reinterpret(parser, operation, arguments[0], &plk_long);
}

static plk_expression *as_ulong(plk_parser *parser, plk_operation operation,
                                plk_expression *const *arguments) {
    return reinterpret(parser, operation, arguments[0], &plk_ulong);
}

static plk_expression *as_double(plk_parser *parser, plk_operation operation,
                                 plk_expression *const *arguments) {
    return reinterpret(parser, operation, arguments[0], &plk_double);
}

static int dimension(plk_parser *parser, const plk_expression *value) {
    bool constant = value->kind == EXPRESSION_CONSTANT;
    if (plk_is_integer(value->type) && constant && value->value.bits < 3)
        return value->value.integer;
    if (plk_is_integer(value->type) && !plk_is_live(parser))
        return 0;
    plk_reject(parser, "the dimension must be the constant 0, 1 or 2");
}

/* The group's size along a dimension. While a helper is checked at its definition, any size will
 * do. */
static int extent(plk_parser *parser, int along) {
    if (!parser->group_size && !parser->checking_helper)
        plk_reject(parser, "'%s' has no value outside a kernel", parser->blamed->text);
    return parser->group_size ? parser->group_size[along] : PLK_USUAL_GROUP_ITEMS;
}

static plk_expression *local_size(plk_parser *parser, plk_operation operation,
                                  plk_expression *const *arguments) {
    (void)operation;
    return integer(parser, extent(parser, dimension(parser, arguments[0])));
}

static plk_expression *coordinate(plk_parser *parser, plk_operation operation, int along) {
    if (operation == OP_LOCAL_ID && extent(parser, along) == 1)
        return integer(parser, 0);
    return plk_operate(parser, operation, &plk_int, integer(parser, along), NULL, NULL);
}

static plk_expression *position(plk_parser *parser, plk_operation operation,
                                plk_expression *const *arguments) {
    return coordinate(parser, operation, dimension(parser, arguments[0]));
}

/* rows * local_size(along) + local_id(along). */
static plk_expression *after_rows(plk_parser *parser, plk_expression *rows, int along) {
    plk_expression *start =
        apply(parser, OP_MULTIPLY, rows, integer(parser, extent(parser, along)));
    return plk_bound(apply(parser, OP_ADD, start, coordinate(parser, OP_LOCAL_ID, along)));
}

static plk_expression *global_id(plk_parser *parser, plk_operation operation,
                                 plk_expression *const *arguments) {
    int along = dimension(parser, arguments[0]);
    return after_rows(parser, coordinate(parser, operation, along), along);
}

static plk_expression *barrier(plk_parser *parser, plk_operation operation,
                               plk_expression *const *arguments) {
    (void)arguments;
    return effect(parser, operation, &plk_void, NULL, NULL);
}

/* The element at index arguments[1] of arguments[0], which must be a buffer or a shared array. */
static plk_expression *element(plk_parser *parser, plk_expression *const *arguments) {
    const plk_type *type = arguments[0]->type;
    if ((type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) ||
        type->element->dtype == PLAIT_DTYPE_NONE || plk_is_wide(type->element))
        reject_type(parser, arguments[0]);
    plk_storage storage = arguments[0]->variable->storage;
    if (storage != STORAGE_BUFFER && storage != STORAGE_SHARED)
        plk_reject(parser, "'%s' works on buffers and shared arrays only", parser->blamed->text);
    return plk_index(parser, arguments[0], arguments[1]);
}

/* Builds load2, load4, store2 and store4; a store has a third argument. The array must be a whole
 * variable, or a row whose length is a multiple of the lanes, so that its start is aligned. */
static plk_expression *transfer(plk_parser *parser, plk_operation operation,
                                plk_expression *const *arguments) {
    int lanes = operation == OP_LOAD2 || operation == OP_STORE2 ? 2 : 4;
    plk_expression *array = arguments[0], *first = element(parser, arguments);
    bool aligned = array->kind == EXPRESSION_VARIABLE ||
                   (array->kind == EXPRESSION_INDEX && array->type->count % lanes == 0 &&
                    array->operands[0]->kind == EXPRESSION_VARIABLE);
    if (!aligned && plk_is_live(parser))
        plk_reject(parser, "'%s' needs a whole array, or a row whose length is a multiple of %d",
                   parser->blamed->text, lanes);
    const plk_type *type = plk_vector_type(first->type, lanes);
    if (!arguments[2])
        return effect(parser, operation, type, first, NULL);
    plk_note_write(parser, first);
    plk_expression *value = plk_hold(parser, plk_convert(parser, arguments[2], type));
    return effect(parser, operation, &plk_void, first, value);
}

static plk_expression *atomic(plk_parser *parser, plk_operation operation,
                              plk_expression *const *arguments) {
    plk_expression *place = element(parser, arguments);
    if (!plk_is_integer(place->type))
        reject_type(parser, arguments[0]);
    plk_note_write(parser, place);
    place->variable->atomic = true;
    plk_expression *value = plk_hold(parser, plk_convert(parser, arguments[2], place->type));
    return effect(parser, operation, place->type, place, value);
}

static bool has_one_lane(const plk_parser *parser) {
    return parser->program->subgroup_size == 1;
}

static plk_expression *within_subgroup(plk_parser *parser, plk_expression *lane) {
    return apply(parser, OP_BIT_AND, lane, integer(parser, parser->program->subgroup_size - 1));
}

static plk_expression *subgroup_lane(plk_parser *parser, plk_operation operation,
                                     plk_expression *const *arguments) {
    (void)arguments;
    if (has_one_lane(parser))
        return integer(parser, 0);
    plk_expression *row = after_rows(parser, coordinate(parser, operation, 2), 1);
    return within_subgroup(parser, after_rows(parser, row, 0));
}

static plk_expression *reduce(plk_parser *parser, plk_operation operation,
                              plk_expression *const *arguments) {
    if (!plk_is_integer(arguments[0]->type) || plk_is_wide(arguments[0]->type))
        reject_type(parser, arguments[0]);
    const plk_type *type = plk_common_type(parser, arguments[0]->type, &plk_int);
    plk_expression *value =
        plk_cast(parser, arguments[0], operation == OP_SUBGROUP_ADD ? &plk_uint : type);
    if (!has_one_lane(parser))
        value = effect(parser, operation, value->type, value, NULL);
    return plk_cast(parser, value, type);
}

static plk_expression *shuffle(plk_parser *parser, plk_operation operation,
                               plk_expression *const *arguments) {
    plk_expression *value = arguments[0], *lane = plk_convert(parser, arguments[1], &plk_uint);
    const plk_type *type = value->type;
    if (!plk_is_scalar(type) || plk_is_wide(type))
        reject_type(parser, value);
    if (has_one_lane(parser))
        return value;
    value = effect(parser, operation, &plk_uint, apply(parser, OP_FLOAT_TO_BITS, value, NULL),
                   plk_hold(parser, within_subgroup(parser, lane)));
    return type == &plk_float ? apply(parser, OP_BITS_TO_FLOAT, value, NULL)
                              : plk_cast(parser, value, type);
}

static plk_expression *any(plk_parser *parser, plk_operation operation,
                           plk_expression *const *arguments) {
    plk_expression *vote = plk_convert(parser, arguments[0], &plk_bool);
    return has_one_lane(parser) ? vote : effect(parser, operation, &plk_bool, vote, NULL);
}

static plk_expression *all(plk_parser *parser, plk_operation operation,
                           plk_expression *const *arguments) {
    plk_expression *dissent = plk_not(parser, plk_convert(parser, arguments[0], &plk_bool));
    return plk_not(parser, any(parser, operation, &dissent));
}

static const plk_builtin builtins[] = {
    {"global_id", 1, OP_GROUP_ID, global_id},
    {"local_id", 1, OP_LOCAL_ID, position},
    {"group_id", 1, OP_GROUP_ID, position},
    {"group_count", 1, OP_GROUP_COUNT, position},
    {"local_size", 1, OP_LOCAL_ID, local_size},
    {"barrier", 0, OP_BARRIER, barrier},
    {"fma", 3, OP_FMA, arithmetic},
    {"min", 2, OP_MIN, arithmetic},
    {"max", 2, OP_MAX, arithmetic},
    {"clamp", 3, OP_MIN, clamp},
    {"abs", 1, OP_ABS, arithmetic},
    {"as_int", 1, OP_FLOAT_TO_BITS, as_int},
    {"as_uint", 1, OP_FLOAT_TO_BITS, arithmetic},
    {"as_float", 1, OP_BITS_TO_FLOAT, arithmetic},
    {"as_long", 1, OP_FLOAT_TO_BITS, as_long},
    {"as_ulong", 1, OP_FLOAT_TO_BITS, as_ulong},
    {"as_double", 1, OP_BITS_TO_FLOAT, as_double},
    {"popcount", 1, OP_POPCOUNT, arithmetic},
    {"count_leading_zeros", 1, OP_LEADING_ZEROS, arithmetic},
    {"floor", 1, OP_FLOOR, arithmetic},
    {"ceil", 1, OP_CEIL, arithmetic},
    {"rint", 1, OP_RINT, arithmetic},
    {"trunc", 1, OP_TRUNC, arithmetic},
    {"sqrt", 1, OP_SQRT, arithmetic},
    {"exp", 1, OP_EXP, arithmetic},
    {"log", 1, OP_LOG, arithmetic},
    {"sin", 1, OP_SIN, arithmetic},
    {"cos", 1, OP_COS, arithmetic},
    {"tanh", 1, OP_TANH, arithmetic},
    {"pow", 2, OP_POW, arithmetic},
    {"load2", 2, OP_LOAD2, transfer},
    {"load4", 2, OP_LOAD4, transfer},
    {"store2", 3, OP_STORE2, transfer},
    {"store4", 3, OP_STORE4, transfer},
    {"atomic_add", 3, OP_ATOMIC_ADD, atomic},
    {"atomic_min", 3, OP_ATOMIC_MIN, atomic},
    {"atomic_max", 3, OP_ATOMIC_MAX, atomic},
    {"atomic_and", 3, OP_ATOMIC_AND, atomic},
    {"atomic_or", 3, OP_ATOMIC_OR, atomic},
    {"atomic_xor", 3, OP_ATOMIC_XOR, atomic},
    {"atomic_exchange", 3, OP_ATOMIC_EXCHANGE, atomic},
    {"subgroup_lane", 0, OP_LOCAL_ID, subgroup_lane},
    {"subgroup_add", 1, OP_SUBGROUP_ADD, reduce},
    {"subgroup_min", 1, OP_SUBGROUP_MIN, reduce},
    {"subgroup_max", 1, OP_SUBGROUP_MAX, reduce},
    {"subgroup_shuffle", 2, OP_SUBGROUP_SHUFFLE, shuffle},
    {"subgroup_shuffle_xor", 2, OP_SUBGROUP_SHUFFLE_XOR, shuffle},
    {"subgroup_any", 1, OP_SUBGROUP_ANY, any},
    {"subgroup_all", 1, OP_SUBGROUP_ANY, all},
};

const plk_builtin *plk_find_builtin(plait_suggestion *suggestion) {
    for (size_t i = 0; i < PLAIT_COUNT(builtins); i++)
        if (strcmp(builtins[i].name, suggestion->word) == 0)
            return &builtins[i];
    for (size_t i = 0; i < PLAIT_COUNT(builtins); i++)
        plait_suggestion_offer(suggestion, builtins[i].name);
    return NULL;
}

plk_expression *plk_call_builtin(plk_parser *parser, const plk_builtin *builtin,
                                 const plk_arguments *arguments) {
    plk_expect_arguments(parser, arguments, builtin->argument_count);
    plk_expression *values[3] = {0};
    for (int i = 0; i < arguments->count; i++)
        values[i] = arguments->values[i];
    return builtin->build(parser, builtin->operation, values);
}
