/* Timelines: what is known of the progress of a device's queues, without asking the driver.
 *
 * A timeline is a queue with an epoch counter. Work belongs to the epoch in which it was queued,
 * and each mark or wait ends the current epoch. A timeline also carries a vector clock: for each
 * other timeline, the last epoch that its own next work is sure to come after. Events and waits
 * merge those clocks, so that redundant waits can be skipped. */
#ifndef PLAIT_RUNTIME_TIMELINE_H
#define PLAIT_RUNTIME_TIMELINE_H

#include <plait/device.h>

enum {
    /* Further timelines have no entry in the clocks, which only causes needless waits. */
    PLAIT_CLOCKED_TIMELINES = 32
};

typedef struct plait_vector_clock {
    uint64_t epochs[PLAIT_CLOCKED_TIMELINES];
} plait_vector_clock;

/* A timeline lasts as long as its device, and is reused by one stream after another. Guarded by the
 * runtime lock. */
typedef struct plait_timeline {
    struct plait_timeline *older; /* the next in the device's list; never changes */
    int index;                    /* its entry in the clocks; never changes */
    int references; /* references to the queue: its stream, and threads waiting for it */
    void *queue;
    uint64_t epoch, finished;
    plait_vector_clock followed;
    bool faulted; /* a wait for it has failed, perhaps without a report */
} plait_timeline;

/* The end of an epoch on a timeline, with the timeline's vector clock at that time. */
typedef struct plait_sync_point {
    plait_timeline *timeline;
    uint64_t epoch;
    plait_vector_clock followed;
} plait_sync_point;

/* Creates a queue on a free or new timeline, with one reference. Releasing the last reference
 * destroys the queue. */
plait_status plait_timeline_open(plait_device *device, plait_timeline **timeline);
void plait_timeline_release(const plait_device *device, plait_timeline *timeline);

/* Frees all of a device's timelines. */
void plait_timelines_destroy(plait_device *device);

/* The head of the device's list of timelines, which can then be walked without the lock. */
plait_timeline *plait_device_timelines(const plait_device *device);

/* Whether `epoch` of `timeline` is sure to end before the next work of `follower` starts. With a
 * NULL `follower`, whether it is known to have ended. Needs the runtime lock. */
bool plait_timeline_precedes(const plait_timeline *timeline, uint64_t epoch,
                             const plait_timeline *follower);

/* The next three call the back end's `mark`, `await` and `finish`, and update the clocks. The
 * caller must hold a reference to each timeline that it passes. */
plait_status plait_timeline_mark(const plait_device *device, plait_timeline *timeline,
                                 plait_sync_point *point, void **mark);

/* `follower` is the timeline of `queue`. It is NULL if the host waits, or if `queue` belongs to
 * another library. */
plait_status plait_timeline_await(const plait_device *device, plait_timeline *follower, void *queue,
                                  const plait_sync_point *point, void *mark);

/* Work that has failed counts as finished. */
plait_status plait_timeline_finish(const plait_device *device, plait_timeline *timeline);

/* plait_timeline_finish for clean-up after a failure: it preserves the thread's error message. */
void plait_timeline_finish_quietly(const plait_device *device, plait_timeline *timeline);

/* Whether any work that counts as finished may in truth have failed. */
bool plait_device_has_faulted(const plait_device *device);

/* Makes `queue`, or the host if that is NULL, wait for all the work queued so far on `timeline`. */
plait_status plait_timeline_await_end(const plait_device *device, plait_timeline *follower,
                                      void *queue, plait_timeline *timeline);

/* Blocks until all the work queued on a device so far is done or has failed. It preserves the
 * thread's error message. */
void plait_device_drain(const plait_device *device);

#endif
