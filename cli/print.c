#include "print.h"

#include <math.h>
#include <stdio.h>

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

plait_status print_json(json_t *value) {
    if (!value)
        return plait_fail(PLAIT_ERROR_MEMORY, "out of memory for JSON");
    int failed = json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    json_decref(value);
    if (failed || putchar('\n') == EOF)
        return plait_fail(PLAIT_ERROR_IO, "cannot write to standard output");
    return PLAIT_OK;
}

json_t *append_json(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}
