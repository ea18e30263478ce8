/* What a folder holds, at any depth. */
#ifndef PLAIT_TESTS_FAULTS_FOLDER_H
#define PLAIT_TESTS_FAULTS_FOLDER_H

#include "base/hash.h"

enum {
    MOST_ENTRIES = 256
};

typedef struct entry {
    char path[160];
    plait_digest contents; /* zero for a folder */
} entry;

typedef struct inventory {
    int count;
    entry entries[MOST_ENTRIES];
} inventory;

void take_inventory(const char *folder, inventory *list);

bool is_unfinished(const entry *file);

/* Whether the list has these contents under this path; or for `has_contents`, under any. */
bool has_entry(const inventory *list, const entry *file);
bool has_contents(const inventory *list, const entry *file);

/* Leaves the folder there, with nothing in it. */
void empty_folder(const char *folder);

#endif
