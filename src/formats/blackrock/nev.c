#include "formats/blackrock/nev.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/metadata.h"
#include "formats/packets.h"
#include "recording/events.h"
#include "recording/fraction.h"
#include "recording/recording.h"

#include <string.h>

enum {
    BASIC_HEADER_BYTES = 336,
    EXTENDED_HEADER_BYTES = 32,
    SMALLEST_PACKET = 12,
    LARGEST_PACKET = 1024,
    PIECE_BYTES = 1 << 20,

    INPUT_PACKET = 0,
    COMMENT_PACKET = 0xFFFF,
    DIGITAL_CHANGED = 0x01,
    SERIAL_CHANGED = 0x80,
    UTF16_COMMENT = 1,
    OVERFLOWED_SCALE = 21516 /* an analogue input's 152,588 nV, truncated to 16 bits */
};

typedef struct nev_file {
    char *path;
    plait_file *file;
    plait_clock clock; /* of the samples */
} nev_file;

typedef struct header {
    int version; /* 23 for 2.3 */
    int time_bytes;
    int64_t bytes, packet_bytes, hertz;
} header;

static plait_status read_header(const plait_file *file, header *read) {
    unsigned char bytes[BASIC_HEADER_BYTES] = {0};
    if (plait_file_size(file) >= BASIC_HEADER_BYTES)
        PLAIT_TRY(plait_file_read(file, 0, bytes, sizeof bytes));
    if (memcmp(bytes, "NEURALEV", 8) != 0 && memcmp(bytes, "BREVENTS", 8) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it does not have the header of a Blackrock NEV file");
    if (bytes[8] != 2 && bytes[8] != 3)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it is NEV %d.%d, and only versions 2 and 3 are read", bytes[8],
                          bytes[9]);
    *read = (header){.version = 10 * bytes[8] + bytes[9],
                     .time_bytes = bytes[8] == 3 ? 8 : 4,
                     .bytes = (int64_t)plait_little_endian(bytes + 12, 4),
                     .packet_bytes = (int64_t)plait_little_endian(bytes + 16, 4),
                     .hertz = (int64_t)plait_little_endian(bytes + 20, 4)};
    if (read->bytes < BASIC_HEADER_BYTES || read->bytes > plait_file_size(file) ||
        read->packet_bytes < SMALLEST_PACKET || read->packet_bytes > LARGEST_PACKET ||
        read->hertz == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its header has an impossible size or clock rate");
    return PLAIT_OK;
}

static plait_status apply_gain(const unsigned char *entry, const uint32_t *electrodes,
                               plait_description *description) {
    uint64_t electrode = plait_little_endian(entry + 8, 2);
    uint64_t nanovolts = plait_little_endian(entry + 12, 2);
    for (int i = 0; nanovolts > 0 && i < description->channels; i++) {
        if (electrodes[i] != electrode)
            continue;
        plait_channel channel = *plait_description_channel(description, i);
        channel.gain = nanovolts == OVERFLOWED_SCALE ? 152.592547 : (double)nanovolts / 1000;
        channel.unit = "uV";
        PLAIT_TRY(plait_description_set_channel(description, i, &channel));
    }
    return PLAIT_OK;
}

static plait_status read_gains(const plait_file *file, const uint32_t *electrodes,
                               plait_description *description) {
    header head;
    PLAIT_TRY(read_header(file, &head));
    unsigned char entry[EXTENDED_HEADER_BYTES];
    for (int64_t at = BASIC_HEADER_BYTES; at + EXTENDED_HEADER_BYTES <= head.bytes;
         at += EXTENDED_HEADER_BYTES) {
        PLAIT_TRY(plait_file_read(file, at, entry, sizeof entry));
        if (memcmp(entry, "NEUEVWAV", 8) == 0)
            PLAIT_TRY(apply_gain(entry, electrodes, description));
    }
    return PLAIT_OK;
}

plait_status plait_nev_read_gains(const char *path, const uint32_t *electrodes,
                                  plait_description *description) {
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(path, &file));
    plait_status status =
        plait_metadata_wrap_error(read_gains(file, electrodes, description), path);
    plait_file_close(file);
    return status;
}

/* `body` has the reason for the packet, a spare byte and the port's value. Before version 2.3, the
 * values of five analogue inputs follow, each of which can also be the reason. */
