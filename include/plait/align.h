/* Aligning two streams that were recorded together on clocks of their own. docs/clocks.md describes
 * the method. Times are in seconds after a stream's first frame, with gaps counted, as events have
 * them. An alignment never changes, so threads may share it. */
#ifndef PLAIT_ALIGN_H
#define PLAIT_ALIGN_H

#include <plait/events.h>
#include <plait/plan.h>

typedef struct plait_align_options {
    size_t size;
    /* The lines that have the common pulses, as plait_extract_options takes them, or "timestamps"
     * for Open Ephys's synchronised times. `sync` serves for both streams unless `to_sync` is
     * given. NULL: the sync line, or the timestamps if there is none. */
    const char *sync, *to_sync;
    /* Roughly when the first frame of `from` lies on the clock of `to`. It decides between pairings
     * that the pulses allow equally. NULL: the recorders' sample numbers tell. */
    const double *offset;
    plait_observer observer;
} plait_align_options;

#define PLAIT_ALIGN_OPTIONS(...) PLAIT_SIZED(plait_align_options, __VA_ARGS__)

typedef struct plait_alignment plait_alignment;

/* Reads both recordings, pairs their edges, and fits a map from the clock of `from` to that of
 * `to`. Edges that cannot be paired, or that can be in more than one way, are PLAIT_ERROR_DATA.
 * With a NULL `to`, the map leads to the synchronised timestamps of `from`. The alignment holds
 * references to both, so that no output replaces their files. `options` may be NULL. */
PLAIT_API plait_status plait_alignment_create(plait_recording *from, plait_recording *to,
                                              const plait_align_options *options,
                                              plait_alignment **alignment);

/* The same for the times of edges, in any order. The streams are taken to start together unless the
 * options give an offset. Such an alignment maps seconds, but knows no samples. */
PLAIT_API plait_status plait_alignment_from_edges(const double *from, int64_t from_count,
                                                  const double *to, int64_t to_count,
                                                  const plait_align_options *options,
                                                  plait_alignment **alignment);
PLAIT_API void plait_alignment_release(plait_alignment *alignment);

/* The library owns this struct and may append fields. */
typedef struct plait_alignment_summary {
    const char *method;                  /* "edges" or "timestamps" */
    int64_t from_count, to_count, pairs; /* of the edges, or of the timestamps that were sampled */
    double drift_ppm;                    /* by which the clock of `from` runs faster, on average */
    double offset;                       /* when its first frame lies on the other clock */
    double rms_residual, max_residual;   /* between the pairs and the map, in seconds */
} plait_alignment_summary;

/* Valid as long as the alignment. */
PLAIT_API const plait_alignment_summary *
plait_alignment_summarize(const plait_alignment *alignment);

/* Takes `count` times from the one clock to the other, in place. */
PLAIT_API void plait_alignment_map(const plait_alignment *alignment, double *seconds,
                                   int64_t count);

/* Maps the events of any file that plait_events_load reads, and writes them in the same order, as
 * plait_events_save does. But a bare list that goes to a .npy stays bare: int64 samples, or float64
 * seconds. `force` replaces an output that exists, but never the input. `count` may be NULL. */
PLAIT_API plait_status plait_alignment_map_file(const plait_alignment *alignment, const char *input,
                                                const char *output, bool force, int64_t *count);

/* Appends the stage `clock`, which resamples `from` at the instants of the frames of `to`, and so
 * gives it that rate and those segments. After stages that change the rate, they are changed alike.
 * The pipeline keeps a copy of the map, so its record replays without `to`. */
PLAIT_API plait_status plait_pipeline_add_clock(plait_pipeline *pipeline,
                                                const plait_alignment *alignment);

/* A new list, on the frames of a plan's whole output, of events that belong to its input. They
 * follow any change of rate or of clock. */
PLAIT_API plait_status plait_plan_map_events(const plait_plan *plan, const plait_events *events,
                                             plait_events **moved);

#endif
