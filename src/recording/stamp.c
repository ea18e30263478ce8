#include "recording/stamp.h"

#include "base/listing.h"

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

static plait_status add_tree(plait_stamp *stamp, const char *path, int depth) {
    plait_path_facts facts = plait_path_inspect(path);
    plait_stamp_add_file(stamp, facts);
    if (facts.kind != PLAIT_PATH_FOLDER || depth == DEEPEST_FOLDER)
        return PLAIT_OK;
    plait_listing listing = {0};
    plait_status status = plait_listing_read(path, &listing);
    for (size_t i = 0; status == PLAIT_OK && i < listing.count; i++) {
        plait_text member = {0};
        plait_text_format(&member, "%s/%s", path, listing.names[i]);
        status = member.failed ? PLAIT_ERROR_MEMORY : add_tree(stamp, member.data, depth + 1);
        plait_text_release(&member);
    }
    plait_listing_release(&listing);
    return status;
}

plait_status plait_stamp_add_folder(plait_stamp *stamp, const char *folder) {
    return add_tree(stamp, folder, 0);
}
