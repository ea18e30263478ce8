"""--probe, and the probe file for Kilosort."""

import json

import numpy as np
import probeinterface
import pytest


def place(plait, text, channels=3):
    (plait.folder / "probe.csv").write_bytes(text.encode())
    return *plait.save(np.zeros((9, channels), np.int16)), "--probe=probe.csv"


@pytest.mark.parametrize(
    "text",
    [
        "0,0\n16.5,20\n-8,1200\n",
        "\ufeffX,Y\r\n0,0\r\n\r\n16.5,20\r\n-8,1200",
        "My probe;;\nx (µm);y (µm);\n0;0;\n16,5;20;\n-8;1200;\n;;\n",
        'y,note,x\n0,"a, b",0\n20,,"16,5"\n1200,,-8\n',
        "channel\tx\ty\n2\t-8\t1200\n0\t0\t0\n1\t16.5\t20\n",
        "x,y,z,si_units,ch\n0,0,5,um,0\n9,9,5,um,-1\n16.5,20,5,um,1\n-8,1200,5,um,2\n",
        " 0   0\n 1.65e+01  20\n-8 1200\n",
        "# Probe 7\n# y x\n0 0\n20 16.5 # the best\n1200 -8\n",
        "# x and y of each site\n0 0\n16.5 20\n-8 1200\n",
        "x (µm),y (µm)\n0,0\n16.5,20\n-8,1200\n".upper(),
        ",x,y\n2,-8,1200\n0,0,0\n1,16.5,20\n",
        '"","x","y"\n"3",-8,1200\n"1",0,0\n"2",16.5,20\n',
        "electrode,x,y\n2,16.5,20\n3,-8,1200\n1,0,0\n",
        "Channel #,x,y,colour\n0,0,0,#ff0000\n1,16.5,20,#00ff00\n2,-8,1200,#0000ff\n",
        "contact_ids,x,y,impedance\ne0,0,0,2\ne1,16.5,20,0\ne2,-8,1200,1\n",
        ",,,\n,x,y,\n,0,0,\n,,,\n,16.5,20,\n,-8,1200,\n",
    ],
)
def test_tables_as_people_save_them(plait, text):
    channels = plait.json("info", *place(plait, text))["channel_info"]
    assert [(c["x"], c["y"]) for c in channels] == [(0, 0), (16.5, 20), (-8, 1200)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x;y\n0;0\n0;20\n0;1,200\n", "thousands"),
        ("0,0,0\n1,0,20\n2,0,40\n", "header"),
        ("x (mm),y (mm)\n0,0\n0,1\n0,2\n", "micrometres"),
        ("x,y\n0,0\n0,20\n", "fewer rows"),
        ("x,y\n0,0\n0,2O\n0,40\n", "line 3: '2O'"),
        ("channel,x,y\n1,0,0\n2,0,20\n3,0,40\n", "are 0 to 2"),
        ("Channel ID,x,y\n2,0,0\n1,0,20\n0,0,40\n", "'Channel ID' may say"),
        ("site,x,y\n2,0,0\n0,0,20\n1,0,40\n", "'site' may say"),
        ("name,x,y\nCz,0,0\nFz,0,20\nPz,0,40\n", "'name' may say"),
        (",x,y\n2,0,0\n1,0,20\n", "from 0 or from 1"),
        ("x,y\n0,0\n#N/A,20\n0,40\n", "line 3: '#N/A'"),
        ("x,y,shank\n0,0,1\n0,20,\n0,40,1\n", "line 3: the shank"),
        ("x,y\nmm,mm\n0,0\n0,1\n", "line 2: 'mm'"),
        ("x,y,z\n0,0,0\n0,0,20\n0,0,40\n", "z varies"),
        ("x,y,si_units\n0,0,mm\n0,1,mm\n0,2,mm\n", "'mm', not um"),
        ('{"chanMap": [0, 2], "xc": [0, 0, 0], "yc": [0, 20, 40]}', "one length"),
    ],
)
def test_doubtful_tables_are_refused(plait, text, cause):
    assert cause in plait.refuses("info", *place(plait, text))


def place_named(plait, text):
    """The channels are Pz, EEG 01, ECG and Fz."""
    names = ["Pz", "EEG 01", "ECG", "Fz"]
    head = f"{0:<168}01.01.0000.00.00{256 * 5:<52}{1:<8}{1:<8}{4:<4}"
    head += "".join(name.ljust(16) for name in names)
    fields = [("", 80), ("uV", 8), ("-1", 8), ("1", 8), ("-32768", 8), ("32767", 8), ("", 80)]
    head += "".join(text.ljust(width) * 4 for text, width in [*fields, ("10", 8), ("", 32)])
    (plait.folder / "a.edf").write_bytes(head.encode() + bytes(80))
    (plait.folder / "probe.csv").write_text(text)
    return "a.edf", "--probe=probe.csv"


