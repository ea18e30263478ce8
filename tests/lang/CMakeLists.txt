file(GLOB kernel_files CONFIGURE_DEPENDS *.plk)
get_property(built_in_kernels GLOBAL PROPERTY PLAIT_KERNELS)
list(APPEND kernel_files ${built_in_kernels})
list(JOIN kernel_files "\",\"" kernel_files)
set_source_files_properties(sources.c PROPERTIES COMPILE_DEFINITIONS
    "TEST_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}\";KERNEL_FILES=\"${kernel_files}\"")

plait_add_test(damage sources.c)
plait_add_test(error)
plait_add_device_test(launch sources.c ALSO_ON oclgrind lavapipe)
plait_add_test(program sources.c)
plait_add_device_test(rows sources.c ALSO_ON oclgrind lavapipe)
plait_add_test(system_compiler)
plait_add_device_test(corners sources.c)
