# The examples, built as a program of your own would be, against an installed Plait:
#
#     cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples

cmake_minimum_required(VERSION 3.20)
project(plait-examples LANGUAGES C)

find_package(plait 0.1 REQUIRED)
set(PLAIT_LIBRARY plait::signal CACHE STRING "plait::signal, or plait::signal-static")

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${PLAIT_LIBRARY})
endforeach()
