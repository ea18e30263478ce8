/* A checked kernel, as the emitters see it: one list of statements.
 *
 * The front end has already done what the targets would each do differently:
 *
 * - Helpers are inlined, so there is no call, and a pointer is always one of the kernel's own.
 * - Constants are folded, and code that cannot be reached is gone.
 * - Expressions have no side effect, and every conversion is a node.
 * - Arithmetic is on scalars. A vector is only made, copied, loaded, stored and taken apart.
 * - Each variable has its own number, so there are no blocks and nothing is shadowed.
 *
 * Names inside src/lang start with plk_, after the extension of a kernel's file. */
#ifndef PLAIT_LANG_TREE_H
#define PLAIT_LANG_TREE_H

#include "lang/lang.h"

typedef struct plk_type plk_type;
typedef struct plk_field plk_field;
typedef struct plk_variable plk_variable;
typedef struct plk_expression plk_expression;
typedef struct plk_statement plk_statement;

typedef struct plk_position {
    int line, column;
} plk_position;

/* The scalars are in the order of C's usual conversions: the later of two wins. */
typedef enum plk_type_kind {
    TYPE_BOOL,
    TYPE_INT,
    TYPE_UINT,
    TYPE_LONG,
    TYPE_ULONG,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_NARROW, /* 8 or 16 bits in a buffer; only ever converted from or to int */
    TYPE_VECTOR,
    TYPE_STRUCT,
    TYPE_ARRAY,
    TYPE_POINTER,
    TYPE_VOID,
} plk_type_kind;

struct plk_field {
    const char *name;
    const plk_type *type;
    const plk_field *next;
    size_t offset; /* in a struct */
};

/* Types other than arrays and pointers are equal only if their addresses are. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are grouped by meaning */
struct plk_type {
    plk_type_kind kind;
    const char *name; /* as in the source */
    size_t size;
    const plk_type *element; /* of a vector, array or pointer */
    int count;               /* of elements or fields */
    plait_dtype dtype;       /* of what a buffer can hold */
    const plk_field *fields; /* of a struct or vector */
    const plk_type *next;    /* the struct that is declared after this one */
    bool wide;               /* a struct that holds a wide type */
};

extern const plk_type plk_bool, plk_int, plk_uint, plk_long, plk_ulong, plk_float, plk_double,
    plk_void;

/* Whether it is, or holds, a scalar of 64 bits. Such a type is aligned to 8 bytes. */
bool plk_is_wide(const plk_type *type);
bool plk_is_real(const plk_type *type);
const plk_type *plk_vector_type(const plk_type *element, int count);

typedef enum plk_storage {
    STORAGE_PRIVATE,
    STORAGE_SHARED,
    STORAGE_LAUNCH, /* a value in the launch block; never assigned */
    STORAGE_BUFFER, /* a pointer */
} plk_storage;

struct plk_variable {
    const char *name;
    int number;
    const plk_type *type;
    plk_storage storage;
    bool written;          /* after its declaration; for a pointer, what it points to */
    bool atomic;           /* some part of it takes an atomic operation */
    bool varying;          /* may differ between the items of a group */
    bool kept;             /* private, and live across a barrier or subgroup operation */
    int region;            /* how many of those come before its declaration */
    int uses, vector_uses; /* in the kernel: all of them, and those by load4 and store4 */
    plk_variable *next;    /* among the parameters, or among the shared variables */
};

typedef union plk_value {
    uint32_t bits; /* a bool is 0 or 1 */
    int32_t integer;
    float real; /* may be infinite or NaN */
    uint64_t wide_bits;
    double wide_real;
} plk_value;

