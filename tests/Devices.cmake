# Running tests on stand-ins for the GPUs that a test machine lacks.

find_program(PLAIT_TEST_CXX NAMES c++ g++ clang++ REQUIRED)
find_library(OCLGRIND_LIBRARY oclgrind-rt PATH_SUFFIXES oclgrind)
set(PLAIT_VENDORS "" CACHE PATH "What .ci/vendors fetched; it also makes Oclgrind required")
if(NOT OCLGRIND_LIBRARY AND PLAIT_VENDORS)
    message(FATAL_ERROR "Oclgrind was not found (Debian: oclgrind)")
elseif(NOT OCLGRIND_LIBRARY)
    message(STATUS "Kernels are not checked for races: Oclgrind was not found (Debian: oclgrind)")
endif()

set(run_on "${PROJECT_BINARY_DIR}/tests/run-on")
file(READ backend/run-on.in script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS backend/run-on.in)
string(CONFIGURE "${script}" script @ONLY)
file(GENERATE OUTPUT "${run_on}" CONTENT "${script}"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

# plait_add_device_test(STEM [SOURCE...] [ALSO_ON STAND_IN...]) is plait_add_test for a program that
# calls run_on_devices. For each stand-in that run-on knows, or each one named, it adds the test
# FOLDER.STEM.STAND_IN, labelled with the stand-in and its target.
function(plait_add_device_test stem)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" ALSO_ON)
    plait_add_test(${stem} ${arg_UNPARSED_ARGUMENTS})
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
    add_dependencies(${folder}_${stem}_test stand-ins)
    if(NOT arg_ALSO_ON)
        set(arg_ALSO_ON cuda-mock hip-mock oclgrind lavapipe)
    endif()
    if(NOT OCLGRIND_LIBRARY)
        list(REMOVE_ITEM arg_ALSO_ON oclgrind)
    endif()
    if(NOT PLAIT_VENDORS)
        list(REMOVE_ITEM arg_ALSO_ON lavapipe)
    endif()
    foreach(stand_in ${arg_ALSO_ON})
        string(REPLACE "-mock" "" target ${stand_in})
        string(REPLACE oclgrind opencl target ${target})
        string(REPLACE lavapipe webgpu target ${target})
        add_test(NAME ${folder}.${stem}.${stand_in}
            COMMAND "${run_on}" ${stand_in} $<TARGET_FILE:${folder}_${stem}_test>)
        set_tests_properties(${folder}.${stem}.${stand_in} PROPERTIES
            LABELS "${stand_in};${target}" TIMEOUT 900)
    endforeach()
endfunction()
