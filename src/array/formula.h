/* An expression, from its text to the statements that compute it. */
#ifndef PLAIT_ARRAY_FORMULA_H
#define PLAIT_ARRAY_FORMULA_H

#include "array/source.h"

#include <plait/operations.h>

enum {
    PLAIT_FORMULA_MOST_NODES = 200,
    PLAIT_FORMULA_MOST_ARRAYS = 7,
    PLAIT_FORMULA_NUMBER_BYTES = 512,
};

typedef struct plait_function {
    const char *name;
    int arity;
    int precedence; /* of a binary operator; 0 for anything else */
    enum {
        GIVES_SAME,
        GIVES_BOOL,
        GIVES_PART
    } gives;

    /* How it is written for each kind, from KIND_BOOL on, with $0 to $2 for the operands and $T for
     * their type. NULL for a kind that it does not take. */
    const char *patterns[KIND_COUNT - KIND_BOOL];
} plait_function;

/* Ends with a row that has no name. */
extern const plait_function plait_functions[];

enum {
    NODE_ARRAY,    /* `detail` is its place among the arrays */
    NODE_NUMBER,   /* whose value is not part of the node */
    NODE_CAST,     /* to `dtype` */
    NODE_FUNCTION, /* `detail` is its row in plait_functions */
    NODE_POWER,    /* to the exponent `detail`, by multiplying */
    NODE_WHERE,
};

/* All that a kernel depends on. Each node comes after its operands, and the last is the result. */
typedef struct plait_node {
    uint8_t form, detail;
    uint8_t operands[3];
    uint8_t dtype;
    uint8_t work; /* the type that its operands are converted to */
} plait_node;

typedef struct plait_formula {
    int count;
    plait_node nodes[PLAIT_FORMULA_MOST_NODES];
    struct {
        int column;
        plait_kind loose;     /* for a node that is made of numbers alone, their kind */
        plait_operand number; /* with no name, if it is a literal */
    } notes[PLAIT_FORMULA_MOST_NODES];

    int array_count;
    const plait_operand *arrays[PLAIT_FORMULA_MOST_ARRAYS];

    /* The struct `Numbers`, which has a field for each node that is one. */
    size_t number_bytes;
    _Alignas(double) unsigned char numbers[PLAIT_FORMULA_NUMBER_BYTES];
} plait_formula;

/* The formula points into `operands`, whose arrays are not looked at. */
plait_status plait_formula_parse(plait_formula *formula, const char *text,
                                 const plait_operand *operands, size_t operand_count);

/* Applies an operator to the numbers `a` and `b`, which is NULL for a unary one, and leaves the
 * result in `a`. It folds no comparison, and no power whose exponent is not an integer. */
plait_status plait_formula_fold(const plait_function *function, int column, plait_operand *a,
                                const plait_operand *b, bool *folded);

/* Gives every node its type, and packs the numbers. `dtypes` has those of the arrays. `out` is the
 * type that the result is for, or PLAIT_DTYPE_NONE. */
plait_status plait_formula_check(plait_formula *formula, const plait_dtype *dtypes,
                                 plait_dtype out);

int plait_node_arity(const plait_node *node);

/* Fails with PLAIT_ERROR_ARGUMENT and "column N: ". */
plait_status plait_formula_reject(int column, const char *format, ...) PLAIT_PRINTF(2, 3);

/* Declares the struct `Numbers`. */
void plait_formula_write_numbers(plait_source *source, const plait_node *nodes, int count);

/* Computes the result from `numbers` and from `values.x0`, `values.x1` and so on. */
plait_term plait_formula_write(plait_source *source, const plait_node *nodes, int count);

#endif
