"""Analyses that stream over a recording: statistics, spectra, averages, peaks and quality."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)
from dataclasses import dataclass
from itertools import count as count_up
from typing import Any, Literal, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _events
from ._description import ChannelFacts, Description, Range
from ._native import Struct, check_count, fallible, function
from ._plan import Plan
from ._progress import Progress, reporting
from ._task import Reporter, shielded

T = TypeVar("T")
Values = NDArray[np.float64]

# Each lists its choices in the order of the C enum.
Taper = Literal["hann", "hamming", "blackman", "boxcar"]
Detrend = Literal["constant", "linear", "none"]
Scaling = Literal["density", "spectrum"]
Events = Literal["peaks", "crossings"]
Sign = Literal["negative", "positive", "both"]

DETECTION = np.dtype([("sample", np.int64), ("channel", np.int32), ("value", np.float32)])
DetectionSink = CFUNCTYPE(c_int, c_void_p, c_void_p, c_int64)


class Measures(Struct):
    _fields_ = (
        ("size", c_size_t),
        *((name, c_void_p) for name in ("mean", "deviation", "rms", "minimum", "maximum")),
        ("median", c_void_p),
        ("noise", c_void_p),
        ("sample", c_int64),
        ("covariance", c_void_p),
        ("components", c_void_p),
        ("variances", c_void_p),
        ("component_count", c_int),
    )


class WelchOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("length", c_int64),
        ("step", c_int64),
        ("padded", c_int64),
        ("weights", c_void_p),
        ("window", c_int),
        ("detrend", c_int),
        ("scaling", c_int),
    )


class TimedSpectrum(Struct):
    _fields_ = (("frames", Range), ("seconds", c_double), ("power", POINTER(c_double)))


class AverageOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("before", c_int64),
        ("after", c_int64),
        ("keep_baseline", c_bool),
        ("pool", c_bool),
    )


class AverageFacts(Struct):
    c_name = "plait_average"
    _fields_ = (
        ("line", c_char_p),
        ("text", c_char_p),
        ("value", c_double),
        ("count", c_int64),
        ("mean", POINTER(c_double)),
    )


SpectrogramSink = CFUNCTYPE(c_int, c_void_p, POINTER(TimedSpectrum))
AverageSink = CFUNCTYPE(c_int, c_void_p, POINTER(AverageFacts))


class DetectOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("kind", c_int),
        ("sign", c_int),
        ("threshold", c_double),
        ("levels", c_void_p),
        ("exclusion", c_int64),
        ("radius", c_double),
    )


class Detection(Struct):
    _fields_ = tuple(
        (field, np.ctypeslib.as_ctypes_type(DETECTION[index]))
        for index, field in enumerate(("frame", "channel", "value"))
    )


class QualityFacts(Struct):
    c_name = "plait_quality"
    _fields_ = (
        ("stage", c_int),
        ("index", c_int),
        ("channel", POINTER(ChannelFacts)),
        ("label", c_int),
        *((name, c_double) for name in ("similarity", "trend", "noise", "rms")),
    )


_measure = fallible("plait_plan_measure", c_void_p, Range, POINTER(Measures))
_project = fallible("plait_plan_project", c_void_p, Range, c_void_p, c_void_p, c_int, c_void_p)
_welch = fallible("plait_plan_welch", c_void_p, Range, POINTER(WelchOptions), c_void_p)
_spectrogram = fallible(
    "plait_plan_spectrogram",
    c_void_p,
    Range,
    POINTER(WelchOptions),
    c_int64,
    SpectrogramSink,
    c_void_p,
)
_average = fallible(
    "plait_plan_average", c_void_p, Range, c_void_p, POINTER(AverageOptions), AverageSink, c_void_p
)
_detect = fallible(
    "plait_plan_detect", c_void_p, Range, POINTER(DetectOptions), DetectionSink, c_void_p
)
_get_quality = fallible(
    "plait_plan_get_quality", c_void_p, c_size_t, POINTER(POINTER(QualityFacts))
)
_label_name = function("plait_label_name", c_char_p, c_int)


@dataclass(frozen=True)
class Statistics:
    """A value for each channel, or NaN for a digital one."""

    mean: Values
    deviation: Values
    rms: Values
    minimum: Values
    maximum: Values
    median: Values  # median and noise are estimated from windows spread over the range
    noise: Values  # the median absolute deviation, scaled to a standard deviation


@dataclass(frozen=True)
class Components:
    """Principal components, from the greatest variance down."""

    mean: Values  # of each channel
    components: Values  # count x channels
    variances: Values


@dataclass(frozen=True)
class Average:
    """The average around the events that share a line, a value and a text."""

    line: str
    value: float
    text: str
    count: int  # of the events that were averaged
    seconds: Values  # of each row, from the event
    mean: Values  # rows x channels


@dataclass(frozen=True)
class Quality:
    """The findings of a `bad_channels` stage for one channel."""

    stage: int  # its place in the chain
    index: int  # of the channel, before any stage selected among them
    name: str
    label: str  # "good", "dead", "noisy", "outside" or "listed"
    similarity: float
    trend: float
    noise: float
    rms: float


def _choose(name: str, choice: str, choices: Any) -> int:
    options: Sequence[str] = get_args(choices)
    if choice not in options:
        raise ValueError(f"{name} must be one of {options}, not {choice!r}")
    return options.index(choice)


def _as_values(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Values:
    array = np.asarray(values).astype(np.float64, casting="same_kind")
    if array.shape not in [(), shape]:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return np.ascontiguousarray(np.broadcast_to(array, shape))


def _address(array: NDArray[Any] | None) -> int | None:
    """Call it inside the work function, whose closure keeps the array alive after Ctrl-C."""
    return None if array is None else array.ctypes.data


def _read_windows(
    nperseg: int,
    noverlap: int | None,
    nfft: int | None,
    window: Taper | ArrayLike,
    detrend: Detrend,
    scaling: Scaling,
) -> tuple[WelchOptions, Values | None]:
    """The options, and the weights whose address they still need."""
    length = check_count("nperseg", nperseg, 1, 2**24 + 1)
    overlap = length // 2 if noverlap is None else check_count("noverlap", noverlap, 0, length)
    padded = length if nfft is None else check_count("nfft", nfft, length, 2**24 + 1)
    weights = None if isinstance(window, str) else _as_values("window", window, (length,))
    options = WelchOptions(
        length=length,
        step=length - overlap,
        padded=padded,
        window=_choose("window", window, Taper) if isinstance(window, str) else 0,
        detrend=_choose("detrend", detrend, Detrend),
        scaling=_choose("scaling", scaling, Scaling),
    )
    return options, weights


class Analyses(ABC):
    """The analysis methods of Recording. Each streams over the physical values of [start:stop]."""

    @property
    @abstractmethod
    def _description(self) -> Description: ...

    @abstractmethod
    def _use_plan(self, work: Callable[[Plan], T], report: Reporter | None = None) -> T: ...

    @abstractmethod
    def events(self, *lines: str, progress: Progress = None) -> _events.EventArray: ...

    def _find_range(self, start: int | None, stop: int | None) -> Range:
        frames = range(self._description.shape[0])[start:stop]
        return Range(frames.start, frames.start + len(frames))

    def _scan(self, work: Callable[[Plan], T], progress: Progress) -> T:
        with reporting(progress) as report:
            return self._use_plan(work, report)

    def _measure(
        self, shapes: dict[str, Any], frames: Range, progress: Progress, **more: int
    ) -> dict[str, Values]:
        results = {name: np.empty(shape) for name, shape in shapes.items()}

        def work(plan: Plan) -> None:
            addresses = {name: _address(array) for name, array in results.items()}
            _measure(plan.handle, frames, Measures(**addresses, **more))

        self._scan(work, progress)
        return results

    def statistics(
        self, *, start: int | None = None, stop: int | None = None, progress: Progress = None
    ) -> Statistics:
        """The mean, standard deviation, extremes and noise of each channel."""
        shapes = dict.fromkeys(Statistics.__dataclass_fields__, self._description.shape[1])
        return Statistics(**self._measure(shapes, self._find_range(start, stop), progress))

    def noise(self, *, start: int | None = None, stop: int | None = None) -> Values:
        """The `noise` of `statistics` alone, which reads only a few windows."""
        shapes = {"noise": self._description.shape[1]}
        return self._measure(shapes, self._find_range(start, stop), False)["noise"]

    def covariance(
        self, *, start: int | None = None, stop: int | None = None, progress: Progress = None
    ) -> Values:
        """The covariance, channels x channels, like np.cov(frames, rowvar=False)."""
        shapes = {"covariance": 2 * self._description.shape[1:]}
        return self._measure(shapes, self._find_range(start, stop), progress)["covariance"]

    def pca(
        self,
        count: int,
        *,
        start: int | None = None,
        stop: int | None = None,
        progress: Progress = None,
    ) -> Components:
        """The first principal components of the signal channels that are in use."""
        channels = self._description.shape[1]
        count = check_count("count", count, 1, channels + 1)
        shapes = {"mean": channels, "components": (count, channels), "variances": count}
        return Components(
            **self._measure(shapes, self._find_range(start, stop), progress, component_count=count)
        )

    def project(
        self,
        components: ArrayLike,
        mean: ArrayLike = 0,
        *,
        start: int | None = None,
        stop: int | None = None,
        progress: Progress = None,
    ) -> NDArray[np.float32]:
        """Computes (frames - mean) @ components.T, ignoring digital channels."""
        frames, channels = self._find_range(start, stop), self._description.shape[1]
        rows = np.atleast_2d(components)
        rows = _as_values("components", rows, (len(rows), channels))
        centre = _as_values("mean", mean, (channels,))
        scores = np.empty((frames.stop - frames.start, len(rows)), np.float32)

        def work(plan: Plan) -> None:
            _project(
                plan.handle, frames, _address(centre), _address(rows), len(rows), _address(scores)
            )

        self._scan(work, progress)
        return scores

    def welch(
        self,
        nperseg: int = 256,
        *,
        noverlap: int | None = None,
        nfft: int | None = None,
        window: Taper | ArrayLike = "hann",
        detrend: Detrend = "constant",
        scaling: Scaling = "density",
        start: int | None = None,
        stop: int | None = None,
        progress: Progress = None,
    ) -> tuple[Values, Values]:
        """The frequencies, and the power as frequencies x channels, like scipy.signal.welch."""
        options, weights = _read_windows(nperseg, noverlap, nfft, window, detrend, scaling)
        frames = self._find_range(start, stop)
        power = np.empty((options.padded // 2 + 1, self._description.shape[1]))

        def work(plan: Plan) -> None:
            options.weights = _address(weights)
            _welch(plan.handle, frames, options, _address(power))

        self._scan(work, progress)
        return self._list_frequencies(options.padded), power

    def _list_frequencies(self, padded: int) -> Values:
        return np.linspace(0, float(self._description.rate), padded + 1)[: padded // 2 + 1]

    def spectrogram(
        self,
        nperseg: int = 256,
        *,
        noverlap: int | None = None,
        nfft: int | None = None,
        window: Taper | ArrayLike = "hann",
        detrend: Detrend = "constant",
        scaling: Scaling = "density",
        average: int = 1,
        start: int | None = None,
        stop: int | None = None,
        progress: Progress = None,
    ) -> tuple[Values, Values, Values]:
        """The frequencies, the times in seconds, and the power as times x frequencies x channels.

        The windows are those of `welch`. `average` of them make each spectrum.
        """
        options, weights = _read_windows(nperseg, noverlap, nfft, window, detrend, scaling)
        frames, average = self._find_range(start, stop), check_count("average", average, 1)
        shape = (options.padded // 2 + 1, self._description.shape[1])
        seconds: list[float] = []
        power = bytearray()

        def collect(context: object, spectrum: Any) -> None:
            seconds.append(spectrum.contents.seconds)
            power.extend(np.ctypeslib.as_array(spectrum.contents.power, shape).data)

        def work(plan: Plan) -> None:
            options.weights = _address(weights)
            sink = SpectrogramSink(shielded(collect))
            _spectrogram(plan.handle, frames, options, average, sink, None)

        self._scan(work, progress)
        frequencies = self._list_frequencies(options.padded)
        return frequencies, np.array(seconds), np.frombuffer(power).reshape(-1, *shape)

    def average(
        self,
        events: Any = None,
        *,
        before: float = 0.2,
        after: float = 0.5,
        keep_baseline: bool = False,
        pool: bool = False,
        start: int | None = None,
        stop: int | None = None,
        progress: Progress = None,
    ) -> list[Average]:
        """The average around each kind of event, in order of line, value and text.

        events: what `events` returns or `with_events` takes; by default, the recording's own
        before, after: the seconds on each side of an event
        keep_baseline: do not subtract each channel's mean up to the event
        pool: give one average of all the events
        """
        description, frames = self._description, self._find_range(start, stop)
        listed = self.events(progress=progress) if events is None else events
        rate = float(description.rate)
        options = AverageOptions(
            before=round(before * rate),
            after=round(after * rate),
            keep_baseline=keep_baseline,
            pool=pool,
        )
        averages = []

        def collect(context: object, pointer: Any) -> None:
            found = pointer.contents
            seconds = np.arange(-options.before, options.after + 1) / rate
            mean = np.ctypeslib.as_array(found.mean, (len(seconds), description.shape[1])).copy()
            kind = found.line.decode(), found.value, found.text.decode()
            averages.append(Average(*kind, found.count, seconds, mean))

        def work(plan: Plan) -> None:
            handle = _events.load(listed, description)
            _average(plan.handle, frames, handle, options, AverageSink(shielded(collect)), None)

        self._scan(work, progress)
        return averages

    def detect(
        self,
        threshold: float | None = None,
        *,
        levels: ArrayLike | None = None,
        kind: Events = "peaks",
        sign: Sign = "negative",
        exclusion: int | None = None,
        radius: float | None = None,
        start: int | None = None,
        stop: int | None = None,
        progress: Progress = None,
    ) -> NDArray[np.void]:
        """Peaks or threshold crossings: an array of sample, channel, value and seconds (with gaps).

        threshold: a multiple of each channel's noise; by default 5
        levels: fixed thresholds instead, in the channels' unit: one for all, or one for each
        exclusion: the frames on either side that a peak must stand above; by default 1 ms
        radius: if given, keep only the greatest peak within that many micrometres
        """
        if threshold is not None and levels is not None:
            raise ValueError("give a threshold or levels, not both")
        if threshold is not None and not threshold > 0:
            raise ValueError(f"threshold must be above 0, not {threshold}")
        frames, channels = self._find_range(start, stop), self._description.shape[1:]
        given = None if levels is None else _as_values("levels", levels, channels)
        options = DetectOptions(
            kind=_choose("kind", kind, Events),
            sign=_choose("sign", sign, Sign),
            threshold=threshold or 0,
            exclusion=0 if exclusion is None else check_count("exclusion", exclusion, 1),
            radius=radius or 0,
        )
        found = bytearray()

        def collect(context: object, address: int, count: int) -> None:
            found.extend(ctypes.string_at(address, count * DETECTION.itemsize))

        def work(plan: Plan) -> None:
            options.levels = _address(given)
            _detect(plan.handle, frames, options, DetectionSink(shielded(collect)), None)

        self._scan(work, progress)
        detections = np.frombuffer(found, DETECTION)
        timed = np.empty(len(detections), [*DETECTION.descr, ("seconds", np.float64)])
        timed[["sample", "channel", "value"]] = detections
        timed["seconds"] = _events.find_seconds(detections["sample"], self._description)
        return timed

    def quality(self, *, progress: Progress = None) -> list[Quality]:
        """What the chain's `bad_channels` stages found, for each signal channel in use."""
        return self._scan(_list_qualities, progress)


def _list_qualities(plan: Plan) -> list[Quality]:
    qualities, pointer = [], POINTER(QualityFacts)()
    for index in count_up():
        _get_quality(plan.handle, index, pointer)
        if not pointer:
            break
        found = pointer.contents
        words = found.channel.contents.name.decode(), _label_name(found.label).decode()
        measures = found.similarity, found.trend, found.noise, found.rms
        qualities.append(Quality(found.stage, found.index, *words, *measures))
    return qualities
