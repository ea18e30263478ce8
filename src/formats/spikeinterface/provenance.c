/* Recovering the true ADC shifts of a folder. SpikeInterface keeps inter_sample_shift unchanged,
 * even after a step that corrects the shifts or changes the rate. Such steps show only in the
 * provenance, the tree of steps that made the folder. */
#include "base/file.h"
#include "base/path.h"
#include "formats/array/storage.h"
#include "formats/array/timing.h"
#include "formats/spikeinterface/facts.h"
#include "formats/zarr/array.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <string.h>

#define SHIFTING_STEP "PhaseShiftRecording"

enum {
    MOST_FOLDERS = 16 /* whose provenance is read; a loop of them ends here */
};

/* What is known so far, going back from the folder to its source. */
typedef struct history {
    bool shifted, rate_changed;
    bool source_has_rate; /* the first step states it */
    double hertz;         /* before the steps that were seen; 0 if unknown */
    int folders;
} history;

static plait_status trace_folder(const char *folder, history *past);

/* Follows the provenance into an earlier saved folder. It ends there if that is gone or damaged. */
static plait_status follow(const char *folder, const char *name, history *past) {
    plait_text path = {0};
    if (*name != '/')
        plait_text_format(&path, "%s/", folder);
    plait_text_append(&path, name);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK && ++past->folders < MOST_FOLDERS)
        status = trace_folder(path.data, past);
    if (status != PLAIT_ERROR_MEMORY && !plait_metadata_is_unreadable(status, path.data))
        status = PLAIT_OK;
    plait_text_release(&path);
    return status;
}

static bool is_step(const json_t *node, const char *name) {
    const char *dot = strrchr(plait_metadata_string(node, "class"), '.');
    return dot && strcmp(dot + 1, name) == 0;
}

/* Walks the provenance from the last step towards its sources, and into earlier saved folders,
 * noting steps that corrected the shifts or changed the rate. Decimation is undone in
 * `past->hertz`; resampling makes it 0 (unknown) until a source states a rate. */
static plait_status trace(const char *folder, const json_t *node, history *past) {
    for (size_t i = 0; i < json_array_size(node); i++)
        PLAIT_TRY(trace(folder, json_array_get(node, i), past));
    json_t *arguments = json_object_get(node, "kwargs");
    const json_t *rate = json_object_get(arguments, "sampling_frequency");
    if (is_step(node, "BinaryFolderRecording") || is_step(node, "ZarrRecordingExtractor"))
        return follow(folder, plait_metadata_string(arguments, "folder_path"), past);
    past->shifted |= is_step(node, SHIFTING_STEP);
    if (is_step(node, "DecimateRecording") || is_step(node, "ResampleRecording")) {
        past->rate_changed = true;
        past->hertz *= json_number_value(json_object_get(arguments, "decimation_factor"));
    } else if (json_is_number(rate)) {
        past->source_has_rate = true;
        past->hertz = json_number_value(rate);
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(arguments, key, value) {
        PLAIT_TRY(trace(folder, value, past));
    }
    return PLAIT_OK;
}

/* Searches a pickled provenance for the shifting step's name. A pickle is unsafe to load. */
static plait_status search_pickle(const char *folder, history *past) {
    plait_text path = {0}, contents = {0};
    plait_text_format(&path, "%s/provenance.pkl", folder);
    plait_status status = plait_text_status(&path);
    plait_path_facts facts = {0};
    if (status == PLAIT_OK)
        status = plait_path_examine(path.data, &facts);
    if (facts.kind == PLAIT_PATH_FILE && facts.bytes <= PLAIT_METADATA_BYTES)
        status = plait_file_load(path.data, PLAIT_METADATA_BYTES, &contents);
    for (size_t at = 0; at < contents.length; at += strlen(contents.data + at) + 1)
        past->shifted |= strstr(contents.data + at, SHIFTING_STEP) != NULL;
    plait_text_release(&contents);
    plait_text_release(&path);
    return status;
}

/* The caller releases both, even after a failure. `*settings` has the folder's rate. */
static plait_status load_provenance(const char *folder, json_t **settings, json_t **provenance) {
    plait_zarr_node node = PLAIT_ZARR_NOTHING;
    PLAIT_TRY(plait_zarr_inspect(folder, &node, settings));
    if (node != PLAIT_ZARR_NOTHING) {
        *provenance = json_incref(json_object_get(*settings, "provenance"));
        return PLAIT_OK;
    }
    json_t *recipe = NULL;
    PLAIT_TRY(plait_folder_load_json(folder, (const char *const[]){"binary.json", NULL}, &recipe));
    *settings = json_incref(json_object_get(recipe, "kwargs"));
    json_decref(recipe);
    return plait_folder_load_json(folder, (const char *const[]){"provenance.json", NULL},
                                  provenance);
}

static plait_status trace_folder(const char *folder, history *past) {
    json_t *settings = NULL, *provenance = NULL;
    plait_status status = load_provenance(folder, &settings, &provenance);
    const json_t *rate = json_object_get(settings, "sampling_frequency");
    if (json_is_number(rate))
        past->hertz = json_number_value(rate);
    if (status == PLAIT_OK)
        status = provenance ? trace(folder, provenance, past) : search_pickle(folder, past);
    json_decref(provenance);
    json_decref(settings);
    return status;
}

/* Converts the shifts to the current rate. Returns false if their original rate is unknown. */
static bool rescale(const plait_si_facts *facts, history past, plait_description *description) {
    /* Plait annotates the rate to which its shifts refer, and annotations survive later steps. */
    plait_fraction exact;
    const char *text = plait_metadata_string(facts->annotations, PLAIT_SI_EXACT_RATE);
    bool annotated = plait_fraction_parse(text, &exact) == PLAIT_OK && exact.numerator > 0;
    double stated = annotated           ? plait_fraction_to_double(exact)
                    : past.rate_changed ? past.hertz
                                        : 0;
    if (stated > 0) {
        plait_shifts_multiply(description, plait_fraction_to_double(description->rate) / stated);
        return true;
    }
    plait_adc_cycle cycle = plait_shifts_find_cycle(description);
    /* Other recorders may also have 12 or 16 ADC cycles, but only Neuropixels has 13. */
    if (!past.source_has_rate || cycle == PLAIT_CYCLE_NP1_AP)
        plait_shifts_lower(description, cycle);
    return !past.rate_changed || cycle != PLAIT_CYCLE_OTHER;
}

plait_status plait_si_correct_shifts(const plait_si_facts *facts, const char *folder,
                                     plait_observer observer, plait_description *description) {
    history past = {0};
    bool any = plait_shifts_exist(description);
    plait_status status = trace_folder(folder, &past);
    if (status != PLAIT_OK && (any || plait_metadata_is_unreadable(status, folder)))
        return status;
    description->may_be_shifted |= past.shifted;
    if (!any || (!past.shifted && rescale(facts, past, description)))
        return PLAIT_OK;
    if (!past.shifted)
        plait_observer_warn(observer,
                            "the shifts of '%s' are left out: they are in samples of a rate that "
                            "it had before resampling, and does not state",
                            folder);
    for (int i = 0; i < description->channels; i++)
        description->columns[i].channel.shift = 0;
    return PLAIT_OK;
}
