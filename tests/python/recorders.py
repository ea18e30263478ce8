"""Writers of small files in recorders' formats, with only the standard library.

Each returns the contents of a file. Samples are lists of rows, with a row for each channel.
"""

import struct

PRIVATE = "Secret-Name"


def shorts(values):
    return struct.pack(f"<{len(values)}H", *(int(value) & 0xFFFF for value in values))


def interleave(rows):
    return shorts([value for frame in zip(*rows, strict=True) for value in frame])


def intan_string(text):
    return struct.pack("<I", 2 * len(text)) + text.encode("utf-16-le")


def intan_header(channels, rhs=False, version=(3, 0), rate=20000, mode=13, sensors=0):
    """Each channel is its name, its type and its number."""
    notes = intan_string(PRIVATE) + b"\xff" * 4 + intan_string("")
    header = struct.pack("<I2hf", 0xD69127AC if rhs else 0xC6912702, *version, rate)
    if rhs:
        header += bytes(48) + struct.pack("<3f", 5e-7, 0, 0) + notes + struct.pack("<2h", 1, 14)
    else:
        header += bytes(36) + notes + struct.pack("<h", sensors) * (version >= (1, 1))
        header += struct.pack("<h", mode) * (version >= (1, 3))
    header += intan_string("n/a") * (rhs or version >= (2, 0)) + struct.pack("<h", 2)
    header += intan_string("Port B") + intan_string("B") + struct.pack("<3h", 0, 32, 32)
    header += intan_string("Port A") + intan_string("A")
    header += struct.pack("<3h", 1, len(channels) + 1, 0)
    for name, kind, number in [("Disabled", 0, 0), *channels]:
        header += intan_string(name) * 2 + shorts([number, 0, kind, name != "Disabled"])
        header += bytes(22 if rhs else 20)
    return header


def intan_blocks(numbers, rows, length=128):
    """Rows of slow signals are shorter than the list of sample numbers."""
    count, parts = len(numbers) // length, []
    for block in range(count):
        own = numbers[block * length : (block + 1) * length]
        parts.append(struct.pack(f"<{length}I", *(int(number) % 2**32 for number in own)))
        parts += [
            shorts(row[block * len(row) // count : (block + 1) * len(row) // count]) for row in rows
        ]
    return b"".join(parts)


def vhdr(channels, binary="INT_16", orientation="MULTIPLEXED", interval="2000", more=""):
    """Each channel is the text of its line. The other files are a.eeg and a.vmrk."""
    lines = "".join(f"Ch{i + 1}={channel}\n" for i, channel in enumerate(channels))
    return (
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nCodepage=UTF-8\n"
        f"DataFile=a.eeg\nMarkerFile=a.vmrk\nDataFormat=BINARY\nDataOrientation={orientation}\n"
        f"NumberOfChannels={len(channels)}\nSamplingInterval={interval}\n{more}"
        f"[Binary Infos]\nBinaryFormat={binary}\n[Channel Infos]\n{lines}[Comment]\n{PRIVATE}\n"
    ).encode()


def vmrk(markers):
    lines = "".join(f"Mk{i + 1}={marker}\n" for i, marker in enumerate(markers))
    return (
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Common Infos]\nCodepage=UTF-8\n"
        f"DataFile=a.eeg\n[Marker Infos]\n{lines}"
    ).encode()


BLACKROCK_DATE = shorts([2020, 1, 3, 1, 0, 0, 0, 0])


def nsx(channels, packets, version=(2, 3), period=1, clock=30000):
    """Each channel is its name, its greatest value and its unit; each packet, a time and rows."""
    if version == (2, 1):
        numbers = [129 if "ainp" in name else i + 1 for i, (name, _, _) in enumerate(channels)]
        header = struct.pack(
            f"<8s16s{2 + len(numbers)}I", b"NEURALSG", b"", period, len(numbers), *numbers
        )
        return header + interleave(packets[0][1])
    magic, time = (b"BRSMPGRP", "Q") if version[0] == 3 else (b"NEURALCD", "I")
    parts = [
        struct.pack(
            "<8s2BI16s256s", magic, *version, 314 + 66 * len(channels), b"", PRIVATE.encode()
        ),
        struct.pack("<2I16sI", period, clock, BLACKROCK_DATE, len(channels)),
    ]
    for i, (name, most, unit) in enumerate(channels):
        ends = -32764, 32764, -most, most
        parts.append(
            struct.pack("<2sH16s2x4h16s20x", b"CC", i + 1, name.encode(), *ends, unit.encode())
        )
    for start, rows in packets:
        parts += [struct.pack(f"<B{time}I", 1, start, len(rows[0])), interleave(rows)]
    return b"".join(parts)


def blackrock_nev(events, version=(2, 3), clock=30000):
    """Each event is a time, and a digital value or a comment."""
    magic, time = (b"BREVENTS", "Q") if version[0] == 3 else (b"NEURALEV", "I")
    scales = {1: 250, 2: 1000, 129: 21516}
    parts = [
        struct.pack("<8s2BH4I", magic, *version, 1, 336 + 32 * len(scales), 104, clock, 30000),
        struct.pack("<16s32s256sI", BLACKROCK_DATE, b"", PRIVATE.encode(), len(scales)),
        *(struct.pack("<8sH2xH7xBH8x", b"NEUEVWAV", *scale, 2, 48) for scale in scales.items()),
    ]
    for at, what in events:
        if isinstance(what, str):
            packet = struct.pack(f"<{time}H6x", at, 0xFFFF) + what.encode("latin-1")
        else:
            packet = struct.pack(f"<{time}HBxH", at, 0, 1, what)
        parts.append(packet.ljust(104, b"\0"))
    return b"".join(parts)


def neuralynx_header(kind, lines):
    return (
        f"######## Neuralynx Data File Header\r\n## File Name C:\\{PRIVATE}\\x\r\n"
        f"-FileType {kind}\r\n-FileVersion 3.4\r\n-TimeCreated 2020/01/01 00:00:00\r\n"
        '-ApplicationName Cheetah "6.4.1"\r\n-AcquisitionSystem AcqSystem1 DigitalLynxSX\r\n'
        f"-DspFilterDelay_\xb5s 0\r\n{lines}".encode("latin-1").ljust(16384, b"\0")
    )


def ncs(name, records, number=0, rate=32000, volts="0.000000030518", inverted=True):
    """Each record is a time in microseconds, and up to 512 samples."""
    lines = (
        f"-AcqEntName {name}\r\n-ADChannel {number}\r\n-SamplingFrequency {rate}\r\n"
        f"-ADMaxValue 32767\r\n-ADBitVolts {volts}\r\n-InputRange 1000\r\n"
        f"-InputInverted {inverted}\r\n"
    )
    return neuralynx_header("NCS", lines) + b"".join(
        struct.pack("<Q3I1024s", time, number, rate, len(values), shorts(values))
        for time, values in records
    )


def neuralynx_nev(events):
    """Each event is a time in microseconds, a value and a text."""
    return neuralynx_header("Event", "-AcqEntName Events\r\n") + b"".join(
        struct.pack("<6xQ2H38x128s", time, 11, value, text.encode()) for time, value, text in events
    )
