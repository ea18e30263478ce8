/* The page, which has an article for each plan. Running out of memory marks it as failed. */
#ifndef PLAIT_REPORT_PAGE_PAGE_H
#define PLAIT_REPORT_PAGE_PAGE_H

#include "report/study/study.h"

/* A NULL `title` is the name of the recording's file. */
void plait_page_begin(plait_text *page, const plait_recording *input, const char *title);
void plait_page_add(plait_text *page, const plait_study *study, const char *title);
void plait_page_end(plait_text *page);

#endif
