/* Files of events: CSV, NumPy's records, and CatGT's lists of seconds. */
#ifndef PLAIT_FORMATS_EVENTS_FILE_H
#define PLAIT_FORMATS_EVENTS_FILE_H

#include "formats/output.h"

#define PLAIT_EVENTS_HEADER "sample,seconds,line,value,duration,text"
#define PLAIT_DETECTIONS_HEADER "sample,seconds,channel,name,value"
#define PLAIT_SAMPLE_HEADINGS " sample samples sampleindex samplenumber samplenumbers frame frames "

/* Appends a quoted cell. Where a spreadsheet would find the start of a formula, it gets an
 * apostrophe. */
void plait_csv_append_text(plait_text *text, const char *cell);

/* Removes those apostrophes from a cell that has been read, in place. */
void plait_csv_restore_text(char *cell);

/* Appends the rows of a CSV, without its header. */
void plait_events_format_csv(const plait_events *events, plait_text *text);

typedef enum plait_event_layout {
    PLAIT_EVENTS_CSV,
    PLAIT_EVENTS_NPY,
    PLAIT_EVENTS_TXT,
} plait_event_layout;

/* The most characters in any line and in any text, which a .npy must know before its first row. */
typedef struct plait_event_widths {
    int64_t line, text;
} plait_event_widths;

void plait_event_widths_add(plait_event_widths *widths, const plait_marker *marker);

/* A file that is written a list at a time. The caller sets the output's options, and in the end
 * publishes and releases the output. */
typedef struct plait_event_file {
    plait_output output;
    plait_event_layout layout;
    plait_event_widths widths;
    int64_t count;
} plait_event_file;

/* The layout that a path's extension asks for. */
plait_status plait_event_layout_for(const char *path, plait_event_layout *layout);

plait_status plait_event_file_start(plait_event_file *file, const char *path,
                                    plait_event_widths widths);
plait_status plait_event_file_append(plait_event_file *file, const plait_events *events);
plait_status plait_event_file_finish(plait_event_file *file);

/* An event as a file has it. It gives a sample, seconds, or both; what it lacks is NaN. */
typedef struct plait_event_row {
    double sample, seconds, value;
    double duration; /* in seconds */
    const char *line, *text;
} plait_event_row;

typedef plait_status plait_event_row_sink(void *context, const plait_event_row *row);

/* Gives the rows of any file that plait_events_load takes. Errors name the file. */
plait_status plait_event_file_read(const char *path, plait_event_row_sink *sink, void *context);

/* Whether it is laid out as `plait events` or `plait detect` writes, or is a .npy of records. */
plait_status plait_event_file_is_own(const char *path, bool *own);

/* As plait_events_load, but adds to a list, which it leaves unsorted. */
plait_status plait_events_add_file(plait_events *events, const char *path);

#endif
