target_sources(plait-objects PRIVATE
    formula_check.c
    formula_fold.c
    formula_parse.c
    formula_write.c
    map.c
    matmul.c
    matmul_tuning.c
    operations.c
    product.c
    reduce.c
    source.c
    tape.c
    trace.c
    types.c
    view.c)
plait_add_vector_sources(plait-objects
    map_vector.c
    matmul_vector.c
    player_vector.c
    product_vector.c
    reduce_vector.c
    tape_vector.c)

# Compilers turn a choice between floats into vector code only if it cannot trap.
set_source_files_properties(reduce_vector.c tape_vector.c PROPERTIES
    COMPILE_OPTIONS -fno-trapping-math)

# A .plk.in file is part of a kernel, which is completed at run time for the types at hand.
plait_add_kernels(
    complex.plk.in
    map.plk.in
    matmul.plk matmul_wide.plk
    numbers.plk
    product.plk.in
    real.plk.in
    reduce.plk.in
    whole.plk.in)
