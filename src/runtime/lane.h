/* What is known of how far each of a device's queues has got, without asking a driver.
 *
 * A lane is a queue with a count of epochs. Work belongs to the epoch in which it was queued, and a
 * mark or a wait ends that epoch. Each lane carries a vector clock: the epochs of the others that
 * its next work is sure to follow. Events and waits pass those clocks on. */
#ifndef PLAIT_RUNTIME_LANE_H
#define PLAIT_RUNTIME_LANE_H

#include <plait/device.h>

enum {
    PLAIT_CLOCKED_LANES = 32 /* a later lane is in no clock, and may be waited for needlessly */
};

typedef struct plait_clock {
    uint64_t epochs[PLAIT_CLOCKED_LANES];
} plait_clock;

/* It lasts as long as its device, and serves one stream after another. The books guard it. */
typedef struct plait_lane {
    struct plait_lane *older; /* never changes */
    int index;                /* likewise */
    int holders;              /* of the queue: its stream, and whoever is waiting for it */
    void *queue;
    uint64_t epoch, finished;
    plait_clock followed;
    bool faulted; /* a wait for it has failed, perhaps unheard */
} plait_lane;

/* The end of an epoch, and all that comes before it. */
typedef struct plait_moment {
    plait_lane *lane;
    uint64_t epoch;
    plait_clock followed;
} plait_moment;

/* Makes a queue, and holds a lane for it. The last holder to let go destroys the queue. */
plait_status plait_lane_open(plait_device *device, plait_lane **lane);
void plait_lane_let_go(const plait_device *device, plait_lane *lane);

/* Frees them all. */
void plait_lanes_release(plait_device *device);

/* The newest lane, from which the rest can be reached without the lock. */
plait_lane *plait_lanes_of(const plait_device *device);

/* Whether an epoch of `lane` is sure to end before the next work of `follower`, or if that is NULL,
 * to have ended. It needs the books. */
bool plait_lane_precedes(const plait_lane *lane, uint64_t epoch, const plait_lane *follower);

/* The next three need their lanes held. Each is the back end's call, with the clocks kept. */
plait_status plait_lane_mark(const plait_device *device, plait_lane *lane, plait_moment *moment,
                             void **mark);

/* `follower` is the lane of `queue`; NULL for none, or for a queue that is not Plait's. */
plait_status plait_lane_await(const plait_device *device, plait_lane *follower, void *queue,
                              const plait_moment *moment, void *mark);

/* Work that has failed counts as finished. */
plait_status plait_lane_finish(const plait_device *device, plait_lane *lane);

/* Likewise, but the thread's message is kept, since a caller may be cleaning up after a failure. */
void plait_lane_finish_quietly(const plait_device *device, plait_lane *lane);

/* Whether any work that counts as finished may in truth have failed. */
bool plait_lanes_have_faulted(const plait_device *device);

/* Marks the end of a lane and awaits the mark. */
plait_status plait_lane_await_end(const plait_device *device, plait_lane *follower, void *queue,
                                  plait_lane *lane);

/* Blocks until all the work queued on a device so far is done or has failed, and keeps the thread's
 * message. */
void plait_device_drain(const plait_device *device);

#endif
