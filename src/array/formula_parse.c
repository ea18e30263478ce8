/* Parsing an expression in Python's syntax, by precedence climbing. */
#include "array/formula.h"

#include "base/error.h"
#include "base/number.h"
#include "base/suggestion.h"

#include <string.h>

enum {
    MOST_DEPTH = 64,
    MOST_WORD_BYTES = 64,
    COMPARISON = 1, /* precedence levels */
    UNARY = 8,
    MOST_EXPONENT = 64,
};

typedef struct token {
    enum {
        TOKEN_END,
        TOKEN_WORD,
        TOKEN_NUMBER,
        TOKEN_SYMBOL
    } kind;
    int column;
    char text[MOST_WORD_BYTES + 1];
} token;

typedef struct parser {
    plait_formula *formula;
    const plait_operand *operands;
    size_t operand_count;
    const char *start, *rest;
    token next;
    int depth;
} parser;

static bool is_letter(char character) {
    return ((character | ' ') >= 'a' && (character | ' ') <= 'z') || character == '_';
}

static bool is_hexadecimal(const char *number) {
    return number[0] == '0' && (number[1] | ' ') == 'x';
}

static size_t word_length(const char *text, bool number) {
    size_t length = 1;
    for (;; length++) {
        char next = text[length];
        bool sign = (next == '+' || next == '-') && (text[length - 1] | ' ') == 'e';
        if (!is_letter(next) && !plait_is_digit(next) &&
            !(number && (next == '.' || (sign && !is_hexadecimal(text)))))
            return length;
    }
}

static size_t symbol_length(const char *text) {
    if ((text[1] == '=' && strchr("<>=!", text[0])) ||
        (text[1] == text[0] && strchr("*/<>", text[0])))
        return 2;
    return strchr("+-*/%&|^~<>(),", text[0]) != NULL;
}

/* The tokenizer: reads the next name, number or operator into `self->next`, with its column. */
static plait_status advance(parser *self) {
    const char *text = self->rest + strspn(self->rest, " \t\r\n");
    token *next = &self->next;
    next->column = (int)(text - self->start) + 1;
    next->kind = !*text                               ? TOKEN_END
                 : is_letter(*text)                   ? TOKEN_WORD
                 : plait_is_digit(text[*text == '.']) ? TOKEN_NUMBER
                                                      : TOKEN_SYMBOL;
    size_t length = next->kind == TOKEN_END      ? 0
                    : next->kind == TOKEN_SYMBOL ? symbol_length(text)
                                                 : word_length(text, next->kind == TOKEN_NUMBER);
    if (*text && length == 0)
        return plait_formula_reject(next->column, "unexpected character '%c'", *text);
    if (length > MOST_WORD_BYTES)
        return plait_formula_reject(next->column, "a name or number has at most %d characters",
                                    MOST_WORD_BYTES);
    memcpy(next->text, text, length);
    next->text[length] = '\0';
    self->rest = text + length;
    return PLAIT_OK;
}

static bool next_is(const parser *self, char mark) {
    return self->next.text[0] == mark && self->next.text[1] == '\0';
}

static plait_status reject_token(const parser *self, const char *expected) {
    if (self->next.kind == TOKEN_END)
        return plait_formula_reject(self->next.column, "expected %s, not the end", expected);
    return plait_formula_reject(self->next.column, "expected %s, not '%s'", expected,
                                self->next.text);
}

static plait_status expect(parser *self, char mark) {
    return next_is(self, mark) ? advance(self) : reject_token(self, (char[]){'\'', mark, '\'', 0});
}

static uint8_t latest(const parser *self) {
    return (uint8_t)(self->formula->count - 1);
}

static plait_status add(parser *self, int column, plait_node node) {
    plait_formula *formula = self->formula;
    if (formula->count == PLAIT_FORMULA_MOST_NODES)
        return plait_formula_reject(column, "an expression has at most %d terms: split it",
                                    PLAIT_FORMULA_MOST_NODES);
    formula->notes[formula->count].column = column;
    formula->nodes[formula->count++] = node;
    return PLAIT_OK;
}

static plait_status add_number(parser *self, int column, plait_operand number) {
    PLAIT_TRY(add(self, column, (plait_node){.form = NODE_NUMBER}));
    self->formula->notes[latest(self)].number = number;
    return PLAIT_OK;
}

/* The value of a node, if it is a number. */
static plait_operand *number_at(const parser *self, uint8_t index) {
    plait_formula *formula = self->formula;
    return formula->nodes[index].form == NODE_NUMBER ? &formula->notes[index].number : NULL;
}

static bool read_hexadecimal(const char *digits, int64_t *value) {
    *value = 0;
    for (const char *next = digits; *next; next++) {
        int digit = plait_is_digit(*next) ? *next - '0' : (*next | ' ') - 'a' + 10;
        if (digit < 0 || digit > 15 || *value > INT64_MAX / 16)
            return false;
        *value = *value * 16 + digit;
    }
    return *digits != '\0';
}

