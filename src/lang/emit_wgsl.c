/* Emitting WGSL, as wgpu takes it: the module around a kernel's body. */
#include "lang/print_wgsl.h"
#include "lang/tree.h"
#include "lang/wgsl.h"

#include "base/error.h"

#include <stdio.h>

/* Vulkan leaves the remainder of a negative number undefined, and wgpu passes `%` on as it is. */
static const char remainders[] =
    "fn remainder_i32(a: i32, b: i32) -> i32 { return select(a - a / b * b, 0i, b == 0i); }\n"
    "fn remainder_u32(a: u32, b: u32) -> u32 { return a % b; }\n";

/* WGSL leaves open what these give for a NaN, and a power of anything but a positive number. */
static const char float_functions[] =
    "fn min_f32(a: f32, b: f32) -> f32 { return select(b, select(a, min(a, b), b == b), a == a); "
    "}\n"
    "fn max_f32(a: f32, b: f32) -> f32 { return select(b, select(a, max(a, b), b == b), a == a); "
    "}\n"
    "fn pow_f32(a: f32, b: f32) -> f32 {\n"
    "    let size = bitcast<u32>(select(pow(abs(a), b), 1f, b == 0f || abs(a) == 1f));\n"
    "    let odd = trunc(b) == b && trunc(b * 0.5f) != b * 0.5f;\n"
    "    let sign = select(0u, bitcast<u32>(a) & 0x80000000u, odd);\n"
    "    return bitcast<f32>(size | sign | select(0u, 0x7FC00000u, a < 0f && !(trunc(b) == b)));\n"
    "}\n";

/* Constants that the device's compiler cannot fold. `zero` is 0 because no launch has 2^31 groups,
 * which only the runtime knows. */
static const char hidden_constants[] = "    let zero = launch.group_count[0] >> 31u;\n"
                                       "    let one = bitcast<f32>(0x3F800000u ^ zero);\n"
                                       "    let minus_zero = bitcast<f32>(0x80000000u ^ zero);";

static void print_structs(const plait_program *program, bool atomic, plait_text *text) {
    for (const plk_type *type = program->structs; type; type = type->next) {
        plk_wgsl(text, atomic ? "struct %A {\n" : "struct %T {\n", type);
        for (const plk_field *field = type->fields; field; field = field->next)
            plk_wgsl(text, atomic ? "    f_%s: %A,\n" : "    f_%s: %T,\n", field->name,
                     field->type);
        plk_wgsl(text, "}\n");
    }
}

static void print_launch_block(const plait_program *program, plait_text *text) {
    plk_wgsl(text, "struct block {\n"
                   "    first_group: array<u32, 3>,\n"
                   "    group_count: array<u32, 3>,\n");
    for (const plk_variable *value = program->parameters; value; value = value->next)
        plk_wgsl(text,
                 value->storage == STORAGE_BUFFER ? "    %V: array<u32, 2>,\n" : "    %V: %T,\n",
                 value, value->type);
    plk_wgsl(text, "}\n@group(0) @binding(0) var<storage, read> launch: block;\n");
}

static void print_shared(const plait_program *program, plait_text *text) {
    bool atomic = false;
    for (const plk_variable *shared = program->shared; shared; shared = shared->next) {
        plk_wgsl(text, "var<workgroup> %V: ", shared);
        plk_wgsl(text,
                 shared->atomic                     ? "%A;\n"
                 : plk_wgsl_is_vector_array(shared) ? "%F;\n"
                                                    : "%T;\n",
                 shared->type);
        atomic |= shared->atomic;
    }
    if (atomic)
        print_structs(program, true, text);
}

/* A pointer parameter, which the body reaches only through functions. */
typedef struct buffer {
    const plk_variable *pointer;
    const plk_type *element; /* a vector, if only load4 and store4 use it */
    int extra_windows, window_words;
    bool narrow, atomic;
} buffer;

/* Finishes a function of `index`. In `action`, `word` points to the word that holds the element,
 * which takes `bits` bits from bit `shift`. */
static void print_access(const buffer *self, const char *action, plait_text *text) {
    int bits = 8 * (int)self->element->size, lanes = bits > 32 ? bits / 32 : 1;
    plk_wgsl(text, " {\n    let at = launch.%V[0] + u32(index);\n", self->pointer);
    if (self->narrow)
        plk_wgsl(text, "    let bits = %du;\n    let shift = (at * bits) & 31u;\n", bits);
    plk_wgsl(text, "    let place = at / %du;\n", self->narrow ? 32 / bits : lanes);
    for (int window = self->extra_windows; window >= 0; window--) {
        uint32_t start = (uint32_t)window * (uint32_t)(self->window_words / lanes);
        plait_text_append(text, window < self->extra_windows ? "    else " : "    ");
        if (window > 0)
            plait_text_format(text, "if place >= %uu ", start);
        plk_wgsl(text, "{ let word = &%V_%d", self->pointer, window);
        plait_text_format(text, "[place - %uu]; %s }\n", start, action);
    }
    plk_wgsl(text, "}\n");
}

