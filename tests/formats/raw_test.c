#include "base/integer.h"
#include "formats/scratch.h"

#include <fcntl.h>
#include <unistd.h>

#define PAIR "channels=2,rate=1000,dtype=int16"

static void every_key_is_heard(void **state) {
    (void)state;
    put_bytes("a.dat", (uint16_t[]){9, 1, 2, 3, 10, 20, 30}, 14);
    plait_recording *recording =
        open_file("a.dat", "channels=2, rate=30000.12,DTYPE=uint16,order=planar,gain=0.195,"
                           "offset=-7,unit=uV,header=2");
    expect_warning(NULL);
    uint16_t values[4];
    assert_ok(plait_recording_read(recording, (plait_range){1, 3}, values));
    assert_memory_equal(values, ((uint16_t[]){2, 20, 3, 30}), sizeof values);
    const plait_description *description = plait_recording_describe(recording);
    assert_string_equal(plait_description_format(description), "raw");
    assert_int_equal(plait_description_rate(description).numerator, 750003);
    assert_true(channel_of(recording, 1)->gain == 0.195 && channel_of(recording, 1)->offset == -7);
    assert_string_equal(channel_of(recording, 1)->unit, "uV");
    plait_recording_release(recording);
}

static void a_wrong_description_names_its_fault(void **state) {
    (void)state;
    put_zeros("a.dat", 8);
    static const char *const cases[][2] = {
        {"", "lacks channels"},
        {"channels=2,rate=1", "lacks dtype"},
        {"chanels=2", "did you mean 'channels'"},
        {"channels=65537", "65536"},
        {"rate=0", "rate=0"},
        {"rate=1000,5", "with a point"},
        {"dtype=int12", "int16"},
        {PAIR ",rate=2", "rate twice"},
        {PAIR ",gain=0", "other than zero"},
        {PAIR ",order=F", "planar"},
        {PAIR ",header=-1", "bytes"},
    };
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++)
        assert_fails(try_to_open("a.dat", cases[i][0]), PLAIT_ERROR_ARGUMENT, cases[i][1]);
}

static void odd_files_get_a_warning_or_a_reason(void **state) {
    (void)state;
    assert_fails(try_to_open("a.dat", NULL), PLAIT_ERROR_NOT_FOUND, "'a.dat'");
    assert_fails(try_to_open(".", PAIR), PLAIT_ERROR_NOT_FOUND, "folder");
    put_zeros("a.bin", 11);
    assert_fails(try_to_open("a.bin", NULL), PLAIT_ERROR_ARGUMENT, "option `raw` channels=N");
    assert_ok(try_to_open("a.bin", PAIR));
    expect_warning("3 spare bytes");
    assert_fails(try_to_open("a.bin", PAIR ",header=8"), PLAIT_ERROR_DATA, "no whole frame");
    assert_fails(try_to_open("a.bin", PAIR ",header=99"), PLAIT_ERROR_DATA, "no whole frame");
}

static void positions_past_32_bits_are_right(void **state) {
    (void)state;
    int64_t frames = (INT64_C(1) << 31) + 9;
    int file = open("a.dat", O_WRONLY | O_CREAT, 0600);
    assert_int_equal(pwrite(file, (int16_t[]){5, 6}, 4, frames * 4 - 4), 4);
    close(file);
    int16_t values[4];
    plait_range end = {frames - 2, frames};

    plait_recording *interleaved = open_file("a.dat", PAIR);
    assert_ok(plait_recording_read(interleaved, end, values));
    assert_memory_equal(values, ((int16_t[]){0, 0, 5, 6}), sizeof values);
    plait_recording *planar = open_file("a.dat", PAIR ",order=planar");
    assert_ok(plait_recording_read(planar, end, values));
    assert_memory_equal(values, ((int16_t[]){0, 5, 0, 6}), sizeof values);

    assert_int_equal(truncate("a.dat", 4), 0);
    assert_fails(plait_recording_read(interleaved, end, values), PLAIT_ERROR_IO, "shorter");
    plait_recording_release(interleaved);
    plait_recording_release(planar);
}

static void a_long_planar_file_is_read_in_pieces(void **state) {
    (void)state;
    enum {
        FRAMES = 300000
    };
    static uint64_t rows[2 * FRAMES];
    for (size_t i = 0; i < PLAIT_COUNT(rows); i++)
        rows[i] = i;
    put_bytes("a.dat", rows, sizeof rows);
    plait_recording *planar = open_file("a.dat", "channels=2,rate=1,dtype=uint64,order=planar");
    assert_ok(plait_recording_read(planar, (plait_range){0, FRAMES}, rows));
    for (size_t i = 0; i < PLAIT_COUNT(rows); i++)
        assert_int_equal(rows[i], i % 2 * FRAMES + i / 2);
    plait_recording_release(planar);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_key_is_heard),
        scratch_test(a_wrong_description_names_its_fault),
        scratch_test(odd_files_get_a_warning_or_a_reason),
        scratch_test(positions_past_32_bits_are_right),
        scratch_test(a_long_planar_file_is_read_in_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
