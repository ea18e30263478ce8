#include "base/draft.h"

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAMING_TRIES = 100,
    OPEN_FOLDERS = 8, /* at once, in a walk */
    WRITE_BACK_BYTES = 1 << 20
};

struct plait_draft {
    int descriptor;
    bool folder, kept;
    char *path;
    plait_text temporary;
};

static int create_new(const char *path, mode_t mode) {
    if (!S_ISDIR(mode))
        return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (mkdir(path, mode & ACCESSPERMS) != 0)
        return -1;
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), cause = errno;
    if (descriptor < 0)
        rmdir(path);
    errno = cause;
    return descriptor;
}

static plait_status name_beside(const char *path, int attempt, const char *ending,
                                plait_text *name) {
    const char *slash = strrchr(path, '/');
    double seed[] = {plait_clock_seconds(), getpid(), attempt};
    plait_text_release(name);
    plait_text_format(name, "%.*splait-%.12s%s", slash ? (int)(slash - path) + 1 : 0, path,
                      plait_digest_format(plait_hash(seed, sizeof seed)).text, ending);
    return plait_text_status(name);
}

static plait_status open_temporary(plait_draft *draft, mode_t mode) {
    for (int attempt = 0; attempt < NAMING_TRIES; attempt++) {
        PLAIT_TRY(name_beside(draft->path, attempt, ".partial", &draft->temporary));
        draft->descriptor = create_new(draft->temporary.data, mode);
        if (draft->descriptor >= 0)
            return PLAIT_OK;
        if (errno != EEXIST)
            break;
    }
    return plait_fail_system(errno, "create", draft->path);
}

