#include "runtime/buffer.h"

#include "base/dtype.h"
#include "base/integer.h"
#include "base/memory.h"

#include <inttypes.h>

static const int64_t largest_buffer = INT64_C(1) << 48;

plait_status plait_buffer_create(plait_device *device, plait_placement placement, plait_dtype dtype,
                                 int64_t count, plait_buffer **buffer) {
    PLAIT_REQUIRE(buffer);
    *buffer = NULL;
    PLAIT_REQUIRE(device);
    if (placement != PLAIT_ON_DEVICE && placement != PLAIT_ON_HOST)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a placement", (int)placement);
    PLAIT_TRY(plait_dtype_check(dtype));
    if (count < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a buffer cannot hold %" PRId64 " values", count);
    int64_t size = (int64_t)plait_dtype_size(dtype);
    if (count > largest_buffer / size)
        return PLAIT_FAIL(
            PLAIT_ERROR_MEMORY, "out of memory: %" PRId64 " values of %s are more than %s can hold",
            count, plait_dtype_name(dtype), placement == PLAIT_ON_HOST ? "the host" : device->id);
    plait_allocation *taken = NULL;
    PLAIT_TRY(plait_allocator_allocate(device, placement, (size_t)(count * size), &taken));
    *buffer = plait_allocate(1, sizeof **buffer);
    if (!*buffer) {
        plait_allocator_free(device, taken);
        return PLAIT_ERROR_MEMORY;
    }
    **buffer = (plait_buffer){.references = 1,
                              .device = plait_device_retain(device),
                              .dtype = dtype,
                              .value_bytes = (size_t)size,
                              .count = count,
                              .piece_bytes = taken->piece_bytes,
                              .piece_count = taken->piece_count,
                              .pieces = taken->pieces,
                              .hazards = &taken->hazards,
                              .allocation = taken};
    return PLAIT_OK;
}

void plait_buffer_embed(plait_buffer *buffer, plait_device *device, plait_dtype dtype,
                        int64_t count, plait_loan loan) {
    *buffer = (plait_buffer){.references = 1,
                             .device = plait_device_retain(device),
                             .dtype = dtype,
                             .value_bytes = plait_dtype_size(dtype),
                             .count = count,
                             .piece_bytes = (size_t)plait_max(count, 1) * plait_dtype_size(dtype),
                             .piece_count = 1,
                             .pieces = &buffer->loan.memory,
                             .hazards = &buffer->loan.hazards,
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
    plait_device *device = buffer->device;
    if (buffer->allocation)
        plait_allocator_free(device, buffer->allocation);
    plait_hazards_drain(device, &buffer->loan.hazards);
    if (buffer->loan.end)
        buffer->loan.end(buffer->loan.context);
    if (!buffer->embedded)
        plait_free(buffer);
    plait_device_release(device);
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

bool plait_spans_overlap(plait_span a, plait_span b) {
    return a.buffer == b.buffer &&
           plait_max(a.first, b.first) < plait_min(a.first + a.count, b.first + b.count);
}

plait_region plait_span_region(plait_span span, size_t skip) {
    const plait_buffer *buffer = span.buffer;
    size_t start = (size_t)span.first * buffer->value_bytes + skip;
    size_t piece = buffer->piece_count > 1 ? start / buffer->piece_bytes : 0;
    if (piece == buffer->piece_count) /* an empty span at the very end */
        piece--;
    size_t offset = start - piece * buffer->piece_bytes;
    size_t wanted = plait_span_bytes(span) - skip, room = buffer->piece_bytes - offset;
    return (plait_region){buffer->pieces[piece], offset, wanted < room ? wanted : room};
}

bool plait_spans_find_gap(plait_span a, plait_span b, int64_t *gap) {
    *gap = b.first * (int64_t)b.buffer->value_bytes - a.first * (int64_t)a.buffer->value_bytes;
    if (a.buffer == b.buffer || (a.buffer->allocation && b.buffer->allocation))
        return a.buffer == b.buffer;
    plait_region from = plait_span_region(a, 0), to = plait_span_region(b, 0);
    *gap = (int64_t)(((uintptr_t)to.memory.handle + to.offset) -
                     ((uintptr_t)from.memory.handle + from.offset));
    return plait_device_has_addresses(a.buffer->device) || from.memory.handle == to.memory.handle;
}
