/* Numbers to and from text, with a decimal point whatever the program's locale. */
#ifndef PLAIT_BASE_NUMBER_H
#define PLAIT_BASE_NUMBER_H

#include <plait/export.h>

#include <stdarg.h>

/* Each returns whether the whole text is one finite decimal number, with no space around it. */
bool plait_parse_integer(const char *text, int64_t *value);
bool plait_parse_double(const char *text, double *value);

/* Like plait_parse_double, but rounds directly to a float, and accepts hexadecimal floats too. */
bool plait_parse_float(const char *text, float *value);

/* vsnprintf in the C locale. */
int plait_format_list(char *text, size_t size, const char *format, va_list arguments)
    PLAIT_PRINTF(3, 0);

typedef struct plait_digits {
    char text[32];
} plait_digits;

/* The fewest digits, from 15 up, that read back as `value`; "0.1" and not "0.10000000000000001". */
plait_digits plait_format_double(double value);

#endif