static plait_status add_inputs(const header *head, const unsigned char *body, size_t size,
                               plait_marker marker, plait_events *events) {
    static const char *const analogue[] = {"analog_input_channel_1", "analog_input_channel_2",
                                           "analog_input_channel_3", "analog_input_channel_4",
                                           "analog_input_channel_5"};
    if (size >= 4 && body[0] & (DIGITAL_CHANGED | SERIAL_CHANGED)) {
        marker.line = body[0] & SERIAL_CHANGED ? "serial_input_port" : "digital_input_port";
        marker.value = (double)plait_little_endian(body + 2, 2);
        PLAIT_TRY(plait_events_add(events, &marker));
    }
    for (size_t i = 0; head->version < 23 && size >= 14 && i < PLAIT_COUNT(analogue); i++) {
        marker.line = analogue[i];
        marker.value = (int16_t)plait_little_endian(body + 4 + 2 * i, 2);
        if (body[0] >> (i + 1) & 1)
            PLAIT_TRY(plait_events_add(events, &marker));
    }
    return PLAIT_OK;
}

/* `body` has the character set, a flag and a colour, and then the text. */
static plait_status add_comment(const unsigned char *body, size_t size, plait_marker marker,
                                plait_events *events) {
    if (size <= 6)
        return PLAIT_OK;
    plait_text text = {0};
    plait_status status = PLAIT_OK;
    if (body[0] == UTF16_COMMENT)
        status = plait_text_convert(&text, "UTF-8", "UTF-16LE", body + 6, size - 6);
    else
        plait_text_append_bytes(&text, body + 6, size - 6);
    /* Any bytes may follow the text's NUL. */
    if (status == PLAIT_OK || status == PLAIT_ERROR_DATA)
        status = plait_text_status(&text);
    marker.line = "comments";
    marker.text = plait_text_string(&text);
    if (status == PLAIT_OK)
        status = plait_events_add(events, &marker);
    plait_text_release(&text);
    return status;
}

typedef struct listing {
    const nev_file *nev;
    header head;
    uint64_t latest; /* timestamp, with any wraps of its 32 bits counted */
    plait_clock_cursor cursor;
    plait_events *events;
} listing;

/* Spikes move the cursor too, since they show where the clock was reset. */
static plait_status take_packet(listing *job, const unsigned char *packet) {
    const plait_clock *clock = &job->nev->clock;
    uint64_t time = plait_little_endian(packet, job->head.time_bytes);
    if (job->head.time_bytes == 4 && job->latest > time + INT32_MAX)
        time += (job->latest - time + INT32_MAX) >> 32 << 32;
    job->latest = time;
    plait_wide ticks = (plait_wide)time * (int64_t)clock->hertz / job->head.hertz;
    if (ticks > INT64_MAX / 2)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "a timestamp is out of range");
    plait_clock_advance(clock, &job->cursor, (int64_t)ticks);
    uint64_t kind = plait_little_endian(packet + job->head.time_bytes, 2);
    if (kind != INPUT_PACKET && kind != COMMENT_PACKET)
        return PLAIT_OK;
    plait_marker marker = {0};
    plait_clock_place(clock, &job->cursor, &marker);
    const unsigned char *body = packet + job->head.time_bytes + 2;
    size_t size = (size_t)(packet + job->head.packet_bytes - body);
    return kind == INPUT_PACKET ? add_inputs(&job->head, body, size, marker, job->events)
                                : add_comment(body, size, marker, job->events);
}

static plait_status read_packets(listing *job, unsigned char *piece) {
    const plait_file *file = job->nev->file;
    PLAIT_TRY(read_header(file, &job->head));
    int64_t size = job->head.packet_bytes;
    for (int64_t at = job->head.bytes; at + size <= plait_file_size(file);) {
        int64_t bytes = plait_round_down(plait_min(PIECE_BYTES, plait_file_size(file) - at), size);
        PLAIT_TRY(plait_file_read(file, at, piece, (size_t)bytes));
        for (const unsigned char *packet = piece; packet < piece + bytes; packet += size)
            PLAIT_TRY(take_packet(job, packet));
        at += bytes;
    }
    return PLAIT_OK;
}

static plait_status list_events(void *context, plait_events *events) {
    listing job = {.nev = context, .events = events};
    unsigned char *piece = plait_allocate_aligned(PIECE_BYTES);
    plait_status status = piece ? read_packets(&job, piece) : PLAIT_ERROR_MEMORY;
    plait_free(piece);
    return plait_metadata_wrap_error(status, job.nev->path);
}

static void close_nev(void *context) {
    nev_file *self = context;
    plait_clock_release(&self->clock);
    plait_file_close(self->file);
    plait_free(self->path);
    plait_free(self);
}

plait_status plait_nev_attach(const char *path, plait_clock *clock, plait_recording *recording) {
    nev_file *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    *self = (nev_file){.path = plait_copy_string(path), .clock = *clock};
    *clock = (plait_clock){0};
    plait_recording_set_event_source(
        recording,
        (plait_event_source){.list = list_events, .release = close_nev, .context = self});
    PLAIT_TRY(self->path ? plait_file_open(path, &self->file) : PLAIT_ERROR_MEMORY);
    return plait_recording_add_file(recording, path);
}
