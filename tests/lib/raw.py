# SPDX-License-Identifier: GPL-2.0-or-later
"""Raw data for "record --replay", built from include/pmcsample.h and user/live/packet.h."""

import struct

MAGIC = b"PMCRAW\0\1"
BEGIN, RELAY, MAPPINGS, WATERMARK, INTERVAL, END = range(1, 7)
METERS = 16
OTHER, TARGET, IDLE = range(3)
START, STOP, PAUSE, RESUME, REQUEST, OFFLINE, ONLINE, AFTER_LOSS = range(8)
STATUS_BYTES = 208


def padded(data):
    return data + bytes(-len(data) % 8)


def packet(kind, data, cpu=0):
    return struct.pack("<HHI", kind, cpu, len(data)) + data


def packets(data):
    """Yield (kind, cpu, bytes) for each packet of a raw file."""
    at = len(MAGIC)
    while at < len(data):
        kind, cpu, size = struct.unpack_from("<HHI", data, at)
        yield kind, cpu, data[at + 8:at + 8 + size]
        at += 8 + size


def records(data):
    """Yield each of the module's records in a raw file."""
    for kind, _, body in packets(data):
        at = 0
        while kind == RELAY and at < len(body):
            size, = struct.unpack_from("<H", body, at + 2)
            yield body[at:at + size]
            at += size


def begin(counters, cpus=2, command=0, flags=0, start=0, sets=()):
    """counters maps each name to its period. command is the target's pid; 0 is everything."""
    head = struct.pack("<6I2Q", 1, cpus, len(counters), flags, bool(command), command, 0, start)
    body = b"".join(struct.pack("<256sQ6xH", name.encode(), period, name in sets)
                    for name, period in counters.items())
    return packet(BEGIN, head + body.ljust(8 * 272, b"\0"))


def end(totals, status=0, operations=0):
    counts = struct.pack(f"<24x{len(totals)}Q", *totals).ljust(STATUS_BYTES, b"\0")
    return packet(END, counts + struct.pack("<di???x", operations, status, True, True, status))


def relay(cpu, *records):
    return packet(RELAY, b"".join(records), cpu)


def mappings(cpu, *records):
    return packet(MAPPINGS, b"".join(records), cpu)


def meter(time, name, count, measured, flags=0, unit="Joules", scale=0.5):
    """flags has 1 for a run's last reading, and 2 once it has stopped counting."""
    return packet(METERS, struct.pack("<4Qd32s256s", time, count, measured, flags, scale,
                                      unit.encode(), name.encode()))


def watermark(time):
    return packet(WATERMARK, struct.pack("<Q", time))


def record(kind, time, body=b"", tid=0, detail=0):
    body = padded(body)
    return struct.pack("<BBHIQ", kind, detail, 16 + len(body), tid, time) + body


def reading(kind, time, tid, values, detail=0, role=TARGET, tail=b""):
    body = struct.pack(f"<IB3x{len(values)}Q", tid, role, *values)
    return record(kind, time, body + tail, tid, detail)


def tally_block(time, pid, address, sizes):
    return record(64, time, struct.pack("<QII", address, pid, len(sizes)) + bytes(sizes))


def tally_counts(time, tid, *items):
    """Each item is a block's number, how many of its instructions ran, and how often."""
    return record(65, time, struct.pack("<IIQ", tid, 0, 0) +
                  b"".join(struct.pack("<IIQ", *item) for item in items), tid)


def pad(size=8):
    return struct.pack("<BBHI", 1, 0, size, 0).ljust(size, b"\xaa")


def current(time, tid, values, reason, role=TARGET):
    return reading(3, time, tid, values, reason, role)


def turn(time, tid, values, set_number):
    return record(3, time, struct.pack(f"<IBxH{len(values)}Q", tid, TARGET, set_number, *values),
                  tid, detail=9)


