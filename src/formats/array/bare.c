#include "formats/array/bare.h"

#include "base/error.h"
#include "formats/metadata.h"
#include "formats/raw_spec.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>

enum {
    MOST_LIKELY_CHANNELS =
        2048 /* with more, and fewer frames than that, it is probably transposed */
};

static plait_status check_contents(const plait_bare_array *array, int64_t frames,
                                   int64_t channels) {
    if (array->element.kind != PLAIT_ELEMENT_NUMBER)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its elements are not numbers");
    if (frames == 0 || channels == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no samples");
    if (plait_metadata_check_channels(channels) != PLAIT_OK)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "%s: option `raw` order=planar says that each row is a channel, and "
                          "order=interleaved each column",
                          plait_last_error());
    return PLAIT_OK;
}

static plait_status check_spec(const plait_bare_array *array, const plait_raw_spec *spec,
                               int64_t channels) {
    if (spec->rate.numerator == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' does not say its sample rate: give it with option `raw` rate=HZ",
                          array->path);
    if ((spec->channels && spec->channels != channels) ||
        (spec->dtype && spec->dtype != array->element.dtype) || spec->header_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' says that it has %" PRId64
                          " channels of %s: leave channels, dtype and header out of option `raw`",
                          array->path, channels, plait_dtype_name(array->element.dtype));
    return PLAIT_OK;
}

plait_status plait_bare_describe(const plait_bare_array *array, const plait_open_options *options,
                                 plait_description **description, bool *transposed) {
    plait_raw_spec spec;
    PLAIT_TRY(plait_raw_spec_parse_some(options->raw ? options->raw : "", &spec));
    *transposed = array->dimensions == 2 && spec.layout == PLAIT_CHANNEL_MAJOR;
    int64_t frames = array->shape[*transposed], channels = array->shape[!*transposed];
    if (spec.rate.numerator == 0)
        spec.rate = array->rate;
    PLAIT_TRY(plait_metadata_blame(check_contents(array, frames, channels), array->path));
    PLAIT_TRY(check_spec(array, &spec, channels));
    bool doubtful = channels > frames && !spec.layout_given;
    if (doubtful && channels > MOST_LIKELY_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' has %" PRId64 " rows of %" PRId64
                          " values: give order=planar if each row is a channel, or "
                          "order=interleaved if each column is",
                          array->path, frames, channels);
    if (doubtful)
        plait_observer_warn(options->observer,
                            "'%s' is read as %" PRId64 " frames of %" PRId64
                            " channels: if each row is a channel, add order=planar to option `raw`",
                            array->path, frames, channels);
    spec.channels = (int)channels;
    spec.dtype = array->element.dtype;
    PLAIT_TRY(
        plait_metadata_blame(plait_raw_spec_describe(&spec, frames, description), array->path));
    return plait_description_set_source(*description, array->format, NULL);
}
