/* The parts of an article, in their order. Each appends its own heading, or nothing at all. */
#ifndef PLAIT_REPORT_PAGE_SECTIONS_H
#define PLAIT_REPORT_PAGE_SECTIONS_H

#include "report/study/study.h"

typedef void plait_section(plait_text *page, const plait_study *study);

plait_section plait_section_summary, plait_section_facts, plait_section_signals,
    plait_section_spectra, plait_section_noise, plait_section_bad_channels, plait_section_history,
    plait_section_pipeline;

/* The stages as the command line has them, each in an <li>. */
void plait_list_stages(plait_text *page, const plait_pipeline *pipeline);

#endif