def strobe(time, tid, values, pc):
    return reading(20, time, tid, values, tail=struct.pack("<Q8x", pc))


def switch(time, next_tid, values, role=TARGET, blocked=False):
    return reading(4, time, next_tid, values, blocked, role)


def wakeup(time, tid):
    return record(12, time, tid=tid)


def sample(time, tid, values, pc, stack=b"", sp=0x7000, kind=5):
    """An x86-64 sample in user mode, or with kind 6 a BLOCK. Its stack spans two sub-buffers."""
    registers = [sp if number == 7 else 0 for number in range(16)] + [pc]
    tail = struct.pack("<QQI4B17Q", pc, sp, len(stack), 17, 0, 0, 1, *registers)
    pieces = [record(7, time, struct.pack("<Q", sp + at) + part)
              for at, part in ((0, stack[:8]), (8, stack[8:])) if part]
    return reading(kind, time, tid, values, tail=tail) + (pad() + record(2, time)).join(pieces)


def chained_sample(time, tid, values, pc, *links, sp=0x7000):
    """Like sample(), with only frame records. Each link is a return address and a step."""
    registers = [sp if number in (6, 7) else 0 for number in range(16)] + [pc]
    tail = struct.pack("<QQI4B17Q", pc, sp, 8 * len(links), 17, 0, 0, 1, *registers)
    chain = struct.pack(f"<{2 + len(links)}Q", sp, sp + sum(step for _, step in links[:-1]),
                        *(caller | step << 45 for caller, step in links))
    return reading(5, time, tid, values, tail=tail) + record(30, time, chain)


def total(time, role, length, values):
    return record(29, time, struct.pack(f"<{1 + len(values)}Q", length, *values), detail=role)


def context(time, number, values, entries=1):
    return record(21, time, struct.pack(f"<QII{len(values)}Q", number, entries, 1, *values))


def irq_name(time, number, name):
    return record(22, time, struct.pack("<Q64s", number, name))


def overhead(time, values):
    return record(23, time, struct.pack(f"<{len(values)}Q", *values))


def waker(time, tid, waker_tid, interrupt=0):
    return record(24, time, struct.pack("<IIQ", waker_tid, waker_tid, interrupt), tid)


def wait(time, tid, context_number, *arguments):
    return record(25, time, struct.pack("<3Q", context_number, *arguments), tid)


def mark(time, tid, values, name):
    tail = struct.pack("<II", bool(name), len(name)) + name + b"\0"
    return reading(8, time, tid, values, tail=tail)


def exec_(time, tid, values, comm):
    return reading(9, time, tid, values, tail=struct.pack("<I4x16s", tid, comm))


def cgroup(time, number, path):
    """Names a cgroup and enters it."""
    return (record(11, time, struct.pack("<Q", number) + path + b"\0") +
            record(10, time, struct.pack("<Q", number), detail=1))


def task(kind, time, tid, comm=b"", parent=0):
    return record(kind, time, struct.pack("<3I4x16s", tid, parent, parent, comm), tid)


def thread(time, tid, comm):
    return task(13, time, tid, comm)


def fork(time, tid, parent):
    return task(14, time, tid, parent=parent)


def exit_(time, tid):
    return task(16, time, tid)


def loss(time, records):
    return record(17, time, struct.pack("<Q", records))


def unload(time, start, end):
    return record(19, time, struct.pack("<QQ", start, end))


def perf_record(kind, time, body, misc=0):
    body = padded(body) + struct.pack("<Q", time)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def mmap(time, pid, start, path):
    return perf_record(10, time, struct.pack("<II3Q32x", pid, pid, start, 0x1000, 0) + path + b"\0")


def comm_exec(time, pid):
    return perf_record(3, time, struct.pack("<II", pid, pid) + b"new\0", misc=1 << 13)


def kernel_symbol(time, start, length, name):
    return perf_record(17, time, struct.pack("<QIHH", start, length, 1, 0) + name + b"\0")
