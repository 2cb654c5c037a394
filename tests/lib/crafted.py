# SPDX-License-Identifier: GPL-2.0-or-later
"""Well-formed recordings, each made to cost a reader as much as it can in one way."""

import ctypes
import struct
from dataclasses import dataclass, field

from .format_v1 import file_header, number, recent, record, sealed, signed, text

_zstd = ctypes.CDLL("libzstd.so.1")
_zstd.ZSTD_compress.restype = ctypes.c_size_t

EXPANSION = 1024
DEPTH = 65536
STRINGS, BINARIES, SYMBOLS, FRAMES, STACKS = range(5)
TICK = signed(50)

# What each cap's refusal says.
ROWS = r"limit of \d+ rows or tree nodes"
NAME_BYTES = r"limit of \d+ bytes of names"
WALKED_FRAMES = r"limit of \d+ stack frames to walk"
ROWS_TIMES_RUNS = r"limit of \d+ rows times runs"
NAMESAKES = r"limit of \d+ pairs of functions with one name"
NAME_LENGTH = r"a thread's name or a path past the limit of 4096 bytes"


def packed(data):
    """A frame that is as small as the format allows."""
    frame = ctypes.create_string_buffer(len(data) + len(data) // 8 + 100)
    size = _zstd.ZSTD_compress(frame, ctypes.c_size_t(len(frame)), data,
                               ctypes.c_size_t(len(data)), 1)
    padding = -(-len(data) // EXPANSION) - size
    return frame.raw[:size] + (struct.pack("<II", 0x184D2A50, padding) + bytes(padding)
                               if padding > 0 else b"")


def on_cpu(cpu):
    return b"\x80" + number(cpu + 1)


def each(event, count):
    return b"".join(map(event, range(1, count + 1)))


class Crafted:
    """Function n is "fn", with string, symbol and frame n. So is stack n, down to `depth`.

    Every reading adds 1 to each counter, but a CPU's first in a run is only its starting point.
    """

    def __init__(self, functions=2, depth=2, slots=1, triggers=1, counters=0,
                 name=lambda n: f"f{n}"):
        self.data, self.chunks, self.run, self.decoded_bytes = bytearray(file_header()), 0, 0, 0
        self.sizes, self.slots, self.counts = [0] * 5, slots, bytes([1] * slots)
        self.counters = (number(counters or slots) +
                         each(lambda n: text(f"c{n - 1}") + number(0, 1000, 0), counters or slots) +
                         number(slots, *range(slots), triggers, 0, 0))
        self.define({
            STRINGS: (functions, each(lambda n: text(name(n)), functions)),
            BINARIES: (1, number(0, 1, 0, 0, 0, 0)),
            SYMBOLS: (functions, each(lambda n: number(2, 0, 1) + signed(16 * n), functions)),
            FRAMES: (functions, number(1 << 3, 0, 4) * functions)})
        self.chain(n % functions + 1 for n in range(depth))

    def add(self, body):
        """Adds a chunk, which starts on CPU 0 in thread 7."""
        data = (record(1, number(self.run, 0, *self.sizes, 1, 1) + self.counters) +
                self.start(0, 7) + body)
        self.data += sealed(self.chunks, packed(data), len(data))
        self.chunks += 1
        self.decoded_bytes += len(data)
        return self

    def define(self, tables):
        """Takes the number of entries, and their bytes, for each table."""
        self.add(b"".join(record(8 + table, body) for table, (_, body) in tables.items()))
        for table, (count, _) in tables.items():
            self.sizes[table] += count

    def chain(self, frames):
        references = [number(frame + 1) for frame in frames]
        self.define({STACKS: (len(references), number(0, len(references)) + b"".join(references))})

    def start(self, cpu, tid):
        return on_cpu(cpu) + record(5, number(tid, 0, 0, 0) + bytes(self.slots))

    def current(self, tid):
        return b"\xd5" + TICK + recent(tid) + self.counts + b"\0"

    def sample(self, stack=2):
        return b"\xe2" + TICK + self.counts + number(stack) + bytes(4)

    def switch(self, tid, why=1):
        return b"\xc4" + TICK + self.counts + recent(tid) + bytes([4 * why])

    def fill(self, events=b""):
        """Adds the events, after two readings of thread 7: the second is a sample in f1;f2."""
        return self.add(self.current(7) + self.sample() + events)

    def in_threads(self, count, events):
        """Switches to each of so many new threads, and repeats the events there."""
        return self.fill(each(lambda n: self.switch(100 + n) + events, count))

    def add_runs(self, count):
        """Ends this run. Each new one has a thread, two readings and a sample, on the last CPU."""
        end = record(2, bytes(9))
        self.add(end)
        for self.run in range(1, count + 1):
            tid = 100 + self.run
            self.add(self.start(8191, tid) + self.current(tid) + self.sample() + end)
        return self

    def add_binaries(self, count):
        """Each has a function named f1, with a sample."""
        self.define({
            STRINGS: (count, each(lambda n: text(f"b{n}"), count)),
            BINARIES: (count, each(lambda n: number(0, 2 + n, 0, 0, 0, 0), count)),
            SYMBOLS: (count, each(lambda n: number(n + 1 << 1, 2, 1) + signed(16), count)),
            FRAMES: (count, each(lambda n: number(n + 1 << 3, n + 3, 4), count)),
            STACKS: (count, each(lambda n: number(0, 1, n + 3), count))})
        return self.fill(each(lambda n: self.sample(2 + n), count))

    def to_bytes(self):
        return bytes(self.data) + sealed(self.chunks, b"", 0)


@dataclass
class Shape:
    """A recording, and what it holds besides fill()'s sample, with its thread and binary."""

    made: Crafted
    samples: int = 0
    in_f2: int = 0  # the samples whose innermost frame is f2
    under_f2: int = 0  # those with f2 anywhere in their stack
    readings: int = 0  # other than samples, and a CPU's first
    threads: int = 0
    binaries: int = 0
    refusals: dict = field(default_factory=dict)  # by reader: the cap that it must name

    @property
    def total(self):
        return self.samples + self.readings


SHAPES = {}


def shape(function):
    SHAPES[function.__name__] = function
    return function


def all_in_f2(made, samples, **others):
    return Shape(made, samples, samples, samples, **others)


@shape
def tiny_events():
    return Shape(Crafted().fill((b"\x86" + TICK) * 5_000_000))


@shape
def samples():
    made, pairs = Crafted(), 1_000_000
    return Shape(made.fill((made.sample(1) + made.sample(2)) * pairs), 2 * pairs, pairs, pairs)


@shape
def switches():
    made = Crafted()
    round_trip = each(lambda n: made.switch(100 + n, 2) + b"\x96" + TICK + recent(99 + n), 100)
    return Shape(made.fill(round_trip * 10_000), readings=1_000_000, threads=100)


@shape
def cpu_states():
    made = Crafted()
    return Shape(made.fill((made.start(8191, 0) + record(0x55, b"") + on_cpu(0)) * 1_000_000))


@shape
def forks():
    return Shape(Crafted().fill((b"\x8a" + TICK + b"\0") * 1_000_000))


@shape
def execs():
    return Shape(Crafted().fill((b"\xcb" + TICK + number(1, 1, 0)) * 1_000_000), readings=1_000_000)


@shape
def threads():
    made, count = Crafted(), 200_000
    return all_in_f2(made.in_threads(count, made.sample()), count, readings=count, threads=count)


@shape
def threads_in_each_stack():
    made = Crafted(functions=1000, depth=1000)
    return Shape(made.in_threads(200, each(made.sample, 1000)), 200_000, 200, 200 * 999,
                 readings=200, threads=200)


@shape
def threads_in_one_deep_stack():
    made, count = Crafted(functions=DEPTH, depth=DEPTH), 20_000
    return Shape(made.in_threads(count, made.sample(DEPTH)), count, 0, count, count, count,
                 refusals={"children": WALKED_FRAMES, "gmon": WALKED_FRAMES, "svg": ROWS})


@shape
def deep_recursion():
    made = Crafted(depth=DEPTH)
    return Shape(made.fill(each(made.sample, DEPTH)), DEPTH, DEPTH // 2, DEPTH - 1,
                 refusals={"callers": WALKED_FRAMES})


@shape
def deep_calls():
    made = Crafted(functions=DEPTH, depth=DEPTH)
    return Shape(made.fill(each(made.sample, DEPTH)), DEPTH, 1, DEPTH - 1,
                 refusals={"children": WALKED_FRAMES, "gmon": WALKED_FRAMES})


@shape
def distinct_callers():
    """f2 calls f3, f2, f4, f2 and so on, so that no two of its calls share their callers."""
    made, count = Crafted(functions=5002), 5000
    made.chain(frame for n in range(count) for frame in (2, n + 3))
    return Shape(made.fill(each(lambda n: made.sample(1 + 2 * n), count)), count, count, count,
                 refusals={"callers": ROWS})


@shape
def stacks():
    made, count, leaves = Crafted(functions=200), 30, b""
    for outermost in range(3, 3 + count):
        made.chain([outermost] + [1] * (DEPTH - 1))
        leaves += made.sample(made.sizes[STACKS])
    return Shape(made.fill(leaves), count)


@shape
def functions():
    made, count = Crafted(functions=200_000), 200_000
    made.define({STACKS: (count, each(lambda n: number(0, 1, n + 1), count))})
    return Shape(made.fill(each(lambda n: made.sample(2 + n), count)), count, 1, 1)


@shape
def binaries():
    count = 20_000
    return Shape(Crafted().add_binaries(count), count, binaries=count, refusals={"diff": NAMESAKES})


@shape
def long_names():
    made = Crafted(functions=30, depth=30, name=lambda n: f"f{n}" + "x" * (n > 2) * 500_000)
    return Shape(made.in_threads(2000, each(made.sample, 30)), 60_000, 2000, 58_000, 2000, 2000,
                 refusals={"children": NAME_BYTES, "svg": NAME_BYTES})


@shape
def regions():
    made, count = Crafted(functions=100_000), 100_000
    entries = each(lambda n: b"\xc8" + TICK + made.counts + number(n, 0), count)
    return Shape(made.fill(entries + (b"\x8d" + TICK) * 1_000_000), readings=count)


@shape
def domains():
    made, count = Crafted(functions=100_000, slots=8, triggers=3), 100_000
    moves = each(lambda n: b"\xc7" + TICK + made.counts + number(n), count)
    return all_in_f2(made.fill(moves + made.sample() * count), count, readings=count)


@shape
def runs():
    count = 99_999
    return all_in_f2(Crafted().fill().add_runs(count), count, threads=count)


@shape
def functions_in_one_run_of_many():
    made, count = Crafted(functions=20_000, depth=2), 20_000
    made.define({STACKS: (count, each(lambda n: number(0, 1, n + 1), count))})
    made.fill(each(lambda n: made.sample(2 + n), count)).add_runs(count)
    return Shape(made, 2 * count, count + 1, count + 1, threads=count,
                 refusals={"functions": ROWS_TIMES_RUNS, "diff": ROWS_TIMES_RUNS})


@shape
def facts():
    made = Crafted()
    made.add(record(3, each(lambda n: text(f"setting.{n}") + text("v"), 500_000)))
    return Shape(made.fill())


@shape
def cpus():
    made, count = Crafted(), 8191
    first = each(lambda n: made.start(n, 100 + n) + made.current(100 + n), count)
    return all_in_f2(made.fill(first + each(lambda n: on_cpu(n) + made.sample(), count) * 100),
                     100 * count, threads=count)
