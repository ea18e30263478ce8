#include "dsp/pointwise/units.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define LOG_GAIN (1.0 / 512)

static void name_unit(const char *unit, plait_unit_change change, plait_text *name) {
    if (!*unit)
        return;
    if (change == PLAIT_UNIT_SQUARE)
        plait_text_format(name, "%s^2", unit);
    else if (change == PLAIT_UNIT_ROOT && plait_ends_with_ignoring_case(unit, "^2"))
        plait_text_append_bytes(name, unit, strlen(unit) - 2);
    else
        plait_text_format(name, "%s(%s)", change == PLAIT_UNIT_ROOT ? "sqrt" : "log", unit);
}

static plait_status change_channel(plait_description *description, int index,
                                   plait_unit_change change) {
    plait_channel channel = *plait_description_channel(description, index);
    if (change != PLAIT_UNIT_LOG && strcmp(channel.unit, "FS") == 0)
        return PLAIT_OK;
    plait_text name = {0};
    name_unit(channel.unit, change, &name);
    channel.unit = plait_text_string(&name);
    channel.offset = 0;
    if (change == PLAIT_UNIT_SQUARE)
        channel.gain *= channel.gain;
    else
        channel.gain = change == PLAIT_UNIT_ROOT ? sqrt(fabs(channel.gain)) : LOG_GAIN;
    plait_status status = plait_text_status(&name);
    if (status == PLAIT_OK)
        status = plait_description_set_channel(description, index, &channel);
    plait_text_release(&name);
    return status;
}

plait_status plait_operator_change_units(plait_operator *self, plait_unit_change change) {
    PLAIT_TRY(plait_operator_edit(self));
    for (int column = 0; column < self->output.columns.analogue; column++)
        PLAIT_TRY(change_channel(self->description, self->output.channels[column], change));
    self->output.centred = PLAIT_CENTRED_ANALOGUE;
    return PLAIT_OK;
}
