#include "formats/audio/sound.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/thread.h"
#include "recording/description.h"

#include <math.h>
#include <string.h>

enum {
    PIECE_VALUES = 4096 /* libsndfile takes at most 1024 channels */
};

/* Each type's plain encoding comes first. */
static const struct {
    int encoding;
    plait_dtype dtype;
} encodings[] = {
    {SF_FORMAT_PCM_S8, PLAIT_INT8},    {SF_FORMAT_PCM_U8, PLAIT_UINT8},
    {SF_FORMAT_PCM_16, PLAIT_INT16},   {SF_FORMAT_PCM_24, PLAIT_INT24},
    {SF_FORMAT_PCM_32, PLAIT_INT32},   {SF_FORMAT_FLOAT, PLAIT_FLOAT32},
    {SF_FORMAT_DOUBLE, PLAIT_FLOAT64}, {SF_FORMAT_ULAW, PLAIT_INT16},
    {SF_FORMAT_ALAW, PLAIT_INT16},
};

plait_dtype plait_sound_dtype(int format) {
    for (size_t i = 0; i < PLAIT_COUNT(encodings); i++)
        if (encodings[i].encoding == (format & SF_FORMAT_SUBMASK))
            return encodings[i].dtype;
    return PLAIT_DTYPE_NONE;
}

int plait_sound_encoding(plait_dtype dtype) {
    for (size_t i = 0; i < PLAIT_COUNT(encodings); i++)
        if (encodings[i].dtype == dtype)
            return encodings[i].encoding;
    return 0;
}

const char *plait_sound_container(int format) {
    switch (format & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_WAV:
    case SF_FORMAT_WAVEX:
    case SF_FORMAT_RF64:
        return "wav";
    case SF_FORMAT_FLAC:
        return "flac";
    case SF_FORMAT_AIFF:
        return "aiff";
    default:
        return "audio";
    }
}

void plait_sound_full_scale(plait_dtype dtype, plait_channel *channel) {
    int bits = 8 * (int)plait_dtype_size(dtype);
    channel->gain = plait_dtype_is_float(dtype) ? 1 : ldexp(1, 1 - bits);
    channel->offset = plait_dtype_is_signed(dtype) ? 0 : -1;
    channel->unit = "FS";
}

static sf_count_t get_size(void *context) {
    return ((plait_sound *)context)->size;
}

static sf_count_t get_position(void *context) {
    return ((plait_sound *)context)->position;
}

static sf_count_t seek(sf_count_t offset, int whence, void *context) {
    plait_sound *sound = context;
    int64_t from = whence == SF_SEEK_SET   ? 0
                   : whence == SF_SEEK_CUR ? sound->position
                                           : sound->size;
    int64_t position = 0;
    if (!plait_checked_add(from, offset, &position) || position < 0)
        return -1;
    return sound->position = position;
}

static sf_count_t advance(plait_sound *sound, plait_status status, int64_t count) {
    plait_error_keep(&sound->failure, status);
    if (status != PLAIT_OK)
        return 0;
    sound->position += count;
    return count;
}

static sf_count_t read_bytes(void *bytes, sf_count_t count, void *context) {
    plait_sound *sound = context;
    count = plait_min(count, sound->size - sound->position);
    if (!sound->file || count <= 0)
        return 0;
    plait_status status = plait_file_read(sound->file, sound->position, bytes, (size_t)count);
    plait_audio_apply_patch(&sound->patch, sound->position, bytes, count);
    return advance(sound, status, count);
}

static sf_count_t write_bytes(const void *bytes, sf_count_t count, void *context) {
    plait_sound *sound = context;
    count = advance(sound, plait_draft_write(sound->draft, sound->position, bytes, (size_t)count),
                    count);
    sound->size = plait_max(sound->size, sound->position);
    return count;
}

/* Reports an I/O error if there was one, since that is more specific than libsndfile's `words`. */
static plait_status fail(const plait_sound *sound, plait_status status, const char *words) {
    PLAIT_TRY(plait_error_raise(&sound->failure));
    return PLAIT_FAIL(status, "cannot %s '%s' as audio: %s", sound->file ? "read" : "write",
                      sound->path, words);
}

static plait_status explain_refusal(const plait_sound *sound) {
    const char *words = sf_strerror(NULL);
    if (sound->file && strstr(words, "unimplemented"))
        return fail(sound, PLAIT_ERROR_UNSUPPORTED,
                    "its encoding is not supported, as integers of more than 32 bits are not");
    return fail(sound, sound->file ? PLAIT_ERROR_DATA : PLAIT_ERROR_UNSUPPORTED, words);
}

