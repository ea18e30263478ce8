# Tests in C mirror src/. Those in Python, under python/, compare the command with SciPy and the
# peers' readers.

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(plait-test-support STATIC)
target_include_directories(plait-test-support PUBLIC
    . "${PROJECT_SOURCE_DIR}/src" "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(plait-test-support PUBLIC plait-signal-static PkgConfig::CMOCKA m)

# plait_add_test(STEM [SOURCE...]) makes STEM_test.c, in tests/FOLDER, the test FOLDER.STEM.
function(plait_add_test stem)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
    add_executable(${folder}_${stem}_test ${stem}_test.c ${ARGN})
    target_link_libraries(${folder}_${stem}_test PRIVATE plait-test-support)
    add_test(NAME ${folder}.${stem} COMMAND ${folder}_${stem}_test)
    set(environment "PLAIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
        "LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/leaks.supp")
    set_tests_properties(${folder}.${stem} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endfunction()

include(Devices.cmake)

foreach(folder support base lang backend runtime array recording formats dsp pipeline faults fuzz)
    add_subdirectory(${folder})
endforeach()

# The examples are built here for the compiler's warnings and the linters; `install` runs them.
file(GLOB examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.c")
add_library(plait-examples OBJECT ${examples})
target_link_libraries(plait-examples PRIVATE plait-signal)
if(NOT PLAIT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME install COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install" "${PROJECT_BINARY_DIR}")
    set_tests_properties(install PROPERTIES
        ENVIRONMENT "PLAIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
endif()
