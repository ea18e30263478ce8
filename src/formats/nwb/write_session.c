/* The facts about a session and its subject. They may name people, so they go only into the file,
 * and no message quotes one. */
#include "formats/nwb/write.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/number.h"
#include "formats/spikeglx/meta.h"
#include "recording/description.h"
#include "recording/json.h"
#include "recording/observer.h"

#include <stdio.h>
#include <string.h>

#define NWB_VERSION "2.9.0"
#define START "session_start_time"
#define SUBJECT "subject"
#define UNKNOWN_TIME "1970-01-01T00:00:00+00:00"
#define UNKNOWN_ZONE "-00:00" /* NWB requires a zone, and this is RFC 3339's for none */

typedef enum shape {
    TEXT,
    TEXTS, /* a list of strings, or one */
    TIME
} shape;

typedef struct fact {
    const char *key;
    shape shape;
    const char *parent;  /* in the file; NULL if it is written elsewhere */
    const char *unknown; /* what stands for it if it is required and not given; or NULL */
} fact;

static const fact session_facts[] = {
    {"identifier", TEXT, NULL, NULL},
    {"session_description", TEXT, "/", "not given"},
    {START, TIME, "/", UNKNOWN_TIME},
    {"session_id", TEXT, "/general", NULL},
    {"experimenter", TEXTS, "/general", NULL},
    {"experiment_description", TEXT, "/general", NULL},
    {"institution", TEXT, "/general", NULL},
    {"lab", TEXT, "/general", NULL},
    {"keywords", TEXTS, "/general", NULL},
    {"notes", TEXT, "/general", NULL},
    {"protocol", TEXT, "/general", NULL},
    {"related_publications", TEXTS, "/general", NULL},
    {"device", TEXT, NULL, NULL},
    {"location", TEXT, NULL, NULL},
    {0},
};

/* U is NWB's word for an unknown sex, and "P0D/" is the range of ages from birth upwards. */
static const fact subject_facts[] = {
    {"subject_id", TEXT, "/general/subject", "unknown"},
    {"species", TEXT, "/general/subject", NULL},
    {"sex", TEXT, "/general/subject", "U"},
    {"age", TEXT, "/general/subject", "P0D/"},
    {"date_of_birth", TIME, "/general/subject", NULL},
    {"description", TEXT, "/general/subject", NULL},
    {"genotype", TEXT, "/general/subject", NULL},
    {"strain", TEXT, "/general/subject", NULL},
    {"weight", TEXT, "/general/subject", NULL},
    {0},
};

/* Reads two digits from `least` to `most`, after the character `before`. */
static bool take_pair(const char **text, char before, int least, int most) {
    const char *at = *text;
    if (at[0] != before || !plait_is_digit(at[1]) || !plait_is_digit(at[2]))
        return false;
    int number = (at[1] - '0') * 10 + at[2] - '0';
    *text += 3;
    return number >= least && number <= most;
}

/* Whether it is a date and a time in ISO 8601, with a zone and perhaps a fraction of a second. */
static bool is_time(const char *text) {
    if (strspn(text, "0123456789") != 4)
        return false;
    text += 4;
    if (!take_pair(&text, '-', 1, 12) || !take_pair(&text, '-', 1, 31) ||
        !take_pair(&text, 'T', 0, 23) || !take_pair(&text, ':', 0, 59) ||
        !take_pair(&text, ':', 0, 59))
        return false;
    if (*text == '.' && plait_is_digit(text[1]))
        text += 1 + strspn(text + 1, "0123456789");
    if (*text == '+' || *text == '-')
        return take_pair(&text, *text, 0, 23) && take_pair(&text, ':', 0, 59) && !*text;
    return strcmp(text, "Z") == 0;
}

static bool has_shape(const json_t *value, shape wanted) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_string(json_array_get(value, i)))
            return false;
    if (json_is_array(value))
        return wanted == TEXTS && json_array_size(value) > 0;
    return json_is_string(value) && (wanted != TIME || is_time(json_string_value(value)));
}

static plait_status refuse_key(const char *key, const fact *known) {
    plait_text keys = {0};
    for (const fact *each = known; each->key; each++)
        plait_text_format(&keys, " %s", each->key);
    plait_fail(PLAIT_ERROR_DATA, "'%.40s' is none of%s%s", key, plait_text_string(&keys),
               known == session_facts ? " " SUBJECT : "");
    plait_text_release(&keys);
    return PLAIT_ERROR_DATA;
}

/* Checks that each key of `object` is in the table `known`, and that its value has the right shape.
 * The session's nested subject is skipped here, because it has a table of its own. */
static plait_status check_facts(json_t *object, const fact *known) {
    static const char *const shapes[] = {[TEXT] = "a string",
                                         [TEXTS] = "a string, or a list of them",
                                         [TIME] = "a time such as 2024-05-31T14:30:00+02:00"};
    if (!json_is_object(object))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "%s must be a JSON object",
                          known == session_facts ? "it" : "its subject");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        if (known == session_facts && strcmp(key, SUBJECT) == 0)
            continue;
        const fact *each = known;
        while (each->key && strcmp(each->key, key) != 0)
            each++;
        if (!each->key)
            return refuse_key(key, known);
        if (!has_shape(value, each->shape))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "its %s must be %s", key, shapes[each->shape]);
    }
    return PLAIT_OK;
}