plait_status plait_sound_open(plait_sound *sound) {
    /* libsndfile keeps the error of a failed open in a global variable, so serialise opening. */
    static plait_monitor opening = PLAIT_MONITOR_INIT;
    SF_VIRTUAL_IO calls = {get_size, seek, read_bytes, write_bytes, get_position};
    sound->position = 0;
    sound->size = sound->file ? plait_file_size(sound->file) : 0;
    plait_monitor_enter(&opening);
    sound->handle =
        sf_open_virtual(&calls, sound->file ? SFM_READ : SFM_WRITE, &sound->info, sound);
    plait_status status =
        sound->handle ? plait_error_raise(&sound->failure) : explain_refusal(sound);
    plait_monitor_leave(&opening);
    return status;
}

plait_status plait_sound_close(plait_sound *sound) {
    int error = sound->handle ? sf_close(sound->handle) : 0;
    sound->handle = NULL;
    return error ? fail(sound, PLAIT_ERROR_IO, sf_error_number(error))
                 : plait_error_raise(&sound->failure);
}

/* libsndfile has no calls for 8 or 24 bits: it puts them at the top of a signed int. */
static bool is_narrow(plait_dtype dtype) {
    return plait_dtype_size(dtype) % 2 == 1;
}

static void narrow(plait_dtype dtype, unsigned char *stored, const int *wide, int64_t count) {
    unsigned bias = dtype == PLAIT_UINT8 ? 0x80 : 0;
    for (int64_t i = 0; i < count; i++)
        if (dtype == PLAIT_INT24)
            memcpy(stored + 3 * i, (const char *)&wide[i] + 1, 3);
        else
            stored[i] = (unsigned char)((unsigned)wide[i] >> 24 ^ bias);
}

static void widen(plait_dtype dtype, int *wide, const unsigned char *stored, int64_t count) {
    unsigned bias = dtype == PLAIT_UINT8 ? 0x80 : 0;
    for (int64_t i = 0; i < count; i++) {
        wide[i] = dtype == PLAIT_INT24 ? 0 : (int)((stored[i] ^ bias) << 24);
        if (dtype == PLAIT_INT24)
            memcpy((char *)&wide[i] + 1, stored + 3 * i, 3);
    }
}

/* Reads `count` values (not frames) in the file's own sample type. 8-bit and 24-bit samples are
 * read as int and narrowed, in pieces of whole frames. Returns false on a short read. */
static bool read_values(const plait_sound *sound, void *values, int64_t count) {
    plait_dtype dtype = plait_sound_dtype(sound->info.format);
    if (!is_narrow(dtype))
        return count == (dtype == PLAIT_INT16     ? sf_read_short(sound->handle, values, count)
                         : dtype == PLAIT_INT32   ? sf_read_int(sound->handle, values, count)
                         : dtype == PLAIT_FLOAT32 ? sf_read_float(sound->handle, values, count)
                                                  : sf_read_double(sound->handle, values, count));
    int wide[PIECE_VALUES];
    int64_t step = plait_round_down(PIECE_VALUES, sound->info.channels);
    for (int64_t at = 0; at < count; at += step) {
        int64_t length = plait_min(step, count - at);
        if (sf_read_int(sound->handle, wide, length) != length)
            return false;
        narrow(dtype, (unsigned char *)values + at * (int64_t)plait_dtype_size(dtype), wide,
               length);
    }
    return true;
}

/* Writes `count` values (not frames) of the file's own sample type. 8-bit and 24-bit samples are
 * widened to int, in pieces of whole frames. Returns false on a short write. */
static bool write_values(const plait_sound *sound, const void *values, int64_t count) {
    plait_dtype dtype = plait_sound_dtype(sound->info.format);
    if (!is_narrow(dtype))
        return count == (dtype == PLAIT_INT16     ? sf_write_short(sound->handle, values, count)
                         : dtype == PLAIT_INT32   ? sf_write_int(sound->handle, values, count)
                         : dtype == PLAIT_FLOAT32 ? sf_write_float(sound->handle, values, count)
                                                  : sf_write_double(sound->handle, values, count));
    int wide[PIECE_VALUES];
    int64_t step = plait_round_down(PIECE_VALUES, sound->info.channels);
    for (int64_t at = 0; at < count; at += step) {
        int64_t length = plait_min(step, count - at);
        widen(dtype, wide, (const unsigned char *)values + at * (int64_t)plait_dtype_size(dtype),
              length);
        if (sf_write_int(sound->handle, wide, length) != length)
            return false;
    }
    return true;
}