/* Adds a node for the number token, and moves past it. It is an int64, decimal or hexadecimal,
 * unless a point or an exponent makes it a float64, or a final 'j' makes it imaginary. */
static plait_status parse_literal(parser *self) {
    token written = self->next;
    char *text = written.text, *last = text + strlen(text) - 1;
    plait_operand number = {.kind = PLAIT_OPERAND_INTEGER};
    bool valid;
    if (is_hexadecimal(text)) {
        valid = read_hexadecimal(text + 2, &number.as.integer);
    } else if (!strpbrk(text, ".eEj")) {
        valid = plait_parse_integer(text, &number.as.integer);
    } else {
        bool imaginary = *last == 'j';
        last[!imaginary] = '\0';
        number = (plait_operand){.kind = imaginary ? PLAIT_OPERAND_COMPLEX : PLAIT_OPERAND_FLOAT,
                                 .as.parts = {0, 0}};
        valid = plait_parse_double(text, &number.as.parts[imaginary]);
    }
    if (!valid)
        return plait_formula_reject(
            written.column, "'%s' is not a number that fits in int64 or float64", self->next.text);
    PLAIT_TRY(add_number(self, written.column, number));
    return advance(self);
}

static plait_status reject_name(const token *name, const char *what, const char *best) {
    if (best)
        return plait_formula_reject(name->column, "there is no %s '%s'; did you mean '%s'?", what,
                                    name->text, best);
    return plait_formula_reject(name->column, "there is no %s '%s'", what, name->text);
}

static plait_status add_array(parser *self, int column, const plait_operand *operand) {
    plait_formula *formula = self->formula;
    uint8_t place = 0;
    while (place < formula->array_count && formula->arrays[place] != operand)
        place++;
    if (place == PLAIT_FORMULA_MOST_ARRAYS)
        return plait_formula_reject(column, "an expression uses at most %d arrays: split it",
                                    PLAIT_FORMULA_MOST_ARRAYS);
    formula->array_count += place == formula->array_count;
    formula->arrays[place] = operand;
    return add(self, column, (plait_node){.form = NODE_ARRAY, .detail = place});
}

static plait_status add_operand(parser *self, const token *name) {
    for (size_t i = 0; i < self->operand_count; i++) {
        const plait_operand *operand = &self->operands[i];
        if (strcmp(operand->name, name->text) == 0)
            return operand->kind == PLAIT_OPERAND_ARRAY ? add_array(self, name->column, operand)
                                                        : add_number(self, name->column, *operand);
    }
    plait_suggestion suggestion = {.word = name->text};
    for (size_t i = 0; i < self->operand_count && strlen(name->text) > 2; i++)
        plait_suggestion_offer(&suggestion, self->operands[i].name);
    return reject_name(name, "operand", suggestion.best);
}

/* Finds the function or operator of this name that takes `arity` operands; with 0, any number. */
static const plait_function *find_function(const char *name, int arity) {
    for (const plait_function *row = plait_functions; row->name; row++)
        if (row->name[0] == name[0] && (!arity || row->arity == arity) &&
            strcmp(row->name, name) == 0)
            return row;
    return NULL;
}

static plait_node call_of(const plait_function *function, uint8_t a, uint8_t b) {
    return (plait_node){
        .form = NODE_FUNCTION, .detail = (uint8_t)(function - plait_functions), .operands = {a, b}};
}

/* Starts the node for a call of `name`: a function of the table, `where`, or a cast if it is a
 * numeric type's name. The caller fills in the operands. */
static plait_status find_callee(const token *name, plait_node *node) {
    const plait_function *function = find_function(name->text, 0);
    *node = function ? call_of(function, 0, 0) : (plait_node){.form = NODE_WHERE};
    if (function || strcmp(name->text, "where") == 0)
        return PLAIT_OK;
    for (plait_dtype dtype = PLAIT_INT8; dtype <= PLAIT_COMPLEX128; dtype++) {
        *node = (plait_node){.form = NODE_CAST, .dtype = (uint8_t)dtype};
        if (plait_kind_of(dtype) != KIND_NONE && strcmp(plait_dtype_name(dtype), name->text) == 0)
            return PLAIT_OK;
    }
    plait_suggestion suggestion = {.word = name->text};
    for (const plait_function *row = plait_functions; row->name; row++)
        if (is_letter(row->name[0]))
            plait_suggestion_offer(&suggestion, row->name);
    return reject_name(name, "function", suggestion.best);
}

static plait_status parse_binary(parser *self, int precedence);

