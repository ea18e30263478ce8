/* What was found, in words: the figures at the top, and the table of bad channels. */
#include "base/integer.h"
#include "report/draw/html.h"
#include "report/page/sections.h"

#include <string.h>

enum {
    MOST_LINES = 64
};

static const char *const labels[] = {"dead", "noisy", "outside", "listed", "non-finite"};

static int count_label(const plait_study *study, const char *label) {
    int count = 0;
    for (int row = 0; row < study->rows.count; row++) {
        const char *given = study->health.verdicts[row].label;
        count += given && strcmp(given, label) == 0;
    }
    return count;
}

static void begin_tile(plait_text *page, const char *name) {
    plait_text_format(page, "<div><dt>%s</dt><dd class='figure'>", name);
}

static void begin_note(plait_text *page) {
    plait_text_append(page, "</dd><dd class='note'>");
}

static void end_tile(plait_text *page) {
    plait_text_append(page, "</dd></div>\n");
}

static void sum_up_size(plait_text *page, const plait_study *study) {
    int channels = plait_description_channels(study->input);
    double rate = study->sides->rate;
    begin_tile(page, "Recording");
    plait_html_text(page, "%s channel%s, %s", plait_say_count(channels).text,
                    plait_say_plural(channels),
                    plait_say_seconds((double)plait_description_frames(study->input) / rate).text);
    begin_note(page);
    plait_html_text(page, "at %s %s", plait_say_number(rate < 1e4 ? rate : rate / 1000, 5).text,
                    rate < 1e4 ? "Hz" : "kHz");
    end_tile(page);
}

static void sum_up_noise(plait_text *page, const plait_study *study) {
    begin_tile(page, "Noise");
    for (int i = 0; i < study->side_count; i++)
        plait_html_text(
            page, "%s%s %s", i ? " → " : "",
            plait_say_number(plait_study_spread(study, study->sides[i].noise, 1).median, 3).text,
            study->sides[i].unit);
    begin_note(page);
    plait_html_text(page, "standard deviation%s",
                    study->rows.count > 1 ? " of the median channel" : "");
    if (study->side_count == 2 && plait_plan_signal(study->plan)->whitened)
        plait_html_text(page, "; σ is the unit after whitening");
    end_tile(page);
}

static void sum_up_health(plait_text *page, const plait_study *study) {
    int bad = 0, named = 0;
    for (size_t i = 0; i < PLAIT_COUNT(labels); i++)
        bad += count_label(study, labels[i]);
    begin_tile(page, "Bad channels");
    plait_html_text(page, "%d of %d", bad, study->rows.count);
    begin_note(page);
    for (size_t i = 0; i < PLAIT_COUNT(labels); i++)
        if (count_label(study, labels[i]) > 0)
            plait_text_format(page, "%s<span class='%s'>%d %s</span>", named++ ? ", " : "",
                              labels[i], count_label(study, labels[i]), labels[i]);
    plait_html_text(page, "%s", bad ? "" : "none found");
    end_tile(page);
}

static void sum_up_clipping(plait_text *page, const plait_tally *tally) {
    double all = (double)tally->frames * plait_description_channels(tally->output);
    begin_tile(page, "Clipped");
    plait_html_text(page, "%s sample%s", plait_say_count(tally->clipped).text,
                    plait_say_plural(tally->clipped));
    begin_note(page);
    plait_html_text(page, "%s%% of those written",
                    plait_say_number(100 * (double)tally->clipped / all, 2).text);
    end_tile(page);
}

void plait_section_summary(plait_text *page, const plait_study *study) {
    plait_text_append(page, "<dl class='summary'>\n");
    sum_up_size(page, study);
    sum_up_noise(page, study);
    sum_up_health(page, study);
    if (study->tally)
        sum_up_clipping(page, study->tally);
    plait_text_append(page, "</dl>\n");
}

/* Neighbours of which there is the same to say share a line. */
static int find_last_alike(const plait_study *study, int first) {
    const plait_verdict *verdicts = study->health.verdicts, *model = &verdicts[first];
    const plait_row *rows = study->rows.items;
    int last = first;
    while (last + 1 < study->rows.count && verdicts[last + 1].label &&
           verdicts[last + 1].action == model->action &&
           rows[last + 1].channel->shank == rows[first].channel->shank &&
           strcmp(verdicts[last + 1].label, model->label) == 0 &&
           strcmp(verdicts[last + 1].reason, model->reason) == 0)
        last++;
    return last - first > 1 ? last : first;
}

static void add_line(plait_text *page, const plait_study *study, int first, int last) {
    const plait_verdict *verdict = &study->health.verdicts[first];
    const plait_channel *channel = study->rows.items[first].channel;
    plait_text_append(page, "<tr>");
    if (first == last)
        plait_html_element(page, "td", "%s", channel->name);
    else
        plait_html_element(page, "td", "%s to %s (%d)", channel->name,
                           study->rows.items[last].channel->name, last - first + 1);
    if (study->rows.layout != PLAIT_UNPLACED)
        plait_html_element(page, "td", "%s, %s µm", plait_say_number(channel->x, 4).text,
                           plait_say_number(channel->y, 4).text);
    plait_text_format(page, "<td class='%s'>%s</td>", verdict->label, verdict->label);
    plait_html_element(page, "td", "%s%s", verdict->reason,
                       verdict->missed ? " The pipeline's stage did not label it." : "");
    if (study->side_count == 2)
        plait_html_element(page, "td", "%s", verdict->action ? verdict->action : "kept");
    plait_text_append(page, "</tr>\n");
}

static const char *describe_method(const plait_health_check *health) {
    switch (health->method) {
    case PLAIT_JUDGED_AS_PROBE:
        return "The input was judged as the stage bad_channels does, by the International Brain "
               "Laboratory's method for dense probes, from windows of the whole recording.";
    case PLAIT_JUDGED_BY_SIZE:
        return "The input was searched for channels that are flat, far fainter or louder than the "
               "rest, or far stronger at high frequencies. Neighbours were not expected to be "
               "alike.";
    case PLAIT_JUDGED_BY_WINDOWS:
        break;
    }
    return "Only channels that are flat or not finite in the sampled windows were looked for.";
}

void plait_section_bad_channels(plait_text *page, const plait_study *study) {
    int lines = 0, more = 0;
    plait_html_element(page, "h2", "Bad channels");
    for (int row = 0; row < study->rows.count; row++) {
        if (!study->health.verdicts[row].label)
            continue;
        if (lines == 0)
            plait_text_format(
                page,
                "<table class='bad'>\n<tr><th>Channel</th>%s<th>Label</th><th>Why</th>%s</tr>\n",
                study->rows.layout != PLAIT_UNPLACED ? "<th>x, y</th>" : "",
                study->side_count == 2 ? "<th>In the output</th>" : "");
        int last = find_last_alike(study, row);
        if (lines++ < MOST_LINES)
            add_line(page, study, row, last);
        else
            more += last - row + 1;
        row = last;
    }
    plait_text_append(page, lines ? "</table>\n" : "<p>None was found.</p>\n");
    if (more > 0)
        plait_html_element(page, "p", "The figures mark %d more.", more);
    plait_html_element(
        page, "p class='note'", "%s%s",
        study->health.staged ? "The labels of the pipeline's bad_channels stage come first. " : "",
        describe_method(&study->health));
}
