/* The lock on the runtime's bookkeeping: which stream used what, and which memory is free.
 *
 * It is never held across a call to a driver. One serves every device, so that a fork can hold it,
 * and the child finds the books in order. */
#ifndef PLAIT_RUNTIME_BOOKS_H
#define PLAIT_RUNTIME_BOOKS_H

void plait_books_enter(void);
void plait_books_leave(void);

#endif
