#include "runtime/buffer.h"

#include "base/integer.h"
#include "base/memory.h"
#include "runtime/stream.h"

#include <inttypes.h>

enum {
    ALIGNMENT = 64,
    PIECE_STEP = 3 * ALIGNMENT /* a multiple of every type's size */
};

static const int64_t largest_buffer = INT64_C(1) << 48;

static void destroy(plait_buffer *buffer) {
    plait_device *device = buffer->device;
    for (size_t i = 0; i < buffer->piece_count && buffer->pieces != &buffer->loan.memory; i++)
        device->backend->deallocate(device->context, buffer->pieces[i]);
    if (buffer->loan.end)
        buffer->loan.end(buffer->loan.context);
    if (!buffer->embedded)
        plait_free(buffer);
    plait_device_release(device);
}

static plait_status allocate_pieces(plait_buffer *buffer, plait_placement placement,
                                    int64_t bytes) {
    const plait_device *device = buffer->device;
    for (int64_t left = bytes; left > 0; left -= (int64_t)buffer->piece_bytes) {
        size_t size = (size_t)plait_min(left, (int64_t)buffer->piece_bytes);
        PLAIT_TRY(device->backend->allocate(device->context, placement, size,
                                            &buffer->pieces[buffer->piece_count]));
        buffer->piece_count++;
    }
    return PLAIT_OK;
}

/* Some drivers grant any allocation, and fail only when it is first used. */
static plait_status check_size(const plait_device *device, plait_placement placement,
                               plait_dtype dtype, int64_t count, int64_t *bytes) {
    uint64_t memory = placement == PLAIT_ON_DEVICE ? device->facts.memory_bytes : 0;
    if (plait_checked_multiply(count, (int64_t)plait_dtype_size(dtype), bytes) &&
        *bytes <= (memory ? (int64_t)memory : largest_buffer))
        return PLAIT_OK;
    return PLAIT_FAIL(
        PLAIT_ERROR_MEMORY, "out of memory: %" PRId64 " values of %s are more than %s can hold",
        count, plait_dtype_name(dtype), placement == PLAIT_ON_HOST ? "the host" : device->id);
}

plait_status plait_buffer_create(plait_device *device, plait_placement placement, plait_dtype dtype,
                                 int64_t count, plait_buffer **buffer) {
    PLAIT_REQUIRE(buffer);
    *buffer = NULL;
    PLAIT_REQUIRE(device);
    if (placement != PLAIT_ON_DEVICE && placement != PLAIT_ON_HOST)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a placement", (int)placement);
    if (!plait_dtype_size(dtype))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a type", (int)dtype);
    if (count < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a buffer cannot hold %" PRId64 " values", count);
    int64_t bytes = 0;
    PLAIT_TRY(check_size(device, placement, dtype, count, &bytes));
    bytes = plait_round_up(plait_max(bytes, 1), ALIGNMENT);
    int64_t limit = (int64_t)device->facts.max_buffer_bytes;
    /* A launch may need a copy of a piece's worth of values, with a few more before them. */
    int64_t piece_bytes = placement == PLAIT_ON_HOST || bytes <= limit
                              ? bytes
                              : plait_round_down(limit - ALIGNMENT, PIECE_STEP);
    size_t pieces = (size_t)plait_divide_up(bytes, piece_bytes);
    plait_buffer *made = plait_allocate(1, sizeof *made + pieces * sizeof(plait_memory));
    if (!made)
        return PLAIT_ERROR_MEMORY;
    *made =
        (plait_buffer){1,     plait_device_retain(device), dtype,
                       count, (size_t)piece_bytes,         .pieces = (plait_memory *)(made + 1)};
    plait_status status = allocate_pieces(made, placement, bytes);
    if (status == PLAIT_OK)
        *buffer = made;
    else
        destroy(made);
    return status;
}

void plait_buffer_embed(plait_buffer *buffer, plait_device *device, plait_dtype dtype,
                        int64_t count, plait_loan loan) {
    *buffer = (plait_buffer){.references = 1,
                             .device = plait_device_retain(device),
                             .dtype = dtype,
                             .count = count,
                             .piece_bytes = (size_t)plait_max(count, 1) * plait_dtype_size(dtype),
                             .piece_count = 1,
                             .pieces = &buffer->loan.memory,
                             .loan = loan,
                             .embedded = true};
}

plait_status plait_buffer_borrow(plait_device *device, plait_dtype dtype, int64_t count,
                                 plait_loan loan, plait_buffer **buffer) {
    *buffer = plait_allocate(1, sizeof **buffer);
    if (!*buffer)
        return PLAIT_ERROR_MEMORY;
    plait_buffer_embed(*buffer, device, dtype, count, loan);
    (*buffer)->embedded = false;
    return PLAIT_OK;
}

plait_buffer *plait_buffer_retain(plait_buffer *buffer) {
    if (buffer)
        buffer->references++;
    return buffer;
}

void plait_buffer_release(plait_buffer *buffer) {
    if (!buffer || --buffer->references > 0)
        return;
    plait_device_drain(buffer->device);
    destroy(buffer);
}

plait_device *plait_buffer_device(const plait_buffer *buffer) {
    return buffer->device;
}

plait_dtype plait_buffer_dtype(const plait_buffer *buffer) {
    return buffer->dtype;
}

int64_t plait_buffer_count(const plait_buffer *buffer) {
    return buffer->count;
}

plait_span plait_buffer_span(plait_buffer *buffer) {
    return (plait_span){buffer, 0, buffer ? buffer->count : 0};
}

static bool is_within_buffer(plait_span span) {
    return span.first >= 0 && span.count >= 0 && span.count <= span.buffer->count - span.first;
}

void *plait_span_data(plait_span span) {
    if (!span.buffer || !is_within_buffer(span) || !span.buffer->pieces[0].host)
        return NULL;
    plait_region region = plait_span_region(span, 0);
    return region.memory.host + region.offset;
}

plait_status plait_span_check(plait_span span, const plait_device *device, const char *role) {
    if (!span.buffer)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the span for %s has no buffer", role);
    if (span.buffer->device != device)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the span for %s belongs to another device than the stream", role);
    if (!is_within_buffer(span))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the span for %s, %" PRId64 " values from %" PRId64
                          ", is outside its buffer of %" PRId64,
                          role, span.count, span.first, span.buffer->count);
    return PLAIT_OK;
}

plait_status plait_span_check_writable(plait_span span, const char *role) {
    if (span.buffer->loan.read_only)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the memory for %s is read-only", role);
    return PLAIT_OK;
}

size_t plait_span_bytes(plait_span span) {
    return (size_t)span.count * plait_dtype_size(span.buffer->dtype);
}

bool plait_spans_overlap(plait_span a, plait_span b) {
    return a.buffer == b.buffer &&
           plait_max(a.first, b.first) < plait_min(a.first + a.count, b.first + b.count);
}

plait_region plait_span_region(plait_span span, size_t skip) {
    const plait_buffer *buffer = span.buffer;
    size_t start = (size_t)span.first * plait_dtype_size(buffer->dtype) + skip;
    size_t piece = start / buffer->piece_bytes;
    if (piece == buffer->piece_count) /* an empty span at the very end */
        piece--;
    size_t offset = start - piece * buffer->piece_bytes;
    size_t wanted = plait_span_bytes(span) - skip, room = buffer->piece_bytes - offset;
    return (plait_region){buffer->pieces[piece], offset, wanted < room ? wanted : room};
}
