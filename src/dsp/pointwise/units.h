/* What becomes of each channel's unit, and of the gain with which it is stored as an integer. */
#ifndef PLAIT_DSP_POINTWISE_UNITS_H
#define PLAIT_DSP_POINTWISE_UNITS_H

#include "dsp/operator.h"

typedef enum plait_unit_change {
    PLAIT_UNIT_SQUARE, /* of the unit and the gain */
    PLAIT_UNIT_ROOT,   /* likewise, so that it undoes a square */
    PLAIT_UNIT_LOG     /* with a gain at which int16 holds every result */
} plait_unit_change;

/* Edits the description of an operator that is being created. Offsets lose their meaning. Powers of
 * a share of full scale are still such shares. */
plait_status plait_operator_change_units(plait_operator *self, plait_unit_change change);

#endif