static plait_status load_facts(const char *path, json_t **facts) {
    PLAIT_TRY(plait_metadata_load_json(path, facts));
    plait_status status = check_facts(*facts, session_facts);
    json_t *subject = json_object_get(*facts, SUBJECT);
    if (status == PLAIT_OK && subject)
        status = check_facts(subject, subject_facts);
    return plait_metadata_wrap_error(status, path);
}

/* SpikeGLX notes the local time at which it began the file, and the sample that it had reached. */
static plait_status take_start(const plait_meta *meta, plait_observer observer,
                               plait_nwb_session *session) {
    static const char *const rate_keys[] = {"imSampRate", "niSampRate", "obSampRate"};
    const char *time = plait_meta_get(meta, "fileCreateTime");
    const char *first = plait_meta_get(meta, "firstSample");
    for (size_t i = 0; first && i < PLAIT_COUNT(rate_keys); i++) {
        const char *text = plait_meta_get(meta, rate_keys[i]);
        double rate = 0, sample = 0;
        if (text && plait_parse_double(text, &rate) && rate > 0 &&
            plait_parse_double(first, &sample))
            session->origin = sample / rate;
    }
    char zoned[64];
    snprintf(zoned, sizeof zoned, "%s" UNKNOWN_ZONE, time ? time : "");
    if (!is_time(zoned) || json_object_get(session->facts, START))
        return PLAIT_OK;
    plait_observer_warn(observer,
                        "SpikeGLX gives no time zone, so the NWB file starts at its local time, as "
                        "if that were UTC: option `metadata` gives the true start");
    session->facts = plait_json_set(session->facts, START, json_string(zoned));
    return session->facts ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
}

plait_status plait_nwb_load_session(const plait_output *output, plait_nwb_session *session) {
    if (output->options.metadata)
        PLAIT_TRY(load_facts(output->options.metadata, &session->facts));
    else if (!(session->facts = json_object()))
        return PLAIT_JSON_OUT_OF_MEMORY;
    if (output->description->header) {
        plait_meta meta = {0};
        plait_status status = plait_meta_parse(output->description->header, &meta);
        if (status == PLAIT_OK)
            status = take_start(&meta, output->options.observer, session);
        plait_meta_release(&meta);
        PLAIT_TRY(status);
    }
    bool has_start = json_object_get(session->facts, START) != NULL;
    bool has_subject = json_object_get(session->facts, SUBJECT) != NULL;
    if (!has_start || !has_subject)
        plait_observer_warn(
            output->options.observer, "the NWB file has %s%s%s: option `metadata` gives the facts",
            has_subject ? "" : "an unknown subject", has_start || has_subject ? "" : ", and ",
            has_start ? "" : "1970-01-01 for its unknown start");
    return PLAIT_OK;
}

json_t *plait_nwb_type(const char *space, const char *type) {
    return json_pack("{s:s, s:s}", "namespace", space, "neurodata_type", type);
}

static void add_facts(plait_builder *builder, const json_t *object, const fact *known) {
    for (const fact *each = known; each->key; each++) {
        json_t *given = json_object_get(object, each->key);
        bool is_implied = strcmp(each->key, "age") == 0 && json_object_get(object, "date_of_birth");
        if (!each->parent || (!given && (!each->unknown || is_implied)))
            continue;
        json_t *value = !given                                          ? json_string(each->unknown)
                        : each->shape == TEXTS && json_is_string(given) ? json_pack("[O]", given)
                                                                        : json_incref(given);
        plait_builder_add_dataset(builder, each->parent, each->key, value, json_object());
    }
}

/* The time of writing is left unknown, so that a run gives the same bytes again. */
void plait_nwb_add_session(plait_builder *builder, const plait_nwb_session *session,
                           const char *identifier) {
    static const char *const groups[] = {"/analysis", "/processing", "/stimulus",
                                         "/stimulus/presentation", "/stimulus/templates"};
    plait_builder_add_attributes(
        builder, "/",
        plait_json_set(plait_nwb_type("core", "NWBFile"), "nwb_version", json_string(NWB_VERSION)));
    for (size_t i = 0; i < PLAIT_COUNT(groups); i++)
        plait_builder_add_group(builder, groups[i], json_object());
    const char *start = plait_metadata_string(session->facts, START);
    const char *given = plait_metadata_string(session->facts, "identifier");
    plait_builder_add_dataset(builder, "/", "identifier", json_string(*given ? given : identifier),
                              json_object());
    plait_builder_add_dataset(builder, "/", "timestamps_reference_time",
                              json_string(*start ? start : UNKNOWN_TIME), json_object());
    plait_builder_add_dataset(builder, "/", "file_create_date", json_pack("[s]", UNKNOWN_TIME),
                              json_object());
    add_facts(builder, session->facts, session_facts);
    plait_builder_add_group(builder, "/general/subject", plait_nwb_type("core", "Subject"));
    add_facts(builder, json_object_get(session->facts, SUBJECT), subject_facts);
}
