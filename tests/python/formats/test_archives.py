"""Compressed outputs: that they come back byte for byte, and that their own readers open them."""

import hashlib
import json

import flac_numcodecs
import mtscomp
import numpy as np
import pytest
import spikeglx
import spikeinterface
import wavpack_numcodecs
import zarr
from spikeinterface.extractors import read_cbin_ibl

pytestmark = pytest.mark.filterwarnings("ignore:Multi-threading is supported")

ARCHIVES = {
    "cbin": ["packed/a.ap.cbin"],
    "blosc": ["packed/a.zarr"],
    "wavpack": ["packed/a.zarr", "--codec=wavpack"],
}
REAL = "spikeglx/spikewrap/run-001_g0_t0.imec0.ap.bin"


def record(plait, name="a.ap", seconds=2.2):
    """As a recorder leaves it: no record, a SHA-1, and text that no parser would give back."""
    plait("synth", f"{name}.bin", "--channels=16", f"--seconds={seconds}")
    for extra in plait.folder.glob(f"{name}.bin.*"):
        extra.unlink()
    samples, meta = plait.folder / f"{name}.bin", plait.folder / f"{name}.meta"
    digest = hashlib.sha1(samples.read_bytes()).hexdigest().upper().encode()
    lines = [line for line in meta.read_bytes().splitlines() if b"fileSHA1" not in line]
    lines += [b"", b"fileSHA1=" + digest, b"notes= Z\xfcrich, 5 \xb5l ", b"a scrap"]
    meta.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    (plait.folder / "packed").mkdir(exist_ok=True)
    return samples, meta


def noise(dtype, shape):
    """Every bit is random, so floats include NaNs and subnormals."""
    count = shape[0] * shape[1] * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(0).bytes(count), dtype).reshape(shape)


def flip(path, at):
    contents = bytearray(path.read_bytes())
    contents[at] ^= 1
    path.write_bytes(contents)


@pytest.mark.parametrize("archive", ARCHIVES.values(), ids=ARCHIVES)
def test_an_archive_gives_back_both_files_without_its_record(plait, archive):
    samples, meta = record(plait)
    assert plait("run", samples, *archive, "--quiet").stderr == ""
    assert plait("verify", archive[0], "--quiet").stderr == ""
    (plait.folder / f"{archive[0]}.plait.json").unlink()
    plait("run", archive[0], "b.ap.cbin")
    for source, name in (archive[0], "c.ap"), ("b.ap.cbin", "d.ap"):
        plait("run", source, f"{name}.bin")
        assert (plait.folder / f"{name}.bin").read_bytes() == samples.read_bytes()
        assert (plait.folder / f"{name}.meta").read_bytes() == meta.read_bytes()
        plait("verify", f"{name}.bin")


@pytest.mark.parametrize("archive", ARCHIVES.values(), ids=ARCHIVES)
def test_an_archive_is_processed_as_its_original_is(plait, archive):
    samples, _ = record(plait)
    plait("run", samples, *archive)
    for source, folder in (samples, "one"), (archive[0], "other"):
        (plait.folder / folder).mkdir()
        plait("run", source, f"{folder}/a.ap.bin", "shift", "highpass:300", "mute", "cmr")
    for name in "a.ap.bin", "a.ap.meta":
        one, other = (plait.folder / folder / name for folder in ("one", "other"))
        assert one.read_bytes() == other.read_bytes()


@pytest.mark.parametrize(
    "change", ["scale:-1", "--stop=1s", "--channels=0-3,16", "--bad=2", "--then=a.ap.bin"]
)
def test_a_changed_recording_does_not_keep_the_old_hash(plait, change):
    record(plait)
    plait("run", "a.ap.bin", "b.ap.cbin", change, "--contiguous")
    assert b"\nfileSHA1=0\n" in (plait.folder / "b.ap.meta").read_bytes()
    plait("run", "a.ap.bin", "b.zarr", change, "--contiguous")
    assert not (plait.folder / "b.zarr/spikeglx_meta").exists()


