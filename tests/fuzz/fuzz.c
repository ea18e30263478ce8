#include "fuzz.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARK "\n==> "

const fuzz_target fuzz_targets[] = {
    {"spikeglx", fuzz_recording},
    {"mtscomp", fuzz_recording},
    {"openephys", fuzz_recording},
    {"edf", fuzz_recording},
    {"intan", fuzz_recording},
    {"brainvision", fuzz_recording},
    {"blackrock", fuzz_recording},
    {"neuralynx", fuzz_recording},
    {"riff", fuzz_recording},
    {"numpy", fuzz_recording},
    {"zarr", fuzz_recording},
    {"spikeinterface", fuzz_recording},
    {"raw", fuzz_recording},
    {"probe", fuzz_recording},
    {"matrix", fuzz_matrix},
    {"events", fuzz_events},
    {"record", fuzz_record},
    {"journal", fuzz_journal},
    {"assembly", fuzz_assembly},
    {"machine", fuzz_machine},
    {"options", fuzz_options},
    {"stages", fuzz_stages},
    {"spec", fuzz_spec},
    {"kernel", fuzz_kernel},
    {"expression", fuzz_expression},
    {NULL, NULL},
};

static char folder[32];

void fuzz_require(bool holds, const char *condition) {
    if (holds)
        return;
    fprintf(stderr, "Broken: %s\nThe last error: %s\n", condition, plait_last_error());
    abort();
}

bool accepted(plait_status status) {
    REQUIRE(status != PLAIT_ERROR_MEMORY && status != PLAIT_ERROR_KERNEL);
    return status == PLAIT_OK;
}

const char *next_line(char **text) {
    const char *line = strsep(text, "\n");
    return line && *line ? line : NULL;
}

bool stays_inside(const char *text) {
    for (const char *slash = text; (slash = strchr(slash, '/')); slash++)
        if (slash == text || strchr(".\\\":=, \t\r\n", slash[-1]))
            return false;
    return !strstr(text, "..") && !strcasestr(text, "\\u002") && strcmp(text, "-") != 0;
}

plait_device *open_cpu(void) {
    plait_device *device = NULL;
    REQUIRE(plait_device_open("cpu", PLAIT_DEVICE_OPTIONS(.threads = 1), &device) == PLAIT_OK);
    return device;
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind;
    return walk->level > 0 ? remove(path) : 0;
}

static void empty_folder(void) {
    REQUIRE(nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static void remove_folder(void) {
    rmdir(folder);
}

void fuzz_start(void) {
    snprintf(folder, sizeof folder, "%s/plait-fuzz-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0 && atexit(remove_folder) == 0);
    setenv("PLAIT_CACHE_DIR", "cache", 1);
    /* HDF5 is not ours to fuzz, and its trial takes a process for each input. */
    setenv("PLAIT_HDF5_LIBRARY", "/dev/null", 1);
}

/* A name that the system refuses is skipped. */
static void put_file(const char *start, const char *stop) {
    const char *newline = memchr(start, '\n', (size_t)(stop - start));
    char name[128] = {0};
    if (!newline || newline - start >= (ptrdiff_t)sizeof name)
        return;
    memcpy(name, start, (size_t)(newline - start));
    if (!stays_inside(name))
        return;
    for (char *slash = name; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(name, S_IRWXU);
    }
    FILE *file = fopen(name, "we");
    if (!file)
        return;
    fwrite(newline + 1, 1, (size_t)(stop - newline - 1), file);
    REQUIRE(fclose(file) == 0);
}

static const char *find_mark(const char *start, const char *end) {
    const char *mark = memmem(start, (size_t)(end - start), MARK, strlen(MARK));
    return mark ? mark : end;
}

bool fuzz_run(const fuzz_target *target, const void *input, size_t size) {
    const char *end = (const char *)input + size, *first = find_mark(input, end);
    for (const char *mark = first; mark != end;) {
        const char *name = mark + strlen(MARK);
        mark = find_mark(name, end);
        put_file(name, mark);
    }
    char *text = strndup(input, (size_t)(first - (const char *)input));
    REQUIRE(text != NULL);
    bool taken = target->run(text);
    free(text);
    empty_folder();
    return taken;
}