/* Unless it says otherwise, the operands of an operation are scalars of one type. */
typedef enum plk_operation {
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE, /* an integer divisor counts as 1 if it is 0, or if the result would overflow */
    OP_REMAINDER,
    OP_NEGATE,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_NOT,
    OP_SHIFT_LEFT, /* the count is a uint below the number of bits */
    OP_SHIFT_RIGHT,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_AND, /* of bools; the second is evaluated only if it matters */
    OP_OR,
    OP_NOT,
    OP_SELECT,  /* a bool and two scalars, of which only one is evaluated */
    OP_CONVERT, /* to the expression's type, which is never bool */
    OP_VECTOR,  /* from each of its lanes */
    OP_FMA,
    OP_MIN,
    OP_MAX,
    OP_ABS, /* of a float or a double */
    OP_FLOAT_TO_BITS,
    OP_BITS_TO_FLOAT,
    OP_POPCOUNT, /* these four take or give the bits as a uint, or a double's as a ulong */
    OP_LEADING_ZEROS,
    OP_FLOOR,
    OP_CEIL,
    OP_RINT,
    OP_TRUNC,
    OP_SQRT,
    OP_EXP,
    OP_LOG,
    OP_SIN,
    OP_COS,
    OP_TANH,
    OP_POW,
    OP_LOCAL_ID, /* these three take a constant dimension and give an int */
    OP_GROUP_ID,
    OP_GROUP_COUNT,

    /* The rest appear only as the value of a STATEMENT_EFFECT. Loads, stores and atomics take an
     * EXPRESSION_INDEX first; any second operand is a variable or a constant. */
    OP_LOAD2, /* narrow values come as, and are taken from, a vector of int */
    OP_LOAD4,
    OP_STORE2,
    OP_STORE4,
    OP_ATOMIC_ADD,
    OP_ATOMIC_MIN,
    OP_ATOMIC_MAX,
    OP_ATOMIC_AND,
    OP_ATOMIC_OR,
    OP_ATOMIC_XOR,
    OP_ATOMIC_EXCHANGE,
    OP_BARRIER,
    OP_SUBGROUP_ADD, /* of uints; no subgroup operation appears when subgroups have one item */
    OP_SUBGROUP_MIN,
    OP_SUBGROUP_MAX,
    OP_SUBGROUP_SHUFFLE, /* of uints, the second below the subgroup's size */
    OP_SUBGROUP_SHUFFLE_XOR,
    OP_SUBGROUP_ANY,
    OP_COUNT
} plk_operation;

typedef enum plk_expression_kind {
    EXPRESSION_CONSTANT,  /* `value`, a scalar or a narrow integer */
    EXPRESSION_VARIABLE,  /* `variable` */
    EXPRESSION_INDEX,     /* an array or a pointer variable, and an int */
    EXPRESSION_MEMBER,    /* `field` of a struct or vector that lies in a variable */
    EXPRESSION_OPERATION, /* `operation` */
} plk_expression_kind;

/* A node may have more than one parent. */
struct plk_expression {
    plk_expression_kind kind;
    plk_operation operation;
    const plk_type *type;
    plk_value value;
    plk_variable *variable; /* also the one in which an element or a member lies */
    const plk_field *field;
    plk_expression *operands[4];
    int count; /* of operands */
    int height;
    bool assignable;
    bool bounded; /* int arithmetic that the language lets a target assume does not wrap */
};

typedef struct plk_list {
    plk_statement *first, *last;
} plk_list;

typedef enum plk_statement_kind {
    STATEMENT_DECLARE, /* the variable `target`, which starts as `value`, `zeroed` or undefined */
    STATEMENT_ASSIGN,  /* `value` to `target`; neither is an array */
    STATEMENT_EFFECT,  /* `value`, with any result assigned to the variable `target` */
    STATEMENT_IF,      /* `value`: `body`, else `other` */
    STATEMENT_LOOP,    /* while `value`: `body`, then `other`, which holds only assignments */
    STATEMENT_BREAK,
    STATEMENT_CONTINUE, /* goes to the loop's `other` */
    STATEMENT_RETURN,
} plk_statement_kind;

struct plk_statement {
    plk_statement_kind kind;
    plk_position position;
    plk_expression *target, *value;
    plk_list body, other;
    bool zeroed;
    bool unroll;    /* a loop that asks for it */
    bool divergent; /* a loop that the items of a group may leave at different times */
    plk_statement *next;
};

struct plait_program {
    plait_signature signature;
    int subgroup_size;
    const plk_type *structs;  /* each after those that it contains */
    plk_variable *parameters; /* in the signature's order */
    plk_variable *shared;
    plk_list body;
    bool uses[OP_COUNT];
    bool uses_subgroups, uses_long, uses_double;
    struct plk_chunk *memory;
};

/* One emitter for each dialect. The caller checks the text for a failed allocation. */
typedef plait_status plk_emitter(const plait_program *program, plait_text *text);

plk_emitter plk_emit_c, plk_emit_cuda, plk_emit_hip, plk_emit_opencl, plk_emit_opencl_nvidia,
    plk_emit_wgsl;

#endif
