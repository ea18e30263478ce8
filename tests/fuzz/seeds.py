"""seeds.py PLAIT FOLDER writes the first inputs of each target, in the form that fuzz.h describes.

Formats that Plait writes come from the command PLAIT, and the others are spelt out here.
"""

import gzip
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

COMMAND, FOLDER = (Path(word).resolve() for word in sys.argv[1:])
TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "python"))
import recorders  # noqa: E402

SAMPLES = struct.pack("<96h", *(i * i % 199 - 99 for i in range(96)))  # 24 frames of 4 channels
RAW = "channels=4,rate=30000,dtype=int16"
META = """acqApLfSy=4,4,1
fileName=a_g0_t0.imec0.ap.bin
fileSizeBytes=192
firstSample=1000
imAiRangeMax=0.6
imSampRate=30000.12
imStdby=3
nSavedChans=4
snsApLfSy=3,0,1
snsSaveChanSubset=0,2:3,8
typeThis=imec
~snsChanMap=(4,4,1)(AP0;0:0)(AP2;2:2)(AP3;3:3)(SY0;8:8)
"""
GAINS = "~imroTbl=(0,4)(0 0 0 500 250 1)(1 0 0 50 50 1)(2 1 0 250 125 1)(3 0 0 1000 50 1)\n"
PROBE_META = META + GAINS + "imDatPrb_type=0\nimDatPrb_pn=NP1010\n"


def seed(target, text, files=None):
    parts = [text.encode()]
    for name, contents in (files or {}).items():
        if isinstance(contents, dict):
            contents = json.dumps(contents, separators=(",", ":"))
        parts.append(f"\n==> {name}\n".encode())
        parts.append(contents.encode() if isinstance(contents, str) else contents)
    folder = FOLDER / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / str(len(os.listdir(folder)))).write_bytes(b"".join(parts))


