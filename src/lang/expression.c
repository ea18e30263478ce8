/* Parsing expressions, by precedence climbing. */
#include "lang/parser.h"

#include "base/integer.h"
#include "base/suggestion.h"

#include <string.h>

typedef struct binary_operator {
    const char *mark, *compound;
    int precedence;
    plk_operation operation;
} binary_operator;

static const binary_operator operators[] = {
    {"||", NULL, 1, OP_OR},
    {"&&", NULL, 2, OP_AND},
    {"|", "|=", 3, OP_BIT_OR},
    {"^", "^=", 4, OP_BIT_XOR},
    {"&", "&=", 5, OP_BIT_AND},
    {"==", NULL, 6, OP_EQUAL},
    {"!=", NULL, 6, OP_NOT_EQUAL},
    {"<", NULL, 7, OP_LESS},
    {"<=", NULL, 7, OP_LESS_EQUAL},
    {">", NULL, 7, OP_GREATER},
    {">=", NULL, 7, OP_GREATER_EQUAL},
    {"<<", "<<=", 8, OP_SHIFT_LEFT},
    {">>", ">>=", 8, OP_SHIFT_RIGHT},
    {"+", "+=", 9, OP_ADD},
    {"-", "-=", 9, OP_SUBTRACT},
    {"*", "*=", 10, OP_MULTIPLY},
    {"/", "/=", 10, OP_DIVIDE},
    {"%", "%=", 10, OP_REMAINDER},
};

bool plk_accept_compound(plk_parser *parser, plk_operation *operation) {
    for (size_t i = 0; i < PLAIT_COUNT(operators); i++) {
        if (operators[i].compound && plk_accept(parser, operators[i].compound)) {
            *operation = operators[i].operation;
            return true;
        }
    }
    return false;
}

static const plk_arguments *parse_arguments(plk_parser *parser, plk_arguments *arguments) {
    arguments->callee = parser->blamed;
    arguments->count = 0;
    plk_expect(parser, "(");
    while (arguments->count == 0 ? !plk_token_is(parser->token, ")") : plk_accept(parser, ",")) {
        if (arguments->count == PLK_MAX_PARAMETERS)
            plk_reject(parser, "a call has at most %d arguments", PLK_MAX_PARAMETERS);
        arguments->starts[arguments->count] = parser->token;
        arguments->values[arguments->count] = plk_parse_expression(parser);
        arguments->count++;
    }
    plk_expect(parser, ")");
    parser->blamed = arguments->callee;
    return arguments;
}

void plk_expect_arguments(plk_parser *parser, const plk_arguments *arguments, int count) {
    if (arguments->count != count)
        plk_reject(parser, "'%s' takes %d argument%s, not %d", arguments->callee->text, count,
                   count == 1 ? "" : "s", arguments->count);
}

static plk_expression *construct(plk_parser *parser, const plk_type *type,
                                 const plk_arguments *arguments) {
    if (arguments->count == 1)
        return plk_widen(parser, plk_cast(parser, arguments->values[0], type));
    plk_expect_arguments(parser, arguments, type->kind == TYPE_VECTOR ? type->count : 1);
    plk_expression *lanes[4];
    for (int i = 0; i < type->count; i++) {
        parser->blamed = arguments->starts[i];
        lanes[i] = plk_convert(parser, arguments->values[i], type->element);
    }
    return plk_vector(parser, type->count, lanes);
}

_Noreturn static void reject_unknown(plk_parser *parser, plait_suggestion *suggestion) {
    static const char *const foreign[] = {"do",     "enum",   "goto",    "sizeof",
                                          "static", "switch", "typedef", "unsigned"};
    const char *name = suggestion->word;
    for (size_t i = 0; i < PLAIT_COUNT(foreign); i++)
        if (strcmp(name, foreign[i]) == 0)
            plk_reject(parser, "the kernel language has no '%s'", name);
    for (const plk_symbol *symbol = parser->scope.names; symbol; symbol = symbol->outer)
        plait_suggestion_offer(suggestion, symbol->name);
    if (suggestion->best && strlen(name) > 2)
        plk_reject(parser, "'%s' is not defined; did you mean '%s'?", name, suggestion->best);
    plk_reject(parser, "'%s' is not defined", name);
}

/* Parses an expression that starts with a word: a constructor such as float4(...), a variable or
 * constant, or a call of a helper or built-in function. The source's names are looked up before the
 * built-in functions. */
