/* A made-up Neuropixels recording, for trying things out and for measuring. */
#ifndef PLAIT_SYNTH_H
#define PLAIT_SYNTH_H

#include <plait/recording.h>

typedef struct plait_synth_options {
    size_t size;
    int channels;           /* electrodes, which one sync channel follows; 0: 384 */
    plait_fraction seconds; /* both terms 0: ten */
    uint64_t seed;
} plait_synth_options;

#define PLAIT_SYNTH_OPTIONS(...) PLAIT_SIZED(plait_synth_options, __VA_ARGS__)

/* A SpikeGLX recording at 30 kHz; docs/c/recordings.md says what is in it. Samples are computed as
 * they are read, and depend only on the seed and the number of channels. `options` may be NULL. */
PLAIT_API plait_status plait_recording_synthesize(const plait_synth_options *options,
                                                  plait_recording **recording);

#endif