def plait(*words):
    done = subprocess.run([COMMAND, *words], check=False, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return done.stdout


def written(output, *words, source="in.dat", record=False):
    """The files of a run's output."""
    raw = ["--raw", RAW] if source == "in.dat" else []
    plait("run", source, output, "--device=cpu", "--threads=1", "--quiet", *raw, *words)
    paths = [*Path(output).rglob("*"), Path(output), *[Path(output + ".plait.json")] * record]
    here = os.fsencode(Path.cwd()) + b"/"
    return {str(p): p.read_bytes().replace(here, b"") for p in sorted(paths) if p.is_file()}


def npy(descr, shape, data, fortran=False, version=1):
    header = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


def spikeglx():
    for meta in (
        PROBE_META + "~snsShankMap=(1,2,480)(0:0:0:0)(0:0:3:1)(0:1:1:1)\n",
        META + GAINS + "imProbeOpt=3\ncatGTCmdline0=<CatGT -ap>\n",
        META + "imDatPrb_type=1110\n~imroTbl=(1110,2,0,500,250,1)(0 0 0)\n",
        META + "imDatPrb_type=2013\nimChan0apGain=100\nimMaxInt=2048\n~muxTbl=(2,2)(0 1)(2 3)\n"
        "~snsGeomMap=(NP2013,4,250,70)(0:27:0:1)(1:59:0:1)(3:27:15:0)\n",
        "typeThis=nidq\nniSampRate=25000\nniAiRangeMax=5\nniMNGain=200\nniMAGain=1\nnSavedChans=4\n"
        "acqMnMaXaDw=1,1,1,1\nsnsMnMaXaDw=1,1,1,1\nsnsSaveChanSubset=all\n",
        "obSampRate=30303\nobAiRangeMax=5\nnSavedChans=4\nacqXaDwSy=2,1,1\nsnsXaDwSy=2,1,1\n",
    ):
        seed("spikeglx", "a.bin", {"a.bin": SAMPLES, "a.meta": meta})


def mtscomp():
    first, second = zlib.compress(SAMPLES[:128], 0), zlib.compress(SAMPLES[128:])
    for order, extra in ("F", {"a.meta": PROBE_META}), ("C", {}):
        index = {
            "algorithm": "zlib",
            "dtype": "int16",
            "chunk_order": order,
            "n_channels": 4,
            "sample_rate": 30000.12,
            "do_time_diff": True,
            "do_spatial_diff": order == "C",
            "chunk_bounds": [0, 16, 24],
            "chunk_offsets": [0, len(first), len(first + second)],
        }
        seed("mtscomp", "a.cbin", {"a.cbin": first + second, "a.ch": index, **extra})


def openephys():
    names = "AP1", "AP2", "ADC1", "AP_SYNC"
    stream = {
        "folder_name": "p/",
        "sample_rate": 30000,
        "source_processor_name": "Neuropix-PXI",
        "source_processor_id": 100,
        "stream_name": "ProbeA-AP",
        "num_channels": 4,
        "channels": [{"channel_name": name, "bit_volts": 0.195, "units": "uV"} for name in names],
    }
    numbers = struct.pack("<24q", *range(5, 15), *range(90, 104))
    files = {
        "n/e/r/structure.oebin": {
            "GUI version": "0.6.7",
            "continuous": [stream, stream],
            "events": [{"folder_name": "p/TTL/"}, {"folder_name": "m/", "type": "string"}],
        },
        "n/e/r/events/p/TTL/sample_numbers.npy": npy("<i8", (3,), numbers[:24]),
        "n/e/r/events/p/TTL/states.npy": npy("<i2", (3,), struct.pack("<3h", 1, 2, -1)),
        "n/e/r/events/m/sample_numbers.npy": npy("<i8", (1,), numbers[:8]),
        "n/e/r/events/m/timestamps.npy": npy("<f8", (1,), struct.pack("<d", 0.5)),
        "n/e/r/events/m/text.npy": npy("|S4", (1,), b"go\0\0"),
        "n/e/r/continuous/p/timestamps.npy": npy("<f8", (2,), struct.pack("<2d", 0.25, 0.75)),
        "n/e/r/continuous/p/continuous.dat": SAMPLES,
        "n/e/r/continuous/p/sample_numbers.npy": npy("<i8", (24,), numbers),
        "n/settings.xml": '<S><PROCESSOR nodeId="100"><STREAM name="ProbeA-AP"/>'
        '<NP_PROBE probe_part_number="NP2013" isEnabled="1"><CHANNELS CH0="0:1" CH1="0:2"/>'
        '<ELECTRODE_XPOS CH0="8" CH1="40"/><ELECTRODE_YPOS CH0="0" CH1="15"/></NP_PROBE>'
        "</PROCESSOR></S>",
    }
    for path in "n", "n/e/r/continuous/p/continuous.dat":
        seed("openephys", path, files)


def edf():
    for name, magic, width, variant in ("a.edf", "0", 2, "EDF+D"), ("a.bdf", "\xffBIOSEMI", 3, ""):
        signals = [
            (label, "", unit, -200, 200.5, -2048, 2047, "", count, "")
            for label, unit, count in (("EEG Cz", "uV", 4), ("Status", "", 2), ("ECG", "mV", 4))
        ] + [("EDF Annotations", "", "", -1, 1, -32768, 32767, "", 12, "")]
        header = f"{magic:184}{256 * 5:<8}{variant:44}{3:<8}{0.5:<8}{4:<4}"
        for field, length in enumerate((16, 80, 8, 8, 8, 8, 8, 80, 8, 32)):
            header += "".join(f"{signal[field]:<{length}}" for signal in signals)
        records = b"".join(
            SAMPLES[: 10 * width]
            + f"+{onset}\x14\x14\0+0.7\x152.5\x14a\x14".encode().ljust(12 * width, b"\0")
            for onset in (0, 0.5, 7.25)
        )
        seed("edf", name, {name: header.encode("latin-1") + records})


def intan():
    def blocks(start, count, length=128):
        return recorders.intan_blocks(range(start, start + length), [range(length)] * count, length)

    old = recorders.intan_header([("A-0", 0, 0), ("IN", 3, 0)], version=(1, 5), mode=1)
    series = {f"d/a_210612_10{i}000.rhd": old + blocks(70 * i, 2, 60) for i in (0, 1)}
    seed("intan", "d", series)
    stimulating = recorders.intan_header([("A-0", 0, 0), ("D", 5, 3)], rhs=True)
    seed("intan", "a.rhs", {"a.rhs": stimulating + blocks(0, 4)})
    channels = [("A-0", 0, 0), ("X", 1, 0), ("D1", 4, 1), ("D2", 4, 2)]
    header = {"d/info.rhd": recorders.intan_header(channels)}
    header["d/time.dat"] = struct.pack("<8i", 0, 1, 2, 3, 9, 10, 11, 12)
    for names in (
        ("amplifier", "auxiliary", "digitalin"),
        ("amp-A-0", "aux-X", "board-D1", "board-D2"),
    ):
        seed("intan", "d", header | {f"d/{name}.dat": SAMPLES[:16] for name in names})


def brainvision():
    markers = ["New Segment,,1,1,0,20200229235959000000", "Stimulus,S  7,3,1,0"]
    markers += ["New Segment,,5,1,0,20200301000001000000"]
    channels = ["Fz,,0.5,µV", "E\\1CG,,2,mV", "Trigger,,2"]
    for header in (
        {"more": "[Coordinates]\nCh1=1,45,90\nCh2=0,0,0\n"},
        {"binary": "IEEE_FLOAT_32", "orientation": "VECTORIZED", "more": "DataPoints=16\n"},
    ):
        files = {"a.vhdr": recorders.vhdr(channels, **header), "a.vmrk": recorders.vmrk(markers)}
        seed("brainvision", "a.vhdr", files | {"a.eeg": SAMPLES})


def blackrock():
    channels, rows = [("chan1", 8191, "uV"), ("ainp1", 5000, "mV")], [range(9), range(9)]
    for version, clock, packets in (
        ((2, 1), 30000, [(0, rows)]),
        ((2, 3), 30000, [(50000, rows), (60000, rows), (0, rows)]),
        ((3, 0), 10**9, [(33333 * i, [[i], [i]]) for i in (0, 1, 2, 3, 9, 10)]),
    ):
        files = {
            "a.ns5": recorders.nsx(channels, packets, version, clock=clock),
            "a.nev": recorders.blackrock_nev([(50002, 7), (3, "a comment")], version, clock),
        }
        seed("blackrock", "a.nev", files)


def neuralynx():
    records = [(1000, range(512)), (17000, range(9)), (90000, range(512))]
    files = {f"d/{name}.ncs": recorders.ncs(name, records) for name in ("CSC1", "CSC2")}
    seed("neuralynx", "d", files | {"d/e.nev": recorders.neuralynx_nev([(2000, 1, "TTL")])})


def riff():
    for name in "a.wav", "a.rf64":
        contents = written(name)[name]
        seed("riff", name, {name: contents})
        seed("riff", name, {name: contents + SAMPLES})  # as if the header were stale


def numpy():
    for contents, raw in (
        (written("a.npy")["a.npy"], "rate=100"),
        (npy(">f4", (4, 12), SAMPLES, fortran=True, version=2), "rate=1/3,order=planar,gain=2"),
        (npy("|u1", (100,), SAMPLES, version=3), "rate=3e4"),
    ):
        seed("numpy", f"a.npy\n{raw}", {"a.npy": contents})


def zarr():
    def named(name, **configuration):
        return {"name": name, "configuration": configuration}

    old = {"zarr_format": 2, "shape": [30, 4], "chunks": [24, 4], "dtype": "<i2", "fill_value": 0}
    filters = [{"id": "delta", "dtype": "<i2"}, {"id": "shuffle", "elementsize": 2}]
    for settings, chunk in (
        ({"order": "C", "filters": filters, "compressor": {"id": "zlib"}}, zlib.compress(SAMPLES)),
        ({"order": "F", "compressor": None, "dimension_separator": "."}, SAMPLES),
    ):
        attributes = {"sampling_frequency": 1000.5}
        seed("zarr", "z", {"z/.zarray": old | settings, "z/.zattrs": attributes, "z/0.0": chunk})

    # A chunk of either codec is a whole stream, such as Plait writes.
    wavpack = written("w.zarr", "--codec=wavpack")["w.zarr/traces_seg0/0.0"]
    for codec, chunk in ("wavpack", wavpack), ("flac", written("f.flac")["f.flac"]):
        array = old | {"order": "C", "compressor": {"id": codec}}
        seed("zarr", "z\nrate=10", {"z/.zarray": array, "z/0.0": chunk})

    wide = old | {"order": "C", "compressor": None, "chunks": [2, 9]}
    seed("zarr", "z\nrate=10", {"z/.zarray": wide})

    little = named("bytes", endian="little")
    sharding = named("sharding_indexed", chunk_shape=[6, 4], codecs=[little], index_codecs=[little])
    transposed = [named("transpose", order=[1, 0]), named("bytes", endian="big"), named("gzip")]
    for codecs, chunk in (
        ([sharding], SAMPLES + struct.pack("<4q", 96, 96, -1, -1)),
        (transposed, gzip.compress(SAMPLES, mtime=0)),
    ):
        array = {
            "zarr_format": 3,
            "node_type": "array",
            "shape": [20, 4],
            "data_type": "float32",
            "fill_value": "NaN",
            "chunk_grid": named("regular", chunk_shape=[12, 4]),
            "chunk_key_encoding": named("default", separator="/"),
            "codecs": codecs,
        }
        group = {"zarr_format": 3, "node_type": "group"}
        files = {"z/zarr.json": group, "z/a/zarr.json": array, "z/a/c/0/0": chunk}
        seed("zarr", "z\nrate=10", files)


def spikeinterface():
    for name in "a.si", "a.zarr":
        seed("spikeinterface", name, written(name, "--channels=0-2", source="in.bin"))
    seed("spikeinterface", "m.zarr", written("m.zarr", source="in.bin"))  # which keeps the .meta


def raw():
    for text in RAW, "channels=2,rate=30000/13,dtype=int24,order=planar,gain=.2,offset=-1,unit=uV":
        seed("raw", f"a.dat\n{text},header=12", {"a.dat": SAMPLES})


def probe():
    contacts = {
        "si_units": "mm",
        "contact_positions": [[0, 0], [0.1, 0], [0, 2]],
        "device_channel_indices": [2, -1, 0],
        "shank_ids": ["a", "a", "b"],
    }
    for contents in (
        {"probes": [contacts]},
        {"chanMap": [0, 3], "xc": [0, 1.5], "yc": [20, 40], "kcoords": [0, 1]},
        "0,0\n0,20\n16,0\n16,20\n",
        'A probe\r\n"channel";x (um);y;z;shank;used\r\n1;0,5;20;0;0;true\r\n0;16;1,25;0;1;0\r\n',
        "# ,x,y,group,site\n1,0,0,b,e1\n0,0,20,a,e2\n",
        "x\ty\tchannel\n1\t2\t3\n4\t5\t-1\n",
    ):
        seed("probe", f"a.dat\n{RAW}\np", {"a.dat": SAMPLES[:8], "p": contents})


def matrix():
    for text in [
        "1 0.5 -2e3 # a note\n0 1 2\n",
        'Title;\r\n;0;1\r\n0;"0,5";1,250\r\n1;2;3\r\n',
        'sample,name\n10,"a\n""b"""\n50,#N/A\n',
    ]:
        seed("matrix", "m.txt", {"m.txt": text})
    seed("matrix", "m.npy", {"m.npy": npy("<i2", (4, 24), SAMPLES, fortran=True)})


def events():
    source = {"in.bin": SAMPLES, "in.meta": PROBE_META}
    lines = "SY0,bit=1,edge=both,debounce=2", "AP0,level=5,peak=9,width=0.1ms,tolerance=2"
    lines += "3,bits=1-3,name=a,initial=true", "3,mask=0x1f", "sync,edge=falling"
    for name in "e.csv", "e.npy", "e.txt":
        plait("events", "in.bin", name, "--line=SY0,bit=0")
        seed("events", "\n".join([name, *lines]), source | {name: Path(name).read_bytes()})
    for text in [
        'sample,seconds,line,value,duration,text\n3,0.0001,"n",0,0.0002,"\'=a\n""b"""\n',
        "onset\tduration\tname\ttrial_type\n0.0002\tn/a\tn\tgo\n",
    ]:
        seed("events", "e.csv\nn,edge=both", source | {"e.csv": text})
    seed("events", "e.npy", source | {"e.npy": npy("<i2", (96,), SAMPLES)})


def record():
    seed(
        "record",
        "b.cbin\nin.bin",
        written("b.cbin", source="in.bin", record=True)
        | {name: Path(name).read_bytes() for name in ("b.ch", "b.meta", "in.bin", "in.meta")},
    )
    source = {"in.dat": SAMPLES}
    for name, words in (
        ("b.dat", ["scale:2", "whiten", "--channels=1-2", "--start=2"]),
        ("b.npy", ["--channels=0", "--dtype=float32"]),
    ):
        seed("record", f"{name}\nin.dat", source | written(name, *words, record=True))


def run_seed(target, output, frames, stage="", first=None, second=None, tail=""):
    changes = [json.dumps(each) if each else "" for each in (first, second)]
    seed(target, "\n".join([output, str(frames), stage, *changes, tail]), {"in.dat": SAMPLES})


def journal():
    def checkpoint(**members):
        return {"input_digests": "", "outputs": [members]}

    for output in "a.dat", "a.npy", "a.wav", "a.zarr", "a.si", "a.cbin":
        run_seed("journal", output, 64, second=checkpoint(clipped=3))
    run_seed("journal", "a.zarr", 64, second=checkpoint(frames=20, stored=0, bytes=0))
    run_seed("journal", "a.si", 64, second=checkpoint(frames=20, stored=10, bytes=80))
    run_seed("journal", "a.cbin", 70000, second=checkpoint(frames=40000, stored=30000, bytes=9))
    whole = checkpoint(frames=20, stored=16, bytes=128, digests="", all_zero=False)
    run_seed("journal", "a.dat", 64, "", {"version": 1, "input": {"range": [0, 64]}}, whole)
    matrix = {"shape": [4, 4], "dtype": "float32", "base64": "A" * 86 + "=="}
    run_seed("journal", "a.dat", 64, "whiten", {"outputs": [{"fitted": [{"matrix": matrix}]}]})
    run_seed("journal", "a.dat", 300000, "", {"input": {"identity": "0"}})
    run_seed("journal", "a.dat", 300000, tail="0123456789abcdef" * 2 + ' {"outputs":[]}\n')


def assembly():
    portion = [0, 0, 512]
    assignment = {"header": 0, "output": portion, "input": portion}
    digest = "0123456789abcdef" * 2
    receipt = {"assignment": assignment, "output": digest, "input": digest, "device": {"id": "cpu"}}
    run_seed("assembly", "a.dat", 64, "whiten", assignment, receipt)
    run_seed("assembly", "a.npy", 64, "", {"path": "a.npy"}, {"all_zero": True})
    run_seed("assembly", "a.dat", 140000, second={"clipped": 5})


def machine():
    for files in (
        {"cgroup": "0::/a/b\n", "a/cpu.max": "150000 100000\n", "over": "sec"},
        {"cgroup": "3:cpu:/a\n", "cpu/cpu.cfs_quota_us": "9", "cpu/cpu.cfs_period_us": "2"},
    ):
        seed("machine", "second", files | {"after": "1"})


def options():
    for text in (
        "in --channels 0-3,7,SY0 --start=45000 --memory 1.5GiB --force",
        "--channels=AP1,2 --start 1.5s --then 30000/13 --then=other -h",
        "--channels=cuda:1 --start=3e-2s --memory=64M -- --out",
    ):
        seed("options", text.replace(" ", "\n"))


def stages_and_specs():
    files = {"t.txt": "1\n2\n1\n", "e.txt": "10 50\n"}
    examples = [stage["example"] for stage in json.loads(plait("stages", "--json"))]
    for text in (
        *(text for text in examples if not text.startswith("firband")),  # which needs more memory
        "firband:low=300,high=6000,low_transition=200",
        "bandstop:40,70,design=ellip,order=3,ripple=1,attenuation=40,phase=causal\ncar:scope=shank",
        "sos:1,0,0,1,-0.5,0\nfir:t.txt,edges=odd\nresample:rate=12500",
        "firwin:31,low=300,window=kaiser,beta=5\nwhiten:nearest=3",
        "subtract:t.txt,e.txt,before=1\ncmr:channels=0-3,AP5",
        "bad_channels:interpolate,channels=2,sigma=20\ncar:radius=60,inner=10,nearest=1",
    ):
        seed("stages", text, files if ".txt" in text else {})
    taps = {"shape": [1, 2], "dtype": "float32", "base64": "AAAAQAAAAEA="}
    for spec in (
        {"input": {"raw": RAW, "channels": "0-3", "stop": "6s"}, "preset": "spikes"},
        {
            "stages": [
                {"stage": "fir", "taps": taps},
                {"stage": "scale", "arithmetic": 1, "factor": 2},
            ]
        },
        {"stages": [{"stage": "sos", "sections": [[1, 0, 0, 1, -0.5, 0]]}, "cmr"]},
        {"stages": [{"stage": "notch", "frequency": 50, "q": 10, "phase": "causal"}]},
        {"outputs": [{"stages": [{"stage": "select", "channels": [0, "4-7", "SY0"]}]}]},
        {"outputs": [{"path": "a.dat", "dtype": "float32"}, {"path": "b.dat", "preset": "lfp"}]},
    ):
        seed("spec", json.dumps({"version": 1} | spec))


def kernel():
    for path in sorted(TESTS.glob("lang/*.plk")):
        seed("kernel", path.read_text())
    seed("kernel", "kernel(64) void f(float *x, int n) { x[n] = float(n << 2) * 0.5; }")


def expression():
    for text in (
        "a * f32 + tanh(f16) - 1e-3",
        "where(b & (i8 <= 0x7F), ~u8 << 2, i16 // 3 % -i32)\nint16",
        "abs(c * 2j + conj(w)) ** 2 / real(exp(z))\nfloat32",
        "minimum(u64 >> 1 ^ 7, uint64(i64 | n)) != fma(bf, f64, +2.)",
        "bool(floor(sqrt(u32)) ** 0.5) == isnan(log(sin(f64)))\nbfloat16",
    ):
        seed("expression", text)


shutil.rmtree(FOLDER, ignore_errors=True)
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ["PLAIT_CACHE_DIR"] = scratch
    Path("in.dat").write_bytes(SAMPLES)
    Path("in.bin").write_bytes(SAMPLES)
    Path("in.meta").write_text(PROBE_META)
    for write in (
        *(spikeglx, mtscomp, openephys, edf, riff, numpy, zarr, spikeinterface, raw, probe),
        *(intan, brainvision, blackrock, neuralynx),
        *(matrix, events, record, journal, assembly, machine, options),
        *(stages_and_specs, kernel, expression),
    ):
        write()
