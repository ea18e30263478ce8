/* Counting saturated samples and the bits of digital channels in the stored input. */
#include "report/data/data.h"

#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"
#include "recording/observer.h"
#include "recording/recording.h"
#include "recording/sample.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    FEWEST_COUNTS = 254 /* a full scale that spans fewer ADC counts is a fault of the header */
};

#define FLOAT_SLACK 0x1.8p-16 /* of the full scale: 1.5 counts of a 16-bit converter */

const plait_error_flag plait_error_flags[PLAIT_ERROR_FLAGS] = {
    {"COUNT", 2}, {"SERDES", 3}, {"LOCK", 4}, {"POP", 5}, {"SYNC", 7}, {"MISS", 11}};

/* The stored numbers at which a channel saturates. A converter may stop a count short of its
 * nominal limit. An integer without a full scale has that of its type, and a float has none. */
static bool find_limits(const plait_channel *channel, plait_dtype dtype, double *low,
                        double *high) {
    double one = (channel->full_scale[0] - channel->offset) / channel->gain;
    double other = (channel->full_scale[1] - channel->offset) / channel->gain;
    double span = fabs(one - other);
    bool whole = !plait_dtype_is_float(dtype);
    if (channel->kind != PLAIT_CHANNEL_SIGNAL || !channel->used || (!whole && span == 0))
        return false;
    double limits[] = {fmin(one, other), fmax(one, other)},
           slack = whole ? 1.5 : span * FLOAT_SLACK;
    if (whole && span < FEWEST_COUNTS) {
        limits[0] = -DBL_MAX;
        limits[1] = DBL_MAX;
        plait_samples_fit(dtype, limits, 2);
    }
    *low = limits[0] + slack;
    *high = limits[1] - slack;
    return true;
}

/* The SY word of a phase 3A probe, whose metadata lacks these keys, has 16 inputs and no flags. */
static uint32_t find_flag_mask(const plait_description *input, const plait_channel *channel) {
    if (!input->header || !strstr(input->header, "imDatPrb_") ||
        !plait_starts_with(channel->name, "SY"))
        return 0;
    uint32_t mask = 0;
    for (int i = 0; i < PLAIT_ERROR_FLAGS; i++)
        mask |= UINT32_C(1) << plait_error_flags[i].bit;
    return mask;
}

plait_status plait_survey_start(plait_survey *survey, const plait_description *input,
                                plait_range range) {
    size_t channels = (size_t)input->channels;
    *survey = (plait_survey){.input = input, .range = range, .next = -1};
    survey->saturated = plait_allocate(4 * channels, sizeof(double));
    survey->words = plait_allocate(PLAIT_MOST_WORDS, sizeof *survey->words);
    if (!survey->saturated || !survey->words)
        return PLAIT_ERROR_MEMORY;
    survey->low = survey->saturated + channels;
    survey->high = survey->low + channels;
    survey->loaded = survey->high + channels;
    for (int i = 0; i < input->channels; i++) {
        const plait_channel *channel = &input->columns[i].channel;
        survey->low[i] = survey->high[i] = NAN;
        survey->limited += find_limits(channel, input->dtype, &survey->low[i], &survey->high[i]);
        if (channel->kind == PLAIT_CHANNEL_DIGITAL && survey->word_count < PLAIT_MOST_WORDS)
            survey->words[survey->word_count++] =
                (plait_word){.channel = i, .flag_mask = find_flag_mask(input, channel)};
    }
    return PLAIT_OK;
}

void plait_survey_release(plait_survey *survey) {
    plait_free(survey->saturated);
    plait_free(survey->words);
}

int plait_survey_find_span(const plait_survey *survey, int64_t frame) {
    return (int)((double)(frame - survey->range.start) * PLAIT_SURVEY_SPANS /
                 (double)plait_range_length(survey->range));
}

static bool count_saturated(const plait_survey *survey) {
    const double *restrict values = survey->loaded, *restrict low = survey->low;
    const double *restrict high = survey->high;
    int any = 0, channels = survey->input->channels;
    for (int i = 0; i < channels; i++)
        any |= (values[i] <= low[i]) | (values[i] >= high[i]);
    for (int i = 0; any && i < channels; i++)
        survey->saturated[i] += values[i] <= low[i] || values[i] >= high[i];
    return any;
}

/* Returns whether an error flag is set. A rise counts only if the frame `follows` the last one. */
static bool count_bits(const plait_survey *survey, plait_word *word, bool follows) {
    double value = survey->loaded[word->channel];
    uint32_t bits = fabs(value) < 0x1p62 ? (uint32_t)(int64_t)value : 0;
    size_t width = 8 * plait_dtype_size(survey->input->dtype);
    if (width < PLAIT_WORD_BITS)
        bits &= (UINT32_C(1) << width) - 1;
    uint32_t risen = follows ? bits & ~word->last : 0;
    for (int bit = 0; bit < PLAIT_WORD_BITS && bits >> bit; bit++) {
        word->high[bit] += bits >> bit & 1;
        word->rises[bit] += risen >> bit & 1;
    }
    word->last = bits;
    return bits & word->flag_mask;
}

plait_status plait_survey_add(void *context, plait_range range, const void *frames) {
    plait_survey *survey = context;
    const plait_description *input = survey->input;
    size_t frame_bytes = plait_description_frame_bytes(input);
    const char *stored = frames;
    for (int64_t frame = range.start; frame < range.stop; frame++, stored += frame_bytes) {
        plait_samples_load(input->dtype, stored, survey->loaded, (size_t)input->channels);
        int span = plait_survey_find_span(survey, frame);
        survey->has_saturation[span] |= count_saturated(survey);
        for (int i = 0; i < survey->word_count; i++)
            survey->has_flags[span] |= count_bits(survey, &survey->words[i], frame == survey->next);
        survey->next = frame + 1;
    }
    survey->frames += plait_range_length(range);
    return PLAIT_OK;
}

typedef struct reading {
    plait_survey *survey;
    plait_range range;
    plait_observer observer;
} reading;

static plait_status add_piece(void *context, plait_block piece, int64_t before) {
    const reading *self = context;
    int64_t start = self->range.start + before;
    PLAIT_TRY(
        plait_survey_add(self->survey, (plait_range){start, start + piece.frames}, piece.data));
    return plait_observer_report(self->observer,
                                 (plait_progress){"checking the input", before + piece.frames,
                                                  plait_range_length(self->range)});
}

plait_status plait_survey_read(plait_survey *survey, plait_recording *input, plait_range range,
                               plait_observer observer) {
    reading self = {.survey = survey, .range = range, .observer = observer};
    return plait_recording_read_pieces(input, range, add_piece, &self);
}

int64_t plait_survey_count_saturated(const plait_survey *survey) {
    double count = 0;
    for (int i = 0; i < survey->input->channels; i++)
        count += survey->saturated[i];
    return (int64_t)count;
}
