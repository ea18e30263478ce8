/* Every operation on every device, against the hashes that its arithmetic version stands for. The
 * tests in Python show that these results are right; this one, that they never change.
 *
 * With PLAIT_TEST_SMALL set, as for emulators, it runs only the small cases. Those reach every
 * kernel. */
#include "base/hash.h"
#include "pipeline/fixture.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct golden {
    made_up input;
    const char *stages;
    plait_dtype dtype;
    const char *hash;
    int64_t clipped;
} golden;

/* With the settings that a record of the first release implies. */
#define REFERENCE_OF_1 "unused=keep,isolated=allow"
#define WHITEN_OF_1 "unused=keep,offsets=keep"
#define MAIN_JOB "bandpass:300,6000 cmr:" REFERENCE_OF_1 " whiten:" WHITEN_OF_1

static golden small_cases[] = {
    {{19, 300, .probe = true},
     "bipolar:0-1,1-2,4-17 mix:1,-0.3,0.7,2,channels=0,2 zscore",
     PLAIT_FLOAT32,
     "db7772acd2b300ff",
     0},
    {{3, 300, .probe = true, .gap = 120},
     "dither:12,full_scale=3000 envelope:low=1500",
     PLAIT_FLOAT32,
     "498e09b0e4fda578",
     0},
    {{7, 530, .probe = true}, "bandpass:300,6000 cmr whiten", PLAIT_FLOAT32, "6c6a52f065a250dc", 0},
    {{21, 300, .probe = true},
     "car:scope=shank whiten:nearest=4",
     PLAIT_FLOAT32,
     "625339d08fcb5645",
     0},
    {{21, 90, .probe = true}, "cmr:radius=40", PLAIT_FLOAT32, "9d809c52992d89e3", 0},
    {{21, 90, .probe = true},
     "lowpass:900 bad_channels:interpolate cmr",
     PLAIT_FLOAT32,
     "dafb8629d863bb0a",
     0},
    {{3, 300, .probe = true},
     "scale:1e-15 square fir:90,90 scale:3",
     PLAIT_FLOAT32,
     "85330c75a882f300",
     0},
    {{7, 300, .probe = true},
     "scale:1e-15 teager gaussian:2 root",
     PLAIT_FLOAT32,
     "f4c4214eb72ba8d0",
     0},
    {{3, 400, TIES, .probe = true},
     "resample:up=3,down=7,digital=merge",
     PLAIT_FLOAT32,
     "b3b35f696d36cec0",
     0},
    {{9, 300, LOUD, .probe = true},
     "mute:level=70000,share=0.3,width=3 decimate:2,digital=merge",
     PLAIT_FLOAT32,
     "1876607346478ed8",
     0},
    {{9, 300, .probe = true},
     "select:8,7,0-5,8 destripe:window_seconds=0.005,offsets=keep," REFERENCE_OF_1,
     PLAIT_FLOAT32,
     "dd83d6bace4961f6",
     0},
    {{7, 530, .probe = true}, MAIN_JOB, PLAIT_INT16, "0fa4ada7d063d7e7", 0},
    {{19, 300, .dtype = PLAIT_FLOAT32},
     "notch:3000,q=2,phase=causal,initial=rest car",
     PLAIT_FLOAT32,
     "a53f2d49e5e6d89f",
     0},
    {{3, 90, .probe = true},
     "shift:shifts=0.25,-1.5,0 firwin:9,high=900,edges=odd,method=fft "
     "resample:up=2,down=3,edges=reflect,filter=scipy,digital=sample",
     PLAIT_FLOAT32,
     "d3c30c01cdd7dc09",
     0},
    {{18, 40, LOUD, .probe = true}, "cmr:unused=keep", PLAIT_INT16, "ddd4a6806991f849", 45},
    {{7, 30, .probe = true, .gap = 11},
     "bad_channels:interpolate,noise=1,unused=keep,scope=all",
     PLAIT_FLOAT32,
     "0c1a95394c656ba1",
     0},
    {{21, 19, .probe = true},
     "cmr:scope=shank,unused=keep car:scope=shank,channels=1-17,unused=keep "
     "cmr:radius=40,scope=all,unused=keep laplacian:unused=keep",
     PLAIT_FLOAT32,
     "69b8951a9a1242a8",
     0},
    {{7, 300, .probe = true}, "median:5 teager:lag=2 root", PLAIT_FLOAT32, "b129afb674b5240f", 0},
    {{3, 100, .probe = true},
     "median:65 offset:-2000 clamp:-9,9 scale:0.3 rectify square log",
     PLAIT_INT16,
     "8aa93f4eef7adb15",
     0},
    {{3, 120, .probe = true},
     "median:177 resample:down=5,edges=odd,filter=scipy,digital=sample",
     PLAIT_FLOAT32,
     "f4512db603327786",
     0},
    {{9, 300, .probe = true},
     "mute:level=0,jump=150,share=0.1,detect=here "
     "subtract:0.1,50,-7,events=0,40,41,amplitudes=1,0.3,-2,before=1 "
     "decimate:3,order=2,filter=scipy,digital=sample",
     PLAIT_FLOAT32,
     "5a6756e65281e5cd",
     0},
    {{19, 6000, .pattern = NOISE, .gap = 5500},
     "blank:events=2,90,100,400,5490,5990,durations=0,0,0,0.16,0,0 blank:events=50,fill=zero",
     PLAIT_FLOAT32,
     "ba8a5af889469666",
     0},
    {{19, 2000, .pattern = NOISE},
     "highpass:300 autoblank:level=150,jump=100,settle=100,share=0.3,before=1,after=2",
     PLAIT_FLOAT32,
     "4ef0da3946f0fef3",
     0},
    {{19, 4000, .pattern = NOISE},
     "highpass:300 autoblank:level=200,jump=0,settle=30,share=0.35,after=150",
     PLAIT_FLOAT32,
     "2cfcf2b6a7dbbc9b",
     0},
    {{7, 400, .probe = true},
     "subtract:events=30,90,150,155,250,330,amplitudes=1,2,-1,1,0.5,1,before=2,after=1ms",
     PLAIT_FLOAT32,
     "b13e7bb7a797cee2",
     0},
};

