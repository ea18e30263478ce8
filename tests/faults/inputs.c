/* Tiny recordings in each format: by the library's writers, and by hand where it has none. */
#include "base/text.h"
#include "faults/scenario.h"
#include "formats/scratch.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define NODE "in/session/Record Node 1"
#define RECORDING NODE "/experiment1/recording1"
#define STREAM RECORDING "/continuous/Probe-AP"

static const int16_t samples[] = {1, -2, 3, -4, 5, -6, 7, -8};

static void make_folders(const char *path) {
    char above[256];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(above, sizeof above, "%.*s", (int)(slash - path), path);
        mkdir(above, S_IRWXU);
    }
}

static void put_and_release(const char *path, plait_text *text) {
    put_bytes(path, text->data, text->length);
    plait_text_release(text);
}

/* Two signals, in two records of two samples. */
static void make_edf(void) {
    plait_text text = {0};
    plait_text_format(&text, "%-184s%-52s%-8s%-8s%-4s", "0", "768", "2", "1", "2");
    plait_text_format(&text, "%-16s%-176s%-8s%-8s", "Fz", "Cz", "uV", "uV");
    plait_text_format(&text, "%-8s%-8s%-8s%-8s", "-50", "-50", "50", "50");
    plait_text_format(&text, "%-8s%-8s%-8s%-168s", "-100", "-100", "100", "100");
    plait_text_format(&text, "%-8s%-72s", "2", "2");
    plait_text_append_bytes(&text, (const char *)samples, sizeof samples);
    put_and_release("in/a.edf", &text);
}

/* One chunk, as a zlib stream of one stored block. */
static void make_mtscomp(void) {
    plait_text text = {0};
    plait_text_append_bytes(&text, "\x78\x01\x01\x10\x00\xEF\xFF", 7);
    plait_text_append_bytes(&text, (const char *)samples, sizeof samples);
    unsigned low = 1, high = 0;
    for (size_t i = 0; i < sizeof samples; i++)
        high += low += ((const unsigned char *)samples)[i];
    plait_text_append_bytes(
        &text, (char[]){(char)(high >> 8), (char)high, (char)(low >> 8), (char)low}, 4);
    put_and_release("in/a.cbin", &text);
    put_text("in/a.ch", "{\"algorithm\": \"zlib\", \"dtype\": \"int16\", \"chunk_order\": \"F\","
                        "\"n_channels\": 2, \"sample_rate\": 30000, \"do_time_diff\": true,"
                        "\"do_spatial_diff\": false, \"chunk_bounds\": [0, 4],"
                        "\"chunk_offsets\": [0, 27]}");
}

/* A probe of two channels, which lost some samples. */
static void make_open_ephys(void) {
    make_folders(STREAM "/");
    put_bytes(STREAM "/continuous.dat", samples, sizeof samples);
    plait_text text = {0};
    plait_text_append_bytes(&text, "\x93NUMPY\x01\x00\x76\x00", 10);
    plait_text_format(&text, "%-117s\n", "{'descr': '<i8', 'fortran_order': False, 'shape': (4,)}");
    plait_text_append_bytes(&text, (const char *)(int64_t[]){5, 6, 20, 21}, 4 * sizeof(int64_t));
    put_and_release(STREAM "/sample_numbers.npy", &text);
    put_text(RECORDING "/structure.oebin",
             "{\"GUI version\": \"0.6.7\", \"continuous\": [{\"folder_name\": \"Probe-AP/\","
             "\"sample_rate\": 30000, \"source_processor_name\": \"Neuropix-PXI\","
             "\"source_processor_id\": 100, \"stream_name\": \"Probe-AP\", \"num_channels\": 2,"
             "\"channels\": [{\"channel_name\": \"AP1\", \"bit_volts\": 0.195},"
             "{\"channel_name\": \"AP2\", \"bit_volts\": 0.195}]}]}");
    put_text(NODE "/settings.xml",
             "<SETTINGS><PROCESSOR nodeId='100'><STREAM name='Probe-AP'/>"
             "<NP_PROBE probe_part_number='PRB_1_4_0480_1'><ELECTRODE_XPOS CH0='11' CH1='43'/>"
             "<ELECTRODE_YPOS CH0='0' CH1='0'/></NP_PROBE></PROCESSOR></SETTINGS>");
}