static plait_status open_joined(plait_draft *draft, const char *temporary) {
    const char *extension = strrchr(temporary, '.');
    if (!extension || strcmp(extension, ".partial") != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' is not an unfinished output", temporary);
    draft->kept = true;
    draft->descriptor = open(temporary, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (draft->descriptor < 0 && errno == ENOENT)
        return PLAIT_FAIL(
            PLAIT_ERROR_NOT_FOUND,
            "cannot write '%s': it was given up, or this machine does not share its folder",
            draft->path);
    return draft->descriptor < 0 ? plait_fail_system(errno, "write", draft->path) : PLAIT_OK;
}

static plait_status create(const char *path, mode_t mode, const char *joined, plait_draft **draft) {
    *draft = plait_allocate(1, sizeof **draft);
    if (!*draft)
        return PLAIT_ERROR_MEMORY;
    (*draft)->descriptor = -1;
    (*draft)->folder = S_ISDIR(mode);
    (*draft)->path = plait_copy_string(path);
    plait_status status = !(*draft)->path ? PLAIT_ERROR_MEMORY
                          : joined        ? open_joined(*draft, joined)
                                          : open_temporary(*draft, mode);
    if (status != PLAIT_OK) {
        plait_draft_release(*draft);
        *draft = NULL;
    }
    return status;
}

plait_status plait_draft_create(const char *path, plait_draft **draft) {
    return create(path, 0666, NULL, draft);
}

plait_status plait_draft_create_private(const char *path, plait_draft **draft) {
    return create(path, 0600, NULL, draft);
}

plait_status plait_draft_create_folder(const char *path, plait_draft **draft) {
    return create(path, S_IFDIR | 0777, NULL, draft);
}

const char *plait_draft_temporary(const plait_draft *draft) {
    return draft->temporary.data;
}

plait_status plait_draft_join(const char *path, const char *temporary, plait_draft **draft) {
    return create(path, 0, temporary, draft);
}

static plait_status write_all(const plait_draft *draft, int descriptor, int64_t offset,
                              const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t wrote =
            pwrite(descriptor, (const char *)bytes + done, count - done, offset + (int64_t)done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            return plait_fail_system(errno, "write", draft->path);
    }
    /* Starting the disk now leaves little for the final sync, which reports any failure. */
    if (count >= WRITE_BACK_BYTES)
        sync_file_range(descriptor, offset, (int64_t)count, SYNC_FILE_RANGE_WRITE);
    return PLAIT_OK;
}

plait_status plait_draft_write(plait_draft *draft, int64_t offset, const void *bytes,
                               size_t count) {
    return write_all(draft, draft->descriptor, offset, bytes, count);
}

static int open_within(int folder, const char *name) {
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        char above[256];
        snprintf(above, sizeof above, "%.*s", (int)(slash - name), name);
        if (mkdirat(folder, above, 0777) != 0 && errno != EEXIST)
            return -1;
    }
    return openat(folder, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
}

plait_status plait_draft_write_within(plait_draft *draft, const char *name, int64_t offset,
                                      const void *bytes, size_t count) {
    int descriptor = open_within(draft->descriptor, name);
    if (descriptor < 0)
        return plait_fail_system(errno, "write", draft->path);
    plait_status status = write_all(draft, descriptor, offset, bytes, count);
    if (close(descriptor) != 0 && status == PLAIT_OK)
        status = plait_fail_system(errno, "write", draft->path);
    return status;
}

static int sync_descriptor(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL ? 0 : -1;
}

static int sync_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    int result = sync_descriptor(descriptor);
    close(descriptor);
    return result;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

/* Visits what is in a folder and then the folder, and follows no link. */
static int walk(const char *path, __typeof__(sync_entry) *visit) {
    return nftw(path, visit, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

plait_status plait_draft_sync(plait_draft *draft) {
    if (draft->folder ? walk(draft->temporary.data, sync_entry)
                      : sync_descriptor(draft->descriptor))
        return plait_fail_system(errno, "write", draft->path);
    return PLAIT_OK;
}

static int rename_unless_taken(const char *from, const char *to) {
    int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    if (result == 0 || (errno != EINVAL && errno != ENOSYS))
        return result;
    /* Network file systems lack the flag, but have links; a few have neither. */
    if (link(from, to) == 0)
        return unlink(from);
    if (!plait_path_exists(to))
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

plait_status plait_draft_publish(plait_draft *draft, bool replace) {
    const char *from = draft->temporary.data;
    if ((replace ? rename(from, draft->path) : rename_unless_taken(from, draft->path)) != 0)
        return plait_fail_system(errno, "create", draft->path);
    draft->kept = true;
    return PLAIT_OK;
}

void plait_draft_retract(plait_draft *draft) {
    if (rename(draft->path, draft->temporary.data) == 0)
        draft->kept = false;
}

void plait_draft_release(plait_draft *draft) {
    if (!draft)
        return;
    if (draft->descriptor >= 0) {
        close(draft->descriptor);
        if (!draft->kept)
            walk(draft->temporary.data, remove_entry);
    }
    plait_text_release(&draft->temporary);
    plait_free(draft->path);
    plait_free(draft);
}

plait_status plait_draft_save(const char *path, const void *bytes, size_t count) {
    plait_draft *draft = NULL;
    plait_status status = plait_draft_create(path, &draft);
    if (status == PLAIT_OK)
        status = plait_draft_write(draft, 0, bytes, count);
    if (status == PLAIT_OK)
        status = plait_draft_publish(draft, false);
    plait_draft_release(draft);
    return status;
}

plait_status plait_older_set_aside(const char *path, bool vacate, plait_text *aside) {
    plait_status status = name_beside(path, 0, ".partial.old", aside);
    if (status == PLAIT_OK) {
        if ((!vacate && link(path, aside->data) == 0) || rename(path, aside->data) == 0)
            return PLAIT_OK;
        if (errno != ENOENT)
            status = plait_fail_system(errno, "replace", path);
    }
    plait_text_release(aside);
    return status;
}

/* Renaming one link of a file to another leaves both. */
void plait_older_restore(const char *path, plait_text *aside) {
    if (aside->data && rename(aside->data, path) == 0)
        unlink(aside->data);
    plait_text_release(aside);
}

void plait_older_discard(plait_text *aside) {
    if (aside->data)
        walk(aside->data, remove_entry);
    plait_text_release(aside);
}
