/* What a channel is, where a file gives only its name, or where the user knows better. */
#ifndef PLAIT_FORMATS_KINDS_H
#define PLAIT_FORMATS_KINDS_H

#include <plait/file.h>

/* Whether a name says that its channel is EEG: by its type, or by a position of the 10-20 system
 * and its extensions. plait_channel_kind_from_name has the first word on what it is not. */
bool plait_name_is_eeg(const char *name);

/* As plait_channel_kind_from_name, for an input that is known to be analogue. One that is named as
 * a trigger holds a voltage and no codes, so it is aux. */
plait_channel_kind plait_analogue_kind_from_name(const char *name);

/* Whether the options give any `unit`, `kind` or `bad`. */
bool plait_kinds_are_given(const plait_open_options *options);

/* Applies those, in that order. No gain changes: the caller then converts voltages, and decides
 * what becomes of the scale of a digital channel. */
plait_status plait_kinds_override(plait_description *description,
                                  const plait_open_options *options);

/* Of the channels whose kind or unit is not as `before`, gives the signals in a voltage their
 * values in uV, and takes the scale from the digital ones. */
plait_status plait_kinds_normalise(plait_description *description, const plait_description *before);

#endif
