/* Aligning the input with another stream, for `plait align` and --clock. */
#ifndef PLAIT_CLI_ALIGN_H
#define PLAIT_CLI_ALIGN_H

#include "command.h"

extern const command align_command;

#define TO_STREAM_OPTION                                                                           \
    { OPTION_TO_STREAM, "NAME", "one stream of TO, if it has several" }
#define SYNC_OPTION                                                                                \
    {                                                                                              \
        OPTION_SYNC, "LINE",                                                                       \
            "the line with the common pulses, such as XD0,bit=3, or timestamps\n(default: the "    \
            "sync line, or else the timestamps)"                                                   \
    }
#define TO_SYNC_OPTION                                                                             \
    { OPTION_TO_SYNC, "LINE", "the same for TO, if it differs" }
#define OFFSET_OPTION                                                                              \
    { OPTION_OFFSET, "TIME", "about when the input starts on TO's clock, such as -2.5s" }
#define ALIGN_OPTIONS TO_STREAM_OPTION, SYNC_OPTION, TO_SYNC_OPTION, OFFSET_OPTION
#define CLOCK_OPTIONS                                                                              \
    {OPTION_CLOCK, "TO",                                                                           \
     "after the stages, resample onto the samples of another recording,\nanother stream of IN, "   \
     "or Open Ephys's timestamps (see plait align)"},                                              \
        ALIGN_OPTIONS

/* Aligns the first operand, with all its channels, to `to`: a path, another stream of that operand,
 * or "timestamps". It applies ALIGN_OPTIONS and the input options. `shown` gets the progress. */
plait_status align_input(const arguments *parsed, const char *to, progress *shown,
                         plait_alignment **alignment);

#endif
