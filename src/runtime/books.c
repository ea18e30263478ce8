#include "runtime/books.h"

#include "base/thread.h"

static plait_monitor books = PLAIT_MONITOR_INIT;

void plait_books_enter(void) {
    plait_monitor_enter(&books);
}

void plait_books_leave(void) {
    plait_monitor_leave(&books);
}

PLAIT_AT_LOAD static void watch_forks(void) {
    plait_around_fork(plait_books_enter, plait_books_leave);
}
