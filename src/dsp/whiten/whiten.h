/* Whitening: each frame's spatial columns, as a row, times a matrix.
 *
 * Unless it is given, the matrix is the ZCA transform of the covariance X'X / n. The means are
 * removed only if fitting finds an offset. The X'X of each 512 frames observed is one float32
 * matrix product, and those are added in double precision.
 *
 * Local whitening solves that problem for each column's neighbourhood, and keeps the column's own
 * weights. It is run as a sparse product. */
#ifndef PLAIT_DSP_WHITEN_WHITEN_H
#define PLAIT_DSP_WHITEN_WHITEN_H

#include "dsp/stage.h"

extern const plait_stage_row plait_whiten_stage;

#endif
