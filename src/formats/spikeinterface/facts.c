#include "formats/spikeinterface/facts.h"

const char *const plait_si_property_names[PLAIT_SI_PROPERTIES] = {
    [PLAIT_SI_GAIN] = "properties/gain_to_uV",
    [PLAIT_SI_OFFSET] = "properties/offset_to_uV",
    [PLAIT_SI_PHYSICAL_GAIN] = "properties/gain_to_physical_unit",
    [PLAIT_SI_PHYSICAL_OFFSET] = "properties/offset_to_physical_unit",
    [PLAIT_SI_PHYSICAL_UNIT] = "properties/physical_unit",
    [PLAIT_SI_SHIFT] = "properties/inter_sample_shift",
    [PLAIT_SI_LOCATION] = "properties/location",
    [PLAIT_SI_GROUP] = "properties/group",
    [PLAIT_SI_NAME] = "properties/plait_name",
    [PLAIT_SI_LABEL] = "properties/channel_name",
    [PLAIT_SI_KIND] = "properties/plait_kind",
    [PLAIT_SI_USED] = "properties/plait_used",
};

void plait_si_facts_release(plait_si_facts *facts) {
    json_decref(facts->rate);
    json_decref(facts->channel_ids);
    json_decref(facts->t_starts);
    json_decref(facts->annotations);
    json_decref(facts->probes);
    for (int i = 0; i < PLAIT_SI_PROPERTIES; i++)
        json_decref(facts->properties[i]);
}

double plait_si_microvolts(const char *unit) {
    plait_channel one = {.gain = 1, .unit = unit};
    plait_metadata_to_microvolts(&one);
    return one.gain;
}
