# Libraries that the build needs. GPU software is not among them: it is loaded at run time.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

pkg_check_modules(JANSSON IMPORTED_TARGET jansson)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT JANSSON_FOUND OR NOT XXHASH_INCLUDE_DIR)
    message(FATAL_ERROR "Plait needs jansson and xxHash (Debian: libjansson-dev libxxhash-dev)")
endif()

pkg_check_modules(SNDFILE IMPORTED_TARGET sndfile)
if(NOT SNDFILE_FOUND)
    message(STATUS "Audio files are left out: libsndfile was not found (Debian: libsndfile1-dev)")
endif()
