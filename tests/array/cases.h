/* The cases of operations_test.c. They are one program, so that each compiler starts only once. */
#ifndef PLAIT_TESTS_CASES_H
#define PLAIT_TESTS_CASES_H

#include "arrays.h"

#define OPERATION_CASES(X)                                                                         \
    X(functions_are_accurate_and_the_same_everywhere)                                              \
    X(expressions_mean_what_they_do_in_numpy)                                                      \
    X(expressions_broadcast_and_work_in_place)                                                     \
    X(faults_have_a_column)                                                                        \
    X(unfit_operands_are_refused)                                                                  \
    X(memory_that_is_borrowed_twice_still_overlaps)                                                \
    X(every_type_converts_to_every_other)                                                          \
    X(short_floats_round_to_nearest_even)                                                          \
    X(fill_sets_every_value)                                                                       \
    X(transposes_move_any_type)                                                                    \
    X(reductions_are_right_and_the_same_everywhere)                                                \
    X(unfit_reductions_are_refused)                                                                \
    X(products_are_right_and_the_same_everywhere)                                                  \
    X(unfit_products_are_refused)                                                                  \
    X(large_arrays_are_taken_in_parts)

#define DECLARE_CASE(name) void name(void **state);
OPERATION_CASES(DECLARE_CASE)

#endif
