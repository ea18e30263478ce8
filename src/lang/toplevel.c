/* Parsing the top level of a source: constants, structs, helpers, and kernels with their
 * signatures. */
#include "lang/parser.h"

#include "base/number.h"
#include "base/suggestion.h"

#include <float.h>
#include <math.h>
#include <string.h>

static bool fits(double value, const plk_type *type) {
    if (plk_is_real(type))
        return fabs(value) <= (type == &plk_float ? FLT_MAX : DBL_MAX);
    if (plk_is_wide(type))
        return fabs(value) <= 0x1p53 && value == floor(value) && (value >= 0 || type == &plk_long);
    double least = type == &plk_int ? INT32_MIN : 0;
    double most = type == &plk_int ? INT32_MAX : type == &plk_uint ? UINT32_MAX : 1;
    return value >= least && value <= most && value == floor(value);
}

/* The value that the request gives a `constant`, or else the source's default. */
static plk_expression *adjust(plk_parser *parser, const char *name, plk_expression *value) {
    const plait_program_request *request = parser->request;
    const plk_type *type = value->type;
    for (size_t i = 0; i < request->constant_count; i++) {
        double given = request->constants[i].value;
        if (strcmp(request->constants[i].name, name) != 0)
            continue;
        if (!fits(given, type))
            plk_abandon(parser, plait_fail(PLAIT_ERROR_ARGUMENT,
                                           "the constant '%s' is of type %s, which cannot hold %s",
                                           name, type->name, plait_format_double(given).text));
        value = plk_cast(
            parser, plk_constant_of(parser, &plk_double, (plk_value){.wide_real = given}), type);
    }
    return value;
}

/* Parses a top-level declaration of scalar constants. The request may override the value of a
 * `constant`, but not of a `const`. */
static void parse_constants(plk_parser *parser) {
    bool adjustable = plk_token_is(plk_advance(parser), "constant");
    const plk_type *type = plk_parse_value_type(parser);
    do {
        const plk_token *name = plk_expect_name(parser);
        if (!plk_is_scalar(type) || plk_token_is(parser->token, "["))
            plk_reject(parser, "a constant outside a function must be a scalar");
        plk_expect(parser, "=");
        plk_expression *value = plk_parse_constant(parser, type);
        plk_symbol *symbol = plk_define(parser, name);
        symbol->value = adjustable ? adjust(parser, name->text, value) : value;
        symbol->adjustable = adjustable;
    } while (plk_accept(parser, ","));
    plk_expect(parser, ";");
}

static void parse_group_size(plk_parser *parser, int size[3]) {
    size[0] = PLK_USUAL_GROUP_ITEMS;
    size[1] = size[2] = 1;
    if (!plk_accept(parser, "("))
        return;
    int count = 0;
    do
        size[count++] = plk_parse_constant(parser, &plk_int)->value.integer;
    while (count < 3 && plk_accept(parser, ","));
    plk_expect(parser, ")");
}

/* Skips a kernel that was not asked for, since it need not be valid with these constants. */
static void skip_body(plk_parser *parser) {
    plk_expect(parser, "{");
    for (int depth = 1; depth > 0;) {
        if (parser->token->kind == TOKEN_END)
            plk_reject_token(parser, "'}'");
        const plk_token *token = plk_advance(parser);
        depth += plk_token_is(token, "{") - plk_token_is(token, "}");
    }
}

/* A kernel parameter's entry in the signature, at `offset` in the launch block. It rejects the
 * types that a launch cannot pass. */
