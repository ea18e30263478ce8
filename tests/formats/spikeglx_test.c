/* Small files made here. tests/python/formats/test_spikeglx.py has real ones, and the peers'
 * readers. */
#include "base/integer.h"
#include "base/text.h"
#include "formats/scratch.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Electrodes 0, 2 and 3 of four, and the sync word. */
static const char probe[] =
    "acqApLfSy=4,4,1\nfileName=D:/old_g0/old_g0_t0.imec2.ap.bin\nfileSHA1=ABCD\nfileSizeBytes=80\n"
    "firstSample=1000\nimAiRangeMax=0.6\nimDatPrb_pn=NP1010\nimDatPrb_type=0\n"
    "imSampRate=30000.12\nimStdby=3\nnSavedChans=4\nsnsApLfSy=3,0,1\nsnsSaveChanSubset=0,2:3,8\n"
    "typeThis=imec\nuserNotes=a=b\n"
    "~imroTbl=(0,4)(0 0 0 500 250 1)(1 0 0 50 50 1)(2 1 0 250 125 1)(3 0 0 1000 50 1)\n"
    "~snsChanMap=(4,4,1)(AP0;0:0)(AP2;2:2)(AP3;3:3)(SY0;8:8)\n"
    "~snsShankMap=(1,2,480)(0:0:0:0)(0:0:3:1)(0:1:1:1)\n";

/* Writes a.meta with every `old` replaced, beside a.bin. */
static void put_pair(const char *meta, const char *old, const char *new) {
    plait_text text = {0};
    for (const char *at; *old && (at = strstr(meta, old)); meta = at + strlen(old))
        plait_text_format(&text, "%.*s%s", (int)(at - meta), meta, new);
    plait_text_append(&text, meta);
    put_text("a.meta", plait_text_string(&text));
    plait_text_release(&text);
    put_zeros("a.bin", 80);
}

static void expect_channel(const plait_recording *recording, int index, const char *name,
                           double gain, double shift, double x, double y, bool used) {
    const plait_channel *channel = channel_of(recording, index);
    assert_string_equal(channel->name, name);
    assert_true(channel->gain == gain && channel->shift == shift);
    assert_true(channel->x == x && channel->y == y && channel->used == used);
}

static void expect_probe(const char *path) {
    plait_recording *recording = open_file(path, NULL);
    expect_warning(NULL);
    expect_channel(recording, 0, "AP0", 2.34375, 0, 27, 0, false);
    expect_channel(recording, 1, "AP2", 4.6875, 1.0 / 13, 11, 60, true);
    expect_channel(recording, 2, "AP3", 1.171875, 1.0 / 13, 43, 20, false);
    assert_int_equal(channel_of(recording, 3)->kind, PLAIT_CHANNEL_DIGITAL);
    assert_int_equal(frames_of(recording), 10);
    plait_recording_release(recording);
}

static void files_as_people_have_them_read_alike(void **state) {
    (void)state;
    static const char *const changes[][2] = {{"", ""},
                                             {"\n", "\r\n"},
                                             {"\n", "\r"},
                                             {"\n", " \t\n\n"},
                                             {"~", ""},
                                             {"=", " = "},
                                             {"acqAp", "\xEF\xBB\xBF"
                                                       "ACQAp"},
                                             {"1:1:1)\n", "1:1:1)"},
                                             {"fileSizeBytes=80\n", ""}};
    for (size_t i = 0; i < PLAIT_COUNT(changes); i++) {
        put_pair(probe, changes[i][0], changes[i][1]);
        expect_probe(i % 2 ? "a.bin" : "a.meta");
    }
    put_text("B.META", probe);
    put_zeros("B.BIN", 80);
    expect_probe("B.BIN");
    expect_probe("B.META");
}

