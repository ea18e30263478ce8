"""Dask arrays, and saving on a scheduler and worker processes of our own, on loopback."""

import json
import os
import signal
from pathlib import Path

import distributed
import numpy as np
import pytest

import plait
import plait.dask

MIB = 1 << 20


class Watcher(distributed.WorkerPlugin):
    """Notes each plan that a worker fits. If the file `doom` exists, the worker that removes it
    is killed halfway through its part."""

    def __init__(self, folder):
        self.folder = folder

    def report(self, activity, done, total):
        if activity.startswith("fitting") and done == total:
            with (self.folder / "fits").open("a") as file:
                print(activity, file=file)
        if activity == "running" and total / 2 < done < total:
            try:
                (self.folder / "doom").unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass

    def setup(self, worker):
        run = plait._recording.run
        plait._recording.run = lambda work, report=None: run(work, self.report)


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return tmp_path_factory.mktemp("notes")


@pytest.fixture(scope="module")
def client(notes):
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # without a dashboard it still serves its metrics
        scheduler_kwargs={"dashboard": False},
        local_directory=str(notes),
        env={"PLAIT_DEVICE": "cpu"},
        silence_logs=50,
    )
    with cluster, distributed.Client(cluster) as client:
        client.register_plugin(Watcher(notes))
        yield client


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long.ap.bin"
    plait.synthesize(32, 3).save(path)
    return plait.open(path).bandpass(300, 6000).cmr().whiten().with_options(chunk=2048)


def assert_same_output(ours, theirs):
    assert ours.read_bytes() == theirs.read_bytes()
    one, other = (json.loads(Path(f"{path}.plait.json").read_text()) for path in (ours, theirs))
    assert one["checksum"]["samples"] == other["checksum"]["samples"]
    assert all(one["run"][key] == other["run"][key] for key in ("input", "output"))


def test_an_array_has_our_bytes_on_threads_and_on_the_cluster(chain, client):
    array, expected = chain.to_dask(frames=25_000), chain[:]
    assert array.chunks == ((25_000, 25_000, 25_000, 15_000), (33,))
    for scheduler in "threads", client:
        assert array.compute(scheduler=scheduler).tobytes() == expected.tobytes()
    assert np.array_equal(
        array[20_000:70_000:9, [4, 1]].compute(), expected[20_000:70_000:9, [4, 1]]
    )


def test_a_killed_worker_costs_no_byte_and_the_fit_is_done_once(
    chain, client, notes, tmp_path, command
):
    chain.save(tmp_path / "alone.ap.bin")
    plait.dask.assign_devices(client, ["cpu", "cpu:0"])
    (notes / "fits").write_text("")
    (notes / "doom").touch()
    before, calls = set(client.run(os.getpid).values()), []
    summary = plait.dask.save(
        chain, tmp_path / "shared.ap.bin", part_bytes=MIB, progress=lambda *now: calls.append(now)
    )
    client.wait_for_workers(2, timeout=120)
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert set(client.run(lambda: os.environ["PLAIT_DEVICE"]).values()) == {"cpu", "cpu:0"}
    assert (notes / "fits").read_text() == "fitting whiten\n"
    assert (summary.device, summary.samples) == ("cpu", 90_000)
    assert calls[-1] == ("running", 90_000, 90_000)
    assert_same_output(tmp_path / "shared.ap.bin", tmp_path / "alone.ap.bin")
    command("verify", "shared.ap.bin")
    command("replay", "shared.ap.bin.plait.json", "again.ap.bin")
    assert not list(tmp_path.glob("*.partial"))


def test_a_batch_finishes_what_it_can(chain, client, tmp_path):
    spoilt = plait.from_numpy(np.r_[np.zeros(600_000), np.nan], 1000).lowpass(10)
    batch = {"a.dat": chain.astype("float32"), "b.dat": spoilt, "c.si": chain.select("0-3")}
    with pytest.raises(plait.DataError, match=r"sample 600000(.|\n)*b\.dat' was not written"):
        plait.dask.save(batch.values(), [tmp_path / name for name in batch], part_bytes=MIB)
    assert {path.name[0] for path in tmp_path.iterdir()} == {"a", "c"}
    batch["a.dat"].save(tmp_path / "alone.dat")
    assert_same_output(tmp_path / "a.dat", tmp_path / "alone.dat")
    plait.verify(tmp_path / "c.si")
    assert np.array_equal(
        plait.open(tmp_path / "c.si").astype("int16"), batch["c.si"].astype("int16")
    )


