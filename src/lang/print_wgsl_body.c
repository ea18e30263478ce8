/* Statements in WGSL. */
#include "lang/print_wgsl.h"
#include "lang/query.h"

enum {
    MOST_COPIES = 1024 /* of one statement, by unrolling */
};

typedef struct writer {
    plait_text *text;
    int indent;
    int copies;          /* that the enclosing unrolled loops make */
    bool output_touched; /* by anything that may run before this point */
} writer;

static plait_text *line(const writer *out) {
    plait_text_format(out->text, "\n%*s", 4 * out->indent, "");
    return out->text;
}

static void begin_block(writer *out) {
    plk_wgsl(out->text, "{");
    out->indent++;
}

static void end_block(writer *out) {
    out->indent--;
    plk_wgsl(line(out), "}");
}

/* A name of the emitter's own. The source's variables have positive numbers. */
typedef struct temporary {
    plk_variable variable;
    plk_expression value;
} temporary;

static plk_expression *name(temporary *made, const char *word, const plk_type *type) {
    made->variable = (plk_variable){word, .type = type};
    made->value = (plk_expression){EXPRESSION_VARIABLE, .type = type, .variable = &made->variable};
    return &made->value;
}

static plk_expression part(plk_expression *whole, const plk_field *field, plk_expression *index) {
    return (plk_expression){field ? EXPRESSION_MEMBER : EXPRESSION_INDEX,
                            .type = field ? field->type : whole->type->element,
                            .variable = whole->variable, .field = field,
                            .operands = {whole, index}};
}

static bool is_atomic(const plk_expression *node) {
    return plk_wgsl_is_atomic(node->variable, node->type);
}

static void print_assignment(writer *out, plk_expression *target, plk_expression *value);

static void print_parts(writer *out, plk_expression *target, plk_expression *value) {
    const plk_type *type = target->type;
    const plk_field *field = type->fields;
    for (int i = 0; i < type->count; i++, field = field ? field->next : NULL) {
        plk_expression index = {EXPRESSION_CONSTANT, .type = &plk_int, .value.integer = i};
        plk_expression to = part(target, field, &index), from = part(value, field, &index);
        print_assignment(out, &to, &from);
    }
}

/* Atomics cannot be copied in bulk. The parts go by way of a plain copy, and to a place that is
 * found once, since the indices on either side may depend on what is being overwritten. */
static void print_atomic_copy(writer *out, plk_expression *target, plk_expression *value) {
    temporary copy, place;
    line(out);
    begin_block(out);
    plk_wgsl(line(out), "var %E: %T;", name(&copy, "copy", target->type), target->type);
    print_parts(out, &copy.value, value);
    plk_wgsl(line(out), "let %E = &%P;", name(&place, "place", target->type), target);
    place.variable.atomic = is_atomic(target);
    print_parts(out, &place.value, &copy.value);
    end_block(out);
}

static void print_assignment(writer *out, plk_expression *target, plk_expression *value) {
    if (target->variable->storage == STORAGE_BUFFER)
        plk_wgsl(line(out), "store_%V(%E, %E);", target->variable, target->operands[1], value);
    else if (target->type->kind >= TYPE_STRUCT && (is_atomic(target) || is_atomic(value)))
        print_parts(out, target, value);
    else
        plk_wgsl(line(out), is_atomic(target) ? "atomicStore(&%P, %E);" : "%P = %E;", target,
                 value);
}

static bool copies_atomics(const plk_statement *statement) {
    return statement->value && statement->target->type->kind == TYPE_STRUCT &&
           (is_atomic(statement->target) || is_atomic(statement->value));
}

static void print_declaration(writer *out, const plk_statement *statement) {
    plk_expression *target = statement->target;
    plk_wgsl(line(out), "var %P: %T", target, target->type);
    if (statement->value && !copies_atomics(statement))
        plk_wgsl(out->text, " = %E", statement->value);
    else if (statement->zeroed)
        plk_wgsl(out->text, " = %T()", target->type);
    plk_wgsl(out->text, ";");
    if (copies_atomics(statement))
        print_parts(out, target, statement->value);
}

static void print_whole_transfer(writer *out, const plk_statement *statement) {
    const plk_expression *first = statement->value->operands[0];
    const plk_expression *array = first->operands[0], *index = first->operands[1];
    bool buffer = first->variable->storage == STORAGE_BUFFER;
    if (statement->target)
        plk_wgsl(line(out), buffer ? "%P = load_%P(%E);" : "%P = %P[u32(%E) / 4u];",
                 statement->target, array, index);
    else
        plk_wgsl(line(out), buffer ? "store_%P(%E, %E);" : "%P[u32(%E) / 4u] = %E;", array, index,
                 statement->value->operands[1]);
}

