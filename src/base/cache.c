/* A cache file holds the entry's bytes and then a checksum, which covers the bytes and the key. */
#include "base/cache.h"

#include "base/draft.h"
#include "base/error.h"
#include "base/file.h"
#include "base/machine.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_ENTRY = 256 << 20
};

static plait_digest checksum(plait_digest key, const void *bytes, size_t count) {
    plait_digest both[] = {key, plait_hash(bytes, count)};
    return plait_hash(both, sizeof both);
}

static bool name_folder(plait_text *path) {
    const char *chosen = plait_environment("PLAIT_CACHE_DIR");
    const char *caches = plait_environment("XDG_CACHE_HOME");
    const char *home = plait_environment("HOME");
    if (chosen)
        plait_text_append(path, chosen);
    else if (caches && caches[0] == '/')
        plait_text_format(path, "%s/plait", caches);
    else if (home)
        plait_text_format(path, "%s/.cache/plait", home);
    return path->data && !path->failed;
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

static bool name_entry(const char *kind, plait_digest key, bool create, plait_text *path) {
    if (!name_folder(path))
        return false;
    if (create)
        make_folders(path->data);
    if (!plait_path_is_private(path->data))
        return false;
    plait_text_format(path, "/%s.%s", plait_digest_format(key).text, kind);
    return !path->failed;
}

static bool verify_checksum(plait_digest key, plait_text *bytes) {
    if (bytes->length < sizeof key)
        return false;
    bytes->length -= sizeof key;
    plait_digest expected = checksum(key, bytes->data, bytes->length);
    bool intact = memcmp(&expected, bytes->data + bytes->length, sizeof expected) == 0;
    bytes->data[bytes->length] = '\0';
    return intact;
}

bool plait_cache_load(const char *kind, plait_digest key, plait_text *bytes) {
    plait_text path = {0};
    bool hit = name_entry(kind, key, false, &path) &&
               plait_file_load_private(path.data, LARGEST_ENTRY, bytes) &&
               verify_checksum(key, bytes);
    plait_text_release(&path);
    if (!hit)
        plait_text_release(bytes);
    return hit;
}

/* The file is not synced: the checksum catches an entry that a crash left incomplete. */
static plait_status write_entry(plait_draft *draft, plait_digest key, const void *bytes,
                                size_t count) {
    plait_digest ending = checksum(key, bytes, count);
    PLAIT_TRY(plait_draft_write(draft, 0, bytes, count));
    PLAIT_TRY(plait_draft_write(draft, (int64_t)count, &ending, sizeof ending));
    return plait_draft_publish(draft, true);
}

void plait_cache_store(const char *kind, plait_digest key, const void *bytes, size_t count) {
    plait_text path = {0};
    plait_draft *draft = NULL;
    if (name_entry(kind, key, true, &path) &&
        plait_draft_create_private(path.data, &draft) == PLAIT_OK)
        write_entry(draft, key, bytes, count);
    plait_draft_release(draft);
    plait_text_release(&path);
}