static void make_probes(void) {
    put_text("in/probe.csv", "channel,x,y\n0,0,0\n1,20,40\n");
    put_text("in/kilosort.json", "{\"chanMap\": [1, 0], \"xc\": [0, 20], \"yc\": [0, 40]}");
    put_text("in/probeinterface.json",
             "{\"specification\": \"probeinterface\", \"probes\": [{\"ndim\": 2, \"si_units\": "
             "\"um\", \"contact_positions\": [[0, 0], [20, 40]], \"shank_ids\": [\"a\", \"b\"],"
             "\"device_channel_indices\": [1, 0]}]}");
}

static void save_if_built(plait_recording *recording, const char *path) {
    plait_status status = save(recording, path, false);
    assert_ok(status == PLAIT_ERROR_UNSUPPORTED ? PLAIT_OK : status);
}

static void make_synthetic(int electrodes, const char *const *paths) {
    plait_recording *recording = NULL;
    assert_ok(plait_recording_synthesize(
        PLAIT_SYNTH_OPTIONS(.channels = electrodes, .seconds = {FRAMES, 30000}), &recording));
    for (; *paths; paths++)
        save_if_built(recording, *paths);
    plait_recording_release(recording);
}

static void make_archive(const char *path, const char *codec) {
    plait_recording *input = open_file("in/a.ap.bin", NULL);
    plait_pipeline *pipeline = NULL;
    plait_plan *plan = NULL;
    assert_ok(plait_pipeline_create(&pipeline));
    assert_ok(plait_plan_create(pipeline, input, NULL, &plan));
    plait_status status =
        plait_plan_write(plan, (plait_range){0, FRAMES}, path, PLAIT_WRITE_OPTIONS(.codec = codec));
    assert_ok(status == PLAIT_ERROR_UNSUPPORTED ? PLAIT_OK : status);
    plait_plan_release(plan);
    plait_pipeline_release(pipeline);
    plait_recording_release(input);
}

/* Outputs whose records are gone have to be read by their own metadata. */
static void make_written(void) {
    make_synthetic(CHANNELS - 1, (const char *[]){"in/probe.ap.bin", NULL});
    make_synthetic(2, (const char *[]){"in/a.ap.bin", "in/a.dat", "in/a.npy", "in/a.wav",
                                       "in/bare.ap.bin", "in/bare.flac", "in/bare.zarr",
                                       "in/bare.si", NULL});
    plait_recording *plain = open_file("in/plain.dat", "channels=2,rate=1,dtype=int16");
    save_if_built(plain, "in/a.zarr");
    plait_recording_release(plain);
    make_archive("in/packed.ap.cbin", NULL);
    make_archive("in/archive.zarr", "wavpack");
    const char *const bare[] = {"packed.ap.cbin", "probe.ap.bin", "bare.ap.bin",
                                "bare.flac",      "bare.zarr",    "bare.si"};
    for (size_t i = 0; i < PLAIT_COUNT(bare); i++) {
        char record[64];
        snprintf(record, sizeof record, "in/%s.plait.json", bare[i]);
        remove(record);
    }
}

void make_inputs(void) {
    make_open_ephys();
    make_edf();
    make_mtscomp();
    make_probes();
    put_bytes("in/plain.dat", samples, sizeof samples);
    make_written();
    put_text("in/taps.txt", "0.25 0.5 0.25\n");
    put_text("in/spec.json",
             "{\"version\": 1, \"input\": {\"channels\": \"0-1\"}, \"stages\": [\"fir:taps.txt\","
             "{\"stage\": \"sos\", \"sections\": [[0.1, 0, 0, 1, -0.9, 0]]}], \"outputs\": ["
             "{\"path\": \"a.dat\", \"preset\": \"lfp\"}, {\"dtype\": \"float32\"}]}");
}
