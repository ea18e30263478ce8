/* All of libplait-signal, and the runtime beneath it. */
#ifndef PLAIT_SIGNAL_H
#define PLAIT_SIGNAL_H

#include <plait/plait.h>

#include <plait/align.h>
#include <plait/assembly.h>
#include <plait/average.h>
#include <plait/batch.h>
#include <plait/block.h>
#include <plait/catalog.h>
#include <plait/cursor.h>
#include <plait/description.h>
#include <plait/detect.h>
#include <plait/eigen.h>
#include <plait/events.h>
#include <plait/fft.h>
#include <plait/file.h>
#include <plait/fir.h>
#include <plait/iir.h>
#include <plait/join.h>
#include <plait/live.h>
#include <plait/mask.h>
#include <plait/measure.h>
#include <plait/observer.h>
#include <plait/pipeline.h>
#include <plait/plan.h>
#include <plait/quality.h>
#include <plait/reader.h>
#include <plait/record.h>
#include <plait/recording.h>
#include <plait/replay.h>
#include <plait/report.h>
#include <plait/resident.h>
#include <plait/response.h>
#include <plait/series.h>
#include <plait/spec.h>
#include <plait/spectrum.h>
#include <plait/stage.h>
#include <plait/synth.h>
#include <plait/time.h>
#include <plait/viewer.h>

#endif
