/* Sample rates and times as exact fractions, and ranges of frames. Text is read and written with a
 * decimal point in any locale. */
#ifndef PLAIT_TIME_H
#define PLAIT_TIME_H

#include <plait/status.h>

/* The denominator is positive. The library's own fractions are in lowest terms. */
typedef struct plait_fraction {
    int64_t numerator, denominator;
} plait_fraction;

/* Reads "30000.12", "3e4" or "30000/13" exactly, or fails if 64-bit terms cannot hold it. */
PLAIT_API plait_status plait_fraction_parse(const char *text, plait_fraction *fraction);

typedef struct plait_fraction_text {
    char text[48];
} plait_fraction_text;

/* Text that reads back as the same fraction: "30000.12" where decimals can say it, else "1/3". */
PLAIT_API plait_fraction_text plait_fraction_format(plait_fraction fraction);

/* The nearest double. */
PLAIT_API double plait_fraction_to_double(plait_fraction fraction);

/* The frames from `start` up to, but not including, `stop`. */
typedef struct plait_range {
    int64_t start, stop;
} plait_range;

/* The time since frame 0: `seconds` + `fraction`, neither of them negative. One fraction could not
 * hold the time of a late frame at a rate such as 2500.0325532900833 Hz. */
typedef struct plait_time {
    int64_t seconds;
    plait_fraction fraction;
} plait_time;

/* The instants from `start` up to, but not including, `stop`. */
typedef struct plait_time_range {
    plait_time start, stop;
} plait_time_range;

typedef enum plait_rounding {
    PLAIT_ROUND_NEAREST = 0, /* halfway goes up */
    PLAIT_ROUND_DOWN = 1,
    PLAIT_ROUND_UP = 2,
} plait_rounding;

/* The conversions below are exact. They take a positive rate in Hz, and fail for a negative frame
 * or time, or a result beyond 64 bits. */

/* The fraction comes back below one. */
PLAIT_API plait_status plait_time_from_frame(int64_t frame, plait_fraction rate, plait_time *time);

PLAIT_API plait_status plait_time_to_frame(plait_time time, plait_fraction rate,
                                           plait_rounding rounding, int64_t *frame);

/* The frames whose instants are within `times`. */
PLAIT_API plait_status plait_time_range_to_frames(plait_time_range times, plait_fraction rate,
                                                  plait_range *frames);

/* Reads a frame's number, "45000", or a time in seconds, "1.5s", which gives the nearest frame. */
PLAIT_API plait_status plait_position_parse(const char *text, plait_fraction rate, int64_t *frame);

#endif
