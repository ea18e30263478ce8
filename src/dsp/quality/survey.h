/* Measuring each spatial column in evenly spaced windows. survey_vector.h states the arithmetic.
 *
 * A window is high-passed at 300 Hz, or at 1 Hz if its rate is that of field potentials. Each
 * measure is the median over the windows, leaving out those in which every column is flat. */
#ifndef PLAIT_DSP_QUALITY_SURVEY_H
#define PLAIT_DSP_QUALITY_SURVEY_H

#include "dsp/operator.h"

/* The highest rate, in Hz, that is taken to hold field potentials and no spikes. */
#define PLAIT_FIELD_RATE 2600

typedef enum plait_measure {
    PLAIT_MEASURE_SIMILARITY, /* plait/quality.h says what these are */
    PLAIT_MEASURE_NOISE,
    PLAIT_MEASURE_RMS,
    PLAIT_MEASURE_MEDIAN_RMS, /* that of the frames' medians, which is the same for each column */
    PLAIT_MEASURES
} plait_measure;

typedef struct plait_survey plait_survey;

/* Surveys an operator's input, and sets its windows. The caller releases the survey, also after a
 * failure. The next four do their part of the operator's functions of the same names. */
plait_status plait_survey_create(plait_operator *owner, plait_survey **survey);
plait_demand plait_survey_demand(const plait_survey *survey, plait_demand demand);
plait_status plait_survey_prepare(plait_survey *survey, plait_stream *stream, plait_demand demand);
void plait_survey_forget(plait_survey *survey);
plait_status plait_survey_observe(plait_survey *survey, plait_stream *stream, plait_frames frames);

/* A finite value, once all the windows have been observed. */
float plait_survey_measure(const plait_survey *survey, plait_measure measure, int column);

void plait_survey_release(plait_survey *survey);

#endif
