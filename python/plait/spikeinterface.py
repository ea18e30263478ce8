"""SpikeInterface, both ways: see `Recording.to_spikeinterface` and `plait.from_spikeinterface`.

Facts go under the same names as in the folders that the library reads and writes.
"""

import contextlib
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from probeinterface import Probe
from spikeinterface.core import BaseRecording, BaseRecordingSegment

from ._description import (
    Channel,
    Description,
    Segment,
    dtype_name,
    exact_rate,
    find_kinds,
    make_channels,
)
from ._native import Handle
from ._provenance import History
from ._source import Recipe, Source, open_reader
from ._task import Observer, warn

__all__ = ["PlaitRecording"]

_MICROVOLTS = {"nv": 1e-3, "uv": 1.0, "mv": 1e3, "v": 1e6}
_CONTACT_RADIUS = 10  # probeinterface requires a shape, and this is its own default
_MOST_SEGMENTS = _MOST_SHANKS = 65536
_SAMPLE_PARTS = 720_000  # to which a start time is rounded, as when the library reads one
_FORMAT_VERSION = 2  # of the annotations and properties that start with plait_


class _Frames(Protocol):
    """What this module uses of a plait.Recording, whose own module imports this one."""

    @property
    def _description(self) -> Description: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, key: Any) -> Any: ...


class _Segment(BaseRecordingSegment):  # type: ignore[misc]
    def __init__(self, recording: _Frames, segment: Segment, columns: list[int]) -> None:
        described = recording._description
        start = (segment.first_sample + segment.remainder) / described.rate
        super().__init__(sampling_frequency=float(described.rate), t_start=float(start))
        self._recording, self._columns = recording, np.array(columns)
        self._frames = range(segment.start, segment.stop)

    def get_num_samples(self) -> int:
        return len(self._frames)

    def get_traces(
        self, start_frame: int | None, end_frame: int | None, channel_indices: Any
    ) -> Any:
        frames = self._frames[start_frame:end_frame]
        columns = self._columns[slice(None) if channel_indices is None else channel_indices]
        run = range(columns[0], columns[-1] + 1) if len(columns) else range(0)
        picked = slice(run.start, run.stop) if np.array_equal(columns, run) else columns
        return np.ascontiguousarray(self._recording[frames.start : frames.stop, picked])


class PlaitRecording(BaseRecording):  # type: ignore[misc]
    """The electrodes of a Plait recording, or all its channels if it has none."""

    def __init__(self, recording: _Frames) -> None:
        described = recording._description
        columns = _find_electrodes(described.channels) or list(range(described.shape[1]))
        channels = [described.channels[i] for i in columns]
        names = [channel.name for channel in channels]
        ids = names if len(set(names)) == len(names) else [str(i) for i in columns]
        super().__init__(float(described.rate), ids, recording.dtype)
        for segment in described.segments:
            self.add_recording_segment(_Segment(recording, segment, columns))
        self._attach_probe(channels)
        for key, values in _list_properties(channels).items():
            self.set_property(key, values)
        if ids is not names:
            self.set_property("plait_name", names)
        self.annotate(
            is_filtered=described.is_filtered,
            plait_format_version=_FORMAT_VERSION,
            plait_exact_rate=str(described.rate),
            plait_may_be_shifted=described.may_be_shifted,
        )
        self._kwargs = {"recording": recording}
        self._serializability["json"] = False

    def _attach_probe(self, channels: Sequence[Channel]) -> None:
        places = [(each.x, each.y) for each in channels if None not in (each.x, each.y)]
        if len(set(places)) == len(channels):
            probe = Probe(ndim=2, si_units="um")
            shanks = [str(channel.shank) for channel in channels]
            probe.set_contacts(places, shape_params={"radius": _CONTACT_RADIUS}, shank_ids=shanks)
            probe.set_device_channel_indices(np.arange(len(channels)))
            self.set_probe(probe)
        elif places:
            warn("SpikeInterface gets no probe, as not every channel has a position of its own")


def _find_electrodes(channels: Sequence[Channel]) -> list[int]:
    """The indices of the signal channels, except unused ones that have no position on the probe.

    SpikeInterface attaches a probe only if every channel has a position.
    """
    signals = [i for i, channel in enumerate(channels) if channel.kind == "signal"]
    placed = {i for i in signals if None not in (channels[i].x, channels[i].y)}
    return [i for i in signals if channels[i].used or i in placed or not placed]


