/* The frequency response of one pass of a filter, in double precision.
 *
 * `frequencies` are in Hz, like `rate`. For each of them, `response` gets a real and an imaginary
 * part. A zero-phase recursive stage makes two passes: its response is this magnitude squared. */
#ifndef PLAIT_RESPONSE_H
#define PLAIT_RESPONSE_H

#include <plait/status.h>

/* SciPy's freqz_sos, of sections of six values each, as plait/iir.h describes them. */
PLAIT_API plait_status plait_response_of_sections(const double *sections, int section_count,
                                                  double rate, const double *frequencies,
                                                  int64_t count, double *response);

/* SciPy's freqz. The first tap has no delay. */
PLAIT_API plait_status plait_response_of_taps(const double *taps, int64_t tap_count, double rate,
                                              const double *frequencies, int64_t count,
                                              double *response);

#endif
