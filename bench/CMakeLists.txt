add_executable(plait-bench-buffers buffers.c)
target_link_libraries(plait-bench-buffers PRIVATE plait-signal-static)
add_executable(plait-bench-products products.c)
target_link_libraries(plait-bench-products PRIVATE plait-static)
