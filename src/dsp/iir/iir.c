#include <plait/iir.h>

#include "base/error.h"
#include "base/float_mode.h"
#include "base/options.h"
#include "dsp/iir/request.h"

#include <string.h>

static void store_sections(const plait_design *design, double *sections) {
    for (int i = 0; i < design->count; i++, sections += PLAIT_SECTION_VALUES) {
        plait_biquad of = design->sections[i];
        const double row[PLAIT_SECTION_VALUES] = {of.b0, of.b1, of.b2, 1, of.a1, of.a2};
        memcpy(sections, row, sizeof row);
    }
}

plait_status plait_iir_design(plait_iir_band band, int order, const double *corners, double rate,
                              const plait_iir_options *options, double *sections, int *count) {
    if (!corners || !sections || !count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the corners, sections or count are missing");
    plait_iir_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    plait_design design = {0};
    plait_float_mode mode = plait_float_mode_set(plait_float_mode_strict());
    plait_status status = plait_design_request(band, order, corners, rate, &chosen, &design);
    plait_float_mode_set(mode);
    PLAIT_TRY(status);
    store_sections(&design, sections);
    *count = design.count;
    return PLAIT_OK;
}

plait_status plait_iir_design_notch(double frequency, double quality, double rate,
                                    double section[6]) {
    if (!section)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the section is missing");
    plait_design design = {0};
    plait_float_mode mode = plait_float_mode_set(plait_float_mode_strict());
    plait_status status = plait_design_request_notch(frequency, quality, rate, &design);
    plait_float_mode_set(mode);
    PLAIT_TRY(status);
    store_sections(&design, section);
    return PLAIT_OK;
}
