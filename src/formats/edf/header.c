#include "formats/edf/edf.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/metadata.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    PART_BYTES = 256, /* of the header's fixed part, and again for each signal */
    NUMBER_BYTES = 8,
    LABEL_BYTES = 16,
    TRANSDUCER_BYTES = 80
};

/* Where the fields of the fixed part start. */
enum {
    RECORDING = 88,
    HEADER_SIZE = 184,
    VARIANT = 192,
    RECORD_COUNT = 236,
    DURATION = 244,
    SIGNAL_COUNT = 252
};

/* Where the fields of a signal start, if there is one signal. With n signals, each field is an
 * array of n, so multiply these by n. */
enum {
    LABEL = 0,
    TRANSDUCER = 16,
    UNIT = 96,
    PHYSICAL = 104,
    DIGITAL = 120,
    SAMPLES = 216
};

typedef struct field {
    char text[LABEL_BYTES + 1];
} field;

static field trim(const char *bytes, size_t count) {
    field trimmed = {0};
    for (; count > 0 && *bytes == ' '; count--)
        bytes++;
    memcpy(trimmed.text, bytes, count);
    for (count = strlen(trimmed.text); count > 0 && trimmed.text[count - 1] == ' ';)
        trimmed.text[--count] = '\0';
    return trimmed;
}

/* Some recorders follow their locale, and write a decimal comma. */
static field trim_number(const char *bytes, size_t count) {
    field number = trim(bytes, count);
    char *comma = strchr(number.text, ',');
    if (comma)
        *comma = '.';
    return number;
}

static double read_number(const char *bytes, size_t count) {
    double number = 0;
    return plait_parse_double(trim_number(bytes, count).text, &number) ? number : NAN;
}

static plait_status read_integer(const char *bytes, size_t count, const char *what, double least,
                                 int64_t *value) {
    double number = read_number(bytes, count);
    if (!(number >= least && number < 1e8 && number == floor(number)))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its %s is not a whole number from %g up", what, least);
    *value = (int64_t)number;
    return PLAIT_OK;
}

/* The standard asks for ASCII. Other bytes are Latin-1, as MNE takes them. `text` has room for
 * twice `count`, and a NUL. */
static plait_status read_text(const char *bytes, size_t count, char *text) {
    field given = trim(bytes, count);
    plait_text converted = {0};
    plait_status status =
        plait_text_convert(&converted, "UTF-8", "ISO-8859-1", given.text, strlen(given.text));
    memcpy(text, plait_text_string(&converted), converted.length + 1);
    plait_text_release(&converted);
    return status;
}

/* ASCII has no micro sign, so each recorder writes that of its own code page. */
static plait_status read_unit(const char *bytes, char *unit) {
    static const char *const micro_signs[] = {
        "\xB5",             /* Latin-1 */
        "\xC2\xB5",         /* UTF-8 */
        "\xCE\xBC",         /* UTF-8, as a Greek letter */
        "\xC3\x82\xC2\xB5", /* UTF-8, encoded twice */
        "\x83\xCA",         /* Shift-JIS */
        "\xA6\xCC",         /* GBK */
        "\xA5\xEC",         /* EUC-KR */
        "\xE6",             /* DOS */
        "micro",
    };
    field given = trim(bytes, NUMBER_BYTES);
    PLAIT_TRY(read_text(bytes, NUMBER_BYTES, unit));
    for (size_t i = 0; i < PLAIT_COUNT(micro_signs); i++)
        if (plait_starts_with(given.text, micro_signs[i]) &&
            plait_equal_ignoring_case(given.text + strlen(micro_signs[i]), "V"))
            memcpy(unit, "uV", sizeof "uV");
    if (plait_ends_with_ignoring_case(unit, "Volt") || plait_ends_with_ignoring_case(unit, "Volts"))
        unit[strcspn(unit, "vV") + 1] = '\0';
    return PLAIT_OK;
}

static void read_kind(const char *bytes, plait_edf_signal *signal) {
    field word = trim(bytes, LABEL_BYTES);
    for (plait_channel_kind kind = 0; plait_channel_kind_name(kind); kind++)
        if (strcmp(word.text, plait_channel_kind_name(kind)) == 0) {
            signal->states_kind = true;
            signal->kind = kind;
        }
}

/* Parses one signal's header fields, and appends the signal to the layout of a record, so signals
 * must be read in order. EDF stores each field for all signals together, so a field's offset is
 * multiplied by their count. */
