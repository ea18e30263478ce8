#include "print.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

phrase say_bytes(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    phrase said;
    snprintf(said.text, sizeof said.text, "%.3g %s", bytes, units[unit]);
    return said;
}

phrase say_duration(double seconds) {
    phrase said;
    double whole = round(seconds), minutes = round(seconds / 60);
    if (whole < 60)
        snprintf(said.text, sizeof said.text, "%.3g s", seconds);
    else if (whole < 3600)
        snprintf(said.text, sizeof said.text, "%.0f min %.0f s", floor(whole / 60),
                 fmod(whole, 60));
    else
        snprintf(said.text, sizeof said.text, "%.0f h %.0f min", floor(minutes / 60),
                 fmod(minutes, 60));
    return said;
}

const char *say_printable(const char *text) {
    plait_fail(PLAIT_OK, "%s", text);
    return plait_last_error();
}

message with_flags(const char *text) {
    static const char opening[] = "option `";
    message copy;
    snprintf(copy.text, sizeof copy.text, "%s", text);
    for (char *at = copy.text; (at = strstr(at, opening)); at++) {
        const char *name = at + strlen(opening);
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz_");
        if (name[length] != '`')
            continue;
        const char *rest = name + length + 1;
        at[0] = at[1] = '-';
        memmove(at + 2, name, length);
        for (size_t i = 2; i < 2 + length; i++)
            if (at[i] == '_')
                at[i] = '-';
        memmove(at + 2 + length, rest, strlen(rest) + 1);
    }
    return copy;
}

static plait_status print_digits(json_t *value, size_t digits) {
    if (!value)
        return plait_fail(PLAIT_ERROR_MEMORY, "out of memory for JSON");
    int failed = json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(digits));
    json_decref(value);
    if (failed || putchar('\n') == EOF)
        return plait_fail(PLAIT_ERROR_IO, "cannot write to standard output");
    return PLAIT_OK;
}

plait_status print_json(json_t *value) {
    return print_digits(value, 6);
}

plait_status print_exact_json(json_t *value) {
    return print_digits(value, DBL_DECIMAL_DIG);
}

json_t *numbers_json(const double *values, int64_t count) {
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++)
        array = append_json(array, isnan(values[i]) ? json_null() : json_real(values[i]));
    return array;
}

json_t *rows_json(const double *values, int64_t rows, int64_t columns) {
    json_t *array = json_array();
    for (int64_t i = 0; array && i < rows; i++)
        array = append_json(array, numbers_json(values + i * columns, columns));
    return array;
}

json_t *names_json(const plait_description *description) {
    json_t *array = json_array();
    for (int i = 0; array && i < plait_description_channels(description); i++)
        array = append_json(array, json_string(plait_description_channel(description, i)->name));
    return array;
}

json_t *append_json(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *set_json(json_t *object, const char *key, json_t *item) {
    if (json_object_set_new(object, key, item) == 0)
        return object;
    json_decref(object);
    return NULL;
}
