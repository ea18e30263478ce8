#include "plan.h"

#include <libgen.h>
#include <limits.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_WORDS = 2 * (MOST_LATER_PARTS + MOST_CORRECTIONS + OPTION_COUNT)
};

/* A list that ends with NULL. */
typedef struct words {
    const char *items[MOST_WORDS];
    int count;
} words;

static sem_t stop_requested;

static void request_stop(int number) {
    (void)number;
    sem_post(&stop_requested);
}

static void add_option(words *list, option_name name, const char *value) {
    list->items[list->count++] = option_word(name);
    if (name != OPTION_CONTIGUOUS)
        list->items[list->count++] = value;
}

/* The words of `plait run` for the same input. The page adds the stages. */
static void list_run_command(const arguments *parsed, const char *output, words *list) {
    static const option_name kept[] = {OPTION_RAW,        OPTION_STREAM,   OPTION_PROBE,
                                       OPTION_CONTIGUOUS, OPTION_CHANNELS, OPTION_SPEC};
    *list = (words){.items = {"plait", "run", parsed->operands[0], output}, .count = 4};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        if (parsed->options[kept[i]])
            add_option(list, kept[i], parsed->options[kept[i]]);
    for (int i = 0; i < parsed->later_part_count; i++)
        add_option(list, OPTION_THEN, parsed->later_parts[i]);
    for (int i = 0; i < parsed->correction_count; i++)
        add_option(list, parsed->corrections[i].name, parsed->corrections[i].value);
}

/* Whether a path is `folder` or lies below it. Both are absolute. */
static bool is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

/* The output gets a folder of its own outside the input's, because other programs take every file
 * in and below that for part of the recording. The page changes the band to suit its stages. */
static void suggest_output(const char *input, const char *name, char *output, size_t size) {
    const char *file = strstr(name, ".ap.")   ? "clean.ap.bin"
                       : strstr(name, ".lf.") ? "clean.lf.bin"
                                              : "clean.bin";
    char copy[PATH_MAX], home[PATH_MAX], nearby[PATH_MAX];
    struct stat facts;
    snprintf(copy, sizeof copy, "%s", input);
    bool is_folder = stat(input, &facts) == 0 && S_ISDIR(facts.st_mode);
    if (realpath(is_folder ? copy : dirname(copy), home) &&
        (realpath("clean", nearby) || realpath(".", nearby)) && is_within(nearby, home))
        snprintf(output, size, "%s-clean/%s", home, file);
    else
        snprintf(output, size, "clean/%s", file);
}

/* A preset is spelled out, so that the page can edit it. */
static plait_status list_stages(const arguments *parsed, words *list) {
    const char *name = parsed->options[OPTION_PRESET];
    const plait_preset *preset = NULL;
    for (size_t i = 0; name && (preset = plait_preset_get(i)); i++)
        if (strcmp(preset->name, name) == 0)
            break;
    if (name && !preset)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "unknown preset '%s': 'plait stages' lists them",
                          name);
    for (int i = 0; preset && preset->stages[i]; i++)
        list->items[list->count++] = preset->stages[i];
    if (list->count + parsed->operand_count - 1 > PLAIT_MAX_STAGES)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "a pipeline has at most %d stages",
                          PLAIT_MAX_STAGES);
    for (int i = 1; i < parsed->operand_count; i++)
        list->items[list->count++] = parsed->operands[i];
    return PLAIT_OK;
}

/* The browser gets a process group of its own, so that Ctrl-C does not close it. */
static void open_browser(const char *address) {
    posix_spawnattr_t attributes;
    if (posix_spawnattr_init(&attributes) != 0)
        return;
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *call[] = {"xdg-open", (char *)address, NULL};
    pid_t child = 0;
    if (posix_spawnp(&child, call[0], NULL, &attributes, call, environ) != 0)
        fputs("plait: warning: cannot run xdg-open: open the address yourself\n", stderr);
    posix_spawnattr_destroy(&attributes);
}

/* Starts the viewer's server, prints its address, and blocks until SIGINT or SIGTERM. A browser is
 * started only if there is a display, and is given the single-use address. */
