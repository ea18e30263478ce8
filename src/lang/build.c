/* Making the tree's nodes and statements, with constant folding but no type checks. */
#include "lang/parser.h"

plk_expression *plk_node(plk_parser *parser, plk_expression node) {
    node.height = 1;
    for (node.count = 0; node.count < 4 && node.operands[node.count]; node.count++)
        if (node.height <= node.operands[node.count]->height)
            node.height = node.operands[node.count]->height + 1;
    if (node.height > PLK_MAX_DEPTH)
        plk_reject(parser, "the expression is nested more than %d deep", PLK_MAX_DEPTH);
    plk_expression *copy = plk_allocate(parser, sizeof *copy);
    *copy = node;
    return copy;
}

plk_expression *plk_constant(plk_parser *parser, const plk_type *type, uint32_t bits) {
    return plk_constant_of(parser, type, (plk_value){.wide_bits = bits});
}

plk_expression *plk_constant_of(plk_parser *parser, const plk_type *type, plk_value value) {
    return plk_node(parser,
                    (plk_expression){.kind = EXPRESSION_CONSTANT, .type = type, .value = value});
}

plk_expression *plk_variable_create(plk_parser *parser, const char *name, const plk_type *type,
                                    plk_storage storage) {
    plk_variable *variable = plk_allocate(parser, sizeof *variable);
    *variable = (plk_variable){
        .name = name, .number = ++parser->variable_count, .type = type, .storage = storage};
    return plk_node(parser, (plk_expression){.kind = EXPRESSION_VARIABLE,
                                             .type = type,
                                             .variable = variable,
                                             .assignable = true});
}

plk_expression *plk_read_only(plk_parser *parser, const plk_expression *value) {
    plk_expression *copy = plk_node(parser, *value);
    copy->assignable = false;
    return copy;
}

plk_expression *plk_operate(plk_parser *parser, plk_operation operation, const plk_type *type,
                            plk_expression *a, plk_expression *b, plk_expression *c) {
    plk_expression *node = plk_node(parser, (plk_expression){.kind = EXPRESSION_OPERATION,
                                                             .operation = operation,
                                                             .type = type,
                                                             .operands = {a, b, c}});
    for (int i = 0; i < node->count; i++)
        if (node->operands[i]->kind != EXPRESSION_CONSTANT)
            return node;
    plk_value value;
    return node->count > 0 && plk_fold(node, &value) ? plk_constant_of(parser, type, value) : node;
}

plk_expression *plk_not(plk_parser *parser, plk_expression *condition) {
    return plk_operate(parser, OP_NOT, &plk_bool, condition, NULL, NULL);
}

bool plk_may_be(const plk_expression *condition, bool truth) {
    return condition->kind != EXPRESSION_CONSTANT || condition->value.bits == truth;
}

plk_expression *plk_vector(plk_parser *parser, int count, plk_expression *const *lanes) {
    if (plk_is_wide(lanes[0]->type))
        plk_reject(parser, "there are no vectors of %s", lanes[0]->type->name);
    plk_expression node = {.kind = EXPRESSION_OPERATION,
                           .operation = OP_VECTOR,
                           .type = plk_vector_type(lanes[0]->type, count)};
    for (int i = 0; i < count; i++)
        node.operands[i] = lanes[i];
    return plk_node(parser, node);
}

plk_expression *plk_member(plk_parser *parser, plk_expression *whole, const plk_field *field) {
    if (whole->kind == EXPRESSION_OPERATION) {
        int lane = 0;
        for (const plk_field *other = whole->type->fields; other != field; other = other->next)
            lane++;
        return plk_read_only(parser, whole->operands[lane]);
    }
    return plk_node(parser, (plk_expression){.kind = EXPRESSION_MEMBER,
                                             .type = field->type,
                                             .variable = whole->variable,
                                             .field = field,
                                             .operands = {whole},
                                             .assignable = whole->assignable});
}

plk_expression *plk_bound(plk_expression *index) {
    if (index->kind == EXPRESSION_OPERATION && index->operation <= OP_MULTIPLY) {
        index->bounded = true;
        plk_bound(index->operands[0]);
        plk_bound(index->operands[1]);
    }
    return index;
}

void plk_splice(plk_parser *parser, const plk_list *list) {
    plk_list *out = parser->out;
    if (!parser->reachable || !list->first)
        return;
    *(out->last ? &out->last->next : &out->first) = list->first;
    out->last = list->last;
}

plk_statement *plk_add(plk_parser *parser, plk_statement_kind kind, plk_expression *target,
                       plk_expression *value) {
    plk_statement *statement = plk_allocate(parser, sizeof *statement);
    *statement = (plk_statement){
        .kind = kind, .position = parser->blamed->position, .target = target, .value = value};
    plk_splice(parser, &(plk_list){statement, statement});
    return statement;
}

plk_expression *plk_declare(plk_parser *parser, const char *name, const plk_type *type,
                            plk_expression *value) {
    plk_expression *variable = plk_variable_create(parser, name, type, STORAGE_PRIVATE);
    plk_add(parser, STATEMENT_DECLARE, variable, value);
    return variable;
}

/* A plain variable needs no copy: a helper can change its caller's variables only through arrays,
 * and the structs that hold them. */
plk_expression *plk_hold(plk_parser *parser, plk_expression *value) {
    bool safe = value->kind == EXPRESSION_VARIABLE && value->type->kind != TYPE_STRUCT &&
                value->variable->storage != STORAGE_SHARED;
    if (safe || value->kind == EXPRESSION_CONSTANT)
        return value;
    return plk_declare(parser, "value", value->type, value);
}

void plk_split(plk_parser *parser, plk_expression *value, int count, plk_expression **lanes) {
    if (value->type->kind != TYPE_VECTOR || value->kind != EXPRESSION_OPERATION)
        value = plk_hold(parser, value);
    const plk_field *field = value->type->fields;
    for (int i = 0; i < count; i++) {
        lanes[i] = field ? plk_member(parser, value, field) : value;
        field = field ? field->next : NULL;
    }
}
