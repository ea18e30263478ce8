/* The annotations of EDF+ and BDF+. An annotation signal holds lists that each end with a NUL: a
 * signed onset in seconds, an optional duration, and any number of texts. */
#include "formats/edf/edf.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"

#include <math.h>
#include <string.h>

#define BEFORE_DURATION '\x15'
#define AFTER_TEXT "\x14"

typedef struct listing {
    const plait_edf *edf;
    plait_events *events;
    char *bytes;  /* of one signal in one record, and a NUL */
    double start; /* of the first record, from which times count; NaN until the first list */
} listing;

static bool parse_times(char *times, double *onset, double *duration) {
    char *mark = strchr(times, BEFORE_DURATION);
    if (mark)
        *mark++ = '\0';
    return (*times == '+' || *times == '-') && plait_parse_double(times + (*times == '+'), onset) &&
           (!mark || !*mark || plait_parse_double(mark, duration));
}

/* Adds one annotation list. Invalid ones are skipped: recorders leave stale bytes after the
 * last. */
static plait_status add_list(listing *self, char *list) {
    double onset = 0, duration = 0;
    if (!parse_times(strsep(&list, AFTER_TEXT), &onset, &duration) || !list)
        return PLAIT_OK;
    if (isnan(self->start))
        self->start = *list == *AFTER_TEXT || !*list ? onset : 0;
    plait_marker marker = {.seconds = onset - self->start,
                           .duration = fmax(duration, 0) *
                                       plait_fraction_to_double(plait_events_rate(self->events)),
                           .line = "annotations"};
    while ((marker.text = strsep(&list, AFTER_TEXT))) {
        if (!*marker.text || (self->edf->is_own && strcmp(marker.text, PLAIT_EDF_PADDING) == 0))
            continue;
        PLAIT_TRY(plait_events_locate(self->events, &marker));
        PLAIT_TRY(plait_events_add(self->events, &marker));
    }
    return PLAIT_OK;
}

static plait_status add_signal(listing *self, const plait_edf_signal *signal, int64_t record) {
    const plait_edf *edf = self->edf;
    size_t count = (size_t)signal->samples * plait_dtype_size(edf->dtype);
    PLAIT_TRY(plait_file_read(edf->file,
                              edf->header_bytes + record * edf->record_bytes + signal->offset,
                              self->bytes, count));
    self->bytes[count] = '\0';
    for (size_t at = 0, length = 0; at < count; at += length + 1) {
        length = strlen(self->bytes + at);
        if (length > 0)
            PLAIT_TRY(add_list(self, self->bytes + at));
    }
    return PLAIT_OK;
}

static plait_status add_records(listing *self) {
    const plait_edf *edf = self->edf;
    for (int64_t record = 0; record < edf->records; record++)
        for (int i = 0; i < edf->count; i++)
            if (edf->signals[i].annotations)
                PLAIT_TRY(add_signal(self, &edf->signals[i], record));
    return PLAIT_OK;
}

plait_status plait_edf_list_annotations(const plait_edf *edf, plait_events *events) {
    listing self = {.edf = edf, .events = events, .start = NAN};
    self.bytes = plait_allocate((size_t)edf->record_bytes + 1, 1);
    plait_status status = self.bytes ? add_records(&self) : PLAIT_ERROR_MEMORY;
    plait_free(self.bytes);
    return status;
}
