#include "pipeline/output/hashing_reader.h"

#include "base/error.h"
#include "base/integer.h"
#include "recording/observer.h"
#include "recording/recording.h"

enum {
    BYTES_PER_REPORT = 16 << 20
};

static size_t count_bytes(const plait_hashing_reader *reader, int64_t frames) {
    return (size_t)frames * plait_description_frame_bytes(plait_recording_describe(reader->input));
}

static plait_status hash_frames(plait_hashing_reader *reader, const void *frames, int64_t count) {
    plait_monitor_enter(&reader->monitor);
    plait_checksum_add(&reader->checksum, frames, count_bytes(reader, count));
    plait_monitor_leave(&reader->monitor);
    plait_range range = {reader->unhashed.start, reader->unhashed.start + count};
    reader->unhashed.start = range.stop;
    if (reader->second_tap)
        PLAIT_TRY(reader->second_tap(reader->second_tap_context, range, frames));
    return reader->tap ? reader->tap(reader->tap_context, range, frames) : PLAIT_OK;
}

static plait_status hash_piece(void *reader, plait_block piece, int64_t before) {
    (void)before;
    return hash_frames(reader, piece.data, piece.frames);
}

/* Reads and hashes the frames before `stop` that have not been hashed yet. */
static plait_status hash_up_to(plait_hashing_reader *reader, int64_t stop) {
    plait_range skipped = {reader->unhashed.start, plait_min(stop, reader->unhashed.stop)};
    return skipped.start < skipped.stop
               ? plait_recording_read_pieces(reader->input, skipped, hash_piece, reader)
               : PLAIT_OK;
}

static plait_status read_and_hash(void *context, plait_range range, void *frames) {
    plait_hashing_reader *reader = context;
    PLAIT_TRY(hash_up_to(reader, range.start));
    PLAIT_TRY(plait_recording_read_parallel(reader->input, range, frames, reader->checksum.pool));
    int64_t first = reader->unhashed.start, stop = plait_min(range.stop, reader->unhashed.stop);
    if (first < stop)
        return hash_frames(reader, (char *)frames + count_bytes(reader, first - range.start),
                           stop - first);
    return PLAIT_OK;
}

plait_status plait_hashing_reader_start(plait_hashing_reader *reader, plait_recording *input,
                                        plait_range range) {
    plait_monitor_init(&reader->monitor);
    reader->input = input;
    reader->unhashed = range;
    PLAIT_TRY(plait_checksum_start(&reader->checksum));
    return plait_recording_create_any(plait_recording_describe(input),
                                      PLAIT_READER(.read = read_and_hash, .context = reader),
                                      &reader->view);
}

plait_status plait_hashing_reader_skip(plait_hashing_reader *reader, const char *listing) {
    plait_checksum *checksum = &reader->checksum;
    int64_t before = checksum->bytes - checksum->skipped;
    int64_t frame_bytes = (int64_t)count_bytes(reader, 1);
    PLAIT_TRY(plait_checksum_add_blocks(checksum, listing));
    reader->unhashed.start += (checksum->bytes - before) / frame_bytes;
    checksum->skipped = checksum->bytes % frame_bytes;
    return PLAIT_OK;
}

plait_status plait_hashing_reader_check_block(plait_hashing_reader *reader, plait_digest digest) {
    const plait_checksum *checksum = &reader->checksum;
    int64_t stop = checksum->ended + PLAIT_CHECKSUM_BLOCK_BYTES;
    int64_t frames = plait_divide_up(stop - checksum->bytes, (int64_t)count_bytes(reader, 1));
    PLAIT_TRY(hash_up_to(reader, reader->unhashed.start + frames));
    if (checksum->ended != stop ||
        !plait_digest_is(checksum->latest_block, plait_digest_format(digest).text))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the input's samples have changed");
    return PLAIT_OK;
}

plait_text plait_hashing_reader_take_listing(plait_hashing_reader *reader) {
    plait_monitor_enter(&reader->monitor);
    plait_text listing = *reader->checksum.listing;
    *reader->checksum.listing = (plait_text){0};
    plait_monitor_leave(&reader->monitor);
    return listing;
}

plait_status plait_hashing_reader_finish(plait_hashing_reader *reader, int64_t stop,
                                         plait_digest *digest) {
    PLAIT_TRY(hash_up_to(reader, stop));
    *digest = plait_checksum_finish(&reader->checksum);
    return PLAIT_OK;
}

void plait_hashing_reader_release(plait_hashing_reader *reader) {
    if (reader->input)
        plait_monitor_destroy(&reader->monitor);
    plait_recording_release(reader->view);
    plait_checksum_release(&reader->checksum);
}

/* Hashes the rest of the input, reporting progress, and fails if the checksum is not `digest`: the
 * input then changed during the run. */
static plait_status read_again(plait_hashing_reader *reader, plait_digest digest,
                               plait_observer observer) {
    plait_range range = reader->unhashed;
    int64_t step = plait_divide_up(BYTES_PER_REPORT, (int64_t)count_bytes(reader, 1));
    while (reader->unhashed.start < range.stop) {
        PLAIT_TRY(hash_up_to(reader, reader->unhashed.start + step));
        PLAIT_TRY(plait_observer_report(
            observer, (plait_progress){"checking the input", reader->unhashed.start - range.start,
                                       range.stop - range.start}));
    }
    if (!plait_digest_is(plait_checksum_finish(&reader->checksum),
                         plait_digest_format(digest).text))
        return PLAIT_FAIL(
            PLAIT_ERROR_DATA,
            "the input has changed since it was opened: it was written to during the run");
    return PLAIT_OK;
}

plait_status plait_hashing_reader_confirm(plait_recording *input, plait_range range,
                                          plait_digest digest, plait_observer observer) {
    if (!plait_recording_was_touched(input))
        return PLAIT_OK;
    plait_hashing_reader again = {0};
    plait_status status = plait_hashing_reader_start(&again, input, range);
    if (status == PLAIT_OK)
        status = read_again(&again, digest, observer);
    plait_hashing_reader_release(&again);
    return status;
}
