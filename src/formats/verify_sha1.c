#include "formats/verify_sha1.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "formats/format.h"
#include "formats/spikeglx/spikeglx.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <string.h>

#ifdef PLAIT_HAVE_NETTLE
#include "formats/sha1.h"

enum {
    PIECE_BYTES = 4 << 20
};

struct plait_sha1_check {
    const char *path;
    int64_t frames;
    plait_observer observer;
    /* A record or a .ch has verified the file, so its .meta may be an earlier file's, as IBL's
     * are. */
    bool vouched;
    plait_sha1_text in_meta, in_index; /* of the samples; empty if there is none */
    plait_sha1 hash;
};

#define DIFFERS(self, file, format, ...)                                                           \
    PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' does not match its " file ": " format, (self)->path,        \
               __VA_ARGS__)

/* Empty unless it has a SHA-1's length: CatGT and Plait write "0". */
static plait_sha1_text read_digits(const char *text) {
    plait_sha1_text digits = {""};
    if (text && strlen(text) == sizeof digits.text - 1)
        memcpy(digits.text, text, sizeof digits.text);
    return digits;
}

static bool differs(plait_sha1 hash, plait_sha1_text stated) {
    return *stated.text && !plait_equal_ignoring_case(plait_sha1_finish(hash).text, stated.text);
}

/* Adds a file's stored bytes to `hash`. Progress is scaled from bytes to the recording's frames. */
static plait_status hash_file(const plait_sha1_check *self, const plait_file *file,
                              plait_sha1 *hash) {
    void *piece = plait_allocate_aligned(PIECE_BYTES);
    plait_status status = piece ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    int64_t size = plait_file_size(file);
    for (int64_t at = 0; status == PLAIT_OK && at < size; at += PIECE_BYTES) {
        size_t count = (size_t)plait_min(PIECE_BYTES, size - at);
        status = plait_file_read(file, at, piece, count);
        if (status != PLAIT_OK)
            break;
        plait_sha1_add(hash, piece, count);
        int64_t done =
            (int64_t)((double)(at + (int64_t)count) / (double)size * (double)self->frames);
        status = plait_observer_report(
            self->observer, (plait_progress){"checking the compressed file", done, self->frames});
    }
    plait_free(piece);
    return status;
}

static plait_status compare_streams(const plait_sha1_check *self, plait_sha1_text stated) {
    plait_file *file = NULL;
    plait_sha1 hash = plait_sha1_start();
    PLAIT_TRY(plait_file_open(self->path, &file));
    plait_status status = hash_file(self, file, &hash);
    plait_file_close(file);
    if (status == PLAIT_OK && differs(hash, stated))
        return DIFFERS(self, ".ch", "its SHA-1 is %s", plait_sha1_finish(hash).text);
    return status;
}

/* Takes the hashes from a .cbin's .ch: that of the compressed file is checked now, and that of the
 * samples is kept for later. Either one vouches for the file. */
static plait_status consult_index(plait_sha1_check *self, plait_dtype dtype) {
    plait_text path = {0};
    json_t *index = NULL;
    plait_status status = plait_find_partner(self->path, ".ch", &path);
    if (status == PLAIT_OK)
        status = plait_metadata_load_json(path.data, &index);
    plait_sha1_text streams = read_digits(plait_metadata_string(index, "sha1_compressed"));
    /* mtscomp rounds the differences of floats, so those never come back as they were hashed. */
    bool rounded =
        plait_dtype_is_float(dtype) && (json_is_true(json_object_get(index, "do_time_diff")) ||
                                        json_is_true(json_object_get(index, "do_spatial_diff")));
    if (!rounded)
        self->in_index = read_digits(plait_metadata_string(index, "sha1_uncompressed"));
    self->vouched |= *streams.text || *self->in_index.text;
    json_decref(index);
    plait_text_release(&path);
    return status == PLAIT_OK && *streams.text ? compare_streams(self, streams) : status;
}

