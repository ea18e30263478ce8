#include "report/page/page.h"

#include <plait/version.h>

#include "base/integer.h"
#include "base/path.h"
#include "recording/origin.h"
#include "report/draw/html.h"
#include "report/page/style.css.h"

#include <string.h>

/* The Content-Security-Policy makes a browser block all scripts and requests, whatever the page
 * contains. */
static const char head[] =
    "<!DOCTYPE html>\n"
    "<html lang='en'>\n"
    "<head>\n"
    "<meta charset='utf-8'>\n"
    "<meta http-equiv='Content-Security-Policy'\n"
    "      content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
    "<link rel='icon' href='data:,'>\n";

static const char *choose_title(const plait_recording *input, const char *title) {
    const json_t *file = json_array_get(json_object_get(plait_recording_origin(input), "files"), 0);
    const char *path = json_string_value(json_object_get(file, "path"));
    return title ? title : path ? plait_path_last_name(path) : "Recording";
}

void plait_page_begin(plait_text *page, const plait_recording *input, const char *title) {
    plait_text_append(page, head);
    plait_html_element(page, "title", "%s · Plait report", choose_title(input, title));
    plait_text_format(page, "<style>\n%s</style>\n</head>\n<body>\n", style_source);
}

static void add_header(plait_text *page, const plait_report_data *data, const char *title) {
    plait_text_append(page, "<header>\n");
    plait_html_element(page, "h1", "%s", choose_title(data->plan->input, title));
    plait_text_append(page, "<ol class='chain'>\n");
    plait_list_stages(page, data->plan->pipeline);
    if (data->plan->pipeline->count == 0)
        plait_html_element(page, "li class='plain'", "As recorded, with no stage");
    if (data->path)
        plait_html_element(page, "li class='plain'", "%s", plait_path_last_name(data->path));
    plait_text_append(page, "</ol>\n</header>\n");
}

static void add_warnings(plait_text *page, const plait_report_data *data) {
    plait_text lines = {0};
    plait_plan_list_warnings(data->plan, &lines);
    for (const char *at = plait_text_string(&lines); *at; at = strchr(at, '\n') + 1)
        plait_html_element(page, "p class='alert'", "Warning: %.*s.", (int)strcspn(at, "\n"), at);
    page->failed |= lines.failed;
    plait_text_release(&lines);
}

void plait_page_add(plait_text *page, const plait_report_data *data, const char *title) {
    static plait_section *const sections[] = {plait_section_summary,      plait_section_facts,
                                              plait_section_signals,      plait_section_spectra,
                                              plait_section_noise,        plait_section_depth,
                                              plait_section_bad_channels, plait_section_integrity,
                                              plait_section_history,      plait_section_pipeline};
    plait_text_append(page, "<article>\n");
    add_header(page, data, title);
    add_warnings(page, data);
    for (size_t i = 0; i < PLAIT_COUNT(sections); i++)
        sections[i](page, data);
    plait_text_append(page, "</article>\n");
}

void plait_page_end(plait_text *page) {
    plait_html_element(page, "footer", "Made by Plait %s", plait_version());
    plait_text_append(page, "</body>\n</html>\n");
}
