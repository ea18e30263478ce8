#include "formats/nwb/library.h"

#include "base/isolate.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/once.h"
#include "base/path.h"

#include <math.h>

/* Two levels of macro, so that HDF5's version macros are expanded before the name is quoted. */
#define QUOTE(name) #name,
#define SYMBOL_NAME(name) QUOTE(name)

enum {
    MOST_HELD = 16,
    /* The CPU time limit of a dry run, which grows with the file's size. */
    WORK_SECONDS = 5,
    BYTES_PER_SECOND = 10 << 20,
    MOST_WORK_SECONDS = 60,
    /* Its wall-clock limit: the disk may be slow, or the child may have inherited a held lock. */
    WAIT_SECONDS = 120,
    READ_ONLY = 0 /* HDF5's macro for this calls the library */
};

plait_hdf5_symbols plait_h5;

/* The global lock around HDF5, and the state of the thread that holds it. */
static struct {
    plait_monitor lock;
    H5E_auto2_t printer; /* the host program's error handler, to restore */
    void *printer_context;
    hid_t held[MOST_HELD];
    int held_count;
    bool met_external_link;
    bool under_way; /* if set on entry, the process forked while a thread held the lock */
} session = {.lock = PLAIT_MONITOR_INIT};

static void unlock(void) {
    plait_monitor_init(&session.lock);
}

/* Loads the HDF5 library at run time into `plait_h5`, and starts it. Its major and minor version
 * must be those of the headers that Plait was compiled with. */
static plait_status load(void *context) {
    (void)context;
    static const char *const names[] = {PLAIT_HDF5_SYMBOLS(SYMBOL_NAME) NULL};
    static const char *const files[] = {PLAIT_HDF5_FILE, PLAIT_HDF5_FOLDER "/" PLAIT_HDF5_FILE,
                                        NULL};
    const plait_library_search search = {"PLAIT_HDF5_LIBRARY", files,
                                         .remedy = "install the HDF5 that Plait was built with"};
    PLAIT_TRY(plait_library_load(&search, names, &plait_h5));
    plait_after_fork(unlock);
    unsigned major = 0, minor = 0, release = 0;
    plait_h5.H5get_libversion(&major, &minor, &release);
    if (major != H5_VERS_MAJOR || minor != H5_VERS_MINOR)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "HDF5 %u.%u was found, but this Plait was built for %d.%d", major, minor,
                          H5_VERS_MAJOR, H5_VERS_MINOR);
    return plait_h5.H5open() < 0 ? PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE, "HDF5 cannot start")
                                 : PLAIT_OK;
}

plait_status plait_hdf5_enter(void) {
    static plait_once once = {.monitor = PLAIT_MONITOR_INIT, .survives_fork = true};
    PLAIT_TRY(plait_once_run(&once, load, NULL));
    plait_monitor_enter(&session.lock);
    if (session.under_way) {
        plait_monitor_leave(&session.lock);
        return PLAIT_FAIL(
            PLAIT_ERROR_UNAVAILABLE,
            "this process was forked while another thread was using HDF5: start it afresh");
    }
    session.under_way = true;
    plait_h5.H5Eget_auto2(H5E_DEFAULT, &session.printer, &session.printer_context);
    plait_h5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    session.met_external_link = false;
    return PLAIT_OK;
}

plait_status plait_hdf5_leave(plait_status status) {
    while (session.held_count > 0)
        plait_h5.H5Idec_ref(session.held[--session.held_count]);
    /* After a failure keep HDF5 silent: a damaged file makes it leak objects and complain at
     * exit. */
    if (status == PLAIT_OK)
        plait_h5.H5Eset_auto2(H5E_DEFAULT, session.printer, session.printer_context);
    session.under_way = false;
    plait_monitor_leave(&session.lock);
    return status;
}

typedef struct dry_run {
    plait_status (*task)(void *context);
    void *context;
} dry_run;

