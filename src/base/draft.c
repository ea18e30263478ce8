#include "base/draft.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAMING_TRIES = 100,
    LONGEST_NAME = 256, /* of a file within a draft folder */
    WRITE_BACK_BYTES = 1 << 20
};

struct plait_draft {
    int descriptor;
    bool folder, kept;
    char *path;
    plait_text temporary;
    plait_monitor monitor; /* guards the rest */
    plait_text
        unsynced;     /* the files in a draft folder that await a sync, each name NUL-terminated */
    size_t latest[2]; /* the offsets in `unsynced` of its last two names */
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

static plait_status open_temporary(plait_draft *draft, mode_t mode, const char *beside) {
    for (int attempt = 0; attempt < NAMING_TRIES; attempt++) {
        PLAIT_TRY(name_beside(beside, attempt, ".partial", &draft->temporary));
        draft->descriptor = create_new(draft->temporary.data, mode);
        if (draft->descriptor >= 0)
            return PLAIT_OK;
        if (errno != EEXIST)
            break;
    }
    return plait_fail_system(errno, "create", draft->path);
}

static plait_status open_again(plait_draft *draft, const char *temporary) {
    plait_text_append(&draft->temporary, temporary);
    PLAIT_TRY(plait_text_status(&draft->temporary));
    draft->kept = true;
    draft->folder = plait_path_inspect(temporary).kind == PLAIT_PATH_FOLDER;
    draft->descriptor =
        open(temporary, (draft->folder ? O_RDONLY : O_WRONLY) | O_NOFOLLOW | O_CLOEXEC);
    if (draft->descriptor < 0 && errno == ENOENT)
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                          "cannot write '%s': its temporary file was removed, or this machine does "
                          "not share its folder",
                          draft->path);
    return draft->descriptor < 0 ? plait_fail_system(errno, "write", draft->path) : PLAIT_OK;
}

/* Creates a temporary file in the folder of `place`. If `mode` is 0, reopens the file `place`. */
static plait_status create(const char *path, mode_t mode, const char *place, plait_draft **draft) {
    plait_draft *made = *draft = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    made->descriptor = -1;
    made->folder = S_ISDIR(mode);
    made->path = plait_copy_string(path);
    plait_monitor_init(&made->monitor);
    plait_status status = !made->path ? PLAIT_ERROR_MEMORY
                          : mode      ? open_temporary(made, mode, place)
                                      : open_again(made, place);
    if (status != PLAIT_OK) {
        plait_draft_release(made);
        *draft = NULL;
    }
    return status;
}

plait_status plait_draft_create(const char *path, plait_draft **draft) {
    return create(path, 0666, path, draft);
}

plait_status plait_draft_create_private(const char *path, plait_draft **draft) {
    return create(path, 0600, path, draft);
}

plait_status plait_draft_create_in(const char *place, const char *path, bool folder,
                                   plait_draft **draft) {
    return create(path, folder ? S_IFDIR | 0777 : 0666, place, draft);
}

const char *plait_draft_temporary(const plait_draft *draft) {
    return draft->temporary.data;
}

plait_status plait_draft_reopen(const char *path, const char *temporary, plait_draft **draft) {
    return create(path, 0, temporary, draft);
}

void plait_draft_keep(plait_draft *draft, bool kept) {
    draft->kept = kept;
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
    /* Start write-back now, so that the final sync is short. That sync reports any failure. */
    int64_t start = plait_round_down(offset, WRITE_BACK_BYTES);
    int64_t stop = plait_round_down(offset + (int64_t)count, WRITE_BACK_BYTES);
    if (start < stop)
        sync_file_range(descriptor, start, stop - start, SYNC_FILE_RANGE_WRITE);
    return PLAIT_OK;
}

plait_status plait_draft_write(plait_draft *draft, int64_t offset, const void *bytes,
                               size_t count) {
    return write_all(draft, draft->descriptor, offset, bytes, count);
}

plait_status plait_draft_truncate(plait_draft *draft, int64_t bytes) {
    return ftruncate(draft->descriptor, bytes) == 0
               ? PLAIT_OK
               : plait_fail_system(errno, "write", draft->path);
}

static int open_within(int folder, const char *name, int flags) {
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        char above[LONGEST_NAME];
        snprintf(above, sizeof above, "%.*s", (int)(slash - name), name);
        if (mkdirat(folder, above, 0777) != 0 && errno != EEXIST)
            return -1;
    }
    return openat(folder, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, 0666);
}

/* Whether `name` is one of the last two in the list. A writer may alternate between two files, and
 * each should be synced only once. */
