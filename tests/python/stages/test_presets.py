"""Each preset against the peer that it follows.

With -s and PLAIT_TEST_LARGE=1, this prints the figures of docs/stages/presets.md.
"""

import json
import os

import numpy as np
import pytest

CHANNELS, SECONDS = (384, 2) if os.environ.get("PLAIT_TEST_LARGE") else (64, 0.5)
MIDDLE = slice(3000, -3000)  # each peer treats the ends in its own way


def compare(name, got, expected, limit):
    """By the RMS of the difference, as a share of the peer's."""
    assert got.shape == expected.shape
    difference = np.asarray(got, float) - expected
    share = np.sqrt(np.mean(difference**2) / np.mean(np.square(expected, dtype=float)))
    print(f"\n{name}: {100 * share:.2g}%, largest {np.abs(difference).max():.2g}")
    assert share < limit


class Probe:
    """A SpikeGLX recording, and what the peers need to know of its electrodes."""

    def __init__(self, plait, name):
        self.plait, self.name = plait, name
        self.info = plait.json("info", name)["channel_info"][:-1]
        self.header = {key: self.column(key) for key in ("x", "y", "shank")}
        self.header["sample_shift"] = self.column("shift")
        self.microvolts = plait.load(name)[:, :-1] * self.column("gain")

    def column(self, key):
        return np.array([channel[key] for channel in self.info])

    def run(self, *words):
        self.plait("run", self.name, "out.dat", "--dtype=float32", "--force", *words)
        return self.plait.load("out.dat")[:, :-1]


def synthesize(plait, channels=CHANNELS, seconds=SECONDS, rate=30000):
    """Every site is put to use, since the peers know of no reference site."""
    plait("synth", "rec.ap.bin", "--channels", channels, "--seconds", seconds)
    name = "rec.ap.bin" if rate == 30000 else "slow.dat"
    if rate != 30000:
        plait("run", "rec.ap.bin", name)
    path = plait.folder / f"{name}.plait.json"
    record = json.loads(path.read_text())
    record["description"] |= {"rate": rate, "exact_rate": str(rate)}
    for channel in record["description"]["channel_info"]:
        channel["used"] = True
    path.write_text(json.dumps(record))
    return Probe(plait, name)


def test_a_preset_is_the_stages_that_are_listed(plait):
    probe = synthesize(plait, 16, 0.1)
    paragraphs = plait("stages").stdout.split("--preset NAME")[1].strip().split("\n\n")[1:]
    presets = {each.split()[0]: each.splitlines()[1].split() for each in paragraphs}
    assert list(presets) == ["spikes", "ibl", "kilosort", "lfp", "ibl-lfp", "eeg"]
    for name, stages in presets.items():
        (plait.folder / "spec.json").write_text(json.dumps({"version": 1, "preset": name}))
        ways = [stages, ["--preset", name], ["--spec=spec.json"]]
        plans = [
            plait.json("run", probe.name, "o.dat", *way, "rectify", "--dry-run") for way in ways
        ]
        assert plans[0] == plans[1] == plans[2]
        plait("run", probe.name, f"{name}.bin", "--preset", name)
        plait("replay", f"{name}.bin", f"{name}.dat")
    assert "did you mean 'kilosort'" in plait.refuses("run", "a", "b.bin", "--preset=kilosrt")


@pytest.fixture(params=["white", "band-limited"])
def band(request, plait):
    """A probe, and the most difference to expect on it. Above 0.8 of the Nyquist frequency, `shift`
    attenuates and the peers' FFT does not, which comes to 12% of white noise."""
    probe = synthesize(plait)
    if request.param == "white":
        return probe, request.param, 0.13
    plait("run", probe.name, "limited.dat", "lowpass:9000,order=8", "--dtype=float32")
    return Probe(plait, "limited.dat"), request.param, 0.001


