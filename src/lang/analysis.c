#include "lang/parser.h"

/* Analyses of a finished kernel. The first pass records the types and operations that it uses, and
 * which private variables are live across a barrier or a subgroup operation. */

typedef struct usage {
    plk_parser *parser;
    int region;
    size_t private_bytes;
} usage;

static void blame(plk_parser *parser, const plk_statement *statement) {
    plk_token *token = plk_allocate(parser, sizeof *token);
    token->position = statement->position;
    parser->blamed = token;
}

static bool waits(const plk_statement *statement) {
    return statement->kind == STATEMENT_EFFECT && statement->value->operation >= OP_BARRIER;
}

static bool any_waits(const plk_list *list) {
    for (const plk_statement *statement = list->first; statement; statement = statement->next)
        if (waits(statement) || any_waits(&statement->body) || any_waits(&statement->other))
            return true;
    return false;
}

/* Records the use of 64-bit scalars. Structs are not searched: count_declared_types covers their
 * fields. */
static void count_type(plait_program *program, const plk_type *type) {
    while (type->element)
        type = type->element;
    program->uses_long |= type == &plk_long || type == &plk_ulong;
    program->uses_double |= type == &plk_double;
}

static void count_declared_types(plait_program *program) {
    for (const plk_type *type = program->structs; type; type = type->next)
        for (const plk_field *field = type->fields; field; field = field->next)
            count_type(program, field->type);
    for (const plk_variable *value = program->parameters; value; value = value->next)
        count_type(program, value->type);
    for (const plk_variable *shared = program->shared; shared; shared = shared->next)
        count_type(program, shared->type);
}

/* Records the types, operations and variables that an expression uses, and whether its result may
 * be inexact. A private variable is marked `kept` if it is used in another region than that of its
 * declaration, that is, across a barrier or a subgroup operation. */
static void count_expression(const usage *seen, const plk_expression *node) {
    if (!node)
        return;
    plait_program *program = seen->parser->program;
    count_type(program, node->type);
    if (node->kind == EXPRESSION_VARIABLE && node->variable->storage == STORAGE_PRIVATE)
        node->variable->kept |= node->variable->region != seen->region;
    if (node->kind == EXPRESSION_VARIABLE)
        node->variable->uses++;
    if (node->kind == EXPRESSION_OPERATION) {
        plk_operation operation = node->operation;
        program->uses[operation] = true;
        if (operation == OP_LOAD4 || operation == OP_STORE4)
            node->operands[0]->variable->vector_uses++;
        program->uses_subgroups |= operation > OP_BARRIER;
        program->signature.inexact |= (operation >= OP_SQRT && operation <= OP_POW) ||
                                      (operation == OP_DIVIDE && node->type == &plk_float);
    }
    for (int i = 0; i < node->count; i++)
        count_expression(seen, node->operands[i]);
}

static void count_declaration(usage *seen, const plk_statement *statement) {
    statement->target->variable->region = seen->region;
    seen->private_bytes += statement->target->type->size;
    if (seen->private_bytes <= PLK_MAX_DATA_BYTES)
        return;
    blame(seen->parser, statement);
    plk_reject(seen->parser, "an item has at most %d private bytes", PLK_MAX_DATA_BYTES);
}

static void count_list(usage *seen, const plk_list *list) {
    for (const plk_statement *statement = list->first; statement; statement = statement->next) {
        if (statement->kind == STATEMENT_DECLARE)
            count_declaration(seen, statement);
        /* From its second iteration on, the start of a loop comes after a wait in its body. */
        if (waits(statement) || (statement->kind == STATEMENT_LOOP && any_waits(&statement->body)))
            seen->region++;
        count_expression(seen, statement->target);
        count_expression(seen, statement->value);
        count_list(seen, &statement->body);
        count_list(seen, &statement->other);
    }
}

/* Divergence analysis: every item of a group must reach each barrier. Dependence on local_id is
 * propagated through the variables until a fixed point. */

enum {
    MAX_PASSES = 32,
    /* The jumps that only some items take. */
    SOME_CONTINUE = 1,
    SOME_BREAK = 2,
    SOME_RETURN = 4,
};

typedef struct trace {
    plk_parser *parser;
    bool changed;
} trace;

static void learn(trace *tracing, bool *fact, bool truth) {
    tracing->changed |= truth && !*fact;
    *fact |= truth;
}

static bool varies(const plk_expression *node) {
    if (!node)
        return false;
    if (node->kind == EXPRESSION_VARIABLE)
        return node->variable->varying;
    if (node->kind == EXPRESSION_OPERATION &&
        (node->operation == OP_LOCAL_ID ||
         (node->operation >= OP_ATOMIC_ADD && node->operation <= OP_ATOMIC_EXCHANGE)))
        return true;
    for (int i = 0; i < node->count; i++)
        if (varies(node->operands[i]))
            return true;
    return false;
}

static int trace_list(trace *tracing, const plk_list *list, bool partial);

static int trace_loop(trace *tracing, plk_statement *loop, bool partial) {
    partial |= loop->divergent || varies(loop->value);
    int jumps = trace_list(tracing, &loop->body, partial);
    trace_list(tracing, &loop->other, partial);
    learn(tracing, &loop->divergent, jumps & (SOME_BREAK | SOME_RETURN));
    return jumps & SOME_RETURN;
}

/* `partial` says that only some items may get here. Returns the jumps that only some items take. */
static int trace_statement(trace *tracing, plk_statement *statement, bool partial) {
    const plk_expression *target = statement->target, *value = statement->value;
    switch (statement->kind) {
    case STATEMENT_IF:
        partial |= varies(value);
        int jumps = trace_list(tracing, &statement->body, partial);
        return jumps | trace_list(tracing, &statement->other, partial);
    case STATEMENT_LOOP:
        return trace_loop(tracing, statement, partial);
    case STATEMENT_CONTINUE:
        return partial ? SOME_CONTINUE : 0;
    case STATEMENT_BREAK:
        return partial ? SOME_BREAK : 0;
    case STATEMENT_RETURN:
        return partial ? SOME_RETURN : 0;
    default:
        break;
    }
    if (target && target->variable->storage == STORAGE_PRIVATE)
        learn(tracing, &target->variable->varying, partial || varies(target) || varies(value));
    if (partial && waits(statement) && value->operation == OP_BARRIER) {
        blame(tracing->parser, statement);
        plk_reject(tracing->parser, "every item of the group must reach a barrier, but whether "
                                    "one gets here depends on its position");
    }
    return 0;
}

static int trace_list(trace *tracing, const plk_list *list, bool partial) {
    int jumps = 0;
    for (plk_statement *statement = list->first; statement; statement = statement->next)
        jumps |= trace_statement(tracing, statement, partial || jumps);
    return jumps;
}

void plk_analyse(plk_parser *parser) {
    const plait_program *program = parser->program;
    count_declared_types(parser->program);
    count_list(&(usage){.parser = parser}, &program->body);
    trace tracing = {.parser = parser, .changed = true};
    for (int pass = 0; pass < MAX_PASSES && tracing.changed; pass++) {
        tracing.changed = false;
        trace_list(&tracing, &program->body, false);
    }
}
