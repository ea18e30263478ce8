#include "formats/array/flat.h"

#include "base/error.h"
#include "formats/raw.h"
#include "recording/recording.h"

static plait_status read_swapped(void *stored, plait_range range, void *frames) {
    PLAIT_TRY(plait_recording_read(stored, range, frames));
    const plait_description *description = plait_recording_describe(stored);
    plait_element element = plait_element_number(description->dtype);
    element.big_endian = true;
    plait_element_make_native(element, frames,
                              (size_t)((range.stop - range.start) * description->channels));
    return PLAIT_OK;
}

static void close_swapped(void *stored) {
    plait_recording_release(stored);
}

plait_status plait_flat_open(plait_flat_file file, const plait_description *description,
                             plait_recording **recording) {
    PLAIT_TRY(
        plait_raw_open_samples(file.path, description, file.header_bytes, file.layout, recording));
    if (!file.element.big_endian)
        return PLAIT_OK;
    return plait_recording_create(description,
                                  PLAIT_READER(.read = read_swapped, .close = close_swapped,
                                               .context = *recording, .concurrent = true),
                                  recording);
}
