#include "dsp/retiming.h"

#include "base/integer.h"
#include "dsp/frames.h"
#include "recording/description.h"

#include <math.h>

enum {
    PIECE_FRAMES = 1 << PLAIT_PIECE_BITS,
    CUT_BITS = PLAIT_POSITION_BITS - PLAIT_PIECE_BITS,
    ONE = 1 << PLAIT_POSITION_BITS,
    FARTHEST_ROW = 1 << 30 /* so far outside any buffer that a piece stays outside it */
};

static plait_wide find_cut(plait_warp warp, int64_t frame) {
    const plait_retimed_segment *segment = &warp.retiming->segments[warp.segment];
    double seconds = segment->start + (double)frame / plait_fraction_to_double(warp.to->rate);
    double original = plait_clock_map_convert(warp.retiming->map, PLAIT_CLOCK_TO, seconds);
    double position =
        (original - segment->source_start) * plait_fraction_to_double(warp.from->rate);
    return (plait_wide)floor(position * (1 << CUT_BITS) + 0.5) * PIECE_FRAMES;
}

plait_piece plait_warp_piece(plait_warp warp, int64_t frame) {
    int64_t start = plait_round_down(frame, PIECE_FRAMES);
    plait_wide first = find_cut(warp, start), next = find_cut(warp, start + PIECE_FRAMES);
    return (plait_piece){.frames = {start, start + PIECE_FRAMES},
                         .position = first,
                         .step = (int64_t)((next - first) / PIECE_FRAMES)};
}

static plait_wide find_position(plait_piece piece, int64_t frame) {
    return piece.position + (plait_wide)(frame - piece.frames.start) * piece.step;
}

static int32_t fraction_of(plait_wide position) {
    return (int32_t)((position % ONE + ONE) % ONE);
}

static int64_t row_of(plait_wide position) {
    plait_wide row = (position - fraction_of(position)) / ONE, most = INT64_MAX / 4;
    return (int64_t)(row > most ? most : row < -most ? -most : row);
}

int64_t plait_warp_row(plait_warp warp, int64_t frame) {
    return row_of(find_position(plait_warp_piece(warp, frame), frame));
}

plait_range plait_warp_source(plait_warp warp, plait_range frames, int64_t before, int64_t after) {
    int64_t source = warp.retiming->segments[warp.segment].source;
    int64_t last = plait_range_length(warp.from->segments[source].frames) - 1;
    return (plait_range){plait_clamp(plait_warp_row(warp, frames.start) - before, 0, last),
                         plait_clamp(plait_warp_row(warp, frames.stop - 1) + after, 0, last) + 1};
}

int64_t plait_warp_span(plait_warp warp, int64_t frames) {
    double step =
        plait_fraction_to_double(warp.from->rate) / plait_fraction_to_double(warp.to->rate);
    return (int64_t)ceil((double)frames * step / (1 - PLAIT_MOST_DRIFT)) + 2;
}

plait_positions plait_piece_positions(plait_piece piece, int64_t start, int64_t origin) {
    plait_wide position = find_position(piece, start);
    return (plait_positions){
        .first = (int32_t)plait_clamp(row_of(position) - origin, -FARTHEST_ROW, FARTHEST_ROW),
        .phase = fraction_of(position),
        .whole = (int32_t)(piece.step / ONE),
        .rest = (int32_t)(piece.step % ONE),
        .up = ONE};
}
