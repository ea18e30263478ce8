"""Specs, their schema, several outputs from one read, and dry runs."""

import base64
import json
import subprocess

import jsonschema
import numpy as np
import pytest

RAW = "channels=5,rate=30000,dtype=int16"
BANDS = [
    {"path": "spikes.dat", "stages": ["bandpass:300,6000", "cmr"]},
    {"path": "slow.dat", "stages": ["bandpass:5,300", "resample:up=1,down=7"], "dtype": "float32"},
    {"path": "fast.dat", "stages": ["select:3,1", "resample:up=3,down=2"]},
    {"path": "copy.dat", "dtype": "int32"},
]


def save_spec(plait, **fields):
    (plait.folder / "spec.json").write_text(json.dumps({"version": 1} | fields))
    return "--spec=spec.json"


def save_noise(plait, frames=20_000):
    noise = np.random.default_rng(frames).normal(500, 100, (frames, 5)).astype(np.int16)
    noise.tofile(plait.folder / "in.raw")


def read(plait, name):
    return (plait.folder / name).read_bytes()


def validator(plait):
    schema = json.loads(plait("stages", "--schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_a_spec_is_its_command_line(plait):
    save_noise(plait)
    matrix = np.random.default_rng(0).normal(0, 0.01, (3, 3))
    np.save(plait.folder / "w.npy", matrix)
    stages = ["bandpass:300,6000,order=3", "drop:2", "notch:1000", "whiten:matrix=w.npy"]
    options = ["--raw", RAW, "--channels=1-4", "--start=0.1s", "--stop=9000", "--dtype=float32"]
    plait("run", "in.raw", "line.dat", *stages, "car", *options)
    packed = {"shape": [3, 3], "dtype": "float64", "base64": base64.b64encode(matrix).decode()}
    for array in ["w.npy", matrix.tolist(), packed]:
        spec = save_spec(
            plait,
            input={"raw": RAW, "channels": "1-4", "start": "0.1s", "stop": 5},
            dtype="float32",
            stages=[
                {"stage": "bandpass", "low": 300, "high": 6e3, "order": 3},
                {"stage": "drop", "channels": [2]},
                "notch:1000",
                {"stage": "whiten", "matrix": array},
            ],
        )
        validator(plait).validate(json.loads(read(plait, "spec.json")))
        plait("run", "in.raw", "spec.dat", spec, "car", "--stop=9000", "--force")
        assert read(plait, "spec.dat") == read(plait, "line.dat")


def test_the_schema_has_every_stage_and_fits_a_records_spec(plait):
    schema = validator(plait)
    stages = schema.schema["$defs"]["stages"]["items"]
    for stage, case in zip(plait.json("stages"), stages["allOf"], strict=True):
        names = ["stage", "arithmetic", *(each["name"] for each in stage["parameters"])]
        assert list(case["then"]["properties"]) == names
    save_noise(plait)
    plait(
        "run", "in.raw", "a.dat", "--raw", RAW, "notch:50", "select:0-2", "whiten", "--dtype=int32"
    )
    spec = json.loads(read(plait, "a.dat.plait.json"))["run"]["spec"]
    schema.validate(spec)
    plait("run", "in.raw", "b.dat", "--raw", RAW, save_spec(plait, **spec))
    assert read(plait, "a.dat") == read(plait, "b.dat")


def whiten(matrix):
    return {"stages": [{"stage": "whiten", "matrix": matrix}]}


WRONG = [
    ({"stagse": []}, "unknown field 'stagse': did you mean 'stages'?"),
    ({"Stages": []}, "did you mean 'stages'?"),
    ({"version": None}, '"version": 1'),
    ({"input": {"chanels": "0"}}, "did you mean 'channels'?"),
    ({"stages": "cmr"}, "stages must be a list"),
    ({"stages": ["cmr", {"name": "car"}]}, 'stage 2: write a stage like "highpass:300"'),
    ({"stages": [{"stage": "bandpas"}]}, "did you mean 'bandpass'?"),
    ({"stages": [{"stage": "lowpass", "cutoff": 9, "oder": 2}]}, "did you mean 'order'?"),
    ({"stages": [{"stage": "lowpass"}]}, "'cutoff' (the corner, in Hz) is missing"),
    ({"stages": [{"stage": "lowpass", "cutoff": -1}]}, "above 0, not '-1'"),
    ({"stages": [{"stage": "lowpass", "cutoff": 9, "order": 2.5}]}, "not '2.5'"),
    ({"stages": [{"stage": "lowpass", "cutoff": True}]}, "cutoff has no value"),
    ({"stages": [{"stage": "notch", "frequency": 9, "q": None}]}, "q has no value"),
    (whiten([[1, "2"]]), "value 2 of row 1"),
    (whiten([]), "not empty"),
    ({"preset": "ilb"}, "did you mean 'ibl'?"),
    ({"outputs": []}, "1 to 16"),
    ({"outputs": [{}, {"dtpye": "int16"}]}, "output 2: unknown field 'dtpye'"),
    ({"dtype": "int17"}, "int17"),
]


def test_the_command_and_the_schema_refuse_the_same(plait):
    schema = validator(plait)
    for fields, cause in WRONG:
        said = plait.refuses("run", "in.raw", "out.dat", save_spec(plait, **fields), status=2)
        assert cause in said and "spec.json" in said
        assert not schema.is_valid({"version": 1} | fields), fields


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": 2, "novelty": 1}, "version 2"),
        ({"stages": [{"stage": "cmr", "arithmetic": 7}]}, "version 7 of the arithmetic"),
        ({"format": "plait-record"}, "plait replay"),
        (whiten([[1, 2], [3]]), "equally long"),
        (whiten([1, float("nan")]), "not a finite number"),
        (whiten({"shape": [2**40, 2**40], "dtype": "float32", "base64": ""}), "length"),
        (whiten({"shape": [1, 1], "dtype": "float32", "base64": "AAA!AA=="}), "not the base64"),
        (whiten({"shape": [1, 1], "dtype": "float32", "base64": "AACAfw=="}), "finite"),
        ({"outputs": [{}, {}]}, "name all of them"),
    ],
)
def test_other_specs_that_are_refused(plait, fields, cause):
    assert cause in plait.refuses("run", "in.raw", "out.dat", save_spec(plait, **fields))


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        (1, ""),
        (16_384, "--chunk=256"),
        (90_001, "--chunk=300"),
        (90_001, "--chunk=512 --start=40001 --stop=80003"),
        (90_001, "--memory=20M"),
    ],
)
def test_each_of_several_outputs_is_its_own_run(plait, frames, words):
    save_noise(plait, frames)
    words = ["--raw", RAW, "--force", *words.split()]
    expected = {}
    for band in BANDS:
        dtype = band.get("dtype", "int16")
        plait("run", "in.raw", "own.dat", *band.get("stages", []), "--dtype", dtype, *words)
        expected[band["path"]] = read(plait, "own.dat")
    checksum = json.loads(read(plait, "own.dat.plait.json"))["run"]["input"]["checksum"]

    spec = save_spec(plait, outputs=BANDS)
    for source in ["in.raw", "-"]:
        with subprocess.Popen(["cat", plait.folder / "in.raw"], stdout=subprocess.PIPE) as cat:
            summary = plait.json("run", source, spec, *words, stdin=cat.stdout)
        for (name, samples), said in zip(expected.items(), summary["outputs"], strict=True):
            record = json.loads(read(plait, f"{name}.plait.json"))
            assert read(plait, name) == samples
            assert said["samples"] == record["description"]["samples"]
            assert record["run"]["input"]["checksum"] == checksum
            (plait.folder / name).unlink()