/* Keeps the .meta's fileSHA1 for later. A SpikeGLX .bin that nothing else vouches for must also
 * have the size that fileSizeBytes states. */
static plait_status consult_meta(plait_sha1_check *self, const plait_description *description) {
    plait_spikeglx_source source = {0};
    int64_t stated = 0;
    bool sized = false;
    plait_status status = plait_spikeglx_parse(description->header, &source);
    if (status == PLAIT_OK) {
        const char *size = plait_meta_get(&source.meta, "fileSizeBytes");
        sized = size && plait_parse_integer(size, &stated);
        self->in_meta = read_digits(plait_meta_get(&source.meta, "fileSHA1"));
    }
    plait_spikeglx_release(&source);
    PLAIT_TRY(status);
    if (self->vouched || !sized || strcmp(description->format, PLAIT_SPIKEGLX) != 0)
        return PLAIT_OK;
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(self->path, &facts));
    if (facts.bytes != stated)
        return DIFFERS(self, ".meta", "it has %" PRId64 " bytes, and fileSizeBytes is %" PRId64,
                       facts.bytes, stated);
    return PLAIT_OK;
}

plait_status plait_sha1_check_start(const char *path, const plait_description *description,
                                    bool recorded, plait_observer observer,
                                    plait_sha1_check **check) {
    plait_sha1_check self = {.path = path,
                             .frames = description->frames,
                             .observer = observer,
                             .vouched = recorded,
                             .hash = plait_sha1_start()};
    if (strcmp(description->format, PLAIT_MTSCOMP) == 0)
        PLAIT_TRY(consult_index(&self, description->dtype));
    if (plait_spikeglx_has_meta(description))
        PLAIT_TRY(consult_meta(&self, description));
    if (!*self.in_meta.text && !*self.in_index.text && self.vouched == recorded)
        return PLAIT_OK;
    if (!(*check = plait_allocate(1, sizeof **check)))
        return PLAIT_ERROR_MEMORY;
    **check = self;
    return PLAIT_OK;
}

void plait_sha1_check_add(plait_sha1_check *check, const void *samples, size_t bytes) {
    if (check)
        plait_sha1_add(&check->hash, samples, bytes);
}

/* A mismatch with the .ch is an error. One with the .meta is only a warning if a record or the .ch
 * vouches for the file, since the difference then arose before the file was written. */
plait_status plait_sha1_check_finish(const plait_sha1_check *check) {
    if (check && differs(check->hash, check->in_index))
        return DIFFERS(check, ".ch", "the SHA-1 of its samples is %s",
                       plait_sha1_finish(check->hash).text);
    if (!check || !differs(check->hash, check->in_meta))
        return PLAIT_OK;
    if (!check->vouched)
        return DIFFERS(check, ".meta", "the SHA-1 of its samples is %s, and fileSHA1 is %s",
                       plait_sha1_finish(check->hash).text, check->in_meta.text);
    plait_observer_warn(check->observer,
                        "'%s' is as it was written, but the file that it was made from no longer "
                        "had the fileSHA1 of its .meta",
                        check->path);
    return PLAIT_OK;
}
#else
plait_status plait_sha1_check_start(const char *path, const plait_description *description,
                                    bool recorded, plait_observer observer,
                                    plait_sha1_check **check) {
    (void)description, (void)observer, (void)check;
    if (recorded)
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "there is no record of '%s', and this Plait was built without Nettle, which "
                      "SHA-1 needs: install that (Debian: nettle-dev) and build again",
                      path);
}

void plait_sha1_check_add(plait_sha1_check *check, const void *samples, size_t bytes) {
    (void)check, (void)samples, (void)bytes;
}

plait_status plait_sha1_check_finish(const plait_sha1_check *check) {
    (void)check;
    return PLAIT_OK;
}
#endif

void plait_sha1_check_release(plait_sha1_check *check) {
    plait_free(check);
}
