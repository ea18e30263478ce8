#include "array/kernel_text.h"

#include "array/complex.plk.in.h"
#include "array/integer.plk.in.h"
#include "array/numbers.plk.h"
#include "array/real.plk.in.h"
#include "array/tape.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *plait_kernel_text_type(plait_kernel_text *source, plait_dtype dtype) {
    const plait_number_type *type = plait_number_type_of(dtype);
    source->dtypes |= 1U << type->widened | 1U << plait_number_type_of(type->part)->widened;
    return type->held;
}

void plait_kernel_text_expand(plait_text *to, const char *text, const char *const *words) {
    while (*text) {
        const char *const *word = words;
        while (*word && (**word != *text || !plait_starts_with(text, *word)))
            word += 2;
        plait_text_append_bytes(to, *word ? word[1] : text, *word ? strlen(word[1]) : 1);
        text += *word ? strlen(*word) : 1;
    }
}

plait_term plait_kernel_text_define(plait_kernel_text *source, plait_dtype dtype,
                                    const char *format, ...) {
    plait_term term = {.dtype = dtype};
    snprintf(term.name, sizeof term.name, "v%hu", (unsigned short)++source->variable_count);
    plait_text_format(&source->text, "    %s %s = ", plait_kernel_text_type(source, dtype),
                      term.name);
    va_list arguments;
    va_start(arguments, format);
    plait_text_format_list(&source->text, format, arguments);
    va_end(arguments);
    plait_text_append(&source->text, ";\n");
    return term;
}

static bool is_short_float(plait_dtype dtype) {
    return dtype == PLAIT_FLOAT16 || dtype == PLAIT_BFLOAT16;
}

plait_term plait_kernel_text_load(plait_kernel_text *source, plait_dtype dtype, const char *pointer,
                                  const char *index) {
    if (plait_kind_of(dtype) == KIND_COMPLEX)
        return plait_kernel_text_define(source, dtype, "{%s[2 * %s], %s[2 * %s + 1]}", pointer,
                                        index, pointer, index);
    if (is_short_float(dtype))
        return plait_kernel_text_define(source, dtype, "from_%s(%s[%s])", plait_dtype_name(dtype),
                                        pointer, index);
    return plait_kernel_text_define(source, dtype, "%s[%s]", pointer, index);
}

/* Converts a float to an integer with saturation, and NaN to 0. The cast itself sees only values
 * that are in range. */
static plait_term clamp_to_integer(plait_kernel_text *source, plait_term from, plait_dtype dtype) {
    const char *real = plait_kernel_text_type(source, from.dtype);
    const char *whole = plait_kernel_text_type(source, dtype);
    int64_t least = plait_integer_min(dtype);
    uint64_t greatest = plait_integer_max(dtype);
    double beyond = (double)greatest + 1;
    double below =
        from.dtype == PLAIT_FLOAT64 ? nextafter(beyond, 0) : nextafterf((float)beyond, 0);
    from = plait_kernel_text_define(source, from.dtype, "is_nan_%s(%s) ? 0 : %s", real, from.name,
                                    from.name);
    return plait_kernel_text_define(
        source, dtype,
        "%s >= %s(%.17gd) ? %s(%" PRIu64 "ul) : %s(clamp(%s, %s(%" PRId64 "l), %s(%.17gd)))",
        from.name, real, beyond, whole, greatest, whole, from.name, real, least, real, below);
}

/* Rounds a value to float16 or bfloat16, and gives its bits. */
static plait_term shorten(plait_kernel_text *source, plait_term from, plait_dtype dtype) {
    bool wide = plait_dtype_size(plait_number_type_of(from.dtype)->part) == 8;
    from = plait_kernel_text_convert(source, from, wide ? PLAIT_FLOAT64 : PLAIT_FLOAT32, false);
    return plait_kernel_text_define(source, PLAIT_INT32, "to_%s(%s(%s))", plait_dtype_name(dtype),
                                    wide ? "round_to_odd" : "", from.name);
}

static plait_term convert_complex(plait_kernel_text *source, plait_term from, plait_dtype dtype) {
    const char *z = from.name;
    if (dtype == PLAIT_BOOL)
        return plait_kernel_text_define(source, dtype, "%s.re != 0 || %s.im != 0", z, z);
    if (plait_kind_of(dtype) == KIND_COMPLEX)
        return plait_kernel_text_define(source, dtype, "{%s.re, %s.im}", z, z);
    return plait_kernel_text_define(source, plait_number_type_of(from.dtype)->part, "%s.re", z);
}

