#include "base/workspace.h"

#include "base/error.h"
#include "base/listing.h"
#include "base/memory.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME "plait-lock"

enum {
    LOCKING_TRIES = 100
};

struct plait_workspace {
    plait_text folder, lock;
    int descriptor; /* of the lock, while it is held */
    plait_listing inherited;
};

static bool still_has_its_name(int descriptor, const char *path) {
    struct stat facts;
    plait_path_facts named = plait_path_inspect(path);
    return fstat(descriptor, &facts) == 0 && facts.st_dev == named.device &&
           facts.st_ino == named.inode;
}

/* Tries once to create and lock the folder. If its previous owner is just removing it, this
 * succeeds with no lock held, and the caller tries again. */
static plait_status try_to_lock(plait_workspace *self, const char *path) {
    if (mkdir(self->folder.data, 0777) != 0 && errno != EEXIST)
        return plait_fail_system(errno, "create", path);
    int descriptor = open(self->lock.data, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno == ENOENT ? PLAIT_OK : plait_fail_system(errno, "write in", self->folder.data);
    bool taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!taken && still_has_its_name(descriptor, self->lock.data))
        self->descriptor = descriptor;
    else
        close(descriptor);
    return taken ? PLAIT_FAIL(PLAIT_ERROR_EXISTS, "another run is writing '%s'", path) : PLAIT_OK;
}

static plait_status claim(plait_workspace *self, const char *path) {
    plait_text_format(&self->folder, "%s" PLAIT_WORKSPACE_SUFFIX "/", path);
    plait_text_format(&self->lock, "%s" PLAIT_WORKSPACE_SUFFIX "/" LOCK_NAME, path);
    PLAIT_TRY(plait_text_status(&self->folder));
    PLAIT_TRY(plait_text_status(&self->lock));
    for (int attempt = 0; attempt < LOCKING_TRIES && self->descriptor < 0; attempt++)
        PLAIT_TRY(try_to_lock(self, path));
    if (self->descriptor < 0)
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "cannot write '%s': '%s' is in the way", path,
                          self->folder.data);
    return plait_listing_read(self->folder.data, &self->inherited);
}

plait_status plait_workspace_claim(const char *path, plait_workspace **workspace) {
    *workspace = plait_allocate(1, sizeof **workspace);
    if (!*workspace)
        return PLAIT_ERROR_MEMORY;
    (*workspace)->descriptor = -1;
    plait_status status = claim(*workspace, path);
    if (status != PLAIT_OK) {
        plait_workspace_release(*workspace);
        *workspace = NULL;
    }
    return status;
}

const char *plait_workspace_folder(const plait_workspace *workspace) {
    return workspace->folder.data;
}

static bool is_stale(const char *name, const char *const *spared) {
    while (*spared && strcmp(name, *spared) != 0)
        spared++;
    return !*spared && plait_starts_with(name, "plait-") && strcmp(name, LOCK_NAME) != 0;
}

bool plait_workspace_remove_stale(plait_workspace *workspace, const char *const *spared) {
    bool found = false;
    for (size_t i = 0; i < workspace->inherited.count; i++) {
        const char *name = workspace->inherited.names[i];
        char path[PATH_MAX];
        if (!is_stale(name, spared) ||
            snprintf(path, sizeof path, "%s%s", workspace->folder.data, name) >= PATH_MAX)
            continue;
        plait_path_remove_tree(path);
        found = true;
    }
    return found;
}

void plait_workspace_release(plait_workspace *workspace) {
    if (!workspace)
        return;
    if (workspace->descriptor >= 0) {
        unlink(workspace->lock.data);
        close(workspace->descriptor);
    }
    if (workspace->folder.data)
        rmdir(workspace->folder.data);
    plait_listing_release(&workspace->inherited);
    plait_text_release(&workspace->lock);
    plait_text_release(&workspace->folder);
    plait_free(workspace);
}
