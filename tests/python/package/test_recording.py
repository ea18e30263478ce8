"""Lazy recordings, against the command, SciPy and NumPy's own indexing."""

import dataclasses
import gc
import inspect
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import scipy.signal

import plait
from plait import _index, _plan, _stages, _table

STAGES = ["bandpass:300,6000", "cmr", "whiten"]


@pytest.fixture
def chain(small):
    return plait.open(small).bandpass(300, 6000).cmr().whiten()


def noise(frames=3000, channels=5, dtype=np.int16):
    return np.random.default_rng(0).normal(0, 100, (frames, channels)).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "int16", "float64"])
def test_slices_and_files_are_the_commands(command, small, chain, tmp_path, dtype):
    command("run", small, "theirs.dat", *STAGES, "--dtype", dtype)
    expected = command.load("theirs.dat")
    typed = chain if dtype == "float32" else chain.astype(dtype)
    assert typed.shape == expected.shape and typed.dtype == dtype
    assert typed[12_345:23_456].tobytes() == expected[12_345:23_456].tobytes()
    facts = [dataclasses.asdict(channel) for channel in typed.channels]
    theirs = command.json("info", "theirs.dat")["channel_info"]
    assert facts == [{"full_scale": None} | channel for channel in theirs]

    summary = chain.save(tmp_path / "ours.dat", dtype=dtype, start=100, stop=-100)
    assert (summary.device, summary.samples) == ("cpu", len(expected) - 200)
    assert (tmp_path / "ours.dat").read_bytes() == expected[100:-100].tobytes()
    plait.verify(tmp_path / "ours.dat")


@pytest.mark.filterwarnings("ignore::plait.PlaitWarning")  # of the bad channels
def test_a_preset_is_the_commands(command, tmp_path):
    command("synth", "in.ap.bin", "--channels=32", "--seconds=0.5")
    command("run", "in.ap.bin", "out.dat", "--preset=ibl", "--dtype=float32")
    ours = plait.open(tmp_path / "in.ap.bin").preset("ibl")
    assert ours[:].tobytes() == command.load("out.dat").tobytes()


def test_values_are_physical_and_scipys():
    frames = noise()
    recording = plait.from_numpy(frames, 30000, gain=[1, 2, 3, 4, 0.5], offset=7, unit="uV")
    physical = frames * [1, 2, 3, 4, 0.5] + 7
    assert recording[:].dtype == np.float32 and np.array_equal(recording, physical)
    sections = scipy.signal.butter(3, 500, fs=30000, output="sos")
    expected = scipy.signal.sosfiltfilt(sections, physical, axis=0)
    np.testing.assert_allclose(recording.lowpass(500, order=3)[:], expected, rtol=0, atol=1e-3)


