#include "pipeline/resume/journal.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/path.h"
#include "base/workspace.h"
#include "pipeline/output/writing.h"
#include "recording/json.h"

#include <string.h>

enum {
    DIGITS = sizeof(plait_digest_text) - 1,
    PIECE_BYTES = 4096
};

plait_status plait_journal_locate(plait_journal *journal, const char *output) {
    plait_text_format(&journal->path, "%.*s" PLAIT_WORKSPACE_SUFFIX "/" PLAIT_JOURNAL_NAME,
                      (int)plait_path_trimmed_length(output), output);
    return plait_text_status(&journal->path);
}

/* Stops early at a NUL, which is what a crash leaves of data that never reached the disk. */
static plait_status read_line(const plait_journal *journal, plait_text *line) {
    char piece[PIECE_BYTES];
    int64_t size = plait_file_size(journal->file);
    for (int64_t at = journal->bytes; at < size; at += PIECE_BYTES) {
        size_t count = (size_t)plait_min(PIECE_BYTES, size - at);
        PLAIT_TRY(plait_file_read(journal->file, at, piece, count));
        const char *end = memchr(piece, '\n', count);
        plait_text_append_bytes(line, piece, end ? (size_t)(end - piece) + 1 : count);
        if (end || memchr(piece, '\0', count))
            break;
    }
    return plait_text_status(line);
}

/* Overwrites the line's digest with the previous line's, and hashes the result. */
static plait_digest hash_line(const plait_journal *journal, plait_text *line) {
    memcpy(line->data, plait_digest_format(journal->latest).text, DIGITS);
    return plait_hash(line->data, line->length);
}

/* Parses the line if its digest is right. Otherwise leaves `*entry` NULL, which ends the
 * journal. */
static plait_status accept(plait_journal *journal, plait_text *line, json_t **entry) {
    plait_digest digest;
    if (!line->data || !plait_digest_parse(line->data, &digest) ||
        !plait_digest_is(hash_line(journal, line), plait_digest_format(digest).text))
        return PLAIT_OK;
    journal->bytes += (int64_t)line->length;
    journal->latest = digest;
    *entry = json_loadb(line->data + DIGITS, line->length - DIGITS, 0, NULL);
    return *entry ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
}

plait_status plait_journal_read(plait_journal *journal, json_t **entry) {
    *entry = NULL;
    if (!journal->file && plait_path_is_absent(journal->path.data))
        return PLAIT_OK;
    if (!journal->file)
        PLAIT_TRY(plait_file_open(journal->path.data, &journal->file));
    plait_text line = {0};
    plait_status status = read_line(journal, &line);
    if (status == PLAIT_OK)
        status = accept(journal, &line, entry);
    plait_text_release(&line);
    return status;
}

/* Appends a line durably, with a digest at its start that chains it to the previous line. A new
 * journal gets its name only after its first line is synced, so it never appears empty. */
static plait_status write_line(plait_journal *journal, plait_text *line) {
    const char *path = journal->path.data;
    bool first = journal->bytes == 0;
    if (!journal->draft)
        PLAIT_TRY(first ? plait_draft_create(path, &journal->draft)
                        : plait_draft_reopen(path, path, &journal->draft));
    plait_digest digest = hash_line(journal, line);
    memcpy(line->data, plait_digest_format(digest).text, DIGITS);
    PLAIT_TRY(plait_draft_write(journal->draft, journal->bytes, line->data, line->length));
    PLAIT_TRY(plait_draft_sync(journal->draft));
    if (first)
        PLAIT_TRY(plait_draft_publish(journal->draft, true));
    journal->bytes += (int64_t)line->length;
    journal->latest = digest;
    return first ? plait_path_sync_name(path) : PLAIT_OK;
}

plait_status plait_journal_append(plait_journal *journal, json_t *entry) {
    plait_text line = {0};
    plait_text_format(&line, "%*s ", DIGITS, "");
    bool made = json_dump_callback(entry, plait_json_append_piece, &line, JSON_COMPACT) == 0;
    plait_text_append(&line, "\n");
    json_decref(entry);
    plait_status status =
        made && line.data && !line.failed ? write_line(journal, &line) : PLAIT_JSON_OUT_OF_MEMORY;
    plait_text_release(&line);
    return status;
}

void plait_journal_release(plait_journal *journal) {
    plait_draft_release(journal->draft);
    plait_file_close(journal->file);
    plait_text_release(&journal->path);
    *journal = (plait_journal){0};
}