def test_outputs_share_the_first_stages_and_can_be_named_as_operands(plait):
    save_noise(plait)
    spec = save_spec(
        plait, input={"raw": RAW}, stages=["highpass:300"], outputs=[{"stages": ["whiten"]}, {}]
    )
    plait("run", "in.raw", "a.dat", "b.dat", "cmr", spec)
    for name, stages in {"a.dat": ["whiten", "cmr"], "b.dat": ["cmr"]}.items():
        plait("run", "in.raw", "own.dat", "--raw", RAW, "--force", "highpass:300", *stages)
        assert read(plait, name) == read(plait, "own.dat")
    assert "both write" in plait.refuses("run", "in.raw", "c.dat", "./c.dat", spec, "--force")
    assert "only one" in plait.refuses("run", "in.raw", "-", "-", spec)
    assert "--force" in plait.refuses("run", "in.raw", "c.dat", "b.dat", spec)
    assert "1/3 of --memory" in plait.refuses(
        "run", "in.raw", "c.dat", "d.dat", spec, "--memory=9K"
    )


@pytest.mark.parametrize("words", ["--start=20000", "--stop=20008"])
def test_a_pipe_that_ends_too_soon_leaves_no_output(plait, words):
    save_noise(plait)
    spec = save_spec(plait, input={"raw": RAW}, outputs=BANDS)
    with open(plait.folder / "in.raw") as file:
        assert "ended after 20000" in plait.refuses("run", "-", spec, words, stdin=file)


