# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes perf.data files, from the format's specification alone.

    data = PerfData()
    data.comm(7, "bench", time=1)
    data.mmap(7, 0x400000, 0x1000, "/opt/bench", time=2)
    data.sample(0x400100, pid=7, time=3, period=1000, chain=[USER, 0x400100, 0x400234])
    data.write(path)
"""

import ctypes
import struct
from dataclasses import dataclass, field

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER, \
    STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER = (1 << bit for bit in range(17))
CGROUP = 1 << 21
USUAL = IP | TID | TIME | CPU | PERIOD | IDENTIFIER
READ_TIMES, READ_ID, READ_GROUP, READ_LOST = 3, 4, 8, 16
INHERIT, EXCLUDE_KERNEL, FREQUENCY, SAMPLE_ID_ALL, CONTEXT_SWITCH = (
    1 << bit for bit in (1, 5, 10, 18, 26))
KERNEL, USER, USER_DEFERRED = (2**64 - value for value in (128, 512, 640))
IN_KERNEL, IN_USER, IN_GUEST = 1, 2, 4
INTEL_PT, CORESIGHT, ARM_SPE = 1, 3, 4
TRUNCATED, OVERWRITE, PARTIAL, COLLISION = 1, 2, 4, 8
ATTR_SIZE = 128


@dataclass
class Event:
    name: str = "cycles"
    type: int = 0
    config: int = 0
    period: int = 1000
    sample_type: int = USUAL | CALLCHAIN
    read_format: int = 0
    flags: int = SAMPLE_ID_ALL
    branch_type: int = 0
    registers: int = 0
    clock: int = None
    ids: list = field(default_factory=list)  # PerfData gives one to an event that has none


def padded(data, multiple=8):
    return data + bytes(-len(data) % multiple)


def terminated(text, multiple=8):
    return padded((text.encode() if isinstance(text, str) else text) + b"\0", multiple)


def zstd(data):
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_compress.restype = ctypes.c_size_t
    out = ctypes.create_string_buffer(len(data) + len(data) // 8 + 1024)
    size = library.ZSTD_compress(out, ctypes.c_size_t(len(out)), data, ctypes.c_size_t(len(data)),
                                 1)
    return out.raw[:size]


class PerfData:
    """Each method that is named after a record appends one to self.records."""

    def __init__(self, events=None, arch="x86_64", big_endian=False, release="6.1.0"):
        self.events = events or [Event()]
        self.order = ">" if big_endian else "<"
        self.records = []
        for number, event in enumerate(self.events):
            event.ids = event.ids or [100 * (number + 1)]
        self.features = {3: self.string("lab"), 4: self.string(release), 6: self.string(arch)}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        data = terminated(text, 64)
        return self.pack("I", len(data)) + data

    def framed(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0, trailing=b""):
        self.records.append(self.framed(kind, body, misc) + trailing)

    def chosen(self, event, fields):
        return b"".join(data for bit, data in fields if event.sample_type & bit)

    def side_band(self, kind, body, misc=0, pid=0, tid=None, time=0, cpu=0, event=0):
        event = self.events[event]
        identity = self.pack("Q", event.ids[0])
        sample_id = self.chosen(event, [
            (TID, self.pack("ii", pid, pid if tid is None else tid)), (TIME, self.pack("Q", time)),
            (ID, identity), (STREAM_ID, identity), (CPU, self.pack("iI", cpu, 0)),
            (IDENTIFIER, identity)])
        self.add(kind, body + (sample_id if event.flags & SAMPLE_ID_ALL else b""), misc)

    def sample(self, ip, pid=1, tid=None, time=0, cpu=0, period=1, event=0, id=None, mode=IN_USER,
               chain=(), read=(), raw=b"", branches=(), registers=(), stack=b"", stack_size=0,
               cgroup=0):
        """read is the words of the event's read format; branches are (from, to)."""
        event = self.events[event]
        identity = self.pack("Q", event.ids[0] if id is None else id)
        raw += bytes(-(len(raw) + 4) % 8)
        dump = padded(stack).ljust(stack_size, b"\0")
        self.add(9, self.chosen(event, [
            (IDENTIFIER, identity), (IP, self.pack("Q", ip)),
            (TID, self.pack("ii", pid, pid if tid is None else tid)), (TIME, self.pack("Q", time)),
            (ADDR, bytes(8)), (ID, identity), (STREAM_ID, identity),
            (CPU, self.pack("iI", cpu, 0)), (PERIOD, self.pack("Q", period)),
            (READ, self.words(read)), (CALLCHAIN, self.words([len(chain), *chain])),
            (RAW, self.pack("I", len(raw)) + raw),
            (BRANCH_STACK, self.words([len(branches), *(w for b in branches for w in (*b, 0))])),
            (REGS_USER, self.words([2 if registers else 0, *registers])),
            (STACK_USER, self.words([len(dump)]) + (dump and dump + self.words([len(stack)]))),
            (WEIGHT, bytes(8)), (DATA_SRC, bytes(8)), (CGROUP, self.pack("Q", cgroup))]), mode)

    def mmap(self, pid, start, size, path, offset=0, build_id=b"", protection=5, **where):
        """A pid of -1 is the kernel."""
        identity = (bytes([len(build_id), 0, 0, 0]) + build_id).ljust(24, b"\0")
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + identity
        misc = (IN_KERNEL if pid == -1 else IN_USER) | (1 << 14 if build_id else 0)
        self.side_band(10, body + self.pack("II", protection, 2) + terminated(path), misc, pid,
                       **where)

    def comm(self, pid, name, tid=None, is_exec=False, **where):
        body = self.pack("ii", pid, pid if tid is None else tid) + terminated(name)
        self.side_band(3, body, 1 << 13 if is_exec else 0, pid, tid, **where)

    def fork(self, pid, parent, tid=None, time=0, **where):
        body = self.pack("iiiiQ", pid, parent, pid if tid is None else tid, parent, time)
        self.side_band(7, body, 0, parent, time=time, **where)

    def exit(self, pid, tid=None, time=0, **where):
        body = self.pack("iiiiQ", pid, 1, pid if tid is None else tid, 1, time)
        self.side_band(4, body, 0, pid, tid, time=time, **where)

    def lost(self, count, **where):
        self.side_band(2, self.words([self.events[0].ids[0], count]), **where)

    def switch(self, pid, out, other=None, preempted=False, **where):
        """With the other process given, the record is CPU-wide."""
        misc = (1 << 13 if out else 0) | (1 << 14 if preempted else 0)
        body = b"" if other is None else self.pack("ii", other, other)
        self.side_band(14 if other is None else 15, body, misc, pid, **where)

    def round(self):
        self.add(68)

    def time_conv(self, shift, multiplier, zero, cycles=0, mask=0, short_record=False):
        tail = self.words([cycles, mask]) + padded(bytes([1, mask != 0]))
        self.add(79, self.words([shift, multiplier, zero]) + (b"" if short_record else tail))

    def auxtrace_info(self, kind, words):
        self.add(70, self.pack("II", kind, 0) + self.words(words))

    def itrace_start(self, pid, tid=None, **where):
        self.side_band(12, self.pack("ii", pid, pid if tid is None else tid), 0, pid, tid, **where)

    def aux(self, offset, size, flags=0, **where):
        self.side_band(11, self.words([offset, size, flags]), **where)

    def auxtrace(self, offset, data, cpu=0, tid=-1):
        data = padded(data)
        self.add(71, self.pack("QQQIiiI", len(data), offset, 0, max(cpu, 0), tid, cpu, 0),
                 trailing=data)

    def build_id(self, path, build_id):
        """As perf before 5.10 lists one: padded, and without its size."""
        body = self.pack("i", -1) + build_id.ljust(24, b"\0") + terminated(path, 64)
        self.features[2] = self.features.get(2, b"") + self.framed(0, body, IN_USER)

    def tracepoints(self, formats):
        """formats maps "system:name" to (id, [(declaration, offset, size, signed)])."""
        data = b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.order == ">", 8, 4096)
        data += b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
        data += self.pack("II", 0, len(formats))
        for full_name, (number, fields) in formats.items():
            system, name = full_name.split(":")
            text = f"name: {name}\nID: {number}\nformat:\n" + "".join(
                "\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n".format(*one) for one in fields)
            data += system.encode() + b"\0" + self.pack("IQ", 1, len(text)) + text.encode()
        self.features[1] = data + bytes(16)

    def compress(self, step=1000, kind=81):
        """Replace the records with compressed ones that split the zstd stream every step bytes."""
        stream = zstd(b"".join(self.records))
        self.records = []
        for at in range(0, len(stream), step):
            part = stream[at:at + step]
            self.add(kind, part if kind == 81 else padded(self.words([len(part)]) + part))

    def attr(self, event):
        flags = struct.pack("<Q", event.flags | (event.clock is not None) << 25)
        if self.order == ">":  # bit fields then start at the top of each byte
            flags = bytes(int(f"{byte:08b}"[::-1], 2) for byte in flags)
        head = self.pack("IIQQQQ", event.type, ATTR_SIZE, event.config, event.period,
                         event.sample_type, event.read_format)
        tail = self.pack("QQIi", event.branch_type, event.registers, 0, event.clock or 0)
        return (head + flags + bytes(24) + tail).ljust(ATTR_SIZE, b"\0")

    def all_features(self):
        names = self.pack("II", len(self.events), ATTR_SIZE) + b"".join(
            self.attr(event) + self.pack("I", len(event.ids)) + self.string(event.name)
            + self.words(event.ids) for event in self.events)
        return dict(sorted({12: names, **self.features}.items()))

    def magic(self):
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def data_offset(self):
        """Of the first record, in file mode."""
        return 104 + sum(8 * len(event.ids) + ATTR_SIZE + 16 for event in self.events)

    def file_bytes(self):
        ids, attrs = b"", b""
        for event in self.events:
            attrs += self.attr(event) + self.words([104 + len(ids), 8 * len(event.ids)])
            ids += self.words(event.ids)
        records, features = b"".join(self.records), self.all_features()
        at, table = self.data_offset() + len(records) + 16 * len(features), b""
        for section in features.values():
            table += self.words([at, len(section)])
            at += len(section)
        bits = sum(1 << feature for feature in features)
        header = self.magic() + self.words([
            104, ATTR_SIZE + 16, 104 + len(ids), len(attrs), self.data_offset(), len(records), 0, 0,
            *(bits >> shift & (2**64 - 1) for shift in range(0, 256, 64))])
        return header + ids + attrs + records + table + b"".join(features.values())

    def pipe_bytes(self):
        head = [self.framed(64, self.attr(event) + self.words(event.ids)) for event in self.events]
        for feature, section in self.all_features().items():
            section = padded(section)
            head.append(self.framed(66, self.pack("II", len(section), 0)) + section if feature == 1
                        else self.framed(80, self.words([feature]) + section))
        return self.magic() + self.words([16]) + b"".join(head + self.records)

    def write(self, path, pipe=False):
        path.write_bytes(self.pipe_bytes() if pipe else self.file_bytes())
        return path


