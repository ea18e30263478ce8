#include "formats/audio/audio.h"

#include "base/error.h"

static plait_status detect(const char *path, plait_catalog *catalog) {
    /* Lossy formats are listed too, so that the error can name their encoding. */
    static const char *const extensions[] = {".wav",  ".wave", ".bwf",  ".rf64", ".w64",
                                             ".flac", ".aif",  ".aiff", ".aifc", ".caf",
                                             ".au",   ".ogg",  ".opus", ".mp3",  NULL};
    if (plait_catalog_matches(catalog, path, extensions))
        return plait_catalog_add(catalog, (plait_location){.samples = path});
    return PLAIT_OK;
}

#ifndef PLAIT_HAVE_SNDFILE
static plait_status refuse(const char *path) {
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "'%s' is an audio file, but this Plait was built without libsndfile: install "
                      "that (Debian: libsndfile1-dev) and build again",
                      path);
}

static plait_status refuse_input(const plait_location *location, const plait_open_options *options,
                                 plait_recording **recording) {
    (void)options, (void)recording;
    return refuse(location->samples);
}

static plait_status refuse_output(plait_output *output) {
    return refuse(output->path);
}
#endif

const plait_format plait_audio_format = {
    .detect = detect,
    .signatures =
        (const char *const[]){"RIFF????WAVE", "RIFX????WAVE", "RF64????WAVE", "riff.\x91\xCF\x11",
                              "fLaC", "FORM????AIF", "caff", ".snd", "dns.", "OggS", "ID3", NULL},
    .extensions = (const char *const[]){".wav", ".rf64", ".flac", ".aif", ".aiff", NULL},
#ifdef PLAIT_HAVE_SNDFILE
    .open = plait_audio_open,
    .encoder = {.start = plait_audio_start,
                .write = plait_audio_write,
                .finish = plait_audio_finish,
                .release = plait_audio_release,
                .seek = plait_audio_seek,
                .states = plait_audio_states,
                .floats_are_full_scale = true},
#else
    .open = refuse_input,
    .encoder = {.start = refuse_output},
#endif
};