def test_a_file_is_compressed_and_restored_beside_its_meta(plait):
    samples, meta = record(plait)
    before = samples.read_bytes(), meta.read_bytes()
    assert "describes 'a.ap.bin'" in plait.refuses("run", "a.ap.bin", "a.ap.cbin", "car", "--force")
    plait("run", "a.ap.bin", "a.ap.cbin")
    samples.unlink()
    plait("verify", "a.ap.cbin")
    plait("run", "a.ap.cbin", "a.ap.bin")
    assert (samples.read_bytes(), meta.read_bytes()) == before


def test_force_replaces_an_older_cbin_but_no_other_ch(plait):
    samples, _ = record(plait)
    plait("run", samples, "b.ap.cbin")
    plait("run", samples, "b.ap.cbin", "--stop=1s", "--force")
    plait("verify", "b.ap.cbin")
    (plait.folder / "c.ch").write_text("notes")
    assert "in the way" in plait.refuses("run", samples, "c.cbin", "--force")


@pytest.mark.parametrize("dtype", ["int16", "uint8", "int32", "uint64", "float32"])
def test_mtscomp_reads_a_cbin_on_any_threads(plait, dtype):
    given = np.nan_to_num(noise(dtype, (2500, 9)))
    path, raw = plait.save(given, rate=333.4)
    plait("run", path, "a.cbin", raw, "--threads=3", "--chunk=700")
    with path.open("rb") as pipe:
        plait("run", "-", "b.cbin", raw, "--threads=1", stdin=pipe)
    samples, index = plait.folder / "a.cbin", plait.folder / "a.ch"
    assert mtscomp.decompress(samples, index)[:].tobytes() == given.tobytes()
    facts = json.loads(index.read_text())
    assert facts["chunk_bounds"] == [*range(0, 2500, 333), 2500]
    assert facts["sha1_compressed"] == hashlib.sha1(samples.read_bytes()).hexdigest()
    assert facts["sha1_uncompressed"] == hashlib.sha1(given.tobytes()).hexdigest()
    assert (plait.folder / "b.ch").read_text() == index.read_text()


def test_a_cbin_keeps_its_type_and_takes_a_gain(plait):
    plait("synth", "a.ap.bin", "--channels=16", "--seconds=1")
    for name in "b.ap.bin", "c.ap.cbin":
        assert plait.json("run", "a.ap.bin", name, "highpass:300", "whiten")["dtype"] == "int16"
    plain, packed = (spikeglx.Reader(plait.folder / name) for name in ("b.ap.bin", "c.ap.cbin"))
    assert np.array_equal(packed[:, :], plain[:, :])
    assert packed[:, :16].std() == pytest.approx(1e-6, rel=0.2)


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "float32"])
@pytest.mark.parametrize("shape", [(3, 385), (250_001, 1), (1000, 7), (20, 4100)])
def test_wavpack_numcodecs_reads_every_bit(plait, dtype, shape):
    given = noise(dtype, shape)
    path, raw = plait.save(given)
    plait("run", path, "a.zarr", raw, "--codec=wavpack")
    assert zarr.open_array(plait.folder / "a.zarr/traces_seg0")[:].tobytes() == given.tobytes()
    plait("verify", "a.zarr")


def test_a_codec_is_for_the_outputs_that_have_a_choice(plait):
    path, raw = plait.save(np.ones((100, 2), np.uint16))
    for output, codec, cause in [
        ("a.zarr", "lzma", "must be blosc or wavpack"),
        ("a.zarr", "wavpack", "not uint16"),
        ("a.cbin", "wavpack", "no choice"),
        ("-", "blosc", "no choice"),
    ]:
        assert cause in plait.refuses("run", path, output, raw, f"--codec={codec}")
    spec = {"version": 1, "outputs": [{"path": "a.dat"}, {"path": "a.zarr", "dtype": "int16"}]}
    (plait.folder / "spec.json").write_text(json.dumps(spec))
    plait("run", path, raw, "--spec=spec.json", "--codec=wavpack")
    assert "wavpack" in (plait.folder / "a.zarr/traces_seg0/.zarray").read_text()


ONE = {"num_decoding_threads": 1}
THEIRS = {
    "wavpack": {"zarr_format": 2, "compressors": wavpack_numcodecs.wavpack.WavPack(level=3, **ONE)},
    "lossy": {"zarr_format": 2, "compressors": wavpack_numcodecs.wavpack.WavPack(bps=3, **ONE)},
    "wavpack 3": {"serializer": wavpack_numcodecs.WavPack(**ONE), "compressors": None},
    "flac": {"zarr_format": 2, "compressors": flac_numcodecs.Flac()},
}