static plk_expression *parse_name(plk_parser *parser) {
    plk_arguments arguments;
    const plk_type *type = plk_builtin_type(parser->token->text);
    if (type) {
        plk_advance(parser);
        return plk_read_only(parser, construct(parser, type, parse_arguments(parser, &arguments)));
    }
    const char *name = plk_expect_name(parser)->text;
    const plk_symbol *symbol = plk_look_up(parser, name);
    if (symbol && symbol->value)
        return symbol->value;
    if (symbol && !symbol->helper)
        plk_reject(parser, "'%s' is a %s, not a value", name, symbol->type ? "struct" : "kernel");
    plait_suggestion suggestion = {.word = name};
    const plk_builtin *builtin = symbol ? NULL : plk_find_builtin(&suggestion);
    if (!symbol && !builtin)
        reject_unknown(parser, &suggestion);
    parse_arguments(parser, &arguments);
    return plk_read_only(parser, symbol ? plk_call_helper(parser, symbol->helper, &arguments)
                                        : plk_call_builtin(parser, builtin, &arguments));
}

static plk_expression *parse_primary(plk_parser *parser) {
    if (parser->token->kind == TOKEN_NUMBER)
        return plk_literal(parser, plk_advance(parser)->text, false);
    if (plk_accept(parser, "true") || plk_accept(parser, "false"))
        return plk_constant(parser, &plk_bool, plk_token_is(parser->blamed, "true"));
    if (parser->token->kind == TOKEN_WORD)
        return parse_name(parser);
    if (!plk_accept(parser, "("))
        plk_reject_token(parser, "an expression");
    plk_expression *value = plk_parse_expression(parser);
    plk_expect(parser, ")");
    return value;
}

static plk_expression *parse_member(plk_parser *parser, plk_expression *whole) {
    const char *name = plk_expect_name(parser)->text;
    for (const plk_field *field = whole->type->fields; field; field = field->next)
        if (strcmp(field->name, name) == 0)
            return plk_member(parser, whole, field);
    plk_reject(parser, "%s has no member '%s'", whole->type->name, name);
}

plk_expression *plk_parse_postfix(plk_parser *parser) {
    plk_expression *value = parse_primary(parser);
    for (;;) {
        if (plk_accept(parser, ".")) {
            value = parse_member(parser, value);
        } else if (plk_accept(parser, "[")) {
            const plk_token *start = parser->token;
            plk_expression *index = plk_parse_expression(parser);
            parser->blamed = start;
            value = plk_index(parser, value, index);
            plk_expect(parser, "]");
        } else {
            return value;
        }
    }
}

static plk_expression *parse_unary(plk_parser *parser);

/* Parses the operand of the unary operator `mark`, at which later errors are then reported. */
static plk_expression *parse_operand(plk_parser *parser, const plk_token *mark) {
    plk_descend(parser);
    plk_expression *value = parse_unary(parser);
    parser->depth--;
    parser->blamed = mark;
    return value;
}

static void reject_increment(plk_parser *parser) {
    if (plk_accept(parser, "++") || plk_accept(parser, "--"))
        plk_reject(parser, "'%s' must be a statement of its own", parser->blamed->text);
}

/* Parses a prefix operator or a cast and its operand, or else a postfix expression. A minus before
 * a number is part of the literal, so that -2147483648 is an int. */
static plk_expression *parse_unary(plk_parser *parser) {
    const plk_token *mark = parser->token;
    if (plk_accept(parser, "-"))
        return parser->token->kind == TOKEN_NUMBER
                   ? plk_literal(parser, plk_advance(parser)->text, true)
                   : plk_apply(parser, OP_NEGATE, parse_operand(parser, mark), NULL, NULL);
    if (plk_accept(parser, "~"))
        return plk_apply(parser, OP_BIT_NOT, parse_operand(parser, mark), NULL, NULL);
    if (plk_accept(parser, "!"))
        return plk_not(parser, plk_convert(parser, parse_operand(parser, mark), &plk_bool));
    if (plk_accept(parser, "+")) {
        plk_expression *value = parse_operand(parser, mark);
        return plk_cast(parser, value, plk_common_type(parser, value->type, &plk_int));
    }
    if (plk_token_is(mark, "(") && plk_token_is(mark->next->next, ")") &&
        plk_starts_type(parser, mark->next)) {
        plk_advance(parser);
        const plk_type *type = plk_parse_type(parser);
        plk_expect(parser, ")");
        return plk_widen(parser, plk_cast(parser, parse_operand(parser, mark), type));
    }
    reject_increment(parser);
    plk_expression *value = plk_widen(parser, plk_parse_postfix(parser));
    reject_increment(parser);
    return value;
}

/* An operand that may not be evaluated, with the statements that compute it. */
typedef struct choice {
    plk_list statements;
    plk_expression *value;
} choice;

static plk_expression *parse_binary(plk_parser *parser, int precedence);

/* Parses an operand that is evaluated only when `condition` is `wanted`. A `precedence` of 0 takes
 * a whole expression. */
