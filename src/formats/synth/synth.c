/* The description of a synthetic recording: the .meta that SpikeGLX would have written for it. */
#include <plait/synth.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "formats/spikeglx/spikeglx.h"
#include "formats/synth/model.h"

#include <plait/reader.h>

#include <inttypes.h>

typedef struct synthesis {
    plait_synth_options options;
    plait_model *model;
    plait_text text;
    plait_spikeglx_source source;
    plait_description *description;
} synthesis;

/* A Neuropixels 1.0 probe. Returns the acquisition index of its sync word. */
static int append_single_shank(plait_text *text, int electrodes) {
    plait_text_append(text, "acqApLfSy=384,384,1\nimAiRangeMax=0.6\nimAiRangeMin=-0.6\n"
                            "imChan0apGain=500\nimDatPrb_pn=PRB_1_4_0480_1\nimDatPrb_type=0\n"
                            "imMaxInt=512\n~imroTbl=(0,384)");
    for (int i = 0; i < PLAIT_MODEL_SHANK; i++)
        plait_text_format(text, "(%d 0 0 500 250 0)", i);
    plait_text_append(text, "\n~snsGeomMap=(PRB_1_4_0480_1,1,0,70)");
    for (int i = 0; i < electrodes; i++)
        plait_text_format(text, "(0:%d:%d:1)", (i / 2 % 2 ? 11 : 27) + i % 2 * 32, i / 2 * 20);
    plait_text_append(text, "\n~snsChanMap=(384,384,1)");
    return 2 * PLAIT_MODEL_SHANK;
}

/* The same for a Neuropixels 2.0 quad base, with more shanks than its four if it needs them. */
static int append_quad_base(plait_text *text, int electrodes) {
    int shanks = (int)plait_max(plait_divide_up(electrodes, PLAIT_MODEL_SHANK), 4);
    int acquired = (int)plait_min((int64_t)shanks * PLAIT_MODEL_SHANK, PLAIT_MAX_CHANNELS);
    plait_text_format(text,
                      "acqApLfSy=%d,0,4\nimAiRangeMax=0.62\nimAiRangeMin=-0.62\n"
                      "imChan0apGain=100\nimDatPrb_pn=NP2020\nimDatPrb_type=2020\n"
                      "imMaxInt=2048\n~imroTbl=(2020,%d)",
                      acquired, acquired);
    for (int i = 0; i < acquired; i++)
        plait_text_format(text, "(%d %d 0 0 %d)", i, i / PLAIT_MODEL_SHANK, i % PLAIT_MODEL_SHANK);
    plait_text_format(text, "\n~snsGeomMap=(NP2020,%d,250,70)", shanks);
    for (int i = 0; i < electrodes; i++)
        plait_text_format(text, "(%d:%d:%d:1)", i / PLAIT_MODEL_SHANK, 27 + i % 2 * 32,
                          i % PLAIT_MODEL_SHANK / 2 * 15);
    plait_text_format(text, "\n~snsChanMap=(%d,0,4)", acquired);
    return acquired;
}

static void append_faults(plait_text *text, const plait_model *model, int electrodes,
                          const char *key, plait_health health) {
    plait_text_format(text, "%s=", key);
    for (int i = 0, count = 0; i < electrodes; i++)
        if (plait_model_health(model, i) == health)
            plait_text_format(text, "%s%d", count++ ? "," : "", i);
    plait_text_append(text, "\n");
}

void plait_synth_append_meta(plait_text *text, const plait_model *model,
                             const plait_synth_options *options, int probe, int64_t first_sample) {
    int electrodes = options->channels;
    plait_text_format(
        text,
        "appVersion=20240129\nfileCreateTime=2000-01-01T00:00:00\nfirstSample=%" PRId64 "\n"
        "imDatPrb_dock=1\nimDatPrb_port=%d\nimDatPrb_slot=2\nimDatPrb_sn=%d\n"
        "imSampRate=%d\nnSavedChans=%d\nsnsApLfSy=%d,0,1\nsyncSourcePeriod=1\n"
        "typeThis=imec\nuserNotes=made up by plait synth\nsynthSeed=%" PRIu64 "\n",
        first_sample, probe + 1, probe, PLAIT_MODEL_RATE, electrodes + 1, electrodes,
        options->seed);
    append_faults(text, model, electrodes, "synthDeadChans", PLAIT_DEAD);
    append_faults(text, model, electrodes, "synthNoisyChans", PLAIT_NOISY);
    int sync = electrodes <= PLAIT_MODEL_SHANK ? append_single_shank(text, electrodes)
                                               : append_quad_base(text, electrodes);
    for (int i = 0; i < electrodes; i++)
        plait_text_format(text, "(AP%d;%d:%d)", i, i, i);
    plait_text_format(text, "(SY0;%d:%d)\nsnsSaveChanSubset=0:%d,%d\n", sync, sync, electrodes - 1,
                      sync);
}

plait_status plait_synth_check_options(plait_synth_options *options, int64_t *frames) {
    if (options->channels == 0)
        options->channels = PLAIT_MODEL_SHANK;
    if (options->channels < 1 || options->channels >= PLAIT_MAX_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a made-up recording has from 1 to %d channels, not %d",
                          PLAIT_MAX_CHANNELS - 1, options->channels);
    if (options->seconds.numerator == 0 && options->seconds.denominator == 0)
        options->seconds = (plait_fraction){10, 1};
    if (plait_time_to_frame((plait_time){0, options->seconds},
                            (plait_fraction){PLAIT_MODEL_RATE, 1}, PLAIT_ROUND_NEAREST,
                            frames) != PLAIT_OK ||
        *frames == 0 || *frames == PLAIT_UNKNOWN_FRAMES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a made-up recording cannot last %s seconds",
                          plait_fraction_format(options->seconds).text);
    return PLAIT_OK;
}

/* Makes a recording that computes its samples from the model. Its description comes from formatting
 * a .meta and parsing that with the SpikeGLX reader. The recording takes over the model. */
static plait_status synthesize(synthesis *job, plait_recording **recording) {
    int64_t frames = 0;
    PLAIT_TRY(plait_synth_check_options(&job->options, &frames));
    PLAIT_TRY(plait_model_create(job->options.channels, job->options.seed, &job->model));
    plait_synth_append_meta(&job->text, job->model, &job->options, 0, 0);
    PLAIT_TRY(plait_text_status(&job->text));
    PLAIT_TRY(plait_spikeglx_parse(job->text.data, &job->source));
    PLAIT_TRY(plait_spikeglx_describe(&job->source, frames, "synth", (plait_observer){0},
                                      &job->description));
    plait_model *model = job->model;
    job->model = NULL;
    return plait_recording_create(job->description,
                                  PLAIT_READER(.read = plait_model_read, .close = plait_free,
                                               .context = model, .concurrent = true),
                                  recording);
}

plait_status plait_recording_synthesize(const plait_synth_options *options,
                                        plait_recording **recording) {
    *recording = NULL;
    synthesis job = {0};
    plait_status status = plait_options_read(&job.options, sizeof job.options, options);
    if (status == PLAIT_OK)
        status = synthesize(&job, recording);
    plait_description_release(job.description);
    plait_spikeglx_release(&job.source);
    plait_text_release(&job.text);
    plait_free(job.model);
    return status;
}
