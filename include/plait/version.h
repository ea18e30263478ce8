/* The version of the headers, and of the library that is running. */
#ifndef PLAIT_VERSION_H
#define PLAIT_VERSION_H

#include <plait/export.h>

#define PLAIT_VERSION_MAJOR 0
#define PLAIT_VERSION_MINOR 2
#define PLAIT_VERSION_PATCH 0

/* "MAJOR.MINOR.PATCH", in static storage. */
PLAIT_API const char *plait_version(void);

#endif
