#include "formats/array/coding.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/array/decoders.h"

#include <inttypes.h>
#include <string.h>

plait_status plait_coding_add(plait_coding *coding, const char *name, size_t width) {
    const plait_decoder *decoder = plait_decoder_find(name);
    if (!decoder)
        return PLAIT_FAIL(
            PLAIT_ERROR_UNSUPPORTED,
            "its codec '%.40s' is not supported: blosc, zstd, gzip, zlib, wavpack and flac are",
            name);
    if (decoder->lacks)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "its codec is %s, but this Plait was built without %s: install that and "
                          "build again",
                          name, decoder->lacks);
    if (coding->count == PLAIT_CODING_STEPS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "it has more than %d codecs",
                          PLAIT_CODING_STEPS);
    coding->steps[coding->count++] = (plait_coding_step){decoder, width};
    return PLAIT_OK;
}

/* Allows for incompressible data, which grow a little when they are compressed. */
size_t plait_coding_bound(const plait_coding *coding, size_t room) {
    size_t bound = room + room / 4 + 4096;
    for (int i = 0; i < coding->count; i++)
        bound += coding->steps[i].decoder->overhead;
    return bound;
}

plait_status plait_coding_check_stored(const plait_coding *coding, uint64_t stored_bytes,
                                       size_t room) {
    if (stored_bytes > plait_coding_bound(coding, room))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "%" PRIu64 " bytes are too many for a chunk of %zu",
                          stored_bytes, room);
    return PLAIT_OK;
}

static plait_status strip_checksum(const plait_decoder *decoder, plait_decoding *job) {
    uint32_t stored = 0;
    if (job->in_bytes < sizeof stored)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is too short for its checksum");
    job->in_bytes -= sizeof stored;
    memcpy(&stored, job->in + job->in_bytes, sizeof stored);
    if (stored != decoder->checksum(job->in, job->in_bytes))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is damaged: its %s checksum does not match",
                          decoder->name);
    return PLAIT_OK;
}

/* Undoes the steps in reverse order. The last result goes to `chunk`; intermediate ones alternate
 * between the two spare buffers. */
static plait_status undo_steps(const plait_coding *coding, plait_decoding *job, void *chunk,
                               size_t room, void *spares[2]) {
    for (int i = coding->count - 1; i >= 0; i--) {
        const plait_decoder *decoder = coding->steps[i].decoder;
        if (decoder->checksum) {
            PLAIT_TRY(strip_checksum(decoder, job));
            continue;
        }
        void **spare = &spares[job->in == spares[0]];
        job->room = i == 0 ? room : plait_coding_bound(coding, room);
        if (i > 0 && !*spare)
            *spare = plait_allocate_aligned(job->room);
        job->out = i == 0 ? chunk : *spare;
        job->width = coding->steps[i].width;
        if (!job->out)
            return PLAIT_ERROR_MEMORY;
        if (!decoder->decode(job))
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "its %s data are damaged, or hold more than a chunk's %zu bytes",
                              decoder->name, room);
        job->in = job->out;
        job->in_bytes = job->out_bytes;
    }
    return PLAIT_OK;
}

plait_status plait_coding_decode(const plait_coding *coding, const void *stored,
                                 size_t stored_bytes, void *chunk, size_t room,
                                 size_t *decoded_bytes) {
    plait_decoding job = {.in = stored, .in_bytes = stored_bytes};
    void *spares[2] = {NULL, NULL};
    plait_status status = undo_steps(coding, &job, chunk, room, spares);
    if (status == PLAIT_OK && (decoded_bytes ? job.in_bytes > room : job.in_bytes != room))
        status = PLAIT_FAIL(PLAIT_ERROR_DATA, "it holds %zu bytes, and a chunk has %zu",
                            job.in_bytes, room);
    if (status == PLAIT_OK && job.in != chunk)
        memcpy(chunk, job.in, job.in_bytes);
    if (decoded_bytes)
        *decoded_bytes = job.in_bytes;
    plait_free(spares[0]);
    plait_free(spares[1]);
    return status;
}