plait_term plait_kernel_text_convert(plait_kernel_text *source, plait_term from, plait_dtype dtype,
                                     bool rounds) {
    const plait_number_type *type = plait_number_type_of(dtype);
    if (rounds && is_short_float(dtype))
        return plait_kernel_text_define(source, dtype, "from_%s(%s)", plait_dtype_name(dtype),
                                        shorten(source, from, dtype).name);
    if (from.dtype != dtype && plait_kind_of(from.dtype) == KIND_COMPLEX)
        from = convert_complex(source, from, dtype);
    if (from.dtype == dtype)
        return from;
    if (type->kind == KIND_COMPLEX)
        return plait_kernel_text_define(source, dtype, "{%s, 0.0}", from.name);
    if (type->kind == KIND_INTEGER && plait_kind_of(from.dtype) == KIND_REAL)
        return clamp_to_integer(source, from, dtype);
    return plait_kernel_text_define(
        source, dtype, "%s(%s)", type->kind == KIND_INTEGER ? type->stored : type->held, from.name);
}

void plait_kernel_text_store(plait_kernel_text *source, plait_term from, plait_dtype dtype,
                             const char *pointer, const char *index) {
    const plait_number_type *type = plait_number_type_of(dtype);
    from = is_short_float(dtype) ? shorten(source, from, dtype)
                                 : plait_kernel_text_convert(source, from, dtype, true);
    const char *pattern = "    $P[$I] = $V;\n";
    if (type->kind == KIND_COMPLEX)
        pattern =
            "    $P[2 * $I] = canonical_nan_$T($V.re), $P[2 * $I + 1] = canonical_nan_$T($V.im);\n";
    else if (plait_kind_of(from.dtype) == KIND_REAL)
        pattern = "    $P[$I] = canonical_nan_$T($V);\n";
    plait_kernel_text_expand(
        &source->text, pattern,
        (const char *[]){"$P", pointer, "$I", index, "$V", from.name, "$T", type->stored, NULL});
}

/* Appends the complete kernel: the preamble for each type that it uses, and then its own text. */
static plait_status complete(const plait_kernel_text *source, plait_text *whole) {
    static const char *const functions[KIND_COUNT] = {[KIND_INTEGER] = integer_source,
                                                      [KIND_REAL] = real_source,
                                                      [KIND_COMPLEX] = complex_source};
    plait_text_append(whole, numbers_source);
    for (plait_dtype dtype = PLAIT_INT32; dtype <= PLAIT_COMPLEX128; dtype++) {
        const plait_number_type *type = plait_number_type_of(dtype);
        const char *name = type->stored, *word = type->part == PLAIT_FLOAT64 ? "long" : "int";
        if (source->dtypes >> dtype & 1)
            plait_kernel_text_expand(whole, functions[type->kind],
                                     type->kind == KIND_INTEGER
                                         ? (const char *[]){"integer", name, NULL}
                                         : (const char *[]){"real", name, "word", word, NULL});
    }
    plait_text_append(whole, plait_text_string(&source->text));
    PLAIT_TRY(plait_text_status(&source->text));
    return plait_text_status(whole);
}

static void release_tape(void *tape) {
    plait_tape_release(tape);
}

static plait_status keep_tape(plait_device *device, plait_digest key, const char *text,
                              void **code) {
    plait_program *program = NULL;
    plait_tape *tape = NULL;
    PLAIT_TRY(plait_program_create(
        &(plait_program_request){
            .source = text, .file_name = "generated", .kernel_name = "run", .subgroup_size = 1},
        &program));
    plait_status status = plait_tape_create(program, device->facts.isa, &tape);
    plait_program_release(program);
    *code = tape;
    return status == PLAIT_OK ? plait_kernel_cache_insert(device, key, code, release_tape) : status;
}

static plait_status keep_kernel(plait_device *device, plait_digest key, const char *text,
                                void **code) {
    plait_constant inexact = {"INEXACT", device->facts.inexact_floats};
    plait_kernel *kernel = NULL;
    PLAIT_TRY(plait_kernel_cache_build(
        device, key, text, "run",
        PLAIT_KERNEL_OPTIONS(.file_name = "generated", .constants = &inexact, .constant_count = 1),
        &kernel));
    *code = kernel;
    return PLAIT_OK;
}

plait_status plait_kernel_text_build(plait_device *device, plait_kernel_writer *write,
                                     const void *key, size_t key_bytes, void **code) {
    plait_digest digest = plait_hash(key, key_bytes);
    *code = plait_kernel_cache_find(device, digest);
    if (*code)
        return PLAIT_OK;
    plait_kernel_text source = {0};
    plait_text whole = {0};
    write(&source, key);
    plait_status status = complete(&source, &whole);
    if (status == PLAIT_OK && plait_device_is_cpu(device))
        status = keep_tape(device, digest, whole.data, code);
    else if (status == PLAIT_OK)
        status = keep_kernel(device, digest, whole.data, code);
    plait_text_release(&source.text);
    plait_text_release(&whole);
    return status;
}
