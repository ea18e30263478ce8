"""Multi-channel signal processing that gives the same bytes on the CPU and on every GPU."""

from ._device import Device, devices, is_pinned, pinned
from ._errors import DataError, DeviceError, KernelError, PlaitWarning
from ._native import version

__version__ = version

__all__ = [
    "DataError",
    "Device",
    "DeviceError",
    "KernelError",
    "PlaitWarning",
    "devices",
    "is_pinned",
    "pinned",
]
