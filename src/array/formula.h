/* Elementwise expressions: parsing, constant folding, type checking, and writing kernel
 * statements. */
#ifndef PLAIT_ARRAY_FORMULA_H
#define PLAIT_ARRAY_FORMULA_H

#include "array/kernel_text.h"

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

    /* The kernel text for each kind of type, from KIND_BOOL on, with $0 to $2 for the operands and
     * $T for their type. NULL for a kind that the function does not take. */
    const char *patterns[KIND_COUNT - KIND_BOOL];
} plait_function;

/* Ends with a row that has no name. */
extern const plait_function plait_functions[];

enum {
    NODE_ARRAY,    /* `detail` is its place among the arrays */
    NODE_NUMBER,   /* its value is in the formula's `notes` */
    NODE_CAST,     /* converts to `dtype` */
    NODE_FUNCTION, /* `detail` is its row in plait_functions */
    NODE_POWER,    /* raises to the exponent `detail`, by multiplying */
    NODE_WHERE,
};

/* A node of the expression tree. The nodes alone determine the kernel, so they are its cache key.
 * Each comes after its operands, and the last is the result. */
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
        plait_kind weak;      /* the kind of a node made of numbers alone; else KIND_NONE */
        plait_operand number; /* of a NODE_NUMBER; a literal has no name */
    } notes[PLAIT_FORMULA_MOST_NODES];

    int array_count;
    const plait_operand *arrays[PLAIT_FORMULA_MOST_ARRAYS];

    /* The bytes of the kernel's struct `Numbers`, which has a field for each NODE_NUMBER. */
    size_t number_bytes;
    _Alignas(double) unsigned char numbers[PLAIT_FORMULA_NUMBER_BYTES];
} plait_formula;

/* Parses `text`. The formula points into `operands`, whose arrays are not inspected yet. */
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

/* Appends the declaration of the struct `Numbers`. */
void plait_formula_write_numbers(plait_kernel_text *source, const plait_node *nodes, int count);

/* Appends statements that compute the result from `numbers` and `values.x0`, `values.x1` and so
 * on. */
plait_term plait_formula_write(plait_kernel_text *source, const plait_node *nodes, int count);

#endif
