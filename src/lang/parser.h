/* The front end. One pass over the tokens checks types, folds constants and builds the tree; a
 * helper is inlined by reading its tokens again at each call.
 *
 * Nothing here returns a failure. The first one jumps back to plk_run, and since all memory belongs
 * to the program, there is nothing to clean up on the way. */
#ifndef PLAIT_LANG_PARSER_H
#define PLAIT_LANG_PARSER_H

#include "base/suggestion.h"
#include "lang/tree.h"

#include <setjmp.h>

enum {
    PLK_MAX_SOURCE_BYTES = 1 << 20,
    PLK_MAX_TOKENS = 1 << 18, /* parsed in all, with helpers inlined */
    PLK_MAX_TOKEN_BYTES = 64,
    PLK_MAX_DEPTH = 100, /* keeps the output within the 256 brackets that Clang takes */
    PLK_MAX_NAMES = 1024,
    PLK_MAX_PARAMETERS = 64,
    PLK_MAX_DATA_BYTES = 1 << 19, /* of one type, an item's variables, or a group's */
    PLK_MAX_GROUP_ITEMS = 1024,
    PLK_USUAL_GROUP_ITEMS = 256,
};

typedef struct plk_token {
    enum {
        TOKEN_END,
        TOKEN_WORD,
        TOKEN_NUMBER,
        TOKEN_SYMBOL
    } kind;
    const char *text;
    plk_position position;
    const struct plk_token *next; /* the end token points to itself */
} plk_token;

typedef struct plk_helper plk_helper;

/* A name in scope: a value, a struct, a helper or, with none of these, a kernel. */
typedef struct plk_symbol {
    const char *name;
    plk_expression *value;
    const plk_type *type;
    const plk_helper *helper;
    bool adjustable; /* a value that the host may override */
    int count;       /* names in the list, from this one outwards */
    const struct plk_symbol *outer;
} plk_symbol;

typedef struct plk_scope {
    const plk_symbol *names;
    const plk_symbol *enclosing; /* the first that belongs to another block */
} plk_scope;

/* The helper that is being inlined. A return before its end becomes an assignment to `result` and
 * `done`, which the statements after it test. */
typedef struct plk_call {
    const plk_type *type;
    plk_list head, body;
    plk_expression *result, *done;
    int early_returns;
} plk_call;

typedef struct plk_loop {
    bool has_break;
} plk_loop;

typedef struct plk_parser {
    const plait_program_request *request;
    plait_program *program;
    plait_text *kernel_names; /* if set, every kernel is checked and listed */
    const plk_token *token;   /* the next to be read */
    const plk_token *blamed;  /* where an error is reported */
    plk_scope scope;
    plk_list *out;        /* where statements go */
    bool reachable;       /* if not, they are dropped */
    bool checking_helper; /* at its definition, where its arguments are unknown */
    plk_call *call;
    plk_loop *loop;
    const plk_type **structs_end;
    const int *group_size; /* of the kernel being read, if any */
    int depth, tokens_read, variable_count;
    plait_status status;
    jmp_buf escape;
} plk_parser;

/* parser.c: failures, memory, the next token, and names. */

plait_status plk_run(plk_parser *parser, void (*pass)(plk_parser *parser));
_Noreturn void plk_abandon(plk_parser *parser, plait_status status);
_Noreturn void plk_reject(plk_parser *parser, const char *format, ...) PLAIT_PRINTF(2, 3);

/* Whether the code being parsed can run. Errors that depend on a constant's value are reported only
 * then, so that a branch which other constants switch off may divide by zero or index past an
 * end. */
bool plk_is_live(const plk_parser *parser);

void *plk_allocate(plk_parser *parser, size_t size);
const char *plk_format(plk_parser *parser, const char *format, ...) PLAIT_PRINTF(2, 3);
void plk_release_memory(plait_program *program);

/* Consumes the next token, and makes it the place where errors are reported. */
const plk_token *plk_advance(plk_parser *parser);
bool plk_token_is(const plk_token *token, const char *text);
bool plk_accept(plk_parser *parser, const char *text);
void plk_expect(plk_parser *parser, const char *text);
const plk_token *plk_expect_name(plk_parser *parser);
_Noreturn void plk_reject_token(plk_parser *parser, const char *expected);

/* Counts one more level of nesting, and fails beyond the limit. The caller decrements `depth`
 * after. */
void plk_descend(plk_parser *parser);

/* Opens a block's scope, and returns the one to restore at its end. */
plk_scope plk_open_scope(plk_parser *parser);
plk_symbol *plk_define(plk_parser *parser, const plk_token *name);
const plk_symbol *plk_look_up(const plk_parser *parser, const char *name);

/* token.c */

const plk_token *plk_tokenize(plk_parser *parser);

/* The value of a number, negated if `negative`. */
plk_expression *plk_literal(plk_parser *parser, const char *text, bool negative);

/* type.c */

typedef struct plk_parameter {
    const plk_token *name;
    const plk_type *type;
    bool constant; /* declared `const` */
    bool written;
} plk_parameter;

bool plk_is_scalar(const plk_type *type);
bool plk_is_integer(const plk_type *type);

/* The first offset from `offset` on at which a value of the type may lie. */
size_t plk_align(size_t offset, const plk_type *type);
const plk_type *plk_builtin_type(const char *name);
bool plk_starts_type(const plk_parser *parser, const plk_token *token);
const plk_type *plk_parse_type(plk_parser *parser);

