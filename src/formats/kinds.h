/* Channel kinds and units: guessing them from names, and applying the user's corrections. */
#ifndef PLAIT_FORMATS_KINDS_H
#define PLAIT_FORMATS_KINDS_H

#include <plait/file.h>

/* Whether the name marks an EEG channel, by a type prefix or by a position of the extended 10-20
 * system. Call plait_channel_kind_from_name first, which rules out the other kinds. */
bool plait_name_is_eeg(const char *name);

/* As plait_channel_kind_from_name, for an input that is known to be analogue. One that is named as
 * a trigger holds a voltage and no codes, so it is aux. */
plait_channel_kind plait_analogue_kind_from_name(const char *name);

/* Whether the options give any `unit`, `kind` or `bad`. */
bool plait_kinds_are_given(const plait_open_options *options);

/* Applies `unit`, `kind` and `bad`, in that order. Gains do not change: the caller then converts
 * voltages, and decides how to scale digital channels. */
plait_status plait_kinds_override(plait_description *description,
                                  const plait_open_options *options);

/* Rescales the channels whose kind or unit differs from `before`: signals in a voltage to uV, and
 * digital channels to a gain of 1. */
plait_status plait_kinds_normalise(plait_description *description, const plait_description *before);

#endif
