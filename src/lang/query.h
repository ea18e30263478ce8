/* Questions about statements, for an emitter that cannot leave them to the target's compiler. */
#ifndef PLAIT_LANG_QUERY_H
#define PLAIT_LANG_QUERY_H

#include "lang/tree.h"

/* Whether the statement, or one within it, reads or writes a buffer that the kernel writes. */
bool plk_touches_output(const plk_statement *statement);

/* How often a loop of `list` runs its body. It is -1 unless constants alone decide that, the body
 * never leaves a turn early, and there are at most `most` turns. */
int plk_count_turns(const plk_list *list, const plk_statement *loop, int most);

#endif
