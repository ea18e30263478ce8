#include "base/module.h"

#include "base/draft.h"
#include "base/error.h"
#include "base/temporary.h"

#include <dlfcn.h>

/* dlopen takes only files, so the bytes are written to `path` first. */
static plait_status load_through(const plait_text *path, const plait_text *bytes,
                                 plait_module **module) {
    PLAIT_TRY(plait_text_status(path));
    PLAIT_TRY(plait_draft_save(path->data, bytes->data, bytes->length));
    *module = dlopen(path->data, RTLD_NOW | RTLD_LOCAL);
    if (!*module)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "cannot load %s; TMPDIR must name a folder where programs may run, and "
                          "that others cannot write",
                          dlerror());
    return PLAIT_OK;
}

plait_status plait_module_load(const plait_text *bytes, plait_module **module) {
    *module = NULL;
    plait_text folder = {0}, path = {0};
    PLAIT_TRY(plait_temporary_folder_create(&folder));
    plait_text_format(&path, "%s/module.so", folder.data);
    plait_status status = load_through(&path, bytes, module);
    plait_text_release(&path);
    plait_temporary_folder_release(&folder);
    return status;
}

void plait_module_release(plait_module *module) {
    if (module)
        dlclose(module);
}

plait_status plait_module_find(plait_module *module, const char *name, void **address) {
    *address = dlsym(module, name);
    return *address ? PLAIT_OK : PLAIT_FAIL(PLAIT_ERROR_KERNEL, "the code has no '%s'", name);
}
