/* The streams of a file or a folder, such as a probe's two bands or an EDF file's sample rates.
 * Each is a recording of its own. Threads may share a catalog. */
#ifndef PLAIT_CATALOG_H
#define PLAIT_CATALOG_H

#include <plait/file.h>

typedef struct plait_catalog plait_catalog;

/* Finds at least one stream, but opens none. */
PLAIT_API plait_status plait_catalog_create(const char *path, plait_catalog **catalog);
PLAIT_API void plait_catalog_release(plait_catalog *catalog);

PLAIT_API int plait_catalog_count(const plait_catalog *catalog);

/* Printable UTF-8 that is valid as long as the catalog; NULL if there is no such stream. */
PLAIT_API const char *plait_catalog_name(const plait_catalog *catalog, int index);

/* The stream of that name, or else the only one whose name has those words, in any letter case.
 * NULL asks for the obvious one, such as the only AP band. The error lists the names. */
PLAIT_API plait_status plait_catalog_find(const plait_catalog *catalog, const char *name,
                                          int *index);

/* As plait_recording_open, but the `stream` of the options is not used. */
PLAIT_API plait_status plait_catalog_open(const plait_catalog *catalog, int index,
                                          const plait_open_options *options,
                                          plait_recording **recording);

#endif
