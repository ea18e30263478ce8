"""The exceptions and the warning that the library's statuses map to."""


class DataError(ValueError):
    """A file or a sample is damaged, or makes no sense."""


class KernelError(ValueError):
    """A kernel's source does not compile."""


class DeviceError(RuntimeError):
    """A device is absent or not usable, or its driver reported a failure."""


class PlaitWarning(UserWarning):
    """A problem that did not stop the work."""


for _public in DataError, KernelError, DeviceError, PlaitWarning:
    _public.__module__ = "plait"  # as tracebacks name them

# The exception for each value of plait_status.
EXCEPTIONS: dict[int, type[Exception]] = {
    1: ValueError,
    2: MemoryError,
    3: FileNotFoundError,
    4: FileExistsError,
    5: OSError,
    6: DataError,
    7: NotImplementedError,
    8: DeviceError,
    9: DeviceError,
    10: KernelError,
    11: InterruptedError,
    12: TimeoutError,
}


def status_of(error: BaseException) -> int:
    """The plait_status that a callback returns when it has raised `error`."""
    nearest = (
        status
        for kind in type(error).__mro__
        for status in EXCEPTIONS
        if EXCEPTIONS[status] is kind
    )
    return next(nearest, 5)
