add_subdirectory(double)

foreach(program compile_kernels driver_test race)
    add_executable(backend_${program} ${program}.c)
    target_link_libraries(backend_${program} PRIVATE plait-test-support)
endforeach()

add_dependencies(backend_driver_test stand-ins)
add_dependencies(backend_race stand-ins)
foreach(target cuda hip)
    add_test(NAME backend.driver.${target}-double
        COMMAND "${run_on}" ${target}-double $<TARGET_FILE:backend_driver_test>)
    set_tests_properties(backend.driver.${target}-double PROPERTIES
        LABELS "${target}-double;${target}")
endforeach()

if(OCLGRIND_LIBRARY)
    add_test(NAME backend.race-is-caught COMMAND "${run_on}" oclgrind $<TARGET_FILE:backend_race>)
    set_tests_properties(backend.race-is-caught PROPERTIES
        LABELS "oclgrind;opencl" PASS_REGULAR_EXPRESSION "FAILED: Oclgrind reports:.*data race")
endif()

if(NOT PLAIT_VENDORS)
    message(STATUS "The vendors' headers and compilers are not tested against: see .ci/vendors")
    return()
endif()

set(cuda "${PLAIT_VENDORS}/cuda/nvidia/cu13")
add_test(NAME backend.declarations
    COMMAND "${PLAIT_TEST_CXX}" -std=c++17 -fsyntax-only -w "-I${PROJECT_SOURCE_DIR}/src"
        "-I${cuda}/include" "-I${PLAIT_VENDORS}/hip-headers"
        "${CMAKE_CURRENT_SOURCE_DIR}/declarations.cpp")
set_tests_properties(backend.declarations PROPERTIES LABELS vendors)

set(compilers "PLAIT_NVRTC_LIBRARY=${cuda}/lib/libnvrtc.so.13"
    "PLAIT_HIPRTC_LIBRARY=${PLAIT_VENDORS}/hip/lib/libhiprtc.so.6")
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*.plk")
foreach(architecture sm_75 sm_90 gfx90a gfx942 gfx1100)
    add_test(NAME backend.compile.${architecture}
        COMMAND backend_compile_kernels ${architecture} ${kernels})
    set_tests_properties(backend.compile.${architecture} PROPERTIES
        LABELS vendors ENVIRONMENT "${compilers}")
endforeach()
