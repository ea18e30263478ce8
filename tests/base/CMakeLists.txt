plait_add_test(cache)
plait_add_test(composite)
plait_add_test(elementary)
plait_add_test(library)
plait_add_test(machine)
plait_add_test(pool)
plait_add_test(scalar)
plait_add_test(isolate)

file(CONFIGURE OUTPUT pointer.c CONTENT "#include <plait/scalar.h>\nint x = PLAIT_DTYPE_OF((int *)0);\n")
add_test(NAME base.scalar.pointer
    COMMAND "${CMAKE_C_COMPILER}" -fsyntax-only "-I${PROJECT_SOURCE_DIR}/include" pointer.c)
set_tests_properties(base.scalar.pointer PROPERTIES
    PASS_REGULAR_EXPRESSION "int \\*[^ ]* (is )?not compatible with any")