static plait_parameter describe(plk_parser *parser, const plk_parameter *parameter, size_t offset) {
    static const plait_parameter_kind kinds[] = {
        [TYPE_BOOL] = PLAIT_PARAMETER_BOOL,       [TYPE_INT] = PLAIT_PARAMETER_INT,
        [TYPE_UINT] = PLAIT_PARAMETER_UINT,       [TYPE_LONG] = PLAIT_PARAMETER_LONG,
        [TYPE_ULONG] = PLAIT_PARAMETER_ULONG,     [TYPE_FLOAT] = PLAIT_PARAMETER_FLOAT,
        [TYPE_DOUBLE] = PLAIT_PARAMETER_DOUBLE,   [TYPE_STRUCT] = PLAIT_PARAMETER_STRUCT,
        [TYPE_POINTER] = PLAIT_PARAMETER_POINTER,
    };
    const plk_type *type = parameter->type;
    if (!plk_is_scalar(type) && type->kind != TYPE_STRUCT && type->kind != TYPE_POINTER)
        plk_reject(parser, "a kernel takes pointers, scalars and structs, not %s", type->name);

    plait_parameter result = {.name = parameter->name->text,
                              .type_name = type->name,
                              .kind = kinds[type->kind],
                              .offset = offset,
                              .size = type->size};
    if (type->kind == TYPE_POINTER) {
        result.dtype = type->element->dtype;
        result.writable = !parameter->constant;
        if (parameter->constant)
            result.type_name = plk_format(parser, "const %s", type->name);
    }
    return result;
}

/* Lays out the launch block, a header and then the parameters as in a C struct, and records it in
 * the signature. The last loop pads the size to 8 bytes if any parameter needs that alignment. */
static void lay_out(plk_parser *parser, const plk_parameter *parameters, int count) {
    plait_signature *signature = &parser->program->signature;
    plait_parameter *described = plk_allocate(parser, (size_t)count * sizeof *described);
    signature->parameters = described;
    signature->parameter_count = (size_t)count;
    signature->launch_bytes = sizeof(plait_launch_header);
    for (int i = 0, pointers = 0; i < count; i++) {
        parser->blamed = parameters[i].name;
        size_t offset = plk_align(signature->launch_bytes, parameters[i].type);
        described[i] = describe(parser, &parameters[i], offset);
        signature->launch_bytes = offset + described[i].size;
        if (described[i].kind == PLAIT_PARAMETER_POINTER && ++pointers > PLAIT_MAX_POINTERS)
            plk_reject(parser, "a kernel takes at most %d pointers", PLAIT_MAX_POINTERS);
        if (signature->launch_bytes > PLAIT_MAX_LAUNCH_BYTES)
            plk_reject(parser, "a kernel's parameters have at most %zu bytes",
                       PLAIT_MAX_LAUNCH_BYTES - sizeof(plait_launch_header));
    }
    for (int i = 0; i < count; i++)
        signature->launch_bytes = plk_align(signature->launch_bytes, parameters[i].type);
}

/* The launch block holds a bool as a uint, and cannot be written: such a parameter becomes a
 * private variable that starts as a copy. Returns what is in the block. */
static plk_variable *copy_parameter_if_needed(plk_parser *parser, plk_expression *parameter) {
    plk_variable *variable = parameter->variable;
    const plk_type *stored = variable->type == &plk_bool ? &plk_uint : variable->type;
    if (variable->storage == STORAGE_BUFFER || (!variable->written && stored == variable->type))
        return variable;
    plk_expression *original = plk_variable_create(parser, variable->name, stored, STORAGE_LAUNCH);
    variable->storage = STORAGE_PRIVATE;
    plk_add(parser, STATEMENT_DECLARE, parameter, plk_cast(parser, original, variable->type));
    return original->variable;
}

/* Binds the parameters and parses the kernel's body. The body is collected apart and added last:
 * only then is it known which parameters are written, and so need private copies ahead of it. */
static void parse_kernel_body(plk_parser *parser, const plk_parameter *parameters, int count) {
    plait_program *program = parser->program;
    plk_expression *values[PLK_MAX_PARAMETERS];
    plk_scope scope = plk_open_scope(parser);
    for (int i = 0; i < count; i++) {
        const plk_type *type = parameters[i].type;
        values[i] =
            plk_variable_create(parser, parameters[i].name->text, type,
                                type->kind == TYPE_POINTER ? STORAGE_BUFFER : STORAGE_LAUNCH);
        values[i]->assignable = !parameters[i].constant;
        plk_define(parser, parameters[i].name)->value = values[i];
    }
    plk_list body = {0}, *out = parser->out;
    parser->out = &body;
    plk_parse_body(parser);
    parser->scope = scope;
    parser->reachable = true;
    parser->out = &program->body;
    plk_variable **end = &program->parameters;
    for (int i = 0; i < count; i++) {
        *end = copy_parameter_if_needed(parser, values[i]);
        end = &(*end)->next;
    }
    plk_splice(parser, &body);
    parser->out = out;
}

