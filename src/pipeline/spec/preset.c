/* Named chains of stages. docs/stages/presets.md says how closely each follows its peer. */
#include "pipeline/spec/pipeline.h"

#include "base/error.h"
#include "base/integer.h"

#define STAGES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const plait_preset presets[] = {
    {"spikes", "Spike band, as in SpikeInterface's Neuropixels tutorial",
     STAGES("highpass:400", "bad_channels:remove", "shift:missing=skip", "cmr")},
    {"ibl", "Neuropixels spike band, as ibl-neuropixel destripes it",
     STAGES("highpass:300,order=3", "shift", "bad_channels:interpolate", "destripe", "mute")},
    {"kilosort", "Local whitening, near to what Kilosort 4 does before it sorts",
     STAGES("highpass:300,order=3", "cmr", "whiten:nearest=32")},
    {"lfp", "Field potentials from 0.5 to 300 Hz, near 2500 Hz, with no change of reference",
     STAGES("bandpass:0.5,300,order=3", "shift:missing=skip", "resample:about=2500")},
    {"ibl-lfp", "Neuropixels field potentials less each shank's median, as in ibl-neuropixel",
     STAGES("bandpass:0.5,300,order=3", "shift", "resample:about=2500", "cmr:scope=shank")},
    {"eeg", "MNE's band-pass of 1 to 40 Hz, and the average reference",
     STAGES("firband:low=1,high=40", "car")},
};

const plait_preset *plait_preset_get(size_t index) {
    return index < PLAIT_COUNT(presets) ? &presets[index] : NULL;
}

plait_status plait_pipeline_add_preset(plait_pipeline *pipeline, const char *name) {
    if (!pipeline || !name)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_add_preset was given NULL");
    const char *names[PLAIT_COUNT(presets)];
    for (size_t i = 0; i < PLAIT_COUNT(presets); i++)
        names[i] = presets[i].name;
    int index = 0, before = pipeline->count;
    plait_status status = plait_find_name("preset", name, names, PLAIT_COUNT(presets), &index);
    for (int i = 0; status == PLAIT_OK && presets[index].stages[i]; i++)
        status = plait_pipeline_add(pipeline, presets[index].stages[i]);
    if (status != PLAIT_OK)
        plait_pipeline_cut(pipeline, before);
    return status;
}
