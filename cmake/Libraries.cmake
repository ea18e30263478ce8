# The two libraries, each static and shared. The folders of src/ add their files to one of three
# object libraries:
#
#   plait-base            helpers without state; each shared library has a hidden copy
#   plait-objects         libplait
#   plait-signal-objects  libplait-signal, which reaches libplait through its public API alone

foreach(objects plait-base plait-objects plait-signal-objects)
    add_library(${objects} OBJECT)
    target_include_directories(${objects} PRIVATE include src "${PROJECT_BINARY_DIR}/generated")
endforeach()
target_include_directories(plait-base SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")

set(runtime_needs Threads::Threads m ${CMAKE_DL_LIBS})
set(signal_needs PkgConfig::JANSSON)
if(SNDFILE_FOUND)
    list(APPEND signal_needs PkgConfig::SNDFILE)
endif()
foreach(name ${compressors})
    list(APPEND signal_needs PkgConfig::${name})
    target_compile_definitions(plait-signal-objects PRIVATE PLAIT_HAVE_${name})
endforeach()
if(EXPAT_FOUND)
    list(APPEND signal_needs PkgConfig::EXPAT)
endif()
if(MICROHTTPD_FOUND)
    list(APPEND signal_needs PkgConfig::MICROHTTPD)
endif()
target_link_libraries(plait-signal-objects PRIVATE ${signal_needs})

# A program that was linked against one release runs with every later one, so this never changes,
# whatever the version of the project.
set(soname_version 0)

function(plait_add_library target kind file_name)
    add_library(${target} ${kind})
    foreach(objects ${ARGN})
        target_sources(${target} PRIVATE
            $<TARGET_OBJECTS:${objects}> $<GENEX_EVAL:$<TARGET_PROPERTY:${objects},VECTOR_OBJECTS>>)
    endforeach()
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${target} PRIVATE ${runtime_needs})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${file_name} VERSION ${PROJECT_VERSION} SOVERSION ${soname_version})
    if(kind STREQUAL SHARED AND NOT PLAIT_SANITIZE)
        target_link_options(${target} PRIVATE LINKER:--no-undefined)
    endif()
endfunction()

plait_add_library(plait SHARED plait plait-base plait-objects)
plait_add_library(plait-static STATIC plait plait-base plait-objects)
plait_add_library(plait-signal SHARED plait-signal plait-base plait-signal-objects)
plait_add_library(plait-signal-static STATIC plait-signal plait-signal-objects)
target_link_libraries(plait-signal PUBLIC plait PRIVATE ${signal_needs})
target_link_libraries(plait-signal-static PUBLIC plait-static PRIVATE ${signal_needs})

# Reads a kernel file, and replaces each `#include "PATH"` by that file of src/. The included text
# goes on one line, so that errors name the right lines.
function(plait_read_kernel path variable)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(READ "${path}" text)
    while(text MATCHES "#include \"([^\"]+)\"")
        set(line "${CMAKE_MATCH_0}")
        plait_read_kernel("${PROJECT_SOURCE_DIR}/src/${CMAKE_MATCH_1}" included)
        string(REGEX REPLACE "(//[^\n]*)?\n *" " " included "${included}")
        string(REPLACE "${line}" "${included}" text "${text}")
    endwhile()
    set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# plait_add_kernels(FILE.plk...) compiles each file's text into the library. The file
# src/dsp/iir/project.plk becomes "dsp/iir/project.plk.h", which defines `project_source`.
# The global property PLAIT_KERNELS lists copies of the .plk files, for the tests.
function(plait_add_kernels)
    foreach(kernel ${ARGN})
        set(source "${CMAKE_CURRENT_SOURCE_DIR}/${kernel}")
        file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}/src" "${source}")
        set(copy "${PROJECT_BINARY_DIR}/generated/${name}")
        plait_read_kernel("${source}" text)
        file(WRITE "${copy}" "${text}")
        if(kernel MATCHES "[.]plk$")
            set_property(GLOBAL APPEND PROPERTY PLAIT_KERNELS "${copy}")
        endif()
        cmake_path(GET source STEM stem)
        string(HEX "${text}" hex)
        string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
        file(CONFIGURE OUTPUT "${copy}.h"
            CONTENT "static const char ${stem}_source[] = {${bytes} 0};\n")
    endforeach()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    set(instruction_sets baseline avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(instruction_sets baseline neon)
else()
    message(FATAL_ERROR "Plait runs on x86-64 and Arm64, not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()
set(avx2_flags -mavx2 -mfma)
set(avx512_flags -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)

# plait_add_vector_sources(OBJECTS FILE_vector.c...) compiles the files once for each instruction
# set, as src/base/dispatch.h describes. Call it once for each object library.
function(plait_add_vector_sources objects)
    foreach(isa ${instruction_sets})
        string(TOUPPER ${isa} macro)
        add_library(${objects}-${isa} OBJECT ${ARGN})
        target_include_directories(${objects}-${isa} PRIVATE
            $<TARGET_PROPERTY:${objects},INCLUDE_DIRECTORIES>)
        target_compile_definitions(${objects}-${isa} PRIVATE PLAIT_VECTOR_${macro})
        target_compile_options(${objects}-${isa} PRIVATE ${${isa}_flags})
        set_property(TARGET ${objects} APPEND PROPERTY VECTOR_OBJECTS
            $<TARGET_OBJECTS:${objects}-${isa}>)
    endforeach()
endfunction()
