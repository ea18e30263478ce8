/* All of libplait, the compute runtime. */
#ifndef PLAIT_PLAIT_H
#define PLAIT_PLAIT_H

#include <plait/buffer.h>
#include <plait/device.h>
#include <plait/dtype.h>
#include <plait/kernel.h>
#include <plait/matmul.h>
#include <plait/pin.h>
#include <plait/status.h>
#include <plait/stream.h>
#include <plait/tuner.h>
#include <plait/version.h>

#endif
