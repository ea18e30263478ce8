/* Text in sections, laid out for a terminal or as the source of a man page. */
#ifndef PLAIT_CLI_PAGE_H
#define PLAIT_CLI_PAGE_H

#include <stdbool.h>
#include <stdio.h>

typedef struct page {
    FILE *to;
    bool roff;
    bool after_heading; /* where roff starts a paragraph by itself */
} page;

void page_section(page *self, const char *title);
void page_subsection(page *self, const char *title);

/* These two word-wrap their text, and treat a newline in it as a space. */
void page_paragraph(page *self, const char *text);
void page_item(page *self, const char *term, const char *text);

/* Keeps each line as it is. */
void page_code(page *self, const char *lines);

#endif
