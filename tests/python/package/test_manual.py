"""The README, the docs and --help: their examples run, and what they name exists."""

import re
import shutil
import subprocess

import pytest

from . import manual
from .conftest import BUILD, ROOT

pytestmark = pytest.mark.filterwarnings("ignore::plait.PlaitWarning")
each_page = pytest.mark.parametrize(
    "page", manual.PAGES, ids=lambda page: str(page.relative_to(ROOT))
)
# The installed plait.pc has paths for an installation. This one is for the build folder.
PKG_CONFIG = f"""Name: plait
Description: The build under test
Version: 0
Cflags: -I{ROOT}/include
Libs: -L{BUILD} -Wl,-rpath,{BUILD} -lplait
"""


def output(*words):
    return subprocess.check_output([BUILD / "plait", *words], text=True)


COMMANDS = [line.split()[0] for line in output("--complete", "").splitlines()]
PUBLIC_BDF = "test_bdf_stim_channel.bdf"


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    script = """mkdir raw out
                plait synth raw/rec.ap.bin --channels 32 --seconds 2
                plait run raw/rec.ap.bin tetrode.dat --channels 0-3
                plait run raw/rec.ap.bin speech.wav --channels 0
                rm *.json raw/*.json"""
    manual.execute("bash", "-ec", f'cd "$0"\n{script}', folder)
    return folder


@pytest.fixture
def run(recordings, tmp_path, monkeypatch, request):
    def run_text(text):
        if PUBLIC_BDF in text:
            shutil.copy(request.getfixturevalue("data") / "edf/mne" / PUBLIC_BDF, tmp_path)
        if "plait synth raw/rec.ap.bin" not in text:
            shutil.copytree(recordings, tmp_path, dirs_exist_ok=True)
        manual.run_blocks(manual.blocks(text))

    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "plait.pc").write_text(PKG_CONFIG)
    monkeypatch.setenv("PKG_CONFIG_PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return run_text


@each_page
def test_the_examples_of_a_page_run(run, page):
    run(page.read_text())


@pytest.mark.parametrize("name", ["--help", *COMMANDS])
def test_the_examples_of_the_help_run(run, name):
    examples = output(name, "--help").partition("\nExamples:\n")[2]
    assert re.search(rf"^  plait {name if name in COMMANDS else 'run'}\b", examples, re.MULTILINE)
    run(f"```sh\n{examples}```")


@pytest.mark.parametrize(
    ("fence", "code", "complaint"),
    [
        ("sh", "plait run raw/rec.ap.bin out.bin bandpas:300,6000 | cat\ntrue", "bandpas'"),
        ("sh install", "if make", "syntax error"),
        ("sh broken", "false", "no reason"),
        (
            "python",
            "import plait\nplait.open('raw/rec.ap.bin').bandpas(300, 6000)",
            "AttributeError",
        ),
        ("c", "plait_pipeline_append(pipeline);", "implicit"),
        ("c", 'plait_pipeline_add(pipeline,\n    "bandpas");', "bandpas'"),
        ("c", "int main(void) { return 1; }", "AssertionError"),
        ("json", "{,}", "JSONDecodeError"),
        ("", "false", "needs a language"),
    ],
)
def test_a_broken_example_fails(run, fence, code, complaint):
    with pytest.raises(AssertionError, match=complaint):
        run(f"```{fence}\n{code}\n```")


@each_page
def test_links_lead_somewhere(page):
    assert manual.broken_links(page) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `title`\n[a](#a-title) [b](page.md#other) [c](absent.md) [d](page.md)")
    assert manual.broken_links(page) == ["page.md#other", "absent.md"]


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / path for path in re.findall(r"\]\((.*?)\)", index.read_text())}
    assert set(manual.PAGES) - listed == {ROOT / "README.md", index}


def test_the_pages_that_sources_name_exist():
    folders = ["bench", "cli", "include", "python", "src", "tests"]
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.[chp]*")]
    texts = (path.read_text() for path in sources if path.suffix in (".c", ".h", ".py", ".plk"))
    named = {page for text in texts for page in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named and {page for page in named if not (ROOT / page).exists()} == set()


@each_page
def test_what_a_page_names_exists(page):
    spans = re.findall(r"`([^`]+)`", manual.prose(page.read_text()))

    def named(pattern):
        return {found for span in spans for found in re.findall(pattern, span)}

    internal = (ROOT / "src/formats/format.h").read_text() + "plait_backend"
    in_folders = "plait_name plait_kind plait_used plait_may_be_shifted plait_exact_rate"
    in_folders += " plait_format_version plait_auxiliary_channels"
    known = manual.HEADERS + internal + " " + in_folders
    assert named(r"^plait_\w*[a-z0-9]\b") - set(re.findall(r"\w+", known)) == set()

    options = set(re.findall(r"--[\w-]+", output("--man").replace("\\-", "-")))
    assert named(r"^(?:plait .*?)?(--[a-z][\w-]*)") - options - {"--name", "--wrap"} == set()

    paths = named(r"^(?:src|cli|include|tests|examples|scripts|bench|\.ci)/[\w./-]*")
    paths |= {f"include/{header}" for header in named(r"^plait/\w+\.h")}
    assert {path for path in paths if not (ROOT / path).exists()} == set()


def test_the_reference_of_stages_is_current():
    made = subprocess.check_output([ROOT / "scripts/stage-reference", BUILD / "plait"], text=True)
    assert (ROOT / "docs/stages/reference.md").read_text() == made, "see its first lines"


def test_every_stage_preset_and_command_has_its_row(command):
    stages, presets, commands = (
        (ROOT / "docs" / name).read_text()
        for name in ("stages.md", "stages/presets.md", "command.md")
    )
    assert [
        each["name"] for each in command.json("stages") if f"`{each['name']}`" not in stages
    ] == []
    assert [name for name in COMMANDS if f"| `plait {name}" not in commands] == []
    chains = re.findall(r"([\w-]+) - .*\n  (.*)", output("stages").partition("Presets:")[2])
    assert chains and all(f"| `{name}` | `{chain}` |" in presets for name, chain in chains)
