#include <plait/response.h>

#include "base/elementary.h"
#include "base/error.h"
#include "dsp/iir/design.h"
#include "dsp/iir/phasor.h"

#include <math.h>

/* A filter's response where one sample's delay is that factor. */
typedef plait_phasor responder(const double *values, int64_t count, plait_phasor delay);

static plait_phasor respond_to_taps(const double *taps, int64_t count, plait_phasor delay) {
    plait_phasor sum = {0};
    for (int64_t i = count - 1; i >= 0; i--)
        sum = plait_phasor_scale(plait_phasor_multiply(sum, delay), 1, taps[i]);
    return sum;
}

static plait_phasor respond_to_sections(const double *row, int64_t count, plait_phasor delay) {
    plait_phasor product = {1, 0};
    for (; count > 0; count--, row += PLAIT_SECTION_VALUES)
        product =
            plait_phasor_divide(plait_phasor_multiply(product, respond_to_taps(row, 3, delay)),
                                respond_to_taps(row + 3, 3, delay));
    return product;
}

static plait_status respond(responder *filter, const double *values, int64_t value_count,
                            double rate, const double *frequencies, int64_t count,
                            double *response) {
    if (!values || value_count < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the filter is empty");
    if (count < 0 || (count > 0 && (!frequencies || !response)))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the frequencies or the response are missing");
    for (int64_t i = 0; i < count; i++) {
        double angle = 2 * frequencies[i] / rate;
        if (!(rate > 0) || !isfinite(angle))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "the rate must be above 0, and each frequency finite");
        plait_phasor value =
            filter(values, value_count, (plait_phasor){plait_cos_pi(angle), -plait_sin_pi(angle)});
        response[2 * i] = value.real;
        response[2 * i + 1] = value.imaginary;
    }
    return PLAIT_OK;
}

plait_status plait_response_of_sections(const double *sections, int section_count, double rate,
                                        const double *frequencies, int64_t count,
                                        double *response) {
    return respond(respond_to_sections, sections, section_count, rate, frequencies, count,
                   response);
}

plait_status plait_response_of_taps(const double *taps, int64_t tap_count, double rate,
                                    const double *frequencies, int64_t count, double *response) {
    return respond(respond_to_taps, taps, tap_count, rate, frequencies, count, response);
}
