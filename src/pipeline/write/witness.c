#include "pipeline/write/witness.h"

#include "base/error.h"
#include "base/integer.h"
#include "recording/observer.h"
#include "recording/recording.h"

enum {
    BYTES_PER_REPORT = 16 << 20
};

static size_t count_bytes(const plait_witness *witness, int64_t frames) {
    return (size_t)frames * plait_description_frame_bytes(plait_recording_describe(witness->input));
}

static void see(plait_witness *witness, const void *frames, int64_t count) {
    plait_monitor_enter(&witness->monitor);
    plait_checksum_add(&witness->checksum, frames, count_bytes(witness, count));
    plait_monitor_leave(&witness->monitor);
    witness->unseen.start += count;
}

static plait_status see_piece(void *witness, plait_block piece, int64_t before) {
    (void)before;
    see(witness, piece.data, piece.frames);
    return PLAIT_OK;
}

static plait_status catch_up(plait_witness *witness, int64_t stop) {
    plait_range missed = {witness->unseen.start, plait_min(stop, witness->unseen.stop)};
    return missed.start < missed.stop
               ? plait_recording_read_pieces(witness->input, missed, see_piece, witness)
               : PLAIT_OK;
}

static plait_status read_watched(void *context, plait_range range, void *frames) {
    plait_witness *witness = context;
    PLAIT_TRY(catch_up(witness, range.start));
    PLAIT_TRY(plait_recording_read_shared(witness->input, range, frames, witness->checksum.pool));
    int64_t first = witness->unseen.start, stop = plait_min(range.stop, witness->unseen.stop);
    if (first < stop)
        see(witness, (char *)frames + count_bytes(witness, first - range.start), stop - first);
    return PLAIT_OK;
}

plait_status plait_witness_start(plait_witness *witness, plait_recording *input,
                                 plait_range range) {
    plait_monitor_init(&witness->monitor);
    witness->input = input;
    witness->unseen = range;
    PLAIT_TRY(plait_checksum_start(&witness->checksum));
    return plait_recording_create_any(plait_recording_describe(input),
                                      PLAIT_READER(.read = read_watched, .context = witness),
                                      &witness->view);
}

plait_status plait_witness_skip(plait_witness *witness, const char *listing) {
    plait_checksum *checksum = &witness->checksum;
    int64_t before = checksum->bytes - checksum->skipped;
    int64_t frame_bytes = (int64_t)count_bytes(witness, 1);
    PLAIT_TRY(plait_checksum_add_blocks(checksum, listing));
    witness->unseen.start += (checksum->bytes - before) / frame_bytes;
    checksum->skipped = checksum->bytes % frame_bytes;
    return PLAIT_OK;
}

plait_status plait_witness_check_block(plait_witness *witness, plait_digest digest) {
    const plait_checksum *checksum = &witness->checksum;
    int64_t stop = checksum->ended + PLAIT_CHECKSUM_BLOCK_BYTES;
    int64_t frames = plait_divide_up(stop - checksum->bytes, (int64_t)count_bytes(witness, 1));
    PLAIT_TRY(catch_up(witness, witness->unseen.start + frames));
    if (checksum->ended != stop ||
        !plait_digest_is(checksum->latest_block, plait_digest_format(digest).text))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the input's samples have changed");
    return PLAIT_OK;
}

plait_text plait_witness_take_listing(plait_witness *witness) {
    plait_monitor_enter(&witness->monitor);
    plait_text listing = *witness->checksum.listing;
    *witness->checksum.listing = (plait_text){0};
    plait_monitor_leave(&witness->monitor);
    return listing;
}

plait_status plait_witness_finish(plait_witness *witness, int64_t stop, plait_digest *digest) {
    PLAIT_TRY(catch_up(witness, stop));
    *digest = plait_checksum_finish(&witness->checksum);
    return PLAIT_OK;
}

void plait_witness_release(plait_witness *witness) {
    if (witness->input)
        plait_monitor_destroy(&witness->monitor);
    plait_recording_release(witness->view);
    plait_checksum_release(&witness->checksum);
}

static plait_status read_again(plait_witness *witness, plait_digest digest,
                               plait_observer observer) {
    plait_range range = witness->unseen;
    int64_t step = plait_divide_up(BYTES_PER_REPORT, (int64_t)count_bytes(witness, 1));
    while (witness->unseen.start < range.stop) {
        PLAIT_TRY(catch_up(witness, witness->unseen.start + step));
        PLAIT_TRY(plait_observer_report(
            observer, (plait_progress){"checking the input", witness->unseen.start - range.start,
                                       range.stop - range.start}));
    }
    if (!plait_digest_is(plait_checksum_finish(&witness->checksum),
                         plait_digest_format(digest).text))
        return PLAIT_FAIL(
            PLAIT_ERROR_DATA,
            "the input has changed since it was opened: it was written to during the run");
    return PLAIT_OK;
}

plait_status plait_witness_confirm(plait_recording *input, plait_range range, plait_digest digest,
                                   plait_observer observer) {
    if (!plait_recording_was_touched(input))
        return PLAIT_OK;
    plait_witness again = {0};
    plait_status status = plait_witness_start(&again, input, range);
    if (status == PLAIT_OK)
        status = read_again(&again, digest, observer);
    plait_witness_release(&again);
    return status;
}
