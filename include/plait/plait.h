/* All of libplait, the compute runtime. */
#ifndef PLAIT_PLAIT_H
#define PLAIT_PLAIT_H

#include <plait/array.h>
#include <plait/buffer.h>
#include <plait/composite.h>
#include <plait/cuda.h>
#include <plait/device.h>
#include <plait/dlpack.h>
#include <plait/dtype.h>
#include <plait/execution_pool.h>
#include <plait/kernel.h>
#include <plait/lease.h>
#include <plait/matmul.h>
#include <plait/memory.h>
#include <plait/native.h>
#include <plait/operations.h>
#include <plait/pin.h>
#include <plait/scalar.h>
#include <plait/status.h>
#include <plait/stream.h>
#include <plait/stream_pool.h>
#include <plait/target.h>
#include <plait/tuner.h>
#include <plait/version.h>

#endif
