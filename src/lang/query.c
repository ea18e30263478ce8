#include "lang/query.h"

#include "lang/parser.h"

/* What the statement itself writes to, leaving aside the result of an effect; or NULL. */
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

static bool any_touches_output(const plk_list *list) {
    for (const plk_statement *statement = list->first; statement; statement = statement->next)
        if (plk_touches_output(statement))
            return true;
    return false;
}

bool plk_touches_output(const plk_statement *statement) {
    return names_output(statement->target) || names_output(statement->value) ||
           any_touches_output(&statement->body) || any_touches_output(&statement->other);
}

static bool leaves_turn(const plk_list *list) {
    for (const plk_statement *statement = list->first; statement; statement = statement->next)
        if (statement->kind == STATEMENT_BREAK || statement->kind == STATEMENT_CONTINUE ||
            (statement->kind == STATEMENT_IF &&
             (leaves_turn(&statement->body) || leaves_turn(&statement->other))))
            return true;
    return false;
}

/* Takes only binary operations on constants and the counter, which holds `count`. */
static bool evaluate(const plk_expression *node, const plk_variable *counter, plk_value count,
                     plk_value *value) {
    if (node->kind != EXPRESSION_OPERATION) {
        *value = node->kind == EXPRESSION_CONSTANT ? node->value : count;
        return node->kind == EXPRESSION_CONSTANT || node->variable == counter;
    }
    if (node->count != 2 || node->operation == OP_AND || node->operation == OP_OR)
        return false;
    plk_expression a = {EXPRESSION_CONSTANT, .type = node->operands[0]->type};
    plk_expression b = {EXPRESSION_CONSTANT, .type = node->operands[1]->type};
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

int plk_count_turns(const plk_list *list, const plk_statement *loop, int most) {
    const plk_statement *step = loop->other.first;
    if (!step || leaves_turn(&loop->body))
        return -1;
    const plk_variable *counter = step->target->variable;
    const plk_expression *start = find_start(list, loop, counter);
    if (!start || count_writes(loop, counter) != 1)
        return -1;
    plk_value count = start->value, again;
    for (int turns = 0; turns <= most && evaluate(loop->value, counter, count, &again); turns++) {
        if (!again.bits)
            return turns;
        if (!evaluate(step->value, counter, count, &count))
            break;
    }
    return -1;
}
