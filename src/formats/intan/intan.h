/* Intan's RHD and RHS formats. A header lists the channels. The samples follow it in blocks, or are
 * beside it, in a file for each type of signal or for each channel.
 *
 * The header's notes are never kept. */
#ifndef PLAIT_FORMATS_INTAN_INTAN_H
#define PLAIT_FORMATS_INTAN_INTAN_H

#include "base/file.h"
#include "formats/catalog.h"
#include "formats/packets.h"

/* In the order in which a block holds them. */
typedef enum plait_intan_signal {
    PLAIT_INTAN_AMPLIFIER,
    PLAIT_INTAN_DC,
    PLAIT_INTAN_STIMULUS,
    PLAIT_INTAN_AUXILIARY,
    PLAIT_INTAN_SUPPLY,
    PLAIT_INTAN_TEMPERATURE,
    PLAIT_INTAN_ANALOG_IN,
    PLAIT_INTAN_ANALOG_OUT,
    PLAIT_INTAN_DIGITAL_IN,
    PLAIT_INTAN_DIGITAL_OUT,
    PLAIT_INTAN_SIGNALS
} plait_intan_signal;

typedef struct plait_intan_channel {
    plait_intan_signal signal;
    char native_name[64], name[128]; /* the recorder's and the user's */
    int bit;                         /* of a digital line */
} plait_intan_channel;

typedef struct plait_intan {
    plait_file *file;
    plait_fraction rate;
    int board_mode;
    double stimulus_step; /* in amperes */
    int64_t header_bytes, block_bytes, block_frames;
    int64_t blocks; /* whole ones after the header */
    plait_intan_channel *channels;
    int count;                       /* of enabled channels */
    int counts[PLAIT_INTAN_SIGNALS]; /* the same, for each type of signal */
} plait_intan;

/* `intan` must be zeroed. Release it even after a failure. */
plait_status plait_intan_open(const char *path, plait_intan *intan);
void plait_intan_release(plait_intan *intan);

/* Whether two headers have the same rate, scales and channels. */
bool plait_intan_are_alike(const plait_intan *a, const plait_intan *b);

static inline bool plait_intan_is_digital(plait_intan_signal signal) {
    return signal >= PLAIT_INTAN_DIGITAL_IN;
}

/* A stream is named after its first type of signal. The board's analogue and digital channels are
 * in the amplifiers' stream, and every other type is a stream of its own. */
static inline plait_intan_signal plait_intan_stream(plait_intan_signal signal) {
    return signal >= PLAIT_INTAN_ANALOG_IN ? PLAIT_INTAN_AMPLIFIER : signal;
}

/* The channels that a type of signal is stored and read as: all digital lines share one word. */
int plait_intan_width(const plait_intan *intan, plait_intan_signal signal);

/* The number of amplifier samples to each sample of that signal. */
int64_t plait_intan_divisor(const plait_intan *intan, plait_intan_signal signal);

/* Where a signal is in the blocks. The caller sets the run's frames, file and first channel. */
plait_packet_run plait_intan_locate(const plait_intan *intan, plait_intan_signal signal);

/* Gives channel `index` of the description the name, kind and scale of one of the header's. */
plait_status plait_intan_describe(const plait_intan *intan, const plait_intan_channel *source,
                                  plait_description *description, int index);

#define PLAIT_INTAN_NUMBERS "time.dat"

extern const char *const plait_intan_extensions[];

/* Sets `path` to a file in the same folder as `neighbour`, and says whether there is one. */
plait_status plait_intan_find_beside(const char *neighbour, const char *name, plait_text *path,
                                     bool *found);

/* Finds the file that holds a channel, either with all others of its type or alone. */
plait_status plait_intan_find_samples(const char *header, const plait_intan_channel *channel,
                                      plait_text *path, bool *found, bool *alone);

/* The number of a sample, in a file that has blocks. */
plait_status plait_intan_read_number(const plait_intan *intan, int64_t sample, uint32_t *number);

/* Files with blocks, which are read in the order of their names. All zero is the start. */
typedef struct plait_intan_series {
    plait_intan latest, next;
    const char *latest_path;
} plait_intan_series;

/* Opens the next file, which becomes the latest unless it has no block. It `continues` the one
 * before if its numbers do, or if they jump ahead and the two names differ only in their times. */
plait_status plait_intan_series_step(plait_intan_series *self, const char *path, bool *continues);
void plait_intan_series_release(plait_intan_series *self);

/* The format's `detect`. A location's `number` is its stream's plait_intan_signal. */
plait_status plait_intan_detect(const char *path, plait_catalog *catalog);

#endif
