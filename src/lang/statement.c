/* Parsing statements, by recursive descent. Branches on constants are resolved as they are read. */
#include "lang/parser.h"

/* Declarations of private and shared variables */

static bool starts_declaration(const plk_parser *parser) {
    const plk_token *token = parser->token;
    return plk_token_is(token, "const") || plk_token_is(token, "shared") ||
           plk_starts_type(parser, token);
}

static bool accept_zero(plk_parser *parser) {
    const plk_token *after = parser->token->next;
    return (plk_token_is(after, ",") || plk_token_is(after, "}")) && plk_accept(parser, "0");
}

/* Parses an initialiser for a variable, or a part of one, that is already zeroed. A bare 0 suits
 * any type, so `{0}` is as in C. */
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

/* Parses a private variable's initialiser, if any, and returns what its name stands for. A `const`
 * with a constant value becomes that value, with no variable. A list in braces zeroes the variable,
 * and then assigns the parts that it gives. */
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

/* Creates a shared variable, and counts its size, rounded up to 16 bytes, against the group's
 * limit. One in unreachable code takes no memory. */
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

static void parse_declaration(plk_parser *parser) {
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

/* Statements */

static void parse_statement(plk_parser *parser);

static int early_returns(const plk_parser *parser) {
    return parser->call ? parser->call->early_returns : 0;
}

static void update(plk_parser *parser, plk_expression *target, plk_operation operation,
                   plk_expression *value) {
    plk_assign(parser, target,
               plk_apply(parser, operation, plk_widen(parser, target), value, NULL));
}

static bool accept_increment(plk_parser *parser) {
    return plk_accept(parser, "++") || plk_accept(parser, "--");
}

static void increment(plk_parser *parser, plk_expression *target, const plk_token *mark) {
    parser->blamed = mark;
    update(parser, target, plk_token_is(mark, "++") ? OP_ADD : OP_SUBTRACT,
           plk_constant(parser, &plk_int, 1));
}

/* An assignment, an increment or a call. */
static void parse_action(plk_parser *parser) {
    const plk_token *start = parser->token;
    if (accept_increment(parser)) {
        increment(parser, plk_parse_postfix(parser), start);
        return;
    }
    if (start->kind != TOKEN_WORD)
        plk_reject_token(parser, "a statement");
    plk_expression *target = plk_parse_postfix(parser);
    const plk_token *mark = parser->token;
    plk_operation operation = OP_COUNT;
    if (accept_increment(parser)) {
        increment(parser, target, mark);
    } else if (plk_accept(parser, "=") || plk_accept_compound(parser, &operation)) {
        plk_expression *value = plk_parse_expression(parser);
        parser->blamed = mark;
        if (operation == OP_COUNT)
            plk_assign(parser, target, value);
        else
            update(parser, target, operation, value);
    } else if (!plk_token_is(start->next, "(") || mark == start->next) {
        plk_reject_token(parser, "an assignment");
    }
}

static void parse_actions(plk_parser *parser) {
    do
        parse_action(parser);
    while (plk_accept(parser, ","));
}

/* Reads one statement into `list`, and returns whether its end can be reached. */
static bool parse_branch(plk_parser *parser, plk_list *list, bool taken) {
    plk_list *out = parser->out;
    bool reachable = parser->reachable;
    plk_scope scope = plk_open_scope(parser);
    parser->out = list;
    parser->reachable = reachable && taken;
    parse_statement(parser);
    bool ends = parser->reachable;
    parser->scope = scope;
    parser->out = out;
    parser->reachable = reachable;
    return ends;
}

static plk_expression *parse_condition(plk_parser *parser) {
    plk_expect(parser, "(");
    plk_expression *condition = plk_parse_as(parser, &plk_bool);
    plk_expect(parser, ")");
    return condition;
}

static void parse_if(plk_parser *parser) {
    plk_expression *condition = parse_condition(parser);
    plk_list *body = parser->out, *other = parser->out;
    if (condition->kind != EXPRESSION_CONSTANT) {
        plk_statement *statement = plk_add(parser, STATEMENT_IF, NULL, condition);
        body = &statement->body;
        other = &statement->other;
    }
    bool body_ends = parse_branch(parser, body, plk_may_be(condition, true));
    bool other_ends = parser->reachable && plk_may_be(condition, false);
    if (plk_accept(parser, "else"))
        other_ends = parse_branch(parser, other, other_ends);
    parser->reachable = body_ends || other_ends;
}

/* What is in a loop's parentheses, after any declaration. */
typedef struct loop_header {
    plk_list test; /* the statements that compute the condition */
    plk_expression *condition;
    plk_list step;
} loop_header;

/* Parses `(start; condition; step)`. The start is added to the current list, ahead of the loop; the
 * statements of the condition and the step are collected apart, for add_loop to place. */
static loop_header parse_for_header(plk_parser *parser) {
    plk_expect(parser, "(");
    if (starts_declaration(parser))
        parse_declaration(parser);
    else if (!plk_token_is(parser->token, ";"))
        parse_actions(parser);
    plk_expect(parser, ";");

    loop_header header = {0};
    plk_list *out = parser->out;
    parser->out = &header.test;
    header.condition = plk_token_is(parser->token, ";") ? plk_constant(parser, &plk_bool, true)
                                                        : plk_parse_as(parser, &plk_bool);
    plk_expect(parser, ";");
    parser->out = &header.step;
    if (!plk_token_is(parser->token, ")"))
        parse_actions(parser);
    plk_expect(parser, ")");
    parser->out = out;
    return header;
}

static loop_header parse_while_header(plk_parser *parser) {
    loop_header header = {0};
    plk_list *out = parser->out;
    parser->out = &header.test;
    header.condition = parse_condition(parser);
    parser->out = out;
    return header;
}

static void add_conditional(plk_parser *parser, plk_expression *condition, plk_list body) {
    plk_add(parser, STATEMENT_IF, NULL, condition)->body = body;
}

static void add_break_if(plk_parser *parser, plk_expression *condition) {
    plk_list *out = parser->out;
    parser->out = &plk_add(parser, STATEMENT_IF, NULL, condition)->body;
    plk_add(parser, STATEMENT_BREAK, NULL, NULL);
    parser->out = out;
}

static bool only_assigns(const plk_list *list) {
    for (const plk_statement *statement = list->first; statement; statement = statement->next)
        if (statement->kind != STATEMENT_ASSIGN)
            return false;
    return true;
}

/* Marks a loop's counters as never wrapping, which compilers need in order to find its trip
 * count. */
static void bound_counters(const plk_list *step) {
    for (const plk_statement *statement = step->first; statement; statement = statement->next) {
        plk_expression *value = statement->value;
        if (value->kind == EXPRESSION_OPERATION && value->operation <= OP_SUBTRACT &&
            value->operands[0] == statement->target)
            value->bounded = true;
    }
}

/* Adds a loop. The tree allows only an expression as its test and assignments as its step, so one
 * that needs other statements is moved to the top of the body. */
static plk_statement *add_loop(plk_parser *parser, const loop_header *header) {
    plk_expression *yes = plk_constant(parser, &plk_bool, true);
    plk_expression *no = plk_constant(parser, &plk_bool, false);
    plk_expression *again =
        only_assigns(&header->step) ? NULL : plk_declare(parser, "again", &plk_bool, no);
    plk_statement *loop = plk_add(parser, STATEMENT_LOOP, NULL, header->condition);
    plk_list *out = parser->out;
    parser->out = &loop->body;
    if (again) {
        add_conditional(parser, again, header->step);
        plk_assign(parser, again, yes);
    } else {
        loop->other = header->step;
        bound_counters(&loop->other);
    }
    if (again || header->test.first) {
        loop->value = yes;
        plk_splice(parser, &header->test);
        add_break_if(parser, plk_not(parser, header->condition));
    }
    parser->out = out;
    return loop;
}

/* Parses a `for` or `while` loop. A helper's return breaks only the innermost loop, so a nested
 * loop that has one is followed by another break, taken if `done` is set. */
static void parse_loop(plk_parser *parser, loop_header parse_header(plk_parser *), bool unroll) {
    plk_scope scope = plk_open_scope(parser);
    loop_header header = parse_header(parser);
    plk_statement *statement = add_loop(parser, &header);
    statement->unroll = unroll;
    plk_loop loop = {0}, *outer = parser->loop;
    int returns = early_returns(parser);
    parser->loop = &loop;
    parse_branch(parser, &statement->body, plk_may_be(header.condition, true));
    parser->loop = outer;
    parser->scope = scope;
    if (outer && early_returns(parser) > returns)
        add_break_if(parser, parser->call->done);
    parser->reachable &= loop.has_break || plk_may_be(header.condition, false);
}

/* Parses return, break or continue, after which the code is unreachable. A reachable break is
 * noted, since it makes the code after an endless loop reachable. */
static void parse_jump(plk_parser *parser) {
    const plk_token *word = plk_advance(parser);
    if (plk_token_is(word, "return")) {
        if (parser->call)
            plk_parse_helper_return(parser);
        else
            plk_add(parser, STATEMENT_RETURN, NULL, NULL);
    } else if (!parser->loop) {
        plk_reject(parser, "'%s' is outside any loop", word->text);
    } else if (plk_token_is(word, "break")) {
        plk_add(parser, STATEMENT_BREAK, NULL, NULL);
        parser->loop->has_break |= parser->reachable;
    } else {
        plk_add(parser, STATEMENT_CONTINUE, NULL, NULL);
    }
    parser->reachable = false;
}

static void parse_simple_statement(plk_parser *parser) {
    const plk_token *token = parser->token;
    if (plk_token_is(token, "return") || plk_token_is(token, "break") ||
        plk_token_is(token, "continue"))
        parse_jump(parser);
    else if (starts_declaration(parser))
        parse_declaration(parser);
    else if (!plk_token_is(token, ";"))
        parse_actions(parser);
    plk_expect(parser, ";");
}

static void parse_statement(plk_parser *parser) {
    plk_descend(parser);
    if (plk_token_is(parser->token, "{")) {
        plk_scope scope = plk_open_scope(parser);
        plk_parse_body(parser);
        parser->scope = scope;
    } else if (plk_accept(parser, "if")) {
        parse_if(parser);
    } else if (plk_accept(parser, "while")) {
        parse_loop(parser, parse_while_header, false);
    } else if (plk_accept(parser, "for")) {
        parse_loop(parser, parse_for_header, false);
    } else if (plk_accept(parser, "unroll")) {
        plk_expect(parser, "for");
        parse_loop(parser, parse_for_header, true);
    } else {
        parse_simple_statement(parser);
    }
    parser->depth--;
}

void plk_parse_body(plk_parser *parser) {
    plk_list *out = parser->out;
    int depth = parser->depth, returns = early_returns(parser);
    plk_expect(parser, "{");
    while (!plk_accept(parser, "}")) {
        /* After a helper's early return, the rest of the block runs only if `done` is not set.
         * Inside a loop the return is a break, which needs no such guard. */
        if (early_returns(parser) > returns && !parser->loop) {
            returns = early_returns(parser);
            plk_expression *running = plk_not(parser, parser->call->done);
            parser->out = &plk_add(parser, STATEMENT_IF, NULL, running)->body;
            plk_descend(parser);
        }
        parse_statement(parser);
    }
    parser->out = out;
    parser->depth = depth;
}
