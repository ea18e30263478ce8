/* The help and the man page, made from the commands' own tables and from those of the stages.
 * `commands` ends with NULL. */
#ifndef PLAIT_CLI_HELP_H
#define PLAIT_CLI_HELP_H

#include "command.h"

#include <stdio.h>

void help_overview(const command *const *commands, FILE *to);

/* These print to standard output. */
void help_command(const command *of);
void help_stages(void);
void help_man_page(const command *const *commands);

#endif
