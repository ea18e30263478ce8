# An installation can be moved to any prefix: its pkg-config and CMake files find it from their own
# place.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(plait-signal PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS plait-cli plait plait-static plait-signal plait-signal-static)
install(DIRECTORY include/plait TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(FILES cli/completion/plait.bash RENAME plait
    DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES cli/completion/_plait DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
install(FILES cli/completion/plait.fish
    DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")

# The command writes its own man page, so a build for another processor has none.
if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT plait.1 COMMAND plait-cli --man > plait.1 DEPENDS plait-cli)
    add_custom_target(plait-man ALL DEPENDS plait.1)
    install(FILES "${PROJECT_BINARY_DIR}/plait.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()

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
