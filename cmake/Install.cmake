# An installation can be moved to any prefix: nothing in it holds an absolute path.

include(GNUInstallDirs)
set_target_properties(plait-signal PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS plait-cli plait plait-static plait-signal plait-signal-static)
install(DIRECTORY include/plait TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