def spe_record(pc, latency=1, issue=0, translation=0, events=0, timestamp=None, context=None,
               address=None, exception_level=0):
    """One Arm SPE record: of a load, if it has a data address."""
    top = 0x80 | exception_level << 5
    record = struct.pack("<BQ", 0xb0, top << 56 | pc & (2**56 - 1))
    if context is not None:
        record += struct.pack("<BI", 0x64, context)
    record += b"\x48\x00" if address is None else struct.pack("<BBBQ", 0x49, 0, 0xb2, address)
    record += struct.pack("<BHBHBHBH", 0x52, events | 2, 0x99, issue, 0x98, latency, 0x9a,
                          translation)
    return record + (b"\x01" if timestamp is None else struct.pack("<BQ", 0x71, timestamp))


def aux_file(kind, **options):
    """A file for AUX data of that kind, with its event and its AUXTRACE_INFO."""
    pmu = 8
    fields = IP | TID | TIME | CPU | WEIGHT | IDENTIFIER
    event = Event("trace", type=pmu, period=1, sample_type=fields)
    data = PerfData([event], arch="x86_64" if kind == INTEL_PT else "aarch64", **options)
    data.features[9] = data.string("0x00000000410fd0c0")  # perf needs a CPU id for SPE
    data.auxtrace_info(kind, [1, pmu << 32] if kind == CORESIGHT else [pmu, 1])
    return data