def _list_properties(channels: Sequence[Channel]) -> dict[str, Any]:
    def column(field: str) -> NDArray[Any]:
        return np.array([getattr(channel, field) for channel in channels])

    properties = {
        "group": column("shank"),
        "plait_kind": column("kind"),
        "plait_used": column("used"),
    }
    if column("shift").any():
        properties["inter_sample_shift"] = column("shift")
    if all((each.gain, each.offset, each.unit) == (1, 0, "") for each in channels):
        return properties
    factors = [_MICROVOLTS.get(channel.unit.lower(), 1.0) for channel in channels]
    properties["gain_to_uV"] = column("gain") * factors
    properties["offset_to_uV"] = column("offset") * factors
    if (column("unit") != "uV").any():
        properties["gain_to_physical_unit"] = column("gain")
        properties["offset_to_physical_unit"] = column("offset")
        properties["physical_unit"] = column("unit")
    return properties


def _find_scale(theirs: Any) -> dict[str, Any]:
    """Chooses between a recording's two scales: in microvolts, or in a physical unit.

    SpikeInterface's steps update only the first. So the second is used only if it is the only one,
    or if Plait wrote it and the two still agree.
    """
    get = theirs.get_property
    microvolts = {"gain": get("gain_to_uV"), "offset": get("offset_to_uV"), "unit": "uV"}
    gain, unit = get("gain_to_physical_unit"), get("physical_unit")
    physical = {"gain": gain, "offset": get("offset_to_physical_unit"), "unit": unit}
    if microvolts["gain"] is None:
        return {} if gain is None else physical
    if any(value is None for value in [*physical.values(), get("plait_kind")]):
        return microvolts
    factors = [_MICROVOLTS.get(each.lower(), 1.0) for each in unit]
    agree = all(
        np.array_equal(physical[key] * factors, microvolts[key]) for key in ("gain", "offset")
    )
    return physical if agree else microvolts


def _number_shanks(ids: Any) -> list[int]:
    """Numbers the shanks. Ids that are all integers are kept; others count up as they appear."""
    with contextlib.suppress(ValueError, TypeError):
        numbers = [float(each) for each in ids]
        if all(each.is_integer() and 0 <= each <= _MOST_SHANKS for each in numbers):
            return [int(each) for each in numbers]
    seen: dict[Any, int] = {}
    return [seen.setdefault(each, len(seen)) for each in ids]


def _find_shanks(theirs: Any, probes: Sequence[Probe]) -> Any:
    """Each channel's shank: its `group`, unless the groups merely tell multi-shank probes apart."""
    groups, shanks = theirs.get_property("group"), np.zeros(theirs.get_num_channels(), int)
    split, several_shanks, first = False, False, 0
    for probe in probes:
        wired = probe.device_channel_indices >= 0
        ids = [""] * len(wired) if probe.shank_ids is None else probe.shank_ids
        own, channels = np.array(_number_shanks(ids)), probe.device_channel_indices[wired]
        shanks[channels] = first + own[wired]
        first += own.max() + 1
        several_shanks |= len(set(own[wired])) > 1
        split |= groups is not None and len(set(groups[channels])) > 1
    return shanks if groups is None or (several_shanks and not split) else _number_shanks(groups)


def _find_places(theirs: Any) -> dict[str, Any]:
    probes = theirs.get_probes() if theirs.has_probe() else []
    places = theirs.get_property("location")
    if probes and theirs.has_3d_probe():
        warn("the probe has three dimensions, so it is left out: planarize it")
        probes = []
    elif probes:
        unit = {"um": 1, "mm": 1e3, "m": 1e6}[probes[0].si_units]
        places = theirs.get_channel_locations() * unit
    found = {"shank": _find_shanks(theirs, probes)}
    if places is not None and not (np.abs(places[:, 2:] - places[0, 2:]) > 0).any():
        found["x"], found["y"] = places[:, :2].T
    return found


def _find_channels(theirs: Any, history: History) -> tuple[Channel, ...]:
    get = theirs.get_property
    names, shifts = get("plait_name"), get("inter_sample_shift")
    kinds, labels = get("plait_kind"), get("channel_name")
    return make_channels(
        theirs.get_num_channels(),
        name=theirs.channel_ids if names is None else names,
        kind=find_kinds(labels) if kinds is None and labels is not None else kinds,
        used=get("plait_used"),
        shift=None if shifts is None else history.current_shifts(np.nan_to_num(shifts)),
        **_find_scale(theirs),
        **_find_places(theirs),
    )


