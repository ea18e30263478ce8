#include "complete.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The word under the cursor, and its last part: the name or the value that is being typed. */
typedef struct typed {
    const char *word, *part;
} typed;

static void offer_part(typed so_far, const char *name, int length, const char *ending,
                       const char *meaning) {
    size_t known = strlen(so_far.part);
    if (known > (size_t)length || strncmp(name, so_far.part, known) != 0)
        return;
    printf("%s%.*s%s\t%.*s\n", so_far.word, length - (int)known, name + known, ending,
           (int)strcspn(meaning, ";\n"), meaning);
}

static void offer(typed so_far, const char *name, const char *meaning) {
    offer_part(so_far, name, (int)strlen(name), "", meaning);
}

static void offer_files(void) {
    puts("<files>");
}

static bool is_named(const char *name, const char *text, size_t length) {
    return strlen(name) == length && strncmp(name, text, length) == 0;
}

/* Listing the devices loads every driver, which is slow, so it is done only once a colon is
 * typed. */
static void offer_devices(typed so_far) {
    offer(so_far, "auto", "the best device");
    for (int target = 0; target < plait_target_count(); target++)
        offer(so_far, plait_target_name((plait_target)target), "");
    plait_device_list *list = NULL;
    if (!strchr(so_far.part, ':') || plait_device_list_create(&list) != PLAIT_OK)
        return;
    for (size_t i = 0; i < plait_device_list_count(list); i++) {
        const plait_device_info *device = plait_device_list_get(list, i);
        if (device->usable)
            offer(so_far, device->id, device->name);
    }
    plait_device_list_release(list);
}

/* Completes the keys of --raw, which are the words that '=' follows in its help text. */
static void offer_keys(typed so_far, const char *help) {
    const char *comma = strrchr(so_far.part, ',');
    so_far.part = comma ? comma + 1 : so_far.part;
    for (const char *word = help; *word; word += strspn(word, " ,\n")) {
        size_t length = strcspn(word, " ,\n=");
        if (word[length] == '=')
            offer_part(so_far, word, (int)length, "=", "");
        word += strcspn(word, " ,\n");
    }
}

/* Prints the completions of an option's value. A placeholder in lower case, such as
 * "blosc|wavpack", is itself the list of choices. */
static void offer_value(typed so_far, const option *of) {
    if (of->name == OPTION_DEVICE)
        offer_devices(so_far);
    else if (of->name == OPTION_RAW)
        offer_keys(so_far, of->help);
    else if (of->name == OPTION_PRESET)
        for (size_t i = 0; plait_preset_get(i); i++)
            offer(so_far, plait_preset_get(i)->name, plait_preset_get(i)->help);
    else if (of->name == OPTION_DTYPE)
        for (int dtype = PLAIT_INT8; dtype <= PLAIT_FLOAT64; dtype++)
            offer(so_far, plait_dtype_name((plait_dtype)dtype), "");
    else if (islower((unsigned char)*of->value))
        for (const char *choice = of->value; *choice; choice = choice_next(choice))
            offer_part(so_far, choice, choice_length(choice), "", "");
    else if (strcmp(of->value, "FILE") == 0 || strcmp(of->value, "IN") == 0)
        offer_files();
}

static void offer_options(const char *word, const option *accepted) {
    typed so_far = {word, word};
    const char *equals = strchr(word, '=');
    const option *named = option_find(accepted, word);
    if (equals && named && named->value)
        offer_value((typed){word, equals + 1}, named);
    for (; accepted->help; accepted++)
        offer(so_far, option_word(accepted->name), accepted->help);
    offer(so_far, "--help", "print the help, with examples");
}

static void offer_setting(typed so_far, const plait_stage_parameter *parameter) {
    for (const char *const *choice = parameter->choices; choice && *choice; choice++)
        offer(so_far, *choice, "");
}

/* The part follows the stage's colon, or one of its commas. */
static void offer_parameters(typed so_far, const plait_stage *stage) {
    const char *equals = strchr(so_far.part, '=');
    const plait_stage_parameter *each = NULL;
    for (size_t i = 0; (each = plait_stage_get_parameter(stage, i)); i++) {
        bool named = equals && is_named(each->name, so_far.part, (size_t)(equals - so_far.part));
        if (named && each->type == PLAIT_TAKES_ARRAY)
            offer_files();
        else if (named)
            offer_setting((typed){so_far.word, equals + 1}, each);
        else if (i == 0 && each->required && each->choices && so_far.part[-1] == ':')
            offer_setting(so_far, each);
        else
            offer_part(so_far, each->name, (int)strlen(each->name), "=", each->help);
    }
}

static void offer_stages(const char *word) {
    size_t length = strcspn(word, ":,");
    const char *comma = strrchr(word, ',');
    const plait_stage *stage = NULL;
    for (size_t i = 0; (stage = plait_stage_get(i)); i++) {
        const plait_stage_parameter *first = plait_stage_get_parameter(stage, 0);
        if (!word[length])
            offer_part((typed){word, word}, stage->name, (int)strlen(stage->name),
                       first && first->required ? ":" : "", stage->help);
        else if (is_named(stage->name, word, length))
            offer_parameters((typed){word, (comma ? comma : word + length) + 1}, stage);
    }
}

/* In a usage such as "IN OUT [STAGE...]", each operand before the stages is a path. */
static void offer_operand(const char *word, const command *of, int index) {
    const char *stages = strstr(of->operands, "STAGE");
    int paths = stages ? 0 : of->most_operands;
    for (const char *at = of->operands; stages && at < stages; at++)
        paths += *at == ' ';
    if (index < paths)
        offer_files();
    else if (stages)
        offer_stages(word);
    else
        offer_options(word, of->options);
}

/* Completes the last of a command's words. The earlier ones are scanned to tell whether it is an
 * option's value, an option or an operand, and if an operand, which. */
static void offer_argument(const command *of, char **words, int count) {
    const option *waiting = NULL; /* for its value */
    bool only_operands = false;
    int operands = 0;
    for (int i = 0; i < count - 1; i++) {
        const option *named = waiting || only_operands ? NULL : option_find(of->options, words[i]);
        if (!only_operands && strcmp(words[i], "--") == 0)
            only_operands = true;
        else if (!waiting && !named)
            operands++;
        waiting = named && named->value && !strchr(words[i], '=') ? named : NULL;
    }
    const char *word = words[count - 1];
    if (waiting)
        offer_value((typed){word, word}, waiting);
    else if (*word == '-' && !only_operands)
        offer_options(word, of->options);
    else
        offer_operand(word, of, operands);
}

void complete(const command *const *commands, char **words, int count) {
    if (count == 0)
        return;
    typed last = {words[count - 1], words[count - 1]};
    bool naming = count == 1 || (count == 2 && strcmp(words[0], "help") == 0);
    for (; *commands; commands++)
        if (naming)
            offer(last, (*commands)->name, (*commands)->help);
        else if (strcmp(words[0], (*commands)->name) == 0)
            offer_argument(*commands, words + 1, count - 1);
    if (count == 1 && *last.word == '-') {
        offer(last, "--help", "");
        offer(last, "--version", "");
        offer(last, "--man", "");
    }
}
