/* Emitting CUDA and HIP, which differ only in their subgroup operations. */
#include "lang/print.h"
#include "lang/tree.h"

#include "base/error.h"

static const plk_spellings spellings = {
    [OP_VECTOR] = "make_$T($L)",
    [OP_MIN] = "min($L)",
    [OP_MAX] = "max($L)",
    [OP_FLOAT_TO_BITS] = "__float_as_uint($0)",
    [OP_BITS_TO_FLOAT] = "__uint_as_float($0)",
    [OP_POPCOUNT] = "(uint)__popc($0)",
    [OP_LEADING_ZEROS] = "(uint)__clz((int)$0)",
    [OP_LOCAL_ID] = "(int)threadIdx.$D",
    [OP_GROUP_ID] = "(int)(launch.first_group[$0] + blockIdx.$D)",
    [OP_LOAD2] = "{ $S2 all = *(const $S2 *)&$0; $R = make_$T(($E)all.x, ($E)all.y); }",
    [OP_LOAD4] = ("{ $S4 all = *(const $S4 *)&$0; "
                  "$R = make_$T(($E)all.x, ($E)all.y, ($E)all.z, ($E)all.w); }"),
    [OP_STORE2] = "*($S2 *)&$0 = make_$S2($1.x, $1.y);",
    [OP_STORE4] = "*($S4 *)&$0 = make_$S4($1.x, $1.y, $1.z, $1.w);",
    [OP_ATOMIC_ADD] = "$R = atomicAdd(&$L);",
    [OP_ATOMIC_MIN] = "$R = atomicMin(&$L);",
    [OP_ATOMIC_MAX] = "$R = atomicMax(&$L);",
    [OP_ATOMIC_AND] = "$R = atomicAnd(&$L);",
    [OP_ATOMIC_OR] = "$R = atomicOr(&$L);",
    [OP_ATOMIC_XOR] = "$R = atomicXor(&$L);",
    [OP_ATOMIC_EXCHANGE] = "$R = atomicExch(&$L);",
    [OP_BARRIER] = "__syncthreads();",
};

static const char preamble[] = PLK_UNSIGNED_TYPES "#define INLINE static __device__ inline\n"
                                                  "#define MATH_float(name) name##f\n"
                                                  "#define MATH_double(name) name\n";

/* CUDA has no pragma against contraction: compile with --fmad=false. */
static const char cuda_preamble[] =
    "#define SHUFFLE(value, lane) __shfl_sync(~0u, value, lane)\n"
    "#define SHUFFLE_XOR(value, mask) __shfl_xor_sync(~0u, value, mask)\n"
    "#define ANY(vote) __any_sync(~0u, vote)\n"
    "#if __CUDA_ARCH__ >= 800\n"
    "#define REDUCE(combine, type, value) value = __reduce_##combine##_sync(~0u, value)\n"
    "#else\n" PLK_BUTTERFLY_REDUCE "#endif\n";

static const char hip_preamble[] =
    "#pragma clang fp contract(off)\n"
    "#define SHUFFLE(value, lane) __shfl(value, (int)lane, SUBGROUP_SIZE)\n"
    "#define SHUFFLE_XOR(value, mask) __shfl_xor(value, (int)mask, SUBGROUP_SIZE)\n"
    "#define ANY(vote) __any(vote)\n" PLK_BUTTERFLY_REDUCE;

static void emit(const plait_program *program, const char *vendor_preamble, plait_text *text) {
    plk_printer *printer = &(plk_printer){.program = program, .text = text, .spellings = spellings};
    const int *size = program->signature.group_size;
    plk_print(printer, "%s%s", preamble, vendor_preamble);
    plk_print_definitions(printer);
    plk_print(printer, "extern \"C\" __global__ void __launch_bounds__(%d) ",
              size[0] * size[1] * size[2]);
    /* The pattern declares a pointer: its element type, __restrict if that is safe, and its name.
     */
    plk_print_entry(printer, "$E *$R $N, ", "__shared__ ");
}

plait_status plk_emit_cuda(const plait_program *program, plait_text *text) {
    PLAIT_TRY(plk_require_subgroup_size(program, 32));
    emit(program, cuda_preamble, text);
    return PLAIT_OK;
}

plait_status plk_emit_hip(const plait_program *program, plait_text *text) {
    PLAIT_TRY(plk_require_subgroup_size(program, program->subgroup_size == 64 ? 64 : 32));
    emit(program, hip_preamble, text);
    return PLAIT_OK;
}
