#include "faults/folder.h"

#include "base/file.h"
#include "support/check.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

static inventory *growing;

static int add_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)place;
    assert_true(growing->count < MOST_ENTRIES);
    entry *added = &growing->entries[growing->count++];
    *added = (entry){0};
    snprintf(added->path, sizeof added->path, "%s", path);
    if (kind == FTW_F) {
        plait_text bytes = {0};
        assert_ok(plait_file_load(path, INT32_MAX, &bytes));
        added->contents = plait_hash(plait_text_string(&bytes), bytes.length);
        plait_text_release(&bytes);
    }
    return 0;
}

void take_inventory(const char *folder, inventory *list) {
    growing = list;
    list->count = 0;
    assert_int_equal(nftw(folder, add_entry, 8, FTW_PHYS), 0);
}

bool is_unfinished(const entry *file) {
    return strstr(file->path, ".partial") != NULL;
}

static bool find(const inventory *list, const char *path, plait_digest contents) {
    for (const entry *each = list->entries; each < list->entries + list->count; each++)
        if (memcmp(&each->contents, &contents, sizeof contents) == 0 &&
            (!path || strcmp(each->path, path) == 0))
            return true;
    return false;
}

bool has_entry(const inventory *list, const entry *file) {
    return find(list, file->path, file->contents);
}

bool has_contents(const inventory *list, const entry *file) {
    return find(list, NULL, file->contents);
}

static int remove_inner(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind;
    return place->level > 0 ? remove(path) : 0;
}

void empty_folder(const char *folder) {
    assert_int_equal(nftw(folder, remove_inner, 8, FTW_DEPTH | FTW_PHYS), 0);
}
