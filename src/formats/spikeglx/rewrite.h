/* What the steps that rewrite a .meta share. */
#ifndef PLAIT_FORMATS_SPIKEGLX_REWRITE_H
#define PLAIT_FORMATS_SPIKEGLX_REWRITE_H

#include "formats/spikeglx/spikeglx.h"
#include "recording/description.h"

typedef struct plait_rewriting {
    const plait_description *description; /* of the output */
    plait_spikeglx_source source;         /* whose meta is edited into the output's */
    plait_description *stated;            /* what the source's .meta described, before any edit */
    plait_spikeglx_stream stream;         /* of the output */
    int electrodes;                       /* these are the output's first channels */
    bool renumbered;  /* the electrodes now form the only band, which may be another */
    bool reordered;   /* the tables of acquired electrodes now start with the output's */
    int *order;       /* for each row of such a table, the source's row */
    plait_text value; /* the one that is being built */
} plait_rewriting;

static inline int plait_rewriting_origin(const plait_rewriting *job, int channel) {
    return job->description->columns[channel].origin;
}

/* The channel as the output has it, and as the source's .meta had it. */
static inline const plait_channel *plait_rewriting_own(const plait_rewriting *job, int channel) {
    return &job->description->columns[channel].channel;
}

static inline const plait_channel *plait_rewriting_stated(const plait_rewriting *job, int channel) {
    return &job->stated->columns[plait_rewriting_origin(job, channel)].channel;
}

/* Sets the key to `value`, and empties that. */
plait_status plait_rewriting_store(plait_rewriting *job, const char *key);

/* Fills in `stream` and what follows it. `band` is the group that a probe's electrodes are to form,
 * or -1 if they keep their numbers. `*reason` is NULL, or why no .meta can list the channels. */
plait_status plait_rewriting_lay_out(plait_rewriting *job, int band, const char **reason);

/* Rewrites the counts, the subset, the maps and ~muxTbl. */
plait_status plait_rewrite_channels(plait_rewriting *job);

/* Rewrites the range and the amplifiers' gains, ~imroTbl included. */
plait_status plait_rewrite_gains(plait_rewriting *job);

/* Whether the output has positions that the source's .meta did not give. */
bool plait_rewriting_moves_electrodes(const plait_rewriting *job);

#endif
