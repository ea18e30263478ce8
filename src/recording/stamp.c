#include "recording/stamp.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/memory.h"
#include "base/path.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_FOLDER = 6 /* stops the recursion in a loop of symbolic links */
};

static void add_pair(plait_digest *sum, uint64_t first, uint64_t second) {
    plait_digest digest = plait_hash((uint64_t[]){first, second}, 2 * sizeof(uint64_t));
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        sum->bytes[i] = (unsigned char)(sum->bytes[i] + digest.bytes[i]);
}

void plait_stamp_add_file(plait_stamp *stamp, plait_path_facts facts) {
    if (facts.kind != PLAIT_PATH_FILE)
        return;
    add_pair(&stamp->contents, (uint64_t)facts.bytes, facts.written);
    add_pair(&stamp->identity, facts.inode, facts.changed);
}

typedef plait_status visitor(void *context, const char *path, plait_path_facts facts);

/* Calls `visit` for the file at `path`, or for every file under that folder, down to DEEPEST_FOLDER
 * levels. Other kinds of entry are ignored. */
static plait_status walk(const char *path, int depth, visitor *visit, void *context) {
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(path, &facts));
    if (facts.kind == PLAIT_PATH_FILE)
        return visit(context, path, facts);
    if (facts.kind != PLAIT_PATH_FOLDER || depth == DEEPEST_FOLDER)
        return PLAIT_OK;
    plait_listing listing = {0};
    plait_status status = plait_listing_read(path, &listing);
    for (size_t i = 0; status == PLAIT_OK && i < listing.count; i++) {
        plait_text member = {0};
        plait_text_format(&member, "%s/%s", path, listing.names[i]);
        status = member.failed ? PLAIT_ERROR_MEMORY : walk(member.data, depth + 1, visit, context);
        plait_text_release(&member);
    }
    plait_listing_release(&listing);
    return status;
}

static plait_status add_to_stamp(void *stamp, const char *path, plait_path_facts facts) {
    (void)path;
    plait_stamp_add_file(stamp, facts);
    return PLAIT_OK;
}

plait_status plait_stamp_add_folder(plait_stamp *stamp, const char *folder) {
    return walk(folder, 0, add_to_stamp, stamp);
}

typedef struct plait_snapshot_file {
    plait_digest path;
    int64_t bytes;
    uint64_t written;
} snapshot_file;

static int compare_paths(const void *one, const void *other) {
    return memcmp(one, other, sizeof(plait_digest));
}

static plait_status add_to_snapshot(void *context, const char *path, plait_path_facts facts) {
    plait_snapshot *self = context;
    if (self->count == self->room) {
        size_t room = 2 * self->room + 16;
        snapshot_file *files = plait_reallocate(self->files, room, sizeof *files);
        if (!files)
            return PLAIT_ERROR_MEMORY;
        self->files = files;
        self->room = room;
    }
    self->files[self->count++] = (snapshot_file){
        .path = plait_hash(path, strlen(path)), .bytes = facts.bytes, .written = facts.written};
    if (facts.changed > self->latest)
        self->latest = facts.changed;
    return PLAIT_OK;
}

plait_status plait_snapshot_take(plait_snapshot *snapshot, const char *folder) {
    PLAIT_TRY(walk(folder, 0, add_to_snapshot, snapshot));
    if (snapshot->files)
        qsort(snapshot->files, snapshot->count, sizeof *snapshot->files, compare_paths);
    plait_path_wait_past(snapshot->latest);
    return PLAIT_OK;
}

void plait_snapshot_release(plait_snapshot *snapshot) {
    plait_free(snapshot->files);
    *snapshot = (plait_snapshot){0};
}

plait_status plait_snapshot_check(const plait_snapshot *snapshot, const char *path) {
    if (!snapshot->files)
        return PLAIT_OK;
    plait_path_facts now;
    PLAIT_TRY(plait_path_examine(path, &now));
    plait_digest key = plait_hash(path, strlen(path));
    const snapshot_file *then =
        bsearch(&key, snapshot->files, snapshot->count, sizeof *then, compare_paths);
    bool present = now.kind == PLAIT_PATH_FILE;
    if (then ? present && now.bytes == then->bytes && now.written == then->written : !present)
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has changed since its array was opened: it was %s",
                      path, present ? "written to" : "deleted");
}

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

/* Hashes a piece from the end of each eighth of the file's original length. That avoids the header,
 * where a recorder updates the length as it appends. */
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

static plait_status start_watch(plait_watch *self, const char *path) {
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
    plait_status status = *watch ? start_watch(*watch, path) : PLAIT_ERROR_MEMORY;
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

/* Decides whether a change affects the samples. Where sizes and times cannot tell, as for a copy
 * that kept its times or a file that grew, it compares the hashed pieces. */
static plait_status check_change(const plait_watch *self, plait_path_facts now) {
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
    /* The file may only have been moved, or made unreadable. Its open descriptor still works. */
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
    PLAIT_TRY(check_change(watch, now));
    atomic_store(&watch->accepted, now.changed);
    return PLAIT_OK;
}

bool plait_watch_was_touched(const plait_watch *watch) {
    return atomic_load(&watch->accepted) != watch->opened.changed;
}

plait_digest plait_watch_digest(const plait_watch *watch) {
    return watch->digest;
}
