/* Measuring each spatial column in evenly spaced windows. survey_vector.h states the arithmetic.
 *
 * The columns are measured as they were before any filter or reference, since those hide faults.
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
    PLAIT_MEASURE_MEDIAN_RMS, /* that of the median of the column's shank */
    PLAIT_MEASURE_BACKGROUND, /* the RMS of the quieter blocks, which spikes and blinks miss */
    PLAIT_MEASURES
} plait_measure;

typedef struct plait_survey plait_survey;

/* Surveys an operator's input, and sets its windows. The caller releases the survey, also after a
 * failure. The next four do their part of the operator's functions of the same names. */
plait_status plait_survey_create(plait_operator *owner, plait_survey **survey);
plait_demand plait_survey_demand(const plait_survey *survey, plait_demand demand);
plait_status plait_survey_prepare(plait_survey *survey, plait_stream *stream);
void plait_survey_forget(plait_survey *survey);
plait_status plait_survey_observe(plait_survey *survey, plait_stream *stream, plait_frames frames);

/* What is measured. It has the spatial columns of the operator's input, and no others. */
const plait_signal *plait_survey_signal(const plait_survey *survey);

/* A finite value, once all the windows have been observed. */
float plait_survey_measure(const plait_survey *survey, plait_measure measure, int column);

void plait_survey_release(plait_survey *survey);

#endif