static void damage_is_named(void **state) {
    (void)state;
    static const char *const changes[][3] = {
        {"30000.12", "30,000", "imSampRate=30,000"},
        {"imSampRate", "x", "no imSampRate"},
        {"nSavedChans=4", "nSavedChans=5", "add up"},
        {"nSavedChans=4", "nSavedChans=99999999999", "65536"},
        {"0,2:3,8", "0,2,8", "snsSaveChanSubset"},
        {"0,2:3,8", "3:2", "not a list"},
        {"imAiRangeMax=0.6", "imAiRangeMax=0", "imAiRangeMax=0"},
        {"(3 0 0 1000 50 1)", "", "no gain for channel 3"},
        {"1:1:1)\n", "1:1", "cut short"},
        {"0:0:3:1", "0:0:x:1", "0:0:x:1"},
        {"imStdby=3", "imSampRate=1", "twice"},
        {"=imec\n", "=other\n", "typeThis"},
    };
    for (size_t i = 0; i < PLAIT_COUNT(changes); i++) {
        put_pair(probe, changes[i][0], changes[i][1]);
        assert_fails(try_to_open("a.bin", NULL), PLAIT_ERROR_DATA, changes[i][2]);
        assert_non_null(strstr(plait_last_error(), "'a.meta'"));
    }
    put_text("b.meta", probe);
    assert_fails(try_to_open("b.meta", NULL), PLAIT_ERROR_NOT_FOUND, "'b.bin'");
}

static void what_is_not_known_is_not_guessed(void **state) {
    (void)state;
    put_pair(probe, "NP1010\nimDatPrb_type=0", "NP9\nimDatPrb_type=9\nimChan0apGain=500");
    plait_recording *recording = open_file("a.bin", NULL);
    expect_warning("gain is unknown");
    const plait_channel *channel = channel_of(recording, 1);
    assert_true(channel->gain == 1 && *channel->unit == '\0' && channel->shift == 0);
    assert_true(isnan(channel->x));
    plait_recording_release(recording);

    put_pair(probe, "Bytes=80", "Bytes=8000");
    assert_ok(try_to_open("a.bin", NULL));
    expect_warning("has 10 samples");
}

static void an_lf_file_without_a_map_is_placed_by_its_banks(void **state) {
    (void)state;
    put_pair(
        "acqApLfSy=4,4,1\nimAiRangeMax=0.6\nimSampRate=2500\nnSavedChans=4\n"
        "snsApLfSy=0,4,0\nimroTbl=(0,4)(0 0 0 1 250 1)(1 0 0 1 1 1)(2 1 0 1 125 1)(3 0 0 1 1 1)",
        "", "");
    plait_recording *recording = open_file("a.bin", NULL);
    expect_channel(recording, 2, "LF2", 9.375, 1.0 / 12, 11, 60, true);
    assert_int_equal(channel_of(recording, 3)->kind, PLAIT_CHANNEL_SIGNAL);
    plait_recording_release(recording);
}

static void other_devices_have_their_own_scales(void **state) {
    (void)state;
    put_pair("niSampRate=25000\nniAiRangeMax=5\nniMNGain=200\nniMAGain=2\nnSavedChans=4\n"
             "snsMnMaXaDw=1,1,1,1\nsnsSaveChanSubset=all\n",
             "", "");
    plait_recording *card = open_file("a.bin", NULL);
    const double gains[] = {5e6 / 32768 / 200, 5.0 / 32768 / 2, 5.0 / 32768, 1};
    const char *units[] = {"uV", "V", "V", ""}, *kinds[] = {"signal", "aux", "aux", "digital"};
    for (int i = 0; i < 4; i++) {
        assert_true(channel_of(card, i)->gain == gains[i]);
        assert_string_equal(channel_of(card, i)->unit, units[i]);
        assert_string_equal(plait_channel_kind_name(channel_of(card, i)->kind), kinds[i]);
    }
    put_pair("typeThis=obx\nobSampRate=30303\nobAiRangeMax=2.5\nobMaxInt=32768\nnSavedChans=4\n"
             "acqXaDwSy=12,1,1\nsnsXaDwSy=2,1,1\nsnsSaveChanSubset=3,7,12:13\n",
             "", "");
    plait_recording *box = open_file("a.bin", NULL);
    assert_string_equal(channel_of(box, 1)->name, "XA7");
    assert_true(channel_of(box, 1)->gain == 2.5 / 32768);
    assert_int_equal(channel_of(box, 2)->kind, PLAIT_CHANNEL_DIGITAL);
    plait_recording_release(card);
    plait_recording_release(box);
}

