add_subdirectory(mock)

foreach(program compile_kernels driver_test opencl_test pool_test race traffic_test webgpu_test)
    add_executable(backend_${program} ${program}.c)
    target_link_libraries(backend_${program} PRIVATE plait-test-support)
endforeach()

add_dependencies(backend_driver_test stand-ins)
add_dependencies(backend_pool_test stand-ins)
add_dependencies(backend_race stand-ins)
add_dependencies(backend_traffic_test stand-ins)
target_sources(backend_traffic_test PRIVATE ../pipeline/fixture.c)
foreach(target cuda hip)
    foreach(stem driver pool traffic)
        add_test(NAME backend.${stem}.${target}-mock
            COMMAND "${run_on}" ${target}-mock $<TARGET_FILE:backend_${stem}_test>)
        set_tests_properties(backend.${stem}.${target}-mock PROPERTIES
            LABELS "${target}-mock;${target}")
    endforeach()
endforeach()

if(OCLGRIND_LIBRARY)
    add_dependencies(backend_opencl_test stand-ins)
    add_test(NAME backend.opencl.oclgrind
        COMMAND "${run_on}" oclgrind $<TARGET_FILE:backend_opencl_test>)
    set_tests_properties(backend.opencl.oclgrind PROPERTIES LABELS "oclgrind;opencl")
    add_test(NAME backend.race-is-caught COMMAND "${run_on}" oclgrind $<TARGET_FILE:backend_race>)
    set_tests_properties(backend.race-is-caught PROPERTIES
        LABELS "oclgrind;opencl" PASS_REGULAR_EXPRESSION "FAILED: Oclgrind reports:.*data race")
endif()

add_library(other-wgpu MODULE other_wgpu.c)
add_test(NAME backend.webgpu.version COMMAND backend_webgpu_test)
set_tests_properties(backend.webgpu.version PROPERTIES
    ENVIRONMENT "PLAIT_WGPU_LIBRARY=$<TARGET_FILE:other-wgpu>"
    PASS_REGULAR_EXPRESSION "wgpu-native is version 25.0.2.2.*install wgpu-native 27")

if(NOT PLAIT_VENDORS)
    message(STATUS "The vendors' headers and compilers are not tested against: see .ci/vendors")
    return()
endif()

add_test(NAME backend.webgpu.lavapipe COMMAND "${run_on}" lavapipe $<TARGET_FILE:backend_webgpu_test>)
set_tests_properties(backend.webgpu.lavapipe PROPERTIES LABELS "lavapipe;webgpu")

set(cuda "${PLAIT_VENDORS}/cuda/nvidia/cu13")
add_test(NAME backend.declarations
    COMMAND "${PLAIT_TEST_CXX}" -std=c++17 -fsyntax-only -w "-I${PROJECT_SOURCE_DIR}/src"
        "-I${cuda}/include" "-I${PLAIT_VENDORS}/hip-headers" "-I${PLAIT_VENDORS}/webgpu/include"
        "-I${PLAIT_VENDORS}/cublas-headers/include" "-I${PLAIT_VENDORS}/hipblas-headers/include"
        "-I${PLAIT_VENDORS}/dlpack/include" "-I${PROJECT_SOURCE_DIR}/include"
        "${CMAKE_CURRENT_SOURCE_DIR}/declarations.cpp"
        "${CMAKE_CURRENT_SOURCE_DIR}/dlpack_declarations.cpp"
        "${CMAKE_CURRENT_SOURCE_DIR}/cublas_declarations.cpp")
set_tests_properties(backend.declarations PROPERTIES LABELS vendors)

set(compilers "PLAIT_NVRTC_LIBRARY=${cuda}/lib/libnvrtc.so.13"
    "PLAIT_HIPRTC_LIBRARY=${PLAIT_VENDORS}/hip/lib/libhiprtc.so.6")
get_property(kernels GLOBAL PROPERTY PLAIT_KERNELS)
file(GLOB language_kernels CONFIGURE_DEPENDS ../lang/*.plk)
foreach(architecture sm_75 sm_90 gfx942 gfx1100)
    add_test(NAME backend.compile.${architecture}
        COMMAND backend_compile_kernels ${architecture} ${kernels} ${language_kernels})
    set_tests_properties(backend.compile.${architecture} PROPERTIES
        LABELS vendors ENVIRONMENT "${compilers}")
endforeach()
