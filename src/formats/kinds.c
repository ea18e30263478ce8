#include "formats/kinds.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/metadata.h"
#include "recording/description.h"
#include "recording/mask.h"
#include "recording/words.h"

#include <string.h>

/* Names are matched word by word, in any letter case. In the lists below, blanks separate the
 * patterns, and a '*' stands for any more letters at that end of a word. */

static const char body_leads[] = "*ecg* *ekg* *eog* *emg* *exg*";

static const char triggers[] = "*trigger* trig trigs trigg dtrig trg sti stim stimulus status "
                               "marker* mark mkr mrk event* evt dig digital din ttl sync";

static const char other_leads[] =
    "heart* cardi* mcg pulse plet pleth* ppg bvp spo2 sao2 osat etco2 "
    "eye* leye reye ocular heo heol heor veo veou veol erg ergo "
    "muscle* chin* lchin rchin submental* mentalis masseter* tibial* leg legs lleg rleg legl legr "
    "resp* breath* thor* chest abd* effort *flow nasal cannula therm* snor* "
    "gsr eda temperature accel* accx accy accz gyro* light sound photic photo* aux misc";

/* These also name depth electrodes, such as LOC1 in the left occipital lobe. So they count only as
 * the first word of a name that has no contact's number. */
static const char unnumbered_leads[] = "loc roc luc ruc llc rlc lat rat tib temp hr";

/* Prefixes that give a channel's type, as in "EEG Fp1". */
static const char types[] = "eeg seeg ieeg ecog";

static bool is_lower(char character) {
    return character >= 'a' && character <= 'z';
}

static bool is_letter(char character) {
    return is_lower((char)plait_to_lower(character));
}

/* A word ends where letters do, and before the capital in "LeftLeg". */
static bool is_word_boundary(const char *name, const char *at) {
    return at == name || !is_letter(at[-1]) || !is_letter(*at) ||
           (is_lower(at[-1]) && !is_lower(*at));
}

/* The length of a match of the pattern that starts at `at`, or 0. */
static size_t match_pattern(const char *name, const char *at, const char *pattern) {
    if (*pattern == '*')
        pattern++;
    else if (!is_word_boundary(name, at))
        return 0;
    size_t length = strcspn(pattern, " *");
    for (size_t i = 0; i < length; i++)
        if (plait_to_lower(at[i]) != pattern[i])
            return 0;
    return pattern[length] == '*' || is_word_boundary(name, at + length) ? length : 0;
}

/* Like match_pattern, for the first pattern of a list that matches. */
static size_t match(const char *name, const char *at, const char *patterns) {
    size_t length = 0;
    for (; *patterns && length == 0; patterns += strspn(patterns, " ")) {
        length = match_pattern(name, at, patterns);
        patterns += strcspn(patterns, " ");
    }
    return length;
}

static bool has_word(const char *name, const char *patterns) {
    for (const char *at = name; *at; at++)
        if (match(name, at, patterns))
            return true;
    return false;
}

/* Skips a type prefix such as "EEG ", or the "POL " that Nihon Kohden gives to non-scalp
 * channels. */
static const char *skip_type(const char *name) {
    size_t length = match(name, name, types) + match(name, name, "pol");
    return name + length + strspn(name + length, " _-:");
}

/* Whether the channel's own name has a number. One in its reference ("LOC-A2") does not count. */
static bool has_contact_number(const char *name) {
    size_t length = strcspn(name, "-:/0123456789");
    return name[length] && (plait_is_digit(name[length]) || plait_is_digit(name[length + 1]));
}

static bool starts_with_numbered(const char *name, const char *patterns) {
    size_t length = match(name, name, patterns);
    return length > 0 && plait_is_digit(name[length]);
}

static bool is_other_lead(const char *name) {
    const char *own = skip_type(name);
    /* Sleep studies name the eye channels E1 and E2, and reference them to a mastoid (M1, M2). */
    return has_word(name, other_leads) || starts_with_numbered(own, "dc") ||
           (match(own, own, unnumbered_leads) && !has_contact_number(own)) ||
           match(own, own, "e1-m1 e1-m2 e2-m1 e2-m2 e1:m1 e1:m2 e2:m1 e2:m2");
}

plait_channel_kind plait_channel_kind_from_name(const char *name) {
    if (!name)
        return PLAIT_CHANNEL_SIGNAL;
    if (has_word(name, body_leads))
        return PLAIT_CHANNEL_AUX;
    if (has_word(name, triggers))
        return PLAIT_CHANNEL_DIGITAL;
    return is_other_lead(name) ? PLAIT_CHANNEL_AUX : PLAIT_CHANNEL_SIGNAL;
}

