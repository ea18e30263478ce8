#include "lang/parser.h"

bool plk_starts_declaration(const plk_parser *parser) {
    const plk_token *token = parser->token;
    return plk_token_is(token, "const") || plk_token_is(token, "shared") ||
           plk_starts_type(parser, token);
}

static bool accept_zero(plk_parser *parser) {
    const plk_token *after = parser->token->next;
    return (plk_token_is(after, ",") || plk_token_is(after, "}")) && plk_accept(parser, "0");
}

/* Assigns to a place that has been zeroed. A bare 0 stands for anything, so `{0}` is as in C. */
static void parse_initialiser(plk_parser *parser, plk_expression *place) {
    const plk_type *type = place->type;
    if (accept_zero(parser))
        return;
    if (plk_is_scalar(type) || !plk_accept(parser, "{")) {
        plk_assign(parser, place, plk_parse_as(parser, type));
        return;
    }
    const plk_field *field = type->fields;
    for (int i = 0; !plk_accept(parser, "}"); i++) {
        parser->blamed = parser->token;
        if (i == type->count && plk_is_live(parser))
            plk_reject(parser, "too many values for %s", type->name);
        plk_expression *index = plk_constant(parser, &plk_int, (uint32_t)i);
        parse_initialiser(parser, field ? plk_member(parser, place, field)
                                        : plk_index(parser, place, index));
        field = field && field->next ? field->next : field;
        if (!plk_token_is(parser->token, "}"))
            plk_expect(parser, ",");
    }
}

static plk_expression *parse_private(plk_parser *parser, const plk_token *name,
                                     const plk_type *type, bool constant) {
    if (!plk_accept(parser, "=")) {
        if (constant)
            plk_reject(parser, "'%s' is 'const', so it needs a value", name->text);
        return plk_declare(parser, name->text, type, NULL);
    }
    if (plk_is_scalar(type) || !plk_token_is(parser->token, "{")) {
        plk_expression *value = plk_parse_as(parser, type);
        bool folded = constant && value->kind == EXPRESSION_CONSTANT;
        return folded ? value : plk_declare(parser, name->text, type, value);
    }
    plk_expression *variable = plk_variable_create(parser, name->text, type, STORAGE_PRIVATE);
    plk_add(parser, STATEMENT_DECLARE, variable, NULL)->zeroed = true;
    parse_initialiser(parser, variable);
    return variable;
}

static plk_expression *declare_shared(plk_parser *parser, const plk_token *name,
                                      const plk_type *type) {
    if (plk_accept(parser, "="))
        plk_reject(parser, "a shared variable cannot have an initial value");
    plk_expression *shared = plk_variable_create(parser, name->text, type, STORAGE_SHARED);
    plait_program *program = parser->program;
    if (!parser->reachable)
        return shared;
    shared->variable->next = program->shared;
    program->shared = shared->variable;
    program->signature.shared_bytes += (type->size + 15) / 16 * 16;
    if (program->signature.shared_bytes > PLK_MAX_DATA_BYTES)
        plk_reject(parser, "a group has at most %d shared bytes", PLK_MAX_DATA_BYTES);
    return shared;
}

void plk_parse_declaration(plk_parser *parser) {
    bool shared = plk_accept(parser, "shared");
    if (shared && parser->call)
        plk_reject(parser, "declare shared variables in the kernel, and pass them to the helper");
    bool constant = !shared && plk_accept(parser, "const");
    const plk_type *element = plk_parse_value_type(parser);
    if (shared && element == &plk_bool)
        plk_reject(parser, "a bool cannot be shared; use int");
    do {
        const plk_token *name = plk_expect_name(parser);
        const plk_type *type = plk_parse_dimensions(parser, element);
        parser->blamed = name;
        plk_expression *value = shared ? declare_shared(parser, name, type)
                                       : parse_private(parser, name, type, constant);
        plk_define(parser, name)->value = constant ? plk_read_only(parser, value) : value;
    } while (plk_accept(parser, ","));
}
