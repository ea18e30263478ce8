#include "formats/audio/audio.h"

#include "base/memory.h"
#include "formats/audio/sound.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    HEADER_ROOM = 1 << 16
};

typedef struct container {
    int format;
    const char *holds;
} container;

static bool exceeds(const plait_description *description, int64_t bytes) {
    return description->frames >
           (bytes - HEADER_ROOM) / (int64_t)plait_description_frame_bytes(description);
}

static container choose_container(const char *path, const plait_description *description) {
    if (plait_ends_with_ignoring_case(path, ".flac"))
        return (container){SF_FORMAT_FLAC, "FLAC holds up to 8 channels of int8, int16 or int24"};
    if (plait_has_extension(path, (const char *const[]){".aif", ".aiff", NULL}))
        return (container){SF_FORMAT_AIFF, "AIFF holds up to 1024 channels of int8, uint8, int16, "
                                           "int24, int32, float32 or float64"};
    int small = description->columns && plait_sound_fits_mask(description) ? SF_FORMAT_WAVEX
                                                                           : SF_FORMAT_WAV;
    bool large = plait_ends_with_ignoring_case(path, ".rf64") || exceeds(description, UINT32_MAX);
    return (container){
        large ? SF_FORMAT_RF64 : small,
        "WAV holds up to 1024 channels of uint8, int16, int24, int32, float32 or float64"};
}

bool plait_audio_states(const char *path, plait_dtype dtype) {
    const plait_description smallest = {.channels = 1, .dtype = dtype};
    SF_INFO info = {.samplerate = 1,
                    .channels = 1,
                    .format =
                        choose_container(path, &smallest).format | plait_sound_encoding(dtype)};
    return sf_format_check(&info);
}

/* Fills in libsndfile's container, encoding and rate (rounded to whole hertz) for an output, and
 * rejects a recording that the container cannot hold. */
static plait_status choose_format(const plait_output *output, SF_INFO *info) {
    const plait_description *description = output->description;
    container chosen = choose_container(output->path, description);
    double rate = round(plait_fraction_to_double(description->rate));
    if (rate < 1 || rate > INT_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s': an audio file cannot have a rate of %s Hz",
                          output->path, plait_fraction_format(description->rate).text);
    *info = (SF_INFO){.samplerate = (int)rate,
                      .channels = description->channels,
                      .format = chosen.format | plait_sound_encoding(description->dtype)};
    if (!sf_format_check(info))
        return PLAIT_FAIL(
            PLAIT_ERROR_UNSUPPORTED,
            "cannot write '%s': %s, not %d of %s (see option `channels` and option `dtype`)",
            output->path, chosen.holds, description->channels,
            plait_dtype_name(description->dtype));
    if (chosen.format == SF_FORMAT_AIFF && exceeds(description, INT32_MAX))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s': AIFF is for a known length of up to 2 GiB; use .wav",
                          output->path);
    return PLAIT_OK;
}

/* Whether the channel has a scale, and it is not the one that an audio file implies. */
static bool has_own_scale(const plait_channel *channel, plait_dtype dtype) {
    plait_channel audio = {0};
    plait_sound_full_scale(dtype, &audio);
    bool counts = channel->gain == 1 && channel->offset == 0 && *channel->unit == '\0';
    return !counts && (channel->gain != audio.gain || channel->offset != audio.offset ||
                       strcmp(channel->unit, audio.unit) != 0);
}

/* Warns of the facts that the audio file cannot hold, and that only its record keeps. `rate` is the
 * rounded rate; `masked` says that the file states its loudspeakers in a channel mask. */
static void warn_of_losses(const plait_output *output, int rate, bool masked) {
    const plait_description *description = output->description;
    if (description->rate.denominator != 1)
        plait_observer_warn(
            output->options.observer,
            "an audio file can hold only a whole rate, and says %d Hz: its record keeps %s", rate,
            plait_fraction_format(description->rate).text);
    bool scaled = false, placed = false, has_layout = false;
    for (int i = 0; i < description->channels; i++) {
        scaled |= has_own_scale(&description->columns[i].channel, description->dtype);
        /* Players take the first two channels as left and right, unless they are told otherwise. */
        int speaker = description->columns[i].speaker;
        has_layout |= description->channels > 1 && speaker != 0 && (i > 1 || speaker != 1 << i);
        placed |= !isnan(description->columns[i].channel.x);
    }
    const char *lost = scaled   ? "gains, units or other facts of channels"
                       : placed ? "the positions of channels"
                       : plait_description_has_gaps(description) ? "the gaps between segments"
                                                                 : NULL;
    if (has_layout && !masked)
        plait_observer_warn(output->options.observer,
                            "only the record keeps the channels' loudspeakers: a file states them "
                            "only if it is a WAV, with its channels in the standard order");
    if (lost)
        plait_observer_warn(output->options.observer,
                            "an audio file cannot hold %s: only its record keeps them", lost);
}

plait_status plait_audio_start(plait_output *output) {
    plait_sound *sound = output->state = plait_allocate(1, sizeof *sound);
    if (!sound)
        return PLAIT_ERROR_MEMORY;
    *sound = (plait_sound){.path = output->path, .draft = output->draft};
    PLAIT_TRY(choose_format(output, &sound->info));
    PLAIT_TRY(plait_sound_open(sound));
    /* Leave out the PEAK chunk, whose timestamp would make outputs differ. Do not send this command
     * for RF64, where it would add one. */
    int kind = sound->info.format & SF_FORMAT_TYPEMASK;
    output->compressed = kind == SF_FORMAT_FLAC;
    output->sequential = kind == SF_FORMAT_FLAC || kind == SF_FORMAT_AIFF;
    bool masked = !output->sequential && plait_sound_fits_mask(output->description);
    if (masked)
        PLAIT_TRY(plait_sound_write_layout(sound, output->description));
    if (kind != SF_FORMAT_RF64)
        sf_command(sound->handle, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    warn_of_losses(output, sound->info.samplerate, masked);
    return plait_description_set_source(output->description,
                                        plait_sound_container(sound->info.format), NULL);
}

plait_status plait_audio_write(plait_output *output, const void *frames, int64_t count) {
    plait_sound *sound = output->state;
    PLAIT_TRY(plait_sound_write(sound, frames, count));
    output->bytes = sound->size;
    output->held = 1; /* libsndfile learns a file's length only from a write at its end */
    return PLAIT_OK;
}

plait_status plait_audio_seek(plait_output *output, int64_t frames) {
    const plait_sound *sound = output->state;
    if (sf_seek(sound->handle, frames, SEEK_SET) != frames)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "%s", sf_strerror(sound->handle));
    return PLAIT_OK;
}

plait_status plait_audio_finish(plait_output *output) {
    plait_sound *sound = output->state;
    PLAIT_TRY(plait_sound_close(sound));
    output->bytes = sound->size;
    return PLAIT_OK;
}

/* Closing raises any earlier failure again, so preserve the message that the caller now has. */
void plait_audio_release(plait_output *output) {
    plait_error earlier = plait_error_save();
    if (output->state && plait_sound_close(output->state) != PLAIT_OK)
        plait_error_raise(&earlier);
    plait_free(output->state);
}