static int count_items(plk_parser *parser, const int size[3]) {
    double items = (double)size[0] * size[1] * size[2];
    if (size[0] < 1 || size[1] < 1 || size[2] < 1 || items > PLK_MAX_GROUP_ITEMS)
        plk_reject(parser, "a group has 1 to %d items, not %d by %d by %d", PLK_MAX_GROUP_ITEMS,
                   size[0], size[1], size[2]);
    return (int)items;
}

/* Parses and analyses a kernel into `parser->program`, or skips its body if it is not the one
 * requested. When the names of the kernels are being listed, each is parsed, replacing the last. */
static void parse_kernel(plk_parser *parser) {
    const plk_token *start = plk_advance(parser);
    plait_signature signature = {0};
    parse_group_size(parser, signature.group_size);
    plk_expect(parser, "void");
    signature.name = plk_define(parser, plk_expect_name(parser))->name;
    plk_parameter *parameters;
    int count = plk_parse_parameters(parser, &parameters);
    if (parser->kernel_names) {
        plait_text_format(parser->kernel_names, "%s\n", signature.name);
    } else if (strcmp(signature.name, parser->request->kernel_name) != 0) {
        skip_body(parser);
        return;
    }

    plait_program *program = parser->program;
    *program = (plait_program){.signature = signature,
                               .subgroup_size = program->subgroup_size,
                               .structs = program->structs,
                               .memory = program->memory};
    parser->blamed = start;
    int items = count_items(parser, signature.group_size);
    lay_out(parser, parameters, count);
    parser->group_size = program->signature.group_size;
    parse_kernel_body(parser, parameters, count);
    parser->group_size = NULL;
    plk_analyse(parser);
    parser->blamed = start;
    if (program->uses_subgroups && items % program->subgroup_size != 0)
        plk_reject(parser, "a group of %d items is not made of whole subgroups of %d", items,
                   program->subgroup_size);
}

/* Fails unless the source has a `constant`, or else a kernel, of this name. */
static void require(plk_parser *parser, const char *name, bool constant) {
    plait_suggestion suggestion = {.word = name};
    for (const plk_symbol *symbol = parser->scope.names; symbol; symbol = symbol->outer) {
        bool kernel = !symbol->value && !symbol->type && !symbol->helper;
        if (!(constant ? symbol->adjustable : kernel))
            continue;
        if (strcmp(symbol->name, name) == 0)
            return;
        plait_suggestion_offer(&suggestion, symbol->name);
    }
    const char *hint =
        suggestion.best ? plk_format(parser, "; did you mean '%s'?", suggestion.best) : "";
    plk_abandon(parser, plait_fail(PLAIT_ERROR_ARGUMENT, "the source has no %s '%s'%s",
                                   constant ? "constant" : "kernel", name, hint));
}

void plk_parse_source(plk_parser *parser) {
    static const plk_token subgroup_size = {.kind = TOKEN_WORD, .text = "SUBGROUP_SIZE"};
    const plait_program_request *request = parser->request;
    parser->token = plk_tokenize(parser);
    parser->out = plk_allocate(parser, sizeof *parser->out);
    parser->reachable = true;
    parser->structs_end = &parser->program->structs;
    plk_define(parser, &subgroup_size)->value =
        plk_constant(parser, &plk_int, (uint32_t)request->subgroup_size);
    for (const plk_token *token; (token = parser->token)->kind != TOKEN_END;) {
        if (plk_token_is(token, "kernel"))
            parse_kernel(parser);
        else if (plk_token_is(token, "const") || plk_token_is(token, "constant"))
            parse_constants(parser);
        else if (plk_token_is(token, "struct") && plk_token_is(token->next->next, "{"))
            plk_parse_struct(parser);
        else if (plk_starts_type(parser, token))
            plk_parse_helper(parser);
        else
            plk_reject_token(parser, "a kernel, helper, struct or constant");
    }
    for (size_t i = 0; i < request->constant_count; i++)
        require(parser, request->constants[i].name, true);
    if (!parser->kernel_names)
        require(parser, request->kernel_name, false);
}
