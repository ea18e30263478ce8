"""Multi-channel signal processing that gives the same bytes on the CPU and on every GPU.

>>> clean = plait.open("raw/rec.ap.bin").bandpass(300, 6000).cmr()
>>> clean[30_000:60_000]
>>> clean.save("out/clean.ap.bin")
"""

from . import signal
from ._align import Alignment, align
from ._analysis import Average, Components, Quality, Statistics
from ._array import Array, array, empty, evaluate, from_dlpack, matmul, zeros
from ._batch import BatchResult, batch
from ._description import Channel, Segment
from ._device import Device, devices, is_pinned, pinned
from ._errors import DataError, DeviceError, KernelError, PlaitWarning
from ._kernel import Bits, Kernel
from ._live import Live
from ._memory import MemoryStats, limit_memory, memory_stats, trim_memory
from ._native import version as __version__
from ._open import (
    ReplaySummary,
    from_array,
    from_mne,
    from_numpy,
    from_spikeinterface,
    open,
    replay,
    synthesize,
    synthesize_session,
    verify,
)
from ._plan import Summary
from ._recording import Recording, save
from ._source import streams
from ._viewer import Viewer

__all__ = [
    "Alignment",
    "Array",
    "Average",
    "BatchResult",
    "Bits",
    "Channel",
    "Components",
    "DataError",
    "Device",
    "DeviceError",
    "Kernel",
    "KernelError",
    "Live",
    "MemoryStats",
    "PlaitWarning",
    "Quality",
    "Recording",
    "ReplaySummary",
    "Segment",
    "Statistics",
    "Summary",
    "Viewer",
    "__version__",
    "align",
    "array",
    "batch",
    "devices",
    "empty",
    "evaluate",
    "from_array",
    "from_dlpack",
    "from_mne",
    "from_numpy",
    "from_spikeinterface",
    "is_pinned",
    "limit_memory",
    "matmul",
    "memory_stats",
    "open",
    "pinned",
    "replay",
    "save",
    "signal",
    "streams",
    "synthesize",
    "synthesize_session",
    "trim_memory",
    "verify",
    "zeros",
]
