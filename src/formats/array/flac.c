/* Decoding a chunk that is one FLAC stream of int16, as flac-numcodecs writes it. */
#include "formats/array/coding.h"

#include <FLAC/stream_decoder.h>
#include <string.h>

typedef struct stream {
    plait_decoding *job;
    size_t position;
    bool damaged;
} stream;

static FLAC__StreamDecoderReadStatus read_bytes(const FLAC__StreamDecoder *decoder,
                                                FLAC__byte *bytes, size_t *count, void *context) {
    (void)decoder;
    stream *self = context;
    size_t left = self->job->in_bytes - self->position;
    *count = *count < left ? *count : left;
    memcpy(bytes, self->job->in + self->position, *count);
    self->position += *count;
    return left > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                    : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

/* libFLAC's write callback: interleaves one decoded block onto the end of the job's output. It
 * aborts the decoding if the samples are not 16-bit or do not fit. */
static FLAC__StreamDecoderWriteStatus append_block(const FLAC__StreamDecoder *decoder,
                                                   const FLAC__Frame *block,
                                                   const FLAC__int32 *const *values,
                                                   void *context) {
    (void)decoder;
    plait_decoding *job = ((stream *)context)->job;
    size_t channels = block->header.channels, frames = block->header.blocksize;
    size_t bytes = frames * channels * sizeof(int16_t);
    if (block->header.bits_per_sample != 16 || bytes > job->room - job->out_bytes)
        return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    int16_t *out = (void *)(job->out + job->out_bytes);
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t i = 0; i < frames; i++)
            out[i * channels + channel] = (int16_t)values[channel][i];
    job->out_bytes += bytes;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static void note_damage(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status,
                        void *context) {
    (void)decoder, (void)status;
    ((stream *)context)->damaged = true;
}

bool plait_flac_decode(plait_decoding *job) {
    FLAC__StreamDecoder *decoder = FLAC__stream_decoder_new();
    if (!decoder)
        return false;
    stream self = {.job = job};
    job->out_bytes = 0;
    bool ended = FLAC__stream_decoder_init_stream(decoder, read_bytes, NULL, NULL, NULL, NULL,
                                                  append_block, NULL, note_damage,
                                                  &self) == FLAC__STREAM_DECODER_INIT_STATUS_OK &&
                 FLAC__stream_decoder_process_until_end_of_stream(decoder);
    FLAC__stream_decoder_delete(decoder);
    return ended && !self.damaged;
}