def test_spikes_is_spikeinterfaces_tutorial(plait, band):
    import spikeinterface.core as si
    import spikeinterface.preprocessing as sp

    probe, name, limit = band
    recording = si.NumpyRecording(np.float32(probe.microvolts), 30000)
    recording.set_dummy_probe_from_locations(np.c_[probe.column("x"), probe.column("y")])
    recording.set_channel_gains(1)
    recording.set_channel_offsets(0)
    recording.set_property("inter_sample_shift", probe.column("shift"))
    recording = sp.highpass_filter(recording, 400)
    bad, _ = sp.detect_bad_channels(recording, num_random_chunks=5, seed=0)
    recording = sp.common_reference(sp.phase_shift(recording.remove_channels(bad)))
    expected, got = recording.get_traces(), probe.run("--preset=spikes")
    kept = [each["name"] for each in plait.json("info", "out.dat")["channel_info"][:-1]]
    assert len(bad) > 0 and kept == list(probe.column("name")[recording.channel_ids])
    compare(f"spikes, {name}", got[MIDDLE], expected[MIDDLE], limit)


def test_ibl_is_their_destriping(band):
    import ibldsp.voltage

    probe, name, limit = band
    volts = probe.microvolts.T * 1e-6
    expected = ibldsp.voltage.destripe(volts, 30000, probe.header, channel_labels=True)
    compare(f"ibl, {name}", probe.run("--preset=ibl")[MIDDLE], expected.T[MIDDLE] * 1e6, limit)


@pytest.mark.parametrize("rate", [2500, 30000])
def test_ibl_lfp_is_their_destriping_of_it(plait, rate):
    import ibldsp.voltage

    probe = synthesize(plait, rate=rate)
    expected = ibldsp.voltage.destripe_lfp(probe.microvolts.T * 1e-6, rate, probe.header).T * 1e6
    got, expected = probe.run("--preset=ibl-lfp"), expected[:: rate // 2500]
    compare(f"ibl-lfp from {rate} Hz", got[250:-250], expected[250:-250], 0.001)


def test_lfp_keeps_the_field_potential(plait):
    plait("synth", "rec.ap.bin", "--channels=8", "--seconds=3")
    frames = plait.load("rec.ap.bin")
    theta = 238 * np.sin(2 * np.pi * 8 * np.arange(len(frames)) / 30000)
    frames[:, :-1] = np.rint(theta / 2.34375)[:, None]
    frames.tofile(plait.folder / "rec.ap.bin")
    (plait.folder / "rec.ap.bin.plait.json").unlink()
    got = Probe(plait, "rec.ap.bin").run("--preset=lfp")[2500:-2500]
    assert np.abs(np.ptp(got, axis=0) / 2 - 238).max() < 5


@pytest.mark.parametrize("name", ["spikes", "lfp"])
def test_a_recording_needs_no_adc_shifts(plait, name):
    frames = np.random.default_rng(2).normal(0, 20, (30000, 16)).astype(np.float32)
    stages = {
        "spikes": "highpass:400 bad_channels:remove cmr",
        "lfp": "bandpass:0.5,300,order=3 resample:about=2500",
    }
    expected = plait.process(frames, *stages[name].split())
    assert np.array_equal(plait.process(frames, "--preset", name), expected)


def test_eeg_is_mnes_filter_and_reference(plait, data):
    import mne

    path = data / "edf/mne/test.edf"
    plait("run", path, "out.dat", "--preset=eeg", "--dtype=float32", "--channels=0-127")
    raw = mne.io.read_raw_edf(path, preload=True, verbose="error").pick(range(128))
    raw.filter(1, 40, verbose="error").set_eeg_reference(verbose="error")
    compare("eeg", plait.load("out.dat"), raw.get_data(units="uV").T, 1e-5)


def test_kilosort_is_near_what_kilosort_sorts(plait):
    pytest.importorskip("kilosort")
    import torch
    from kilosort import io, preprocessing

    probe, cpu = synthesize(plait, seconds=4), torch.device("cpu")
    batches = io.BinaryFiltered(
        plait.folder / probe.name,
        CHANNELS + 1,
        chan_map=np.arange(CHANNELS),
        hp_filter=preprocessing.get_highpass_filter(device=cpu),
        device=cpu,
    )

    def read():
        each = [batches.padded_batch_to_torch(i) for i in range(batches.n_batches)]
        return torch.cat([batch[:, batches.nt : -batches.nt] for batch in each], 1).T.numpy()

    referenced = probe.run("highpass:300,order=3", "cmr") / probe.column("gain")
    compare("kilosort before whitening", referenced[MIDDLE], read()[MIDDLE], 0.06)
    batches.whiten_mat = preprocessing.get_whitening_matrix(
        batches, probe.column("x"), probe.column("y")
    )
    compare("kilosort", probe.run("--preset=kilosort")[MIDDLE], read()[MIDDLE], 0.08)