static bool is_noted(const plait_draft *draft, const char *name) {
    const plait_text *names = &draft->unsynced;
    for (size_t i = 0; i < 2; i++)
        if (draft->latest[i] < names->length && strcmp(names->data + draft->latest[i], name) == 0)
            return true;
    return false;
}

static plait_status note_unsynced(plait_draft *draft, const char *name) {
    plait_text *names = &draft->unsynced;
    plait_monitor_enter(&draft->monitor);
    if (!names->failed && !is_noted(draft, name)) {
        draft->latest[1] = names->length > 0 ? draft->latest[0] : 0;
        draft->latest[0] = names->length;
        plait_text_append_bytes(names, name, strlen(name) + 1);
    }
    plait_status status = plait_text_status(names);
    plait_monitor_leave(&draft->monitor);
    return status;
}

static plait_status write_within(plait_draft *draft, const char *name, int flags, int64_t offset,
                                 const void *bytes, size_t count) {
    int descriptor = open_within(draft->descriptor, name, flags);
    if (descriptor < 0)
        return plait_fail_system(errno, "write", draft->path);
    plait_status status = write_all(draft, descriptor, offset, bytes, count);
    if (close(descriptor) != 0 && status == PLAIT_OK)
        status = plait_fail_system(errno, "write", draft->path);
    return status == PLAIT_OK ? note_unsynced(draft, name) : status;
}

plait_status plait_draft_write_within(plait_draft *draft, const char *name, int64_t offset,
                                      const void *bytes, size_t count) {
    return write_within(draft, name, 0, offset, bytes, count);
}

plait_status plait_draft_put_within(plait_draft *draft, const char *name, const void *bytes,
                                    size_t count) {
    return write_within(draft, name, O_TRUNC, 0, bytes, count);
}

static plait_status sync_descriptor(const plait_draft *draft, int descriptor) {
    return descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL)
               ? PLAIT_OK
               : plait_fail_system(errno, "write", draft->path);
}

/* Syncs the file or folder that the first `length` bytes of `name` name. */
static plait_status sync_within(const plait_draft *draft, const char *name, size_t length) {
    char part[LONGEST_NAME];
    snprintf(part, sizeof part, "%.*s", (int)length, name);
    int descriptor = openat(draft->descriptor, part, O_RDONLY | O_CLOEXEC);
    plait_status status = sync_descriptor(draft, descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

/* Syncs each listed file, and those of its parent folders that the previous file does not share. */
static plait_status sync_names(const plait_draft *draft, const plait_text *names) {
    const char *previous = "";
    for (size_t at = 0; at < names->length; at += strlen(previous) + 1) {
        const char *name = names->data + at;
        PLAIT_TRY(sync_within(draft, name, strlen(name)));
        for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
            if (strncmp(name, previous, (size_t)(slash - name) + 1) != 0)
                PLAIT_TRY(sync_within(draft, name, (size_t)(slash - name)));
        previous = name;
    }
    return plait_text_status(names);
}

plait_status plait_draft_sync(plait_draft *draft) {
    plait_monitor_enter(&draft->monitor);
    plait_text names = draft->unsynced;
    draft->unsynced = (plait_text){0};
    plait_monitor_leave(&draft->monitor);
    plait_status status = sync_names(draft, &names);
    plait_text_release(&names);
    return status == PLAIT_OK ? sync_descriptor(draft, draft->descriptor) : status;
}

static int rename_unless_taken(const char *from, const char *to) {
    int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    if (result == 0 || (errno != EINVAL && errno != ENOSYS))
        return result;
    /* Network file systems lack RENAME_NOREPLACE, so use link(). A few lack that too. */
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
            plait_path_remove_tree(draft->temporary.data);
    }
    plait_monitor_destroy(&draft->monitor);
    plait_text_release(&draft->unsynced);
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

plait_status plait_backup_create(const char *path, bool vacate, plait_text *backup) {
    plait_status status = name_beside(path, 0, ".partial.old", backup);
    if (status == PLAIT_OK) {
        if ((!vacate && link(path, backup->data) == 0) || rename(path, backup->data) == 0)
            return PLAIT_OK;
        if (errno != ENOENT)
            status = plait_fail_system(errno, "replace", path);
    }
    plait_text_release(backup);
    return status;
}

/* rename() does nothing if both names are links to one file, so the backup's name is unlinked
 * too. */
void plait_backup_restore(const char *path, plait_text *backup) {
    if (backup->data && rename(backup->data, path) == 0)
        unlink(backup->data);
    plait_text_release(backup);
}

void plait_backup_discard(plait_text *backup) {
    if (backup->data)
        plait_path_remove_tree(backup->data);
    plait_text_release(backup);
}
