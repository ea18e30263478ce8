/* The pipeline, and a command that runs it. */
#include "base/integer.h"
#include "base/path.h"
#include "pipeline/spec/stages.h"
#include "recording/description.h"
#include "recording/origin.h"
#include "report/draw/html.h"
#include "report/page/page.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_NUMBERS = 4096, /* the most values of an array to print in the command */
    BRIEF_NUMBERS = 8    /* the most to print in the list of stages */
};

typedef struct command {
    plait_text *page;
    plait_text word;
    bool lacks_array;
} command;

/* Appends a parameter's value. An array that is too long to print, and came from no file, gets a
 * placeholder name, and false is returned. */
static bool spell_value(plait_text *word, const plait_stage_parameter *parameter,
                        const plait_setting *setting, int64_t most) {
    if (parameter->type == PLAIT_TAKES_CHOICE) {
        plait_text_append(word, parameter->choices[(int)setting->number]);
    } else if (setting->values && setting->text) {
        const char *path = plait_path_name(setting->text);
        plait_text_format(word, strpbrk(path, ",=") ? "\"%s\"" : "%s", path);
    } else if (setting->text) {
        plait_text_append(word, setting->text);
    } else if (!setting->values) {
        plait_text_append(word, plait_format_double(setting->number).text);
    } else if (setting->rows > 1 || setting->columns > most) {
        plait_text_format(word, most == MOST_NUMBERS ? "%s.npy" : "(%s)", parameter->name);
        return false;
    }
    for (int64_t i = 0; setting->values && !setting->text && i < setting->columns; i++)
        plait_text_format(word, "%s%s", i ? "," : "", plait_format_double(setting->values[i]).text);
    return true;
}

/* Appends a stage in command-line form. Fitted values are omitted: the command would fit the same
 * ones again. */
static bool spell_stage(plait_text *word, const plait_entry *entry, bool defaults, int64_t most) {
    bool whole = true, listing = false;
    plait_text_append(word, entry->row->stage.name);
    for (int i = 0, count = 0; i < plait_stage_count_parameters(entry->row); i++) {
        const plait_stage_parameter *parameter = entry->row->parameters[i];
        const plait_setting *setting = &entry->settings[i];
        if (!setting->present || setting->fitted ||
            (!defaults && plait_setting_is_default(parameter, setting)))
            continue;
        plait_text_append(word, count++ ? "," : ":");
        if (!parameter->required || listing)
            plait_text_format(word, "%s=", parameter->name);
        whole &= spell_value(word, parameter, setting, most);
        listing |= setting->text || setting->values;
    }
    return whole;
}

static void show_stage(plait_text *page, const char *tag, const plait_entry *entry, bool defaults) {
    plait_text word = {0};
    spell_stage(&word, entry, defaults, BRIEF_NUMBERS);
    plait_html_element(page, tag, "%s", plait_text_string(&word));
    page->failed |= word.failed;
    plait_text_release(&word);
}

void plait_list_stages(plait_text *page, const plait_pipeline *pipeline) {
    for (int i = 0; i < pipeline->count; i++)
        show_stage(page, "li", &pipeline->entries[i], false);
}

/* Appends the current word to the command, quoted for a POSIX shell if necessary. */
static void end_word(command *self) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_+=:,./-";
    const char *word = plait_text_string(&self->word);
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    plait_html_text(self->page, " %s", quote);
    while (*word) {
        int length = (int)strcspn(word, "'");
        plait_html_text(self->page, "%.*s%s", length, word, word[length] ? "'\\''" : "");
        word += length + (word[length] != '\0');
    }
    plait_html_text(self->page, "%s", quote);
    self->page->failed |= self->word.failed;
    plait_text_release(&self->word);
}

/* `option` may be NULL. Nothing is added for a NULL `value`. */
static void add_word(command *self, const char *option, const char *value) {
    if (!value)
        return;
    if (option)
        plait_html_text(self->page, " %s", option);
    plait_text_format(&self->word, "%s%s", !option && *value == '-' && value[1] ? "./" : "", value);
    end_word(self);
}

static const char *get_text(const json_t *files, size_t index, const char *key) {
    return json_string_value(json_object_get(json_array_get(files, index), key));
}

/* A page may be shared, so it names files without their folders. */
static const char *get_file(const json_t *files, size_t index, const char *key) {
    const char *path = get_text(files, index, key);
    return path ? plait_path_last_name(path) : NULL;
}

static json_int_t get_index(const json_t *list, size_t index) {
    return json_integer_value(json_array_get(list, index));
}

/* Whether command-line options can express the input. They cannot slice it before the stages, or
 * reorder its channels. */
