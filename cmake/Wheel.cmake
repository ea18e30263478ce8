# What pip builds, through scikit-build-core: the package, with the libraries and the command in
# plait/lib. The package reaches them through ctypes, so one wheel serves every version of Python.

# pip hides the messages of a build that succeeds, so here a missing format is an error.
option(PLAIT_ALLOW_MISSING "Leave out the formats whose libraries are missing" OFF)
if(missing_packages AND NOT PLAIT_ALLOW_MISSING)
    list(JOIN missing_packages " " missing_packages)
    message(FATAL_ERROR "Some formats lack their libraries. On Debian or Ubuntu, run\n"
        "  apt-get install ${missing_packages}\n"
        "To build without those formats, give pip -C cmake.define.PLAIT_ALLOW_MISSING=ON")
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
set(wheel "${PROJECT_BINARY_DIR}/wheel")
set(binaries $<TARGET_FILE:plait-cli> $<TARGET_LINKER_FILE:plait-signal>)
if(HDF5_FILE)
    list(APPEND binaries "${HDF5_FOLDER}/${HDF5_FILE}")
endif()

add_custom_target(plait-wheel
    COMMAND ${CMAKE_COMMAND} -E rm -rf "${wheel}"
    COMMAND Python::Interpreter bundle.py "${wheel}/lib" ${binaries}
    COMMAND ${CMAKE_COMMAND} -E env "PLAIT_BUILD=${wheel}/lib" "${Python_EXECUTABLE}" -B -c
        "import sys, plait._table as table; table.write_stub(sys.argv[1])" "${wheel}/_stages.pyi"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/python" VERBATIM)
add_dependencies(plait-wheel plait-cli plait-signal)
install(DIRECTORY "${wheel}/" DESTINATION plait USE_SOURCE_PERMISSIONS)
install(FILES python/_plait_command.py DESTINATION .)