static plait_status parse_call(parser *self, const token *name) {
    plait_node node;
    PLAIT_TRY(find_callee(name, &node));
    int arity = plait_node_arity(&node), count = 0;
    do {
        PLAIT_TRY(advance(self));
        PLAIT_TRY(parse_binary(self, COMPARISON));
        node.operands[count++] = latest(self);
    } while (count < arity && next_is(self, ','));
    if (next_is(self, count < arity ? ')' : ','))
        return plait_formula_reject(name->column, "'%s' takes %d argument%s", name->text, arity,
                                    arity == 1 ? "" : "s");
    PLAIT_TRY(expect(self, count < arity ? ',' : ')'));
    return add(self, name->column, node);
}

static plait_status parse_primary(parser *self) {
    const token first = self->next;
    if (first.kind == TOKEN_NUMBER)
        return parse_literal(self);
    if (first.kind != TOKEN_WORD && !next_is(self, '('))
        return reject_token(self, "a name, a number or '('");
    PLAIT_TRY(advance(self));
    if (first.kind == TOKEN_WORD)
        return next_is(self, '(') ? parse_call(self, &first) : add_operand(self, &first);
    PLAIT_TRY(parse_binary(self, COMPARISON));
    return expect(self, ')');
}

/* Parses a primary, or a prefix -, + or ~ and its operand. Only ** binds tighter, so -x**2 is
 * -(x**2). An operator on a number is folded into that number's node. */
static plait_status parse_unary(parser *self) {
    const token mark = self->next;
    if (!next_is(self, '-') && !next_is(self, '+') && !next_is(self, '~'))
        return parse_primary(self);
    PLAIT_TRY(advance(self));
    PLAIT_TRY(parse_binary(self, UNARY));
    if (mark.text[0] == '+')
        return PLAIT_OK;
    const plait_function *function = find_function(mark.text, 1);
    plait_operand *number = number_at(self, latest(self));
    bool folded = false;
    if (number)
        PLAIT_TRY(plait_formula_fold(function, mark.column, number, NULL, &folded));
    return folded ? PLAIT_OK : add(self, mark.column, call_of(function, latest(self), 0));
}

static bool is_small_literal(const plait_operand *number) {
    return !number->name && number->kind == PLAIT_OPERAND_INTEGER && number->as.integer >= 0 &&
           number->as.integer <= MOST_EXPONENT;
}

/* Adds the node for an operator between node `left` and the latest node. Two numbers are folded
 * into the left one if possible. A power with a small literal exponent becomes a NODE_POWER, which
 * is computed by multiplying. Both cases drop the right operand's node. */
static plait_status add_binary(parser *self, int column, const plait_function *function,
                               uint8_t left) {
    plait_operand *a = number_at(self, left), *b = number_at(self, latest(self));
    bool folded = false;
    if (a && b)
        PLAIT_TRY(plait_formula_fold(function, column, a, b, &folded));
    if (folded) {
        self->formula->count--;
        return PLAIT_OK;
    }
    if (function->precedence <= UNARY || !b || !is_small_literal(b))
        return add(self, column, call_of(function, left, latest(self)));
    self->formula->count--;
    return add(
        self, column,
        (plait_node){.form = NODE_POWER, .detail = (uint8_t)b->as.integer, .operands = {left}});
}

/* Parses an expression whose operators have at least `precedence`, and leaves its root as the
 * latest node. Operators group to the left, except **; chained comparisons are rejected. */
static plait_status parse_binary(parser *self, int precedence) {
    if (++self->depth > MOST_DEPTH)
        return plait_formula_reject(self->next.column, "this is nested more than %d deep",
                                    MOST_DEPTH);
    PLAIT_TRY(parse_unary(self));
    for (bool compared = false; self->next.kind == TOKEN_SYMBOL;) {
        const plait_function *function = find_function(self->next.text, 2);
        int column = self->next.column;
        uint8_t left = latest(self);
        if (!function || function->precedence < precedence)
            break;
        if (compared)
            return plait_formula_reject(column,
                                        "comparisons do not chain: write (a < b) & (b < c)");
        compared = function->precedence == COMPARISON;
        PLAIT_TRY(advance(self));
        PLAIT_TRY(
            parse_binary(self, function->precedence > UNARY ? UNARY : function->precedence + 1));
        PLAIT_TRY(add_binary(self, column, function, left));
    }
    self->depth--;
    return PLAIT_OK;
}

plait_status plait_formula_parse(plait_formula *formula, const char *text,
                                 const plait_operand *operands, size_t operand_count) {
    parser self = {.formula = formula,
                   .operands = operands,
                   .operand_count = operand_count,
                   .start = text,
                   .rest = text,
                   .depth = 0};
    formula->count = formula->array_count = 0;
    PLAIT_TRY(advance(&self));
    PLAIT_TRY(parse_binary(&self, COMPARISON));
    return self.next.kind == TOKEN_END ? PLAIT_OK : reject_token(&self, "an operator");
}
