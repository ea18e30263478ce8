/* Designs from a user's values, which are checked here. */
#ifndef PLAIT_DSP_IIR_REQUEST_H
#define PLAIT_DSP_IIR_REQUEST_H

#include "dsp/iir/design.h"

/* SciPy's name for each plait_iir_family, and then NULL. */
extern const char *const plait_iir_family_names[];

/* These two take what plait/iir.h describes. */
plait_status plait_design_request(plait_iir_band band, double order, const double *corners,
                                  double rate, const plait_iir_options *options,
                                  plait_design *design);
plait_status plait_design_request_notch(double frequency, double quality, double rate,
                                        plait_design *design);

/* Sections in SciPy's layout. They are divided by their a0, and balanced. */
plait_status plait_design_request_sections(const double *rows, int64_t count, plait_design *design);

#endif