static golden large_cases[] = {
    {{20, 6000, .pattern = NOISE},
     "notch:600,harmonics=4 dither:24,full_scale=4096 envelope:low=50",
     PLAIT_FLOAT32,
     "39ab3bc7fbf1a6de",
     0},
    {{100, 900, .probe = true},
     "clock:0,0.0002,1,1.0003,digital=merge",
     PLAIT_INT16,
     "0af72c1fc1fc403d",
     0},
    {{3, 40000, .pattern = NOISE, .gap = 9000},
     "highpass:300 clock:0,0,0.5,0.501,2,2,rate=36000.5,segments=48000,7.25,digital=merge",
     PLAIT_FLOAT32,
     "ef4a61137f95f96a",
     0},
    {{21, 6000, .probe = true},
     "clock:0,-0.001,1,0.9991,rate=2500,segments=200,0,250,230,digital=merge lowpass:300",
     PLAIT_FLOAT32,
     "588be4321188f171",
     0},
    {{70, 3000, .probe = true},
     "resample:down=12,digital=sample firband:low=20",
     PLAIT_FLOAT32,
     "2fa523f4c197eb6a",
     0},
    {{2, 9000, .pattern = NOISE},
     "resample:up=147,down=160,filter=audio,digital=sample",
     PLAIT_FLOAT32,
     "4a1fe7e248578356",
     0},
    {{5, 3000, .pattern = NOISE, .gap = 20},
     "decimate:3,digital=sample highpass:30,phase=causal decimate:2,phase=causal,digital=sample "
     "resample:up=3,digital=sample",
     PLAIT_FLOAT32,
     "1480448c1d88485a",
     0},
    {{70, 4000, .probe = true},
     "highpass:300 destripe:unused=keep",
     PLAIT_FLOAT32,
     "b5d083dcb1a3c2b2",
     0},
    {{3, 3000, .pattern = NOISE},
     "bandpass:300,6000,design=ellip,ripple=0.1,attenuation=60 highpass:100,order=9,design=bessel "
     "bandstop:900,1100,design=cheby2,attenuation=40 sos:0.1,0,0,1,-0.9,0 "
     "decimate:12,order=10,filter=scipy,digital=sample",
     PLAIT_FLOAT32,
     "91576b7bbcf3a0bb",
     0},
    {{17, 5000, .pattern = TIES}, "offset:-1 median:513", PLAIT_FLOAT32, "f1eff9ef2e1a581e", 0},
    {{2, 4500, .pattern = NOISE},
     "offset:-2000 median:3839 median:3841",
     PLAIT_FLOAT32,
     "b348099fa03b0690",
     0},
    {{35, 2000, .probe = true},
     "highpass:3000 median:129 median:5 log",
     PLAIT_FLOAT32,
     "862f1d305ee3c710",
     0},
    {{40, 21000, .probe = true, .gap = 9000},
     "bad_channels:interpolate,unused=keep,scope=all",
     PLAIT_FLOAT32,
     "a5f706cc946f7a9e",
     0},
    {{385, 1500, .probe = true}, MAIN_JOB, PLAIT_INT16, "323712663842b5f9", 0},
    {{385, 700, .probe = true}, MAIN_JOB, PLAIT_FLOAT32, "dc2b9e2a17565430", 0},
    {{1, 1, .pattern = NOISE}, MAIN_JOB, PLAIT_FLOAT32, "2a33816ed7e0c373", 0},
    {{3, 140000, .pattern = NOISE}, "whiten:offsets=keep", PLAIT_FLOAT32, "a439bd0160e751eb", 0},
    {{3, 20000, .pattern = NOISE}, "bandpass:0.5,300", PLAIT_FLOAT32, "fc20ee8766a82692", 0},
    {{2, 70000, .pattern = NOISE},
     "highpass:10,order=3 notch:200",
     PLAIT_FLOAT32,
     "8707ba62e98434b2",
     0},
    {{17, 2000, .pattern = NOISE},
     "lowpass:300,phase=causal,initial=rest",
     PLAIT_FLOAT32,
     "c88cce00a6ff6521",
     0},
    {{2, 3000, .pattern = NOISE},
     "bandstop:900,1100,order=11",
     PLAIT_FLOAT32,
     "16a8bdeea820adf6",
     0},
    {{4, 12000, .pattern = IMPULSE},
     "bandpass:300,6000 car whiten",
     PLAIT_FLOAT32,
     "a1f9787a6d85c70f",
     0},
    {{4, 3000, .pattern = IMPULSE},
     "lowpass:7500,order=3 cmr",
     PLAIT_FLOAT32,
     "3c779d43267f5e14",
     0},
    {{70, 700, .probe = true},
     "firwin:129,low=300,high=6000,edges=odd resample:down=12,filter=scipy,digital=sample",
     PLAIT_FLOAT32,
     "a538d0150890ab6d",
     0},
    {{1, 3000, .pattern = NOISE},
     "resample:up=147,down=160,filter=scipy,digital=sample gaussian:2.5",
     PLAIT_FLOAT32,
     "636a9d711b2e9b0b",
     0},
    {{4, 1500, .pattern = IMPULSE},
     "shift:shifts=0,0.1,0.5,0.9 fir:1,-2,0.5,phase=causal,edges=nearest",
     PLAIT_FLOAT32,
     "65a9d62af0dc8f5d",
     0},
    {{35, 5000, .pattern = NOISE, .gap = 900},
     "firband:low=600,high=6000",
     PLAIT_FLOAT32,
     "690dcde2d8b1d6fe",
     0},
    {{64, 300, .pattern = TIES}, "cmr", PLAIT_FLOAT32, "849152daf0d67a78", 0},
    {{1601, 50, .pattern = NOISE}, "cmr car", PLAIT_FLOAT32, "79a216ccc01ccf03", 0},
    {{130, 70, TIES, .probe = true},
     "cmr:inner=20,radius=150,scope=all,unused=keep cmr:channels=3-99,unused=keep "
     "car:radius=55,scope=shank,unused=keep",
     PLAIT_FLOAT32,
     "731621461abf7498",
     0},
    {{70, 600, .probe = true},
     "car:unused=keep whiten:nearest=32," WHITEN_OF_1 " whiten:radius=40," WHITEN_OF_1,
     PLAIT_FLOAT32,
     "e050b2f4da3fb075",
     0},
    {{45, 1000, LOUD, .probe = true}, "highpass:3000", PLAIT_INT16, "c2a392306573930c", 1117},
    {{5, 1000, LOUD, PLAIT_INT32, .probe = true},
     "highpass:3000",
     PLAIT_INT24,
     "2de3ad30d4c99cf3",
     0},
};

static void check_cases(const test_device *on, golden *cases, size_t count) {
    int wrong = 0;
    for (golden *each = cases; each < cases + count; each++) {
        result got = run_stages(&each->input, each->stages,
                                PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = each->dtype));
        plait_digest_text hash = plait_digest_format(plait_hash(got.bytes, got.size));
        free(got.bytes);
        hash.text[16] = '\0';
        if (strcmp(hash.text, each->hash) != 0 || got.clipped != each->clipped) {
            print_error("%d channels, %s: \"%s\", %" PRId64 "\n", each->input.channels,
                        each->stages, hash.text, got.clipped);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void small_cases_give_their_hashes(void **state) {
    check_cases(*state, small_cases, sizeof small_cases / sizeof *small_cases);
}

static void large_cases_give_their_hashes(void **state) {
    check_cases(*state, large_cases, sizeof large_cases / sizeof *large_cases);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_cases_give_their_hashes),
        cmocka_unit_test(large_cases_give_their_hashes),
    };
    return run_on_devices(tests, getenv("PLAIT_TEST_SMALL") ? 1 : 2);
}
