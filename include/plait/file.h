/* Recordings in files. docs/formats.md describes each format. */
#ifndef PLAIT_FILE_H
#define PLAIT_FILE_H

#include <plait/events.h>
#include <plait/observer.h>
#include <plait/recording.h>

typedef struct plait_open_options {
    size_t size;
    /* Describes a headerless file: "channels=N,rate=HZ,dtype=int16", then any of order=planar,
     * gain=G, offset=O, unit=U and header=BYTES. A bare NumPy or Zarr array needs only the rate.
     * NULL: the format is detected. */
    const char *raw;
    plait_observer observer;
    const char *stream; /* one of several, as plait_catalog_find takes it; NULL: the obvious one */
    int threads;        /* that decompress; 0: one for each core */
    int64_t memory; /* bytes to aim for in decompressing, though two chunks are kept; 0: no limit */
    /* The path of electrodes' positions, as probeinterface's or Kilosort's JSON or as a CSV. */
    const char *probe;
    /* Corrections to what the file says of its channels. They apply in this order, and before the
     * probe. Each is NULL, or has lists of channels as plait_mask_parse takes them. */
    /* The unit that values are really in, as "uV=0-18;mV=ECG". Signals in a voltage are then
     * converted to uV, and a channel that was aux only for its unit becomes a signal. */
    const char *unit;
    const char *kind; /* as "aux=LA,RA;digital=32", with the words of plait_channel_kind_name */
    const char *bad;  /* the channels that are not `used`, as "3,T7" */
    /* The digital channels of an EDF keep their stored numbers, which its scale otherwise turns
     * into codes. */
    bool stored_codes;
    bool contiguous; /* for the files of a run, as in plait_join_options */
} plait_open_options;

#define PLAIT_OPEN_OPTIONS(...) PLAIT_SIZED(plait_open_options, __VA_ARGS__)

/* The kind that a channel has if a file gives only its name: aux for "ECG1", "EOG(L)" or "Chin",
 * digital for "STI 014" or "Trigger", and signal for any name that says no such thing. */
PLAIT_API plait_channel_kind plait_channel_kind_from_name(const char *name);

/* Opens a file or a folder. The description comes from `options`, which may be NULL; else from the
 * record PATH.plait.json, if that matches the file; else from the format's own metadata.
 *
 * If the stream that is chosen in a folder has several files, as a SpikeGLX run with gates and
 * triggers or an Open Ephys experiment with several recordings does, they are joined by their
 * sample numbers, as plait_recording_join describes.
 *
 * The path "-" is standard input, which `raw` describes. Its length is PLAIT_UNKNOWN_FRAMES, and
 * it can be read once, in order: by one plan, or by those of one plait_plans_write. */
PLAIT_API plait_status plait_recording_open(const char *path, const plait_open_options *options,
                                            plait_recording **recording);

typedef struct plait_writer_options {
    size_t size;
    bool force; /* replace files that exist */
    /* The recording that the samples come from, if any. None of its files is ever replaced, and
     * nothing is written into its folders. */
    const plait_recording *source;
    plait_observer observer;
    int threads; /* that compress; 0: one for each core */
    /* How a .zarr is compressed: "blosc" or "wavpack". NULL: the format's default. */
    const char *codec;
    /* NULL, or the events of the frames that will be written, which are copied. They go into the
     * file if its format holds events, and otherwise into PATH.events.csv. */
    const plait_events *events;
    /* NULL, or the path of a JSON file with the facts about the session and its subject, for an NWB
     * file. They go nowhere else. docs/formats/containers.md lists them. */
    const char *metadata;
} plait_writer_options;

#define PLAIT_WRITER_OPTIONS(...) PLAIT_SIZED(plait_writer_options, __VA_ARGS__)

/* Writes a recording under a temporary name. One thread at a time may use a writer. */
typedef struct plait_writer plait_writer;

/* The extension of `path` picks the format. Whatever can be refused is refused here, before any
 * work is done. The path "-" is standard output, which gets bare samples and no record. `options`
 * may be NULL. */
PLAIT_API plait_status plait_writer_create(const char *path, const plait_description *description,
                                           const plait_writer_options *options,
                                           plait_writer **writer);

/* Appends stored values, frame after frame without padding. After a failure, the writer can only
 * be released. */
PLAIT_API plait_status plait_writer_write(plait_writer *writer, const void *frames, int64_t count);

/* Syncs the output and gives it its name, beside its record PATH.plait.json. The record holds the
 * description, a checksum of the samples, and `provenance`: a JSON object, or NULL. Every frame of
 * the description must have been written, unless its length was PLAIT_UNKNOWN_FRAMES. */
PLAIT_API plait_status plait_writer_finish(plait_writer *writer, const char *provenance);

/* A writer that did not finish leaves no file. */
PLAIT_API void plait_writer_release(plait_writer *writer);

#endif