@pytest.mark.parametrize("heading", ["name", "Label", "electrode", "", "channel_name", "site"])
@pytest.mark.parametrize("separator", ",\t")
def test_rows_are_matched_by_name(plait, heading, separator):
    text = f"{heading},x,y,group\nECG,9,9,0\nEEG 01,1,10,0\nFZ,3,30,1\nOz,9,9,0\nPz,0,5,2\n"
    words = place_named(plait, text.replace(",", separator))
    found = [(c["x"], c["y"], c["shank"]) for c in plait.json("info", *words)["channel_info"]]
    assert found == [(0, 5, 2), (1, 10, 0), (None, None, 0), (3, 30, 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,x,y\nFz,0,0\nPs,0,1\nEEG 01,0,2\n", "line 3: the recording has no single channel"),
        ("name,x,y\nE1,0,0\nE2,0,1\nE3,0,2\n", "'name' may say"),
        ("channel,name,x,y\n1,Pz,0,0\n", "are different channels"),
    ],
)
def test_names_that_do_not_match_are_refused(plait, text, cause):
    assert cause in plait.refuses("info", *place_named(plait, text))


@pytest.mark.parametrize(
    ("ids", "shanks"),
    [
        ([str(i) for i in range(11, -1, -1)], list(range(11, -1, -1))),
        ([2, 0, 2], [2, 0, 2]),
        (["left", "0", "left"], [0, 1, 0]),
    ],
)
def test_each_shank_id_is_a_shank(plait, ids, shanks):
    count = len(ids)
    probe = {"si_units": "um", "contact_positions": [[i, 0] for i in range(count)]}
    probe |= {"device_channel_indices": list(range(count)), "shank_ids": ids}
    table = "x,y,shank_ids\n" + "".join(f"{i},0,{shank}\n" for i, shank in enumerate(ids))
    for text in json.dumps({"probes": [probe]}), table:
        channels = plait.json("info", *place(plait, text, count))["channel_info"]
        assert [channel["shank"] for channel in channels] == shanks


def test_probeinterface_goes_in_and_kilosort_comes_out(plait):
    probe = probeinterface.generate_multi_shank(
        num_shank=2, num_columns=1, num_contact_per_column=3
    )
    wiring = np.array([4, 0, -1, 5, 1, 3])
    probe.set_device_channel_indices(wiring)
    probeinterface.write_probeinterface(plait.folder / "probe.json", probe)
    path, raw = plait.save(np.zeros((9, 6), np.int16))
    assert "the first is 2" in plait("run", path, "out.bin", raw, "--probe=probe.json").stderr
    order = np.argsort(wiring)[1:]
    assert json.loads((plait.folder / "out.bin.kilosort.json").read_text()) == {
        "chanMap": [0, 1, 3, 4, 5],
        "xc": list(probe.contact_positions[order, 0]),
        "yc": list(probe.contact_positions[order, 1]),
        "kcoords": [int(shank) for shank in probe.shank_ids[order]],
        "n_chan": 6,
    }
    probe.to_dataframe(complete=True).to_csv(plait.folder / "probe.csv")
    from_table = plait.json("info", path, raw, "--probe=probe.csv")
    assert from_table == plait.json("info", path, raw, "--probe=probe.json")
    again = plait.json("info", path, raw, "--probe=out.bin.kilosort.json")
    assert again == plait.json("info", "out.bin")
    plait("run", path, "out.bin", raw, "--force")
    assert not (plait.folder / "out.bin.kilosort.json").exists()


@pytest.mark.parametrize("output", ["out.si", "out.zarr"])
def test_a_folder_reopens_with_two_channels_at_one_position(plait, output):
    probe = {"chanMap": [0, 1, 2], "xc": [0, 0, 5], "yc": [1, 1, 7], "kcoords": [0, 0, 1]}
    (plait.folder / "probe.json").write_text(json.dumps(probe | {"n_chan": 3}))
    source, raw = plait.save(np.zeros((100, 3), np.int16))
    assert "only its record" in plait("run", source, output, raw, "--probe=probe.json").stderr
    found = [(c["x"], c["y"], c["shank"]) for c in plait.json("info", output)["channel_info"]]
    assert found == [(0, 1, 0), (0, 1, 0), (5, 7, 1)]
