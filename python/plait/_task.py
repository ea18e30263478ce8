"""Long calls into the library: their warnings, their progress, and Ctrl-C.

Python raises KeyboardInterrupt on the main thread, at any instruction, and ctypes would swallow it
in a callback. So that thread only waits, and its work is done on another.
"""

import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from contextvars import ContextVar, copy_context
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_int, c_int64, c_void_p
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ._device import is_pinned, pinned
from ._errors import PlaitWarning, status_of
from ._native import Struct, function

T = TypeVar("T")
Reporter = Callable[[str, int, int], object]


class Progress(Struct):
    _fields_ = (("activity", c_char_p), ("done", c_int64), ("total", c_int64))


ProgressCallback = CFUNCTYPE(c_bool, c_void_p, POINTER(Progress))
WarningCallback = CFUNCTYPE(None, c_void_p, c_char_p)


class Observer(Struct):
    _fields_ = (("progress", ProgressCallback), ("warning", WarningCallback), ("context", c_void_p))


@dataclass
class _Task:
    report: Reporter | None
    warnings: list[str] = field(default_factory=list)
    failure: BaseException | None = None  # once there is one, the work is to stop


_current: ContextVar[_Task] = ContextVar("plait_task")


def _on_progress(context: object, progress: Any) -> bool:
    task, now = _current.get(), progress.contents
    if task.report and not task.failure:
        try:
            task.report(now.activity.decode(), now.done, now.total)
        except BaseException as error:
            task.failure = error
    return not task.failure


def _on_warning(context: object, message: bytes) -> None:
    _current.get().warnings.append(message.decode(errors="replace"))


# For the options of any call that is made within `run`.
OBSERVER = Observer(ProgressCallback(_on_progress), WarningCallback(_on_warning))


def check_cancelled() -> None:
    """Raises InterruptedError if the current task was cancelled. For waits outside the library."""
    if _current.get().failure:
        raise InterruptedError


_fail = function("plait_fail", c_int, c_int, c_char_p)


def shielded(callback: Callable[..., None]) -> Callable[..., int]:
    """Wraps a callback for C, so that an exception becomes a status and an error message."""

    def call(*arguments: Any) -> int:
        try:
            callback(*arguments)
        except BaseException as error:
            message = f"{type(error).__name__}: {error}".replace("%", "%%")
            return int(_fail(status_of(error), message.encode(errors="replace")))
        return 0

    return call


def warn(message: str) -> None:
    """Issues a PlaitWarning that points at the nearest caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PlaitWarning, stacklevel=level)


def _perform(task: _Task, work: Callable[[], T], pin: bool) -> T:
    _current.set(task)
    try:
        with pinned() if pin else nullcontext():
            return work()
    except InterruptedError as error:
        raise task.failure or error from None


def _run_on_thread(task: _Task, perform: Callable[[], T]) -> T:
    outcome: Future[T] = Future()

    def serve() -> None:
        try:
            if outcome.set_running_or_notify_cancel():
                outcome.set_result(perform())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        try:
            threading.Thread(target=serve, name="plait").start()
        except RuntimeError:  # Python 3.12 starts no thread for a function that runs at exit
            serve()
        outcome.exception()
    except BaseException as interruption:
        task.failure = interruption
        if not outcome.cancel():
            outcome.exception()  # wait for the clean-up, unless Ctrl-C comes again
        raise
    return outcome.result()


def run(work: Callable[[], T], report: Reporter | None = None) -> T:
    """Does `work`, which passes OBSERVER to the library, and then gives its warnings.

    An exception from `report` or from a signal's handler stops the work, and is raised.
    """
    task, context, pin = _Task(report), copy_context(), is_pinned()

    def perform() -> T:
        return context.run(_perform, task, work, pin)

    try:
        on_main = threading.current_thread() is threading.main_thread()
        return _run_on_thread(task, perform) if on_main else perform()
    finally:
        for message in dict.fromkeys(task.warnings):
            warn(message)
