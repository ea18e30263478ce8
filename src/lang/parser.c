/* The parser's support: error reporting, the program's memory arena, tokens and scopes. */
#include "lang/parser.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"

#include <string.h>

plait_status plk_run(plk_parser *parser, void (*pass)(plk_parser *parser)) {
    if (setjmp(parser->escape) == 0)
        pass(parser);
    return parser->status;
}

void plk_abandon(plk_parser *parser, plait_status status) {
    parser->status = status;
    longjmp(parser->escape, 1);
}

void plk_reject(plk_parser *parser, const char *format, ...) {
    char message[PLAIT_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    plait_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *file = parser->request->file_name ? parser->request->file_name : "kernel";
    plk_position at = parser->blamed->position;
    plk_abandon(parser,
                plait_fail(PLAIT_ERROR_KERNEL, "%s:%d:%d: %s", file, at.line, at.column, message));
}

bool plk_is_live(const plk_parser *parser) {
    return parser->reachable && !parser->checking_helper;
}

enum {
    CHUNK_CELLS = 2048
};

struct plk_chunk {
    struct plk_chunk *previous;
    size_t used;
    max_align_t cells[CHUNK_CELLS];
};

/* An arena allocator. The limits on names and parameters keep every request well within one
 * chunk. */
void *plk_allocate(plk_parser *parser, size_t size) {
    size_t cells = (size + sizeof(max_align_t) - 1) / sizeof(max_align_t);
    struct plk_chunk *chunk = parser->program->memory;
    if (!chunk || chunk->used + cells > CHUNK_CELLS) {
        chunk = plait_allocate(1, sizeof *chunk);
        if (!chunk)
            plk_abandon(parser, PLAIT_ERROR_MEMORY);
        chunk->previous = parser->program->memory;
        parser->program->memory = chunk;
    }
    chunk->used += cells;
    return &chunk->cells[chunk->used - cells];
}

const char *plk_format(plk_parser *parser, const char *format, ...) {
    char text[2 * PLK_MAX_TOKEN_BYTES];
    va_list arguments;
    va_start(arguments, format);
    plait_format_list(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t size = strlen(text) + 1;
    return memcpy(plk_allocate(parser, size), text, size);
}

void plk_release_memory(plait_program *program) {
    while (program->memory) {
        struct plk_chunk *chunk = program->memory;
        program->memory = chunk->previous;
        plait_free(chunk);
    }
}

const plk_token *plk_advance(plk_parser *parser) {
    parser->blamed = parser->token;
    parser->token = parser->token->next;
    if (++parser->tokens_read > PLK_MAX_TOKENS)
        plk_reject(parser, "the source has more than %d tokens once its helpers are inlined",
                   PLK_MAX_TOKENS);
    return parser->blamed;
}

bool plk_token_is(const plk_token *token, const char *text) {
    return token->text[0] == text[0] && strcmp(token->text, text) == 0;
}

bool plk_accept(plk_parser *parser, const char *text) {
    if (!plk_token_is(parser->token, text))
        return false;
    plk_advance(parser);
    return true;
}

void plk_reject_token(plk_parser *parser, const char *expected) {
    parser->blamed = parser->token;
    if (parser->token->kind == TOKEN_END)
        plk_reject(parser, "expected %s, found the end of the source", expected);
    plk_reject(parser, "expected %s, found '%s'", expected, parser->token->text);
}

void plk_expect(plk_parser *parser, const char *text) {
    if (!plk_accept(parser, text))
        plk_reject_token(parser, plk_format(parser, "'%s'", text));
}

static bool is_keyword(const plk_token *token) {
    static const char *const keywords[] = {"break",  "const",  "constant", "continue", "else",
                                           "false",  "for",    "if",       "kernel",   "return",
                                           "shared", "struct", "true",     "unroll",   "while"};
    for (size_t i = 0; i < PLAIT_COUNT(keywords); i++)
        if (plk_token_is(token, keywords[i]))
            return true;
    return plk_builtin_type(token->text) != NULL;
}

const plk_token *plk_expect_name(plk_parser *parser) {
    if (parser->token->kind != TOKEN_WORD || is_keyword(parser->token))
        plk_reject_token(parser, "a name");
    return plk_advance(parser);
}

void plk_descend(plk_parser *parser) {
    if (++parser->depth > PLK_MAX_DEPTH)
        plk_reject(parser, "the code is nested more than %d deep", PLK_MAX_DEPTH);
}

plk_scope plk_open_scope(plk_parser *parser) {
    plk_scope outer = parser->scope;
    parser->scope.enclosing = outer.names;
    return outer;
}

static const plk_symbol *find(const plk_symbol *symbol, const plk_symbol *end, const char *name) {
    for (; symbol && symbol != end; symbol = symbol->outer)
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

plk_symbol *plk_define(plk_parser *parser, const plk_token *name) {
    const plk_symbol *outer = parser->scope.names;
    parser->blamed = name;
    if (find(outer, parser->scope.enclosing, name->text))
        plk_reject(parser, "'%s' is already defined", name->text);
    if (outer && outer->count == PLK_MAX_NAMES)
        plk_reject(parser, "more than %d names are in scope", PLK_MAX_NAMES);
    plk_symbol *symbol = plk_allocate(parser, sizeof *symbol);
    *symbol =
        (plk_symbol){.name = name->text, .count = outer ? outer->count + 1 : 1, .outer = outer};
    parser->scope.names = symbol;
    return symbol;
}

const plk_symbol *plk_look_up(const plk_parser *parser, const char *name) {
    return find(parser->scope.names, NULL, name);
}
