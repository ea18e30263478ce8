#include "base/hash.h"
#include "formats/scratch.h"

#include <plait/synth.h>

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static plait_recording *make_up(uint64_t seed) {
    plait_recording *recording = NULL;
    assert_ok(plait_recording_synthesize(
        PLAIT_SYNTH_OPTIONS(.channels = 4, .seconds = {1, 100}, .seed = seed), &recording));
    return recording;
}

static plait_writer *start_bytes(const char *path, int64_t frames) {
    plait_description *description = NULL;
    plait_writer *writer = NULL;
    assert_ok(
        plait_description_create(1, frames, (plait_fraction){1, 3}, PLAIT_UINT8, &description));
    assert_ok(plait_writer_create(path, description, NULL, &writer));
    plait_description_release(description);
    return writer;
}

static void an_output_opens_again_as_it_was_described(void **state) {
    (void)state;
    plait_recording *source = make_up(1);
    assert_ok(save(source, "a.dat", false));
    expect_files("a.dat a.dat.kilosort.json a.dat.plait.json");
    plait_recording *copy = open_file("a.dat", NULL);
    expect_warning(NULL);
    expect_same_samples(source, copy);
    char *before = NULL, *after = NULL;
    assert_ok(plait_description_to_json(plait_recording_describe(source), &before));
    assert_ok(plait_description_to_json(plait_recording_describe(copy), &after));
    assert_string_equal(strchr(before, ','), strchr(after, ','));
    assert_string_equal(plait_description_format(plait_recording_describe(copy)), "raw");
    plait_json_release(before);
    plait_json_release(after);
    plait_recording_release(source);
    plait_recording_release(copy);
}

static void the_checksum_is_a_hash_of_the_hashes_of_blocks(void **state) {
    (void)state;
    enum {
        BLOCK = 1 << 20
    };
    static unsigned char bytes[2 * BLOCK + 5];
    uint64_t seed = 3;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)random_bits(&seed);
    plait_digest blocks[] = {plait_hash(bytes, BLOCK), plait_hash(bytes + BLOCK, BLOCK),
                             plait_hash(bytes + sizeof bytes - 5, 5)};
    for (size_t count = 2; count <= 3; count++) {
        int64_t frames = 2 * (int64_t)BLOCK + (count == 3 ? 5 : 0);
        plait_writer *writer = start_bytes("a.raw", PLAIT_UNKNOWN_FRAMES);
        assert_ok(plait_writer_write(writer, bytes, 77));
        assert_ok(plait_writer_write(writer, bytes + 77, frames - 77));
        assert_ok(plait_writer_finish(writer, "{\n  \"gain\": 0.1\n}\n"));
        plait_writer_release(writer);
        plait_digest_text sum = plait_digest_format(plait_hash(blocks, count * sizeof *blocks));
        expect_in_file("a.raw.plait.json", sum.text);
        expect_in_file("a.raw.plait.json", "\"run\": {\n    \"gain\": 0.1\n  }\n}\n");
        plait_recording *recording = open_file("a.raw", NULL);
        expect_warning(NULL);
        assert_int_equal(frames_of(recording), frames);
        plait_recording_release(recording);
        assert_int_equal(remove("a.raw") + remove("a.raw.plait.json"), 0);
    }
}

static void what_is_not_finished_leaves_nothing(void **state) {
    (void)state;
    plait_writer *writer = start_bytes("a.dat", 3);
    assert_ok(plait_writer_write(writer, "abc", 3));
    assert_int_not_equal(access("a.dat", F_OK), 0);
    plait_writer_release(writer);

    writer = start_bytes("a.dat", 3);
    assert_ok(plait_writer_write(writer, "ab", 2));
    assert_fails(plait_writer_finish(writer, NULL), PLAIT_ERROR_ARGUMENT, "only 2");
    plait_writer_release(writer);

    writer = start_bytes("a.dat", 3);
    assert_fails(plait_writer_write(writer, "abcd", 4), PLAIT_ERROR_ARGUMENT, "4 frames");
    assert_fails(plait_writer_finish(writer, NULL), PLAIT_ERROR_ARGUMENT, "4 frames");
    plait_writer_release(writer);

    writer = start_bytes("a.dat", 3);
    assert_ok(plait_writer_write(writer, "abc", 3));
    assert_fails(plait_writer_finish(writer, "[]"), PLAIT_ERROR_ARGUMENT, "JSON object");
    plait_writer_release(writer);
    expect_files("");

    writer = start_bytes("a.dat", 3);
    assert_ok(plait_writer_write(writer, "abc", 3));
    put_text("a.dat.plait.json", "came since");
    assert_fails(plait_writer_finish(writer, NULL), PLAIT_ERROR_EXISTS, "a.dat.plait.json");
    plait_writer_release(writer);
    expect_files("a.dat.plait.json");
}

