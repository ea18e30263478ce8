file(GLOB_RECURSE kernel_files RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS
    "${PROJECT_SOURCE_DIR}/src/*.plk" *.plk)
list(JOIN kernel_files "\",\"" kernel_files)
set_source_files_properties(sources.c PROPERTIES COMPILE_DEFINITIONS
    "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\";KERNEL_FILES=\"${kernel_files}\"")

plait_add_test(damage sources.c)
plait_add_test(error)
plait_add_device_test(launch sources.c ALSO_ON oclgrind lavapipe)
plait_add_test(program sources.c)
plait_add_device_test(rows sources.c ALSO_ON oclgrind lavapipe)
plait_add_test(system_compiler)
plait_add_device_test(corners sources.c)
