plait_add_device_test(matmul)
plait_add_device_test(crowd ALSO_ON cuda-mock hip-mock lavapipe)
plait_add_device_test(operations
    arrays.c convert_cases.c expression_cases.c maths_cases.c product_cases.c reduce_cases.c
    ALSO_ON cuda-mock oclgrind lavapipe)
if(OCLGRIND_LIBRARY)
    set_tests_properties(array.matmul.oclgrind PROPERTIES ENVIRONMENT PLAIT_TEST_SMALL=1)
endif()
