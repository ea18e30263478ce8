/* Writing HTML. Markup is built only from literals and numbers. Every other string must go through
 * these functions, which format as printf does and then escape the result. */
#ifndef PLAIT_REPORT_DRAW_HTML_H
#define PLAIT_REPORT_DRAW_HTML_H

#include "base/number.h"
#include "base/text.h"

void plait_html_text(plait_text *page, const char *format, ...) PLAIT_PRINTF(2, 3);
void plait_html_text_list(plait_text *page, const char *format, va_list arguments)
    PLAIT_PRINTF(2, 0);

/* `tag` is a literal, and may have attributes after the name. */
void plait_html_element(plait_text *page, const char *tag, const char *format, ...)
    PLAIT_PRINTF(3, 4);

/* With at most so many significant digits and a true minus sign, such as "−0.25" or "3e−7". */
plait_digits plait_display_number(double value, int digits);

/* "1,234,567" */
plait_digits plait_display_count(int64_t count);

/* "30 ms", "2.5 s", "3 min 20 s" or "2 h 5 min" */
plait_digits plait_display_seconds(double seconds);

static inline const char *plait_display_plural(int64_t count) {
    return count == 1 ? "" : "s";
}

#endif
