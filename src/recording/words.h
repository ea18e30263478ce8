/* Cutting lists such as "a=1, b=2" into their parts, in place. */
#ifndef PLAIT_RECORDING_WORDS_H
#define PLAIT_RECORDING_WORDS_H

#include <stddef.h>

/* Returns what comes before the first of `separators`, without the blanks around it, and moves
 * `*rest` past that separator. `*rest` becomes NULL if there was none; then NULL comes back. */
char *plait_cut_word(char **rest, const char *separators);

/* The length up to the first of `separators` that is not between double quotes. */
size_t plait_span_unquoted(const char *text, const char *separators);

/* As strsep, at such a comma. `*rest` is not NULL. */
char *plait_cut_item(char **rest);

/* NULL unless the item is in double quotes. Then it loses the last, and the rest comes back. */
char *plait_unquote(char *item);

#endif
