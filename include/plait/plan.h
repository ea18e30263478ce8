/* A pipeline bound to a recording and a device, from which any range of the result can be had.
 *
 * Unless the plan is `fast`, the bytes depend on the recording, the pipeline and the output's type
 * alone: not on the device, its threads, the chunk, the memory, or the range that was asked for.
 * Memory does not grow with the recording's length. One thread at a time may use a plan. A plan
 * stays usable after a call fails or is cancelled, unless that was PLAIT_ERROR_DEVICE. */
#ifndef PLAIT_PLAN_H
#define PLAIT_PLAN_H

#include <plait/buffer.h>
#include <plait/observer.h>
#include <plait/pipeline.h>
#include <plait/recording.h>

/* About how many seconds one CPU thread would take for so many frames of such an input, within a
 * factor of a few, for plait_device_suggest. It is infinite for PLAIT_UNKNOWN_FRAMES, and 0 if no
 * plan could be made. */
PLAIT_API double plait_pipeline_estimate(const plait_pipeline *pipeline,
                                         const plait_description *input, int64_t frames);

typedef struct plait_plan_options {
    size_t size;
    plait_device *device; /* NULL: as plait_device_suggest(NULL) has it for the whole recording */
    plait_dtype dtype;    /* of the output; none: the input's, unless a write needs another */
    int64_t chunk;        /* the most frames to deliver at a time; 0: what suits the device */
    int64_t memory;       /* the most bytes for buffers, host and device together; 0: no limit */
    bool fast;            /* take no pin: choose by speed, even where that changes the last bits */
    plait_observer observer;
} plait_plan_options;

#define PLAIT_PLAN_OPTIONS(...) PLAIT_SIZED(plait_plan_options, __VA_ARGS__)

typedef struct plait_plan plait_plan;

/* Checks the stages against the recording, compiles and allocates, but reads no sample: stages are
 * fitted by the first call that needs them. Only one that must be fitted to tell which channels
 * are left is fitted here, with those before it. The plan holds references to the recording and the
 * device, and does not need the pipeline again. `options` may be NULL. */
PLAIT_API plait_status plait_plan_create(const plait_pipeline *pipeline, plait_recording *input,
                                         const plait_plan_options *options, plait_plan **plan);
PLAIT_API void plait_plan_release(plait_plan *plan);

/* The whole output, as reads deliver it. Valid as long as the plan. */
PLAIT_API const plait_description *plait_plan_describe(const plait_plan *plan);

/* The frames of the output whose instants lie in a range of the input. The two differ only if a
 * stage changes the rate. */
PLAIT_API plait_status plait_plan_map_range(const plait_plan *plan, plait_range input,
                                            plait_range *output);

/* Fits the stages, and gives a pipeline in which those values are given: it computes the same
 * bytes, and fits nothing. The caller releases it. */
PLAIT_API plait_status plait_plan_get_pipeline(plait_plan *plan, plait_pipeline **pipeline);

/* Computes stored values of the output, frame after frame without padding. If the plan was given no
 * `dtype`, the first read samples the result, and fails where the input's integers would clip it or
 * leave it under two counts. */
PLAIT_API plait_status plait_plan_read(plait_plan *plan, plait_range range, void *frames);

typedef struct plait_write_options {
    size_t size;
    bool force;     /* replace files that exist, but never the input's */
    int threads;    /* that read, hash and compress; 0: one for each core */
    int64_t memory; /* the most bytes of a file to hold for several plans; 0: 512 MiB */
    bool resume;    /* continue from what an interrupted write saved, if there is any */
    /* As plait_writer_options has it, for each output whose format has a choice. One must have. */
    const char *codec;
} plait_write_options;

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
 * failure leaves nothing. docs/guarantees.md has the limits. */
PLAIT_API plait_status plait_plan_write(plait_plan *plan, plait_range range, const char *path,
                                        const plait_write_options *options);

#define PLAIT_MAX_OUTPUTS 16

/* Writes what each of `count` plans makes of a range of the input, to its own path. The plans were
 * made for the same recording, which they read once between them, fitting apart. Each gets the
 * bytes that it would alone, and its own summary; the first one's observer gets the progress. No
 * file has its name until all of the samples are written. */
PLAIT_API plait_status plait_plans_write(plait_plan *const *plans, const char *const *paths,
                                         int count, plait_range input,
                                         const plait_write_options *options);

/* Says what plait_plans_write would do, and writes nothing: the stages, their halos, the
 * storage and the memory, as JSON for plait_json_release (see docs/command/specs.md). It fails for
 * a range or a name that the write would refuse. `paths` may be NULL; with them, it fits the stages
 * and samples the result where the storage depends on that. */
PLAIT_API plait_status plait_plans_explain(plait_plan *const *plans, const char *const *paths,
                                           int count, plait_range input,
                                           const plait_write_options *options, char **json);

/* Computes the whole output between buffers of the plan's device, of either placement. `input`
 * stands in for the recording's samples, though fitted stages keep what the recording gave them.
 * Both hold packed frames of int16 or float32, and have no work queued. The pipeline must have a
 * stage. Blocks until the output is there. */
PLAIT_API plait_status plait_plan_apply(plait_plan *plan, plait_span output, plait_span input);

/* About the latest read, write or apply, if it succeeded. The library owns this struct and may
 * append fields. */
typedef struct plait_summary {
    const char *device; /* its id */
    int64_t frames;
    int64_t clipped; /* samples that were clamped to the output's type */
    double seconds;  /* any fitting included */
    int64_t resumed; /* those of the frames that an interrupted write had computed */
    /* The whole output, with the type and the gains that it had. Valid until the plan's next use.
     */
    const plait_description *stored;
} plait_summary;

/* Valid as long as the plan. */
PLAIT_API const plait_summary *plait_plan_summary(const plait_plan *plan);

#endif
