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

# plait_find_compressor(NAME MODULE PACKAGE) adds to `compressors` if the library is there.
macro(plait_find_compressor name module package)
    pkg_check_modules(${name} IMPORTED_TARGET ${module})
    if(${name}_FOUND)
        list(APPEND compressors ${name})
    else()
        message(STATUS "Files that need ${module} are left out: it was not found (Debian: ${package})")
    endif()
endmacro()
plait_find_compressor(BLOSC blosc>=1.16 libblosc-dev)
plait_find_compressor(LIBDEFLATE libdeflate libdeflate-dev)
plait_find_compressor(ZSTD libzstd libzstd-dev)

# HDF5 is not linked, but loaded when an NWB file is met, under the name that linking would record.
pkg_search_module(HDF5 hdf5-serial>=1.10.3 hdf5>=1.10.3)
if(HDF5_FOUND)
    list(FILTER HDF5_LINK_LIBRARIES INCLUDE REGEX "libhdf5[^/]*\\.so$")
endif()
if(HDF5_FOUND AND HDF5_LINK_LIBRARIES)
    list(GET HDF5_LINK_LIBRARIES 0 hdf5_path)
    file(REAL_PATH "${hdf5_path}" hdf5_path)
    cmake_path(GET hdf5_path PARENT_PATH HDF5_FOLDER)
    string(REGEX MATCH "libhdf5[^/]*\\.so(\\.[0-9]+)?" HDF5_FILE "${hdf5_path}")
else()
    message(STATUS "NWB files are left out: HDF5 was not found (Debian: libhdf5-dev)")
endif()

pkg_check_modules(EXPAT IMPORTED_TARGET expat)
if(NOT EXPAT_FOUND)
    message(STATUS "Open Ephys probes are left out: expat was not found (Debian: libexpat1-dev)")
endif()
