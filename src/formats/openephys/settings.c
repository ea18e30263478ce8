/* Picking one probe out of settings.xml.
 *
 * A PROCESSOR lists its STREAMs, and later an NP_PROBE for each probe, in the same order. Within
 * that, CHANNELS, ELECTRODE_XPOS and ELECTRODE_YPOS each have an attribute CHn for every channel.
 */
#include "formats/openephys/openephys.h"

#include "base/error.h"
#include "base/file.h"
#include "base/number.h"
#include "formats/metadata.h"

#ifdef PLAIT_HAVE_EXPAT
#include <expat.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct walk {
    XML_Parser parser;
    int64_t processor;
    const char *stream_name;
    plait_openephys_probe *probe;
    int depth, processor_depth, probe_depth; /* the last two are 0 outside the ones wanted */
    int streams, probes;                     /* counted so far; LF bands are not counted */
    int wanted;                              /* which probe, from 1; 0 until that is known */
    bool ambiguous;                          /* streams of two probes have the name */
    const char *fault;
} walk;

static const char *find_attribute(const char **attributes, const char *name) {
    while (*attributes && !plait_equal_ignoring_case(*attributes, name))
        attributes += 2;
    return *attributes ? attributes[1] : "";
}

static void stop(walk *self, const char *fault) {
    self->fault = fault;
    XML_StopParser(self->parser, XML_FALSE);
}

static void on_stream(walk *self, const char **attributes) {
    const char *name = find_attribute(attributes, "name");
    double hertz = 0;
    bool rated = plait_parse_double(find_attribute(attributes, "sample_rate"), &hertz);
    self->streams += !plait_openephys_is_lf(name, rated ? hertz : 0) && !strstr(name, "ADC");
    if (self->stream_name && plait_equal_ignoring_case(name, self->stream_name)) {
        self->ambiguous |= self->wanted && self->wanted != self->streams;
        self->wanted = self->streams;
    }
}

/* A gain is written as "500x". */
static double read_gain(const char **attributes, const char *name) {
    const char *text = find_attribute(attributes, name);
    char digits[16];
    snprintf(digits, sizeof digits, "%.*s", (int)strcspn(text, "x"), text);
    double gain = 0;
    return plait_parse_double(digits, &gain) && gain >= 1 ? gain : 0;
}

static void on_probe(walk *self, const char **attributes) {
    if (strcmp(find_attribute(attributes, "isEnabled"), "0") == 0 || ++self->probes != self->wanted)
        return;
    self->probe_depth = self->depth;
    snprintf(self->probe->part, sizeof self->probe->part, "%s",
             find_attribute(attributes, "probe_part_number"));
    self->probe->ap_gain = read_gain(attributes, "apGainValue");
    self->probe->lf_gain = read_gain(attributes, "lfpGainValue");
}

/* A key is CHn, or CHn_SHANK for a Quad Base probe, each of whose shanks is a stream and an
 * NP_PROBE of its own. Returns n, or -1 for any other key. */
static int64_t parse_key(const char *key, int64_t *shank) {
    char digits[16];
    const char *bar = strchr(key, '_');
    int64_t index = -1;
    if (!plait_starts_with(key, "CH") || (bar && !plait_parse_integer(bar + 1, shank)))
        return -1;
    snprintf(digits, sizeof digits, "%.*s", (int)strcspn(key + 2, "_"), key + 2);
    return plait_parse_integer(digits, &index) && index < PLAIT_OPENEPHYS_SITES ? index : -1;
}

/* A value of CHANNELS is BANK, or BANK:SHANK. */
static void on_sites(walk *self, const char *element, const char **attributes) {
    bool x = strcmp(element, "ELECTRODE_XPOS") == 0, y = strcmp(element, "ELECTRODE_YPOS") == 0;
    for (; *attributes && (x || y || strcmp(element, "CHANNELS") == 0); attributes += 2) {
        int64_t shank = -1, index = parse_key(*attributes, &shank);
        const char *colon = strchr(attributes[1], ':');
        if (index < 0)
            continue;
        plait_openephys_probe *probe = self->probe;
        for (; probe->count <= index; probe->count++)
            probe->sites[probe->count].x = probe->sites[probe->count].y = NAN;
        double *position = x ? &probe->sites[index].x : &probe->sites[index].y;
        if ((x || y) && !isnan(*position))
            stop(self, "a channel has two positions");
        else if ((x || y) && !plait_parse_double(attributes[1], position))
            stop(self, "a position is not a number");
        if ((!colon || plait_parse_integer(colon + 1, &shank)) && shank >= 0 &&
            shank < PLAIT_OPENEPHYS_SITES)
            probe->sites[index].shank = (int)shank;
    }
}

