"""Multi-channel signal processing that gives the same bytes on the CPU and on every GPU.

>>> clean = plait.open("rec.ap.bin").bandpass(300, 6000).cmr()
>>> clean[30_000:60_000]
>>> clean.save("clean.ap.bin")
"""

from ._analysis import Components, Quality, Statistics
from ._description import Channel, Segment
from ._device import Device, devices, is_pinned, pinned
from ._errors import DataError, DeviceError, KernelError, PlaitWarning
from ._native import version
from ._open import from_numpy, from_spikeinterface, open, replay, synthesize, verify
from ._plan import Summary
from ._recording import Recording
from ._source import streams

__version__ = version

__all__ = [
    "Channel",
    "Components",
    "DataError",
    "Device",
    "DeviceError",
    "KernelError",
    "PlaitWarning",
    "Quality",
    "Recording",
    "Segment",
    "Statistics",
    "Summary",
    "devices",
    "from_numpy",
    "from_spikeinterface",
    "is_pinned",
    "open",
    "pinned",
    "replay",
    "streams",
    "synthesize",
    "verify",
]
