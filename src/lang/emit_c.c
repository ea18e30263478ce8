/* Emitting C for GCC and Clang: one function that runs one whole group.
 *
 * The kernel becomes a coroutine, `resume`, which takes one item from a given barrier to its next
 * and returns that one's number. Variables that are live across a barrier lie in `state`. Inlining
 * `resume` with each number in turn leaves one plain loop over the items for each region of code
 * between barriers, however the barriers are nested.
 *
 * Subgroups of any size are emulated in the same way. Their operations are stops with negative
 * numbers, and the team of items that moves in step is then a subgroup instead of the group. */
#include "lang/print.h"
#include "lang/tree.h"

#include "base/integer.h"

/* Beyond this many barriers, the rest share one loop, to keep the compiler's work in bounds. */
enum {
    MAX_OWN_LOOPS = 16
};

#define OFFER "state->offered[LANE] = (uint)$0; STOP(-$P); "

static const plk_spellings spellings = {
    [OP_VECTOR] = "(($T){$L})",
    [OP_FLOAT_TO_BITS] = "((word){.real = $0}).bits",
    [OP_BITS_TO_FLOAT] = "((word){.bits = $0}).real",
    [OP_POPCOUNT] = "(uint)__builtin_popcount($0)",
    [OP_LEADING_ZEROS] = "leading_zeros($0)",
    [OP_LOCAL_ID] = "$D",
    [OP_GROUP_ID] = "(int)(launch.first_group[$0] + group[$0])",
    [OP_LOAD2] = "{ const $E *at = &$0; $R = ($T){at[0], at[1]}; }",
    [OP_LOAD4] = "{ const $E *at = &$0; $R = ($T){at[0], at[1], at[2], at[3]}; }",
    [OP_STORE2] = "{ $E *at = &$0; at[0] = $1.x, at[1] = $1.y; }",
    [OP_STORE4] = "{ $E *at = &$0; at[0] = $1.x, at[1] = $1.y, at[2] = $1.z, at[3] = $1.w; }",
    [OP_ATOMIC_ADD] = "UPDATE_$A($T, &$0, $R, (uint)$R + (uint)$1)",
    [OP_ATOMIC_MIN] = "UPDATE_$A($T, &$0, $R, min_$T($R, $1))",
    [OP_ATOMIC_MAX] = "UPDATE_$A($T, &$0, $R, max_$T($R, $1))",
    [OP_ATOMIC_AND] = "UPDATE_$A($T, &$0, $R, $R & $1)",
    [OP_ATOMIC_OR] = "UPDATE_$A($T, &$0, $R, $R | $1)",
    [OP_ATOMIC_XOR] = "UPDATE_$A($T, &$0, $R, $R ^ $1)",
    [OP_ATOMIC_EXCHANGE] = "UPDATE_$A($T, &$0, $R, $1)",
    [OP_BARRIER] = "STOP($P);",
    [OP_SUBGROUP_ADD] = OFFER "REDUCE(add, $R)",
    [OP_SUBGROUP_MIN] = OFFER "REDUCE(min_$T, $R)",
    [OP_SUBGROUP_MAX] = OFFER "REDUCE(max_$T, $R)",
    [OP_SUBGROUP_SHUFFLE] = OFFER "$R = state->taken[$1];",
    [OP_SUBGROUP_SHUFFLE_XOR] = OFFER "$R = state->taken[LANE ^ $1];",
    [OP_SUBGROUP_ANY] = OFFER "REDUCE(max_uint, $R)",
};

static const char preamble[] = PLK_UNSIGNED_TYPES
    "typedef _Bool bool;\n"
    "typedef __SIZE_TYPE__ size_t;\n"
    "typedef union { uint bits; float real; } word;\n"
    "#define INLINE static inline __attribute__((always_inline))\n"
    "#define MATH_float(name) __builtin_##name##f\n"
    "#define MATH_double(name) __builtin_##name\n"
    "#define DEFINE(type) \\\n"
    "    typedef struct { type x, y; } type##2; \\\n"
    "    typedef struct { type x, y, z, w; } type##4; \\\n"
    "    INLINE type min_##type(type a, type b) { return a < b || b != b ? a : b; } \\\n"
    "    INLINE type max_##type(type a, type b) { return a > b || b != b ? a : b; }\n"
    "DEFINE(int) DEFINE(uint) DEFINE(float)\n"
    "INLINE uint leading_zeros(uint a) { return a ? __builtin_clz(a) : 32; }\n"
    "INLINE uint add(uint a, uint b) { return a + b; }\n"
    "#define UPDATE_local(type, place, old, new) { type *at = place; old = *at; *at = new; }\n"
    "#define UPDATE_global(type, place, old, new) { \\\n"
    "    type *at = place; \\\n"
    "    old = __atomic_load_n(at, __ATOMIC_RELAXED); \\\n"
    "    while (!__atomic_compare_exchange_n(at, &old, new, 1, __ATOMIC_RELAXED, \\\n"
    "                                        __ATOMIC_RELAXED)) {} }\n"
    "#define LANE (item % SUBGROUP_SIZE)\n"
    "#define REDUCE(combine, result) \\\n"
    "    result = state->taken[0]; \\\n"
    "    for (int lane = 1; lane < SUBGROUP_SIZE; lane++) \\\n"
    "        result = combine(result, state->taken[lane]);\n"
    "#define STOP(number) return number; case number:\n"
    "#define FINISHED 0x7FFFFFFF\n";

