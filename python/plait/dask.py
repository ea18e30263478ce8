"""Many machines, through Dask. Each must see the input and the output under the same paths."""

import dataclasses
import fcntl
import hashlib
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any, overload

from distributed import Client, Future, Worker, WorkerPlugin, default_client
from numpy.typing import DTypeLike

from ._assembly import Assembly, write_part
from ._description import Description, dtype_size
from ._device import Device
from ._device import devices as list_devices
from ._native import check_count
from ._pipeline import Pipeline
from ._plan import Summary, Writing
from ._progress import Progress, reporting
from ._recording import Recording
from ._source import StrPath
from ._task import Reporter, run, warn

__all__ = ["assign_devices", "save"]

_LARGEST_PART = 1 << 30
_SMALLEST_PART = 32 << 20
_PARTS_PER_WORKER = 4
_MOST_AT_ONCE = 64  # outputs, each of which has a few files open


def _find_gpus() -> list[str]:
    """The GPUs of the best target only, since another target would list the same cards again."""
    gpus = [device for device in list_devices() if device.gpu and device.same_bytes]
    return [device.id for device in gpus if device.target == gpus[0].target]


class _DevicePlugin(WorkerPlugin):
    """Gives each worker a device, by the lowest free slot number on its machine.

    A slot is a file lock, so the slot of a worker that dies is free for its replacement.
    """

    name = "plait-devices"

    def __init__(self, devices: list[str] | None, idempotent: bool) -> None:
        self.devices, self.idempotent = devices, idempotent

    def _take_slot(self, folder: Path) -> int:
        view = [os.environ.get(name) for name in ("SLURM_JOB_ID", "CUDA_VISIBLE_DEVICES")]
        machine = hashlib.sha256(repr([socket.gethostname(), view]).encode()).hexdigest()[:16]
        for slot in count():
            self._slot = (folder / f"plait-{machine}-{slot}.seat").open("a")
            try:
                fcntl.flock(self._slot, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                self._slot.close()
        return slot

    def setup(self, worker: Worker) -> None:
        self._before = os.environ.get("PLAIT_DEVICE")
        if devices := self.devices or ([] if self._before else _find_gpus()):
            slot = self._take_slot(Path(worker.local_directory).parent)
            os.environ["PLAIT_DEVICE"] = devices[slot % len(devices)]

    def teardown(self, worker: Worker) -> None:
        if hasattr(self, "_slot"):
            self._slot.close()
            os.environ.pop("PLAIT_DEVICE", None)
            os.environ.update({"PLAIT_DEVICE": self._before} if self._before else {})


def assign_devices(client: Client, devices: Sequence[Device | str] | None = None) -> None:
    """Shares out each machine's devices among its worker processes, also those that come later.

    By default they are its GPUs, and a worker that has PLAIT_DEVICE keeps that. A recording that
    was given a device with `to` still uses that one. `save` does this by itself.
    """
    ids = None if devices is None else [str(device) for device in devices]
    client.register_plugin(_DevicePlugin(ids, idempotent=False))


def _fit(recording: Recording) -> tuple[Pipeline, Description]:
    return recording.fit()._pipeline, recording._description


def _write_part(recording: Recording, dtype: str, assignment: str) -> tuple[str, Summary]:
    return recording._use_plan(lambda plan: write_part(plan, assignment), dtype=dtype)


def _has_codecs(path: Path) -> bool:
    return path.suffix.lower() == ".zarr"


def _write_whole(recording: Recording, path: Path, dtype: str, writing: Writing) -> Summary:
    return run(lambda: recording._write(path, dtype, slice(None), writing))


class _Saving:
    """One call of `save`. Each output has a thread of its own, which mostly waits."""

    def __init__(self, client: Client, writing: Writing, part_bytes: int | None) -> None:
        self.client, self.writing, self.part_bytes = client, writing, part_bytes
        self.workers = max(1, len(client.nthreads()))
        self.stopped = threading.Event()
        self.frames: dict[Path, tuple[int, int]] = {}  # done, and in all
        self.warnings: list[str] = []

    def _submit(self, *call: Any) -> Future[Any]:
        future: Future[Any] = self.client.submit(*call, pure=False)
        return future

    def _await(self, futures: list[Future[Any]]) -> Iterator[tuple[int, Any]]:
        """Yields each future's index and result as it finishes. On exit, the rest are cancelled."""
        pending = {future: place for place, future in enumerate(futures)}
        try:
            while pending:
                if self.stopped.wait(0.02):
                    raise CancelledError
                for future in [future for future in pending if future.done()]:
                    yield pending.pop(future), future.result()
        finally:
            self.client.cancel(list(pending))

    def _choose_part_bytes(self, recording: Recording, dtype: str) -> int:
        size = recording.shape[0] * recording.shape[1] * dtype_size(dtype or recording.stored_dtype)
        even = size // (_PARTS_PER_WORKER * self.workers)
        return self.part_bytes or min(max(even, _SMALLEST_PART), _LARGEST_PART)

    def _write_parts(
        self, recording: Recording, dtype: str, assembly: Assembly, path: Path
    ) -> Summary:
        assignments, total = assembly.list_assignments(), len(recording)
        shared = self._submit(lambda: recording)  # one copy, and so one plan, for each worker
        futures = [self._submit(_write_part, shared, dtype, each) for each in assignments]
        parts: dict[int, tuple[str, Summary]] = {}
        for place, part in self._await(futures):
            parts[place] = part
            self.frames[path] = total * len(parts) // len(futures), total
        whole = run(lambda: assembly.finish([parts[place][0] for place in range(len(parts))]))
        devices = sorted({summary.device for _, summary in parts.values()})
        return dataclasses.replace(whole, device=",".join(devices))

    def save(self, recording: Recording, path: Path, dtype: str) -> Summary:
        recording._source.protect(path)
        ((_, (pipeline, known)),) = self._await([self._submit(_fit, recording)])
        fitted = recording._with_fit(pipeline, known)
        here = fitted.to("cpu").with_options(threads=1)
        part_bytes = self._choose_part_bytes(fitted, dtype)
        self.frames[path] = 0, len(fitted)
        try:
            assembly = run(lambda: Assembly(here._make_plan(dtype), path, self.writing, part_bytes))
        except NotImplementedError as reason:
            writing = (
                self.writing if _has_codecs(path) else dataclasses.replace(self.writing, codec=None)
            )
            whole = self._submit(_write_whole, fitted, path, dtype, writing)
            summary: Summary = dict(self._await([whole]))[0]
            self.frames[path] = len(fitted), len(fitted)
            self.warnings.append(f"{reason}: one worker wrote all of it")
            return summary
        with closing(assembly):
            return self._write_parts(fitted, dtype, assembly, path)

    def save_all(
        self, jobs: list[tuple[Recording, Path, str]], report: Reporter | None
    ) -> list[Summary]:
        with ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
            try:
                outcomes = [threads.submit(self.save, *job) for job in jobs]
                while wait(outcomes, timeout=0.1).not_done:
                    self._report(report, len(jobs))
                self._report(report, len(jobs))
            finally:
                self.stopped.set()
                threads.shutdown(cancel_futures=True)
        errors = [
            (path, outcome.exception())
            for (_, path, _), outcome in zip(jobs, outcomes, strict=True)
        ]
        if failures := [(path, error) for path, error in errors if error]:
            for path, error in failures if len(jobs) > 1 else []:
                failures[0][1].add_note(f"'{path}' was not written: {error}")
            raise failures[0][1]
        return [outcome.result() for outcome in outcomes]

    def _report(self, report: Reporter | None, outputs: int) -> None:
        """Reports total progress. An output of unknown length counts as the others' average."""
        if report and (known := list(self.frames.values())):
            done, total = map(sum, zip(*known, strict=True))
            report("running", done, total * outputs // len(known))


@overload
def save(
    recording: Recording,
    path: StrPath,
    *,
    client: Client | None = None,
    dtype: DTypeLike | None = None,
    codec: str | None = None,
    force: bool = False,
    max_gap: float | None = None,
    close_gaps: bool = False,
    part_bytes: int | None = None,
    progress: Progress = None,
) -> Summary: ...
@overload
def save(
    recording: Sequence[Recording],
    path: Sequence[StrPath],
    *,
    client: Client | None = None,
    dtype: DTypeLike | None = None,
    codec: str | None = None,
    force: bool = False,
    max_gap: float | None = None,
    close_gaps: bool = False,
    part_bytes: int | None = None,
    progress: Progress = None,
) -> list[Summary]: ...
def save(
    recording: Any,
    path: Any,
    *,
    client: Client | None = None,
    dtype: DTypeLike | None = None,
    codec: str | None = None,
    force: bool = False,
    max_gap: float | None = None,
    close_gaps: bool = False,
    part_bytes: int | None = None,
    progress: Progress = None,
) -> Summary | list[Summary]:
    """`Recording.save` on a cluster, to the same bytes: of one recording, or of a list of them.

    Each is fitted once, by one worker. Then all of them write parts of it, and a part whose worker
    is lost is written again. If one of a list fails, the others are still finished.

    client: by default the current one
    codec: for each .zarr, as `Recording.save` takes it
    max_gap, close_gaps: as `Recording.save` takes them
    part_bytes: of the output, for each task; by default 32 MiB to 1 GiB, to keep the workers busy
    """
    single = isinstance(recording, Recording)
    if single != isinstance(path, str | os.PathLike):
        raise TypeError("one recording takes one path, and a list of them a list of paths")
    recordings, given = ([recording], [path]) if single else (list(recording), list(path))
    paths = [Path(each).absolute() for each in given]
    if len({each.resolve() for each in paths}) != len(paths) or len(paths) != len(recordings):
        raise ValueError("each recording needs a path of its own")
    if any(each._options.fast for each in recordings):
        raise ValueError("parts must agree to the bit, so a cluster cannot save with fast=True")
    if codec is not None and not any(map(_has_codecs, paths)):
        raise ValueError("only a .zarr has a choice of codec")
    names = [each._choose_dtype(dtype) for each in recordings]
    client = client or default_client()
    client.register_plugin(_DevicePlugin(None, idempotent=True))
    writing = Writing(force=force, codec=codec, max_gap=max_gap, close_gaps=close_gaps)
    saving = _Saving(client, writing, part_bytes and check_count("part_bytes", part_bytes, 1))
    with reporting(progress) as report:
        summaries = saving.save_all(list(zip(recordings, paths, names, strict=True)), report)
    if len(recordings) < saving.workers:
        for message in saving.warnings:
            warn(message)
    return summaries[0] if single else summaries
