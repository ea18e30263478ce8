#include "base/number.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C locale is a static object in glibc and musl, so asking for it costs nothing. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
    freelocale(uselocale(previous));
}

static bool made_of(const char *text, const char *characters) {
    return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

bool plait_parse_integer(const char *text, int64_t *value) {
    if (!made_of(text, "+-0123456789"))
        return false;
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return *end == '\0' && errno == 0;
}

bool plait_parse_double(const char *text, double *value) {
    if (!made_of(text, "+-0123456789.eE"))
        return false;
    char *end = NULL;
    locale_t previous = enter_c_locale();
    *value = strtod(text, &end);
    leave_c_locale(previous);
    return *end == '\0' && isfinite(*value);
}

bool plait_parse_float(const char *text, float *value) {
    if (!made_of(text, "+-0123456789.abcdefABCDEFpPxX"))
        return false;
    char *end = NULL;
    locale_t previous = enter_c_locale();
    *value = strtof(text, &end);
    leave_c_locale(previous);
    return *end == '\0' && isfinite(*value);
}

int plait_format_list(char *text, size_t size, const char *format, va_list arguments) {
    locale_t previous = enter_c_locale();
    int count = vsnprintf(text, size, format, arguments);
    leave_c_locale(previous);
    return count;
}

plait_digits plait_format_double(double value) {
    plait_digits digits;
    locale_t previous = enter_c_locale();
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits.text, sizeof digits.text, "%.*g", precision, value);
        if (strtod(digits.text, NULL) == value)
            break;
    }
    leave_c_locale(previous);
    return digits;
}