@pytest.mark.parametrize("settings", THEIRS.values(), ids=THEIRS)
@pytest.mark.parametrize("columns", [2, 5])
def test_what_the_plug_ins_wrote_is_read_and_damage_is_found(plait, settings, columns):
    given = np.random.default_rng(0).normal(0, 50, (12_000, 5)).astype(np.int16)
    path = plait.folder / "a.zarr"
    stored = zarr.create_array(path, data=given, chunks=(5000, columns), **settings)
    plait("run", path, "a.raw", "--raw=rate=30000")
    assert np.array_equal(plait.load("a.raw"), stored[:])
    chunk = next(each for each in (path / "1.0", path / "c/1/0") if each.exists())
    whole = chunk.read_bytes()
    flip(chunk, len(whole) // 2)
    assert "damaged" in plait.refuses("run", path, "b.raw", "--raw=rate=30000", status=1)
    chunk.write_bytes(whole[: len(whole) * 3 // 4])
    plait.refuses("run", path, "b.raw", "--raw=rate=30000", status=1)


def test_a_raw_file_is_checked_against_its_meta(plait):
    samples, meta = record(plait)
    plait("verify", samples)
    flip(samples, 1_000_001)
    assert "fileSHA1" in plait.refuses("verify", samples, status=1)
    plait("run", samples, "b.zarr")
    assert "no longer had the fileSHA1" in plait("verify", "b.zarr").stderr
    flip(samples, 1_000_001)
    samples.write_bytes(samples.read_bytes() + b"\0")
    assert "fileSizeBytes" in plait.refuses("verify", samples, status=1)
    meta.write_bytes(meta.read_bytes().replace(b"fileS", b"other"))
    assert "no SHA-1" in plait.refuses("verify", samples)


@pytest.mark.parametrize("key", ["sha1_compressed", "sha1_uncompressed"])
def test_a_cbin_is_checked_against_its_ch(plait, key):
    path, _ = plait.save(noise("int16", (5000, 4)))
    samples, index = plait.folder / "a.cbin", plait.folder / "a.ch"
    mtscomp.compress(path, samples, index, 1000.0, 4, np.int16, n_threads=1, quiet=True)
    plait("verify", samples)
    index.write_text(json.dumps(json.loads(index.read_text()) | {key: "0" * 40}))
    assert "does not match its .ch" in plait.refuses("verify", samples, status=1)


def test_a_real_cbin_is_as_small_as_mtscomps_and_opens_in_its_readers(plait, data):
    source = data / REAL
    given = np.fromfile(source, np.int16).reshape(-1, 385)
    ours = plait.folder / source.with_suffix(".cbin").name
    plait("verify", source)
    plait("run", source, ours)
    assert np.array_equal(spikeglx.Reader(ours)[:, :], spikeglx.Reader(source)[:, :])
    assert np.array_equal(read_cbin_ibl(cbin_file_path=ours).get_traces(), given[:, :384])
    theirs = plait.folder / "theirs.cbin"
    options = {"check_after_compress": False, "quiet": True}
    mtscomp.compress(source, theirs, theirs.with_suffix(".ch"), 3e4, 385, np.int16, **options)
    assert ours.stat().st_size <= 1.01 * theirs.stat().st_size


@pytest.mark.parametrize("codec", ["blosc", "wavpack"])
def test_a_real_zarr_is_small_and_opens_in_spikeinterface(plait, data, codec):
    given = np.fromfile(data / REAL, np.int16).reshape(-1, 385)[:, :384].copy()
    plait("run", data / REAL, "a.zarr", f"--codec={codec}")
    assert np.array_equal(spikeinterface.load(plait.folder / "a.zarr").get_traces(), given)
    size = sum(path.stat().st_size for path in plait.folder.glob("a.zarr/traces_seg0/*"))
    if codec == "blosc":
        assert given.nbytes / size >= 1.9
    else:
        assert size <= 1.01 * len(wavpack_numcodecs.wavpack.WavPack(level=3, **ONE).encode(given))
