/* Colour maps whose lightness changes evenly, so that they also read in grey. */
#ifndef PLAIT_REPORT_DRAW_COLOUR_H
#define PLAIT_REPORT_DRAW_COLOUR_H

#include <stdint.h>

typedef enum plait_colour_map {
    PLAIT_COLOURS_RISING,   /* from dark violet through green to yellow */
    PLAIT_COLOURS_DIVERGING /* from blue through white to red */
} plait_colour_map;

enum {
    PLAIT_SHADES = 63, /* odd, so that zero has its own; more would only make the page larger */
    PLAIT_NO_SHADE = PLAIT_SHADES
};

/* The shade at a share of the scale, whose ends take what is beyond them. NaN has none. */
uint8_t plait_colour_shade(double share);

/* As 0xRRGGBB in sRGB. It is grey for no shade. */
uint32_t plait_colour_get(plait_colour_map map, int shade);

#endif
