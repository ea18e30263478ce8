"""The man page and completion, through man, mandoc and an interactive bash."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

SCRIPT = ROOT / "cli/completion/plait.bash"


def candidates(plait, line):
    printed = plait("--complete", *line.split(" ")).stdout
    return [each.partition("\t")[0] for each in printed.splitlines()]


def test_the_man_page_is_sound_and_has_all_of_the_help(plait):
    source = plait("--man").stdout
    lint = subprocess.run(
        ["mandoc", "-Tlint", "-Wwarning"], input=source, capture_output=True, text=True
    )
    # A date would keep two builds from being the same.
    assert [line for line in lint.stdout.splitlines() if "missing date" not in line] == []

    shown = subprocess.check_output(["mandoc", "-Tutf8", "-Owidth=999"], input=source, text=True)
    page = " ".join(re.sub(".\b", "", shown).split())
    helps = [plait(name, "--help").stdout for name in candidates(plait, "")]
    for line in "".join([*helps, plait("stages").stdout]).splitlines():
        assert " ".join(line.removeprefix("Usage: ").split()) in page or line.endswith(":")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("s", ["spectrum", "spectrogram", "synth", "stages"]),
        ("help ve", ["verify"]),
        ("--v", ["--version"]),
        ("nothing ", []),
        ("run ", ["<files>"]),
        ("run --force --device cpu in ", ["<files>"]),
        ("run in out band", ["bandpass:", "bandstop:"]),
        ("run in --dtype=int16 out whi", ["whiten"]),
        ("measure in whi", ["whiten"]),
        ("tune in whi", ["whiten"]),
        ("verify out --q", ["--quiet"]),
        ("run -- --force ", ["<files>"]),
        ("run --spec ", ["<files>"]),
        ("run --threads ", []),
        ("run --device c", ["cpu", "cuda"]),
        ("run --device=w", ["--device=webgpu"]),
        ("info --raw rate=3,o", ["rate=3,order=", "rate=3,offset="]),
        ("run --preset k", ["kilosort"]),
        ("run --dtype f", ["float32", "float64"]),
        ("spectrum --window h", ["hann", "hamming"]),
        ("detect --sign ", ["negative", "positive", "both"]),
        ("run in out bandpass:300,6000,o", ["bandpass:300,6000,order="]),
        ("run in out highpass:300,phase=c", ["highpass:300,phase=causal"]),
        ("run in out bad_channels:r", ["bad_channels:remove"]),
        ("run in out whiten:matrix=", ["<files>"]),
        ("run in out nothing:", []),
    ],
)
def test_what_may_come_next(plait, line, expected):
    assert candidates(plait, line) == expected


def test_every_stage_and_option_is_offered(plait):
    offered = [each.rstrip(":") for each in candidates(plait, "run in out ")]
    assert offered == [stage["name"] for stage in plait.json("stages")]
    for name in candidates(plait, ""):
        options = re.findall(r"^  (--[\w-]+)", plait(name, "--help").stdout, re.MULTILINE)
        assert candidates(plait, f"{name} -") == [*options, "--help"]


def type_into_bash(plait, keys):
    """Gives the line as it stands after those keys."""
    startup = plait.folder / "bashrc"
    startup.write_text(f"""source '{SCRIPT}'; bind -x '"\\C-t": echo "[[$READLINE_LINE]]"'""")
    path = f"{Path(plait.command).resolve().parent}:{os.environ['PATH']}"
    ours, theirs = pty.openpty()
    bash = subprocess.Popen(
        ["bash", "--rcfile", startup, "-i"],
        cwd=plait.folder,
        env={"PATH": path, "HOME": str(plait.folder), "TERM": "dumb"},
        **dict.fromkeys(["stdin", "stdout", "stderr"], theirs),
        start_new_session=True,
    )
    try:
        os.write(ours, keys.encode() + b"\x14")
        screen = ""
        while not (line := re.search(r"\[\[(.*)\]\]", screen)):
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096).decode()
        return line[1]
    finally:
        bash.kill()
        bash.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ("plait ru\tmy\t", r"plait run my\ rec.bin "),
        ("plait run 'a b' --dev\tcp\tmy\t", r"plait run 'a b' --device cpu my\ rec.bin "),
        ("plait run --preset=k\t--spec=my\t", r"plait run --preset=kilosort --spec=my\ rec.bin "),
        (
            "plait run a b highp\t300,ph\tc\twhit\t",
            "plait run a b highpass:300,phase=causal whiten ",
        ),
        ("plait run a b cmr:sc\ts\t", "plait run a b cmr:scope=shank "),
        ("plait run a b median:\t", "plait run a b median:width="),
        ("plait ver out\x02\x02\x02\x02\t", "plait verify out"),
    ],
)
def test_bash_completes(plait, keys, line):
    (plait.folder / "my rec.bin").touch()
    assert type_into_bash(plait, keys) == line
