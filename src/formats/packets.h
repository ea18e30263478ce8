/* A recording of int16 samples that a recorder has stored in packets, in any number of files.
 *
 * A reader says where the samples are, as a list of runs of equal packets. Each file is protected
 * from being written, and watched for changes. */
#ifndef PLAIT_FORMATS_PACKETS_H
#define PLAIT_FORMATS_PACKETS_H

#include <plait/observer.h>
#include <plait/recording.h>

/* How 16 stored bits become an int16. */
typedef enum plait_sample_coding {
    PLAIT_SAMPLE_SIGNED = 0,
    PLAIT_SAMPLE_UNSIGNED,       /* 32768 is subtracted */
    PLAIT_SAMPLE_SIGN_MAGNITUDE, /* 8 bits of magnitude, then the sign; the rest is ignored */
    PLAIT_SAMPLE_BIT,            /* 0 or 1, for one bit of a channel that several runs share */
} plait_sample_coding;

/* Packets that follow one another in a file, and hold some channels of some frames. A packet has
 * `packet_frames` samples of each channel in turn, so interleaved samples are packets of one frame.
 */
typedef struct plait_packet_run {
    plait_range frames;
    int first_channel, channels;
    int file;       /* counts the calls of plait_packets_add_file, from 0 */
    int64_t offset; /* of the first packet, in bytes */
    int64_t packet_bytes, packet_frames;
    int64_t skip; /* bytes in each packet before these samples */
    plait_sample_coding coding;
    int bit;
} plait_packet_run;

/* All zero is an empty one. */
typedef struct plait_packets {
    plait_recording **files; /* each gives the bytes of a file as its frames */
    int file_count;
    plait_packet_run *runs;
    int64_t run_count, run_capacity;
} plait_packets;

plait_status plait_packets_add_file(plait_packets *packets, const char *path);

/* Runs are added in order of time. Those that share any frame have the same frames, and come in
 * the order of their channels. Together they cover the whole recording. */
plait_status plait_packets_add_run(plait_packets *packets, plait_packet_run run);

/* Moves the files and runs into a new recording, which the caller releases even after a failure. */
plait_status plait_packets_open(plait_packets *packets, const plait_description *description,
                                plait_recording **recording);
void plait_packets_release(plait_packets *packets);

/* For files that hold different channels, of which `path` is the shortest and lacks that much. A
 * recorder that crashes loses a little of some files, which gets a warning. More is an error. */
plait_status plait_packets_check_shortfall(const char *path, double seconds,
                                           plait_observer observer);

/* An unsigned field of a header, of up to 8 bytes. */
static inline uint64_t plait_little_endian(const unsigned char *bytes, int size) {
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

#endif
