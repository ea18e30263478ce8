/* The target for the small files that a machine keeps: the cache's entries, and its cgroups. */
#include "fuzz.h"

#include "base/cache.h"
#include "base/cgroup.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/machine.h"
#include "base/path.h"

#include <stdio.h>
#include <string.h>

static plait_digest read_seal(const char *path) {
    plait_text entry = {0};
    plait_digest seal;
    REQUIRE(plait_file_load(path, MEMORY, &entry) == PLAIT_OK && entry.length >= sizeof seal);
    memcpy(&seal, entry.data + entry.length - sizeof seal, sizeof seal);
    plait_text_release(&entry);
    return seal;
}

/* Every kind of entry is sealed alike. The file "over" is written over the start of this one, and
 * "after" is added to it. libFuzzer sees what is compared, and so can make a new seal that fits. */
static void damage_entry(const char *contents) {
    static const char *const harms[][2] = {{"over", "r+e"}, {"after", "ae"}};
    plait_digest key = {0};
    plait_cache_store("kernel", key, contents, strlen(contents));
    char path[64];
    snprintf(path, sizeof path, "cache/%s.kernel", plait_digest_format(key).text);
    plait_digest_text seal = plait_digest_format(read_seal(path));
    for (size_t i = 0; i < PLAIT_COUNT(harms); i++) {
        plait_text bytes = {0};
        FILE *entry = fopen(path, harms[i][1]);
        REQUIRE(entry != NULL);
        if (plait_file_load(harms[i][0], MEMORY, &bytes) == PLAIT_OK)
            fwrite(plait_text_string(&bytes), 1, bytes.length, entry);
        fclose(entry);
        plait_text_release(&bytes);
        if (plait_cache_load("kernel", key, &bytes) && plait_digest_is(read_seal(path), seal.text))
            REQUIRE(bytes.length == strlen(contents) && strcmp(bytes.data, contents) == 0);
        plait_text_release(&bytes);
    }
}

static plait_status do_nothing(void *context, plait_stream *stream, size_t candidate) {
    (void)context, (void)stream, (void)candidate;
    return PLAIT_OK;
}

static plait_status prefer_first(void *context, plait_stream *stream, size_t candidate,
                                 bool *right) {
    (void)context, (void)stream;
    *right = candidate == 0;
    return PLAIT_OK;
}

/* Only the cache can make the second win. */
static bool second_wins(void) {
    static const plait_candidate candidates[] = {{"first", false}, {"second", false}};
    plait_device *device = open_cpu();
    size_t winner = 0;
    REQUIRE(plait_tune(device,
                       PLAIT_TUNING(.operation = "nothing", .candidates = candidates,
                                    .candidate_count = 2, .run = do_nothing, .check = prefer_first),
                       &winner) == PLAIT_OK);
    plait_device_release(device);
    return winner == 1;
}

static bool plant_winner(const char *name) {
    second_wins();
    plait_listing entries = {0};
    REQUIRE(plait_listing_read("cache", &entries) == PLAIT_OK);
    plait_digest key;
    for (size_t i = 0; i < entries.count; i++)
        if (plait_digest_parse(entries.names[i], &key))
            plait_cache_store("winner", key, name, strlen(name));
    plait_listing_release(&entries);
    bool taken = second_wins();
    REQUIRE(taken == (strcmp(name, "second") == 0));
    return taken;
}

bool fuzz_machine(char *text) {
    plait_text groups = {0};
    bool inside = plait_file_load("cgroup", MEMORY, &groups) == PLAIT_OK &&
                  !memmem(plait_text_string(&groups), groups.length, "..", 2);
    plait_text_release(&groups);
    if (!inside || plait_path_exists("cache"))
        return false;
    int quota = plait_cgroup_quota("cgroup", ".");
    REQUIRE(quota >= 0);
    bool taken = plant_winner(text);
    damage_entry(text);
    return taken && quota > 0;
}
