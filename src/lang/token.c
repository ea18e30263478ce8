/* The tokenizer, and the values of numeric literals. */
#include "lang/parser.h"

#include "base/integer.h"
#include "base/number.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

typedef struct cursor {
    const char *text;
    plk_position position;
} cursor;

static bool is_one_of(char character, const char *set) {
    return character != '\0' && strchr(set, character);
}

static bool is_hexadecimal(const char *number) {
    return number[0] == '0' && is_one_of(number[1], "xX");
}

/* Columns count characters, not the bytes of their UTF-8. */
static void skip(cursor *at, size_t count) {
    for (; count > 0; count--, at->text++) {
        if (*at->text == '\n')
            at->position = (plk_position){at->position.line + 1, 1};
        else if ((*at->text & 0xC0) != 0x80)
            at->position.column++;
    }
}

/* Stops at a comment that is never closed. */
static void skip_space(cursor *at) {
    for (;;) {
        skip(at, strspn(at->text, " \t\r\n\f\v"));
        const char *end = plait_starts_with(at->text, "/*") ? strstr(at->text + 2, "*/") : NULL;
        if (end)
            skip(at, (size_t)(end + 2 - at->text));
        else if (plait_starts_with(at->text, "//"))
            skip(at, strcspn(at->text, "\n"));
        else
            return;
    }
}

static size_t number_length(const char *text) {
    const char *exponent = is_hexadecimal(text) ? "pP" : "eE";
    size_t length = strspn(text, DIGITS LETTERS ".");
    if (is_one_of(text[length - 1], exponent) && is_one_of(text[length], "+-"))
        length += 1 + strspn(text + length + 1, DIGITS LETTERS ".");
    return length;
}

/* The length of the longest operator or punctuation mark at `text`; anything else is rejected.
 * skip_space has passed every closed comment, so one that starts here is never closed. */
static size_t mark_length(plk_parser *parser, const char *text) {
    static const char *const long_marks[] = {
        "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
        "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    if (plait_starts_with(text, "/*"))
        plk_reject(parser, "this comment is never closed");
    for (size_t i = 0; i < PLAIT_COUNT(long_marks); i++)
        if (plait_starts_with(text, long_marks[i]))
            return strlen(long_marks[i]);
    if (is_one_of(*text, "+-*/%&|^~!<>=?:;,.()[]{}"))
        return 1;
    if (*text == '#')
        plk_reject(parser, "there is no preprocessor; use 'const' or 'constant'");
    if (*text > ' ' && *text <= '~')
        plk_reject(parser, "unexpected character '%c'", *text);
    plk_reject(parser, "unexpected byte 0x%02X", (unsigned char)*text);
}

/* Reads the next token, and moves the cursor past it. Its `next` is itself until the caller links
 * it, so looking ahead past the end keeps giving TOKEN_END. */
static plk_token *read_token(plk_parser *parser, cursor *at) {
    skip_space(at);
    plk_token *token = plk_allocate(parser, sizeof *token);
    *token = (plk_token){.kind = TOKEN_END, .position = at->position, .next = token};
    parser->blamed = token;
    const char *text = at->text;
    size_t length = 0;
    if (is_one_of(text[0], LETTERS)) {
        token->kind = TOKEN_WORD;
        length = strspn(text, LETTERS DIGITS);
    } else if (is_one_of(text[text[0] == '.'], DIGITS)) {
        token->kind = TOKEN_NUMBER;
        length = number_length(text);
    } else if (text[0] != '\0') {
        token->kind = TOKEN_SYMBOL;
        length = mark_length(parser, text);
    }
    if (length > PLK_MAX_TOKEN_BYTES)
        plk_reject(parser, "a name or number has at most %d characters", PLK_MAX_TOKEN_BYTES);
    token->text = memcpy(plk_allocate(parser, length + 1), text, length);
    skip(at, length);
    return token;
}

const plk_token *plk_tokenize(plk_parser *parser) {
    static const plk_token start = {.text = "", .position = {1, 1}};
    cursor at = {parser->request->source, start.position};
    parser->blamed = &start;
    if (strlen(at.text) > PLK_MAX_SOURCE_BYTES)
        plk_reject(parser, "the source is longer than %d bytes", PLK_MAX_SOURCE_BYTES);
    plk_token *first = read_token(parser, &at);
    for (plk_token *last = first; last->kind != TOKEN_END;) {
        plk_token *token = read_token(parser, &at);
        last->next = token;
        last = token;
    }
    return first;
}

static plk_expression *double_literal(plk_parser *parser, const char *text, bool negative) {
    plk_value value;
    if (!plait_parse_double(plk_format(parser, "%.*s", (int)strlen(text) - 1, text),
                            &value.wide_real))
        plk_reject(parser, "'%s' is not a number that a double can hold", text);
    value.wide_real = negative ? -value.wide_real : value.wide_real;
    return plk_constant_of(parser, &plk_double, value);
}

static plk_expression *long_literal(plk_parser *parser, const char *text, bool is_unsigned,
                                    bool negative) {
    errno = 0;
    uint64_t value = strtoull(text, NULL, 0);
    bool fits_long = value <= (uint64_t)INT64_MAX + negative;
    if (errno != 0 || (!fits_long && !is_unsigned))
        plk_reject(parser, "'%s' does not fit in a %s", text, is_unsigned ? "ulong" : "long");
    return plk_constant_of(parser, is_unsigned ? &plk_ulong : &plk_long,
                           (plk_value){.wide_bits = negative ? 0 - value : value});
}

static plk_expression *float_literal(plk_parser *parser, const char *text, bool negative) {
    int length = (int)strlen(text);
    length -= is_one_of(text[length - 1], "fF");
    plk_value value;
    if (!plait_parse_float(plk_format(parser, "%.*s", length, text), &value.real))
        plk_reject(parser, "'%s' is not a number that a float can hold", text);
    value.real = negative ? -value.real : value.real;
    return plk_constant(parser, &plk_float, value.bits);
}

plk_expression *plk_literal(plk_parser *parser, const char *text, bool negative) {
    bool hexadecimal = is_hexadecimal(text);
    if (!hexadecimal && is_one_of(text[strlen(text) - 1], "dD"))
        return double_literal(parser, text, negative);
    if (strpbrk(text, hexadecimal ? "pP" : ".eE"))
        return float_literal(parser, text, negative);
    const char *digits = hexadecimal ? text + 2 : text;
    size_t length = strspn(digits, hexadecimal ? HEX_DIGITS : DIGITS);
    bool suffix = is_one_of(digits[length], "uU");
    bool is_long = is_one_of(digits[length + suffix], "lL");
    if (length == 0 || digits[length + suffix + is_long] != '\0')
        plk_reject(parser, "'%s' is not a number", text);
    if (!hexadecimal && length > 1 && digits[0] == '0')
        plk_reject(parser, "'%s' would be octal in C; leave out the leading zero", text);
    if (is_long)
        return long_literal(parser, text, suffix, negative);
    unsigned long long value = strtoull(digits, NULL, hexadecimal ? 16 : 10);
    if (value > UINT32_MAX)
        plk_reject(parser, "'%s' does not fit in 32 bits", text);
    bool fits_int = value <= (unsigned)INT32_MAX + (negative && !hexadecimal);
    if (!fits_int && !suffix && !hexadecimal)
        plk_reject(parser, "'%s' does not fit in an int; write '%su'", text, text);
    return plk_constant(parser, fits_int && !suffix ? &plk_int : &plk_uint,
                        (uint32_t)(negative ? 0 - value : value));
}
