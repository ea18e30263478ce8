"""A method for each row of the stage table. In a wheel, _stages.pyi declares them."""

from collections.abc import Callable
from typing import Any, Self

from ._pipeline import Pipeline
from ._table import ROWS, Row


class Stages:
    _pipeline: Pipeline

    def _with_pipeline(self, pipeline: Pipeline) -> Self:
        raise NotImplementedError


def _make_method(row: Row) -> Callable[..., Stages]:
    signature = row.signature()

    def method(self: Stages, /, *values: Any, **named: Any) -> Stages:
        try:
            arguments = signature.bind(self, *values, **named).arguments
        except TypeError as error:
            raise TypeError(f"{row.identifier}(): {error}") from None
        return self._with_pipeline(row.add_to(self._pipeline, arguments))

    method.__name__, method.__qualname__ = row.identifier, f"Recording.{row.identifier}"
    method.__doc__, method.__dict__["__signature__"] = row.document(), signature
    return method


for _row in ROWS:
    setattr(Stages, _row.identifier, _make_method(_row))
