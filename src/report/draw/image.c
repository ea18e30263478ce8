#include "report/draw/image.h"

#include "base/base64.h"
#include "base/error.h"
#include "base/memory.h"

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

#ifdef PLAIT_HAVE_LIBDEFLATE
#include <libdeflate.h>

enum {
    DEPTH = 8,
    INDEXED = 3,
    EFFORT = 6
};

plait_status plait_png_check(void) {
    return PLAIT_OK;
}

static void append_word(plait_text *png, uint32_t word) {
    plait_text_append_bytes(png, &(uint32_t){__builtin_bswap32(word)}, sizeof word);
}

static void append_chunk(plait_text *png, const char *type, const void *bytes, size_t count) {
    append_word(png, (uint32_t)count);
    plait_text_append(png, type);
    plait_text_append_bytes(png, bytes, count);
    append_word(png, libdeflate_crc32(libdeflate_crc32(0, type, 4), bytes, count));
}

static void append_head(plait_text *png, plait_colour_map map, int columns, int rows) {
    uint8_t header[13] = {[8] = DEPTH, [9] = INDEXED}, palette[PLAIT_NO_SHADE + 1][3];
    for (int i = 0; i < 4; i++) {
        header[3 - i] = (uint8_t)(columns >> 8 * i);
        header[7 - i] = (uint8_t)(rows >> 8 * i);
    }
    for (int shade = 0; shade <= PLAIT_NO_SHADE; shade++)
        for (int i = 0; i < 3; i++)
            palette[shade][2 - i] = (uint8_t)(plait_colour_get(map, shade) >> 8 * i);
    plait_text_append(png, "\x89PNG\r\n\x1a\n");
    append_chunk(png, "IHDR", header, sizeof header);
    append_chunk(png, "PLTE", palette, sizeof palette);
}

static void append_pixels(plait_text *png, const uint8_t *lines, size_t count) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(EFFORT);
    size_t room = compressor ? libdeflate_zlib_compress_bound(compressor, count) : 0;
    uint8_t *packed = compressor ? plait_allocate(room, 1) : NULL;
    if (packed)
        append_chunk(png, "IDAT", packed,
                     libdeflate_zlib_compress(compressor, lines, count, packed, room));
    png->failed |= !packed;
    plait_free(packed);
    libdeflate_free_compressor(compressor);
}

void plait_png_append(plait_text *page, plait_colour_map map, const uint8_t *lines, int columns,
                      int rows) {
    plait_text png = {0};
    append_head(&png, map, columns, rows);
    append_pixels(&png, lines, (size_t)rows * (size_t)(columns + 1));
    append_chunk(&png, "IEND", "", 0);
    plait_text_append(page, "data:image/png;base64,");
    plait_base64_append(page, png.data, png.length);
    page->failed |= png.failed;
    plait_text_release(&png);
}

#else

plait_status plait_png_check(void) {
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "a report needs libdeflate, which this Plait was built without");
}

void plait_png_append(plait_text *page, plait_colour_map map, const uint8_t *lines, int columns,
                      int rows) {
    (void)page, (void)map, (void)lines, (void)columns, (void)rows;
}

#endif
