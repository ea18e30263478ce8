#include "report/draw/html.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MARKUP "&<>\"'"

/* Formats straight into the page, since most text needs no escaping. */
void plait_html_text_list(plait_text *page, const char *format, va_list arguments) {
    size_t start = page->length;
    plait_text_format_list(page, format, arguments);
    if (page->failed || !page->data)
        return;
    plait_make_printable(page->data + start);
    char *unsafe = strpbrk(page->data + start, MARKUP);
    if (!unsafe)
        return;
    char *rest = plait_copy_string(unsafe);
    page->failed = !rest;
    page->length = (size_t)(unsafe - page->data);
    for (const char *at = rest; at && *at; at++)
        if (strchr(MARKUP, *at))
            plait_text_format(page, "&#%d;", *at);
        else
            plait_text_append_bytes(page, at, 1);
    plait_free(rest);
}

void plait_html_text(plait_text *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    plait_html_text_list(page, format, arguments);
    va_end(arguments);
}

void plait_html_element(plait_text *page, const char *tag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    plait_text_format(page, "<%s>", tag);
    plait_html_text_list(page, format, arguments);
    plait_text_format(page, "</%.*s>\n", (int)strcspn(tag, " "), tag);
    va_end(arguments);
}

static plait_digits say(const char *format, ...) PLAIT_PRINTF(1, 2);

static plait_digits say(const char *format, ...) {
    plait_digits said;
    va_list arguments;
    va_start(arguments, format);
    plait_format_list(said.text, sizeof said.text, format, arguments);
    va_end(arguments);
    return said;
}

plait_digits plait_display_number(double value, int digits) {
    const char *sign = value < 0 ? "−" : "";
    double size = fabs(value);
    if (!isfinite(size))
        return say("none");
    if (size >= 99.95 && size < 1e6)
        digits = (int)fmax(digits, floor(log10(size + 0.5)) + 1);
    plait_digits plain = say("%.*g", digits, size);
    const char *power = strchr(plain.text, 'e');
    if (!power)
        return say("%s%s", sign, plain.text);
    return say("%s%.*se%s%s", sign, (int)(power - plain.text), plain.text,
               power[1] == '-' ? "−" : "", power + 2 + (power[2] == '0'));
}

plait_digits plait_display_count(int64_t count) {
    return count < 1000
               ? say("%" PRId64, count)
               : say("%s,%03d", plait_display_count(count / 1000).text, (int)(count % 1000));
}

plait_digits plait_display_seconds(double seconds) {
    double whole = round(seconds), minutes = round(seconds / 60);
    if (seconds > 0 && seconds < 0.9995)
        return say("%s ms", plait_display_number(1000 * seconds, 3).text);
    if (whole < 120)
        return say("%.4g s", seconds);
    return whole < 3600 ? say("%.0f min %.0f s", floor(whole / 60), fmod(whole, 60))
                        : say("%.0f h %.0f min", floor(minutes / 60), fmod(minutes, 60));
}