static const char run_team_start[] =
    "#define RUN_ITEMS(from) \\\n"
    "    for (int z = 0; z < SIZE_Z; z++) \\\n"
    "        for (int y = 0; y < SIZE_Y; y++) \\\n"
    "            for (int x = 0; x < SIZE_X; x++) { \\\n"
    "                int item = (z * SIZE_Y + y) * SIZE_X + x; \\\n"
    "                if (TEAMS == 1 || item / SUBGROUP_SIZE == team) \\\n"
    "                    next = resume(ARGUMENTS, item, x, y, z, from); \\\n"
    "            }\n"
    "static __attribute__((noinline)) int run_team(PARAMETERS(__restrict), int team, int from) {\n"
    "    int next = FINISHED;\n"
    "    switch (from) {\n";

static const char entry_start[] =
    "const size_t " PLAIT_SCRATCH_NAME " = sizeof(struct state);\n"
    "void " PLAIT_ENTRY_NAME
    "(void *const *bases, const void *words, const uint *group, void *scratch) {\n"
    "    const struct block *block = words;\n"
    "    struct state *state = scratch;\n";

static const char entry_end[] =
    "    int stops[TEAMS] = {0};\n"
    "    for (int running = TEAMS; running > 0;)\n"
    "        for (int team = 0; team < TEAMS; team++) {\n"
    "            if (stops[team] == FINISHED)\n"
    "                continue;\n"
    "            while ((stops[team] = run_team(ARGUMENTS, team, stops[team])) < 0)\n"
    "                __builtin_memcpy(state->taken, state->offered, sizeof state->taken);\n"
    "            running -= stops[team] == FINISHED;\n"
    "        }\n"
    "}\n";

static void print_kept(plk_printer *printer, const plk_list *list) {
    for (const plk_statement *statement = list->first; statement; statement = statement->next) {
        if (statement->kind == STATEMENT_DECLARE && statement->target->variable->kept) {
            plk_print(printer, "    ");
            plk_print_declarator(printer, statement->target->variable, "[ITEMS]");
            plk_print(printer, ";\n");
        }
        print_kept(printer, &statement->body);
        print_kept(printer, &statement->other);
    }
}

static void print_state(plk_printer *printer) {
    const plait_program *program = printer->program;
    const int *size = program->signature.group_size;
    plk_print(printer,
              "enum { SIZE_X = %d, SIZE_Y = %d, SIZE_Z = %d, ITEMS = SIZE_X * SIZE_Y * SIZE_Z, "
              "TEAMS = %s };\n"
              "struct state {\n"
              "    uint offered[SUBGROUP_SIZE], taken[SUBGROUP_SIZE];\n",
              size[0], size[1], size[2], program->uses_subgroups ? "ITEMS / SUBGROUP_SIZE" : "1");
    plk_print_shared(printer, "");
    print_kept(printer, &program->body);
    plk_print(printer, "};\n");
}

/* Prints the kernel's body as the coroutine `resume`: one switch on `from`, in which each STOP adds
 * a case. The macros PARAMETERS and ARGUMENTS are also used by the functions printed after it. */
static void print_resume(plk_printer *printer) {
    plk_print(printer, "#define PARAMETERS(only) ");
    plk_print_pointers(printer, "$E *only $N, ");
    plk_print(printer, "\\\n    const struct block *only block, const uint *only group, "
                       "struct state *only state\n"
                       "#define ARGUMENTS ");
    plk_print_pointers(printer, "$N, ");
    plk_print(printer,
              "block, group, state\n"
              "#define launch (*block)\n"
              "INLINE int resume(PARAMETERS(), int item, int x, int y, int z, int from) {\n"
              "    switch (from) { case 0:;\n");
    plk_print_body(printer);
    plk_print(printer, "    }\n    return FINISHED;\n}\n");
}

static void print_run_team(plk_printer *printer) {
    int stops = printer->last_number;
    int own = printer->program->uses_subgroups ? 0 : (int)plait_min(stops, MAX_OWN_LOOPS);
    plk_print(printer, "%s", run_team_start);
    for (int stop = 0; stop <= own; stop++)
        plk_print(printer, "    case %d: RUN_ITEMS(%d) break;\n", stop, stop);
    if (own < stops)
        plk_print(printer, "    default: RUN_ITEMS(from)\n");
    plk_print(printer, "    }\n    return next;\n}\n");
}

plait_status plk_emit_c(const plait_program *program, plait_text *text) {
    plk_printer *printer =
        &(plk_printer){.program = program, .text = text, .spellings = spellings, .resumable = true};
    plk_print(printer, "%s", preamble);
    plk_print_definitions(printer);
    print_state(printer);
    print_resume(printer);
    print_run_team(printer);
    plk_print(printer, "%s", entry_start);
    plk_print_pointers(printer, "    $E *$N = ($E *)bases[$I] + $F;\n");
    plk_print(printer, "%s", entry_end);
    return PLAIT_OK;
}
