/* The built-in types, and parsing types, structs and parameter lists. */
#include "lang/parser.h"

#include "base/integer.h"

#include <string.h>

const plk_type plk_bool = {.kind = TYPE_BOOL, .name = "bool", .size = 4};
const plk_type plk_int = {.kind = TYPE_INT, .name = "int", .size = 4, .dtype = PLAIT_INT32};
const plk_type plk_uint = {.kind = TYPE_UINT, .name = "uint", .size = 4, .dtype = PLAIT_UINT32};
const plk_type plk_float = {.kind = TYPE_FLOAT, .name = "float", .size = 4, .dtype = PLAIT_FLOAT32};
const plk_type plk_long = {.kind = TYPE_LONG, .name = "long", .size = 8, .dtype = PLAIT_INT64};
const plk_type plk_ulong = {.kind = TYPE_ULONG, .name = "ulong", .size = 8, .dtype = PLAIT_UINT64};
const plk_type plk_double = {
    .kind = TYPE_DOUBLE, .name = "double", .size = 8, .dtype = PLAIT_FLOAT64};
const plk_type plk_void = {.kind = TYPE_VOID, .name = "void", .size = 0};

#define LANE(name, type, next) (&(const plk_field){name, type, next, 0})
#define TWO_LANES(type, rest) LANE("x", type, LANE("y", type, rest))
#define FOUR_LANES(type) TWO_LANES(type, LANE("z", type, LANE("w", type, NULL)))

static const plk_type vectors[] = {
    {TYPE_VECTOR, "int2", 8, .element = &plk_int, 2, .fields = TWO_LANES(&plk_int, NULL)},
    {TYPE_VECTOR, "int4", 16, .element = &plk_int, 4, .fields = FOUR_LANES(&plk_int)},
    {TYPE_VECTOR, "uint2", 8, .element = &plk_uint, 2, .fields = TWO_LANES(&plk_uint, NULL)},
    {TYPE_VECTOR, "uint4", 16, .element = &plk_uint, 4, .fields = FOUR_LANES(&plk_uint)},
    {TYPE_VECTOR, "float2", 8, .element = &plk_float, 2, .fields = TWO_LANES(&plk_float, NULL)},
    {TYPE_VECTOR, "float4", 16, .element = &plk_float, 4, .fields = FOUR_LANES(&plk_float)},
};

static const plk_type narrow[] = {
    {TYPE_NARROW, "char", .size = 1, .dtype = PLAIT_INT8},
    {TYPE_NARROW, "uchar", .size = 1, .dtype = PLAIT_UINT8},
    {TYPE_NARROW, "short", .size = 2, .dtype = PLAIT_INT16},
    {TYPE_NARROW, "ushort", .size = 2, .dtype = PLAIT_UINT16},
};

bool plk_is_scalar(const plk_type *type) {
    return type->kind <= TYPE_DOUBLE;
}

bool plk_is_integer(const plk_type *type) {
    return type->kind < TYPE_FLOAT;
}

bool plk_is_real(const plk_type *type) {
    return type == &plk_float || type == &plk_double;
}

bool plk_is_wide(const plk_type *type) {
    if (type->kind == TYPE_ARRAY)
        return plk_is_wide(type->element);
    return type->kind == TYPE_STRUCT ? type->wide : plk_is_scalar(type) && type->size == 8;
}

size_t plk_align(size_t offset, const plk_type *type) {
    return plk_is_wide(type) ? (offset + 7) / 8 * 8 : offset;
}

const plk_type *plk_builtin_type(const char *name) {
    static const plk_type *const types[] = {
        &plk_bool,   &plk_int,    &plk_uint,   &plk_float,  &plk_void,   &narrow[0],
        &narrow[1],  &narrow[2],  &narrow[3],  &vectors[0], &vectors[1], &vectors[2],
        &vectors[3], &vectors[4], &vectors[5], &plk_long,   &plk_ulong,  &plk_double};
    for (size_t i = 0; i < PLAIT_COUNT(types); i++)
        if (strcmp(types[i]->name, name) == 0)
            return types[i];
    return NULL;
}

/* The vector of `count` elements. Bools and narrow integers make vectors of int. */
const plk_type *plk_vector_type(const plk_type *element, int count) {
    for (size_t i = 0; i < PLAIT_COUNT(vectors); i++)
        if (vectors[i].element == element && vectors[i].count == count)
            return &vectors[i];
    return &vectors[count == 4];
}

static const plk_type *named_type(const plk_parser *parser, const plk_token *token) {
    if (token->kind != TOKEN_WORD)
        return NULL;
    const plk_symbol *symbol = plk_look_up(parser, token->text);
    return symbol ? symbol->type : plk_builtin_type(token->text);
}

bool plk_starts_type(const plk_parser *parser, const plk_token *token) {
    return plk_token_is(token, "struct") || named_type(parser, token);
}

const plk_type *plk_parse_type(plk_parser *parser) {
    bool tagged = plk_accept(parser, "struct");
    const plk_type *type = named_type(parser, parser->token);
    if (!type || (tagged && type->kind != TYPE_STRUCT))
        plk_reject_token(parser, tagged ? "the name of a struct" : "a type");
    plk_advance(parser);
    return type;
}