static plait_status read_signal(plait_edf *edf, const char *fields, size_t index) {
    plait_edf_signal *signal = &edf->signals[index];
    size_t count = (size_t)edf->count;
    const char *numbers = fields + index * NUMBER_BYTES;
    PLAIT_TRY(read_text(fields + LABEL * count + index * LABEL_BYTES, LABEL_BYTES, signal->label));
    PLAIT_TRY(read_unit(numbers + UNIT * count, signal->unit));
    for (size_t end = 0; end < 2; end++) {
        signal->physical[end] =
            read_number(numbers + (PHYSICAL + end * NUMBER_BYTES) * count, NUMBER_BYTES);
        signal->digital[end] =
            read_number(numbers + (DIGITAL + end * NUMBER_BYTES) * count, NUMBER_BYTES);
    }
    signal->gain =
        (signal->physical[1] - signal->physical[0]) / (signal->digital[1] - signal->digital[0]);
    signal->intercept = signal->physical[0] - signal->digital[0] * signal->gain;
    signal->annotations = plait_equal_ignoring_case(signal->label, "EDF Annotations") ||
                          plait_equal_ignoring_case(signal->label, "BDF Annotations");
    PLAIT_TRY(read_integer(numbers + SAMPLES * count, NUMBER_BYTES, "number of samples in a record",
                           0, &signal->samples));
    if (edf->is_own)
        read_kind(fields + TRANSDUCER * count + index * TRANSDUCER_BYTES, signal);
    signal->offset = edf->record_bytes;
    edf->record_bytes += signal->samples * (int64_t)plait_dtype_size(edf->dtype);
    return PLAIT_OK;
}

static plait_status read_signals(plait_edf *edf) {
    char *fields = plait_allocate((size_t)edf->count, PART_BYTES);
    edf->signals = plait_allocate((size_t)edf->count, sizeof *edf->signals);
    plait_status status = fields && edf->signals ? plait_file_read(edf->file, PART_BYTES, fields,
                                                                   (size_t)edf->count * PART_BYTES)
                                                 : PLAIT_ERROR_MEMORY;
    bool sampled = false;
    for (int i = 0; status == PLAIT_OK && i < edf->count; i++) {
        status = read_signal(edf, fields, (size_t)i);
        sampled |= !edf->signals[i].annotations && edf->signals[i].samples > 0;
    }
    plait_free(fields);
    if (status == PLAIT_OK && !sampled)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no signal, other than annotations");
    return status;
}

/* Parses and checks the whole header; its first byte tells EDF (int16) from BDF (int24). The number
 * of records comes from the file's size, and the header's own count, which may be -1, is kept
 * apart. */
static plait_status read_header(plait_edf *edf) {
    char fixed[PART_BYTES] = {0};
    int64_t size = plait_file_size(edf->file), count = 0;
    if (size >= PART_BYTES)
        PLAIT_TRY(plait_file_read(edf->file, 0, fixed, sizeof fixed));
    if (*fixed != '0' && *fixed != '\xFF')
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it does not start with an EDF or BDF header");
    edf->dtype = *fixed == '0' ? PLAIT_INT16 : PLAIT_INT24;
    edf->is_own =
        memcmp(fixed + RECORDING, PLAIT_EDF_OWN_RECORDING " ", sizeof PLAIT_EDF_OWN_RECORDING) == 0;
    edf->discontinuous = memcmp(fixed + VARIANT + 1, "DF+D", 4) == 0;
    PLAIT_TRY(read_integer(fixed + SIGNAL_COUNT, 4, "number of signals", 1, &count));
    PLAIT_TRY(
        read_integer(fixed + HEADER_SIZE, NUMBER_BYTES, "header's size", 0, &edf->header_bytes));
    PLAIT_TRY(read_integer(fixed + RECORD_COUNT, NUMBER_BYTES, "number of records", -1,
                           &edf->stated_records));
    if (edf->header_bytes != (count + 1) * PART_BYTES || edf->header_bytes > size)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "its header is cut short, or not that of %" PRId64 " signals", count);
    edf->count = (int)count;
    PLAIT_TRY(read_signals(edf));
    if (plait_fraction_parse(trim_number(fixed + DURATION, NUMBER_BYTES).text, &edf->duration) !=
            PLAIT_OK ||
        edf->duration.numerator <= 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the duration of its records is not a positive number");
    edf->records = (size - edf->header_bytes) / edf->record_bytes;
    if (edf->records == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it holds no whole record, which takes %" PRId64 " bytes",
                          edf->record_bytes);
    return PLAIT_OK;
}

plait_status plait_edf_open(const char *path, plait_edf *edf) {
    PLAIT_TRY(plait_file_open(path, &edf->file));
    return plait_metadata_wrap_error(read_header(edf), path);
}

void plait_edf_release(plait_edf *edf) {
    plait_file_close(edf->file);
    plait_free(edf->signals);
}

bool plait_edf_is_in_stream(const plait_edf_signal *signal, int64_t samples) {
    return !signal->annotations && signal->samples == samples;
}

int plait_edf_count_channels(const plait_edf *edf, int64_t samples) {
    int channels = 0;
    for (int i = 0; i < edf->count; i++)
        channels += plait_edf_is_in_stream(&edf->signals[i], samples);
    return channels;
}
