/* Emitting OpenCL C 1.2. It has no subgroups, but NVIDIA's compiler takes inline PTX for them. */
#include "lang/print.h"
#include "lang/tree.h"

#include "base/error.h"

static const plk_spellings spellings = {
    [OP_VECTOR] = "($T)($L)",
    [OP_FLOAT_TO_BITS] = "as_uint($0)",
    [OP_BITS_TO_FLOAT] = "as_float($0)",
    [OP_POPCOUNT] = "popcount($0)",
    [OP_LEADING_ZEROS] = "clz($0)",
    [OP_LOCAL_ID] = "(int)get_local_id($0)",
    [OP_GROUP_ID] = "(int)(launch.first_group[$0] + get_group_id($0))",
    [OP_LOAD2] = "$R = convert_$T(*(const __$A $S2 *)&$0);",
    [OP_LOAD4] = "$R = convert_$T(*(const __$A $S4 *)&$0);",
    [OP_STORE2] = "*(__$A $S2 *)&$0 = convert_$S2($1);",
    [OP_STORE4] = "*(__$A $S4 *)&$0 = convert_$S4($1);",
    [OP_ATOMIC_ADD] = "$R = atomic_add(&$L);",
    [OP_ATOMIC_MIN] = "$R = atomic_min(&$L);",
    [OP_ATOMIC_MAX] = "$R = atomic_max(&$L);",
    [OP_ATOMIC_AND] = "$R = atomic_and(&$L);",
    [OP_ATOMIC_OR] = "$R = atomic_or(&$L);",
    [OP_ATOMIC_XOR] = "$R = atomic_xor(&$L);",
    [OP_ATOMIC_EXCHANGE] = "$R = atomic_xchg(&$L);",
    [OP_BARRIER] = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
};

/* Warnings are turned off, since some drivers write them to the program's standard error. */
static const char preamble[] = "#pragma OPENCL FP_CONTRACT OFF\n"
                               "#pragma clang diagnostic ignored \"-Weverything\"\n"
                               "#define INLINE static inline\n"
                               "#define MATH_float(name) name\n"
                               "#define MATH_double(name) name\n"
                               "#define min_int min\n"
                               "#define max_int max\n"
                               "#define min_uint min\n"
                               "#define max_uint max\n"
                               "#define min_float fmin\n"
                               "#define max_float fmax\n";

static const char doubles[] = "#ifndef cl_khr_fp64\n"
                              "#error this device cannot compute in double\n"
                              "#endif\n"
                              "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";

/* Macros rather than functions, so that the compiler sees each exchange where it stands. */
static const char nvidia_subgroups[] =
    "#define PTX(code, a, b) ({ \\\n"
    "    uint answer; \\\n"
    "    __asm__ volatile(code : \"=r\"(answer) : \"r\"((uint)(a)), \"r\"((uint)(b))); \\\n"
    "    answer; })\n"
    "#define SHUFFLE(value, lane) PTX(\"shfl.sync.idx.b32 %0, %1, %2, 31, -1;\", value, lane)\n"
    "#define SHUFFLE_XOR(value, mask) \\\n"
    "    PTX(\"shfl.sync.bfly.b32 %0, %1, %2, 31, -1;\", value, mask)\n"
    "#define ANY(vote) PTX(\"{ .reg .pred p; setp.ne.u32 p, %1, %2; \" \\\n"
    "    \"vote.sync.ballot.b32 %0, p, -1; }\", vote, 0)\n" PLK_BUTTERFLY_REDUCE;

static void emit(const plait_program *program, const char *subgroups, plait_text *text) {
    plk_printer *printer = &(plk_printer){.program = program, .text = text, .spellings = spellings};
    const int *size = program->signature.group_size;
    plk_print(printer, "%s%s%s", preamble, program->uses_double ? doubles : "", subgroups);
    plk_print_definitions(printer);
    plk_print(printer, "__kernel __attribute__((reqd_work_group_size(%d, %d, %d))) void ", size[0],
              size[1], size[2]);
    plk_print_entry(printer, "__global $E *$R $N, ", "__local ");
}

plait_status plk_emit_opencl(const plait_program *program, plait_text *text) {
    PLAIT_TRY(plk_require_subgroup_size(program, 1));
    emit(program, "", text);
    return PLAIT_OK;
}

plait_status plk_emit_opencl_nvidia(const plait_program *program, plait_text *text) {
    PLAIT_TRY(plk_require_subgroup_size(program, 32));
    emit(program, nvidia_subgroups, text);
    return PLAIT_OK;
}