def test_a_batch_does_not_take_the_letters_of_one_path(chain):
    with pytest.raises(TypeError, match="list of paths"):
        plait.dask.save([chain] * 5, "a.dat")


def test_stopping_leaves_nothing(client, tmp_path):
    def interrupt(activity, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        plait.dask.save(
            plait.synthesize(8, 1000), tmp_path / "out.dat", part_bytes=MIB, progress=interrupt
        )
    assert not list(tmp_path.iterdir())


def test_an_input_that_was_replaced_gives_no_output(client, tmp_path):
    path = tmp_path / "in.dat"
    plait.synthesize(4, 1, seed=1).save(path)
    recording = plait.open(path).highpass(300)
    array = recording.to_dask()
    plait.synthesize(4, 1, seed=2).save(path, force=True)
    with pytest.raises(plait.DataError, match="has changed since it was opened"):
        plait.dask.save(recording, tmp_path / "out.dat", client=client)
    with pytest.raises(plait.DataError, match="has changed since it was opened"):
        array.compute()
    assert not list(tmp_path.glob("out.*"))


def test_a_codec_reaches_each_way_of_saving(chain, client, tmp_path):
    chain.save(tmp_path / "alone.zarr", codec="wavpack")
    plait.save([chain], [tmp_path / "listed.zarr"], codec="wavpack")
    paths = [tmp_path / "cluster.zarr", tmp_path / "cluster.cbin"]
    plait.dask.save([chain, chain], paths, client=client, codec="wavpack")
    for name in "alone", "listed", "cluster":
        assert "wavpack" in (tmp_path / f"{name}.zarr/traces_seg0/.zarray").read_text()
        assert np.array_equal(plait.open(tmp_path / f"{name}.zarr")[:99], plait.open(paths[0])[:99])
    chain.save(tmp_path / "alone.cbin")
    assert paths[1].read_bytes() == (tmp_path / "alone.cbin").read_bytes()
    with pytest.raises(ValueError, match="codec"):
        plait.dask.save(chain, tmp_path / "a.dat", client=client, codec="wavpack")


def test_a_cluster_restores_an_archive_exactly(client, data, tmp_path):
    source = data / "spikeglx/spikewrap/run-001_g0_t0.imec0.ap.bin"
    plait.open(source).save(tmp_path / "a.zarr")
    restored = tmp_path / "a.ap.bin"
    plait.dask.save(plait.open(tmp_path / "a.zarr"), restored, client=client, part_bytes=4 * MIB)
    for suffix in ".bin", ".meta":
        assert restored.with_suffix(suffix).read_bytes() == source.with_suffix(suffix).read_bytes()


def test_a_save_on_the_cluster_keeps_the_events(chain, client, tmp_path):
    noted = chain.with_events({"seconds": [0.5], "text": ["go"]})
    plait.dask.save(noted, tmp_path / "noted.ap.bin", part_bytes=4 * MIB)
    assert plait.open(tmp_path / "noted.ap.bin").stored_events()["sample"].tolist() == [15_000]


@pytest.mark.filterwarnings("ignore::plait.PlaitWarning")
def test_parts_may_start_and_end_within_a_gap(client, tmp_path):
    whole, parts = plait.synthesize(32, 3), [tmp_path / "a.ap.bin", tmp_path / "b.ap.bin"]
    whole.save(parts[0], stop=10_000)
    whole.save(parts[1], start=50_000)
    loud = plait.open(parts).highpass(300).scale(1e4)
    loud.save(tmp_path / "one.dat", dtype="int16")
    plait.dask.save(loud, tmp_path / "many.dat", dtype="int16", part_bytes=MIB)
    assert len(plait.open(tmp_path / "many.dat")) == len(whole)
    assert_same_output(tmp_path / "many.dat", tmp_path / "one.dat")
