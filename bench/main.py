"""Runs the benchmarks, each beside its peer, after checking the answers of both."""

import argparse
import importlib.util
import json
import os
import tempfile
from pathlib import Path

from harness import plait

PEERS = {
    "files": "spikeinterface",
    "window": "spikeinterface",
    "memory": "numpy",
    "cycles": "numpy",
    "live": "scipy",
    "gpu": "torch",
    "reading": "mtscomp",
    "operations": "numpy",
    "products": "torch",
    "zarr_reading": "zarr",
    "stand_in": "scipy",
}


def run(name: str, folder: Path, gpus: list[str]) -> None:
    if not importlib.util.find_spec(PEERS[name]):
        print(f"not measured: {PEERS[name]} is not installed")
    elif name == "gpu" and not importlib.util.find_spec("cupy"):
        print("not measured: cupy is not installed")
    elif PEERS[name] == "torch" and not gpus:
        print("not measured: no GPU is usable")
    elif PEERS[name] == "torch" or name == "operations":
        importlib.import_module(name).main(folder, gpus)
    elif name in ("memory", "cycles", "live"):
        importlib.import_module(name).main(folder, ["cpu", *gpus[:1]])
    else:
        importlib.import_module(name).main(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(PEERS)}")
    parser.add_argument("--folder", default="/dev/shm", help="a RAM disk with 6 GB free")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(PEERS):
        parser.error(f"unknown benchmark: {', '.join(unknown)}")

    devices = [device for device in json.loads(plait("devices", "--json")) if device["usable"]]
    print(f"{devices[0]['name']}, {devices[0]['isa']}, {len(os.sched_getaffinity(0))} cores")
    for name in arguments.names or PEERS:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            run(name, Path(folder), [device["id"] for device in devices if device["gpu"]])


if __name__ == "__main__":
    main()
