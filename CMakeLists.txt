cmake_minimum_required(VERSION 3.20)

file(READ include/plait/version.h version_header)
string(REGEX MATCH "MAJOR ([0-9]+).*MINOR ([0-9]+).*PATCH ([0-9]+)" matched "${version_header}")
project(plait VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3} LANGUAGES C)

option(PLAIT_BUILD_TESTS "Build the tests (needs cmocka)" OFF)
option(PLAIT_WERROR "Treat warnings as errors" OFF)
set(PLAIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Libraries.cmake)

foreach(layer base lang backend runtime array recording formats dsp pipeline report view)
    add_subdirectory(src/${layer})
endforeach()
add_subdirectory(cli)
add_subdirectory(bench)
if(SKBUILD)
    include(cmake/Wheel.cmake)
else()
    include(cmake/Install.cmake)
endif()

if(PLAIT_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
