"""What the command takes, and what it prints and stores."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..conftest import BUILD, ROOT

FOR_TESTING = {"PLAIT_CPU_SUBGROUP_SIZE"}
SPEC = {"version": 1, "stages": ["highpass:300", "whiten"], "outputs": [{}, {"dtype": "float32"}]}

# Between them, these give every member a value. Each may read what those before it wrote.
JSON_RUNS = {
    "synth": "synth two/a.ap.bin --channels=4 --seconds=0.1",
    "run": "run two/a.ap.bin two/b.ap.bin c.si --spec=spec.json --channels=0-3 --probe=probe.csv",
    "run --dry-run": "run two/a.ap.bin d.dat e.dat --spec=spec.json --dry-run",
    "replay": "replay c.si f.dat",
    "info": "info two --stream=a.ap.bin",
    "measure": "measure c.si --covariance --components=1",
    "spectrum": "spectrum c.si",
    "detect": "detect c.si peaks.npy",
    "bench": "bench --device=cpu --threads=1 --channels=2 --seconds=0.01",
    "devices": "devices",
    "stages": "stages",
}
KINDS = {bool: "boolean", int: "number", float: "number", str: "string"}


def plait(*words: str, folder: str | None = None) -> str:
    environment = os.environ | {"PLAIT_DEVICE": "cpu"}
    done = subprocess.run(
        [BUILD / "plait", *words], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def complete(*words: str) -> list[str]:
    lines = plait("--complete", *words).splitlines()
    return [line.split("\t")[0] for line in lines if line != "<files>"]


def find_options() -> list[str]:
    lines = [f"plait {option}" for option in complete("-")]
    for name in complete(""):
        help = plait(name, "--help")
        usage = re.search(rf"plait {name}.*?(?= \[OPTION|\n)", help)
        lines.append(usage[0])
        lines += [f"plait {name} {short} VALUE" for short in re.findall(r"  or (-\w) \w+:", help)]
        for option, value in re.findall(r"(?m)^  (-[\w-]+)( \S)?", help.partition("\nExample")[0]):
            lines.append(f"plait {name} {option}{' VALUE' if value else ''}")
            choices = complete(name, option, "") if value else []
            lines += [f"value of {option}: {choice}" for choice in choices]
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    variables = set(re.findall(r'"(PLAIT_\w+)"', sources)) - FOR_TESTING
    return [*dict.fromkeys(lines), *(f"variable {name}" for name in sorted(variables))]


def describe_stage(stage: dict[str, Any]) -> Iterator[str]:
    name, parameters = stage["name"], stage["parameters"]
    yield f"{name}: requires ({', '.join(each['name'] for each in parameters if each['required'])})"
    yield f"{name}: arithmetic {stage['arithmetic']}"
    for each in parameters:
        default = f", by default {each['default']}" if each["default"] else ""
        yield f"{name}.{each['name']}: {each['type']}{default}"
        yield from (f"{name}.{each['name']}: may be {choice}" for choice in each["choices"])


def find_stages() -> list[str]:
    lines = [
        line for each in json.loads(plait("stages", "--json")) for line in describe_stage(each)
    ]
    presets = re.findall(r"([\w-]+) - .*\n  (.*)", plait("stages").partition("Presets:")[2])
    return [*lines, *(f"preset {name}: {chain}" for name, chain in presets)]


def flatten(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from flatten(member, f"{path}.{'NAME' if path.endswith('members') else key}")
    elif isinstance(value, list):
        for item in value:
            yield from flatten(item, f"{path}[]")
    elif value is not None:
        yield f"{path}: {KINDS[type(value)]}"


def find_schema_fields(schema: dict[str, Any], path: str) -> Iterator[str]:
    """But for the stages' own."""
    for key, member in schema.get("items", schema).get("properties", {}).items():
        yield f"{path}.{key}"
        yield from find_schema_fields(member, f"{path}.{key}")


def find_fields() -> list[str]:
    lines = [*find_schema_fields(json.loads(plait("stages", "--schema"))["allOf"][0], "spec ")]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "two").mkdir()
        Path(folder, "spec.json").write_text(json.dumps(SPEC))
        Path(folder, "probe.csv").write_text("0,0\n0,20\n0,40\n0,60\n")
        for name, words in JSON_RUNS.items():
            lines += flatten(json.loads(plait(*words.split(), "--json", folder=folder)), f"{name} ")
        plait("run", "two", "g.dat", "--stream=a.ap.bin", folder=folder)
        plait("run", "f.dat", "h.dat", "--raw=channels=4,rate=1,dtype=float32", folder=folder)
        for record in "two/b.ap.bin", "c.si", "g.dat", "h.dat":
            lines += flatten(
                json.loads(Path(folder, f"{record}.plait.json").read_text()), "record "
            )
        lines.append(f"detect .npy: {np.load(Path(folder, 'peaks.npy')).dtype}")
        for words in "detect c.si -", "spectrum c.si":
            heading = plait(*words.split(), folder=folder).partition("\n")[0]
            lines.append(f"{words.split()[0]} .csv: {heading}")
    return sorted(set(lines))