static plait_status serve(const arguments *parsed, plait_recording *input,
                          const plait_viewer_options *options) {
    plait_viewer *viewer = NULL;
    plait_status status = plait_viewer_start(input, options, &viewer);
    if (status != PLAIT_OK)
        return status;
    sem_init(&stop_requested, 0, 0);
    struct sigaction catching = {.sa_handler = request_stop,
                                 .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    sigaction(SIGINT, &catching, NULL);
    sigaction(SIGTERM, &catching, NULL);

    puts(plait_viewer_address(viewer));
    fflush(stdout);
    if (!parsed->options[OPTION_QUIET])
        fputs("Open that address in a browser. Press Ctrl-C to stop.\n", stderr);
    if (!parsed->options[OPTION_NO_OPEN] && (getenv("DISPLAY") || getenv("WAYLAND_DISPLAY")))
        open_browser(plait_viewer_single_use_address(viewer));
    while (sem_wait(&stop_requested) != 0)
        continue;
    plait_viewer_release(viewer);
    return PLAIT_OK;
}

/* Sets up the viewer and serves it: the stages to start from, and the `plait run` command that the
 * page offers. `parsed` is what the user typed; `with_spec` also has what the spec adds. */
static plait_status view(const arguments *parsed, const arguments *with_spec,
                         const plait_spec *spec, plait_recording *input) {
    if (plait_spec_get_output(spec, 1))
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "the spec has several outputs, and only plait run takes more than one");
    const char *path = parsed->operands[0], *slash = strrchr(path, '/');
    const char *name = slash && slash[1] ? slash + 1 : path;
    char output[PATH_MAX + 32];
    suggest_output(path, name, output, sizeof output);
    words stages = {0}, command_line;
    list_run_command(parsed, output, &command_line);
    plait_viewer_options options =
        *PLAIT_VIEWER_OPTIONS(.title = name, .stages = stages.items, .command = command_line.items,
                              .fixed = parsed->options[OPTION_SPEC]
                                           ? plait_spec_get_output(spec, 0)->pipeline
                                           : NULL);

    int64_t port = 0;
    plait_status status = list_stages(parsed, &stages);
    if (status == PLAIT_OK)
        status = arguments_integer(parsed, OPTION_PORT, 0, UINT16_MAX, &port);
    options.port = (int)port;
    if (status == PLAIT_OK)
        status = arguments_bytes(parsed, OPTION_MEMORY, &options.memory);
    /* A window is too little work for "auto" to start a GPU. */
    if (status == PLAIT_OK)
        status = open_device(with_spec, 0, &options.device);
    if (status == PLAIT_OK)
        status = serve(parsed, input, &options);
    plait_device_release(options.device);
    return status;
}

static plait_status run(const arguments *parsed) {
    arguments with_spec = *parsed;
    progress shown = {0};
    plait_spec *spec = NULL;
    plait_recording *input = NULL;
    plait_status status = load_spec(&with_spec, &spec);
    if (status == PLAIT_OK)
        status = open_input(&with_spec, progress_observer(&shown), &input);
    if (status == PLAIT_OK)
        status = view(parsed, &with_spec, spec, input);
    plait_recording_release(input);
    plait_spec_release(spec);
    return status;
}

static const option options[] = {
    {OPTION_PORT, "N", "the port to listen on, at 127.0.0.1 (default: any that is free)"},
    {OPTION_NO_OPEN, NULL, "print the address, but start no browser"},
    DEVICE_OPTION,
    RAW_OPTION,
    STREAM_OPTION,
    PROBE_OPTION,
    CORRECTION_OPTIONS,
    THEN_OPTION,
    CONTIGUOUS_OPTION,
    CHANNELS_OPTION,
    SPEC_OPTION,
    PRESET_OPTION,
    THREADS_OPTION,
    MEMORY_OPTION,
    {OPTION_QUIET, NULL, "print only the address"},
    {0},
};

const command view_command = {
    .name = "view",
    .operands = "IN [STAGE...]",
    .help = "Scroll through a recording in a browser, and try stages on it",
    .details = "The page shows any part of the recording before and after the stages, with the "
               "values that a run computes, and follows as you edit them. It is served to this "
               "machine alone, at a secret address, until you press Ctrl-C. Nothing is written.",
    .example = "# Print the address of the page, and serve it in the background\n"
               "plait view raw/rec.ap.bin bandpass:300,6000 cmr --no-open &\n"
               "# Stop serving\n"
               "kill $!",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
