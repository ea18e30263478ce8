/* Statements in WGSL. */
#include "lang/parser.h"
#include "lang/print_wgsl.h"

/* Analyses that WGSL's compiler does not do: which barriers must order buffers, and trip counts */

/* The variable that the statement itself writes to, other than an effect's result; or NULL. */
static const plk_variable *destination(const plk_statement *statement) {
    if (statement->kind == STATEMENT_ASSIGN)
        return statement->target->variable;
    if (statement->kind != STATEMENT_EFFECT)
        return NULL;
    plk_operation operation = statement->value->operation;
    bool stores = operation >= OP_STORE2 && operation <= OP_ATOMIC_EXCHANGE;
    return stores ? statement->value->operands[0]->variable : NULL;
}

static int count_writes(const plk_statement *statement, const plk_variable *variable) {
    int count = destination(statement) == variable;
    for (const plk_statement *inner = statement->body.first; inner; inner = inner->next)
        count += count_writes(inner, variable);
    for (const plk_statement *inner = statement->other.first; inner; inner = inner->next)
        count += count_writes(inner, variable);
    return count;
}

static bool names_output(const plk_expression *node) {
    if (!node)
        return false;
    bool found =
        node->variable && node->variable->storage == STORAGE_BUFFER && node->variable->written;
    for (int i = 0; i < node->count && !found; i++)
        found = names_output(node->operands[i]);
    return found;
}

static bool touches_output(const plk_statement *statement);

static bool any_touches_output(const plk_list *list) {
    for (const plk_statement *statement = list->first; statement; statement = statement->next)
        if (touches_output(statement))
            return true;
    return false;
}

/* Whether the statement, or one within it, reads or writes a buffer that the kernel writes. */
static bool touches_output(const plk_statement *statement) {
    return names_output(statement->target) || names_output(statement->value) ||
           any_touches_output(&statement->body) || any_touches_output(&statement->other);
}

static bool has_jump(const plk_list *list) {
    for (const plk_statement *statement = list->first; statement; statement = statement->next)
        if (statement->kind == STATEMENT_BREAK || statement->kind == STATEMENT_CONTINUE ||
            (statement->kind == STATEMENT_IF &&
             (has_jump(&statement->body) || has_jump(&statement->other))))
            return true;
    return false;
}

/* Evaluates an expression of constants, binary operations and `counter`, whose value is `count`.
 * Returns false for anything else. */
static bool evaluate(const plk_expression *node, const plk_variable *counter, plk_value count,
                     plk_value *value) {
    if (node->kind != EXPRESSION_OPERATION) {
        *value = node->kind == EXPRESSION_CONSTANT ? node->value : count;
        return node->kind == EXPRESSION_CONSTANT || node->variable == counter;
    }
    if (node->count != 2 || node->operation == OP_AND || node->operation == OP_OR)
        return false;
    plk_expression a = {.kind = EXPRESSION_CONSTANT, .type = node->operands[0]->type};
    plk_expression b = {.kind = EXPRESSION_CONSTANT, .type = node->operands[1]->type};
    plk_expression folded = *node;
    folded.operands[0] = &a;
    folded.operands[1] = &b;
    return evaluate(node->operands[0], counter, count, &a.value) &&
           evaluate(node->operands[1], counter, count, &b.value) && plk_fold(&folded, value);
}

/* The constant that the counter holds when the loop starts; or NULL. */
static const plk_expression *find_start(const plk_list *list, const plk_statement *loop,
                                        const plk_variable *counter) {
    const plk_expression *start = NULL;
    for (const plk_statement *earlier = list->first; earlier != loop; earlier = earlier->next) {
        if (earlier->kind == STATEMENT_DECLARE && earlier->target->variable == counter)
            start = earlier->value;
        else if (count_writes(earlier, counter) > 0)
            start = NULL;
    }
    return start && start->kind == EXPRESSION_CONSTANT ? start : NULL;
}

/* The trip count of `loop`, a statement of `list`, found by running its counter. It is -1 unless
 * constants alone decide the count, the body has no break or continue, and the count is at most
 * `most`. */
