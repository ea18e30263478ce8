#include "support/sandbox.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char folder[32];
static char *usual_cache;

int sandbox_enter(void **state) {
    (void)state;
    const char *cache = getenv("PLAIT_CACHE_DIR");
    usual_cache = cache ? strdup(cache) : NULL;
    snprintf(folder, sizeof folder, "/tmp/plait-sandbox-XXXXXX");
    return mkdtemp(folder) ? setenv("PLAIT_CACHE_DIR", folder, 1) : -1;
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

int sandbox_leave(void **state) {
    (void)state;
    setenv("PLAIT_CACHE_DIR", usual_cache ? usual_cache : "", 1);
    free(usual_cache);
    return nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

sandbox_path sandbox_file(const char *name) {
    sandbox_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

void sandbox_write(const char *name, const char *text) {
    sandbox_path path = sandbox_file(name);
    for (char *slash = path.text + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path.text, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path.text, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

size_t sandbox_find(const char *pattern, sandbox_path *last) {
    glob_t found;
    sandbox_path path = sandbox_file(pattern);
    size_t count = glob(path.text, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    if (count && last)
        snprintf(last->text, sizeof last->text, "%s", found.gl_pathv[count - 1]);
    globfree(&found);
    return count;
}
