/* Helper functions, which are inlined by parsing their tokens again at each call. */
#include "lang/parser.h"

#include <string.h>

struct plk_helper {
    const plk_type *type;
    plk_parameter *parameters;
    int parameter_count;
    bool writes_arrays;
    bool checked;
    const plk_symbol *names; /* the names in scope at its definition */
    const plk_token *body;
};

/* Inlines a helper: parses its body with each parameter bound to a value, and returns the
 * result. */
static plk_expression *expand(plk_parser *parser, const plk_helper *helper,
                              plk_expression *const *values) {
    plk_call call = {.type = helper->type}, *caller = parser->call;
    plk_scope scope = parser->scope;
    plk_list *out = parser->out;
    plk_loop *loop = parser->loop;
    bool reachable = parser->reachable;

    parser->scope = (plk_scope){helper->names, helper->names};
    for (int i = 0; i < helper->parameter_count; i++)
        plk_define(parser, helper->parameters[i].name)->value = values[i];
    parser->token = helper->body;
    parser->call = &call;
    parser->out = &call.body;
    parser->loop = NULL;
    plk_parse_body(parser);
    if (parser->reachable && helper->type != &plk_void)
        plk_reject(parser, "the helper can end without returning %s", helper->type->name);

    parser->scope = scope;
    parser->call = caller;
    parser->out = out;
    parser->loop = loop;
    parser->reachable = reachable;
    plk_splice(parser, &call.head);
    plk_splice(parser, &call.body);
    if (helper->type == &plk_void)
        return plk_constant(parser, &plk_void, 0);
    return call.result ? call.result : plk_declare(parser, "result", helper->type, NULL);
}

static void declare_early_return(plk_parser *parser, plk_call *call) {
    plk_list *out = parser->out;
    parser->out = &call->head;
    call->done = plk_declare(parser, "done", &plk_bool, plk_constant(parser, &plk_bool, false));
    if (call->type != &plk_void)
        call->result = plk_declare(parser, "result", call->type, NULL);
    parser->out = out;
}

/* Parses what follows `return` in an inlined helper. A first return outside any branch or loop
 * simply gives the result. Any other assigns to `result`, sets the `done` flag that guards the
 * later statements, and breaks out of the enclosing loop if there is one. */
void plk_parse_helper_return(plk_parser *parser) {
    plk_call *call = parser->call;
    plk_expression *value = call->type == &plk_void ? NULL : plk_parse_as(parser, call->type);
    if (!parser->reachable)
        return;
    if (parser->out == &call->body && call->early_returns == 0) {
        call->result = value ? plk_hold(parser, value) : NULL;
        return;
    }
    if (call->early_returns++ == 0)
        declare_early_return(parser, call);
    if (value)
        plk_assign(parser, call->result, value);
    plk_assign(parser, call->done, plk_constant(parser, &plk_bool, true));
    if (parser->loop)
        plk_add(parser, STATEMENT_BREAK, NULL, NULL);
}

static bool is_reference(const plk_type *type) {
    return type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
}

/* Checks a helper's body at its definition, and records which parameters it writes to. */
static void check_helper(plk_parser *parser, plk_helper *helper) {
    plk_expression *values[PLK_MAX_PARAMETERS];
    for (int i = 0; i < helper->parameter_count; i++) {
        const plk_parameter *parameter = &helper->parameters[i];
        values[i] =
            plk_variable_create(parser, parameter->name->text, parameter->type,
                                is_reference(parameter->type) ? STORAGE_BUFFER : STORAGE_PRIVATE);
        values[i]->assignable = !parameter->constant;
    }
    parser->checking_helper = true;
    expand(parser, helper, values);
    parser->checking_helper = false;
    for (int i = 0; i < helper->parameter_count; i++) {
        plk_parameter *parameter = &helper->parameters[i];
        parameter->written = values[i]->variable->written;
        helper->writes_arrays |= parameter->written && parameter->type->kind == TYPE_ARRAY;
    }
    helper->checked = true;
}

void plk_parse_helper(plk_parser *parser) {
    plk_helper *helper = plk_allocate(parser, sizeof *helper);
    helper->type = plk_accept(parser, "void") ? &plk_void : plk_parse_value_type(parser);
    plk_symbol *symbol = plk_define(parser, plk_expect_name(parser));
    if (!plk_token_is(parser->token, "("))
        plk_reject(parser, "a variable outside a function must be 'const' or 'constant'");
    symbol->helper = helper;
    helper->names = symbol;
    helper->parameter_count = plk_parse_parameters(parser, &helper->parameters);
    helper->body = parser->token;
    check_helper(parser, helper);
}

/* The same lvalue, with its indices and any pointer's offset evaluated once. */
static plk_expression *hold_place(plk_parser *parser, const plk_expression *place) {
    plk_expression node = *place;
    if (node.kind != EXPRESSION_VARIABLE)
        node.operands[0] = hold_place(parser, node.operands[0]);
    if (node.kind != EXPRESSION_MEMBER && node.count > 0)
        node.operands[node.count - 1] = plk_hold(parser, node.operands[node.count - 1]);
    return plk_node(parser, node);
}

static plk_expression *pass_reference(plk_parser *parser, const plk_parameter *parameter,
                                      const plk_expression *value) {
    const plk_type *type = parameter->type;
    bool same = strcmp(value->type->name, type->name) == 0;
    if (!same && (value->type->kind != type->kind || plk_is_live(parser)))
        plk_reject(parser, "'%s' must be %s, not %s", parameter->name->text, type->name,
                   value->type->name);
    if (!parameter->constant && !value->assignable)
        plk_reject(parser, "this is constant, so '%s' must be 'const'", parameter->name->text);
    return hold_place(parser, value);
}

/* A value that the helper does not change is not copied, so constants fold through the call. */
static plk_expression *pass_value(plk_parser *parser, const plk_helper *helper,
                                  const plk_parameter *parameter, plk_expression *value) {
    value = plk_convert(parser, value, parameter->type);
    if (parameter->written)
        return plk_declare(parser, parameter->name->text, parameter->type, value);
    if (value->type->kind == TYPE_STRUCT && !helper->writes_arrays &&
        value->variable->storage != STORAGE_SHARED)
        return hold_place(parser, value);
    return plk_hold(parser, value);
}

plk_expression *plk_call_helper(plk_parser *parser, const plk_helper *helper,
                                const plk_arguments *arguments) {
    if (!helper->checked)
        plk_reject(parser, "a helper cannot call itself");
    plk_expect_arguments(parser, arguments, helper->parameter_count);
    plk_expression *values[PLK_MAX_PARAMETERS];
    for (int i = 0; i < helper->parameter_count; i++) {
        const plk_parameter *parameter = &helper->parameters[i];
        parser->blamed = arguments->starts[i];
        values[i] = is_reference(parameter->type)
                        ? pass_reference(parser, parameter, arguments->values[i])
                        : pass_value(parser, helper, parameter, arguments->values[i]);
    }
    const plk_token *next = parser->token;
    plk_expression *result = expand(parser, helper, values);
    parser->token = next;
    return result;
}
