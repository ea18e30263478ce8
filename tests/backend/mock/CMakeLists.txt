add_library(driver-mock MODULE driver.c schedule.c)
add_library(compiler-mock MODULE compiler.c)
add_library(blas-mock MODULE blas.c)
add_library(locked-oclgrind MODULE oclgrind.c)
add_custom_target(stand-ins)
foreach(library driver-mock compiler-mock blas-mock locked-oclgrind)
    target_include_directories(${library} PRIVATE "${PROJECT_SOURCE_DIR}/src")
    target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    add_dependencies(stand-ins ${library})
endforeach()

target_compile_definitions(locked-oclgrind PRIVATE OCLGRIND_LIBRARY="${OCLGRIND_LIBRARY}")
target_compile_definitions(compiler-mock PRIVATE
    MOCK_CXX="${PLAIT_TEST_CXX}" MOCK_KERNEL_HEADER="${CMAKE_CURRENT_SOURCE_DIR}/kernel.hpp")
# The kernel cache knows a compiler by its file's date.
set_property(TARGET compiler-mock PROPERTY LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/kernel.hpp")
