/* Cutting lists such as "a=1, b=2" into their parts, in place. */
#ifndef PLAIT_RECORDING_WORDS_H
#define PLAIT_RECORDING_WORDS_H

#include <stddef.h>

/* Like strsep, but it trims blanks from the word. `*rest` becomes NULL after the last word, and the
 * next call returns NULL. */
char *plait_cut_word(char **rest, const char *separators);

/* The length up to the first of `separators` that is not between double quotes. */
size_t plait_span_unquoted(const char *text, const char *separators);

/* Like strsep, splitting at a comma outside double quotes. `*rest` is not NULL. */
char *plait_cut_item(char **rest);

/* Strips the double quotes around an item in place, and returns what is between them. Returns NULL
 * if it is not quoted. */
char *plait_unquote(char *item);

#endif