plait_status plait_sound_count(plait_sound *sound, int64_t *frames, bool *whole) {
    int values[PIECE_VALUES];
    int64_t step = PIECE_VALUES / sound->info.channels, count = 0;
    *frames = 0;
    do {
        count = sf_readf_int(sound->handle, values, step);
        *frames += count;
        *whole = sf_error(sound->handle) == SF_ERR_NO_ERROR;
    } while (count > 0 && *whole);
    if (!*whole && (sound->position < sound->size || sf_readf_int(sound->handle, values, step) > 0))
        return fail(sound, PLAIT_ERROR_DATA, "it is damaged");
    return plait_error_raise(&sound->failure);
}

plait_status plait_sound_read(plait_sound *sound, plait_range range, void *frames) {
    sound->failure.status = PLAIT_OK;
    /* Seek only if needed: in a compressed file, even a seek to the current position searches. */
    bool placed = sf_seek(sound->handle, 0, SF_SEEK_CUR) == range.start ||
                  sf_seek(sound->handle, range.start, SF_SEEK_SET) == range.start;
    if (placed && read_values(sound, frames, (range.stop - range.start) * sound->info.channels))
        return PLAIT_OK;
    return fail(sound, PLAIT_ERROR_DATA, "it is damaged, or shorter than its header says");
}

plait_status plait_sound_write(plait_sound *sound, const void *frames, int64_t count) {
    if (write_values(sound, frames, count * sound->info.channels))
        return plait_error_raise(&sound->failure);
    return fail(sound, PLAIT_ERROR_IO, sf_strerror(sound->handle));
}

/* libsndfile's name for each bit of a channel mask, from the lowest. */
static const int speakers[] = {
    SF_CHANNEL_MAP_LEFT,
    SF_CHANNEL_MAP_RIGHT,
    SF_CHANNEL_MAP_CENTER,
    SF_CHANNEL_MAP_LFE,
    SF_CHANNEL_MAP_REAR_LEFT,
    SF_CHANNEL_MAP_REAR_RIGHT,
    SF_CHANNEL_MAP_FRONT_LEFT_OF_CENTER,
    SF_CHANNEL_MAP_FRONT_RIGHT_OF_CENTER,
    SF_CHANNEL_MAP_REAR_CENTER,
    SF_CHANNEL_MAP_SIDE_LEFT,
    SF_CHANNEL_MAP_SIDE_RIGHT,
    SF_CHANNEL_MAP_TOP_CENTER,
    SF_CHANNEL_MAP_TOP_FRONT_LEFT,
    SF_CHANNEL_MAP_TOP_FRONT_CENTER,
    SF_CHANNEL_MAP_TOP_FRONT_RIGHT,
    SF_CHANNEL_MAP_TOP_REAR_LEFT,
    SF_CHANNEL_MAP_TOP_REAR_CENTER,
    SF_CHANNEL_MAP_TOP_REAR_RIGHT,
};

plait_status plait_sound_read_layout(const plait_sound *sound, plait_description *description) {
    int count = description->channels, *map = plait_allocate((size_t)count, sizeof *map);
    if (!map)
        return PLAIT_ERROR_MEMORY;
    if (sf_command(sound->handle, SFC_GET_CHANNEL_MAP_INFO, map, count * (int)sizeof *map))
        for (int i = 0; i < count; i++)
            for (size_t bit = 0; bit < PLAIT_COUNT(speakers); bit++)
                if (map[i] == speakers[bit])
                    description->columns[i].speaker = 1 << bit;
    plait_free(map);
    return PLAIT_OK;
}

/* Sets libsndfile's name for each channel's loudspeaker. Returns false if they fit no mask. */
static bool map_speakers(const plait_description *description, int map[PLAIT_COUNT(speakers)]) {
    int count = 0;
    for (size_t bit = 0; bit < PLAIT_COUNT(speakers) && count < description->channels; bit++)
        if (description->columns[count].speaker == 1 << bit)
            map[count++] = speakers[bit];
    return count == description->channels;
}

bool plait_sound_fits_mask(const plait_description *description) {
    int map[PLAIT_COUNT(speakers)];
    return map_speakers(description, map);
}

plait_status plait_sound_write_layout(plait_sound *sound, const plait_description *description) {
    int map[PLAIT_COUNT(speakers)];
    if (!map_speakers(description, map) || !sf_command(sound->handle, SFC_SET_CHANNEL_MAP_INFO, map,
                                                       description->channels * (int)sizeof *map))
        return fail(sound, PLAIT_ERROR_UNSUPPORTED, "libsndfile refuses the channel layout");
    return PLAIT_OK;
}
