"""The names in each public module's __all__, with their members and signatures."""

import dataclasses
import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from inspect import Parameter
from typing import Any

import plait
from plait._stages import Stages

CONSTRUCTED = {"Bits", "Kernel"}  # the other classes are only given out


def describe_function(name: str, function: Any) -> Iterator[str]:
    parameters = [*inspect.signature(function).parameters.values()]
    parameters = [each for each in parameters if each.name != "self"]
    stars = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}
    required = [p.name for p in parameters if p.default is p.empty and p.kind not in stars]
    yield f"{name}: requires ({', '.join(required)})"
    for place, each in enumerate(parameters):
        how = {
            Parameter.POSITIONAL_ONLY: f"only at {place}",
            Parameter.POSITIONAL_OR_KEYWORD: f"at {place} or by name",
        }.get(each.kind, "by name")
        default = "" if each.default is each.empty else f", by default {each.default!r}"
        if each.kind in stars:
            yield f"{name}({stars[each.kind]}{each.name})"
        else:
            yield f"{name}({each.name}): {how}{default}"


def list_members(kind: type) -> dict[str, Any]:
    """Those that Plait's own classes define. stages.txt has the stages'."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("plait")]
    return {
        name: member
        for base in reversed(ours)
        for name, member in vars(base).items()
        if base is not Stages and name != "__init__"
    }


def describe_class(name: str, kind: type) -> Iterator[str]:
    yield f"{name}: class"
    for base in kind.__bases__:
        if base.__name__ in plait.__all__ or not base.__module__.startswith(("plait", "abc")):
            yield from [] if base is object else [f"{name}: is a {base.__name__}"]
    if kind.__name__ in CONSTRUCTED:
        yield from describe_function(name, kind)
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{field.name}: attribute" for field in dataclasses.fields(kind))
    for key, member in sorted(list_members(kind).items()):
        if (key == "__call__" or not key.startswith("_")) and inspect.isfunction(member):
            yield from describe_function(f"{name}.{key}", member)
        elif not key.startswith("_"):
            yield f"{name}.{key}: attribute"
        elif key.endswith("__") and callable(member) and not dataclasses.is_dataclass(kind):
            yield f"{name}.{key}: method"


def find() -> list[str]:
    modules = [each.name for each in pkgutil.iter_modules(plait.__path__) if each.name[0] != "_"]
    lines = []
    for module in map(importlib.import_module, ["plait", *(f"plait.{each}" for each in modules)]):
        for key in module.__all__:
            name, value = f"{module.__name__}.{key}", getattr(module, key)
            if inspect.isclass(value):
                lines += describe_class(name, value)
            else:
                lines += describe_function(name, value) if callable(value) else [name]
    return list(dict.fromkeys(lines))
