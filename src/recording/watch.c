#include "recording/watch.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"

#include <stdatomic.h>
#include <string.h>

enum {
    PIECES = 8,
    PIECE_BYTES = 4096
};

struct plait_watch {
    char *path;
    plait_path_facts opened;
    plait_digest digest;
    _Atomic uint64_t accepted; /* the time of the latest change that was found harmless */
};

/* Each piece ends an eighth of the original length. That leaves out the header, in which a
 * recorder updates the length as it appends. */
static plait_status hash_pieces(const plait_watch *self, plait_digest *digest) {
    int64_t bytes = self->opened.bytes, step = bytes / PIECES;
    int64_t length = plait_min(PIECE_BYTES, plait_divide_up(step, 2));
    plait_digest digests[PIECES];
    plait_file *file = NULL;
    plait_status status = plait_file_open(self->path, &file);
    for (int i = 0; status == PLAIT_OK && i < PIECES; i++) {
        char piece[PIECE_BYTES] = "";
        status = plait_file_read(file, bytes - i * step - length, piece, (size_t)length);
        digests[i] = plait_hash(piece, (size_t)length);
    }
    plait_file_close(file);
    if (status == PLAIT_OK)
        *digest = plait_hash(digests, sizeof digests);
    return status;
}

static plait_status start(plait_watch *self, const char *path) {
    self->path = plait_path_resolve(path);
    if (!self->path)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_path_examine(self->path, &self->opened));
    atomic_init(&self->accepted, self->opened.changed);
    plait_path_wait_past(self->opened.changed);
    return hash_pieces(self, &self->digest);
}

plait_status plait_watch_create(const char *path, plait_watch **watch) {
    *watch = plait_allocate(1, sizeof **watch);
    plait_status status = *watch ? start(*watch, path) : PLAIT_ERROR_MEMORY;
    if (status != PLAIT_OK) {
        plait_watch_release(*watch);
        *watch = NULL;
    }
    return status;
}

void plait_watch_release(plait_watch *watch) {
    if (watch)
        plait_free(watch->path);
    plait_free(watch);
}

static bool is_rewritten(plait_path_facts then, plait_path_facts now) {
    return now.bytes == then.bytes && now.written != then.written;
}

static plait_status refuse(const plait_watch *self, const char *what) {
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has changed since it was opened: it was %s",
                      self->path, what);
}

/* A copy that keeps its times, or a longer file, is told from the original by the pieces. */
static plait_status judge(const plait_watch *self, plait_path_facts now) {
    plait_path_facts then = self->opened;
    if (now.inode != then.inode && (now.bytes != then.bytes || now.written != then.written))
        return refuse(self, "replaced");
    if (now.bytes < then.bytes)
        return PLAIT_FAIL(PLAIT_ERROR_IO, "cannot read '%s': the file has become shorter",
                          self->path);
    if (is_rewritten(then, now))
        return refuse(self, "written to");
    plait_digest digest = self->digest;
    plait_status status = hash_pieces(self, &digest);
    if (memcmp(&digest, &self->digest, sizeof digest) != 0)
        return refuse(self, now.inode == then.inode ? "overwritten" : "replaced");
    /* It may just have been moved, or have lost its permissions. What is open can still be read. */
    bool hidden = status != PLAIT_OK &&
                  (plait_path_is_absent(self->path) || plait_path_is_forbidden(self->path));
    return hidden ? PLAIT_OK : status;
}

plait_status plait_watch_check(plait_watch *watch) {
    plait_path_facts now;
    PLAIT_TRY(plait_path_examine(watch->path, &now));
    if (is_rewritten(watch->opened, now)) {
        /* An append that is under way has set the time, but not yet the size. */
        plait_path_wait_past(now.changed);
        PLAIT_TRY(plait_path_examine(watch->path, &now));
    }
    bool known = now.changed == atomic_load(&watch->accepted) && now.bytes >= watch->opened.bytes &&
                 !is_rewritten(watch->opened, now);
    if (known || now.kind == PLAIT_PATH_NOTHING)
        return PLAIT_OK;
    PLAIT_TRY(judge(watch, now));
    atomic_store(&watch->accepted, now.changed);
    return PLAIT_OK;
}

bool plait_watch_was_touched(const plait_watch *watch) {
    return atomic_load(&watch->accepted) != watch->opened.changed;
}

plait_digest plait_watch_digest(const plait_watch *watch) {
    return watch->digest;
}
