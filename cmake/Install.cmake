# An installation can be moved to any prefix: its pkg-config and CMake files find it from their own
# place.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(plait-signal PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS plait-cli plait plait-static plait-signal plait-signal-static)
install(DIRECTORY include/plait TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# What a program that links the static libraries must link as well.
function(plait_link_flags variable)
    set(flags "")
    foreach(need ${ARGN})
        if(need MATCHES "^PkgConfig::(.*)")
            list(APPEND flags ${${CMAKE_MATCH_1}_LDFLAGS})
        elseif(need STREQUAL Threads::Threads)
            list(APPEND flags -pthread)
        else()
            list(APPEND flags -l${need})
        endif()
    endforeach()
    list(JOIN flags " " flags)
    set(${variable} "${flags}" PARENT_SCOPE)
endfunction()
plait_link_flags(runtime_flags ${runtime_needs})
plait_link_flags(signal_flags ${signal_needs})

file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
foreach(file plait.pc plait-signal.pc plait-config.cmake)
    configure_file(cmake/${file}.in package/${file} @ONLY)
endforeach()
set(package "${PROJECT_BINARY_DIR}/package")
write_basic_package_version_file("${package}/plait-config-version.cmake"
    COMPATIBILITY AnyNewerVersion)
install(FILES "${package}/plait.pc" "${package}/plait-signal.pc"
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${package}/plait-config.cmake" "${package}/plait-config-version.cmake"
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/plait")