def test_a_dry_run_gives_the_plan_and_writes_nothing(plait):
    save_noise(plait)
    taps = {"stage": "fir", "taps": [0.1] * 11, "phase": "causal"}
    stages = ["resample:up=1,down=3", taps, "drop:0", "whiten"]
    spec = save_spec(plait, input={"raw": RAW}, outputs=[{"stages": stages}, {"stages": ["car"]}])
    words = ["run", "in.raw", "a.dat", "b.zarr", spec, "--dry-run", "--start=300", "--memory=48M"]
    before = set(plait.folder.iterdir())
    plan, text = plait.json(*words), plait(*words).stdout
    assert set(plait.folder.iterdir()) == before
    first, second = plan["outputs"]
    assert (first["channels"], first["rate"], first["start"], first["samples"]) == (
        4,
        1e4,
        100,
        6567,
    )
    assert [stage["fitted"] for stage in first["stages"]] == [False, False, False, True]
    assert first["stages"][1]["halo"] == [10, 0] and second["halo"] == [0, 0]
    resampling = first["stages"][0]["halo"]
    assert first["halo"] == [resampling[0] + 30, resampling[1]] and min(resampling) >= 30
    parts = first["memory"] + second["memory"] + plan["input"]["memory"]
    assert 48 * 2**20 >= plan["memory"] == parts and second["memory"] > 8 * 2**20
    assert "whiten:offsets=remove,unused=clear (fitted)" in text and "Memory: " in text
    for name, cause in {"a.txt": "extension", "in.raw": "never replaced"}.items():
        assert cause in plait.refuses("run", "in.raw", name, "--raw", RAW, "--dry-run")


def test_nothing_beyond_a_filters_halo_bears_on_a_sample(plait):
    frames = np.zeros((40_000, 1), np.float32)
    frames[20_000] = 1
    path, raw = plait.save(frames)
    stage = "bandpass:100,3000"
    before, after = plait.json("run", path, "-", raw, stage, "--dry-run")["outputs"][0]["halo"]
    response = np.abs(plait.process(frames, stage)[:, 0])
    felt = np.flatnonzero(response > 1e-7 * response.max()) - 20_000
    assert -after <= felt[0] < -after / 4 and before / 4 < felt[-1] <= before


def test_a_chunk_is_not_shorter_than_a_halo_that_is_computed_again(plait):
    path, raw = plait.save(np.zeros((10, 384), np.int16))
    plan = plait.json("run", path, "out.dat", raw, "--dry-run", "decimate:300", "median:101")
    assert plan["outputs"][0]["chunk"] >= 100


def test_a_spec_reads_from_its_own_folder_and_writes_to_the_working_one(plait):
    save_noise(plait)
    folder = plait.folder / "lab"
    folder.mkdir()
    np.save(folder / "w=1,2.npy", np.eye(5)[::-1])
    np.save(folder / "one.npy", [1.0])
    places = {"chanMap": [0, 1, 2, 3, 4], "xc": [0] * 5, "yc": [0, 9, 18, 27, 36]}
    (folder / "probe.json").write_text(json.dumps(places | {"kcoords": [0] * 5, "n_chan": 5}))
    stages = [{"stage": "whiten", "matrix": "w=1,2.npy"}, 'whiten:matrix="w=1,2.npy"']
    stages += ["fir:one.npy", {"stage": "fir", "taps": str(folder / "one.npy")}]
    outputs = [{"path": "out.dat", "dtype": "float32"}]
    save_spec(plait, input={"raw": RAW, "probe": "probe.json"}, stages=stages, outputs=outputs)
    (plait.folder / "spec.json").rename(folder / "spec.json")
    plait("run", "in.raw", "--spec=lab/spec.json", "scale:0.5")
    assert plait.json("info", "out.dat")["channel_info"][4]["y"] == 36
    assert np.array_equal(
        plait.load("out.dat").flat, np.fromfile(plait.folder / "in.raw", "i2") / 2
    )
