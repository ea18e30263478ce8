#include "report/draw/png.h"

#include "base/base64.h"
#include "base/error.h"
#include "base/memory.h"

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
