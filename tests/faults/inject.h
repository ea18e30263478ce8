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
    bool persistent; /* all later calls fail too */
} fault;

typedef struct damage {
    bool struck;
    bool followed;  /* more calls of its kind followed, or may have */
    bool tidying;   /* a call that removes or moves a file failed */
    bool inquiring; /* a call that only queries a path failed */
} damage;

/* Call it before any use of the library. */
void inject_start(void);

/* Counts calls from now on, on every thread. */
void inject(fault planned);

/* The library's clock moves a millisecond each time it is read, so that the machine's load changes
 * nothing. From this call until inject_stop it moves seconds, and a checkpoint is always due. */
void inject_haste(void);

/* These count a call and return whether it must fail, and tell whether all later calls will fail
 * too. */
bool inject_strikes(fault_kind kind);
bool inject_persists(void);

/* Stops injecting, and returns the effects of the latest fault. */
damage inject_stop(void);

/* Prints the latest fault and the stack that it first struck. A signal handler may call it. */
void inject_report(void);

/* What is in use now. */
typedef struct census {
    long allocations, descriptors, threads, driver_objects;
} census;

census take_census(void);

#endif