MASK = np.arange(3000) % 700 == 3
S = np.s_
KEYS = [
    *(5, -1, np.int8(7), (), ..., None, True, False, S[:], S[10:20], S[-50:], S[20:10], S[:9999]),
    *(S[::7], S[::-1], S[2900:100:-450], S[3, 2], S[-3, -1], S[:, 1], S[..., 4], S[5, ...]),
    *(S[10:900, ::-2], S[:, 3:1], S[None, 4:9, None, 1], S[..., None], S[7, ..., 2], S[..., 3, 1]),
    *([2999, 0, 0, -5], [], S[[1, 2000], [4, 0]], S[[[1], [2500]], [4, 0, 4]], S[40:45, [3, 1]]),
    *(S[[9, 3], 2], S[[9, 3], None, 2], S[[9, 3], ..., [1, 2]], S[range(4, 9), 1:], MASK),
    *(S[MASK, 1], S[:, [True, False, True, False, False]], noise() > 250, np.uint8([200, 3])),
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_indexing_is_numpys(key, monkeypatch):
    monkeypatch.setattr(_index, "_SCRATCH_BYTES", 10_000)
    recording = plait.from_numpy(noise(), 1000).highpass(50)
    got, expected = recording[key], recording[:][key]
    assert type(got) is type(expected) and got.shape == expected.shape
    assert got.tobytes() == expected.tobytes()


@pytest.mark.parametrize("key", [3000, -3001, (0, 5), (0, 0, 0), 1.5, "a", [3000], MASK[1:]])
def test_a_wrong_index_is_numpys_error(key):
    with pytest.raises(IndexError):
        plait.from_numpy(noise(), 1000)[key]


def test_one_channel_of_a_long_recording_needs_little_memory(monkeypatch):
    lengths, read = [], _plan.Plan.read
    monkeypatch.setattr(_index, "_SCRATCH_BYTES", 100 * 5 * 4)
    monkeypatch.setattr(_plan.Plan, "read", lambda *a: (lengths.append(len(a[2])), read(*a)))
    assert np.array_equal(plait.from_numpy(noise(), 1000)[:, 2], noise()[:, 2])
    assert lengths == [100] * 30


LAYOUTS = {
    "fortran": np.asfortranarray,
    "every other frame": lambda a: a[::2],
    "some channels": lambda a: a[:, 1:4],
    "every other channel": lambda a: a[:, ::2],
    "padded channels": lambda a: np.asfortranarray(a)[5:-5],
    "backwards": lambda a: a[::-1],
    "repeated": lambda a: np.broadcast_to(a[0], a.shape),
    "big-endian": lambda a: a.astype(">i2"),
    "unaligned": lambda a: np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    "one channel": lambda a: a[:, 3],
    "unsigned": lambda a: a.astype(np.uint16),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read(layout):
    array = LAYOUTS[layout](noise())
    expected = array.reshape(len(array), -1).astype(np.float32)
    recording = plait.from_numpy(array, 1000)
    del array
    gc.collect()
    assert np.array_equal(recording[:], expected)


def test_rates_are_exact():
    assert plait.from_numpy(noise(), 30000.12).exact_rate == Fraction("30000.12")
    assert plait.from_numpy(noise(), Fraction(30000, 13)).exact_rate == Fraction(30000, 13)
    assert plait.from_numpy(noise(), np.float64(2500)).rate == 2500


def test_opening_takes_the_commands_options(tmp_path, small):
    for name in "ab":
        noise().tofile(tmp_path / f"{name}.raw")
    raw = {"channels": 5, "rate": 1000, "dtype": np.int16, "gain": 0.5}
    with pytest.warns(plait.PlaitWarning):
        joined = plait.open(sorted(tmp_path.glob("*.raw")), raw=raw, channels=[4, 1])
    assert np.array_equal(joined, np.tile(noise()[:, [1, 4]], (2, 1)) / 2)
    assert [(each.start, each.stop) for each in joined.segments] == [(0, 3000), (3000, 6000)]
    assert len(plait.open(tmp_path.glob("*.raw"), raw=raw, contiguous=True).segments) == 1
    (stream,) = plait.streams(small.parent)
    assert np.array_equal(plait.open(small.parent, stream=stream), plait.synthesize(8, 2))


def test_every_stage_is_a_method_with_its_signature_and_help(command):
    stages = command.json("stages")
    assert [row.name for row in _table.ROWS] == [stage["name"] for stage in stages]
    for stage, row in zip(stages, _table.ROWS, strict=True):
        method = getattr(plait.Recording, row.identifier)
        assert method is getattr(_stages.Stages, row.identifier), "a method hides this stage"
        _, *parameters = inspect.signature(method).parameters.values()
        for ours, theirs in zip(parameters, stage["parameters"], strict=True):
            assert ours.name.rstrip("_") == theirs["name"].replace("-", "_")
            assert (ours.default is ours.empty) == theirs["required"]
            assert theirs["help"] in method.__doc__ and stage["help"] in method.__doc__
    expected = "order: int = 5, phase: Literal['zero', 'causal'] = 'zero'"
    assert expected in str(inspect.signature(plait.Recording.bandpass))


def test_stages_take_arrays_paths_and_channels(tmp_path):
    recording = plait.from_numpy(noise(), 1000, name=list("abcde"))
    matrix = np.triu(np.ones((5, 5)))
    np.save(tmp_path / "w.npy", matrix)
    for given in np.asfortranarray(matrix), matrix.tolist(), tmp_path / "w.npy":
        assert np.array_equal(recording.whiten(matrix=given), noise() @ matrix)
    assert np.array_equal(recording.fir([0, 1], phase="causal")[1:], noise()[:-1])
    for given in [3, "a"], "3,0", np.array([3, 0]):
        assert np.array_equal(recording.select(given), noise()[:, [3, 0]])


def test_names_and_paths_are_never_taken_for_numbers_or_lists(tmp_path):
    recording = plait.from_numpy(noise(), 1000, name=["1", "2", "Fp1,F3", "a=b", '5"'])
    chosen = recording.select(["1", 1, '5"']), recording.select(["a=b", "Fp1,F3", "2"])
    assert np.array_equal(np.hstack(chosen), noise()[:, [0, 1, 4, 3, 2, 1]])
    recording.save(tmp_path / "in.dat")
    assert plait.open(tmp_path / "in.dat", channels=["2"]).channels[0].name == "2"
    np.save(tmp_path / "a=1,2.npy", [0, 1])
    assert np.array_equal(recording.fir(tmp_path / "a=1,2.npy", phase="causal")[1:], noise()[:-1])


def test_a_channels_whole_numbers_are_floats():
    (channel,) = plait.from_numpy([1], 10, gain=2, x=3, y=4).channels
    assert {type(getattr(channel, name)) for name in ("gain", "offset", "shift", "x")} == {float}


def test_iterating_computes_many_frames_at_a_time(monkeypatch):
    recording, reads = plait.from_numpy(noise(), 1000), []
    monkeypatch.setattr("plait._recording._ITERATED_SAMPLES", 5 * (len(recording) - 1))
    monkeypatch.setattr(
        "plait._index.gather", lambda *given, real=plait._index.gather: reads.append(real(*given))
    )
    assert np.array_equal(list(recording), noise()) and len(reads) == 2


def test_work_is_done_where_no_thread_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr("threading.Thread.start", refuse)
    assert np.array_equal(plait.from_numpy(noise(), 1000), noise())


def test_a_replay_is_told_where_its_input_has_gone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        noise().tofile(name)
    raw = {"channels": 5, "rate": 1000, "dtype": noise().dtype}
    plait.open([b"a", "b"], raw=raw, channels=[1, 3], contiguous=True).car().save("first.dat")
    (tmp_path / "a").rename("moved")
    with pytest.raises(FileNotFoundError, match="name it with option `input`"):
        plait.replay("first.dat", "again.dat")
    assert plait.replay("first.dat", "again.dat", input=["moved", "b"])


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda r: r.bandpass(300), TypeError, "bandpass.*high"),
        (lambda r: r.lowpass("300,order=2"), TypeError, "must be a number"),
        (lambda r: r.lowpass(30, order=2.5), ValueError, "whole number"),
        (lambda r: r.lowpass(30, phase="zero,order=2"), ValueError, "cannot be given"),
        (lambda r: r.lowpass(float("nan")), ValueError, "above 0"),
        (lambda r: r.lowpass(600)[0], ValueError, "500"),
        (lambda r: r.apply("bandpas:1,2"), ValueError, "did you mean"),
        (lambda r: r.select([True, False]), TypeError, "flatnonzero"),
        (lambda r: r.astype(complex)[0], ValueError, "complex128"),
        (lambda r: r.with_options(threads=2**32 + 1), ValueError, "threads"),
        (lambda r: r.with_options(memory=10).car()[0], ValueError, "too few"),
        (lambda r: r.statistics(progress=lambda *_: r[0]), RuntimeError, "its own progress"),
        (lambda r: r.to("cuda:99")[0], plait.DeviceError, "cuda:99"),
        (lambda r: plait.open("no such.bin"), FileNotFoundError, "no such.bin"),
        (lambda r: plait.open(""), ValueError, "no path"),
        (lambda r: plait.from_numpy(noise(), 1, shank=2**32), ValueError, "shank"),
        (lambda r: plait.open("a\0b"), ValueError, "NUL"),
        (lambda r: plait.from_numpy(noise(), -1), ValueError, "rate"),
        (lambda r: plait.from_numpy(noise(), 1, gain=[1, 2]), ValueError, "5 channels"),
        (lambda r: plait.from_numpy([1.0, np.nan], 10).lowpass(1)[:], plait.DataError, "sample 1"),
    ],
)
def test_mistakes_are_ordinary_exceptions(mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake(plait.from_numpy(noise(), 1000))


def test_warnings_point_at_the_callers_line(tmp_path):
    (tmp_path / "cut.raw").write_bytes(bytes(43))
    with pytest.warns(plait.PlaitWarning, match="3 spare bytes") as caught:
        plait.open(tmp_path / "cut.raw", raw="channels=2,rate=1,dtype=int16")
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(
        plait.PlaitWarning, match=f"{np.sum(noise() != noise().astype('i1'))} samples"
    ):
        plait.from_numpy(noise(), 1).save(tmp_path / "narrow.dat", dtype="int8")


def test_nothing_is_replaced_without_force_and_the_input_never(tmp_path):
    path = tmp_path / "out.dat"
    plait.from_numpy(noise(), 1).save(path)
    with pytest.raises(FileExistsError, match="option `force`"):
        plait.from_numpy(-noise(), 1).save(path)
    plait.from_numpy(-noise(), 1).save(path, force=True)
    for recording in plait.open(path), plait.from_numpy(np.memmap(path, np.int16)[5:], 1):
        with pytest.raises(FileExistsError, match="never replaced"):
            recording.save(path, force=True)
    assert path.read_bytes() == (-noise()).tobytes()


def test_a_run_is_replayed_and_damage_is_found(chain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    array = plait.from_numpy(noise(), 1000)
    for recording, given in (chain, None), (array.highpass(9).whiten(), array):
        recording.save("first.dat", force=True)
        assert plait.replay("first.dat", "again.dat", input=given, force=True)
        assert (tmp_path / "again.dat").read_bytes() == (tmp_path / "first.dat").read_bytes()
    with pytest.raises(plait.DataError, match="input"):
        plait.replay("first.dat", "other.dat", input=plait.from_numpy(-noise(), 1000))
    np.memmap("first.dat", np.int16)[999] += 1
    with pytest.raises(plait.DataError):
        plait.verify("first.dat")


def test_progress_is_shown_or_reported(chain, tmp_path, capsys):
    chain.save(tmp_path / "quiet.dat")
    assert capsys.readouterr().err == ""
    chain.save(tmp_path / "bar.dat", progress=True)
    assert "running [" + "#" * 30 + "] 100%" in capsys.readouterr().err
    calls = []
    chain.save(tmp_path / "calls.dat", progress=lambda *now: calls.append(now))
    assert calls[0][0] == "fitting whiten" and calls[-1] == ("running", 60_000, 60_000)


def test_an_exception_in_progress_cancels(chain, tmp_path):
    with pytest.raises(ZeroDivisionError):
        chain.save(tmp_path / "out.dat", progress=lambda *now: 1 / 0)
    assert not list(tmp_path.iterdir())


def test_a_cancelled_save_is_resumed(chain, tmp_path):
    def stop_half_way(activity, done, total):
        assert activity != "running" or done < total // 2

    stepwise = chain.astype("float32").with_options(chunk=1000)
    with pytest.raises(AssertionError):
        stepwise.save(tmp_path / "out.dat", progress=stop_half_way)
    assert [path.name for path in tmp_path.iterdir()] == ["out.dat.partial"]
    assert 0 < stepwise.save(tmp_path / "out.dat", resume=True).resumed < len(chain)
    assert (tmp_path / "out.dat").read_bytes() == chain[:].tobytes()


@pytest.mark.filterwarnings("ignore::plait.PlaitWarning")
@pytest.mark.parametrize("stop", [9000, 10_000, 11_000, 25_000])
def test_a_save_is_resumed_around_a_gap(tmp_path, stop):
    def interrupt(activity, done, total):
        assert activity != "running" or done < stop

    whole, parts = plait.synthesize(32, 3), [tmp_path / "a.ap.bin", tmp_path / "b.ap.bin"]
    whole.save(parts[0], stop=10_000)
    whole.save(parts[1], start=50_000)
    joined = plait.open(parts).highpass(300).with_options(chunk=1000)
    assert joined.save(tmp_path / "one.dat").filled == 40_000
    with pytest.raises(AssertionError):
        joined.save(tmp_path / "out.dat", progress=interrupt)
    (draft,) = (tmp_path / "out.dat.partial").glob("plait-*.partial")
    with draft.open("r+b") as file:
        file.seek(draft.stat().st_size // 2)
        file.write(b"damage")
    assert 0 < joined.save(tmp_path / "out.dat", resume=True).resumed < len(joined)
    assert (tmp_path / "out.dat").read_bytes() == (tmp_path / "one.dat").read_bytes()
    plait.verify(tmp_path / "out.dat")


def test_ctrl_c_stops_days_of_work_and_other_threads_run_meanwhile(script):
    printed = script(
        """
        import os, signal, threading, time, plait
        signal.signal(signal.SIGINT, signal.default_int_handler)
        endless = plait.synthesize(2, 1e7).bandpass(300, 6000)
        first = endless[:100].tobytes()
        for work in lambda: endless.save("out.dat", stop=10**8), lambda: endless[::10**6, 0]:
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                work()
            except KeyboardInterrupt:
                print(os.listdir(), endless[:100].tobytes() == first)
        """
    )
    assert printed.splitlines() == ["['script.py'] True"] * 2


def test_a_pickle_is_the_recipe_and_what_was_fitted(chain, tmp_path, monkeypatch, small):
    expected = chain[500:900]
    monkeypatch.chdir(small.parent)
    relative = plait.open(small.name).apply(*STAGES).astype("float32")
    monkeypatch.chdir(tmp_path)
    assert len(pickle.dumps(relative)) < 10_000
    for recording, fits in (relative, True), (relative.fit(), False):
        copy, activities = pickle.loads(pickle.dumps(recording)), set()
        assert copy[500:900].tobytes() == expected.tobytes()
        copy.save("out.dat", force=True, progress=lambda name, *_, seen=activities: seen.add(name))
        assert ("fitting whiten" in activities) == fits


def test_a_file_that_changed_is_noticed_on_unpickling(tmp_path):
    path = tmp_path / "in.raw"
    noise().tofile(path)
    pickled = pickle.dumps(plait.open(path, raw="channels=5,rate=1,dtype=int16"))
    noise(10).tofile(path)
    with pytest.raises(plait.DataError, match="has changed"):
        pickle.loads(pickled)[0]


def test_threads_share_recordings_and_few_plans_are_kept(chain):
    expected = chain[:]
    copies = [chain.with_options(chunk=512 * (i + 1)) for i in range(_plan._MOST_KEPT + 3)]
    jobs = [(copy, start) for start in (0, 31_000, 50_000) for copy in copies * 2]
    with ThreadPoolExecutor(4) as pool:
        windows = pool.map(lambda job: job[0][job[1] : job[1] + 999], jobs)
        for (_, start), window in zip(jobs, windows, strict=True):
            assert window.tobytes() == expected[start : start + 999].tobytes()
    for copy in copies:
        copy[0]
    assert (
        sum(bool(copy._plan_caches.get(None)["float32"].plan) for copy in copies)
        == _plan._MOST_KEPT
    )


def test_a_spec_goes_to_the_command_and_back(command, small, chain, tmp_path):
    fitted = chain.fit().astype("float32")
    (tmp_path / "spec.json").write_text(json.dumps(fitted.to_spec()))
    command("run", small, "out.dat", "--spec=spec.json")
    assert (tmp_path / "out.dat").read_bytes() == chain[:].tobytes()
    again = plait.open(small).apply_spec(tmp_path / "spec.json")
    assert again.stored_dtype == "float32" and again[:].tobytes() == chain[:].tobytes()
    rest = plait.open(small).apply(STAGES[0]).apply_spec({"version": 1, "stages": STAGES[1:]})
    assert rest[:].tobytes() == chain[:].tobytes()
    for more in {"input": {"stop": "1s"}}, {"outputs": [{}, {}]}, {"outputs": [{"path": "a"}]}:
        with pytest.raises(ValueError, match=next(iter(more))):
            chain.apply_spec({"version": 1} | more)


def test_several_outputs_are_those_of_each_alone(small, tmp_path):
    source = plait.open(small)
    recordings = [source.highpass(300).astype("int16"), source.decimate(12).astype("float32")]
    paths = [tmp_path / "ap.dat", tmp_path / "lfp.dat"]
    summaries = plait.save(recordings, paths)
    assert [each.samples for each in summaries] == [60_000, 5000]
    assert [path.read_bytes() for path in paths] == [each[:].tobytes() for each in recordings]
    with pytest.raises(ValueError, match="made from one"):
        plait.save([source, plait.open(small)], paths, force=True)
    with pytest.raises(ValueError, match="a path for each"):
        plait.save(recordings, paths[:1], force=True)


def test_explain_is_the_commands_dry_run(command, small, chain):
    printed = command.json("run", small, "out.dat", *STAGES, "--dry-run")
    assert chain.explain()["outputs"][0]["stages"] == printed["outputs"][0]["stages"]
    assert chain.explain(dtype="float64")["outputs"][0]["dtype"] == "float64"
