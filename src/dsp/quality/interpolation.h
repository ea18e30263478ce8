/* Interpolating bad channels from their neighbours, as SpikeInterface and ibl-neuropixel do.
 *
 * A usable channel, one labelled good or outside, at distance d has weight exp(-(d / sigma)^1.3).
 * Weights under 0.005 are dropped, both before and after they are scaled to a sum of 1. */
#ifndef PLAIT_DSP_QUALITY_INTERPOLATION_H
#define PLAIT_DSP_QUALITY_INTERPOLATION_H

#include "dsp/sparse/sparse.h"

/* The default sigma: the commonest step between rows, but at least half of the median distance
 * between nearest neighbours, which suits a layout that has no rows. */
plait_status plait_interpolation_choose_sigma(const plait_signal *signal, double *sigma);

/* Gives the product every term that it could need. */
plait_status plait_interpolation_set_terms(plait_sparse *product, double sigma, bool own_shank);

/* Sets the weights that replace each column that is labelled neither good nor outside, and keep the
 * others. The labels are those of the output's columns. Returns how many have no usable neighbour,
 * and so become zero. */
int plait_interpolation_weigh(plait_sparse *product, double sigma, const float *labels);

#endif
