"""Runs the benchmarks, each beside its peers, after checking the answers of both."""

import argparse
import datetime
import importlib
import importlib.util
import json
import shlex
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import BUILD, CORES, Bench, plait
from results import HEADINGS, Result, Row, format_line, format_row

LONGEST = 300


@dataclass
class Part:
    module: str
    peers: tuple[str, ...] = ()  # the packages that it requires
    needs_gpu: bool = False
    others: tuple[str, ...] = ()  # optional packages, used on a GPU


PARTS = {
    "cpu": Part("cpu", ("numpy", "scipy", "spikeinterface")),
    "shapes": Part("shapes", ("numpy", "scipy")),
    "cores": Part("cores", ("numpy", "scipy")),
    "copy": Part("copying"),
    "small": Part("small"),
    "gpu": Part("gpu", ("torch", "cupy"), needs_gpu=True),
    "operations": Part("operations", ("numpy",), others=("torch", "cupy")),
    "products": Part("products", ("torch",), needs_gpu=True),
    "window": Part("window", ("spikeinterface",)),
    "stand_in": Part("stand_in", ("scipy",)),
    "live": Part("live", ("numpy", "scipy")),
    "viewer": Part("viewer", ("numpy", "scipy")),
    "memory": Part("memory"),
    "cycles": Part("cycles"),
    "reading": Part("reading", ("mtscomp", "mne")),
    "zarr_reading": Part("zarr_reading", ("zarr",)),
    "archiving": Part("archiving", ("mtscomp", "spikeinterface", "wavpack_numcodecs")),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    add("--only", default="", metavar="TEXT", help="the rows whose work has this text")
    add("--no-peers", action="store_true", help="time Plait alone")
    add("--device", action="append", metavar="ID", help="in place of every GPU; may be repeated")
    add("--longest", type=int, default=LONGEST, metavar="SECONDS", help="of `copy` and `cores`")
    add("--folder", default="/dev/shm", help="a RAM disk with 6 GB free, or 18 GB for `copy`")
    add("--save", type=Path, default=BUILD / "bench/results", metavar="FOLDER", help="for JSON")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(unknown)}")
    return arguments


def describe_command(name: str, arguments: argparse.Namespace) -> str:
    """The command to record with a result: only the options that affect it, and no paths."""
    words = [name, *(f"--device={device}" for device in arguments.device or [])]
    words += [f"--only={arguments.only}"] * bool(arguments.only)
    words += ["--no-peers"] * arguments.no_peers
    words += [f"--longest={arguments.longest}"] * (arguments.longest != LONGEST)
    return f'make bench BENCH="{shlex.join(words)}"' if words[1:] else f"make bench BENCH={name}"


def describe_hardware(devices: dict[str, Any], rows: list[Row]) -> str:
    """Names the first GPU that the rows use, if any, and then the CPU."""
    cpu = devices["cpu"]
    host = f"{CORES} cores of {cpu['name']} ({cpu['isa']})"
    used = [devices[name] for row in rows for name in row.ours if name not in ("cpu", "auto")]
    return f"{used[0]['name']} (driver {used[0]['driver']}), with {host}" if used else host


def find_versions(part: Part, gpus: list[str]) -> dict[str, str]:
    names = [*part.peers, *filter(importlib.util.find_spec, part.others if gpus else ())]
    versions = {name: str(importlib.import_module(name).__version__) for name in names}
    return {"plait": plait("--version").split()[1], **versions}


def choose_gpus(devices: dict[str, Any], asked: list[str] | None) -> list[str]:
    if not asked:
        return [name for name, device in devices.items() if device["gpu"]]
    names = [name if name in devices else f"{name}:0" for name in asked]
    if unusable := set(names) - set(devices):
        raise SystemExit(f"not usable: {', '.join(unusable)}")
    return [name for name in names if name != "cpu"]


def measure(part: Part, arguments: argparse.Namespace, gpus: list[str]) -> list[Row]:
    if missing := [name for name in part.peers if not importlib.util.find_spec(name)]:
        print(f"not measured: {missing[0]} is not installed")
        return []
    if part.needs_gpu and not gpus:
        print("not measured: no GPU is usable")
        return []
    print(format_line(HEADINGS), flush=True)
    rows = []
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        bench = Bench(Path(folder), gpus, arguments.only, not arguments.no_peers, arguments.longest)
        for row in importlib.import_module(part.module).measure(bench):
            print(format_row(row), flush=True)
            rows.append(row)
    return rows


def main() -> None:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the RAM disk is cleared
    listed = json.loads(plait("devices", "--json"))
    devices = {device["id"]: device for device in listed if device["usable"]}
    gpus = choose_gpus(devices, arguments.device)
    for name in arguments.parts or PARTS:
        print(f"\n{name}", flush=True)
        if rows := measure(PARTS[name], arguments, gpus):
            hardware, versions = describe_hardware(devices, rows), find_versions(PARTS[name], gpus)
            command, today = describe_command(name, arguments), datetime.date.today().isoformat()
            result = Result(name, hardware, versions, command, today, rows)
            result.save(arguments.save)
            print(result.caption, flush=True)


if __name__ == "__main__":
    main()
