#include "report/draw/colour.h"

#include <math.h>

#define GREY 0xB4B8BEU

uint8_t plait_colour_shade(double share) {
    return isnan(share) ? PLAIT_NO_SHADE
                        : (uint8_t)fmin(fmax(share * PLAIT_SHADES, 0), PLAIT_SHADES - 1);
}

static uint32_t encode_srgb(double light) {
    double kept = fmin(fmax(light, 0), 1);
    return (uint32_t)lround(255 *
                            (kept < 0.0031308 ? 12.92 * kept : 1.055 * pow(kept, 1 / 2.4) - 0.055));
}

/* From Björn Ottosson's Oklab, in which equal steps look equal. The hue is in degrees. */
static uint32_t mix(double lightness, double chroma, double hue) {
    double a = chroma * cos(hue * M_PI / 180), b = chroma * sin(hue * M_PI / 180);
    double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s) << 16 |
           encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s) << 8 |
           encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
}

uint32_t plait_colour_get(plait_colour_map map, int shade) {
    double share = shade / (PLAIT_SHADES - 1.0), far = fabs(2 * share - 1);
    if (shade == PLAIT_NO_SHADE)
        return GREY;
    if (map == PLAIT_COLOURS_RISING)
        return mix(0.28 + 0.63 * share, 0.09 + 0.3 * pow(share - 0.36, 2) * (1 - share / 4),
                   312 - 208 * share);
    return mix(0.985 - 0.585 * far, 0.145 * sin(far * 0.62 * M_PI),
               share < 0.5 ? 238 + 20 * far : 48 - 26 * far);
}
