"""The stages that use a probe's geometry, against SpikeInterface, ibl-neuropixel, MNE and NumPy."""

import base64
import json

import ibldsp.voltage
import mne
import numpy as np
import probeinterface
import pytest
import spikeinterface.core as si
import spikeinterface.preprocessing as sp
from scipy import signal

GOOD, DEAD, NOISY, OUTSIDE = range(4)
MICROVOLTS = ",unit=uV"


def staggered(count):
    """Neuropixels 1.0."""
    index = np.arange(count)
    return np.c_[np.array([43, 11, 59, 27])[index % 4], index // 2 * 20].astype(float)


def scattered(count):
    """In no order, and with no two distances alike."""
    return np.random.default_rng(5).uniform(0, [120, 9 * count], (count, 2))


def distances(positions):
    return np.linalg.norm(positions[:, None] - positions, axis=2)


def probe(plait, positions, shanks=0):
    table = np.c_[positions, np.broadcast_to(shanks, len(positions))]
    np.savetxt(plait.folder / "probe.csv", table, "%.17g", ",", header="x,y,shank", comments="")
    return "--probe=probe.csv"


def peer(frames, positions, rate=30000):
    recording = si.NumpyRecording(frames, rate)
    layout = probeinterface.Probe()
    layout.set_contacts(positions)
    layout.set_device_channel_indices(np.arange(len(positions)))
    recording.set_probe(layout)
    recording.set_channel_gains(1)
    recording.set_channel_offsets(0)
    return recording


def noise(frames, channels):
    random = np.random.default_rng(6)
    own, common = random.normal(0, 8, (frames, channels)), random.normal(0, 8, (frames, 1))
    return (own + common).astype(np.float32)


def fitted(plait, name, output="out.bin"):
    stages = json.loads((plait.folder / f"{output}.plait.json").read_text())["run"]["stages"]
    array = stages[-1]["arrays"][name]
    return np.frombuffer(base64.b64decode(array["base64"]), "<f4").reshape(array["shape"])


def check_reference(plait, name, options, frames, words, **as_peer):
    recording = peer(frames, as_peer.pop("positions", staggered(frames.shape[1])))
    operator = {"car": "average", "cmr": "median"}[name]
    expected = sp.common_reference(recording, operator=operator, **as_peer).get_traces()
    output = plait.process(frames, f"{name}:{options}", *words)
    assert np.abs(output - expected).max() <= (1e-5 if name == "car" else 0)


@pytest.mark.parametrize("name", ["car", "cmr"])
class TestReferences:
    def test_per_shank(self, plait, name):
        shanks = np.r_[np.arange(95) // 12 % 3, 7, 7]
        groups = [list(np.flatnonzero(shanks == shank)) for shank in set(shanks)]
        words = [probe(plait, staggered(97), shanks)]
        check_reference(plait, name, "scope=shank", noise(70, 97), words, groups=groups)

    def test_against_chosen_channels(self, plait, name):
        chosen = [1, 5, 6, 7, 32]
        check_reference(plait, name, "channels=32,1,5-7", noise(70, 33), [], ref_channel_ids=chosen)

    def test_against_chosen_channels_of_each_shank(self, plait, name):
        words = [probe(plait, staggered(6), np.arange(6) % 2)]
        lists = {"groups": [[0, 2, 4], [1, 3, 5]], "ref_channel_ids": [[0, 2], [1]]}
        check_reference(plait, name, "scope=shank,channels=0-2", noise(70, 6), words, **lists)

    @pytest.mark.filterwarnings("ignore:The following channels")
    @pytest.mark.parametrize(("inner", "outer"), [(30, 55), (0, 70), (50, 250)])
    def test_within_a_ring(self, plait, name, inner, outer):
        positions = scattered(75)
        ring = {"reference": "local", "local_radius": (inner, outer), "positions": positions}
        words = [probe(plait, positions)]
        check_reference(plait, name, f"inner={inner},radius={outer}", noise(70, 75), words, **ring)


def test_a_ring_has_its_outer_edge_but_not_its_inner_and_ties_go_to_the_earlier(plait):
    line = probe(plait, np.c_[np.zeros(7), np.arange(7) * 10])
    for options, sources in [
        ("radius=20,nearest=1", [1, 5]),
        ("radius=15,nearest=3", [0, 1, 5]),
        ("nearest=1", [1]),
    ]:
        weights = plait.process(np.eye(7, dtype=np.float32), f"car:inner=10,{options}", line)
        assert list(np.flatnonzero(weights[:, 3] < 0)) == sources


@pytest.mark.parametrize("stage", ["car:radius=50", "cmr:radius=50", "laplacian:nearest=4"])
def test_a_channel_without_neighbours_is_refused_unless_allowed(plait, stage):
    frames = noise(20, 1)
    path, *words = *plait.save(frames), probe(plait, staggered(1))
    assert "'0' has no neighbour" in plait.refuses("run", path, "out.bin", *words, stage)
    allowed = plait.process(frames, f"{stage},isolated=allow", words[1])
    np.testing.assert_array_equal(allowed, frames)


@pytest.mark.parametrize("stage", ["car:scope=shank", "cmr:scope=shank", "destripe"])
def test_a_channel_is_never_its_own_whole_reference(plait, stage):
    path, *words = *plait.save(noise(20, 5)), probe(plait, staggered(5), [0, 0, 0, 0, 3])
    refusal = plait.refuses("run", path, "out.bin", *words, stage)
    assert "'4' is the only channel in use on shank 3" in refusal
    assert "would become zero" in plait.refuses("run", path, "out.bin", *words, "select:1", stage)


@pytest.mark.parametrize(
    "stage", ["car:radius=50", "cmr:nearest=4", "bad_channels:interpolate,channels=5"]
)
def test_shanks_with_coordinates_of_their_own_are_not_neighbours(plait, stage):
    frames = noise(50, 24)
    alone = plait.process(frames[:, :12].copy(), stage, probe(plait, staggered(12)))
    both = probe(plait, np.tile(staggered(12), (2, 1)), np.arange(24) // 12)
    np.testing.assert_array_equal(plait.process(frames, stage, both)[:, :12], alone)


def test_laplacian_of_a_paraboloid(plait):
    x, y = np.mgrid[0:50:10, 0:60:10].reshape(2, -1)
    field = np.float32([3 * x**2 + 2 * y**2 + x * y - 7 * x + 100])
    output = plait.process(field, "laplacian", probe(plait, np.c_[x, y])).reshape(5, 6)
    np.testing.assert_allclose(output[1:-1, 1:-1], -(10**2) / 4 * (6 + 4), atol=1e-3)


def test_laplacian_along_a_shank_is_ibls_current_source_density(plait):
    frames, shanks, rows = noise(50, 24), np.arange(24) % 2, np.arange(24) // 2
    where = {"x": shanks * 5, "y": rows * 20, "col": shanks, "row": rows}
    density = ibldsp.voltage.current_source_density(frames.T, where, scale=False).T
    words = probe(plait, np.c_[where["x"], where["y"]], shanks)
    output = plait.process(frames, "laplacian:nearest=2", words)
    assert np.abs(output + density / 2)[:, 2:-2].max() < 1e-5


def cap():
    """Where MNE draws the electrodes of a BioSemi cap, a little shaken to leave no ties."""
    montage = mne.channels.make_standard_montage("biosemi64")
    info = mne.create_info(montage.ch_names, 512, "eeg").set_montage(montage)
    return mne.channels.make_eeg_layout(info).pos[:, :2] * 2e5 + scattered(64) / 10


@pytest.mark.parametrize("options", ["nearest=4", "radius=40000"])
def test_laplacian_on_an_eeg_cap(plait, options):
    frames, apart = noise(50, 64), distances(cap()) + np.diag(np.full(64, np.inf))
    reach = np.sort(apart, axis=0)[3] if options == "nearest=4" else 40000
    weights = (apart <= reach) / apart
    expected = frames - frames @ (weights / weights.sum(axis=0))
    output = plait.process(frames, f"laplacian:{options}", probe(plait, cap()))
    assert np.abs(output - expected).max() < 1e-5


def test_whitening_within_a_radius_is_spikeinterfaces(plait):
    frames, positions = noise(4000, 70), staggered(70)
    whole = {"num_chunks_per_segment": 1, "chunk_size": 4000, "seed": 0}
    expected = sp.whiten(peer(frames, positions), mode="local", radius_um=100, **whole)
    output = plait.process(frames, "whiten:radius=100", probe(plait, positions))
    assert np.abs(output - expected.get_traces()).max() < 1e-4


@pytest.mark.parametrize("count", [1, 32, 99])
def test_whitening_among_the_nearest_and_with_that_matrix_given(plait, count):
    frames, positions = noise(2000, 50), staggered(50)
    covariance, matrix = frames.T.astype(float) @ frames / len(frames), np.zeros((50, 50))
    for channel, apart in enumerate(distances(positions)):
        near = np.argsort(apart, kind="stable")[:count]
        values, vectors = np.linalg.eigh(covariance[np.ix_(near, near)])
        matrix[near, channel] = vectors / np.sqrt(values + 1e-6 * values.mean()) @ vectors[0]
    path, *words = *plait.save(frames), probe(plait, positions)
    plait("run", path, "out.bin", *words, f"whiten:nearest={count}")
    assert np.abs(plait.load("out.bin") - frames @ matrix).max() < 1e-5
    np.save(plait.folder / "w.npy", fitted(plait, "matrix"))
    plait("run", path, "again.bin", *words, f"whiten:nearest={count},matrix=w.npy")
    assert plait.load("again.bin").tobytes() == plait.load("out.bin").tobytes()


def detect(plait, frames, positions, *before, options="", rate=30000, more=MICROVOLTS, shanks=0):
    """Returns the labels with their measures, and the warnings."""
    path, raw = plait.save(frames, rate, more)
    words = [] if positions is None else [probe(plait, positions, shanks)]
    stages = *before, f"bad_channels:keep{options}"
    done = plait("run", path, "out.bin", raw, *words, *stages, "--force", "--stop=1")
    return fitted(plait, "labels"), done.stderr


def labels_of_peers(frames, positions, rate=30000):
    windows = {"num_random_chunks": 3, "chunk_duration_s": (len(frames) - 1) / rate / 2, "seed": 0}
    names = sp.detect_bad_channels(peer(frames, positions, rate), **windows)[1]
    ibls = ibldsp.voltage.detect_bad_channels(frames.T * 1e-6, rate)[0]
    return [["good", "dead", "noise", "out"].index(name) for name in names], ibls


def faulty(count=9000):
    """A probe with offsets, of which the top is outside the brain, and its labels."""
    random, labels = np.random.default_rng(7), np.zeros(64)
    labels[[9, 30]], labels[[17, 40]], labels[52:] = DEAD, NOISY, OUTSIDE
    frames = noise(count, 64)
    frames[:, 9], frames[:, 30] = 0, random.normal(0, 1, count)
    frames[:, 17] += random.normal(0, 25, count)
    frames[:, 40] += np.convolve(frames[:, :8].mean(axis=1), [0.6, 1.2, 0.6], "same")
    frames[:, 52:] = random.normal(0, 5, (count, 12))
    return frames + random.uniform(-500, 500, 64).astype(np.float32), labels


@pytest.mark.parametrize("before", [[], ["highpass:300"]])
def test_detection_agrees_with_the_peers(plait, before):
    frames, labels = faulty()
    table, warnings = detect(plait, frames, staggered(64), *before)
    for found in table[0], *labels_of_peers(frames, staggered(64)):
        np.testing.assert_array_equal(found, labels)
    assert "bad_channels: 2 dead (9, 30); 2 noisy (17, 40); 12 outside (52 to 63)\n" in warnings


def test_the_measures(plait):
    frames = faulty()[0]
    _, similarity, trend, power, rms = detect(plait, frames, None)[0]
    sos = signal.butter(6, 300, "highpass", fs=30000, output="sos")
    fast = signal.sosfilt(sos, frames.astype(float) - frames[0], axis=0)
    median = np.median(fast, axis=1)
    slopes = median @ fast / (median @ median)
    np.testing.assert_allclose(similarity, slopes, atol=1e-4)
    trends = [np.median(slopes[max(i - 5, 0) : i + 6]) for i in range(64)]
    np.testing.assert_allclose(trend, trends, atol=1e-4)
    np.testing.assert_allclose(rms, np.sqrt((fast**2).mean(axis=0)), rtol=1e-4)
    welch = ibldsp.voltage.detect_bad_channels(frames.T.astype(float) * 1e-6, 30000)[1]["psd_hf"]
    np.testing.assert_allclose(power, welch, rtol=0.06, atol=1e-9)


def test_detection_follows_depth_on_each_shank(plait):
    frames, labels = faulty()
    frames, labels = np.c_[frames, frames[:, :48]], np.r_[labels, labels[:48]]
    positions = np.r_[staggered(64), staggered(48) + np.array([250, 400])]
    order = np.random.default_rng(8).permutation(112)
    table, _ = detect(plait, frames[:, order].copy(), positions[order], shanks=order // 64)
    np.testing.assert_array_equal(table[0], labels[order])


def test_detection_without_positions_or_a_unit(plait):
    frames, labels = faulty()
    frames[:, 17] += np.random.default_rng(9).normal(0, 50, len(frames))
    table, _ = detect(plait, frames * np.float32(1e-6), None, more="")
    np.testing.assert_array_equal(table[0], np.where(labels == OUTSIDE, GOOD, labels))


def test_thresholds_can_be_given(plait):
    options = ",dead=2,noisy=9,noise=1,outside=0"
    table, _ = detect(plait, faulty()[0], staggered(64), options=options)
    assert list(np.flatnonzero(table[0])) == [9]


def test_detection_in_field_potentials_agrees_with_ibl(plait):
    random, labels = np.random.default_rng(10), np.zeros(64)
    labels[12], labels[33], labels[56:] = DEAD, NOISY, OUTSIDE
    slow = signal.lfilter([15], [1, -0.99], random.normal(0, 1, (10000, 1)), axis=0)
    frames = slow * np.linspace(1.3, 0.8, 64) * np.isin(labels, [GOOD, NOISY])
    frames += random.normal(0, np.where(labels == NOISY, 60, 8), frames.shape) + 900
    table, _ = detect(plait, frames.astype(np.float32), staggered(64), rate=2500)
    for found in table[0], ibldsp.voltage.detect_bad_channels(frames.T * 1e-6, 2500)[0]:
        np.testing.assert_array_equal(found, labels)


def test_a_fault_in_few_windows_does_not_count(plait):
    frames = noise(60_000, 12)
    frames[:30_000] = 0
    frames[50_000:, 3] *= 30
    frames[30_000:50_000, 7] *= 30
    assert list(detect(plait, frames, None)[0][0]) == [GOOD] * 7 + [NOISY] + [GOOD] * 4


@pytest.mark.parametrize(
    "before", ["cmr", "highpass:300 car", "bandpass:300,3000", "decimate:12", "lowpass:900 drop:63"]
)
def test_no_earlier_filter_or_reference_hides_a_fault(plait, before):
    frames, labels = faulty()
    table, _ = detect(plait, frames, staggered(64), *before.split())
    np.testing.assert_array_equal(table[0], labels[: 63 if "drop" in before else 64])


@pytest.mark.parametrize("reference", [np.mean, np.median])
def test_in_a_referenced_recording_it_makes_nothing_up(plait, reference):
    frames = noise(9000, 64)
    frames[:, 17] *= 4
    frames -= reference(frames, axis=1, keepdims=True)
    table, warnings = detect(plait, frames, staggered(64))
    assert "referenced already" in warnings
    assert list(np.flatnonzero(table[0])) == [17]


def test_channels_a_little_over_the_noise_limit_are_found_after_shift(plait):
    random, over = np.random.default_rng(11), [5, 14, 23, 36, 47, 58]
    power = np.where(np.isin(np.arange(64), over), 0.026, 0.008) * 15000
    frames = random.normal(0, np.sqrt(power - 64), (20000, 64)) + random.normal(0, 8, (20000, 1))
    shift = "shift:shifts=" + ",".join(str(i % 12 / 12) for i in range(64))
    table, _ = detect(plait, np.float32(frames), staggered(64), "highpass:300,order=3", shift)
    assert list(np.flatnonzero(table[0])) == over


def test_each_shank_has_its_own_common_noise(plait):
    random, shanks = np.random.default_rng(12), np.arange(64) // 48
    frames = random.normal(0, 6, (9000, 64)) + random.normal(0, 10, (9000, 2))[:, shanks]
    positions = np.r_[staggered(48), staggered(16) + np.array([250, 0])]
    assert not detect(plait, np.float32(frames), positions, shanks=shanks)[0][0].any()
    frames[:, 55] = random.normal(0, 2, 9000)
    table, _ = detect(plait, np.float32(frames), positions, shanks=shanks)
    assert list(table[0]) == [GOOD] * 55 + [DEAD] + [GOOD] * 8


@pytest.mark.parametrize(("rate", "reach", "common"), [(90, 25, 3), (90, 60, 1), (200, 40, 2)])
def test_a_large_fast_unit_is_not_noise(plait, rate, reach, common):
    random, time = np.random.default_rng(13), np.arange(-15, 45)
    spike = -np.exp(-((time / 4) ** 2)) + 0.3 * np.exp(-(((time - 14) / 9) ** 2))
    train = np.convolve(random.random(30000) < rate / 30000, 300 * spike, "same")
    frames = random.normal(0, 7, (30000, 32)) + random.normal(0, common, (30000, 1))
    frames += np.outer(train, np.exp(-((distances(staggered(32))[15] / reach) ** 2)))
    assert not detect(plait, np.float32(frames), staggered(32))[0][0].any()


def test_crackle_is_noise(plait):
    frames = noise(9000, 32)
    frames[::300, 4] += 600
    assert list(np.flatnonzero(detect(plait, frames, staggered(32))[0][0])) == [4]


@pytest.mark.parametrize(("rate", "scale"), [(256, 1), (2048, 1e-3), (5000, 1), (512, None)])
def test_on_an_eeg_cap_only_size_and_noise_count(plait, rate, scale):
    """The reference is at the top of the layout, so what the channels share fades towards it."""
    random, labels = np.random.default_rng(14), np.zeros(64)
    slow = signal.lfilter([1], [1, -0.9], random.normal(0, 1, (9000, 65)), axis=0)
    height = cap()[:, 1] / cap()[:, 1].max()
    frames = 3 * slow[:, :64] + 8 * slow[:, 64:] * np.maximum(0.8 - height, 0) * 2
    frames[np.arange(9000) % (3 * rate) < rate // 4, :2] += 150  # blinks
    frames[:, 20], frames[:, 30] = frames[:, 20] / 100, frames[:, 30] * 20
    labels[20], labels[30] = DEAD, NOISY
    table, _ = detect(plait, np.float32(frames), scale and cap() * scale, rate=rate)
    np.testing.assert_array_equal(table[0], labels)


@pytest.mark.parametrize(
    "frames", [noise(500, 1), noise(1, 5), noise(500, 1).repeat(5, 1), np.full((500, 5), 7.0)]
)
def test_awkward_data_has_no_bad_channel(plait, frames):
    table, _ = detect(plait, frames, staggered(frames.shape[1]))
    assert np.isfinite(table).all() and not table[0].any()


@pytest.mark.parametrize(("channels", "seed"), [(16, 1), (100, 2), (384, 0), (500, 3)])
def test_the_planted_channels_are_removed(plait, channels, seed):
    plait("synth", "rec.ap.bin", "--seconds=0.35", "--channels", channels, "--seed", seed)
    lines = (plait.folder / "rec.ap.meta").read_text().splitlines()
    meta = dict(line.split("=", 1) for line in lines)
    planted = np.zeros(channels + 1)
    planted[np.int_(meta["synthDeadChans"].split(","))] = DEAD
    planted[np.int_(meta["synthNoisyChans"].split(","))] = NOISY
    plait("run", "rec.ap.bin", "out.ap.bin", "bad_channels:remove")
    info = plait.json("info", "rec.ap.bin")["channel_info"]
    spatial = [each["used"] and each["kind"] == "signal" for each in info]
    np.testing.assert_array_equal(fitted(plait, "labels", "out.ap.bin")[0], planted[spatial])
    frames = plait.load("rec.ap.bin")
    np.testing.assert_array_equal(plait.load("out.ap.bin"), frames[:, planted == GOOD])
    if channels == 100:
        microvolts = np.float32(frames[:, :-1] * info[0]["gain"])
        for found in labels_of_peers(microvolts, staggered(100)):
            np.testing.assert_array_equal(found, planted[:-1])


def test_detection_in_real_samples_agrees_with_the_peers(plait, data):
    samples = next((data / "openephys/np_with_sync_v0.6").rglob("continuous.dat"))
    frames = np.float32(np.fromfile(samples, np.int16).reshape(-1, 385)[:, :384] * 0.195)
    table, _ = detect(plait, frames, staggered(384))
    for found in labels_of_peers(frames, staggered(384)):
        np.testing.assert_array_equal(table[0], found)
    assert list(np.flatnonzero(table[0])) == [191]  # the probe's reference site


def test_interpolating_a_list_is_spikeinterfaces(plait):
    frames, bad = noise(100, 40), [0, 7, 8, 9, 21, 39]
    for positions in staggered(40), np.c_[np.arange(40) % 2 * 32, np.arange(40) // 2 * 15]:
        expected = sp.interpolate_bad_channels(peer(frames, positions), bad).get_traces()
        stage = "bad_channels:interpolate,channels=0,7-9,21,39"
        output = plait.process(frames, stage, probe(plait, positions))
        assert np.abs(output - expected).max() < 1e-5
        np.testing.assert_array_equal(np.delete(output, bad, 1), np.delete(frames, bad, 1))


def test_interpolating_what_is_found_is_ibls(plait):
    (frames, labels), positions = faulty(), staggered(64) * [1, 0.75]
    expected = ibldsp.voltage.interpolate_bad_channels(frames.T.astype(float), labels, *positions.T)
    words = "bad_channels:interpolate,sigma=20", probe(plait, positions)
    assert np.abs(plait.process(frames, *words, more=MICROVOLTS) - expected.T).max() < 1e-4


def test_interpolation_reaches_across_an_eeg_cap(plait):
    field = np.float32([1e-3 * cap()[:, 0] + 100])
    broken = np.where(np.arange(64) == 47, np.float32(0), field)
    output = plait.process(broken, "bad_channels:interpolate,channels=47", probe(plait, cap()))
    np.testing.assert_allclose(output, field, rtol=0.02)


def test_a_channel_with_no_good_neighbour_becomes_zero(plait):
    path, raw = plait.save(noise(20, 3))
    stage = "bad_channels:interpolate,channels=0,sigma=1"
    assert (
        "became zero" in plait("run", path, "o.bin", raw, probe(plait, scattered(3)), stage).stderr
    )
    assert list(plait.load("o.bin").any(axis=0)) == [False, True, True]


@pytest.mark.parametrize(
    "stage",
    [
        "cmr",
        "car",
        "whiten",
        "destripe",
        "cmr:channels=2-9",
        "car:radius=60",
        "cmr:radius=60",
        "laplacian",
        "whiten:radius=40",
        "bad_channels:interpolate,channels=6-8",
    ],
)
def test_unused_sites_stay_out_and_become_zero(plait, stage):
    table = np.delete(np.c_[np.arange(16), staggered(16)], 7, 0)
    np.savetxt(plait.folder / "probe.csv", table, "%d", ",", header="channel,x,y", comments="")
    frames = noise(300, 16)
    first = plait.process(frames, stage, "--probe=probe.csv")
    frames[:, 7] = 30000
    second = plait.process(frames, stage, "--probe=probe.csv")
    np.testing.assert_array_equal(np.delete(first, 7, 1), np.delete(second, 7, 1))
    assert second[:, 7].tobytes() == bytes(4 * 300)
    kept = plait.process(
        frames, stage + ",:"[":" not in stage] + "unused=keep", "--probe=probe.csv"
    )
    np.testing.assert_array_equal(np.delete(kept, 7, 1), np.delete(second, 7, 1))
    np.testing.assert_allclose(kept[:, 7], 30000, rtol=1e-6)


def test_the_reference_site_of_a_real_probe(plait, data):
    source = next((data / "spikeglx/spikewrap").glob("*.ap.bin"))

    def run(*stages):
        plait("run", source, "o.bin", "bandpass:300,6000", *stages, "--dtype=float32", "--force")
        return plait.load("o.bin"), plait.json("info", "o.bin")["channel_info"]

    filtered, channels = run()
    assert channels[127]["name"] == "AP127" and not channels[127]["used"]
    assert list(np.flatnonzero(~run("cmr", "whiten")[0][:, :384].any(axis=0))) == [127]
    assert "AP127" not in [each["name"] for each in run("bad_channels:remove")[1]]
    filled, after = run("bad_channels:interpolate,channels=AP127,sigma=20")
    x, y = np.array([[each["x"], each["y"]] for each in channels[:384]]).T
    labels = np.arange(384) == 127
    expected = ibldsp.voltage.interpolate_bad_channels(filtered.T[:384].astype(float), labels, x, y)
    assert after[127]["used"] and np.abs(filled[:, :384] - expected.T).max() < 1e-3
    np.testing.assert_array_equal(filled[:, 384], filtered[:, 384])


@pytest.mark.parametrize(
    "stage",
    ["car:radius=50", "cmr:radius=50", "laplacian", "whiten:radius=50", "bad_channels:interpolate"],
)
def test_missing_positions_are_asked_for(plait, stage):
    path, raw = plait.save(noise(20, 4))
    assert "--probe" in plait.refuses("run", path, "out.bin", raw, stage)


@pytest.mark.parametrize(
    ("stage", "cause"),
    [
        ("car:inner=30", "needs its radius"),
        ("cmr:inner=55,radius=30", "below any radius"),
        ("cmr:radius=9000", "the limit for a median is 255"),
        ("car:scope=shank,channels=0", "on shank 1"),
        ("car:channels=M1", "no channel is named 'M1'"),
        ("laplacian:nearest=2,radius=30", "not both"),
        ("whiten:radius=30,matrix=ones.npy", "not near enough"),
        ("bad_channels:remove,channels=0-299", "every channel is bad"),
        ("bad_channels:keep,labels=0,1", "1 x 2, but the recording has 300"),
        ("bad_channels:keep,labels=halves.npy", "0.5 is not a label"),
        ("bad_channels:keep,channels=1,labels=0", "not both"),
    ],
)
def test_bad_settings_are_refused(plait, stage, cause):
    np.save(plait.folder / "ones.npy", np.ones((300, 300)))
    np.save(plait.folder / "halves.npy", np.full((1, 300), 0.5))
    path, *words = *plait.save(noise(20, 300)), probe(plait, staggered(300), np.arange(300) // 290)
    assert cause in plait.refuses("run", path, "out.bin", *words, stage)