/* A type that a variable can have. */
const plk_type *plk_parse_value_type(plk_parser *parser);

/* Any `[N]` after a name. */
const plk_type *plk_parse_dimensions(plk_parser *parser, const plk_type *element);
void plk_parse_struct(plk_parser *parser);

/* A list in parentheses. Returns its length. */
int plk_parse_parameters(plk_parser *parser, plk_parameter **parameters);

/* build.c: nodes, with no check of types. */

plk_expression *plk_constant(plk_parser *parser, const plk_type *type, uint32_t bits);
plk_expression *plk_constant_of(plk_parser *parser, const plk_type *type, plk_value value);
plk_expression *plk_variable_create(plk_parser *parser, const char *name, const plk_type *type,
                                    plk_storage storage);
plk_expression *plk_node(plk_parser *parser, plk_expression node);
plk_expression *plk_read_only(plk_parser *parser, const plk_expression *value);

/* Folds what it can. Operands that the operation does not have are NULL. */
plk_expression *plk_operate(plk_parser *parser, plk_operation operation, const plk_type *type,
                            plk_expression *a, plk_expression *b, plk_expression *c);
plk_expression *plk_not(plk_parser *parser, plk_expression *condition);
plk_expression *plk_vector(plk_parser *parser, int count, plk_expression *const *lanes);
plk_expression *plk_member(plk_parser *parser, plk_expression *whole, const plk_field *field);

/* Whether `condition` can equal `truth`: false only if it is the opposite constant. */
bool plk_may_be(const plk_expression *condition, bool truth);

/* Marks the sums and products at the top of an index as never wrapping. */
plk_expression *plk_bound(plk_expression *index);

plk_statement *plk_add(plk_parser *parser, plk_statement_kind kind, plk_expression *target,
                       plk_expression *value);
void plk_splice(plk_parser *parser, const plk_list *list);

/* Declares a private variable. `value` may be NULL. */
plk_expression *plk_declare(plk_parser *parser, const char *name, const plk_type *type,
                            plk_expression *value);

/* Evaluates a value once: gives it as a constant, or as a variable that no helper can change. */
plk_expression *plk_hold(plk_parser *parser, plk_expression *value);

/* Fills `count` entries of `lanes` with a vector's lanes, or with copies of a scalar. */
void plk_split(plk_parser *parser, plk_expression *value, int count, plk_expression **lanes);

/* fold.c */

/* Computes an operation whose operands are constants, if every host gets the same result. */
bool plk_fold(const plk_expression *node, plk_value *result);

/* check.c: the rules of types. */

plk_expression *plk_convert(plk_parser *parser, plk_expression *value, const plk_type *type);
plk_expression *plk_cast(plk_parser *parser, plk_expression *value, const plk_type *type);
const plk_type *plk_common_type(plk_parser *parser, const plk_type *a, const plk_type *b);

/* A value from a narrow buffer as an int; any other as it is. */
plk_expression *plk_widen(plk_parser *parser, plk_expression *value);

/* Applies an operator or a function of numbers, lane by lane if an operand is a vector. */
plk_expression *plk_apply(plk_parser *parser, plk_operation operation, plk_expression *a,
                          plk_expression *b, plk_expression *c);
plk_expression *plk_index(plk_parser *parser, plk_expression *whole, plk_expression *index);

/* Checks that `place` may be written, and notes that it is. */
void plk_note_write(plk_parser *parser, const plk_expression *place);
void plk_assign(plk_parser *parser, plk_expression *target, plk_expression *value);

/* expression.c */

typedef struct plk_arguments {
    const plk_token *callee;
    int count;
    plk_expression *values[PLK_MAX_PARAMETERS];
    const plk_token *starts[PLK_MAX_PARAMETERS];
} plk_arguments;

plk_expression *plk_parse_expression(plk_parser *parser);

/* Parses an expression and converts it to `type`. Errors are then reported at its start. */
plk_expression *plk_parse_as(plk_parser *parser, const plk_type *type);
plk_expression *plk_parse_constant(plk_parser *parser, const plk_type *type);

/* A name or a call, with any indices and members after it. */
plk_expression *plk_parse_postfix(plk_parser *parser);

/* Reads `+=` or one of its kind, if it comes next. */
bool plk_accept_compound(plk_parser *parser, plk_operation *operation);
void plk_expect_arguments(plk_parser *parser, const plk_arguments *arguments, int count);

/* builtin.c */

typedef struct plk_builtin plk_builtin;

/* Finds the built-in named `suggestion->word`. If there is none, offers every name to the
 * suggestion. */
const plk_builtin *plk_find_builtin(plait_suggestion *suggestion);
plk_expression *plk_call_builtin(plk_parser *parser, const plk_builtin *builtin,
                                 const plk_arguments *arguments);

/* helper.c */

void plk_parse_helper(plk_parser *parser);
plk_expression *plk_call_helper(plk_parser *parser, const plk_helper *helper,
                                const plk_arguments *arguments);
void plk_parse_helper_return(plk_parser *parser);

/* statement.c */

/* Statements in braces, in the current scope. */
void plk_parse_body(plk_parser *parser);

/* toplevel.c */

/* Reads the whole source, and fills the program in with the kernel that was asked for. */
void plk_parse_source(plk_parser *parser);

/* analysis.c */

/* Records what the finished kernel uses and which variables live across a barrier, and checks its
 * barriers and its private memory. */
void plk_analyse(plk_parser *parser);

#endif
