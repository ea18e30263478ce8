/* Lines: the places in a recording where events are found, as in "SY0,bit=6,edge=both". */
#ifndef PLAIT_FORMATS_EVENTS_LINE_H
#define PLAIT_FORMATS_EVENTS_LINE_H

#include <plait/events.h>

#define PLAIT_SYNC_LINE "sync"

typedef enum plait_line_kind {
    PLAIT_LINE_CODES,  /* some bits of a channel, as a number */
    PLAIT_LINE_BIT,    /* one bit of a channel */
    PLAIT_LINE_LEVEL,  /* high while a channel is at or above a level */
    PLAIT_LINE_STORED, /* the recording's stored events of that name */
} plait_line_kind;

typedef enum plait_edges {
    PLAIT_EDGES_RISING = 1,
    PLAIT_EDGES_FALLING = 2,
    PLAIT_EDGES_BOTH = 3,
} plait_edges;

typedef struct plait_line {
    plait_line_kind kind;
    char *name;         /* that its events get */
    const char *stored; /* the name of the stored events, within their list */
    int channel;
    /* The value is (word & mask) >> shift. A negative number that is not taken as a word of bits
     * loses its sign first, as in MNE. */
    int64_t mask;
    int shift;
    bool absolute;
    double level, peak; /* in the channel's unit; a pulse must reach `peak`, unless that is NaN */
    plait_edges edges;
    double shortest, longest; /* of a pulse, in samples */
    int64_t debounce;         /* samples that a new value must last */
    bool initial;             /* a value other than 0 at the start is an event */
} plait_line;

/* All zero is an empty list. */
typedef struct plait_lines {
    plait_line *items;
    int count;
} plait_lines;

/* `stored` has the recording's stored events, and must outlive the lines. */
plait_status plait_lines_parse(plait_lines *lines, const char *spec,
                               const plait_description *description, const plait_events *stored);

/* Adds the sync line, if the recording has one. */
plait_status plait_lines_add_sync(plait_lines *lines, const plait_description *description,
                                  const plait_events *stored);

/* Adds the sync line and the digital channels, unless stored events stand for them. */
plait_status plait_lines_add_own(plait_lines *lines, const plait_description *description,
                                 const plait_events *stored);

void plait_lines_release(plait_lines *lines);

#endif
