#include "base/file.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

struct plait_file {
    int descriptor;
    int64_t size;
    char *path;
};

static bool is_private(const struct stat *facts) {
    return facts->st_uid == geteuid() && !(facts->st_mode & (S_IWGRP | S_IWOTH));
}

static plait_status open_regular(plait_file *file, const char *path) {
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return plait_fail_system(errno, "open", path);
    if (!S_ISREG(facts.st_mode))
        return PLAIT_FAIL(PLAIT_ERROR_IO, "cannot read '%s': it is %s", path,
                          S_ISDIR(facts.st_mode) ? "a folder" : "not a regular file");
    file->size = facts.st_size;
    file->path = plait_copy_string(path);
    return file->path ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

plait_status plait_file_open(const char *path, plait_file **file) {
    *file = plait_allocate(1, sizeof **file);
    if (!*file)
        return PLAIT_ERROR_MEMORY;
    plait_status status = open_regular(*file, path);
    if (status != PLAIT_OK) {
        plait_file_close(*file);
        *file = NULL;
    }
    return status;
}

void plait_file_close(plait_file *file) {
    if (!file)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    plait_free(file->path);
    plait_free(file);
}

int64_t plait_file_size(const plait_file *file) {
    return file->size;
}

plait_status plait_file_read(const plait_file *file, int64_t offset, void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        int64_t at = offset + (int64_t)done;
        ssize_t got = pread(file->descriptor, (char *)bytes + done, count - done, at);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return PLAIT_FAIL(PLAIT_ERROR_IO,
                              "cannot read '%s' at byte %" PRId64 ": the file has become shorter",
                              file->path, at);
        else if (errno != EINTR)
            return plait_fail_system(errno, "read", file->path);
    }
    return PLAIT_OK;
}

static plait_status load(const plait_file *file, int64_t limit, plait_text *text) {
    if (file->size > limit)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has %" PRId64 " bytes: the limit is %" PRId64,
                          file->path, file->size, limit);
    char piece[16384];
    for (int64_t at = 0; at < file->size; at += (int64_t)sizeof piece) {
        size_t count = (size_t)plait_min(sizeof piece, file->size - at);
        PLAIT_TRY(plait_file_read(file, at, piece, count));
        plait_text_append_bytes(text, piece, count);
    }
    return plait_text_status(text);
}

plait_status plait_file_load(const char *path, int64_t limit, plait_text *text) {
    plait_file *file = NULL;
    plait_status status = plait_file_open(path, &file);
    if (file)
        status = load(file, limit, text);
    plait_file_close(file);
    return status;
}

bool plait_file_load_private(const char *path, int64_t limit, plait_text *text) {
    plait_file *file = NULL;
    struct stat facts;
    bool loaded = plait_file_open(path, &file) == PLAIT_OK &&
                  fstat(file->descriptor, &facts) == 0 && is_private(&facts) &&
                  load(file, limit, text) == PLAIT_OK;
    plait_file_close(file);
    return loaded;
}

bool plait_path_is_private(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && is_private(&facts);
}
