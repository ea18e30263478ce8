#include "runtime/allocator.h"

#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/number.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    ALIGNMENT = 64,
    PIECE_STEP = 3 * ALIGNMENT, /* a multiple of every scalar's size */
    FREE_SLACK = 16 << 20,
    MOST_CACHED_ON_HOST = 256 << 20, /* capped, since nothing reports a shortage on the host */
    MOST_CACHED_COUNT = 512          /* so that a search stays short */
};

/* On the CPU target, host memory and device memory share one account. */
static plait_placement account_index(const plait_device *device, plait_placement placement) {
    return plait_device_is_cpu(device) ? PLAIT_ON_DEVICE : placement;
}

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* Calls to the driver */

static void deallocate(const plait_device *device, plait_allocation *list) {
    for (plait_allocation *each; (each = list);) {
        list = each->older;
        plait_hazards_drain(device, &each->hazards);
        for (size_t i = 0; i < each->piece_count; i++)
            device->backend->deallocate(device->context, each->pieces[i]);
        plait_free(each);
    }
}

/* Allocates from the driver, bypassing the cache. Device memory beyond the limit for one buffer is
 * split into several pieces. After a failure, none is kept. */
static plait_status allocate(const plait_device *device, plait_placement placement, int64_t bytes,
                             plait_allocation **allocation) {
    int64_t limit = (int64_t)device->facts.max_buffer_bytes;
    /* Pieces stay a little under the limit, since a launch may copy a piece's worth of values into
     * a temporary buffer, with padding before them (see launch.c). */
    int64_t piece_bytes = placement == PLAIT_ON_HOST || bytes <= limit
                              ? bytes
                              : plait_round_down(limit - ALIGNMENT, PIECE_STEP);
    size_t pieces = (size_t)plait_divide_up(bytes, piece_bytes);
    plait_allocation *made = plait_allocate(1, sizeof *made + pieces * sizeof(plait_memory));
    if (!made)
        return PLAIT_ERROR_MEMORY;
    *made = (plait_allocation){
        .placement = placement, .bytes = (size_t)bytes, .piece_bytes = (size_t)piece_bytes};
    plait_status status = PLAIT_OK;
    for (int64_t left = bytes; left > 0 && status == PLAIT_OK; left -= piece_bytes) {
        status = device->backend->allocate(device->context, placement,
                                           (size_t)plait_min(left, piece_bytes),
                                           &made->pieces[made->piece_count]);
        made->piece_count += status == PLAIT_OK;
    }
    if (status == PLAIT_OK)
        *allocation = made;
    else
        deallocate(device, made);
    return status;
}

/* The cache. These functions need the runtime lock. */

/* Unlinks the oldest entries until at most `count` remain, holding at most `bytes`. Returns them as
 * a list, for the caller to free outside the lock. */
static plait_allocation *evict(plait_memory_account *account, uint64_t bytes, size_t count) {
    if (account->cached <= bytes && account->cached_count <= count)
        return NULL;
    plait_allocation **link = &account->newest;
    account->cached = account->cached_count = 0;
    for (; account->cached + (*link)->bytes <= bytes && account->cached_count < count;
         link = &(*link)->older) {
        account->cached += (*link)->bytes;
        account->cached_count++;
    }
    plait_allocation *evicted = *link;
    *link = NULL;
    return evicted;
}

/* Takes a cached allocation that is at most 1/8 larger than `bytes`, or returns NULL. It prefers
 * one with no pending work, which makes no stream wait for another. */
static plait_allocation *reuse(plait_memory_account *account, size_t bytes) {
    plait_allocation **best = NULL;
    for (plait_allocation **link = &account->newest; *link; link = &(*link)->older) {
        if ((*link)->bytes < bytes || (*link)->bytes > bytes + bytes / 8)
            continue;
        bool idle = plait_hazards_are_idle(&(*link)->hazards);
        if (idle || !best)
            best = link;
        if (idle)
            break;
    }
    if (!best)
        return NULL;
    plait_allocation *found = *best;
    *best = found->older;
    found->older = NULL;
    account->cached -= found->bytes;
    account->cached_count--;
    return found;
}

static uint64_t room(const plait_memory_account *account) {
    return !account->limit ? UINT64_MAX : account->limit - least(account->used, account->limit);
}

/* How many bytes may stay cached, so that the total is within 1.5 times the peak plus some
 * slack. */
static uint64_t allowance(const plait_memory_account *account) {
    uint64_t peak = account->peak > account->used ? account->peak : account->used;
    return least(peak + peak / 2 + FREE_SLACK - account->used, room(account));
}

/* Allocating and freeing */

/* Counts `bytes` as used, and finds either a cached allocation to reuse or those to evict first. */
static plait_status reserve(const plait_device *device, plait_memory_account *account, size_t bytes,
                            plait_allocation **found, plait_allocation **evicted) {
    if (bytes > room(account))
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY,
                          "out of memory: cannot allocate %zu bytes on %s, where %" PRIu64
                          " of %" PRIu64 " are in use",
                          bytes, device->id, account->used, account->limit);
    *found = reuse(account, bytes);
    account->used += *found ? (*found)->bytes : bytes;
    if (!*found)
        *evicted = evict(account, allowance(account), SIZE_MAX);
    return PLAIT_OK;
}

