/* Fixed arrays and structs, and the table that gives each a number. */
#include "base/dtype.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

enum {
    MOST_COMPOSITES = PLAIT_LAST_COMPOSITE - PLAIT_FIRST_COMPOSITE + 1,
    MOST_BYTES = 1 << 30
};

/* Entries are added in order, and never change, so readers need no lock. */
static _Atomic(const plait_dtype_facts *) composites[MOST_COMPOSITES];

const plait_dtype_facts *plait_composite_facts_of(plait_dtype dtype) {
    size_t index = (size_t)dtype - PLAIT_FIRST_COMPOSITE;
    return index < MOST_COMPOSITES ? composites[index] : NULL;
}

plait_dtype plait_dtype_element(plait_dtype dtype) {
    return plait_dtype_facts_of(dtype)->element;
}

const plait_field *plait_dtype_field(plait_dtype dtype, size_t index) {
    const plait_dtype_facts *facts = plait_dtype_facts_of(dtype);
    return index < facts->field_count ? &facts->fields[index] : NULL;
}

static bool are_equal(const plait_dtype_facts *a, const plait_dtype_facts *b) {
    if (strcmp(a->name, b->name) != 0 || a->size != b->size || a->element != b->element ||
        a->zero_is_invalid != b->zero_is_invalid || a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++)
        if (a->fields[i].dtype != b->fields[i].dtype ||
            strcmp(a->fields[i].name, b->fields[i].name) != 0)
            return false;
    return true;
}

static const char *append(char **end, const char *name) {
    size_t bytes = strlen(name) + 1;
    *end += bytes;
    return memcpy(*end - bytes, name, bytes);
}

/* A copy that holds its fields and names in the same allocation. */
static plait_dtype_facts *copy(const plait_dtype_facts *facts) {
    size_t bytes =
        sizeof *facts + facts->field_count * sizeof(plait_field) + strlen(facts->name) + 1;
    for (size_t i = 0; i < facts->field_count; i++)
        bytes += strlen(facts->fields[i].name) + 1;
    plait_dtype_facts *made = plait_allocate(1, bytes);
    if (!made)
        return NULL;
    *made = *facts;
    made->fields = (plait_field *)(made + 1);
    char *names = (char *)(made->fields + made->field_count);
    made->name = append(&names, facts->name);
    for (size_t i = 0; i < facts->field_count; i++) {
        made->fields[i] = facts->fields[i];
        made->fields[i].name = append(&names, facts->fields[i].name);
    }
    return made;
}

/* Interns a composite type: gives the number of an equal entry, or else claims the first empty one
 * by compare-and-swap. Threads that define the same type at once thus get the same number. */
static plait_status define(const plait_dtype_facts *facts, plait_dtype *dtype) {
    plait_dtype_facts *made = copy(facts);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < MOST_COMPOSITES; i++) {
        const plait_dtype_facts *there = NULL;
        bool added = atomic_compare_exchange_strong(&composites[i], &there, made);
        if (added || are_equal(there, made)) {
            plait_free(added ? NULL : made);
            *dtype = (plait_dtype)(PLAIT_FIRST_COMPOSITE + i);
            return PLAIT_OK;
        }
    }
    plait_free(made);
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "cannot define '%s': there are %d composites already", facts->name,
                      MOST_COMPOSITES);
}

plait_status plait_dtype_define_array(plait_dtype element, int64_t count, plait_dtype *dtype) {
    PLAIT_REQUIRE(dtype);
    *dtype = PLAIT_DTYPE_NONE;
    PLAIT_TRY(plait_dtype_check(element));
    const plait_dtype_facts *of = plait_dtype_facts_of(element);
    if (count < 1 || (size_t)count > MOST_BYTES / of->size)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a fixed array holds 1 to %zu of %s, not %" PRId64,
                          MOST_BYTES / of->size, of->name, count);
    /* As in C, the outermost extent comes first. */
    int stem = (int)(of->element ? strcspn(of->name, "[") : strlen(of->name));
    plait_text name = {0};
    plait_text_format(&name, "%.*s[%" PRId64 "]%s", stem, of->name, count, of->name + stem);
    plait_status status = plait_text_status(&name);
    if (status == PLAIT_OK)
        status = define(&(plait_dtype_facts){.name = name.data,
                                             .size = (size_t)count * of->size,
                                             .alignment = of->alignment,
                                             .zero_is_invalid = of->zero_is_invalid,
                                             .element = element},
                        dtype);
    plait_text_release(&name);
    return status;
}

static size_t align(size_t offset, size_t alignment) {
    return (size_t)plait_round_up((int64_t)offset, (int64_t)alignment);
}

/* Appends a field to a struct at the next offset that suits its alignment. With `check_offset`, the
 * caller's offset must equal that, so that the host's layout matches a device's. */
static plait_status add_field(plait_dtype_facts *whole, plait_field field, bool check_offset) {
    const plait_dtype_facts *facts = plait_dtype_facts_of(field.dtype);
    if (!field.name || !facts->size)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "field %zu of struct '%s' needs a name and a type",
                          whole->field_count, whole->name);
    for (size_t i = 0; i < whole->field_count; i++)
        if (strcmp(whole->fields[i].name, field.name) == 0)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "struct '%s' has two fields called '%s'",
                              whole->name, field.name);
    size_t offset = align(whole->size, facts->alignment);
    if (check_offset && field.offset != offset)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "field '%s' of struct '%s' is at byte %zu, and a device has it at %zu",
                          field.name, whole->name, field.offset, offset);
    whole->fields[whole->field_count++] = (plait_field){field.name, field.dtype, offset};
    whole->size = offset + facts->size;
    whole->alignment = (size_t)plait_max((int64_t)whole->alignment, (int64_t)facts->alignment);
    whole->zero_is_invalid |= facts->zero_is_invalid;
    return PLAIT_OK;
}

static plait_status lay_out(plait_dtype_facts *whole, const plait_field *fields, size_t count,
                            size_t host_bytes) {
    for (size_t i = 0; i < count; i++)
        PLAIT_TRY(add_field(whole, fields[i], host_bytes > 0));
    whole->size = align(whole->size, whole->alignment);
    if (whole->size > MOST_BYTES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "struct '%s' has %zu bytes: the limit is %d",
                          whole->name, whole->size, MOST_BYTES);
    if (host_bytes && host_bytes != whole->size)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "struct '%s' has %zu bytes, and on a device %zu",
                          whole->name, host_bytes, whole->size);
    return PLAIT_OK;
}

plait_status plait_dtype_define_struct(const char *name, const plait_field *fields,
                                       size_t field_count, const plait_struct_options *options,
                                       plait_dtype *dtype) {
    if (dtype)
        *dtype = PLAIT_DTYPE_NONE;
    if (!name || !*name || !fields || field_count == 0 || !dtype)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a struct needs a name, a field and a place for its dtype");
    plait_struct_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    plait_dtype_facts whole = {.name = name,
                               .alignment = 1,
                               .zero_is_invalid = chosen.zero_is_invalid,
                               .fields = plait_allocate(field_count, sizeof *fields)};
    plait_status status =
        whole.fields ? lay_out(&whole, fields, field_count, chosen.host_bytes) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = define(&whole, dtype);
    plait_free(whole.fields);
    return status;
}
