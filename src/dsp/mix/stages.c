/* The stages `mix` and `bipolar`, which turn their settings into a plait_mixture. */
#include "dsp/mix/mix.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "dsp/geometry.h"
#include "recording/mask.h"
#include "recording/words.h"

#include <inttypes.h>
#include <string.h>

/* A mixture, and the memory that it borrows. */
typedef struct draft {
    plait_mixture mixture;
    int *channels;
    double *weights;
    plait_text list; /* the names, cut up in place */
    const char **names;
    int name_count;
} draft;

typedef plait_status draft_reader(draft *self, const plait_setting *settings,
                                  const plait_signal *input);

static plait_status create_from(draft_reader *read, const plait_setting *settings,
                                const plait_signal *input, plait_operator **created) {
    draft self = {0};
    plait_status status = read(&self, settings, input);
    self.mixture.channels = self.channels;
    self.mixture.names = self.names;
    if (status == PLAIT_OK)
        status = plait_mix_create(&self.mixture, input, created);
    plait_free(self.channels);
    plait_free(self.weights);
    plait_free((void *)self.names);
    plait_text_release(&self.list);
    return status;
}

/* Splits `list` into `names`. */
static plait_status split_names(draft *self) {
    PLAIT_TRY(plait_text_status(&self->list));
    size_t most = strlen(plait_text_string(&self->list)) + 1;
    self->names = (const char **)plait_allocate(most, sizeof *self->names);
    if (!self->names)
        return PLAIT_ERROR_MEMORY;
    for (char *rest = self->list.data; rest;) {
        char *padded = plait_cut_item(&rest), *item = plait_cut_word(&padded, "");
        const char *quoted = plait_unquote(item), *name = quoted ? quoted : item;
        if (!*name)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the list has an empty item");
        for (int i = 0; i < self->name_count; i++)
            if (strcmp(self->names[i], name) == 0)
                return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' is listed twice", name);
        self->names[self->name_count++] = name;
    }
    return self->name_count > 0 ? PLAIT_OK : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the list is empty");
}

enum {
    MATRIX,
    CHANNELS,
    NAMES,
    OUTPUTS
};

enum {
    OUTPUTS_NEW,
    OUTPUTS_SAME
};

static plait_status read_inputs(draft *self, const plait_setting *listed,
                                const plait_signal *input) {
    if (listed->present)
        return plait_channel_list_parse(listed->text, input->description, &self->channels,
                                        &self->mixture.inputs);
    PLAIT_TRY(plait_geometry_require_columns(input));
    self->mixture.inputs = input->columns.spatial;
    self->channels = plait_allocate((size_t)self->mixture.inputs, sizeof *self->channels);
    if (!self->channels)
        return PLAIT_ERROR_MEMORY;
    memcpy(self->channels, input->channels, (size_t)self->mixture.inputs * sizeof *self->channels);
    return PLAIT_OK;
}

/* A single row, which is all that a stage's text can hold, is cut into rows of the right length. */
static plait_status read_matrix(plait_mixture *mixture, const plait_setting *given, bool listed) {
    int64_t values = given->rows * given->columns;
    if (given->rows == 1 ? values % mixture->inputs != 0 : given->columns != mixture->inputs)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the matrix is %" PRId64 " x %" PRId64
                          ", and needs a row for each output and a column for each of the %d %s",
                          given->rows, given->columns, mixture->inputs,
                          listed ? "listed channels" : "signal channels in use");
    if (values / mixture->inputs > PLAIT_MAX_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the matrix has more than %d rows",
                          PLAIT_MAX_CHANNELS);
    mixture->outputs = (int)(values / mixture->inputs);
    mixture->weights = given->values;
    return PLAIT_OK;
}

/* Reads the settings of `mix` into the draft. With outputs=same it leaves the names NULL, which
 * makes the sums replace their input channels in place. */
static plait_status read_mix(draft *self, const plait_setting *settings,
                             const plait_signal *input) {
    plait_mixture *mixture = &self->mixture;
    PLAIT_TRY(read_inputs(self, &settings[CHANNELS], input));
    PLAIT_TRY(read_matrix(mixture, &settings[MATRIX], settings[CHANNELS].present));
    if (settings[OUTPUTS].number == OUTPUTS_SAME) {
        if (settings[NAMES].present || mixture->outputs != mixture->inputs)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "outputs=same needs a square matrix, and takes no names");
        return PLAIT_OK;
    }
    if (settings[NAMES].present)
        plait_text_append(&self->list, settings[NAMES].text);
    for (int i = 0; !settings[NAMES].present && i < mixture->outputs; i++)
        plait_text_format(&self->list, "%smix%d", i ? "," : "", i);
    PLAIT_TRY(split_names(self));
    if (self->name_count != mixture->outputs)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "there must be a name for each of the matrix's %d rows, not %d",
                          mixture->outputs, self->name_count);
    return PLAIT_OK;
}

static plait_status create_mix(const plait_setting *settings, const plait_signal *input,
                               plait_operator **created) {
    return create_from(read_mix, settings, input, created);
}

