/* The runs in a catalog. A recorder splits one stream of a run into files: SpikeGLX by gate and
 * trigger, and Open Ephys by recording. Here they are grouped, and opened as one recording. */
#ifndef PLAIT_FORMATS_RUNS_H
#define PLAIT_FORMATS_RUNS_H

#include "base/text.h"
#include "formats/catalog.h"

/* One stream of one run. */
typedef struct plait_run_stream {
    plait_text key;           /* equal for its files, and for no others */
    plait_text run;           /* "mouse" for mouse_g0_t0.imec0.ap.bin */
    plait_text stream, probe; /* "imec0.ap" and "imec0" */
    int64_t gate;             /* of its first file; for Open Ephys, the recording's number */
    bool is_lf;               /* the low band of a probe that has two */
    int *entries;             /* of the catalog, in the order of their numbers */
    int count;
} plait_run_stream;

typedef struct plait_runs {
    plait_run_stream *streams;
    int count;
} plait_runs;

/* `runs` must be zeroed. Release it even after a failure. `by_gate` keeps gates apart. */
plait_status plait_runs_find(const plait_catalog *catalog, bool by_gate, plait_runs *runs);
void plait_runs_release(plait_runs *runs);

/* The LF band of the same probe and run, or NULL. */
const plait_run_stream *plait_runs_find_lf(const plait_runs *runs, const plait_run_stream *stream);

/* Whether any of its files is selected by `words`, as in plait_catalog_selects. */
bool plait_run_stream_is_selected(const plait_catalog *catalog, const plait_run_stream *stream,
                                  const char *words);

/* Opens its files, and joins them by their sample numbers. */
plait_status plait_run_stream_open(const plait_catalog *catalog, const plait_run_stream *stream,
                                   const plait_open_options *options, plait_recording **recording);

/* Opens the stream that the options select, if all the selected files are of one that has several.
 * Otherwise `*recording` is left NULL. */
plait_status plait_runs_open_selected(const plait_catalog *catalog,
                                      const plait_open_options *options,
                                      plait_recording **recording);

#endif
