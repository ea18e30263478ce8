"""Recordings to and from MNE's Raw. Neither side reads a sample until it is asked for one."""

import re
from collections.abc import Sequence
from copy import deepcopy
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import mne
import numpy as np
from mne.io.constants import FIFF
from numpy.typing import NDArray

from ._description import Channel, Description, Segment, exact_rate, find_kinds
from ._events import WithEvents
from ._native import Handle
from ._open import from_recipe
from ._recording import Recording
from ._source import Recipe, open_reader
from ._task import Observer

_ELECTRODES = ("eeg", "seeg", "ecog", "dbs")

# MNE's values are in SI's base units. Plait's unit for each, and how many of those make one.
_UNITS = {
    FIFF.FIFF_UNIT_V: ("uV", 1e6),
    FIFF.FIFF_UNIT_T: ("fT", 1e15),
    FIFF.FIFF_UNIT_T_M: ("fT/cm", 1e13),
}
_VOLTS = {"V": 1.0, "mV": 1e-3, "uV": 1e-6, "µV": 1e-6, "nV": 1e-9}
_SCALES = _VOLTS | {unit: 1 / gain for unit, gain in _UNITS.values()}

# Plait's positions lie in a plane. A cap is flattened as if it were on this sphere, in metres, so
# that each electrode keeps its direction and its distance along the scalp from the vertex.
_HEAD_CENTRE = np.array([0, 0, 0.04])
_HEAD_RADIUS = 0.095
_SMALLEST_CAP = 0.05

_BIOSEMI_CODES = 2**17 - 1  # the bits of Status that MNE's own reader keeps


def _flatten(position: NDArray[np.float64]) -> NDArray[np.float64]:
    x, y, z = position - _HEAD_CENTRE
    arc, direction = _HEAD_RADIUS * np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
    return np.array([arc * np.cos(direction), arc * np.sin(direction)])


def _put_on_head(point: NDArray[np.float64]) -> NDArray[np.float64]:
    angle, direction = np.hypot(*point) / _HEAD_RADIUS, np.arctan2(point[1], point[0])
    across = np.sin(angle)
    ray = np.array([across * np.cos(direction), across * np.sin(direction), np.cos(angle)])
    return np.asarray(_HEAD_CENTRE + _HEAD_RADIUS * ray)


def _describe_channel(theirs: dict[str, Any], kind: str, bad: bool) -> Channel:
    """Many of MNE's readers call every channel EEG, so a name such as "ECG" overrules that type."""
    name, position = theirs["ch_name"], theirs["loc"][:3]
    if kind == "stim":
        return Channel(name, "digital", used=not bad)
    unit, gain = _UNITS.get(theirs["unit"], ("", 1.0))
    if kind not in _ELECTRODES or (kind == "eeg" and find_kinds([name]) != ["signal"]):
        return Channel(name, "aux", gain, unit=unit, used=not bad)
    x = y = None
    if np.isfinite(position).all() and position.any():
        x, y = (1e6 * (_flatten(position) if kind == "eeg" else position[:2])).tolist()
    return Channel(name, "signal", gain, unit=unit, x=x, y=y, used=not bad)


def _find_segments(raw: Any) -> tuple[Segment, ...]:
    """MNE does not filter across an annotation that starts with "edge", and neither does Plait."""
    notes, frames = raw.annotations, int(raw.n_times)
    edges = notes.onset[[text.lower().startswith("edge") for text in notes.description]]
    starts = {round((onset - raw.first_time) * raw.info["sfreq"]) for onset in edges.tolist()}
    bounds = [0, *sorted(start for start in starts if 0 < start < frames), frames]
    return tuple(Segment(a, b, int(raw.first_samp) + a) for a, b in pairwise(bounds))


class _Foreign(Recipe):
    """One of MNE's recordings as a source."""

    def __init__(self, raw: Any) -> None:
        if not isinstance(raw, mne.io.BaseRaw):
            raise TypeError(f"{type(raw).__name__} is not one of MNE's Raw objects")
        self._raw, self.info = raw, raw.info.copy()
        channels = tuple(
            _describe_channel(theirs, kind, theirs["ch_name"] in raw.info["bads"])
            for theirs, kind in zip(raw.info["chs"], raw.get_channel_types(), strict=True)
        )
        rate = exact_rate(float(raw.info["sfreq"]))
        self._description = Description(rate, "float64", channels, _find_segments(raw))

    def _read(self, start: int, stop: int) -> NDArray[Any]:
        return np.asarray(self._raw.get_data(start=start, stop=stop, verbose="error").T)

    def open(self, observer: Observer) -> Handle:
        return open_reader(self._description, self._read)

    def find_inputs(self) -> list[Path]:
        return [Path(name) for name in self._raw.filenames if name]

    def __str__(self) -> str:
        return type(self._raw).__name__


def from_raw(raw: Any) -> Recording:
    recording, notes = from_recipe(_Foreign(raw)), raw.annotations
    if len(notes) == 0:
        return recording
    columns = {"seconds": notes.onset - raw.first_time, "duration": notes.duration}
    return recording.with_events(
        columns | {"line": "annotations", "text": [str(text) for text in notes.description]}
    )


def _choose_type(channel: Channel, on_probe: bool) -> str:
    if channel.kind == "digital":
        return "stim"
    if channel.kind == "signal" and channel.unit in ("", *_VOLTS):
        return "seeg" if on_probe else "eeg"
    lead = re.search("e[ckom]g", channel.name.lower())
    return lead[0].replace("k", "c") if lead and channel.unit in _VOLTS else "misc"


