/* Making the Nth call of a kind fail. The linker sends the library's calls through inject.c. */
#ifndef PLAIT_TESTS_FAULTS_INJECT_H
#define PLAIT_TESTS_FAULTS_INJECT_H

#include <stdbool.h>

typedef enum fault_kind {
    FAULT_ALLOCATION,
    FAULT_THREAD,
    FAULT_IO,
    FAULT_DRIVER,    /* of a GPU's driver; if persistent, the device is lost */
    FAULT_SHORT,     /* a read or a write moves half of its bytes */
    FAULT_INTERRUPT, /* a read or a write is EINTR; if persistent, every other one */
    FAULT_KINDS
} fault_kind;

typedef struct fault {
    fault_kind kind;
    int number;      /* of the call, from 1; 0: none fails */
    bool persistent; /* so do all that follow it */
} fault;

typedef struct damage {
    bool struck;
    bool followed;  /* by more calls of its kind, or it cannot be told */
    bool tidying;   /* among the calls that failed was one that removes or moves a file */
    bool inquiring; /* or one that only asks about a path */
} damage;

/* Call it before any use of the library. */
void inject_start(void);

/* Counts calls from now on, on every thread. */
void inject(fault planned);

/* The library's clock moves a millisecond each time it is read, so that the machine's load changes
 * nothing. From this call until inject_stop it moves seconds, and a checkpoint is always due. */
void inject_haste(void);

/* Counts a call, and says whether it is to fail; and whether all later ones would then too. */
bool inject_strikes(fault_kind kind);
bool inject_persists(void);

/* Says what the latest fault has done. */
damage inject_stop(void);

/* Prints the latest fault and the stack that it first struck. A signal handler may call it. */
void inject_report(void);

/* What is in use now. */
typedef struct census {
    long allocations, descriptors, threads, driver_objects;
} census;

census take_census(void);

#endif
