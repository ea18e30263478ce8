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

/* Appends a little-endian field of any size. */
static void append_field(plait_text *text, uint64_t value, size_t size) {
    for (; size > 0; size--, value >>= 8)
        plait_text_append_bytes(text, &(unsigned char){(unsigned char)value}, 1);
}

/* Version 1.0, with one amplifier named "A". */
static void append_intan_header(plait_text *text) {
    plait_text_append_bytes(text, "\x02\x27\x91\xC6\x01\0\0\0", 8);
    plait_text_append_bytes(text, &(float){20000}, sizeof(float));
    append_field(text, 0, 48);
    append_field(text, 1, 10);
    plait_text_append_bytes(text, (int16_t[]){1, 1, 1, 2, 0, 'A', 0, 0, 0, 0, 0, 1}, 24);
    append_field(text, 0, 20);
}

/* Two files of one block with a gap between them, and a header with its files beside it. */
static void make_intan(void) {
    make_folders("in/series/");
    make_folders("in/signals/");
    plait_text text = {0};
    for (unsigned file = 0; file < 2; file++) {
        append_intan_header(&text);
        for (unsigned i = 0; i < 90; i++) /* 60 numbers, and 60 samples of half their size */
            append_field(&text, 100 * file + i, 4);
        put_and_release(file ? "in/series/a_210612_100100.rhd" : "in/series/a_210612_100000.rhd",
                        &text);
    }
    append_intan_header(&text);
    put_and_release("in/signals/info.rhd", &text);
    put_bytes("in/signals/amp-A.dat", samples, sizeof samples);
    put_bytes("in/signals/time.dat", (int32_t[]){0, 1, 2, 3, 4, 5, 9, 10}, 8 * sizeof(int32_t));
}

static void make_brainvision(void) {
    put_text("in/eeg.vhdr", "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\n"
                            "DataFile=eeg.eeg\nMarkerFile=eeg.vmrk\nNumberOfChannels=2\n"
                            "SamplingInterval=1000\n[Binary Infos]\nBinaryFormat=INT_16\n"
                            "[Channel Infos]\nCh1=Fz,,0.5,\xB5V\nCh2=Trigger,,2\n");
    put_text("in/eeg.vmrk", "[Marker Infos]\nMk1=Stimulus,S  1,2,1,0\nMk2=New Segment,,3,1,0\n");
    put_bytes("in/eeg.eeg", samples, sizeof samples);
}

/* Version 2.3: one channel in two packets, and one event. */
static void make_blackrock(void) {
    plait_text text = {0};
    plait_text_append(&text, "NEURALCD\x02\x03");
    append_field(&text, 314 + 66, 276);
    append_field(&text, 1, 4);
    append_field(&text, 30000, 20);
    append_field(&text, 1, 4);
    plait_text_format(&text, "CC  %-18s", "chan1");
    plait_text_append_bytes(&text, (int16_t[]){-400, 400, -100, 100}, 8);
    plait_text_format(&text, "%-36s", "uV");
    for (unsigned packet = 0; packet < 2; packet++) {
        append_field(&text, 1, 1);
        plait_text_append_bytes(&text, (uint32_t[]){100 * packet, PLAIT_COUNT(samples)}, 8);
        plait_text_append_bytes(&text, samples, sizeof samples);
    }
    put_and_release("in/utah.ns5", &text);
    plait_text_append(&text, "NEURALEV\x02\x03  ");
    plait_text_append_bytes(&text, (uint32_t[]){336, 12, 30000}, 12);
    append_field(&text, 0, 312);
    plait_text_append_bytes(&text, (uint16_t[]){102, 0, 0, 1, 7, 0}, 12);
    put_and_release("in/utah.nev", &text);
}

/* Two channels of one record, and one event. */
static void make_neuralynx(void) {
    make_folders("in/lynx/");
    plait_text text = {0};
    for (int channel = 0; channel < 2; channel++) {
        plait_text_format(&text, "%-16384s", "######## Neuralynx\n-ADBitVolts 1e-6\n");
        plait_text_append_bytes(&text, (uint32_t[]){1000, 0, 0, 32000, PLAIT_COUNT(samples)}, 20);
        plait_text_append_bytes(&text, samples, sizeof samples);
        append_field(&text, 0, 1024 - sizeof samples);
        put_and_release(channel ? "in/lynx/CSC2.ncs" : "in/lynx/CSC1.ncs", &text);
    }
    plait_text_format(&text, "%-16390s", "######## Neuralynx\n");
    append_field(&text, 1100, 178);
    put_and_release("in/lynx/Events.nev", &text);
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
    make_intan();
    make_brainvision();
    make_blackrock();
    make_neuralynx();
    make_probes();
    put_bytes("in/plain.dat", samples, sizeof samples);
    make_written();
    put_text("in/taps.txt", "0.25 0.5 0.25\n");
    put_text("in/spec.json",
             "{\"version\": 1, \"input\": {\"channels\": \"0-1\"}, \"stages\": [\"fir:taps.txt\","
             "{\"stage\": \"sos\", \"sections\": [[0.1, 0, 0, 1, -0.9, 0]]}], \"outputs\": ["
             "{\"path\": \"a.dat\", \"preset\": \"lfp\"}, {\"dtype\": \"float32\"}]}");
}
