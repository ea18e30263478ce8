#include "help.h"

#include "page.h"

#include <stdarg.h>
#include <string.h>

static const char introduction[] =
    "Plait streams long multi-channel recordings through filters, references and whitening, on "
    "the CPU or a GPU, and writes the same bytes on every device.";

static const char first_steps[] =
    "mkdir raw out\n"
    "plait synth raw/rec.ap.bin --channels 32 --seconds 3\n"
    "plait run raw/rec.ap.bin out/clean.ap.bin bandpass:300,6000 cmr whiten";

static const char stage_syntax[] =
    "A stage is written name[:value,...][,key=value...]. The values that it requires come first, "
    "and need no keys.";

typedef struct line {
    char text[512];
} line;

__attribute__((format(printf, 2, 3))) static void append(line *self, const char *format, ...) {
    size_t used = strlen(self->text);
    va_list values;
    va_start(values, format);
    vsnprintf(self->text + used, sizeof self->text - used, format, values);
    va_end(values);
}

static line say_usage(const command *of) {
    line said = {""};
    append(&said, "plait %s %s%s[OPTION...]", of->name, of->operands, *of->operands ? " " : "");
    return said;
}

static line say_option(const option *of) {
    line said = {""};
    append(&said, "%s", option_word(of->name));
    const char *choice = of->value;
    for (char gap = ' '; choice && *choice; choice = choice_next(choice), gap = '|')
        append(&said, "%c%.*s", gap, choice_length(choice), choice);
    return said;
}

static void put_purpose(page *out, const command *of) {
    line said = {""};
    append(&said, "%s.", of->help);
    page_paragraph(out, said.text);
    if (of->details)
        page_paragraph(out, of->details);
}

static void put_options(page *out, const command *of) {
    for (const option *each = of->options; each->help; each++)
        page_item(out, say_option(each).text, each->help);
}

static void put_stage(page *out, const plait_stage *stage) {
    line title = {""};
    append(&title, "%s - %s", stage->name, stage->help);
    page_subsection(out, title.text);
    const plait_stage_parameter *parameter = NULL;
    for (size_t i = 0; (parameter = plait_stage_get_parameter(stage, i)); i++) {
        line said = {""};
        append(&said, "%s%s", parameter->help, parameter->required ? " (required)" : "");
        if (parameter->default_value)
            append(&said, " (default: %s)", parameter->default_value);
        page_item(out, parameter->name, said.text);
    }
    line example = {""};
    append(&example, "Example: %s", stage->example);
    page_code(out, example.text);
}

static void put_preset(page *out, const plait_preset *preset) {
    line title = {""}, stages = {""};
    append(&title, "%s - %s", preset->name, preset->help);
    page_subsection(out, title.text);
    for (const char *const *stage = preset->stages; *stage; stage++)
        append(&stages, "%s%s", *stage, stage[1] ? " " : "");
    page_code(out, stages.text);
}

static void put_stages(page *out) {
    page_paragraph(out, stage_syntax);
    for (size_t i = 0; plait_stage_get(i); i++)
        put_stage(out, plait_stage_get(i));
    page_section(out, "Presets");
    page_paragraph(out, "--preset NAME stands for a chain of stages.");
    for (size_t i = 0; plait_preset_get(i); i++)
        put_preset(out, plait_preset_get(i));
}

static void put_overview(page *out, const command *const *commands) {
    page_paragraph(out, introduction);
    page_section(out, "Commands");
    for (; *commands; commands++)
        page_item(out, (*commands)->name, (*commands)->help);
    page_section(out, "Options");
    page_item(out, "-h, --help", "print this overview, or after a command its own help");
    page_item(out, "--version", "print the version");
    page_item(out, "--man", "print the source of the man page");
    page_section(out, "Examples");
    page_code(out, first_steps);
}

void help_overview(const command *const *commands, FILE *to) {
    fputs("Usage: plait COMMAND [ARGUMENT...]\n", to);
    put_overview(&(page){.to = to}, commands);
}

void help_command(const command *of) {
    page *out = &(page){.to = stdout};
    printf("Usage: %s\n", say_usage(of).text);
    put_purpose(out, of);
    page_section(out, "Options");
    put_options(out, of);
    page_section(out, "Examples");
    page_code(out, of->example);
}

void help_stages(void) {
    puts("Stages:");
    put_stages(&(page){.to = stdout});
}

static void put_conventions(page *out) {
    page_section(out, "Environment");
    page_item(out, "PLAIT_DEVICE", "the device to use when there is no --device");
    page_item(out, "PLAIT_CACHE_DIR", "where compiled kernels and tuning results are kept");
    page_section(out, "Exit status");
    page_item(out, "0", "done");
    page_item(out, "1", "failed: a file, a sample or a device");
    page_item(out, "2", "wrong usage: an option, a stage, or a value that does not suit the input");
    page_section(out, "See also");
    page_paragraph(out, "The whole manual starts at README.md, in share/doc/plait.");
}

void help_man_page(const command *const *commands) {
    page *out = &(page){.to = stdout, .roff = true};
    printf(".TH PLAIT 1 \"\" \"Plait %s\" \"User Commands\"\n.nh\n.ad l\n"
           ".SH NAME\nplait \\- filter, reference and whiten multi-channel recordings\n"
           ".SH SYNOPSIS\n.B plait\nCOMMAND [ARGUMENT...]\n",
           plait_version());
    page_section(out, "Description");
    put_overview(out, commands);
    page_section(out, "Each command");
    page_paragraph(out, "Options go anywhere after the command, as --name value or --name=value, "
                        "and -- ends them. Progress, warnings and errors go to standard error.");
    for (; *commands; commands++) {
        page_subsection(out, say_usage(*commands).text);
        put_purpose(out, *commands);
        put_options(out, *commands);
        page_paragraph(out, "Examples:");
        page_code(out, (*commands)->example);
    }
    page_section(out, "Stages");
    put_stages(out);
    put_conventions(out);
}
