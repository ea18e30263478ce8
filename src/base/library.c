#include "base/library.h"

#include "base/machine.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool accept(const char *path, plait_library_file *file) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    file->size = facts.st_size;
    file->modified = facts.st_mtime;
    return snprintf(file->path, sizeof file->path, "%s", path) < (int)sizeof file->path;
}

/* Searches LD_LIBRARY_PATH, the program's run path and the system's folders, but not
 * ld.so.cache. */
static bool find_in_loader_folders(const char *name, plait_library_file *file) {
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo sizes, *list = NULL;
    if (program && dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes) == 0)
        list = plait_allocate(sizes.dls_size, 1);
    bool found = false;
    if (list && dlinfo(program, RTLD_DI_SERINFOSIZE, list) == 0 &&
        dlinfo(program, RTLD_DI_SERINFO, list) == 0) {
        const Dl_serpath *folders = list->dls_serpath;
        char path[sizeof file->path];
        for (unsigned i = 0; i < list->dls_cnt && !found; i++) {
            snprintf(path, sizeof path, "%s/%s", folders[i].dls_name, name);
            found = accept(path, file);
        }
    }
    plait_free(list);
    if (program)
        dlclose(program);
    return found;
}

/* Looks for the file `name` in `folder`, a glob pattern that may have braces and may start with
 * $VARIABLE. If that variable is not set, nothing is found. */
static bool find_in_pattern(const char *folder, const char *name, plait_library_file *file) {
    char variable[64], pattern[sizeof file->path];
    const char *start = "";
    if (sscanf(folder, "$%63[A-Z_]", variable) == 1) {
        start = plait_environment(variable);
        folder += 1 + strlen(variable);
    }
    if (!start)
        return false;
    snprintf(pattern, sizeof pattern, "%s%s/%s", start, folder, name);
    glob_t matches;
    /* Of folders that are named by version, the last is likely to be the newest. */
    bool found = glob(pattern, GLOB_BRACE, NULL, &matches) == 0 &&
                 accept(matches.gl_pathv[matches.gl_pathc - 1], file);
    globfree(&matches);
    return found;
}

static bool find_in_folders(const char *const *folders, const char *name,
                            plait_library_file *file) {
    for (; folders && *folders; folders++)
        if (find_in_pattern(*folders, name, file))
            return true;
    return false;
}

static bool find_by_loading(const char *name, plait_library_file *file) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    struct link_map *map = NULL;
    return library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 && accept(map->l_name, file);
}

static plait_status fail_missing(const plait_library_search *search) {
    return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE, "%s was not found: %s, or set %s to its path",
                      search->files[0], search->remedy, search->variable);
}

static plait_status fail_to_load(const plait_library_search *search) {
    return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE, "cannot load %s: %s, or set %s to a copy that works",
                      dlerror(), search->remedy, search->variable);
}

plait_status plait_library_find(const plait_library_search *search, plait_library_file *file) {
    const char *chosen = plait_environment(search->variable);
    if (chosen)
        return accept(chosen, file)
                   ? PLAIT_OK
                   : PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                                "%s is '%s', which is not a file: correct it or unset it",
                                search->variable, chosen);
    for (const char *const *name = search->files; *name; name++)
        if (find_in_loader_folders(*name, file) || find_in_folders(search->folders, *name, file))
            return PLAIT_OK;
    for (const char *const *name = search->files; *name; name++)
        if (find_by_loading(*name, file))
            return PLAIT_OK;
    return fail_missing(search);
}

static void load_companions(const char *path, const char *companions) {
    plait_text pattern = {0};
    plait_text_format(&pattern, "%.*s/%s", (int)(strrchr(path, '/') - path), path, companions);
    glob_t matches;
    if (glob(plait_text_string(&pattern), 0, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            dlopen(matches.gl_pathv[i], RTLD_NOW | RTLD_LOCAL);
    globfree(&matches);
    plait_text_release(&pattern);
}

/* Opens the library that `search` describes, after any companion libraries in its folder. */
static plait_status open_library(const plait_library_search *search, void **library) {
    /* Try the dynamic loader's own search first: only it skips a file for another architecture. */
    if (!plait_environment(search->variable) && !search->folders)
        for (const char *const *name = search->files; *name; name++)
            if ((*library = dlopen(*name, RTLD_NOW | RTLD_LOCAL)))
                return PLAIT_OK;
    plait_library_file file;
    PLAIT_TRY(plait_library_find(search, &file));
    /* dlopen searches for a name that has no slash, so a file in the current folder needs "./". */
    char path[sizeof file.path + 2];
    snprintf(path, sizeof path, "%s%s", strchr(file.path, '/') ? "" : "./", file.path);
    if (search->companions)
        load_companions(path, search->companions);
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return *library ? PLAIT_OK : fail_to_load(search);
}

plait_status plait_library_load(const plait_library_search *search, const char *const *names,
                                void *functions) {
    void *library = NULL;
    PLAIT_TRY(open_library(search, &library));
    for (size_t i = 0; names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return fail_to_load(search);
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    return PLAIT_OK;
}
