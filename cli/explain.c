/* --dry-run: prints the JSON from plait_plans_explain as text. */
#include "print.h"
#include "write.h"

#include <stdio.h>
#include <string.h>

static double get_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static const char *get_string(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void print_signal(const json_t *signal) {
    double channels = get_number(signal, "channels"), rate = get_number(signal, "rate");
    double filled = get_number(signal, "filled"), samples = get_number(signal, "samples") + filled;
    printf("%.0f channel%s of %s at %.10g Hz, ", channels, channels == 1 ? "" : "s",
           get_string(signal, "dtype"), rate);
    if (json_is_null(json_object_get(signal, "samples")))
        printf("from sample %.0f on\n", get_number(signal, "start"));
    else
        printf("%.0f samples (%s) from sample %.0f\n", samples, say_duration(samples / rate).text,
               get_number(signal, "start"));
    if (filled > 0)
        printf("  %.0f of those samples fill gaps\n", filled);
}

static void print_halo(const json_t *of) {
    const json_t *halo = json_object_get(of, "halo");
    printf("%9.0f %9.0f", json_number_value(json_array_get(halo, 0)),
           json_number_value(json_array_get(halo, 1)));
}

/* Prints a stage's row of the table: its halo, channels and rate, and then the stage in the command
 * line's syntax, with "..." for a value that is neither a number nor a string. */
static void print_stage(const json_t *stage) {
    json_t *spec = json_object_get(stage, "spec"), *value = NULL;
    const char *key = NULL, *separator = ":";
    print_halo(stage);
    printf(" %9.0f %9.6g  %s", get_number(stage, "channels"), get_number(stage, "rate"),
           get_string(spec, "stage"));
    json_object_foreach(spec, key, value) {
        if (strcmp(key, "stage") == 0 || strcmp(key, "arithmetic") == 0)
            continue;
        if (json_is_number(value))
            printf("%s%s=%.15g", separator, key, json_number_value(value));
        else
            printf("%s%s=%s", separator, key,
                   json_is_string(value) ? json_string_value(value) : "...");
        separator = ",";
    }
    puts(json_is_true(json_object_get(stage, "fitted")) ? " (fitted)" : "");
}

static void print_output(const json_t *output, const char *path) {
    const json_t *stages = json_object_get(output, "stages");
    printf("\nOutput %s: ", say_printable(path));
    print_signal(output);
    printf("  On %s%s, in chunks of %.0f samples, with %s of memory\n",
           get_string(output, "device"),
           json_is_true(json_object_get(output, "pinned")) ? "" : " with --fast",
           get_number(output, "chunk"), say_bytes(get_number(output, "memory")).text);
    if (json_array_size(stages) == 0)
        return;
    printf("%9s %9s %9s %9s  %s\n", "before", "after", "channels", "Hz", "stage");
    for (size_t i = 0; i < json_array_size(stages); i++)
        print_stage(json_array_get(stages, i));
    print_halo(output);
    printf("%22sthe whole halo, in samples of the input\n", "");
}

static void print_plan(const json_t *plan, const outputs *all) {
    const json_t *input = json_object_get(plan, "input");
    printf("Input: ");
    print_signal(input);
    if (get_number(input, "memory") > 0)
        printf("  Up to %s of it is held%s\n", say_bytes(get_number(input, "memory")).text,
               json_is_false(json_object_get(input, "holds_halos"))
                   ? "; some is read again, as --memory is too small"
                   : "");
    for (int i = 0; i < all->count; i++)
        print_output(json_array_get(json_object_get(plan, "outputs"), (size_t)i), all->paths[i]);
    printf("\nMemory: %s in all\n", say_bytes(get_number(plan, "memory")).text);
}

plait_status explain_outputs(const arguments *parsed, const outputs *all,
                             const plait_write_options *options) {
    char *text = NULL;
    plait_status status =
        plait_plans_explain(all->plans, all->paths, all->count, all->input, options, &text);
    json_t *plan = json_loads(text, 0, NULL);
    if (status == PLAIT_OK && !plan)
        status = plait_fail(PLAIT_ERROR_MEMORY, "out of memory for JSON");
    if (status == PLAIT_OK && parsed->options[OPTION_JSON])
        puts(text);
    else if (status == PLAIT_OK)
        print_plan(plan, all);
    json_decref(plan);
    plait_json_release(text);
    return status;
}
