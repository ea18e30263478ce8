/* Loading and locking the HDF5 library. It is loaded on first use, since it pulls in many others.
 * It is not thread-safe, so call everything here between plait_hdf5_enter and plait_hdf5_leave. */
#ifndef PLAIT_FORMATS_NWB_LIBRARY_H
#define PLAIT_FORMATS_NWB_LIBRARY_H

#include "formats/nwb/hdf5.h"

#define H5_USE_110_API
#include <hdf5.h>

/* Older versions seek and then read, which is unsafe when a forked child shares file offsets. */
#if !H5_VERSION_GE(1, 10, 5)
#error "HDF5 1.10.5 or later is needed"
#endif

/* clang-format off */
#define PLAIT_HDF5_SYMBOLS(X) \
    X(H5open) X(H5get_libversion) X(H5Eget_auto2) X(H5Eset_auto2) X(H5Ewalk2) X(H5Idec_ref) \
    X(H5Iget_type) X(H5Fopen) X(H5Oopen) X(H5Lexists) X(H5Lvisit) X(H5Rget_name) X(H5Aexists) \
    X(H5Aopen) X(H5Aget_type) X(H5Aget_space) X(H5Aread) X(H5Dget_type) X(H5Dget_space) \
    X(H5Dget_create_plist) X(H5Dread) X(H5Dread_chunk) X(H5Dget_chunk_storage_size) X(H5Pcreate) \
    X(H5Pset_elink_cb) X(H5Pget_layout) X(H5Pget_external_count) X(H5Pget_chunk) X(H5Pget_nfilters) \
    X(H5Pget_chunk_opts) X(H5Dget_storage_size) \
    X(H5Pget_filter2) X(H5Zfilter_avail) X(H5Screate_simple) X(H5Sselect_hyperslab) \
    X(H5Sget_simple_extent_ndims) X(H5Sget_simple_extent_dims) X(H5Sget_simple_extent_npoints) \
    X(H5Tcopy) X(H5Tequal) X(H5Tget_class) X(H5Tget_size) X(H5Tget_sign) X(H5Tget_order) \
    X(H5Tset_order) X(H5Tis_variable_str) X(H5free_memory) X(H5P_CLS_LINK_ACCESS_ID_g) \
    X(H5T_STD_REF_OBJ_g) X(H5T_STD_I8LE_g) X(H5T_STD_U8LE_g) X(H5T_STD_I16LE_g) X(H5T_STD_U16LE_g) \
    X(H5T_STD_I32LE_g) X(H5T_STD_U32LE_g) X(H5T_STD_I64LE_g) X(H5T_STD_U64LE_g) \
    X(H5T_IEEE_F32LE_g) X(H5T_IEEE_F64LE_g) \
    /* for writing */ \
    X(H5Fcreate) X(H5Fclose) X(H5Gcreate2) X(H5Lcreate_soft) X(H5Rcreate) X(H5Acreate2) X(H5Awrite) \
    X(H5Dcreate2) X(H5Dwrite) X(H5Dwrite_chunk) X(H5Dset_extent) X(H5Pset_obj_track_times) \
    X(H5FDregister) X(H5Pset_driver) X(H5Pget_driver_info) \
    X(H5Pset_chunk) X(H5Pset_shuffle) X(H5Pset_deflate) X(H5Tset_size) \
    X(H5Tset_cset) X(H5T_C_S1_g) X(H5P_CLS_FILE_ACCESS_ID_g) X(H5P_CLS_FILE_CREATE_ID_g) \
    X(H5P_CLS_GROUP_CREATE_ID_g) X(H5P_CLS_DATASET_CREATE_ID_g)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name */
#define PLAIT_HDF5_FIELD(name) __typeof__(name) *name;

/* Functions, and the addresses of the variables that hold HDF5's constants. */
typedef struct plait_hdf5_symbols {
    PLAIT_HDF5_SYMBOLS(PLAIT_HDF5_FIELD)
} plait_hdf5_symbols;

extern plait_hdf5_symbols plait_h5;

struct plait_hdf5 {
    hid_t file, links; /* `links` is a property list that refuses external links */
};

/* Loads the library if needed, takes the global lock, and turns off HDF5's error printing. */
plait_status plait_hdf5_enter(void);

/* Closes the ids given to plait_hdf5_hold, and releases the lock. Returns `status`. */
plait_status plait_hdf5_leave(plait_status status);

/* Returns `id`, which is closed on leaving. An `id` that is not valid is harmless. */
hid_t plait_hdf5_hold(hid_t id);

/* Fails with HDF5's own words for what last went wrong. */
plait_status plait_hdf5_fail(const char *name);

/* Opens and holds an object. It is refused if it, or its data, are in another file. */
plait_status plait_hdf5_find(const plait_hdf5 *file, const char *name, hid_t *object);

#endif
