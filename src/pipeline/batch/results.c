#include "pipeline/batch/results.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/format.h"

#include <inttypes.h>
#include <string.h>

plait_status plait_batch_create(plait_batch **batch) {
    PLAIT_REQUIRE(batch);
    *batch = plait_allocate(1, sizeof **batch);
    return *batch ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static void release_result(plait_batch_result *result) {
    const char *strings[] = {result->input, result->run, result->stream, result->path,
                             result->error};
    for (size_t i = 0; i < PLAIT_COUNT(strings); i++)
        plait_free((char *)strings[i]);
}

void plait_batch_release(plait_batch *batch) {
    if (!batch)
        return;
    for (int i = 0; i < batch->output_count; i++) {
        plait_free(batch->outputs[i].pattern);
        plait_pipeline_release(batch->outputs[i].pipeline);
    }
    for (int i = 0; i < batch->count; i++)
        release_result(&batch->results[i]);
    plait_free(batch->results);
    plait_free(batch);
}

int plait_batch_count(const plait_batch *batch) {
    return batch->count;
}

const plait_batch_result *plait_batch_get(const plait_batch *batch, int index) {
    return index >= 0 && index < batch->count ? &batch->results[index] : NULL;
}

/* A name from a file never leads into another folder. */
static void append_name(plait_text *path, const char *name) {
    bool is_dots = name[strspn(name, ".")] == '\0';
    for (; *name; name++)
        plait_text_append_bytes(path, *name == '/' || is_dots ? "_" : name, 1);
}

/* The name of the input's folder, or of the one that its file is in. */
static plait_status append_session(plait_text *path, const char *input) {
    char *folder = plait_path_resolve(input);
    if (!folder)
        return PLAIT_ERROR_MEMORY;
    char *slash = strrchr(folder, '/');
    if (slash && plait_path_inspect(folder).kind != PLAIT_PATH_FOLDER)
        *slash = '\0';
    append_name(path, plait_path_name(folder));
    plait_free(folder);
    return PLAIT_OK;
}

static plait_status append_field(plait_text *path, const char *field, plait_batch_subject subject) {
    if (plait_starts_with(field, "{session}"))
        return append_session(path, subject.input);
    if (plait_starts_with(field, "{run}"))
        append_name(path, plait_text_string(&subject.source->run));
    else if (plait_starts_with(field, "{gate}"))
        plait_text_format(path, "%" PRId64, subject.source->gate);
    else if (plait_starts_with(field, "{stream}"))
        append_name(path, subject.stream);
    else if (plait_starts_with(field, "{probe}"))
        append_name(path, plait_text_string(&subject.source->probe));
    else if (plait_starts_with(field, "{shank}"))
        plait_text_format(path, "%d", subject.shank);
    else
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a pattern has no field '%.*s': use {session}, {run}, {gate}, {stream}, "
                          "{probe} or {shank}",
                          (int)strcspn(field, "}") + 1, field);
    return PLAIT_OK;
}

static plait_status expand(const char *pattern, plait_batch_subject subject, plait_text *path) {
    for (const char *field; (field = strchr(pattern, '{')); pattern = strchr(field, '}') + 1) {
        plait_text_append_bytes(path, pattern, (size_t)(field - pattern));
        PLAIT_TRY(append_field(path, field, subject));
    }
    plait_text_append(path, pattern);
    return plait_text_status(path);
}

static plait_status check_pattern(const char *pattern) {
    plait_text path = {0};
    plait_run_stream source = {0};
    plait_batch_subject example = {.input = ".", .source = &source, .stream = ""};
    plait_status status = expand(pattern, example, &path);
    plait_text_release(&path);
    const plait_format *format = NULL;
    return status == PLAIT_OK ? plait_format_for_output(pattern, &format) : status;
}

plait_status plait_batch_add_output(plait_batch *batch, const char *pattern,
                                    const plait_pipeline *pipeline, plait_dtype dtype) {
    PLAIT_REQUIRE(batch && pattern && pipeline);
    if (batch->output_count == PLAIT_MAX_OUTPUTS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a batch has at most %d patterns",
                          PLAIT_MAX_OUTPUTS);
    PLAIT_TRY(check_pattern(pattern));
    plait_batch_output output = {.pattern = plait_copy_string(pattern), .dtype = dtype};
    plait_status status =
        output.pattern ? plait_pipeline_copy(pipeline, &output.pipeline) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        batch->outputs[batch->output_count++] = output;
    else
        plait_free(output.pattern);
    return status;
}

plait_status plait_batch_note_failure(plait_batch *batch, int index, plait_status status) {
    if (status == PLAIT_OK || status == PLAIT_ERROR_CANCELLED || status == PLAIT_ERROR_MEMORY)
        return status;
    char *error = plait_copy_string(plait_last_error());
    if (!error)
        return PLAIT_ERROR_MEMORY;
    plait_batch_result *result = &batch->results[index];
    plait_free((char *)result->error);
    result->error = error;
    result->state = PLAIT_BATCH_FAILED;
    return PLAIT_OK;
}

static plait_status check_unique(const plait_batch *batch, const plait_batch_result *last) {
    for (const plait_batch_result *each = batch->results; each < last && *last->path; each++)
        if (strcmp(each->path, last->path) == 0)
            return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                              "an output of '%s' has that name too: add %s to the pattern",
                              each->input,
                              strcmp(each->stream, last->stream) != 0 ? "{stream}"
                              : strcmp(each->run, last->run) != 0     ? "{run}"
                                                                      : "{session} or {gate}");
    return PLAIT_OK;
}

plait_status plait_batch_add_result(plait_batch *batch, plait_batch_subject subject,
                                    const char *pattern) {
    plait_batch_result *results =
        plait_reallocate(batch->results, (size_t)batch->count + 1, sizeof *results);
    if (!results)
        return PLAIT_ERROR_MEMORY;
    batch->results = results;
    plait_text path = {0};
    plait_status status = pattern ? expand(pattern, subject, &path) : PLAIT_OK;
    plait_batch_result result = {
        .input = plait_copy_string(subject.input),
        .run = plait_copy_string(subject.source ? plait_text_string(&subject.source->run) : ""),
        .stream = plait_copy_string(subject.stream),
        .path = plait_copy_string(plait_text_string(&path)),
        .error = plait_copy_string(""),
        .shank = subject.shank,
        .files = subject.source ? subject.source->count : 0};
    plait_text_release(&path);
    if (status != PLAIT_OK || !result.input || !result.run || !result.stream || !result.path ||
        !result.error) {
        release_result(&result);
        return PLAIT_ERROR_MEMORY;
    }
    int index = batch->count++;
    results[index] = result;
    return plait_batch_note_failure(batch, index, check_unique(batch, &results[index]));
}