plait_status plait_allocator_allocate(plait_device *device, plait_placement placement, size_t bytes,
                                      plait_allocation **allocation) {
    placement = account_index(device, placement);
    int64_t whole = plait_max(plait_round_up((int64_t)bytes, ALIGNMENT), ALIGNMENT);
    plait_memory_account *account = &device->accounts[placement];
    plait_allocation *found = NULL, *evicted = NULL;
    plait_runtime_lock();
    plait_status status = reserve(device, account, (size_t)whole, &found, &evicted);
    plait_runtime_unlock();
    PLAIT_TRY(status);

    deallocate(device, evicted);
    *allocation = found;
    /* Wait for pending work: the new owner may write to host memory at once. */
    if (found && placement == PLAIT_ON_HOST)
        plait_hazards_drain(device, &found->hazards);
    if (!found)
        status = allocate(device, placement, whole, allocation);
    if (plait_allocator_reclaim(device, status))
        status = allocate(device, placement, whole, allocation);

    plait_runtime_lock();
    account->used -= status == PLAIT_OK ? 0 : (uint64_t)whole;
    account->peak = account->peak > account->used ? account->peak : account->used;
    *(found ? &account->reuses : &account->allocations) += status == PLAIT_OK;
    plait_runtime_unlock();
    return status;
}

/* Puts an allocation in the cache for reuse, evicting the oldest if that is then too full. One that
 * was exported, or is too large to cache, goes back to the driver, outside the lock. */
void plait_allocator_free(plait_device *device, plait_allocation *allocation) {
    plait_memory_account *account = &device->accounts[allocation->placement];
    bool on_host = plait_device_is_cpu(device) || allocation->placement == PLAIT_ON_HOST;
    plait_runtime_lock();
    account->used -= allocation->bytes;
    uint64_t most = least(room(account), on_host ? MOST_CACHED_ON_HOST : UINT64_MAX);
    plait_allocation *evicted = allocation;
    if (!allocation->exported && allocation->bytes <= most) {
        allocation->older = account->newest;
        account->newest = allocation;
        account->cached += allocation->bytes;
        account->cached_count++;
        evicted = evict(account, most, MOST_CACHED_COUNT);
    }
    plait_runtime_unlock();
    deallocate(device, evicted);
}

/* Returns whether anything was cached. */
static bool empty_caches(plait_device *device) {
    bool any = false;
    for (size_t i = 0; i < PLAIT_COUNT(device->accounts); i++) {
        plait_runtime_lock();
        plait_allocation *evicted = evict(&device->accounts[i], 0, 0);
        plait_runtime_unlock();
        any |= evicted != NULL;
        deallocate(device, evicted);
    }
    return any;
}

bool plait_allocator_reclaim(plait_device *device, plait_status status) {
    return status == PLAIT_ERROR_MEMORY && empty_caches(device);
}

/* Settings and figures */

void plait_device_trim_memory(plait_device *device) {
    if (!device)
        return;
    empty_caches(device);
    plait_runtime_lock();
    for (size_t i = 0; i < PLAIT_COUNT(device->accounts); i++)
        device->accounts[i].peak = device->accounts[i].used;
    plait_runtime_unlock();
}

/* The lower of two limits, where 0 means no limit. */
static uint64_t tighter(uint64_t a, uint64_t b) {
    return a && b ? least(a, b) : a | b;
}

void plait_device_limit_memory(plait_device *device, uint64_t bytes) {
    if (!device)
        return;
    plait_runtime_lock();
    device->accounts[PLAIT_ON_DEVICE].limit = tighter(bytes, device->facts.memory_bytes);
    plait_runtime_unlock();
    plait_device_trim_memory(device);
}

plait_status plait_memory_parse_size(const char *text, int64_t *bytes) {
    static const char prefixes[] = "kmgt";
    PLAIT_REQUIRE(text && bytes);
    char digits[32];
    size_t length = strspn(text, "+.0123456789eE");
    snprintf(digits, sizeof digits, "%.*s", (int)length, text);
    const char *unit = text + length + (text[length] == ' ');
    const char *prefix = *unit ? strchr(prefixes, plait_to_lower(*unit)) : NULL;
    unit += prefix != NULL;
    bool known = !*unit || plait_equal_ignoring_case(unit, "B") ||
                 (prefix && plait_equal_ignoring_case(unit, "iB"));
    double value = 0;
    known = known && length < sizeof digits && plait_parse_double(digits, &value);
    value = ldexp(value, prefix ? 10 * (int)(prefix - prefixes + 1) : 0);
    if (!known || value < 1 || value >= 0x1p63)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' is not a size such as 512M or 2G", text);
    *bytes = (int64_t)value;
    return PLAIT_OK;
}

/* Some drivers grant any allocation and fail only when it is used, so there is always a limit. */
plait_status plait_allocator_configure(plait_device *device) {
    const char *text = plait_environment("PLAIT_MEMORY_LIMIT");
    int64_t bytes = 0;
    if (text && plait_memory_parse_size(text, &bytes) != PLAIT_OK)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "PLAIT_MEMORY_LIMIT is '%s': give a size such as 512M or 2G", text);
    device->facts.memory_bytes = tighter((uint64_t)bytes, device->facts.memory_bytes);
    plait_device_limit_memory(device, 0);
    return PLAIT_OK;
}

uint64_t plait_device_memory(const plait_device *device, plait_placement placement,
                             plait_memory_figure figure) {
    if (!device || (size_t)placement >= PLAIT_COUNT(device->accounts))
        return 0;
    plait_runtime_lock();
    plait_memory_account now = device->accounts[account_index(device, placement)];
    plait_runtime_unlock();
    const uint64_t figures[] = {now.used,  now.cached,      now.peak,
                                now.limit, now.allocations, now.reuses};
    return (size_t)figure < PLAIT_COUNT(figures) ? figures[figure] : 0;
}