static bool can_be_named(const json_t *origin) {
    const json_t *channels = json_object_get(origin, "channels");
    for (size_t i = 1; i < json_array_size(channels); i++)
        if (get_index(channels, i) <= get_index(channels, i - 1))
            return false;
    return json_is_null(json_object_get(origin, "slice"));
}

static void add_channels(command *self, const json_t *list) {
    for (size_t first = 0, last = 0; last < json_array_size(list); last++) {
        if (get_index(list, last + 1) == get_index(list, last) + 1)
            continue;
        plait_html_text(self->page, "%s%lld", first ? "," : " --channels ", get_index(list, first));
        if (last > first)
            plait_html_text(self->page, "-%lld", get_index(list, last));
        first = last + 1;
    }
}

static void add_input_options(command *self, const json_t *origin) {
    const json_t *files = json_object_get(origin, "files");
    for (size_t i = 1; i < json_array_size(files); i++)
        add_word(self, "--then", get_file(files, i, "path"));
    if (json_array_size(files) > 1 && json_is_true(json_object_get(origin, "contiguous")))
        plait_html_text(self->page, " --contiguous");
    add_word(self, "--raw", get_text(files, 0, "raw"));
    add_word(self, "--stream", get_text(files, 0, "stream"));
    add_word(self, "--probe", get_file(files, 0, "probe"));
    add_word(self, "--unit", get_text(files, 0, "unit"));
    add_word(self, "--kind", get_text(files, 0, "kind"));
    add_word(self, "--bad", get_text(files, 0, "bad"));
    add_channels(self, json_object_get(origin, "channels"));
}

/* Appends the `plait run` command that reproduces the output, with notes on any input or array that
 * a command cannot name. */
static void add_command(plait_text *page, const plait_report_data *data) {
    const plait_plan *plan = data->plan;
    const json_t *origin = plait_recording_origin(plan->input);
    origin = can_be_named(origin) ? origin : NULL;
    command self = {.page = page};
    plait_text_append(page, "<pre>plait run");
    add_word(&self, NULL, origin ? get_file(json_object_get(origin, "files"), 0, "path") : "IN");
    add_word(&self, NULL, data->path ? plait_path_last_name(data->path) : "output.bin");
    for (int i = 0; i < plan->pipeline->count; i++) {
        self.lacks_array |=
            !spell_stage(&self.word, &plan->pipeline->entries[i], false, MOST_NUMBERS);
        end_word(&self);
    }
    add_input_options(&self, origin);
    if (data->range.start > 0)
        plait_html_text(page, " --start %" PRId64, data->range.start);
    if (data->range.stop < data->input->frames)
        plait_html_text(page, " --stop %" PRId64, data->range.stop);
    if (plan->options.dtype)
        add_word(&self, "--dtype", plait_dtype_name(plan->options.dtype));
    plait_text_format(page, "%s</pre>\n", plan->options.fast ? " --fast" : "");
    if (!origin)
        plait_html_element(page, "p class='note'",
                           "A program made the input, so save it to a file, IN, first.");
    if (self.lacks_array)
        plait_html_element(page, "p class='note'",
                           "An array was given that does not fit a command, so save it as the .npy "
                           "file that is named here.");
}

void plait_section_pipeline(plait_text *page, const plait_report_data *data) {
    const plait_plan *plan = data->plan;
    plait_html_element(page, "h2", "Pipeline");
    if (plan->chain.count > 0)
        plait_text_append(
            page, "<table class='stages'>\n"
                  "<tr><th>Stage, with its defaults</th><th>Does</th><th>Leaves</th></tr>\n");
    for (int i = 0; i < plan->chain.count; i++) {
        const plait_description *left = plait_chain_signal(&plan->chain, i + 1)->description;
        plait_text_append(page, "<tr><td>");
        show_stage(page, "code", &plan->pipeline->entries[i], true);
        plait_text_append(page, "</td>");
        plait_html_element(page, "td", "%s", plan->pipeline->entries[i].row->stage.help);
        plait_html_element(page, "td", "%d channel%s at %s Hz", left->channels,
                           plait_display_plural(left->channels),
                           plait_display_number(plait_fraction_to_double(left->rate), 6).text);
        plait_text_append(page, i + 1 < plan->chain.count ? "</tr>\n" : "</tr>\n</table>\n");
    }
    plait_html_element(
        page, "p",
        "%s %s as %s%s:", data->path ? "This command writes the same" : "This command writes the",
        plan->chain.count > 0 ? "result," : "samples,", plait_dtype_name(plan->output->dtype),
        plan->chain.count > 0 && !plan->options.fast ? ", on any device" : "");
    add_command(page, data);
}
