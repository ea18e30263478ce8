target_sources(plait-objects PRIVATE
    batched_matmul.c
    formula.c
    formula_check.c
    formula_fold.c
    formula_parse.c
    kernel_text.c
    map.c
    operations.c
    reduce.c
    sgemm.c
    tape.c
    types.c
    view.c)
plait_add_vector_sources(plait-objects
    batched_matmul_vector.c
    interpreter_vector.c
    map_vector.c
    reduce_vector.c
    sgemm_vector.c
    tape_vector.c)

# Compilers turn a choice between floats into vector code only if it cannot trap.
set_source_files_properties(reduce_vector.c tape_vector.c PROPERTIES
    COMPILE_OPTIONS -fno-trapping-math)

# A .plk.in file is part of a kernel, which is completed at run time for the types at hand.
plait_add_kernels(
    batched_matmul.plk.in
    complex.plk.in
    integer.plk.in
    map.plk.in
    numbers.plk
    real.plk.in
    reduce.plk.in
    sgemm.plk
    sgemm_wide.plk)
