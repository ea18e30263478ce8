# Libraries that the build needs. GPU software is not among them: it is loaded at run time.

find_package(Threads REQUIRED)
find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
    message(FATAL_ERROR "Plait needs pkg-config (Debian: pkg-config)")
endif()

pkg_check_modules(JANSSON IMPORTED_TARGET jansson)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT JANSSON_FOUND OR NOT XXHASH_INCLUDE_DIR)
    message(FATAL_ERROR "Plait needs jansson and xxHash (Debian: libjansson-dev libxxhash-dev)")
endif()

macro(plait_leave_out what library package)
    message(STATUS "${what} are left out: ${library} was not found (Debian: ${package})")
    list(APPEND missing_packages ${package})
endmacro()

pkg_check_modules(SNDFILE IMPORTED_TARGET sndfile)
if(NOT SNDFILE_FOUND)
    plait_leave_out("Audio files" libsndfile libsndfile1-dev)
endif()

# plait_find_compressor(NAME MODULE PACKAGE) adds to `compressors` if the library is there.
macro(plait_find_compressor name module package)
    pkg_check_modules(${name} IMPORTED_TARGET ${module})
    if(${name}_FOUND)
        list(APPEND compressors ${name})
    else()
        plait_leave_out("Files that need ${module}" it ${package})
    endif()
endmacro()
plait_find_compressor(BLOSC blosc>=1.16 libblosc-dev)
plait_find_compressor(LIBDEFLATE libdeflate libdeflate-dev)
plait_find_compressor(ZSTD libzstd libzstd-dev)
plait_find_compressor(WAVPACK wavpack>=5.0 libwavpack-dev)
plait_find_compressor(FLAC flac libflac-dev)
plait_find_compressor(NETTLE nettle nettle-dev) # for the SHA-1 that a .cbin is written with

# HDF5 is not linked, but loaded when an NWB file is met, under the name that linking would record.
pkg_search_module(HDF5 hdf5-serial>=1.10.5 hdf5>=1.10.5)
if(HDF5_FOUND)
    list(FILTER HDF5_LINK_LIBRARIES INCLUDE REGEX "libhdf5[^/]*\\.so$")
endif()
if(HDF5_FOUND AND HDF5_LINK_LIBRARIES)
    list(GET HDF5_LINK_LIBRARIES 0 hdf5_path)
    file(REAL_PATH "${hdf5_path}" hdf5_path)
    cmake_path(GET hdf5_path PARENT_PATH HDF5_FOLDER)
    string(REGEX MATCH "libhdf5[^/]*\\.so(\\.[0-9]+)?" HDF5_FILE "${hdf5_path}")
else()
    plait_leave_out("NWB files" HDF5 libhdf5-dev)
endif()

pkg_check_modules(EXPAT IMPORTED_TARGET expat)
if(NOT EXPAT_FOUND)
    plait_leave_out("Open Ephys probes" expat libexpat1-dev)
endif()

pkg_check_modules(MICROHTTPD IMPORTED_TARGET libmicrohttpd>=0.9.71)
if(NOT MICROHTTPD_FOUND)
    plait_leave_out("The viewer and its page" libmicrohttpd libmicrohttpd-dev)
endif()
