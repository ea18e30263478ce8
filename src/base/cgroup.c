#include "base/cgroup.h"

#include "base/integer.h"
#include "base/number.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    WORD_BYTES = 32
};

/* Reads a file that holds up to two numbers. One that is absent, or is "max", is left alone. */
static void read_numbers(const char *folder, const char *name, int64_t *first, int64_t *second) {
    char path[PATH_MAX + WORD_BYTES], words[2][WORD_BYTES] = {"", ""};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    int count = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    int64_t value = 0;
    if (count > 0 && plait_parse_integer(words[0], &value))
        *first = value;
    if (count > 1 && second && plait_parse_integer(words[1], &value))
        *second = value;
}

/* The tightest quota from `folder` up to the hierarchy's top, its first `top` characters. Inside a
 * container only the top may exist. */
static int64_t tightest_quota(char *folder, size_t top) {
    int64_t cpus = INT_MAX;
    for (;;) {
        int64_t quota = 0, period = 0;
        read_numbers(folder, "cpu.max", &quota, &period);
        read_numbers(folder, "cpu.cfs_quota_us", &quota, NULL);
        read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
        if (quota > 0 && period > 0)
            cpus = plait_min(cpus, plait_divide_up(quota, period));
        char *slash = strrchr(folder + top, '/');
        if (!slash)
            return cpus;
        *slash = '\0';
    }
}

/* A line is ID:CONTROLLERS:PATH. Version 1 mounts each list of controllers under its own name;
 * version 2 has an empty list. */
static int64_t quota_of_line(char *line, const char *root) {
    line[strcspn(line, "\n")] = '\0';
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line || (*controllers && !strstr(controllers, "cpu")))
        return INT_MAX;
    char folder[PATH_MAX];
    int length = snprintf(folder, sizeof folder, "%s/%s%s", root, controllers, line);
    return length < PATH_MAX ? tightest_quota(folder, (size_t)length - strlen(line)) : INT_MAX;
}

int plait_cgroup_quota(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return 0;
    int64_t cpus = INT_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);)
        cpus = plait_min(cpus, quota_of_line(line, root));
    fclose(file);
    return cpus == INT_MAX ? 0 : (int)cpus;
}