def _find_gaps(times: NDArray[Any], rate: float) -> NDArray[Any]:
    """The frames after gaps: steps that are off by more than half a sample and the jitter."""
    if not np.isfinite(times).all():
        raise ValueError("its time vector has a time that is not a number")
    steps = np.diff(times.astype(np.float64)) * rate
    errors = np.abs(steps - 1)
    jitter = 8 * np.quantile(errors[:1023], 0.75, method="lower") if len(steps) else 0
    rounding = np.abs(times[1:]) * rate * np.finfo(np.float32).eps * (times.dtype == np.float32)
    gaps = errors > np.maximum(max(0.5, jitter), rounding)
    if gaps.sum() >= min(max(2, len(times) // 4), _MOST_SEGMENTS):
        raise ValueError(f"its time vector has no steady rate: {gaps.sum()} of {len(times)} jump")
    if jitter > 0.5 and abs((found := rate / steps[~gaps].mean()) / rate - 1) > 0.01:
        raise ValueError(f"its time vector has a rate of {found:g} Hz, and not of {rate:g} Hz")
    return 1 + np.flatnonzero(gaps)


def _find_segments(theirs: Any, index: int, origin: int) -> list[Segment]:
    rate, frames = theirs.sampling_frequency, theirs.get_num_samples(index)
    if frames == 0:
        return []
    cuts = np.zeros(0, int)
    if theirs.has_time_vector(index):
        cuts = _find_gaps(np.asarray(theirs.get_times(index)), rate)
    return [
        _place_segment(
            origin + start, origin + stop, theirs.sample_index_to_time(start, index) * rate
        )
        for start, stop in pairwise([0, *cuts.tolist(), frames])
    ]


def _place_segment(start: int, stop: int, sample: float) -> Segment:
    first = round(sample)
    remainder = Fraction(round((sample - first) * _SAMPLE_PARTS), _SAMPLE_PARTS)
    return Segment(start, stop, first, remainder)


def _find_rate(theirs: Any) -> Fraction:
    with contextlib.suppress(ValueError):
        exact = exact_rate(theirs.get_annotation("plait_exact_rate"))
        if float(exact) == theirs.sampling_frequency:  # else it has been resampled since
            return exact
    return exact_rate(theirs.sampling_frequency)


def _find_paths(value: Any, key: str = "") -> list[Path]:
    if isinstance(source := getattr(value, "_source", None), Source):  # a plait.Recording
        return source.recipe.find_inputs()
    if isinstance(value, dict):
        return [path for key in value for path in _find_paths(value[key], str(key))]
    if isinstance(value, list | tuple):
        return [path for item in value for path in _find_paths(item, key)]
    return [Path(value)] if "path" in key and isinstance(value, str | Path) else []


class _Foreign(Recipe):
    """One of SpikeInterface's recordings as a source, with its segments one after another."""

    def __init__(self, theirs: Any) -> None:
        if not isinstance(theirs, BaseRecording):
            raise TypeError(f"{type(theirs).__name__} is not one of SpikeInterface's recordings")
        if (version := theirs.get_annotation("plait_format_version") or 0) > _FORMAT_VERSION:
            raise NotImplementedError(
                f"its plait_format_version is {version}, and this Plait reads {_FORMAT_VERSION}"
            )
        indices = range(theirs.get_num_segments())
        self._theirs = theirs
        self._origins = [0, *accumulate(theirs.get_num_samples(index) for index in indices)]
        if self._origins[-1] == 0:
            raise ValueError("the recording has no samples")
        history = History(theirs)
        self._description = Description(
            rate=_find_rate(theirs),
            dtype=dtype_name(theirs.get_dtype().name),
            channels=_find_channels(theirs, history),
            segments=tuple(
                each for i in indices for each in _find_segments(theirs, i, self._origins[i])
            ),
            may_be_shifted=history.shifted or bool(theirs.get_annotation("plait_may_be_shifted")),
            is_filtered=bool(theirs.is_filtered()),
        )

    def _read(self, start: int, stop: int) -> NDArray[Any]:
        parts = [
            self._theirs.get_traces(index, max(start, first) - first, min(stop, last) - first)
            for index, (first, last) in enumerate(pairwise(self._origins))
            if max(start, first) < min(stop, last)
        ]
        return np.asarray(parts[0]) if len(parts) == 1 else np.concatenate(parts)

    def open(self, observer: Observer) -> Handle:
        return open_reader(self._description, self._read)

    def find_inputs(self) -> list[Path]:
        return _find_paths(self._theirs.to_dict(recursive=True))

    def __str__(self) -> str:
        return type(self._theirs).__name__
