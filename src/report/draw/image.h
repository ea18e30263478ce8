/* Colour maps, and PNG images that are embedded in the page. The maps vary evenly in lightness, so
 * they can also be read in greyscale. */
#ifndef PLAIT_REPORT_DRAW_IMAGE_H
#define PLAIT_REPORT_DRAW_IMAGE_H

#include "base/text.h"

#include <stdint.h>

typedef enum plait_colour_map {
    PLAIT_COLOURS_RISING,   /* from dark violet through green to yellow */
    PLAIT_COLOURS_DIVERGING /* from blue through white to red */
} plait_colour_map;

enum {
    PLAIT_SHADES = 63, /* odd, so that zero has its own; more would only make the page larger */
    PLAIT_NO_SHADE = PLAIT_SHADES
};

/* The shade for a fraction of the scale, clamped to 0..1. NaN gives PLAIT_NO_SHADE. */
uint8_t plait_colour_shade(double share);

/* A shade's colour as 0xRRGGBB in sRGB. PLAIT_NO_SHADE is grey. */
uint32_t plait_colour_get(plait_colour_map map, int shade);

/* Fails if this build cannot make PNG images. */
plait_status plait_png_check(void);

/* Appends the image as a data: URL. `lines` has `rows` scanlines from the top, each a zero (PNG's
 * filter type) and then `columns` shades. */
void plait_png_append(plait_text *page, plait_colour_map map, const uint8_t *lines, int columns,
                      int rows);

#endif
