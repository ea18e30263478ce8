#include "align.h"
#include "complete.h"
#include "help.h"
#include "print.h"

#include <stdio.h>
#include <string.h>

enum {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2
};

static const command *const commands[] = {
    &run_command,     &batch_command,   &replay_command,   &verify_command,      &report_command,
    &view_command,    &measure_command, &spectrum_command, &spectrogram_command, &average_command,
    &detect_command,  &events_command,  &align_command,    &info_command,        &synth_command,
    &devices_command, &stages_command,  &tune_command,     &bench_command,       NULL};

static plait_status run(const command *chosen, char **words, int count) {
    arguments parsed;
    plait_status status = arguments_parse(words, count, chosen->options, &parsed);
    if (status != PLAIT_OK)
        return status;
    if (parsed.help) {
        help_command(chosen);
        return PLAIT_OK;
    }
    if (parsed.operand_count < chosen->least_operands)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "too few arguments: use plait %s %s", chosen->name,
                          chosen->operands);
    if (parsed.operand_count > chosen->most_operands)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "'%s' is one argument too many: use plait %s %s",
                          parsed.operands[chosen->most_operands], chosen->name, chosen->operands);
    return chosen->run(&parsed);
}

/* Runs the command or the global option that the first word names. "help COMMAND" is treated as
 * "COMMAND --help". */
static plait_status dispatch(char **words, int count) {
    bool help = count > 1 && strcmp(words[0], "help") == 0;
    const char *name = words[help];
    for (const command *const *each = commands; *each; each++)
        if (strcmp(name, (*each)->name) == 0)
            return help ? run(*each, (char *[]){"--help"}, 1) : run(*each, words + 1, count - 1);
    if (strcmp(name, "--version") == 0)
        printf("plait %s\n", plait_version());
    else if (strcmp(name, "--man") == 0)
        help_man_page(commands);
    else if (strcmp(name, "--complete") == 0)
        complete(commands, words + 1, count - 1);
    else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        help_overview(commands, stdout);
    else
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "unknown command '%s': 'plait --help' lists the commands", name);
    return PLAIT_OK;
}

int main(int count, char **words) {
    if (count < 2) {
        help_overview(commands, stderr);
        return EXIT_USAGE;
    }
    plait_status status = dispatch(words + 1, count - 1);
    if (status == PLAIT_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = plait_fail(PLAIT_ERROR_IO, "cannot write to standard output");
    if (status == PLAIT_OK)
        return 0;
    fprintf(stderr, "plait: %s\n", with_flags(plait_last_error()).text);
    progress_pass_on_signal();
    return status == PLAIT_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
}