/* Counts the channels whose name is the first `length` bytes of `name`, and gives one of them. */
static int count_named(const plait_description *description, const char *name, size_t length,
                       int *channel) {
    int count = 0;
    for (int i = 0; i < plait_description_channels(description); i++) {
        const char *own = plait_description_channel(description, i)->name;
        if (strlen(own) == length && memcmp(own, name, length) == 0) {
            *channel = i;
            count++;
        }
    }
    return count;
}

/* Names may have hyphens of their own, as in "EEG Fp1-REF", so each hyphen is tried. */
static plait_status find_pair(const plait_description *description, const char *pair,
                              int channels[2]) {
    int64_t readings = 0;
    for (const char *hyphen = strchr(pair, '-'); hyphen; hyphen = strchr(hyphen + 1, '-')) {
        int found[2] = {0};
        int64_t count = (int64_t)count_named(description, pair, (size_t)(hyphen - pair), found) *
                        count_named(description, hyphen + 1, strlen(hyphen + 1), found + 1);
        if (count > 0)
            memcpy(channels, found, sizeof found);
        readings += count;
    }
    if (readings == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' is not the names of two channels with a hyphen between them: the "
                          "first channel is named '%s'",
                          pair, plait_description_channel(description, 0)->name);
    if (readings > 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' could mean more than one pair of channels",
                          pair);
    if (channels[0] == channels[1])
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' takes a channel from itself", pair);
    return PLAIT_OK;
}

/* The channel's place among the inputs, to which it is added if it is new. */
static int place_input(draft *self, int channel) {
    int place = 0;
    while (place < self->mixture.inputs && self->channels[place] != channel)
        place++;
    if (place == self->mixture.inputs)
        self->channels[self->mixture.inputs++] = channel;
    return place;
}

/* Reads pairs such as A-B into the draft: each becomes an output of that name, with weights of 1
 * for A and -1 for B. A channel that is in several pairs is only one input. */
static plait_status read_bipolar(draft *self, const plait_setting *settings,
                                 const plait_signal *input) {
    plait_mixture *mixture = &self->mixture;
    plait_text_append(&self->list, settings[0].text);
    PLAIT_TRY(split_names(self));
    size_t count = (size_t)self->name_count;
    self->channels = plait_allocate(4 * count, sizeof *self->channels);
    if (!self->channels)
        return PLAIT_ERROR_MEMORY;
    int *ends = self->channels + 2 * count; /* two for each pair: channels, and then places */
    for (size_t i = 0; i < count; i++)
        PLAIT_TRY(find_pair(input->description, self->names[i], ends + 2 * i));
    for (size_t i = 0; i < 2 * count; i++)
        ends[i] = place_input(self, ends[i]);

    size_t inputs = (size_t)mixture->inputs;
    mixture->weights = self->weights = plait_allocate(count * inputs, sizeof *self->weights);
    if (!self->weights)
        return PLAIT_ERROR_MEMORY;
    for (size_t i = 0; i < 2 * count; i++)
        self->weights[i / 2 * inputs + (size_t)ends[i]] = i % 2 == 0 ? 1 : -1;
    mixture->outputs = self->name_count;
    mixture->centres = true;
    return PLAIT_OK;
}

static plait_status create_bipolar(const plait_setting *settings, const plait_signal *input,
                                   plait_operator **created) {
    return create_from(read_bipolar, settings, input, created);
}

static const plait_stage_parameter matrix = {
    .name = "matrix",
    .type = PLAIT_TAKES_ARRAY,
    .required = true,
    .help = "a row of weights for each output: numbers, or a .npy or text file"};
static const plait_stage_parameter inputs = {
    .name = "channels",
    .type = PLAIT_TAKES_CHANNELS,
    .help = "the channel of each column; by default, the signal channels in use"};
static const plait_stage_parameter names = {
    .name = "names",
    .type = PLAIT_TAKES_CHANNELS,
    .help = "a name for each output; by default mix0, mix1 and so on"};
static const plait_stage_parameter outputs = {
    .name = "outputs",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "new",
    .choices = (const char *const[]){[OUTPUTS_NEW] = "new", [OUTPUTS_SAME] = "same", NULL},
    .help = "new channels, or the same ones as the inputs, with their names and positions"};
static const plait_stage_parameter pairs = {.name = "pairs",
                                            .type = PLAIT_TAKES_CHANNELS,
                                            .required = true,
                                            .help = "names of channels, as in Fp1-F7,F7-T7"};

const plait_stage_row plait_mix_stage = {
    .stage = {.name = "mix",
              .help = "Replace channels with weighted sums of them",
              .example = "mix:0.5,0.5,channels=0,1,names=mono",
              .arithmetic = 1},
    .create = create_mix,
    .parameters = {&matrix, &inputs, &names, &outputs},
};

const plait_stage_row plait_bipolar_stage = {
    .stage = {.name = "bipolar",
              .help = "Replace channels with the differences between pairs of them",
              .example = "bipolar:AP0-AP1,AP1-AP2",
              .arithmetic = 1},
    .create = create_bipolar,
    .parameters = {&pairs},
};
