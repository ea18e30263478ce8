/* The HTML page, which has an article for each plan. If memory runs out, its text is marked as
 * failed. */
#ifndef PLAIT_REPORT_PAGE_PAGE_H
#define PLAIT_REPORT_PAGE_PAGE_H

#include "report/data/data.h"

/* A NULL `title` is the name of the recording's file. */
void plait_page_begin(plait_text *page, const plait_recording *input, const char *title);
void plait_page_add(plait_text *page, const plait_report_data *data, const char *title);
void plait_page_end(plait_text *page);

/* The sections of an article, in page order. Each appends its heading and contents, or nothing. */
typedef void plait_section(plait_text *page, const plait_report_data *data);

plait_section plait_section_summary, plait_section_facts, plait_section_signals,
    plait_section_spectra, plait_section_noise, plait_section_depth, plait_section_bad_channels,
    plait_section_integrity, plait_section_history, plait_section_pipeline;

/* What a figure is of: the whole run, or else the sampled windows. */
const char *plait_display_scope(bool whole);

/* The stages as the command line has them, each in an <li>. */
void plait_list_stages(plait_text *page, const plait_pipeline *pipeline);

#endif
