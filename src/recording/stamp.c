#include "recording/stamp.h"

#include "base/error.h"
#include "base/listing.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_FOLDER = 6 /* a loop of links ends here */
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