static void the_meta_is_rewritten_for_a_slice_of_some_channels(void **state) {
    (void)state;
    put_pair(probe, "50 50 1)(2 1 0 250 125 1)(3 0 0 1000", "500 50 1)(2 1 0 500 125 1)(3 0 0 500");
    put_pair(contents("a.meta"), "~", "");
    plait_recording *whole = open_file("a.bin", NULL), *slice = NULL, *view = NULL;
    assert_ok(plait_recording_slice(whole, (plait_range){4, 7}, &slice));
    assert_ok(plait_recording_remap(slice, (int[]){1, 2, 3}, 3, &view));
    assert_ok(save(view, "new one.ap.bin", false));
    const char *lines[] = {"\nfileName=new_one.imec2.ap.bin\n",
                           "\nfileSHA1=0\nfileSizeBytes=18\nfirstSample=1004\n",
                           "\nfileTimeSecs=0.000099999600\n",
                           "\nimSampRate=30000.12\n",
                           "\nnSavedChans=3\nsnsApLfSy=2,0,1\nsnsSaveChanSubset=2:3,8\n",
                           "\nuserNotes=a=b\n~imroTbl=(0,4)(0 0",
                           "\n~snsChanMap=(4,4,1)(AP2;2:2)(AP3;3:3)(SY0;8:8)\n",
                           "\n~snsShankMap=(1,2,480)(0:0:3:1)(0:1:1:1)\n"};
    for (size_t i = 0; i < PLAIT_COUNT(lines); i++)
        expect_in_file("new one.ap.meta", lines[i]);
    assert_ok(try_to_open("new one.ap.bin", NULL));
    expect_warning(NULL);
    plait_recording_release(whole);
    plait_recording_release(slice);
    plait_recording_release(view);
}

static void what_a_meta_cannot_describe_gets_none(void **state) {
    (void)state;
    put_pair(probe, "", "");
    plait_recording *whole = open_file("a.bin", NULL), *swapped = NULL;
    assert_ok(save(whole, "b.bin", false));
    assert_ok(plait_recording_remap(whole, (int[]){1, 3, 0}, 3, &swapped));
    assert_ok(save(swapped, "b.bin", true));
    expect_warning("gets no .meta");
    expect_files("a.bin a.meta b.bin b.bin.kilosort.json b.bin.plait.json");
    plait_recording *again = open_file("b.bin", NULL);
    expect_channel(again, 0, "AP2", 4.6875, 1.0 / 13, 11, 60, true);
    plait_recording_release(whole);
    plait_recording_release(swapped);
    plait_recording_release(again);
}

static void the_record_says_more_until_the_meta_is_edited(void **state) {
    (void)state;
    put_pair(probe, "", "");
    plait_recording *source = open_file("a.bin", NULL), *white = NULL;
    plait_description *description = NULL;
    assert_ok(plait_description_copy(plait_recording_describe(source), &description));
    plait_channel channel = *channel_of(source, 1);
    channel.offset = 5;
    assert_ok(plait_description_set_channel(description, 1, &channel));
    int16_t zeros[40] = {0};
    plait_block block = {.data = zeros, .dtype = PLAIT_INT16, .frames = 10, .channels = 4};
    assert_ok(plait_recording_from_memory(description, block, &white));
    assert_ok(save(white, "b.bin", false));
    expect_warning("the wrong ADC shifts");

    plait_recording *again = open_file("b.bin", NULL);
    assert_true(channel_of(again, 1)->offset == 5);
    assert_ok(save(again, "a.bin", true));
    expect_warning("cannot hold the offset");
    put_pair(contents("a.meta"), "imAiRangeMax=0.6", "imAiRangeMax=1.2");
    assert_fails(try_to_open("a.bin", NULL), PLAIT_ERROR_DATA, "it gives other gains");
    assert_int_equal(remove("a.bin.plait.json"), 0);
    plait_recording *edited = open_file("a.bin", NULL);
    assert_true(channel_of(edited, 1)->gain == 9.375);
    plait_description_release(description);
    plait_recording *all[] = {source, white, again, edited};
    for (size_t i = 0; i < PLAIT_COUNT(all); i++)
        plait_recording_release(all[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(files_as_people_have_them_read_alike),
        scratch_test(damage_is_named),
        scratch_test(what_is_not_known_is_not_guessed),
        scratch_test(an_lf_file_without_a_map_is_placed_by_its_banks),
        scratch_test(other_devices_have_their_own_scales),
        scratch_test(the_meta_is_rewritten_for_a_slice_of_some_channels),
        scratch_test(what_a_meta_cannot_describe_gets_none),
        scratch_test(the_record_says_more_until_the_meta_is_edited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