static plait_status run_in_child(void *context) {
    const dry_run *self = context;
    session.under_way = false;
    return self->task(self->context);
}

plait_status plait_hdf5_dry_run(const char *path, plait_status (*task)(void *context),
                                void *context) {
    double seconds = WORK_SECONDS + (double)plait_path_inspect(path).bytes / BYTES_PER_SECOND;
    plait_isolated_task isolated = {.run = run_in_child,
                                    .context = &(dry_run){task, context},
                                    .work_seconds = fmin(seconds, MOST_WORK_SECONDS),
                                    .wait_seconds = WAIT_SECONDS,
                                    .failure = "it is damaged: HDF5 crashes or never ends on it"};
    PLAIT_TRY(plait_hdf5_enter()); /* so that no other thread is inside HDF5 at the fork */
    return plait_hdf5_leave(plait_run_isolated(isolated));
}

hid_t plait_hdf5_hold(hid_t id) {
    if (id > 0 && session.held_count < MOST_HELD)
        session.held[session.held_count++] = id;
    return id;
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *cause) {
    if (depth == 0 && error->desc)
        plait_text_append(cause, error->desc);
    return 0;
}

static plait_status refuse_elsewhere(const char *name) {
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "'%s' is kept in another file, and such links are not followed: name "
                      "that file, or export them as one",
                      name);
}

plait_status plait_hdf5_fail(const char *name) {
    if (session.met_external_link)
        return refuse_elsewhere(name);
    plait_text cause = {0};
    plait_h5.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
    plait_fail(PLAIT_ERROR_DATA, "HDF5 fails on '%s': %s", name,
               cause.length > 0 ? cause.data : "it is damaged");
    plait_text_release(&cause);
    return PLAIT_ERROR_DATA;
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is HDF5's */
static herr_t stop_at_link(const char *parent_file, const char *parent_group, const char *file,
                           const char *object, unsigned *flags, hid_t access, void *context) {
    (void)parent_file, (void)parent_group, (void)file, (void)object, (void)flags, (void)access,
        (void)context;
    session.met_external_link = true;
    return -1;
}
/* NOLINTEND(readability-non-const-parameter) */

plait_status plait_hdf5_open(const char *path, plait_hdf5 **file) {
    *file = NULL;
    PLAIT_TRY(plait_hdf5_enter());
    plait_hdf5 *self = *file = plait_allocate(1, sizeof *self);
    if (!self)
        return plait_hdf5_leave(PLAIT_ERROR_MEMORY);
    self->links = plait_h5.H5Pcreate(*plait_h5.H5P_CLS_LINK_ACCESS_ID_g);
    if (plait_h5.H5Pset_elink_cb(self->links, stop_at_link, NULL) >= 0)
        self->file = plait_h5.H5Fopen(path, READ_ONLY, H5P_DEFAULT);
    return plait_hdf5_leave(self->file > 0 ? PLAIT_OK : plait_hdf5_fail("/"));
}

void plait_hdf5_close(plait_hdf5 *file) {
    if (file && plait_hdf5_enter() == PLAIT_OK) {
        plait_hdf5_hold(file->file);
        plait_hdf5_hold(file->links);
        plait_hdf5_leave(PLAIT_OK);
    }
    plait_free(file);
}

plait_status plait_hdf5_find(const plait_hdf5 *file, const char *name, hid_t *object) {
    *object = plait_hdf5_hold(plait_h5.H5Oopen(file->file, name, file->links));
    if (*object < 0)
        return plait_hdf5_fail(name);
    if (plait_h5.H5Iget_type(*object) != H5I_DATASET)
        return PLAIT_OK;
    hid_t storage = plait_hdf5_hold(plait_h5.H5Dget_create_plist(*object));
    if (storage < 0)
        return plait_hdf5_fail(name);
    if (plait_h5.H5Pget_layout(storage) == H5D_VIRTUAL ||
        plait_h5.H5Pget_external_count(storage) != 0)
        return refuse_elsewhere(name);
    return PLAIT_OK;
}
