/* A made-up Neuropixels recording, for trying things out and for measuring. */
#ifndef PLAIT_SYNTH_H
#define PLAIT_SYNTH_H

#include <plait/observer.h>
#include <plait/recording.h>

typedef struct plait_synth_options {
    size_t size;
    int channels;           /* electrodes, which one sync channel follows; 0: 384 */
    plait_fraction seconds; /* both terms 0: ten */
    uint64_t seed;
    plait_observer observer; /* gets the progress of writing a session */
} plait_synth_options;

#define PLAIT_SYNTH_OPTIONS(...) PLAIT_SIZED(plait_synth_options, __VA_ARGS__)

/* A SpikeGLX recording at 30 kHz; docs/c/recordings.md says what is in it. Samples are computed as
 * they are read, and depend only on the seed and the number of channels. `options` may be NULL. */
PLAIT_API plait_status plait_recording_synthesize(const plait_synth_options *options,
                                                  plait_recording **recording);

/* Writes a SpikeGLX run folder, which must not exist yet: two probes and an NI card on clocks of
 * their own, with a sync wave and stimuli, in three t-files each with gaps between them. `seconds`
 * includes the gaps, and is from 1 to 86400. FOLDER/truth.json has the clocks, the files and the
 * stimuli, as docs/clocks.md describes. `truth` may be NULL; otherwise it gets the same JSON, for
 * plait_json_release. A failure leaves nothing. */
PLAIT_API plait_status plait_session_synthesize(const char *folder,
                                                const plait_synth_options *options, char **truth);

#endif
