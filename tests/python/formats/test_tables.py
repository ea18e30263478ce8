"""Tables of numbers, as people, programs and spreadsheets save them."""

import numpy as np
import pytest
import scipy.signal

IMPULSE = np.eye(41, 1, -20, dtype=np.float32)
SILENCE = np.zeros((40000, 1), np.float32)


def write(plait, text):
    (plait.folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())


def refusal(plait, stage, text):
    write(plait, text)
    path, raw = plait.save(SILENCE)
    return plait.refuses("run", path, "out.bin", raw, stage)


@pytest.mark.parametrize(
    "text",
    [
        "0.25,-0.5,2\t# a note, with 3 words\n",
        "0.25 -0.5 2#note",
        '"0,25","-0,5","2"',
        "0,25 -0,5 2",
        "0,25;-0,5;2;;\r\n;;;;\r\n",
        "0.25 , -0.5 ,\t2,\n",
        "0.25|\N{MINUS SIGN}.5|+2e0\N{NO-BREAK SPACE}",
        "\ufeffSubject 12\r\r\n\r\r\ntaps\r\r\n0.25\r\r\n-0.5\r\r\n2\r\r\n\r\r\n",
        "# first\r0.25\r\r# the rest\r-0.5\r2\r",
        "0,25;\n-0,5;\n2;\n",
        "sep=;\n;;\n;0,25\n;-0,5\n;2\n",
        ",0\n0,0.25\n1,-0.5\n2,2.0\n",
        '"","x"\n"1",0.25\n"2",-0.5\n"3",2\n',
        'b0,"b\n1",b2\n0.25,-0.5,2\n',
    ],
)
def test_taps(plait, text):
    write(plait, text)
    response = plait.process(IMPULSE, "fir:t.csv")
    assert list(response[response != 0]) == [0.25, -0.5, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,25\n0,5\n0,25\n", "a comma separates values"),
        ("0,5\n1\n0,5\n", "line 2 has 1 values, and line 1 has 2 (each comma"),
        ("0,05", "the comma in '0,05'"),
        ("0.5;0,25", "one decimal mark"),
        ("1,250;2,500", "the comma in '1,250'"),
        ("1,234.5\t2", "'1,234.5'"),
        ("1\n#N/A\n3\n", "line 2: '#N/A'"),
        ("#DIV/0!\n2\n3\n", "line 1: '#DIV/0!'"),
        ("1\n2\n#WERT!\n", "line 3: '#WERT!'"),
        ("1\t2\t#NAME?\n", "line 1: '#NAME?'"),
        ("NaN\n2\n3\n", "line 1: 'NaN'"),
        ("about 0.5\n2\n3\n", "line 1"),
        ("\N{FULLWIDTH DIGIT ONE}\n2\n3\n", "line 1"),
        ("O.5\n2\n3\n", "line 1: 'O.5'"),
        ("1\n\n3\n", "line 2 is empty"),
        ('""\n2\n3\n', "line 1 has an empty cell"),
        ("1,,3\n", "line 1 has an empty cell"),
        (",2,3\n", "line 1 has an empty cell"),
        ("1\n2\nTotal\n", "line 3: 'Total'"),
        (",0\n1,0.5\n0,0.25\n", "does not count the rows"),
        (b"1\n2 # \xb5V\n", "line 2 is not UTF-8"),
        ("1\n2\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_doubtful_taps_are_refused(plait, text, cause):
    assert cause in refusal(plait, "fir:t.csv", text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("15,000\t30,000", "the comma in '15,000'"),
        ("15,000", "the comma in '15,000'"),
        ("15,500\n30,250\n", "a comma separates values"),
        ("15.000\n30.000\n", "the point in '15.000'"),
        ("15 000\n", "the space in '15 000'"),
        ("time (s)\n15\n30\n", "the heading 'sample'"),
        ("sample,code\n15,1\n,2\n", "line 3 has an empty cell"),
    ],
)
def test_doubtful_events_are_refused(plait, text, cause):
    assert cause in refusal(plait, "subtract:1,events=t.csv", text)


def test_events_and_amplitudes_are_found_by_their_headings(plait):
    write(plait, "Trials\nTrial;Amplitude;Sample;note\nfirst;0,5;15000;a, b\nsecond;2;300;\n")
    result = plait.process(SILENCE, "subtract:1,events=t.csv,amplitudes=t.csv")[:, 0]
    assert {at: result[at] for at in np.flatnonzero(result)} == {300: -2, 15000: -0.5}


def test_what_detect_writes_is_a_table_of_events(plait):
    frames = SILENCE.copy()
    frames[[7, 1200, 39000]] = -50
    path, raw = plait.save(frames)
    plait("detect", path, "found.csv", raw, "--level=20")
    assert not plait.process(frames, "subtract:-50,events=found.csv").any()


def test_sections_are_found_by_their_headings(plait):
    sections = scipy.signal.butter(4, 0.2, output="sos")
    rows = [",".join(map(str, [i, *row[3:], *row[:3]])) for i, row in enumerate(sections)]
    write(plait, "\n".join(["section,a0,a1,a2,b0,b1,b2", *rows]))
    np.save(plait.folder / "s.npy", sections)
    assert np.array_equal(plait.process(IMPULSE, "sos:t.csv"), plait.process(IMPULSE, "sos:s.npy"))


def test_numbered_columns_are_not_a_frame_of_a_template(plait):
    text = "0,1,2\n0.5,0.25,1.5\n"
    assert "line 1 may number the columns" in refusal(plait, "subtract:t.csv,events=5", text)


def test_the_number_above_one_column_is_not_a_tap(plait):
    assert "line 1 may number the columns" in refusal(plait, "fir:t.csv", "0\n1e-05\n0.5\n0.0\n")
    write(plait, "0\n0.5\n0.25\n0.5\n0\n")
    assert plait.process(IMPULSE, "fir:t.csv").sum() == 1.25 * IMPULSE.sum()


@pytest.mark.parametrize("size", ["512M", "512MB", "512 mib", "0.5G", "536870912"])
def test_sizes_are_spelt_alike_everywhere(plait, monkeypatch, size):
    monkeypatch.setenv("PLAIT_MEMORY_LIMIT", size)
    assert plait.json("devices")[0]["memory"] == 512 << 20
    assert np.array_equal(plait.process(IMPULSE, f"--memory={size}"), IMPULSE)
