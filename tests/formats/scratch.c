#include "formats/scratch.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "recording/description.h"

#include <plait/cursor.h>

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[32];
static plait_text warnings, loaded;

int enter_scratch(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "scratch-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int is_file(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static plait_text list_files(bool removing) {
    plait_text names = {0};
    struct dirent **entries = NULL;
    int count = scandir(".", &entries, is_file, alphasort);
    for (int i = 0; i < count; i++) {
        plait_text_format(&names, "%s%s", i ? " " : "", entries[i]->d_name);
        if (removing)
            plait_path_remove_tree(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

int leave_scratch(void **state) {
    (void)state;
    plait_text names = list_files(true);
    plait_text_release(&names);
    plait_text_release(&warnings);
    plait_text_release(&loaded);
    return chdir("..") || rmdir(folder);
}

void expect_files(const char *names) {
    plait_text found = list_files(false);
    assert_string_equal(plait_text_string(&found), names);
    plait_text_release(&found);
}

void put_bytes(const char *path, const void *bytes, size_t count) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
}

void put_text(const char *path, const char *text) {
    put_bytes(path, text, strlen(text));
}

void put_zeros(const char *path, int64_t count) {
    put_text(path, "");
    assert_int_equal(truncate(path, count), 0);
}

const char *contents(const char *path) {
    plait_text_release(&loaded);
    assert_ok(plait_file_load(path, INT32_MAX, &loaded));
    return plait_text_string(&loaded);
}

void expect_in_file(const char *path, const char *words) {
    if (!strstr(contents(path), words))
        fail_msg("%s lacks \"%s\"", path, words);
}

static void note_warning(void *context, const char *message) {
    plait_text_format(context, "%s\n", message);
}

plait_observer listener(void) {
    return (plait_observer){.warning = note_warning, .context = &warnings};
}

void expect_warning(const char *words) {
    const char *heard = plait_text_string(&warnings);
    if (words ? !strstr(heard, words) : *heard != '\0')
        fail_msg("expected the warning \"%s\", and got \"%s\"", words ? words : "", heard);
    plait_text_release(&warnings);
}

plait_recording *open_file(const char *path, const char *raw) {
    plait_recording *recording = NULL;
    assert_ok(plait_recording_open(path, PLAIT_OPEN_OPTIONS(.raw = raw, .observer = listener()),
                                   &recording));
    return recording;
}

plait_status try_to_open(const char *path, const char *raw) {
    plait_recording *recording = NULL;
    plait_status status = plait_recording_open(
        path, PLAIT_OPEN_OPTIONS(.raw = raw, .observer = listener()), &recording);
    assert_true((recording != NULL) == (status == PLAIT_OK));
    plait_recording_release(recording);
    return status;
}

plait_status save(plait_recording *recording, const char *path, bool force) {
    plait_writer *writer = NULL;
    plait_status status = plait_writer_create(
        path, plait_recording_describe(recording),
        PLAIT_WRITER_OPTIONS(.force = force, .source = recording, .observer = listener()), &writer);
    plait_cursor *cursor = NULL;
    assert_ok(plait_cursor_create(recording, PLAIT_CURSOR_OPTIONS(.frames = 2999), &cursor));
    for (const plait_window *window = NULL; status == PLAIT_OK;) {
        assert_ok(plait_cursor_next(cursor, &window));
        if (!window)
            break;
        status = plait_writer_write(writer, window->block.data, window->block.frames);
    }
    if (status == PLAIT_OK)
        status = plait_writer_finish(writer, NULL);
    plait_cursor_release(cursor);
    plait_writer_release(writer);
    return status;
}

const plait_channel *channel_of(const plait_recording *recording, int index) {
    return plait_description_channel(plait_recording_describe(recording), index);
}

int64_t frames_of(const plait_recording *recording) {
    return plait_description_frames(plait_recording_describe(recording));
}

void expect_same_samples(plait_recording *a, plait_recording *b) {
    size_t frame_bytes = plait_description_frame_bytes(plait_recording_describe(a));
    assert_int_equal(plait_description_frame_bytes(plait_recording_describe(b)), frame_bytes);
    int64_t frames = frames_of(a), half = frames / 2;
    assert_int_equal(frames_of(b), frames);
    char *first = plait_allocate((size_t)frames, frame_bytes);
    char *second = plait_allocate((size_t)frames, frame_bytes);
    assert_ok(plait_recording_read(a, (plait_range){0, frames}, first));
    assert_ok(
        plait_recording_read(b, (plait_range){half, frames}, second + (size_t)half * frame_bytes));
    assert_ok(plait_recording_read(b, (plait_range){0, half}, second));
    assert_memory_equal(first, second, (size_t)frames * frame_bytes);
    plait_free(first);
    plait_free(second);
}
