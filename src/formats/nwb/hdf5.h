/* The HDF5 operations that NWB needs. They are thread-safe, and their errors do not name the file.
 * External links and external storage are never followed. */
#ifndef PLAIT_FORMATS_NWB_HDF5_H
#define PLAIT_FORMATS_NWB_HDF5_H

#include "base/text.h"

#include <plait/file.h>

#include <jansson.h>

typedef struct plait_hdf5 plait_hdf5;

/* Dry-runs a task in a child process, because HDF5 can crash or loop on a damaged file. If that
 * succeeds, the caller repeats the work in its own process. */
plait_status plait_hdf5_dry_run(const char *path, plait_status (*task)(void *context),
                                void *context);

/* Close it even after a failure. */
plait_status plait_hdf5_open(const char *path, plait_hdf5 **file);
void plait_hdf5_close(plait_hdf5 *file);

/* Appends to a list the names of all the objects that have a member of that name. */
plait_status plait_hdf5_find_parents(const plait_hdf5 *file, const char *member, json_t *names);

/* A short dataset of numbers or strings, or with `attribute` one of an object's attributes, as a
 * flat list. A reference gives its object's name. `*list` is NULL if there is no such thing. The
 * caller releases it even after a failure. */
plait_status plait_hdf5_load_list(const plait_hdf5 *file, const char *name, const char *attribute,
                                  json_t **list);

/* Opens a dataset of one or two dimensions, with time first, as a recording at 1 Hz. It may outlive
 * `file`. `path` is for the messages of its reads. */
plait_status plait_hdf5_open_samples(const plait_hdf5 *file, const char *name, const char *path,
                                     const plait_open_options *options,
                                     plait_recording **recording);

/* For a dry run: touches all that opening the dataset would, its chunk index and its first
 * chunk. */
plait_status plait_hdf5_touch_samples(const plait_hdf5 *file, const char *name);

#endif
