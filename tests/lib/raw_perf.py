# SPDX-License-Identifier: GPL-2.0-or-later
"""Raw data of the perf backends, built from linux/perf_event.h and user/live/perf/format.h."""

import struct

from . import raw

CPUS_MAGIC, TASKS_MAGIC = b"PMCRAWC\1", b"PMCRAWT\1"
SAMPLES = 7
START, STOP, REQUESTED = range(3)
PAUSE, RESUME = 6, 7
SWITCHES, EXECS, GLIMPSE = 16, 17, 18
FREQUENCY, EXEC_READINGS = 1 << 5, 1 << 17
OUT = 1 << 13


def begin(counters, command=0, flags=0):
    """One CPU. counters maps each name to its period and flags; cpu-clock counts nanoseconds."""
    head = struct.pack("<6I2Q", 1, 1, len(counters), flags, bool(command), command, 0, 0)
    body = b"".join(struct.pack("<256sQII", name.encode(), *how, name == "cpu-clock")
                    for name, how in counters.items())
    return raw.packet(raw.BEGIN, head + body)


def slots(values):
    return struct.pack(f"<{len(values)}Q", *values).ljust(128, b"\0")


def end(totals):
    return raw.packet(raw.END, slots(totals) + struct.pack("<Qdi???x", 0, 0, 0, True, True, False))


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def reading(time, values, cause, kind=128):
    return record(kind, struct.pack("<QIIQQ", time, cause, 99, 0, 0) + slots(values))


def ceiling(values):
    return reading(0, values, REQUESTED, kind=129)


def loss(records, until):
    return record(130, struct.pack("<QQ", until, records))


def group(values):
    return struct.pack(f"<{len(values) + 2}Q", len(values) + 1, 0, *values)


def glimpse(time, tid):
    return record(9, struct.pack("<QIIQ", GLIMPSE + 1, tid, tid, time))


def group_sample(part, time, tid, values):
    return record(9, struct.pack("<QIIQ", part + 1, tid, tid, time) + group(values))


def sample(time, tid, pc, values=None, period=None):
    """Of the first counter: with a reading when following CPUs, or a period under a frequency."""
    middle = group(values) if values else struct.pack("<Q", period) if period else b""
    registers = struct.pack("<21Q", 2, *[0] * 7, 0x7000, pc, *[0] * 11)
    return record(9, struct.pack("<QQIIQ", 1, pc, tid, tid, time) + middle + bytes(8) + registers +
                  struct.pack("<3Q", 8, 0, 8), misc=2)


def switch_record(time, tid, other=None, misc=0):
    """CPU-wide if it names the other thread."""
    identity = struct.pack("<IIQQ", tid, tid, time, 0)
    if other is None:
        return record(14, identity, misc)
    return record(15, struct.pack("<II", other, other) + identity, misc)


def switch(time, leaver, arriver, values):
    return (group_sample(SWITCHES, time, leaver, values) +
            switch_record(time, leaver, arriver, OUT) + switch_record(time, arriver, leaver))


def throttle(time):
    return record(5, bytes(24) + struct.pack("<IIQQ", 0, 0, time, 0))


def task(kind, time, tid, parent=0):
    """A fork (7) or an exit (4), for raw.mappings()."""
    return raw.perf_record(kind, time, struct.pack("<4IQ", tid, parent, tid, parent, time))


def samples(*records):
    return raw.packet(SAMPLES, b"".join(records))
