/* Pictures within a page. */
#ifndef PLAIT_REPORT_DRAW_PNG_H
#define PLAIT_REPORT_DRAW_PNG_H

#include "base/text.h"
#include "report/draw/colour.h"

/* Fails if this build cannot make them. */
plait_status plait_png_check(void);

/* Appends a data: address. Each of the `rows`, from the top, is a zero and `columns` shades. */
void plait_png_append(plait_text *page, plait_colour_map map, const uint8_t *lines, int columns,
                      int rows);

#endif