static void on_processor(walk *self, const char **attributes) {
    self->processor_depth = self->depth;
    snprintf(self->probe->plugin_version, sizeof self->probe->plugin_version, "%s",
             find_attribute(attributes, "libraryVersion"));
}

/* Expat's handler for a start tag. It follows only the PROCESSOR with the wanted nodeId, and
 * dispatches on whether the element is within that or within the probe being read. */
static void enter(void *context, const char *element, const char **attributes) {
    walk *self = context;
    int64_t node = 0;
    if (++self->depth > PLAIT_METADATA_DEPTH)
        stop(self, "it is nested deeper than the limit of 64");
    else if (self->probe_depth)
        on_sites(self, element, attributes);
    else if (self->processor_depth && strcmp(element, "NP_PROBE") == 0)
        on_probe(self, attributes);
    else if (self->processor_depth && self->depth == self->processor_depth + 1 &&
             strcmp(element, "STREAM") == 0)
        on_stream(self, attributes);
    else if (strcmp(element, "PROCESSOR") == 0 &&
             plait_parse_integer(find_attribute(attributes, "nodeId"), &node) &&
             node == self->processor)
        on_processor(self, attributes);
}

static void leave(void *context, const char *element) {
    (void)element;
    walk *self = context;
    if (self->probe_depth == self->depth)
        self->probe_depth = 0;
    if (self->processor_depth == self->depth)
        self->processor_depth = 0;
    self->depth--;
}

/* Refuse a DOCTYPE: its entities could expand without limit, and Open Ephys writes none. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int internal) {
    (void)name, (void)system, (void)public, (void)internal;
    stop(context, "it has a DOCTYPE");
}

/* Runs Expat over the settings, and fails unless they identify one probe for this stream and list
 * its electrodes. Probes are matched to streams by order, so fewer probes than streams is
 * ambiguous. */
static plait_status parse(walk *self, const plait_text *text) {
    XML_SetUserData(self->parser, self);
    XML_SetElementHandler(self->parser, enter, leave);
    XML_SetStartDoctypeDeclHandler(self->parser, on_doctype);
    if (XML_Parse(self->parser, plait_text_string(text), (int)text->length, XML_TRUE) !=
        XML_STATUS_OK)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "line %lu: %s", XML_GetCurrentLineNumber(self->parser),
                          self->fault ? self->fault
                                      : XML_ErrorString(XML_GetErrorCode(self->parser)));
    if (self->ambiguous || (!self->stream_name && self->probes > 1) ||
        (self->probes > 0 && self->probes < self->streams))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it does not say which of its probes this is");
    if (self->probe->count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it lists no electrodes for this stream");
    return PLAIT_OK;
}

plait_status plait_openephys_read_settings(const char *path, int64_t processor,
                                           const char *stream_name, plait_openephys_probe *probe) {
    walk self = {.parser = XML_ParserCreate(NULL),
                 .processor = processor,
                 .stream_name = stream_name,
                 .probe = probe,
                 .wanted = !stream_name};
    if (!self.parser)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for reading XML");
    plait_text text = {0};
    plait_status status = plait_file_load(path, PLAIT_METADATA_BYTES, &text);
    if (status == PLAIT_OK)
        status = plait_metadata_wrap_error(parse(&self, &text), path);
    plait_text_release(&text);
    XML_ParserFree(self.parser);
    return status;
}
#else
plait_status plait_openephys_read_settings(const char *path, int64_t processor,
                                           const char *stream_name, plait_openephys_probe *probe) {
    (void)processor, (void)stream_name, (void)probe;
    return PLAIT_FAIL(
        PLAIT_ERROR_UNSUPPORTED,
        "'%s' needs expat, and this Plait was built without it (Debian: libexpat1-dev)", path);
}
#endif
