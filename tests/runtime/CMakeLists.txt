plait_add_device_test(stream)
plait_add_device_test(kernel)
plait_add_test(device)
plait_add_test(tuner)
plait_add_device_test(pool)
plait_add_device_test(target ALSO_ON cuda-mock)
plait_add_device_test(cuda ALSO_ON cuda-mock hip-mock)
plait_add_device_test(array)
target_link_options(runtime_array_test PRIVATE "LINKER:--wrap=plait_allocate")
plait_add_device_test(dlpack)
plait_add_device_test(memory ALSO_ON cuda-mock lavapipe)
plait_add_device_test(order ALSO_ON cuda-mock lavapipe)

file(CONFIGURE OUTPUT pointer.c CONTENT
    "#include <plait/array.h>\nint wrap(float *x) { return PLAIT_ARRAY_WRAP(NULL, x, NULL); }\n")
add_test(NAME runtime.array.pointer
    COMMAND "${CMAKE_C_COMPILER}" -fsyntax-only "-I${PROJECT_SOURCE_DIR}/include" pointer.c)
set_tests_properties(runtime.array.pointer PROPERTIES
    PASS_REGULAR_EXPRESSION "float \\*\\*[^ ]* (is )?not compatible with any")