static const char *load_action(const buffer *self) {
    static const char *const actions[][2] = {
        {"return *word;", "return atomicLoad(word);"},
        {"return i32(extractBits(*word, shift, bits));",
         "return i32(extractBits(atomicLoad(word), shift, bits));"},
        {"return extractBits(i32(*word), shift, bits);",
         "return extractBits(i32(atomicLoad(word)), shift, bits);"},
    };
    int row = self->narrow ? 1 + plait_dtype_is_signed(self->element->dtype) : 0;
    return actions[row][self->atomic];
}

/* A narrow value is stored atomically, since other items may be writing the rest of its word. */
static const char *store_action(const buffer *self) {
    if (self->narrow)
        return "atomicAnd(word, insertBits(~0u, 0u, shift, bits)); "
               "atomicOr(word, insertBits(0u, u32(value), shift, bits));";
    return self->atomic ? "atomicStore(word, value);" : "*word = value;";
}

/* Prints the WGSL functions through which the body reaches a buffer: a load, a store if it is
 * written, and, if it is used atomically, each atomic operation that the kernel uses. */
static void print_functions(const plait_program *program, const buffer *self, plait_text *text) {
    plk_wgsl(text, "fn load_%V(index: i32) -> %T", self->pointer, self->element);
    print_access(self, load_action(self), text);
    if (self->pointer->written) {
        plk_wgsl(text, "fn store_%V(index: i32, value: %T)", self->pointer, self->element);
        print_access(self, store_action(self), text);
    }
    for (plk_operation operation = OP_ATOMIC_ADD; operation < OP_BARRIER; operation++) {
        if (!self->pointer->atomic || !program->uses[operation])
            continue;
        const char *name = plk_wgsl_atomic(operation);
        char action[64];
        snprintf(action, sizeof action, "return %s(word, value);", name);
        plk_wgsl(text, "fn %s_%V(index: i32, value: %T) -> %T", name, self->pointer, self->element,
                 self->element);
        print_access(self, action, text);
    }
}

/* Declares a storage binding for each window of each pointer, from binding 1 on, and prints its
 * access functions. WGSL has no 8- or 16-bit integers, so those buffers are arrays of u32, atomic
 * if they are written. */
static void print_buffers(const plait_program *program, const plait_wgsl_windows *windows,
                          plait_text *text) {
    int binding = 1, place = 0;
    for (const plk_variable *pointer = program->parameters; pointer; pointer = pointer->next) {
        if (pointer->storage != STORAGE_BUFFER)
            continue;
        const plk_type *element = pointer->type->element;
        if (plk_wgsl_is_vector_array(pointer))
            element = plk_vector_type(element, 4);
        bool narrow = element->kind == TYPE_NARROW;
        buffer self = {.pointer = pointer,
                       .element = element,
                       .extra_windows = (int)windows->extra[place++],
                       .window_words = (int)(windows->bytes / 4),
                       .narrow = narrow,
                       .atomic = narrow ? pointer->written : pointer->atomic};
        for (int window = 0; window <= self.extra_windows; window++) {
            plk_wgsl(text, "@group(0) @binding(%d) var<storage, read_write> %V_%d: ", binding++,
                     pointer, window);
            plk_wgsl(text, self.atomic ? "array<%A>;\n" : "array<%T>;\n",
                     narrow ? &plk_uint : element);
        }
        print_functions(program, &self, text);
    }
}

plait_status plait_program_emit_wgsl(const plait_program *program,
                                     const plait_wgsl_windows *windows, plait_text *text) {
    if (program->uses_long || program->uses_double)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "WebGPU cannot compute in %s",
                          program->uses_double ? "double" : "64-bit integers");
    const int *size = program->signature.group_size;
    plait_text_append(text, remainders);
    plait_text_append(text, float_functions);
    print_structs(program, false, text);
    print_launch_block(program, text);
    print_shared(program, text);
    print_buffers(program, windows, text);
    plk_wgsl(text,
             "@compute @workgroup_size(%d, %d, %d)\n"
             "fn " PLAIT_ENTRY_NAME "(@builtin(local_invocation_id) local_id: vec3<u32>,\n"
             "               @builtin(workgroup_id) group_id: vec3<u32>) {\n%s",
             size[0], size[1], size[2], hidden_constants);
    plk_wgsl_body(program, text);
    plk_wgsl(text, "\n}\n");
    return plait_text_status(text);
}

plait_status plk_emit_wgsl(const plait_program *program, plait_text *text) {
    return plait_program_emit_wgsl(program, &(plait_wgsl_windows){0}, text);
}
