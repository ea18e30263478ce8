#include "base/draft.h"

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    NAMING_TRIES = 100,
    WRITE_BACK_BYTES = 1 << 20
};

struct plait_draft {
    int descriptor;
    bool published;
    char *path;
    plait_text temporary;
};

static plait_status open_temporary(plait_draft *draft) {
    const char *slash = strrchr(draft->path, '/');
    int folder_length = slash ? (int)(slash - draft->path) + 1 : 0;
    for (int attempt = 0; attempt < NAMING_TRIES; attempt++) {
        double seed[] = {plait_clock_seconds(), getpid(), attempt};
        plait_digest_text name = plait_digest_format(plait_hash(seed, sizeof seed));
        plait_text_release(&draft->temporary);
        plait_text_format(&draft->temporary, "%.*splait-%.12s.partial", folder_length, draft->path,
                          name.text);
        PLAIT_TRY(plait_text_status(&draft->temporary));
        draft->descriptor =
            open(draft->temporary.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (draft->descriptor >= 0)
            return PLAIT_OK;
        if (errno != EEXIST)
            break;
    }
    return plait_fail_system(errno, "create", draft->path);
}

plait_status plait_draft_create(const char *path, plait_draft **draft) {
    *draft = plait_allocate(1, sizeof **draft);
    if (!*draft)
        return PLAIT_ERROR_MEMORY;
    (*draft)->descriptor = -1;
    (*draft)->path = plait_copy_string(path);
    plait_status status = (*draft)->path ? open_temporary(*draft) : PLAIT_ERROR_MEMORY;
    if (status != PLAIT_OK) {
        plait_draft_release(*draft);
        *draft = NULL;
    }
    return status;
}

plait_status plait_draft_write(plait_draft *draft, int64_t offset, const void *bytes,
                               size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t wrote = pwrite(draft->descriptor, (const char *)bytes + done, count - done,
                               offset + (int64_t)done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            return plait_fail_system(errno, "write", draft->path);
    }
    /* Starting the disk now leaves little for the final sync, which reports any failure. */
    if (count >= WRITE_BACK_BYTES)
        sync_file_range(draft->descriptor, offset, (int64_t)count, SYNC_FILE_RANGE_WRITE);
    return PLAIT_OK;
}

plait_status plait_draft_sync(plait_draft *draft) {
    if (fsync(draft->descriptor) != 0 && errno != EINVAL)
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
    draft->published = true;
    return PLAIT_OK;
}

void plait_draft_release(plait_draft *draft) {
    if (!draft)
        return;
    if (draft->descriptor >= 0) {
        close(draft->descriptor);
        if (!draft->published)
            unlink(draft->temporary.data);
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