static int count_iterations(const plk_list *list, const plk_statement *loop, int most) {
    const plk_statement *step = loop->other.first;
    if (!step || has_jump(&loop->body))
        return -1;
    const plk_variable *counter = step->target->variable;
    const plk_expression *start = find_start(list, loop, counter);
    if (!start || count_writes(loop, counter) != 1)
        return -1;
    plk_value count = start->value, again;
    for (int iterations = 0; iterations <= most && evaluate(loop->value, counter, count, &again);
         iterations++) {
        if (!again.bits)
            return iterations;
        if (!evaluate(step->value, counter, count, &count))
            break;
    }
    return -1;
}

/* Printing */

enum {
    MOST_COPIES = 1024 /* of one statement, by unrolling */
};

typedef struct writer {
    plait_text *text;
    int indent;
    int copies;          /* that the enclosing unrolled loops make */
    bool output_touched; /* earlier code may have accessed a buffer that is written */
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

/* A variable that the emitter introduces. Its number is 0, so it cannot clash with the source's. */
typedef struct temporary {
    plk_variable variable;
    plk_expression value;
} temporary;

static plk_expression *name(temporary *made, const char *word, const plk_type *type) {
    made->variable = (plk_variable){.name = word, .type = type};
    made->value =
        (plk_expression){.kind = EXPRESSION_VARIABLE, .type = type, .variable = &made->variable};
    return &made->value;
}

static plk_expression part(plk_expression *whole, const plk_field *field, plk_expression *index) {
    return (plk_expression){.kind = field ? EXPRESSION_MEMBER : EXPRESSION_INDEX,
                            .type = field ? field->type : whole->type->element,
                            .variable = whole->variable,
                            .field = field,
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
        plk_expression index = {.kind = EXPRESSION_CONSTANT, .type = &plk_int, .value.integer = i};
        plk_expression to = part(target, field, &index), from = part(value, field, &index);
        print_assignment(out, &to, &from);
    }
}

/* Copies a struct that holds atomics, which WGSL cannot assign whole. The fields go through a plain
 * temporary, to an address that is computed once, since the indices on either side may depend on
 * what is being overwritten. */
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

/* Prints a vector load or store as one assignment for each lane, for an array that is not declared
 * as vectors. The row and the index are evaluated once, since a store may change what they read. */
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

/* Prints an operation that is a statement. In the order of plk_operation, these are vector loads
 * and stores, atomics, the barrier, and subgroup operations. A barrier also orders buffers only if
 * earlier code may have accessed one that is written. */
static void print_effect(writer *out, const plk_statement *statement) {
    plk_operation operation = statement->value->operation;
    if (operation < OP_ATOMIC_ADD &&
        plk_wgsl_is_vector_array(statement->value->operands[0]->variable))
        print_whole_transfer(out, statement);
    else if (operation < OP_ATOMIC_ADD)
        print_transfer_by_lanes(out, statement);
    else if (operation < OP_BARRIER)
        print_atomic(out, statement);
    else if (operation > OP_BARRIER)
        print_assignment(out, statement->target, statement->value);
    else /* storageBarrier fences the whole device, and is slow */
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

/* Unrolls a loop here, since WGSL has no pragma for it, and wgpu's loop guards hinder the
 * driver. */
static void print_unrolled(writer *out, const plk_statement *loop, int iterations) {
    int copies = out->copies;
    out->copies *= iterations;
    for (int i = 0; i < iterations; i++) {
        line(out);
        print_block(out, &loop->body);
        print_list(out, &loop->other);
    }
    out->copies = copies;
}

/* Prints a loop, unrolled if it asks for that and its trip count is known and small enough. Its
 * buffer accesses are noted first, since a barrier in it also follows the previous iteration. */
static void print_loop(writer *out, const plk_list *list, const plk_statement *loop) {
    out->output_touched |= touches_output(loop);
    int iterations = loop->unroll ? count_iterations(list, loop, MOST_COPIES / out->copies) : -1;
    if (iterations >= 0) {
        print_unrolled(out, loop, iterations);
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
        out->output_touched |= touches_output(statement);
    }
}

void plk_wgsl_body(const plait_program *program, plait_text *text) {
    print_list(&(writer){.text = text, .indent = 1, .copies = 1}, &program->body);
}
