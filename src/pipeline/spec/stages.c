#include "pipeline/spec/stages.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "dsp/blank/autoblank.h"
#include "dsp/blank/blank.h"
#include "dsp/clock/clock.h"
#include "dsp/decimate/decimate.h"
#include "dsp/destripe/destripe.h"
#include "dsp/fir/stages.h"
#include "dsp/iir/filter.h"
#include "dsp/median/median.h"
#include "dsp/mix/mix.h"
#include "dsp/mute/mute.h"
#include "dsp/pointwise/pointwise.h"
#include "dsp/quality/bad_channels.h"
#include "dsp/reference/reference.h"
#include "dsp/select/select.h"
#include "dsp/subtract/subtract.h"
#include "dsp/teager/teager.h"
#include "dsp/whiten/whiten.h"

static const plait_stage_row *const rows[] = {
    /* Recursive filters */
    &plait_lowpass_stage,
    &plait_highpass_stage,
    &plait_bandpass_stage,
    &plait_bandstop_stage,
    &plait_notch_stage,
    &plait_sos_stage,
    &plait_decimate_stage,
    /* Filters of finite response */
    &plait_fir_stage,
    &plait_firwin_stage,
    &plait_firband_stage,
    &plait_gaussian_stage,
    &plait_resample_stage,
    &plait_shift_stage,
    &plait_clock_stage,
    /* Each value alone */
    &plait_scale_stage,
    &plait_offset_stage,
    &plait_clamp_stage,
    &plait_rectify_stage,
    &plait_square_stage,
    &plait_root_stage,
    &plait_log_stage,
    &plait_zscore_stage,
    &plait_dither_stage,
    /* Artefacts and energy */
    &plait_median_stage,
    &plait_teager_stage,
    &plait_envelope_stage,
    &plait_subtract_stage,
    &plait_blank_stage,
    &plait_autoblank_stage,
    &plait_mute_stage,
    /* Across channels */
    &plait_car_stage,
    &plait_cmr_stage,
    &plait_laplacian_stage,
    &plait_destripe_stage,
    &plait_whiten_stage,
    &plait_mix_stage,
    &plait_bipolar_stage,
    &plait_bad_channels_stage,
    /* Choosing channels */
    &plait_select_stage,
    &plait_drop_stage,
};

const plait_stage *plait_stage_get(size_t index) {
    return index < PLAIT_COUNT(rows) ? &rows[index]->stage : NULL;
}

const plait_stage_parameter *plait_stage_get_parameter(const plait_stage *stage, size_t index) {
    const plait_stage_row *row = (const plait_stage_row *)stage;
    return row && index < PLAIT_MAX_PARAMETERS ? row->parameters[index] : NULL;
}

int plait_stage_count_parameters(const plait_stage_row *row) {
    int count = 0;
    while (plait_stage_get_parameter(&row->stage, (size_t)count))
        count++;
    return count;
}

plait_status plait_find_name(const char *what, const char *name, const char *const *names,
                             int count, int *index) {
    plait_suggestion suggestion = {.word = name};
    for (*index = 0; *index < count; ++*index) {
        if (plait_equal_ignoring_case(name, names[*index]))
            return PLAIT_OK;
        plait_suggestion_offer(&suggestion, names[*index]);
    }
    if (suggestion.best)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "unknown %s '%s': did you mean '%s'?", what, name,
                          suggestion.best);
    plait_text list = {0};
    for (int i = 0; i < count; i++)
        plait_text_format(&list, "%s%s", i ? ", " : "use one of ", names[i]);
    plait_fail(PLAIT_ERROR_ARGUMENT, "unknown %s '%s': %s", what, name,
               count ? plait_text_string(&list) : "there are none");
    plait_text_release(&list);
    return PLAIT_ERROR_ARGUMENT;
}

plait_status plait_stage_find(const char *name, const plait_stage_row **row) {
    const char *names[PLAIT_COUNT(rows)];
    for (size_t i = 0; i < PLAIT_COUNT(rows); i++)
        names[i] = rows[i]->stage.name;
    int index = 0;
    PLAIT_TRY(plait_find_name("stage", name, names, PLAIT_COUNT(rows), &index));
    *row = rows[index];
    return PLAIT_OK;
}

plait_status plait_stage_find_parameter(const plait_stage_row *row, const char *name, int *index) {
    const char *names[PLAIT_MAX_PARAMETERS] = {0};
    int count = plait_stage_count_parameters(row);
    for (int i = 0; i < count; i++)
        names[i] = row->parameters[i]->name;
    return plait_find_name("option", name, names, count, index);
}
