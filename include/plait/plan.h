/* A plan is a pipeline bound to a recording and a device. It can compute any range of the result.
 *
 * Unless the plan is `fast`, the bytes depend only on the recording, the pipeline and the output's
 * type: not on the device, its threads, the chunk, the memory, or the range that was requested.
 * Memory does not grow with the recording's length. One thread at a time may use a plan. A plan
 * stays usable after a call fails or is cancelled, except after PLAIT_ERROR_DEVICE. */
#ifndef PLAIT_PLAN_H
#define PLAIT_PLAN_H

#include <plait/buffer.h>
#include <plait/observer.h>
#include <plait/pipeline.h>
#include <plait/recording.h>

/* Estimates the seconds that one CPU thread would take for `frames` of the input, within a factor
 * of a few, for plait_device_suggest. The result is infinite for PLAIT_UNKNOWN_FRAMES, and 0 if no
 * plan could be made. */
PLAIT_API double plait_pipeline_estimate(const plait_pipeline *pipeline,
                                         const plait_description *input, int64_t frames);

typedef struct plait_plan_options {
    size_t size;
    plait_device *device; /* NULL: plait_device_suggest's choice for the whole recording */
    plait_dtype dtype;    /* of the output; none: the input's, unless a write needs another */
    int64_t chunk;        /* the most frames to deliver at a time; 0: what suits the device */
    int64_t memory;       /* the most bytes for buffers, host and device together; 0: no limit */
    bool fast;            /* choose methods by speed, even where that changes the last bits */
    plait_observer observer;
} plait_plan_options;

#define PLAIT_PLAN_OPTIONS(...) PLAIT_SIZED(plait_plan_options, __VA_ARGS__)

typedef struct plait_plan plait_plan;

/* Checks the stages against the recording, compiles and allocates. Stages are fitted later, by the
 * first call that needs them. The exception is a stage whose fit decides which channels remain: it
 * is fitted here, with the stages before it. The plan holds references to the recording and the
 * device, and copies the pipeline. `options` may be NULL. */
PLAIT_API plait_status plait_plan_create(const plait_pipeline *pipeline, plait_recording *input,
                                         const plait_plan_options *options, plait_plan **plan);
PLAIT_API void plait_plan_release(plait_plan *plan);

/* The whole output, as reads deliver it. Valid as long as the plan. */
PLAIT_API const plait_description *plait_plan_describe(const plait_plan *plan);

/* The frames of the output whose instants lie in a range of the input. The two differ only if a
 * stage changes the rate. */
PLAIT_API plait_status plait_plan_map_range(const plait_plan *plan, plait_range input,
                                            plait_range *output);

/* Fits the stages, and returns a pipeline that has the fitted values as parameters. It computes the
 * same bytes without fitting. The caller releases it. */
PLAIT_API plait_status plait_plan_get_pipeline(plait_plan *plan, plait_pipeline **pipeline);

/* Computes stored values of the output, frame after frame without padding. If the plan was given no
 * `dtype`, the first read samples the result, and fails if the input's integer type would clip it
 * or leave it a standard deviation under two counts. */
PLAIT_API plait_status plait_plan_read(plait_plan *plan, plait_range range, void *frames);

typedef struct plait_write_options {
    size_t size;
    bool force;     /* replace files that exist, but never the input's */
    int threads;    /* for reading, hashing and compressing; 0: one for each core */
    int64_t memory; /* bytes of input to cache for several plans; 0: 512 MiB */
    bool resume;    /* continue from what an interrupted write saved, if there is any */
    /* As in plait_writer_options. It applies to each output whose format has codecs, and at least
     * one must. */
    const char *codec;
    /* A format without segments gets each gap filled, so that a frame's number gives its time. The
     * write fails if a gap has more seconds than this. 0: PLAIT_DEFAULT_MAX_GAP, or an hour for EDF
     * and BDF. */
    double max_gap;
    bool close_gaps; /* write the segments end to end instead, which loses the gaps' time */
    /* NULL, or the path of a file for the events of `lines`, which are found as the input is read.
     * See plait_extract_options. They count from the start of the first output, at its rate. */
    const char *events;
    const char *const *lines;
    const char *metadata; /* as in plait_writer_options; at least one output must be NWB */
} plait_write_options;

#define PLAIT_DEFAULT_MAX_GAP 10.0

#define PLAIT_WRITE_OPTIONS(...) PLAIT_SIZED(plait_write_options, __VA_ARGS__)

/* Streams a range of the output, which for a pipe may stop at PLAIT_UNKNOWN_FRAMES, to a file and
 * its record, as plait/file.h describes. `options` may be NULL.
 *
 * If the plan was given no `dtype`, the file gets a type and gains in which the result is neither
 * clipped nor coarsely rounded, as docs/stages.md describes. The summary says which.
 *
 * A write from files that is cancelled, killed or stopped by the system leaves PATH.partial. With
 * `resume`, a plan of the same stages on any device goes on from there, to the same bytes; another
 * input or pipeline is PLAIT_ERROR_DATA. Any other write of that path removes it, and any other
 * failure leaves nothing. With `resume`, an output that is already finished and matches is read to
 * check that, and is left as it is: its summary has every frame as `resumed`. docs/guarantees.md
 * has the limits. */
PLAIT_API plait_status plait_plan_write(plait_plan *plan, plait_range range, const char *path,
                                        const plait_write_options *options);

#define PLAIT_MAX_OUTPUTS 16

/* Writes the outputs of `count` plans, each to its own path, for a range of the input. The plans
 * must share one recording, which is read once for all of them, apart from fitting. Each output has
 * the bytes that it would have if written alone, and each plan gets its own summary. The first
 * plan's observer gets the progress. No file gets its final name until all the samples are
 * written. */
PLAIT_API plait_status plait_plans_write(plait_plan *const *plans, const char *const *paths,
                                         int count, plait_range input,
                                         const plait_write_options *options);

/* A dry run of plait_plans_write: describes the stages, their halos, the storage and the memory as
 * JSON (see docs/command/specs.md), to be freed with plait_json_release. It fails for a range or a
 * path that the write would reject. `paths` may be NULL. If they are given, and the storage depends
 * on the result, it fits the stages and samples the result. */
PLAIT_API plait_status plait_plans_explain(plait_plan *const *plans, const char *const *paths,
                                           int count, plait_range input,
                                           const plait_write_options *options, char **json);

/* Computes the whole output from one buffer of the plan's device into another, of either placement.
 * `input` replaces the recording's samples, but fitted stages keep the values fitted to the
 * recording. Both buffers hold packed frames of int16 or float32, and have no work queued. The
 * pipeline must have a stage. Blocks until the output is complete. */
PLAIT_API plait_status plait_plan_apply(plait_plan *plan, plait_span output, plait_span input);

/* About the latest read, write or apply, if it succeeded. The library owns this struct and may
 * append fields. */
typedef struct plait_summary {
    const char *device; /* its id */
    int64_t frames;
    int64_t clipped; /* samples that were clamped to the output's type */
    double seconds;  /* any fitting included */
    int64_t resumed; /* frames that an interrupted write had already computed */
    /* The whole output, with its stored type and gains. Valid until the plan is next used. */
    const plait_description *stored;
    int64_t filled; /* frames that a write added to `frames`, to fill gaps */
} plait_summary;

/* Valid as long as the plan. */
PLAIT_API const plait_summary *plait_plan_summary(const plait_plan *plan);

#endif
