"""Files that change while a recording has them open, or between a pickle and its use."""

import os
import pickle
import shutil
from contextlib import nullcontext

import numpy as np
import pytest

import plait

NAMES = ["in.dat", "in.npy", "in.wav", "in.flac", "in.si", "in.zarr"]
RAW = "channels=4,rate=1000,dtype=int16"

pytestmark = pytest.mark.filterwarnings("ignore::plait.PlaitWarning")


def noise(seed, frames=5000):
    return np.random.default_rng(seed).integers(-999, 999, (frames, 4), np.int16)


def write(path, seed):
    plait.from_numpy(noise(seed), 1000).save(path, force=True)
    return path


def write_in_place(path, other):
    for file in [path, *path.rglob("*")]:
        if file.is_file():
            file.write_bytes((other / file.relative_to(path)).read_bytes())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("in_place", [False, True])
def test_other_samples_under_the_same_name_are_an_error(tmp_path, name, in_place):
    path = write(tmp_path / name, 0)
    recording = plait.open(path)
    pickled = pickle.dumps(recording)
    if in_place:
        write_in_place(path, write(tmp_path / f"other-{name}", 1))
        (tmp_path / f"other-{name}.plait.json").replace(f"{path}.plait.json")
    else:
        write(path, 1)
    for stale in recording, pickle.loads(pickled):
        with pytest.raises((plait.DataError, OSError), match=r"has changed since|become shorter"):
            stale.save(tmp_path / "out.dat")
    assert not list(tmp_path.glob("out.*"))
    assert np.array_equal(plait.open(path)[:], noise(1))


@pytest.fixture
def path(tmp_path):
    noise(0).tofile(tmp_path / "in.raw")
    return tmp_path / "in.raw"


def change_one_sample(path):
    with path.open("r+b") as file:
        file.seek(10)
        file.write(b"\x7f\x7f")


def change_through_a_map(path):
    np.memmap(path, np.int16, "r+")[5] += 1


def overwrite_and_keep_the_time(path):
    times = path.stat().st_atime_ns, path.stat().st_mtime_ns
    noise(1).tofile(path)
    os.utime(path, ns=times)


def overwrite_with_more(path):
    noise(1, 6000).tofile(path)


@pytest.mark.parametrize(
    "change",
    [change_one_sample, change_through_a_map, overwrite_and_keep_the_time, overwrite_with_more],
)
def test_any_kind_of_overwriting_is_noticed(path, change):
    recording = plait.open(path, raw=RAW)
    pickled = pickle.dumps(recording)
    assert np.array_equal(recording[:100], noise(0)[:100])
    change(path)
    for stale in recording, pickle.loads(pickled), recording.highpass(100):
        with pytest.raises(plait.DataError, match=r"in.raw' has changed since it was opened"):
            stale[:100]


def append(path):
    with path.open("ab") as file:
        file.write(b"more than a frame")


def restore_from_a_copy(path):
    shutil.copy2(path, path.with_name("copy")).replace(path)


HARMLESS = {
    "chmod": lambda path: path.chmod(0o400),
    "link": lambda path: os.link(path, path.with_name("link")),
    "restore": restore_from_a_copy,
    "move": lambda path: path.rename(path.with_name("moved")),
    "delete": lambda path: path.unlink(),
    "append": append,
}


@pytest.mark.parametrize("change", HARMLESS)
def test_what_leaves_the_samples_alone_is_no_error(path, change):
    recording = plait.open(path, raw=RAW)
    pickled = pickle.dumps(recording)
    HARMLESS[change](path)
    assert np.array_equal(recording[:], noise(0))
    if change in ("chmod", "link", "restore"):
        assert np.array_equal(pickle.loads(pickled)[:], noise(0))


@pytest.mark.parametrize("spoilt", [False, True])
def test_a_run_reads_a_file_again_if_it_grew(tmp_path, spoilt):
    """One sample is too little for the pieces to show."""
    path, frames = tmp_path / "in.raw", noise(0, 50_000)
    frames.tofile(path)
    waiting = [True]

    def meddle(activity, done, total):
        if activity == "running" and done > 0 and waiting and waiting.pop():
            append(path)
            if spoilt:
                change_one_sample(path)

    chain = plait.open(path, raw=RAW).with_options(chunk=16).scale(2)
    with pytest.raises(plait.DataError, match="during the run") if spoilt else nullcontext():
        chain.save(tmp_path / "out.dat", dtype="float32", progress=meddle)
    assert len(list(tmp_path.glob("out.*"))) == (0 if spoilt else 2)