static void a_failed_write_spares_the_older_output(void **state) {
    (void)state;
    plait_recording *source = make_up(1);
    put_text("a.bin", "older");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4000, usual.rlim_max}); /* the .meta is larger */
    plait_status status = save(source, "a.bin", true);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_fails(status, PLAIT_ERROR_IO, "a.meta");
    expect_files("a.bin");
    assert_string_equal(contents("a.bin"), "older");
    plait_recording_release(source);
}

static void only_force_replaces_and_only_files(void **state) {
    (void)state;
    plait_recording *source = make_up(1);
    const char *names[] = {"a.bin", "a.meta", "a.bin.plait.json", "a.bin.kilosort.json"};
    for (int i = 0; i < 4; i++) {
        put_text(names[i], "mine");
        assert_fails(save(source, "a.bin", i > 0), PLAIT_ERROR_EXISTS, names[i]);
        expect_files(names[i]);
        assert_string_equal(contents(names[i]), "mine");
        assert_int_equal(remove(names[i]), 0);
    }
    put_text("a.bin", "older");
    assert_ok(save(source, "a.bin", true));
    assert_fails(save(source, "a.bin", false), PLAIT_ERROR_EXISTS, "option `force`");
    assert_ok(save(source, "a.bin", true));
    assert_int_equal(remove(names[0]) + remove(names[1]) + remove(names[2]) + remove(names[3]), 0);
    assert_int_equal(mkdir("folder.bin", 0700) + mkfifo("pipe.bin", 0600), 0);
    assert_fails(save(source, "folder.bin", true), PLAIT_ERROR_EXISTS, "a folder");
    assert_fails(save(source, "pipe.bin", true), PLAIT_ERROR_EXISTS, "a device or a pipe");
    assert_fails(save(source, "a.xyz", true), PLAIT_ERROR_ARGUMENT, ".dat .raw .wav");
    assert_fails(save(source, "absent/a.bin", true), PLAIT_ERROR_NOT_FOUND, "absent/a.bin");
    expect_files("folder.bin pipe.bin");
    plait_recording_release(source);
}

static void no_file_of_the_input_is_ever_replaced(void **state) {
    (void)state;
    plait_recording *made = make_up(1), *slice = NULL, *view = NULL;
    assert_ok(save(made, "in.bin", false));
    plait_recording *source = open_file("in.meta", NULL);
    assert_ok(plait_recording_slice(source, (plait_range){1, 9}, &slice));
    assert_ok(plait_recording_remap(slice, (int[]){1, 0}, 2, &view));
    assert_int_equal(link("in.bin", "hard.dat") + symlink("in.bin", "soft.dat") +
                         symlink("in.bin.plait.json", "record.dat") + symlink(".", "here"),
                     0);
    const char *names[] = {"in.bin", "here/in.bin", "hard.dat", "soft.dat", "record.dat", "in.BIN"};
    for (int i = 0; i < 6; i++)
        assert_fails(save(view, names[i], true), PLAIT_ERROR_EXISTS, "never replaced");
    plait_recording *bare = open_file("in.bin", "channels=5,rate=1,dtype=int16");
    assert_fails(save(bare, "in.BIN", true), PLAIT_ERROR_EXISTS, "in.meta");
    expect_same_samples(made, source);
    plait_recording *all[] = {made, source, slice, view, bare};
    for (int i = 0; i < 5; i++)
        plait_recording_release(all[i]);
}

static void a_record_that_does_not_match_is_not_used_in_silence(void **state) {
    (void)state;
    plait_recording *source = make_up(1);
    assert_ok(save(source, "a.dat", false));
    assert_ok(save(source, "b.bin", false));

    put_zeros("a.dat", 3000);
    assert_fails(try_to_open("a.dat", NULL), PLAIT_ERROR_DATA, "samples have changed; describe it");
    put_zeros("b.bin", 3000);
    assert_ok(try_to_open("b.bin", NULL));
    expect_warning("samples have changed; the record is ignored");

    put_zeros("a.dat", 2000);
    assert_fails(try_to_open("a.dat", NULL), PLAIT_ERROR_DATA, "size has changed; describe it");
    put_text("a.dat.plait.json", "{\"format\": \"plait-record\", \"version\": 99}");
    assert_fails(try_to_open("a.dat", NULL), PLAIT_ERROR_UNSUPPORTED, "version 99");
    put_text("b.bin.plait.json", "{\"format\":");
    assert_fails(try_to_open("b.bin", NULL), PLAIT_ERROR_DATA, "delete the record");
    plait_recording_release(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(an_output_opens_again_as_it_was_described),
        scratch_test(the_checksum_is_a_hash_of_the_hashes_of_blocks),
        scratch_test(what_is_not_finished_leaves_nothing),
        scratch_test(a_failed_write_spares_the_older_output),
        scratch_test(only_force_replaces_and_only_files),
        scratch_test(no_file_of_the_input_is_ever_replaced),
        scratch_test(a_record_that_does_not_match_is_not_used_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