static choice parse_choice(plk_parser *parser, const plk_expression *condition, bool wanted,
                           int precedence) {
    choice result = {0};
    plk_list *out = parser->out;
    bool reachable = parser->reachable;
    parser->out = &result.statements;
    parser->reachable = reachable && plk_may_be(condition, wanted);
    result.value = precedence ? parse_binary(parser, precedence) : plk_parse_expression(parser);
    parser->out = out;
    parser->reachable = reachable;
    return result;
}

static plk_expression *take_choice(plk_parser *parser, const choice *taken, const plk_type *type) {
    plk_splice(parser, &taken->statements);
    return plk_convert(parser, taken->value, type);
}

/* Builds `condition ? yes : no`: as a select if both are plain scalars, and otherwise as an if
 * statement that assigns to a temporary. */
static plk_expression *choose(plk_parser *parser, plk_expression *condition, const plk_type *type,
                              const choice *yes, const choice *no) {
    if (condition->kind == EXPRESSION_CONSTANT)
        return plk_read_only(parser, take_choice(parser, condition->value.bits ? yes : no, type));
    if (plk_is_scalar(type) && !yes->statements.first && !no->statements.first)
        return plk_operate(parser, OP_SELECT, type, condition, take_choice(parser, yes, type),
                           take_choice(parser, no, type));
    plk_expression *result = plk_declare(parser, "choice", type, NULL);
    plk_statement *branch = plk_add(parser, STATEMENT_IF, NULL, condition);
    plk_list *out = parser->out;
    parser->out = &branch->body;
    plk_assign(parser, result, take_choice(parser, yes, type));
    parser->out = &branch->other;
    plk_assign(parser, result, take_choice(parser, no, type));
    parser->out = out;
    return plk_read_only(parser, result);
}

/* Parses the right side of && or ||, and keeps the short circuit: if that side needs statements, as
 * an inlined helper may, they run under an `if`. A constant on either side is folded. */
static plk_expression *parse_logical(plk_parser *parser, const binary_operator *binary,
                                     plk_expression *left) {
    const plk_token *mark = parser->blamed;
    bool is_and = binary->operation == OP_AND;
    left = plk_convert(parser, left, &plk_bool);
    choice right = parse_choice(parser, left, is_and, binary->precedence + 1);
    parser->blamed = mark;
    right.value = plk_convert(parser, right.value, &plk_bool);
    if (left->kind == EXPRESSION_CONSTANT || right.statements.first) {
        choice settled = {.value = plk_constant(parser, &plk_bool, !is_and)};
        return choose(parser, left, &plk_bool, is_and ? &right : &settled,
                      is_and ? &settled : &right);
    }
    if (right.value->kind == EXPRESSION_CONSTANT)
        return plk_read_only(parser, right.value->value.bits == is_and ? left : right.value);
    return plk_operate(parser, binary->operation, &plk_bool, left, right.value, NULL);
}

static const binary_operator *accept_operator(plk_parser *parser, int precedence) {
    for (size_t i = 0; i < PLAIT_COUNT(operators); i++)
        if (operators[i].precedence >= precedence && plk_accept(parser, operators[i].mark))
            return &operators[i];
    return NULL;
}

static plk_expression *parse_binary(plk_parser *parser, int precedence) {
    plk_expression *left = parse_unary(parser);
    for (const binary_operator *binary; (binary = accept_operator(parser, precedence));) {
        if (binary->operation == OP_AND || binary->operation == OP_OR) {
            left = parse_logical(parser, binary, left);
            continue;
        }
        const plk_token *mark = parser->blamed;
        plk_expression *right = parse_binary(parser, binary->precedence + 1);
        parser->blamed = mark;
        left = plk_apply(parser, binary->operation, left, right, NULL);
    }
    return left;
}

plk_expression *plk_parse_expression(plk_parser *parser) {
    plk_descend(parser);
    plk_expression *value = parse_binary(parser, 1);
    const plk_token *mark = parser->token;
    if (plk_accept(parser, "?")) {
        plk_expression *condition = plk_convert(parser, value, &plk_bool);
        choice yes = parse_choice(parser, condition, true, 0);
        plk_expect(parser, ":");
        choice no = parse_choice(parser, condition, false, 0);
        parser->blamed = mark;
        const plk_type *type = plk_common_type(parser, yes.value->type, no.value->type);
        value = choose(parser, condition, type, &yes, &no);
    }
    parser->depth--;
    return value;
}

plk_expression *plk_parse_as(plk_parser *parser, const plk_type *type) {
    const plk_token *start = parser->token;
    plk_expression *value = plk_parse_expression(parser);
    parser->blamed = start;
    return plk_convert(parser, value, type);
}

plk_expression *plk_parse_constant(plk_parser *parser, const plk_type *type) {
    plk_expression *value = plk_parse_as(parser, type);
    if (value->kind != EXPRESSION_CONSTANT)
        plk_reject(parser, "this must be a constant expression");
    return value;
}
