#include "formats/audio/audio.h"

#include "base/memory.h"
#include "formats/audio/sound.h"
#include "formats/metadata.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

typedef struct audio_file {
    char *path;
    plait_file *file;
    plait_sound sound;
} audio_file;

static plait_status read_audio(void *context, plait_range range, void *frames) {
    return plait_sound_read(&((audio_file *)context)->sound, range, frames);
}

static void close_audio(void *context) {
    audio_file *audio = context;
    plait_sound_close(&audio->sound);
    plait_file_close(audio->file);
    plait_free(audio->path);
    plait_free(audio);
}

/* Lossy encodings are refused: their values can depend on seeks, and so on the chunk size. */
static plait_status refuse_encoding(const plait_sound *sound) {
    SF_FORMAT_INFO encoding = {.format = sound->info.format & SF_FORMAT_SUBMASK};
    sf_command(NULL, SFC_GET_FORMAT_INFO, &encoding, sizeof encoding);
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "cannot read '%s': its encoding, %s, is not supported; convert it to PCM",
                      sound->path, encoding.name ? encoding.name : "which has no name");
}

static void warn_of_stale_size(const plait_sound *sound, plait_observer observer) {
    if (sound->patch.stale || sound->patch.cut)
        plait_observer_warn(
            observer, "'%s' is %s its header says: the %" PRId64 " samples that it has are read",
            sound->path, sound->patch.stale ? "longer than" : "not as long as",
            (int64_t)sound->info.frames);
}

static plait_status describe(const plait_sound *sound, plait_description **description) {
    SF_INFO info = sound->info;
    plait_dtype dtype = plait_sound_dtype(info.format);
    if (dtype == PLAIT_DTYPE_NONE)
        return refuse_encoding(sound);
    if (info.frames <= 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' holds no whole frame", sound->path);
    if (info.frames == SF_COUNT_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "'%s' does not give its length", sound->path);
    PLAIT_TRY(plait_description_create(info.channels, info.frames,
                                       (plait_fraction){info.samplerate, 1}, dtype, description));
    for (int i = 0; i < info.channels; i++) {
        plait_channel channel = *plait_description_channel(*description, i);
        plait_sound_full_scale(dtype, &channel);
        PLAIT_TRY(plait_description_set_channel(*description, i, &channel));
    }
    PLAIT_TRY(plait_sound_read_layout(sound, *description));
    return plait_description_set_source(*description, plait_sound_container(info.format), NULL);
}

/* The size of the ID3 tag that may come before an MP3 or a FLAC. */
static plait_status measure_tag(const plait_file *file, int64_t *bytes) {
    unsigned char head[10] = {0};
    if (plait_file_size(file) >= (int64_t)sizeof head)
        PLAIT_TRY(plait_file_read(file, 0, head, sizeof head));
    *bytes = 0;
    if (memcmp(head, "ID3", 3) != 0)
        return PLAIT_OK;
    for (size_t i = 6; i < sizeof head; i++)
        *bytes = *bytes << 7 | (head[i] & 0x7F);
    *bytes += (int64_t)sizeof head;
    return PLAIT_OK;
}

/* Refuses MPEG before libsndfile sees it, because its MPEG decoder prints to standard error. */
static plait_status refuse_mpeg(const audio_file *audio, int64_t tag_bytes) {
    unsigned char head[2] = {0};
    if (tag_bytes + (int64_t)sizeof head <= plait_file_size(audio->file))
        PLAIT_TRY(plait_file_read(audio->file, tag_bytes, head, sizeof head));
    if (head[0] == 0xFF && head[1] >= 0xE0)
        return PLAIT_FAIL(
            PLAIT_ERROR_UNSUPPORTED,
            "cannot read '%s': its encoding, MPEG, is not supported; convert it to PCM",
            audio->path);
    return PLAIT_OK;
}

/* Finds a FLAC file's length by decoding it. The header lacks the length if the encoder wrote to a
 * pipe, or crashed. */
static plait_status find_flac_length(plait_sound *sound, int64_t tag_bytes,
                                     plait_observer observer) {
    int64_t frames = 0;
    bool whole = true;
    PLAIT_TRY(plait_sound_count(sound, &frames, &whole));
    if (frames == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' holds no whole frame", sound->path);
    if (!whole)
        plait_observer_warn(observer,
                            "'%s' ends within a block, as after a crash: the %" PRId64
                            " samples before that are read",
                            sound->path, frames);
    PLAIT_TRY(plait_sound_close(sound));
    PLAIT_TRY(plait_audio_patch_flac(sound->file, tag_bytes, frames, &sound->patch));
    sound->info = (SF_INFO){0};
    return plait_sound_open(sound);
}

/* Opens an audio file through libsndfile, with a patch for any wrong size in its header, and
 * describes it. The length of a FLAC stream that does not state one is found separately. */
static plait_status start(audio_file *audio, const char *path, plait_observer observer,
                          plait_description **description) {
    audio->path = plait_copy_string(path);
    if (!audio->path)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_file_open(path, &audio->file));
    int64_t tag_bytes = 0;
    PLAIT_TRY(measure_tag(audio->file, &tag_bytes));
    PLAIT_TRY(refuse_mpeg(audio, tag_bytes));
    audio->sound = (plait_sound){.path = audio->path, .file = audio->file};
    PLAIT_TRY(
        plait_metadata_wrap_error(plait_audio_find_patch(audio->file, &audio->sound.patch), path));
    PLAIT_TRY(plait_sound_open(&audio->sound));
    SF_INFO info = audio->sound.info;
    if (info.frames == SF_COUNT_MAX && (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC)
        PLAIT_TRY(find_flac_length(&audio->sound, tag_bytes, observer));
    return describe(&audio->sound, description);
}

plait_status plait_audio_open(const plait_location *location, const plait_open_options *options,
                              plait_recording **recording) {
    audio_file *audio = plait_allocate(1, sizeof *audio);
    if (!audio)
        return PLAIT_ERROR_MEMORY;
    plait_description *description = NULL;
    plait_status status = start(audio, location->samples, options->observer, &description);
    if (status == PLAIT_OK) {
        warn_of_stale_size(&audio->sound, options->observer);
        status = plait_recording_create(
            description, PLAIT_READER(.read = read_audio, .close = close_audio, .context = audio),
            recording);
    } else {
        close_audio(audio);
    }
    plait_description_release(description);
    return status;
}
