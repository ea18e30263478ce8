/* What the scripts in completion/ ask for, as `plait --complete WORD...`. */
#ifndef PLAIT_CLI_COMPLETE_H
#define PLAIT_CLI_COMPLETE_H

#include "command.h"

/* `words` follow "plait" up to the cursor, so the last may be empty. Prints a line for each word
 * that the last could become, with a tab and its meaning; one that ends with = or : needs more.
 * The single line "<files>" leaves it to the shell to find a path. `commands` ends with NULL. */
void complete(const command *const *commands, char **words, int count);

#endif