static const plk_type *for_value(plk_parser *parser, const plk_type *type) {
    if (plk_token_is(parser->token, "*"))
        plk_reject(parser, "only a parameter can be a pointer");
    if (type->kind == TYPE_NARROW)
        plk_reject(parser, "only a buffer can hold %s; use int", type->name);
    if (type->kind == TYPE_VOID)
        plk_reject(parser, "a value cannot be void");
    return type;
}

const plk_type *plk_parse_value_type(plk_parser *parser) {
    return for_value(parser, plk_parse_type(parser));
}

static int parse_length(plk_parser *parser) {
    if (!plk_accept(parser, "["))
        return 0;
    int length = plk_parse_constant(parser, &plk_int)->value.integer;
    if (length < 1 && plk_is_live(parser))
        plk_reject(parser, "an array cannot have %d elements", length);
    plk_expect(parser, "]");
    return length < 1 ? 1 : length;
}

static size_t checked_size(plk_parser *parser, uint64_t size) {
    if (size > PLK_MAX_DATA_BYTES)
        plk_reject(parser, "an array or struct has at most %d bytes", PLK_MAX_DATA_BYTES);
    return (size_t)size;
}

static const plk_type *array_of(plk_parser *parser, const plk_type *element, int count) {
    const char *name = element->name;
    int stem = (int)strcspn(name, "[");
    plk_type *type = plk_allocate(parser, sizeof *type);
    *type = (plk_type){.kind = TYPE_ARRAY,
                       .name = plk_format(parser, "%.*s[%d]%s", stem, name, count, name + stem),
                       .size = checked_size(parser, (uint64_t)count * element->size),
                       .element = element,
                       .count = count};
    return type;
}

const plk_type *plk_parse_dimensions(plk_parser *parser, const plk_type *element) {
    int rows = parse_length(parser);
    int columns = parse_length(parser);
    if (plk_accept(parser, "["))
        plk_reject(parser, "an array has at most two dimensions");
    const plk_type *row = columns ? array_of(parser, element, columns) : element;
    return rows ? array_of(parser, row, rows) : element;
}

static plk_field *parse_field(plk_parser *parser, plk_type *owner, const plk_type *element) {
    plk_field *field = plk_allocate(parser, sizeof *field);
    field->name = plk_expect_name(parser)->text;
    for (const plk_field *other = owner->fields; other; other = other->next)
        if (strcmp(other->name, field->name) == 0)
            plk_reject(parser, "'%s' is already defined", field->name);
    if (++owner->count > PLK_MAX_NAMES)
        plk_reject(parser, "a struct has at most %d fields", PLK_MAX_NAMES);
    field->type = plk_parse_dimensions(parser, element);
    field->offset = plk_align(owner->size, element);
    owner->size = checked_size(parser, field->offset + field->type->size);
    owner->wide |= plk_is_wide(element);
    return field;
}

void plk_parse_struct(plk_parser *parser) {
    plk_expect(parser, "struct");
    const plk_token *name = plk_expect_name(parser);
    plk_type *type = plk_allocate(parser, sizeof *type);
    *type = (plk_type){.kind = TYPE_STRUCT, .name = name->text, .size = 0};
    const plk_field **end = &type->fields;
    plk_expect(parser, "{");
    do {
        const plk_type *element = plk_parse_value_type(parser);
        if (element->kind == TYPE_BOOL || element->kind == TYPE_VECTOR)
            plk_reject(parser, "a struct holds numbers, arrays and structs, not %s", element->name);
        do {
            plk_field *field = parse_field(parser, type, element);
            *end = field;
            end = &field->next;
        } while (plk_accept(parser, ","));
        plk_expect(parser, ";");
    } while (!plk_accept(parser, "}"));
    plk_expect(parser, ";");
    type->size = plk_align(type->size, type);
    plk_define(parser, name)->type = type;
    *parser->structs_end = type;
    parser->structs_end = &type->next;
}

static const plk_type *pointer_to(plk_parser *parser, const plk_type *element) {
    if (element->dtype == PLAIT_DTYPE_NONE)
        plk_reject(parser, "a buffer holds integers, floats or doubles, not %s", element->name);
    plk_type *type = plk_allocate(parser, sizeof *type);
    *type = (plk_type){.kind = TYPE_POINTER,
                       .name = plk_format(parser, "%s *", element->name),
                       .size = sizeof(uint64_t),
                       .element = element};
    return type;
}

static plk_parameter parse_parameter(plk_parser *parser) {
    plk_parameter parameter = {.constant = plk_accept(parser, "const")};
    const plk_type *type = plk_parse_type(parser);
    if (plk_accept(parser, "*")) {
        parameter.type = pointer_to(parser, type);
        parameter.name = plk_expect_name(parser);
    } else {
        for_value(parser, type);
        parameter.name = plk_expect_name(parser);
        parameter.type = plk_parse_dimensions(parser, type);
    }
    return parameter;
}

int plk_parse_parameters(plk_parser *parser, plk_parameter **parameters) {
    *parameters = plk_allocate(parser, PLK_MAX_PARAMETERS * sizeof **parameters);
    plk_expect(parser, "(");
    if (plk_token_is(parser->token->next, ")"))
        plk_accept(parser, "void");
    if (plk_accept(parser, ")"))
        return 0;
    int count = 0;
    do {
        if (count == PLK_MAX_PARAMETERS)
            plk_reject(parser, "a function has at most %d parameters", PLK_MAX_PARAMETERS);
        (*parameters)[count++] = parse_parameter(parser);
    } while (plk_accept(parser, ","));
    plk_expect(parser, ")");
    return count;
}
