/* A shared library that is held in memory, and can be unloaded again. */
#ifndef PLAIT_BASE_MODULE_H
#define PLAIT_BASE_MODULE_H

#include "base/text.h"

typedef struct plait_module plait_module;

plait_status plait_module_load(const plait_text *bytes, plait_module **module);
void plait_module_release(plait_module *module);

/* The address of a function or variable. */
plait_status plait_module_find(plait_module *module, const char *name, void **address);

#endif
