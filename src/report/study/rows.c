#include "report/study/rows.h"

#include "base/integer.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 4096
};

static int compare_scales(const plait_row *a, const plait_row *b) {
    int kinds = (int)a->channel->kind - (int)b->channel->kind;
    return kinds ? kinds : strcmp(a->channel->unit, b->channel->unit);
}

static int by_scale(const void *one, const void *other) {
    const plait_row *a = one, *b = other;
    int scales = compare_scales(a, b);
    return scales ? scales : a->before - b->before;
}

static int by_place(const void *one, const void *other) {
    const plait_row *first = one, *second = other;
    const plait_channel *a = first->channel, *b = second->channel;
    if (a->shank != b->shank)
        return a->shank < b->shank ? -1 : 1;
    if (a->y != b->y)
        return a->y > b->y ? -1 : 1;
    return second->before - first->before;
}

static void keep_commonest(plait_rows *rows) {
    plait_row *items = rows->items;
    qsort(items, (size_t)rows->count, sizeof *items, by_scale);
    int best = 0, most = 0;
    for (int first = 0, i = 0; i < rows->count && items[i].channel->kind == items->channel->kind;
         i++) {
        first = compare_scales(&items[first], &items[i]) == 0 ? first : i;
        best = i - first >= most ? first : best;
        most = (int)plait_max(most, i - first + 1);
    }
    memmove(items, items + best, (size_t)most * sizeof *items);
    rows->count = most;
}

static void thin_out(plait_rows *rows) {
    int kept = 0, count = 0, met = 0;
    for (int i = 0; i < rows->count; i++)
        kept += rows->items[i].after >= 0;
    bool only_kept = kept > 0 && 2 * kept < rows->count;
    int64_t step = plait_divide_up(only_kept ? kept : rows->count, MOST_ROWS);
    for (int i = 0; i < rows->count; i++)
        if ((!only_kept || rows->items[i].after >= 0) && met++ % step == 0)
            rows->items[count++] = rows->items[i];
    rows->count = count;
}

static void find_layout(plait_rows *rows) {
    int stacked = 0;
    for (int i = 0; i < rows->count; i++) {
        const plait_channel *channel = rows->items[i].channel;
        if (!isfinite(channel->x) || !isfinite(channel->y))
            return;
        int below = 0;
        while (below < i && (rows->items[below].channel->x != channel->x ||
                             rows->items[below].channel->y == channel->y))
            below++;
        stacked += below < i;
    }
    rows->layout = 2 * stacked >= rows->count ? PLAIT_IN_COLUMNS : PLAIT_SCATTERED;
    if (rows->layout == PLAIT_SCATTERED)
        return;
    qsort(rows->items, (size_t)rows->count, sizeof *rows->items, by_place);
    for (int i = 1; i < rows->count; i++)
        rows->shanks += rows->items[i].channel->shank != rows->items[i - 1].channel->shank;
}

plait_status plait_rows_choose(plait_rows *rows, const plait_description *input,
                               const plait_signal *output) {
    int count = plait_description_channels(input);
    *rows = (plait_rows){plait_allocate((size_t)count, sizeof *rows->items), count, .shanks = 1};
    if (!rows->items)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        rows->items[i] = (plait_row){plait_description_channel(input, i), i, -1};
    for (int i = plait_description_channels(output->description) - 1; i >= 0; i--)
        rows->items[output->origins ? output->origins[i] : i].after = i;
    keep_commonest(rows);
    thin_out(rows);
    find_layout(rows);
    return PLAIT_OK;
}
