/* The sole use of one stream of a pool and, from an execution pool, of one BLAS handle.
 *
 * Both kinds of pool give leases in the same four ways:
 *
 *     acquire          blocks for as long as it takes
 *     acquire_within   blocks for at most `seconds`, and is then PLAIT_ERROR_BUSY
 *     try_acquire      takes all that a lease needs at once, or nothing and is PLAIT_ERROR_BUSY
 *     request          returns at once, and passes the outcome to a callback
 *
 * A pool serves them first come, first served, whichever way they came. Once its device is lost,
 * all that wait and all that come later fail with PLAIT_ERROR_DEVICE.
 *
 * Pools are thread-safe, and cannot be used in the child of a fork. A lease may pass from thread to
 * thread, but one at a time may use its stream and handle. */
#ifndef PLAIT_LEASE_H
#define PLAIT_LEASE_H

#include <plait/stream.h>

typedef struct plait_lease plait_lease;

/* Is called exactly once for each request that was accepted, with a lease to release, or else with
 * a failure, its message in plait_last_error(), and NULL.
 *
 * Callbacks run one at a time on a thread of the stream pool, never on a driver's, and hold a pin
 * if the requester did. They may call the library, but must not wait for another callback. */
typedef void plait_lease_callback(void *context, plait_status status, plait_lease *lease);

/* Names a request, for cancelling it. Never 0, and never used twice by a pool. */
typedef uint64_t plait_ticket;

/* It was idle when it was leased. It stays the pool's: do not release it. */
PLAIT_API plait_stream *plait_lease_stream(const plait_lease *lease);

/* Gives the cublasHandle_t or hipblasHandle_t, set to the lease's stream, to pointers on the host
 * and to the default arithmetic. Use it with the device's primary context current, and only while
 * the lease is held. A lease with any other handle, or with none, is PLAIT_ERROR_UNSUPPORTED. */
PLAIT_API plait_status plait_lease_native_handle(plait_lease *lease, void **handle);

/* Takes another reference and returns `lease`. */
PLAIT_API plait_lease *plait_lease_retain(plait_lease *lease);

/* Never blocks. After the last reference, the stream and the handle go back to their pools when the
 * work queued so far is done, native work included. To learn how that work went, wait for it or
 * record an event first: the next holder does not inherit a failure. */
PLAIT_API void plait_lease_release(plait_lease *lease);

#endif
