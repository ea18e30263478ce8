/* Audio files, through libsndfile. */
#ifndef PLAIT_FORMATS_AUDIO_AUDIO_H
#define PLAIT_FORMATS_AUDIO_AUDIO_H

#include "formats/format.h"

/* The functions of plait_audio_format. */
plait_status plait_audio_open(const plait_location *location, const plait_open_options *options,
                              plait_recording **recording);
bool plait_audio_states(const char *path, plait_dtype dtype);
plait_status plait_audio_start(plait_output *output);
plait_status plait_audio_write(plait_output *output, const void *frames, int64_t count);
plait_status plait_audio_seek(plait_output *output, int64_t frames);
plait_status plait_audio_finish(plait_output *output);
void plait_audio_release(plait_output *output);

#endif