def _describe_afresh(channels: Sequence[Channel], rate: float) -> Any:
    points = {
        index: np.array([each.x, each.y]) / 1e6
        for index, each in enumerate(channels)
        if each.kind == "signal" and each.x is not None
    }
    on_probe = bool(points) and np.ptp([*points.values()], axis=0).max() < _SMALLEST_CAP
    types = [_choose_type(each, bool(on_probe)) for each in channels]
    info = mne.create_info([each.name for each in channels], rate, types, verbose="error")
    for each, theirs in zip(channels, info["chs"], strict=True):
        if each.unit in _VOLTS:
            theirs["unit"] = FIFF.FIFF_UNIT_V
    positions = {
        info.ch_names[index]: np.append(point, 0) if on_probe else _put_on_head(point)
        for index, point in points.items()
        if types[index] in _ELECTRODES
    }
    if positions:
        montage = mne.channels.make_dig_montage(positions, coord_frame="head")
        info.set_montage(montage, on_missing="ignore", verbose="error")
    return info


def _restore(info: Any, channels: Sequence[Channel], recipe: Recipe) -> None:
    """Gives channels that came from MNE their own types and positions in space again."""
    while isinstance(recipe, WithEvents):
        recipe = recipe.source.recipe
    if not isinstance(recipe, _Foreign):
        return
    originals = {theirs["ch_name"]: theirs for theirs in recipe.info["chs"]}
    for each, theirs in zip(channels, info["chs"], strict=True):
        original = originals.get(theirs["ch_name"])
        if original is None:
            continue
        theirs["loc"], theirs["coord_frame"] = original["loc"].copy(), original["coord_frame"]
        is_lead = original["kind"] == FIFF.FIFFV_EEG_CH and each.kind != "signal"
        if not is_lead and _UNITS.get(original["unit"], ("", 1))[0] == each.unit:
            theirs.update({key: original[key] for key in ("kind", "coil_type", "unit")})
    with info._unlock():
        for key in ("dig", "dev_head_t", "line_freq"):
            info[key] = deepcopy(recipe.info[key])


def _annotate(recording: Recording) -> Any:
    """MNE's times count samples, so the gaps before an event are taken out of its time."""
    events, segments, rate = recording.stored_events(), recording.segments, recording.rate
    starts = np.array([each.start for each in segments])
    index = np.maximum(np.searchsorted(starts, events["sample"], "right") - 1, 0)
    clock = np.array([float(each.first_sample + each.remainder) for each in segments])
    within = events["seconds"] * rate - (clock - clock[0])[index]
    frames = np.clip(starts[index] + within, events["sample"] - 0.5, events["sample"] + 0.5)
    rows = [
        (frame / rate, duration, text or f"{line}/{value:.15g}".removeprefix("/"))
        for frame, (line, value, duration, text) in zip(
            frames.tolist(), events[["line", "value", "duration", "text"]].tolist(), strict=True
        )
    ]
    skipped = {round(onset * rate) for onset, _, text in rows if text.lower() == "bad_acq_skip"}
    rows += [
        (each.start / rate, (each.stop - each.start) / rate, "BAD_acq_skip")
        for each in segments
        if each.is_fill and each.start not in skipped
    ]
    marked = {round(onset * rate) for onset, _, text in rows if text.lower().startswith("edge")}
    for start in sorted({*starts[1:].tolist()} - marked):
        rows += [(start / rate, 0.0, "BAD boundary"), (start / rate, 0.0, "EDGE boundary")]
    return mne.Annotations(*([row[column] for row in rows] for column in range(3)))


class _Samples:
    """A recording's values in MNE's units. It never changes, so copies of a Raw share it."""

    def __init__(self, recording: Recording) -> None:
        channels = recording.channels
        self._recording = recording
        self._gains = np.array([each.gain * _SCALES.get(each.unit, 1) for each in channels])
        self._offsets = np.array([each.offset * _SCALES.get(each.unit, 1) for each in channels])
        # An archive of a BDF holds its 24 bits in a wider type.
        has_flags = recording._source.description.dtype in ("int24", "int32", "float32")
        self._status = [
            index
            for index, each in enumerate(channels)
            if has_flags and each.kind == "digital" and each.name.lower() == "status"
        ]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def read(self, start: int, stop: int) -> NDArray[np.float64]:
        values = self._recording[start:stop] * self._gains + self._offsets
        values[:, self._status] = values[:, self._status].astype(np.int64) & _BIOSEMI_CODES
        return np.asarray(values.T)


class RawPlait(mne.io.BaseRaw):  # type: ignore[misc]
    """A recording as MNE's Raw, which computes samples when they are read."""

    def __init__(self, recording: Recording) -> None:
        channels = recording.channels
        info = _describe_afresh(channels, recording.rate)
        _restore(info, channels, recording._source.recipe)
        info["bads"] = [
            name for name, each in zip(info.ch_names, channels, strict=True) if not each.used
        ]
        super().__init__(
            info,
            last_samps=[len(recording) - 1],
            raw_extras=[{"samples": _Samples(recording)}],
            orig_format="single",
            verbose="error",
        )
        self.set_annotations(_annotate(recording), emit_warning=False)

    def _read_segment_file(
        self, data: Any, idx: Any, fi: int, start: int, stop: int, cals: Any, mult: Any
    ) -> None:
        values = self._raw_extras[fi]["samples"].read(int(start), int(stop))[idx]
        data[:] = values * cals if mult is None else mult @ values
