"""One output whose parts many processes write. Call everything here from within `_task.run`."""

from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int64, c_size_t, c_void_p

from ._description import Range
from ._native import Struct, constructor, encode, fallible, function, json_maker, releaser
from ._plan import Plan, Summary, Writing
from ._source import StrPath


class AssemblyOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("force", c_bool),
        ("part_bytes", c_int64),
        ("max_gap", c_double),
        ("close_gaps", c_bool),
    )


_release = releaser("plait_assembly_release")
_create = constructor(
    "plait_assembly_create", _release, c_void_p, Range, c_char_p, POINTER(AssemblyOptions)
)
_count_parts = function("plait_assembly_part_count", c_int64, c_void_p)
_get_assignment = json_maker("plait_assembly_get_assignment", c_void_p, c_int64)
_write_part = json_maker("plait_plan_write_part", c_void_p, c_char_p)
_finish = fallible("plait_assembly_finish", c_void_p, POINTER(c_char_p), c_int64)


class Assembly:
    def __init__(self, plan: Plan, path: StrPath, writing: Writing, part_bytes: int) -> None:
        options = AssemblyOptions(
            force=writing.force,
            part_bytes=part_bytes,
            max_gap=writing.max_gap or 0,
            close_gaps=writing.close_gaps,
        )
        self._plan = plan
        self._handle = _create(
            plan.handle, Range(0, plan.describe().shape[0]), encode(path), options
        )
        self._handle.borrowed = plan

    def list_assignments(self) -> list[str]:
        return [_get_assignment(self._handle, part) for part in range(_count_parts(self._handle))]

    def finish(self, receipts: Sequence[str]) -> Summary:
        _finish(self._handle, (c_char_p * len(receipts))(*map(str.encode, receipts)), len(receipts))
        return self._plan.summarize()

    def close(self) -> None:
        """Removes an unfinished file now, since a traceback may keep this object alive."""
        self._handle.close()


def write_part(plan: Plan, assignment: str) -> tuple[str, Summary]:
    return _write_part(plan.handle, assignment.encode()), plan.summarize()
