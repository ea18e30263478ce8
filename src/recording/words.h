/* Cutting lists such as "a=1, b=2" into their parts, in place. */
#ifndef PLAIT_RECORDING_WORDS_H
#define PLAIT_RECORDING_WORDS_H

/* Returns what comes before the first of `separators`, without the blanks around it, and moves
 * `*rest` past that separator. `*rest` becomes NULL if there was none; then NULL comes back. */
char *plait_cut_word(char **rest, const char *separators);

#endif
