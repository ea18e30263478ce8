#include "formats/placement.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "recording/description.h"

#include <math.h>
#include <string.h>

plait_status plait_placement_create(const plait_description *description,
                                    plait_placement *placement) {
    double *starts = plait_allocate((size_t)description->segment_count, sizeof *starts);
    *placement = (plait_placement){.description = description,
                                   .rate = plait_fraction_to_double(description->rate),
                                   .starts = starts};
    if (!starts)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 1; i < description->segment_count; i++) {
        const plait_segment *last = &description->segments[i - 1], *next = last + 1;
        double taken = (double)(last->frames.stop - last->frames.start);
        double apart = (double)next->first_sample - (double)last->first_sample +
                       plait_fraction_to_double(next->remainder) -
                       plait_fraction_to_double(last->remainder);
        starts[i] = starts[i - 1] + fmax(apart, taken);
        placement->has_gaps |= apart > taken;
    }
    return PLAIT_OK;
}

void plait_placement_release(plait_placement *placement) {
    plait_free(placement->starts);
}

double plait_placement_seconds(const plait_placement *placement, int64_t frame, double remainder) {
    int64_t index = plait_description_find_segment(placement->description, plait_max(frame, 0));
    int64_t within = frame - placement->description->segments[index].frames.start;
    return (placement->starts[index] + (double)within + remainder) / placement->rate;
}

bool plait_events_mark(const plait_events *events, int64_t frame, const char *text) {
    int64_t low = 0, high = plait_events_count(events);
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (plait_events_get(events, middle)->sample < frame - 1)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < plait_events_count(events) && plait_events_get(events, low)->sample <= frame + 1;
         low++)
        if (strstr(plait_events_get(events, low)->text, text))
            return true;
    return false;
}

void plait_marker_append_label(const plait_marker *marker, plait_text *label) {
    size_t start = label->length;
    if (*marker->text)
        plait_text_append(label, marker->text);
    else
        plait_text_format(label, "%s%s%s", marker->line, *marker->line ? "/" : "",
                          plait_format_double(marker->value).text);
    for (size_t i = start; i < label->length; i++)
        if ((unsigned char)label->data[i] < ' ')
            label->data[i] = ' ';
}

void plait_channel_append_unique_name(const plait_description *description, int index,
                                      plait_text *name) {
    const char *own = description->columns[index].channel.name;
    int count = 1;
    for (int i = 0; i < index; i++)
        count += strcmp(description->columns[i].channel.name, own) == 0;
    plait_text_append(name, own);
    if (count > 1)
        plait_text_format(name, "-%d", count);
}
