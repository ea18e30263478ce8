#include "dsp/measure/centring.h"

#include "base/error.h"
#include "base/integer.h"

plait_status plait_centring_make(plait_centring *centring, plait_stream *stream,
                                 plait_columns columns, const float *centres, int64_t most) {
    plait_device *device = plait_stream_device(stream);
    *centring = (plait_centring){.most = most};
    PLAIT_TRY(plait_summariser_make(&centring->summariser, device, PLAIT_SUMMARY_CENTRED));
    PLAIT_TRY(plait_upload(stream, PLAIT_FLOAT32, centres, columns.width, &centring->centres));
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, most * columns.width,
                               &centring->room);
}

void plait_centring_release(plait_centring *centring) {
    plait_buffer_release(centring->centres);
    plait_buffer_release(centring->room);
}

plait_status plait_centring_take(const plait_centring *centring, plait_stream *stream,
                                 plait_frames *frames, plait_matrix *centred) {
    plait_frames all = *frames;
    int64_t count = plait_min(plait_frames_count(all), centring->most);
    *frames = plait_frames_part(all, (plait_range){all.range.start + count, all.range.stop});
    *centred = (plait_matrix){plait_buffer_span(centring->room), count, all.columns.analogue,
                              all.columns.width};
    return plait_summarise(&centring->summariser, stream, centring->room, all, centring->centres,
                           (plait_summary_shape){.blocks = (int32_t)count});
}

plait_status plait_frames_centre(plait_frames *frames, plait_stream *stream,
                                 const plait_summariser *summariser, plait_buffer *centres) {
    plait_frames input = *frames;
    *frames = (plait_frames){input.spare, 0, input.range, input.columns, input.buffer};
    input.columns.width = input.columns.pitch; /* the routine's output has rows of that width */
    return plait_summarise(summariser, stream, frames->buffer, input, centres,
                           (plait_summary_shape){.blocks = (int32_t)plait_frames_count(input)});
}