static void print_transfer_by_lanes(writer *out, const plk_statement *statement) {
    plk_expression first = *statement->value->operands[0], array = *first.operands[0];
    plk_expression *vector = statement->target ? statement->target : statement->value->operands[1];
    temporary row, start;
    line(out);
    begin_block(out);
    if (array.kind == EXPRESSION_INDEX) {
        plk_wgsl(line(out), "let %E = %E;", name(&row, "row", &plk_int), array.operands[1]);
        array.operands[1] = &row.value;
    }
    plk_wgsl(line(out), "var %E = %E;", name(&start, "index", &plk_int), first.operands[1]);
    plk_expression element = part(&array, NULL, &start.value);
    for (const plk_field *field = vector->type->fields; field; field = field->next) {
        plk_expression lane = part(vector, field, NULL);
        print_assignment(out, statement->target ? &lane : &element,
                         statement->target ? &element : &lane);
        plk_wgsl(out->text, field->next ? " %E++;" : "", &start.value);
    }
    end_block(out);
}

static void print_atomic(writer *out, const plk_statement *statement) {
    const plk_expression *value = statement->value, *place = value->operands[0];
    plk_wgsl(line(out), "%P = %s", statement->target, plk_wgsl_atomic(value->operation));
    if (place->variable->storage == STORAGE_BUFFER)
        plk_wgsl(out->text, "_%V(%E", place->variable, place->operands[1]);
    else
        plk_wgsl(out->text, "(&%P", place);
    plk_wgsl(out->text, ", %E);", value->operands[1]);
}

static void print_effect(writer *out, const plk_statement *statement) {
    plk_operation operation = statement->value->operation;
    if (operation < OP_ATOMIC_ADD && plk_wgsl_is_in_fours(statement->value->operands[0]->variable))
        print_whole_transfer(out, statement);
    else if (operation < OP_ATOMIC_ADD)
        print_transfer_by_lanes(out, statement);
    else if (operation < OP_BARRIER)
        print_atomic(out, statement);
    else if (operation > OP_BARRIER)
        print_assignment(out, statement->target, statement->value);
    else /* The first is a fence for the whole device, and slow. */
        plk_wgsl(line(out), "%sworkgroupBarrier();",
                 out->output_touched ? "storageBarrier(); " : "");
}

static void print_list(writer *out, const plk_list *list);

static void print_block(writer *out, const plk_list *list) {
    begin_block(out);
    print_list(out, list);
    end_block(out);
}

static void print_if(writer *out, const plk_statement *statement) {
    plk_wgsl(line(out), "if %E ", statement->value);
    print_block(out, &statement->body);
    if (statement->other.first) {
        plk_wgsl(out->text, " else ");
        print_block(out, &statement->other);
    }
}

/* WGSL cannot ask for unrolling, and the guard that wgpu adds to every loop hinders it. */
static void print_unrolled(writer *out, const plk_statement *loop, int turns) {
    int copies = out->copies;
    out->copies *= turns;
    for (int turn = 0; turn < turns; turn++) {
        line(out);
        print_block(out, &loop->body);
        print_list(out, &loop->other);
    }
    out->copies = copies;
}

static void print_loop(writer *out, const plk_list *list, const plk_statement *loop) {
    out->output_touched |= plk_touches_output(loop);
    int turns = loop->unroll ? plk_count_turns(list, loop, MOST_COPIES / out->copies) : -1;
    if (turns >= 0) {
        print_unrolled(out, loop, turns);
        return;
    }
    plk_wgsl(line(out), "loop ");
    begin_block(out);
    plk_wgsl(line(out), "if !%E { break; }", loop->value);
    print_list(out, &loop->body);
    plk_wgsl(line(out), "continuing ");
    print_block(out, &loop->other);
    end_block(out);
}

static void print_statement(writer *out, const plk_list *list, const plk_statement *statement) {
    switch (statement->kind) {
    case STATEMENT_DECLARE:
        print_declaration(out, statement);
        break;
    case STATEMENT_ASSIGN:
        (copies_atomics(statement) ? print_atomic_copy : print_assignment)(out, statement->target,
                                                                           statement->value);
        break;
    case STATEMENT_EFFECT:
        print_effect(out, statement);
        break;
    case STATEMENT_IF:
        print_if(out, statement);
        break;
    case STATEMENT_LOOP:
        print_loop(out, list, statement);
        break;
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE:
        plk_wgsl(line(out), statement->kind == STATEMENT_BREAK ? "break;" : "continue;");
        break;
    case STATEMENT_RETURN:
        plk_wgsl(line(out), "return;");
        break;
    }
}

static void print_list(writer *out, const plk_list *list) {
    for (const plk_statement *statement = list->first; statement; statement = statement->next) {
        print_statement(out, list, statement);
        out->output_touched |= plk_touches_output(statement);
    }
}

void plk_wgsl_body(const plait_program *program, plait_text *text) {
    print_list(&(writer){text, .indent = 1, .copies = 1}, &program->body);
}
