"""Recovering the true ADC shifts of a SpikeInterface recording from its provenance.

SpikeInterface keeps `inter_sample_shift` unchanged, even after a step that corrects the shifts or
changes the rate. The library applies the same rules as this module to SpikeInterface's folders.
"""

import contextlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._description import exact_rate
from ._task import warn

_SHIFTING_STEP = "PhaseShiftRecording"
_MOST_FOLDERS = 16  # whose provenance is read; a loop of them ends here
_LARGEST_PICKLE = 64 << 20
# The sample rate of a Neuropixels band, by the number of ADC cycles in one sample period.
_CYCLE_RATES = {12: 2500, 13: 30000, 16: 30000}


def _find_cycle(shifts: NDArray[Any]) -> int:
    """The smallest n for which every shift is a multiple of 1/n of a sample, or 0."""
    for parts in range(1, max(_CYCLE_RATES) + 1):
        if np.allclose(shifts * parts, np.round(shifts * parts), rtol=0, atol=1e-4):
            return parts
    return 0


class History:
    """What a recording's provenance shows of its shifts and rates, traced back to its source."""

    def __init__(self, theirs: Any) -> None:
        self.shifted = self._rate_changed = self._source_has_rate = False
        self._rate = self._earlier_rate = theirs.sampling_frequency  # the second is 0 if unknown
        self._annotated_rate = theirs.get_annotation("plait_exact_rate")
        self._folders = 0
        self._trace(Path(), theirs.to_dict(recursive=True))

    def _trace(self, folder: Path, node: Any) -> None:
        for item in node if isinstance(node, list) else ():
            self._trace(folder, item)
        if not isinstance(node, dict) or not isinstance(arguments := node.get("kwargs"), dict):
            return
        step = str(node.get("class")).rpartition(".")[2]
        if step in ("BinaryFolderRecording", "ZarrRecordingExtractor"):
            self._folders += 1
            # If the folder is gone or damaged, the history ends here.
            with contextlib.suppress(OSError, ValueError, KeyError):
                if self._folders <= _MOST_FOLDERS:
                    self._trace_folder(folder / arguments["folder_path"])
            return
        self.shifted |= step == _SHIFTING_STEP
        if step in ("DecimateRecording", "ResampleRecording"):
            self._rate_changed = True
            self._earlier_rate *= arguments.get("decimation_factor", 0)
        elif arguments.get("sampling_frequency"):
            self._source_has_rate = True
            self._earlier_rate = arguments["sampling_frequency"]
        self._trace(folder, list(arguments.values()))

    def _trace_folder(self, folder: Path) -> None:
        def load(name: str) -> Any:
            return json.loads((folder / name).read_bytes())

        if (folder / "zarr.json").exists():
            settings = load("zarr.json")["attributes"]
        else:
            settings = (
                load(".zattrs") if (folder / ".zattrs").exists() else load("binary.json")["kwargs"]
            )
        self._earlier_rate = settings["sampling_frequency"]
        if (pickled := folder / "provenance.pkl").exists():  # only searched: unpickling is unsafe
            with pickled.open("rb") as file:
                self.shifted |= _SHIFTING_STEP.encode() in file.read(_LARGEST_PICKLE)
        self._trace(folder, settings.get("provenance") or load("provenance.json"))

    def current_shifts(self, shifts: NDArray[Any]) -> NDArray[Any]:
        """The shifts in samples of the current rate, or zeros if a step has corrected them."""
        if self.shifted or not shifts.any():
            return np.zeros(len(shifts))
        stated = self._earlier_rate if self._rate_changed else 0
        # Plait annotates the rate to which its shifts refer, and annotations survive later steps.
        with contextlib.suppress(ValueError):
            stated = float(exact_rate(self._annotated_rate))
        if stated > 0:
            return np.asarray(shifts * (self._rate / stated))
        cycle = _find_cycle(shifts)
        # Other recorders may also have 12 or 16 cycles, but only Neuropixels has 13.
        if cycle in _CYCLE_RATES and (not self._source_has_rate or cycle == 13):
            ratio = float(_CYCLE_RATES[cycle] / self._rate)
            ratio = round(ratio) if abs(round(ratio) / ratio - 1) < 1e-3 else ratio
            return np.asarray(shifts * (1 / max(ratio, 1)))
        if not self._rate_changed:
            return shifts
        warn("the shifts are left out: they are in samples of a rate that is not stated")
        return np.zeros(len(shifts))