plait_channel_kind plait_analogue_kind_from_name(const char *name) {
    plait_channel_kind kind = plait_channel_kind_from_name(name);
    return kind == PLAIT_CHANNEL_DIGITAL ? PLAIT_CHANNEL_AUX : kind;
}

bool plait_name_is_eeg(const char *name) {
    return has_word(name, types) || starts_with_numbered(name, "fp af f ft fc t c tp cp p po o") ||
           match(name, name, "fpz afz fz fcz cz cpz pz poz oz iz");
}

typedef plait_status change(plait_channel *channel, const char *value);

static bool is_voltage(const char *unit) {
    return plait_metadata_to_microvolts(&(plait_channel){.unit = unit});
}

/* Sets the unit. A channel that was aux only because its unit was no voltage becomes a signal. */
static plait_status change_unit(plait_channel *channel, const char *unit) {
    if (channel->kind == PLAIT_CHANNEL_AUX && is_voltage(unit) && !is_voltage(channel->unit) &&
        plait_channel_kind_from_name(channel->name) == PLAIT_CHANNEL_SIGNAL)
        channel->kind = PLAIT_CHANNEL_SIGNAL;
    channel->unit = unit;
    return PLAIT_OK;
}

static plait_status change_kind(plait_channel *channel, const char *word) {
    for (channel->kind = 0; plait_channel_kind_name(channel->kind); channel->kind++)
        if (strcmp(word, plait_channel_kind_name(channel->kind)) == 0)
            return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a channel is signal, aux or digital, not '%s'", word);
}

static plait_status change_to_bad(plait_channel *channel, const char *value) {
    (void)value;
    channel->used = false;
    return PLAIT_OK;
}

static plait_status change_channels(plait_description *description, const char *list, change *apply,
                                    const char *value) {
    int *indices = NULL, count = 0;
    plait_status status = plait_channel_list_parse(list, description, &indices, &count);
    for (int i = 0; status == PLAIT_OK && i < count; i++) {
        plait_channel channel = *plait_description_channel(description, indices[i]);
        status = apply(&channel, value);
        if (status == PLAIT_OK)
            status = plait_description_set_channel(description, indices[i], &channel);
    }
    plait_free(indices);
    return status;
}

/* Applies `text`, which is "VALUE=LIST" or several of those separated by semicolons. It is
 * modified. */
static plait_status change_groups(plait_description *description, char *text, change *apply,
                                  const char *example) {
    for (char *rest = text; rest;) {
        char *list = rest, *end = rest + plait_span_unquoted(rest, ";");
        rest = *end ? end + 1 : NULL;
        *end = '\0';
        const char *value = plait_cut_word(&list, "=");
        if (!list)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' names no channel: write it as %s", value,
                              example);
        PLAIT_TRY(change_channels(description, list, apply, value));
    }
    return PLAIT_OK;
}

static plait_status name_option(plait_status status, const char *option) {
    return status == PLAIT_ERROR_ARGUMENT
               ? PLAIT_FAIL(status, "option `%s`: %s", option, plait_last_error())
               : status;
}

static plait_status apply_option(plait_description *description, const char *text, change *apply,
                                 const char *example) {
    if (!text)
        return PLAIT_OK;
    char *copy = plait_copy_string(text);
    plait_status status =
        copy ? change_groups(description, copy, apply, example) : PLAIT_ERROR_MEMORY;
    plait_free(copy);
    return status;
}

bool plait_kinds_are_given(const plait_open_options *options) {
    return options->unit || options->kind || options->bad;
}

plait_status plait_kinds_override(plait_description *description,
                                  const plait_open_options *options) {
    PLAIT_TRY(
        name_option(apply_option(description, options->unit, change_unit, "uV=0-31"), "unit"));
    PLAIT_TRY(
        name_option(apply_option(description, options->kind, change_kind, "aux=32,ECG"), "kind"));
    return options->bad
               ? name_option(change_channels(description, options->bad, change_to_bad, NULL), "bad")
               : PLAIT_OK;
}

plait_status plait_kinds_normalise(plait_description *description,
                                   const plait_description *before) {
    for (int i = 0; i < description->channels; i++) {
        plait_channel channel = *plait_description_channel(description, i);
        const plait_channel *old = plait_description_channel(before, i);
        if (channel.kind == old->kind && strcmp(channel.unit, old->unit) == 0)
            continue;
        if (channel.kind == PLAIT_CHANNEL_SIGNAL)
            plait_metadata_to_microvolts(&channel);
        if (channel.kind == PLAIT_CHANNEL_DIGITAL) {
            channel.gain = 1;
            channel.offset = channel.full_scale[0] = channel.full_scale[1] = 0;
            channel.unit = "";
        }
        PLAIT_TRY(plait_description_set_channel(description, i, &channel));
    }
    return PLAIT_OK;
}
