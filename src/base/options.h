/* Reading the caller's options, which may come from older or newer headers than the library's. */
#ifndef PLAIT_BASE_OPTIONS_H
#define PLAIT_BASE_OPTIONS_H

#include <plait/status.h>

/* Copies `given`, a struct that starts with its own size, over the defaults in `options`. NULL
 * changes nothing. Fields that this library does not know must be zero. */
plait_status plait_options_read(void *options, size_t size, const void *given);

/* The same for a struct whose size is given apart. */
plait_status plait_options_overlay(void *options, size_t size, const void *given,
                                   size_t given_size);

#endif
