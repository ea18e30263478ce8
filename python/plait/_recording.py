"""The lazy recording."""

import dataclasses
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _events, _index
from ._align import Alignment, align
from ._analysis import Analyses
from ._array import Array
from ._description import Channel, Description, Segment, dtype_name
from ._device import Device
from ._events import EventArray
from ._live import Live
from ._native import PerProcess, check_count
from ._pipeline import Pipeline, read_spec
from ._plan import Options, Plan, PlanCache, Summary, Writing, explain_plan, write_plans
from ._progress import Progress, reporting
from ._source import Source, StrPath
from ._stages import Stages
from ._task import Reporter, run
from ._viewer import Viewer

if TYPE_CHECKING:
    from dask.array.core import Array as DaskArray

    from ._mne import RawPlait
    from .spikeinterface import PlaitRecording

T = TypeVar("T")

_DASK_CHUNK_BYTES = 64 << 20
_ITERATED_SAMPLES = 1 << 20  # computed at a time


class Recording(Stages, Analyses):
    """Frames x channels that are computed when they are asked for.

    It never changes: each stage gives a new recording. Index it like a NumPy array to get physical
    values as float32, which are bit for bit that part of the whole result. Threads may share it,
    and it can be pickled. `plait.open` and `plait.from_numpy` make one.
    """

    ndim = 2

    def __init__(
        self, source: Source, pipeline: Pipeline, options: Options, dtype: str | None = None
    ) -> None:
        self._source, self._pipeline, self._options, self._requested_dtype = (
            source,
            pipeline,
            options,
            dtype,
        )
        self._plan_caches: PerProcess[dict[str, PlanCache]] = PerProcess()
        self._known: Description | None = None

    def _with_pipeline(self, pipeline: Pipeline) -> Self:
        return type(self)(self._source, pipeline, self._options, self._requested_dtype)

    def _with_fit(self, pipeline: Pipeline, known: Description) -> Self:
        fitted = self._with_pipeline(pipeline)
        fitted._known = known
        return fitted

    def _make_plan(self, dtype: str) -> Plan:
        return Plan(self._source, self._pipeline, dtype, self._options)

    def _choose_dtype(self, dtype: DTypeLike | None) -> str:
        return (self._requested_dtype or "") if dtype is None else dtype_name(dtype)

    def _use_plan(
        self, work: Callable[[Plan], T], report: Reporter | None = None, dtype: str | None = None
    ) -> T:
        name = self.dtype.name if dtype is None else dtype
        cache = self._plan_caches.get(dict).setdefault(name, PlanCache())

        def perform() -> T:
            with cache.use(lambda: self._make_plan(name)) as plan:
                return work(plan)

        return run(perform, report)

    def _write(self, path: StrPath, dtype: str, frames: slice, writing: Writing) -> Summary:
        """Uses a separate plan, so that the recording can still be read while it is being saved."""
        plan = self._make_plan(dtype)
        return plan.write(range(plan.describe().shape[0])[frames], path, writing)

    @property
    def _description(self) -> Description:
        self._known = self._known or self._use_plan(Plan.describe)
        return self._known

    @property
    def shape(self) -> tuple[int, int]:
        return self._description.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the arrays that indexing returns."""
        return np.dtype(self._requested_dtype or np.float32)

    @property
    def stored_dtype(self) -> str:
        """The type given to `astype`, or else the input's, which `save` writes where it can.

        A format that states its type gets float32 if this one would clip the result or round it
        coarsely. `explain(path)` tells ahead, and the summary of `save` afterwards.
        """
        return self._requested_dtype or self._source.description.dtype

    @property
    def rate(self) -> float:
        """The sample rate in Hz."""
        return float(self.exact_rate)

    @property
    def exact_rate(self) -> Fraction:
        return self._description.rate

    @property
    def channels(self) -> tuple[Channel, ...]:
        """The channels. Their gains and offsets apply to `dtype`, so are 1 and 0 for floats."""
        return self._description.channels

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self._description.segments

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        frames, channels = self._source.description.shape
        rate = float(self._source.description.rate)
        start = f"{self._source.recipe}, {frames} x {channels} at {rate:.10g} Hz"
        return f"<plait.Recording {' | '.join([start, *self._pipeline.labels, self.dtype.name])}>"

    def apply(self, *stages: str) -> Self:
        """Adds stages that are written as on the command line, such as "bandpass:300,6000"."""
        pipeline = self._pipeline
        for stage in stages:
            pipeline = pipeline.add(stage)
        return self._with_pipeline(pipeline)

    def preset(self, name: str) -> Self:
        """Adds a named chain of stages, such as "ibl"."""
        return self._with_pipeline(self._pipeline.add_preset(name))

    def on_clock(self, clock: "Recording | Alignment", *, progress: Progress = None) -> Self:
        """Resamples it at the instants of another recording's samples, by their sync pulses.

        For other lines, an offset or Open Ephys's timestamps, give the result of `plait.align`.
        """
        found = clock if isinstance(clock, Alignment) else align(self, clock, progress=progress)
        return self._with_pipeline(found._add_to(self._pipeline, self._source))

    def apply_spec(self, spec: Mapping[str, Any] | StrPath) -> Self:
        """Adds the stages, and takes any dtype, of a spec: a dict, or the path of its JSON.

        One that has `input` or `outputs` is refused: those are for `plait.open` and `plait.save`.
        """
        more, dtype = read_spec(spec)
        pipeline = self._pipeline.extend(more)
        return type(self)(self._source, pipeline, self._options, dtype or self._requested_dtype)

    def to_spec(self) -> dict[str, Any]:
        """Its stages with every setting, and any type given to `astype`, ready for json.dump.

        `apply_spec` and the command's --spec take it. After `fit`, it holds the fitted values.
        """
        return self._pipeline.to_spec() | (
            {"dtype": self._requested_dtype} if self._requested_dtype else {}
        )

    def astype(self, dtype: DTypeLike) -> Self:
        """Makes indexing and `save` give this type, rounding once, after the last stage.

        Integers are stored values, whose gains and offsets are in `channels`.
        """
        return type(self)(self._source, self._pipeline, self._options, dtype_name(np.dtype(dtype)))

    def to(self, device: Device | str | None) -> Self:
        """Makes it compute on a device such as "cuda:1". None is PLAIT_DEVICE, or else "auto"."""
        options = dataclasses.replace(self._options, device=str(device) if device else None)
        return type(self)(self._source, self._pipeline, options, self._requested_dtype)

    def with_options(
        self,
        *,
        threads: int | None = None,
        chunk: int | None = None,
        memory: int | None = None,
        fast: bool | None = None,
    ) -> Self:
        """Changes how the work is done. Only `fast` can change the result, and 0 is each default.

        threads: the number of CPU threads for computing and compression
        chunk: the most frames to process at a time
        memory: the most bytes for buffers, host and device together
        fast: use the fastest algorithms, even if that changes the last bits
        """
        counts = {"threads": threads, "chunk": chunk, "memory": memory}
        given: dict[str, Any] = {} if fast is None else {"fast": bool(fast)}
        for name, count in counts.items():
            if count is not None:
                given[name] = check_count(name, count, 0, 2**31 if name == "threads" else 2**63)
        options = dataclasses.replace(self._options, **given)
        return type(self)(self._source, self._pipeline, options, self._requested_dtype)

    def fit(self, *, progress: Progress = None) -> Self:
        """Fits stages such as `whiten` now, and gives a recording that carries the fitted values.

        Its results are the same, but no process that it is sent to has to fit again.
        """
        with reporting(progress) as report:
            return self._with_fit(self._use_plan(Plan.fit, report), self._description)

    def __getitem__(self, key: Any) -> Any:
        rows, columns, rest = _index.split(key, self.shape)
        out, channels = np.empty((len(rows), len(columns)), self.dtype), self.shape[1]
        self._use_plan(lambda plan: _index.gather(plan.read, channels, rows, columns, out))
        return out[rest]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        step = max(1, _ITERATED_SAMPLES // self.shape[1])
        for start in range(0, len(self), step):
            yield from self[start : start + step]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a recording is computed, so it cannot be viewed without a copy")
        return np.asarray(self[:], dtype)

    def save(
        self,
        path: StrPath,
        *,
        dtype: DTypeLike | None = None,
        codec: str | None = None,
        start: int | None = None,
        stop: int | None = None,
        force: bool = False,
        resume: bool = False,
        max_gap: float | None = None,
        close_gaps: bool = False,
        metadata: StrPath | None = None,
        events: StrPath | None = None,
        lines: Sequence[str] = (),
        progress: Progress = None,
    ) -> Summary:
        """Streams it to a file, whose extension picks the format, and PATH.plait.json beside it.

        From a file, a save that is interrupted leaves PATH.partial. Other failures leave nothing.

        dtype: by default `stored_dtype`, or float32 where that would spoil the result
        codec: of a .zarr: "blosc" by default, or "wavpack", which is smaller but needs a plug-in
        start, stop: the frames to write, as in a slice
        force: replace files that exist, but never the input's
        resume: continue from what an interrupted save of the same recording left, if anything
        max_gap: the most seconds of a gap to fill, in a format without segments; by default 10,
            or 3600 for EDF and BDF
        close_gaps: write the segments end to end instead, which loses the gaps' time
        metadata: for an .nwb, a JSON file of the facts about the session and its subject
        events, lines: also write this file of those lines, as `save_events` does, in the same read
        progress: whether to show a bar, which by default appears on a terminal or in a notebook; or
            a function of (activity, done, total), which is called on another thread
        """
        name = self._choose_dtype(dtype)
        writing = Writing(force, resume, codec, max_gap, close_gaps, metadata, events, lines)
        for each in filter(None, (path, events)):
            self._source.protect(each)
        with reporting(progress) as report:
            return run(lambda: self._write(path, name, slice(start, stop), writing), report)

    def events(self, *lines: str, progress: Progress = None) -> EventArray:
        """The events of lines such as "SY0,bit=6", "XA0,level=1.5" or "Status", or else its own.

        The result is a structured array of sample, seconds, line, value, duration and text. The
        duration is in seconds. Lines are read before the stages, and samples count this recording's
        frames.
        """
        with reporting(progress) as report:
            return self._use_plan(lambda plan: _events.find(self._source, lines, plan), report)

    def stored_events(self) -> EventArray:
        """Only the events that are stored apart from the samples, such as annotations."""
        return self._use_plan(lambda plan: _events.find(self._source, None, plan))

    def save_events(
        self, path: StrPath, *lines: str, force: bool = False, progress: Progress = None
    ) -> int:
        """Writes what `events` gives to a .csv, .npy or .txt file, and returns how many there are.

        A .txt file has only seconds, as TPrime reads them, and by default only the sync line.
        """
        self._source.protect(path)
        with reporting(progress) as report:
            return self._use_plan(
                lambda plan: _events.save(self._source, lines, plan, path, force), report
            )

    def with_events(self, events: Any) -> Self:
        """Replaces its stored events, which `save` then writes. None leaves it with none.

        events: a file of events, or columns by name, as in a structured array or a dict.
            They need `seconds` or `sample`, and may have `line`, `value`, `duration` and `text`.
        """
        if events is not None and "clock" in self._pipeline.names():
            raise ValueError("give a recording its events before changing its clock")
        output = self._description
        kept = None if events is None else run(lambda: _events.convert(events, output))
        source = Source(_events.WithEvents(self._source, kept))
        return type(self)(source, self._pipeline, self._options, self._requested_dtype)

    def report(
        self,
        path: StrPath,
        *,
        start: int | None = None,
        stop: int | None = None,
        title: str | None = None,
        force: bool = False,
        progress: Progress = None,
    ) -> None:
        """Writes an HTML page that shows it before and after its stages, as `save` would store it.

        It takes seconds for any length, as it looks at a few windows from `start` to `stop`.

        title: by default the name of the input's file
        force: replace a page that exists
        """
        self._source.protect(path)
        frames, dtype = slice(start, stop), self._choose_dtype(None)
        with reporting(progress) as shown:
            run(lambda: self._make_plan(dtype).report(frames, path, title, force), shown)

    def view(self, *, port: int = 0, open_browser: bool = True) -> Viewer:
        """Serves a page on which to scroll through it, before and after its stages, and edit them.

        It prints the page's address and returns at once. Edits do not change this recording.

        port: at 127.0.0.1; by default any that is free
        open_browser: open the page, if there is a display
        """
        if not 0 <= port <= 65535:
            raise ValueError(f"port must be from 0 to 65535, not {port}")
        viewer = Viewer(self._source, self._pipeline, self._options, port, open_browser)
        print(viewer.address, flush=True)
        return viewer

    def explain(
        self, path: StrPath | None = None, *, dtype: DTypeLike | None = None
    ) -> dict[str, Any]:
        """What `save` would do: the stages, their halos and the memory, as --dry-run has them.

        With a path, it samples the result, and tells the file's `dtype` and `gains`.
        """
        name, frames = self._choose_dtype(dtype), self._source.description.shape[0]
        return run(lambda: explain_plan(self._make_plan(name), path, frames))

    def to_array(self, start: int | None = None, stop: int | None = None) -> Array:
        """Computes the frames [start:stop] into an Array that stays on the device."""
        frames = range(len(self))[start:stop]
        return self._use_plan(lambda plan: plan.read_array(frames)).to(self._options.device)

    def live(self) -> Live:
        """Its stages, for further samples of the input's channels, as those are acquired.

        The stages must be causal. Any that need fitting are fitted to this recording.
        """
        fitted = self.fit()
        return Live(fitted._pipeline, self._source.description, fitted._description, self._options)

    def to_dask(self, *, frames: int | None = None) -> "DaskArray":
        """A Dask array whose chunks have all channels and that many frames: by default 64 MB."""
        from dask.array.core import from_array

        fitted = self.fit()
        if frames is None:
            frames = max(1, _DASK_CHUNK_BYTES // (fitted.shape[1] * fitted.dtype.itemsize))
        chunks, name = (check_count("frames", frames, 1), -1), f"plait-{uuid.uuid4().hex}"
        meta = np.empty((0, 0), fitted.dtype)
        array: DaskArray = from_array(fitted, chunks, name, asarray=False, meta=meta)
        return array

    def to_mne(self) -> "RawPlait":
        """As MNE's Raw, with its kinds, bad channels, positions and stored events.

        Samples are computed when MNE reads them.
        """
        from ._mne import RawPlait

        return RawPlait(self)

    def to_spikeinterface(self) -> "PlaitRecording":
        """Wraps its signal channels as a SpikeInterface recording."""
        from .spikeinterface import PlaitRecording

        return PlaitRecording(self.fit())


def save(
    recordings: Sequence[Recording],
    paths: Sequence[StrPath],
    *,
    dtype: DTypeLike | None = None,
    codec: str | None = None,
    force: bool = False,
    resume: bool = False,
    max_gap: float | None = None,
    close_gaps: bool = False,
    metadata: StrPath | None = None,
    events: StrPath | None = None,
    lines: Sequence[str] = (),
    progress: Progress = None,
) -> list[Summary]:
    """`Recording.save` for up to 16 recordings that were made from one, which is read once.

    Each file has the bytes that it would have alone, and none has its name until all are written.
    """
    if isinstance(recordings, Recording) or isinstance(paths, str | bytes):
        raise TypeError("this takes a list of recordings and one of paths; see Recording.save")
    if not recordings or len(recordings) != len(paths):
        raise ValueError("there must be a recording, and a path for each")
    source = recordings[0]._source
    if any(each._source is not source for each in recordings):
        raise ValueError("the recordings must all be made from one, by adding stages to it")
    for path in filter(None, (*paths, events)):
        source.protect(path)
    writing = Writing(force, resume, codec, max_gap, close_gaps, metadata, events, lines)

    def write() -> list[Summary]:
        plans = [each._make_plan(each._choose_dtype(dtype)) for each in recordings]
        return write_plans(plans, paths, source.description.shape[0], writing)

    with reporting(progress) as report:
        return run(write, report)
