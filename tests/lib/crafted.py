# SPDX-License-Identifier: GPL-2.0-or-later
"""Well-formed recordings under 10 MB, each made to cost a reader as much as it can in one way."""

import ctypes
import itertools
import struct

from .format_v1 import file_header, number, recent, record, sealed, signed, text

_zstd = ctypes.CDLL("libzstd.so.1")
_zstd.ZSTD_compress.restype = ctypes.c_size_t

MOST_BYTES = 10_000_000 - 100
EXPANSION = 16
CHUNK_BYTES = 4 << 20
DEPTH = 65536
STRINGS, BINARIES, SYMBOLS, FRAMES, STACKS = range(5)
TICK = signed(50)


def packed(data, entries):
    """A frame that is as small as the format allows."""
    frame = ctypes.create_string_buffer(len(data) + len(data) // 8 + 100)
    size = _zstd.ZSTD_compress(frame, ctypes.c_size_t(len(frame)), data,
                               ctypes.c_size_t(len(data)), 1)
    padding = max(entries, -(-len(data) // EXPANSION)) - size
    return frame.raw[:size] + (struct.pack("<II", 0x184D2A50, padding) + bytes(padding)
                               if padding > 0 else b"")


def on_cpu(cpu):
    return b"\x80" + number(cpu + 1)


class Crafted:
    """Function n is "fn", with string, symbol and frame n. So is stack n, down to `depth`."""

    def __init__(self, functions=2, depth=2, slots=1, triggers=1, name=lambda n: f"f{n}"):
        self.data, self.chunks, self.run = bytearray(file_header()), 0, 0
        self.sizes, self.slots, self.triggers = [0] * 5, slots, triggers
        self.counts = bytes([1] * slots)
        self.define({
            STRINGS: (functions, self.each(lambda n: text(name(n)), functions)),
            BINARIES: (1, number(0, 1, 0, 0, 0, 0)),
            SYMBOLS: (functions, (number(2, 0, 1) + signed(-1)) * functions),
            FRAMES: (functions, number(1 << 3 | 2, 0) * functions)})
        self.chain(n % functions + 1 for n in range(depth))

    def add(self, body, entries=0):
        """Adds a chunk, unless the file is full."""
        counters = b"".join(text(f"c{slot}") + number(0, 1000, 0) for slot in range(self.slots))
        head = record(1, number(self.run, 0, *self.sizes, 1, 1, self.slots) + counters +
                      number(self.slots, *range(self.slots), self.triggers, 0, 0))
        data = head + on_cpu(0) + record(5, number(7, 0, 0, 0) + bytes(self.slots)) + body
        chunk = sealed(self.chunks, packed(data, entries), len(data))
        if len(self.data) + len(chunk) > MOST_BYTES:
            return False
        self.data += chunk
        self.chunks += 1
        return True

    def define(self, tables):
        """Takes the number of entries, and their bytes, for each table."""
        added = self.add(b"".join(record(8 + table, body) for table, (_, body) in tables.items()),
                         sum(count for count, _ in tables.values()))
        for table, (count, _) in tables.items():
            self.sizes[table] += count * added
        return added

    def chain(self, frames):
        references = [number(frame + 1) for frame in frames]
        return self.define({STACKS: (len(references),
                                     number(0, len(references)) + b"".join(references))})

    def current(self, tid):
        return b"\xd5" + TICK + recent(tid) + self.counts + b"\0"

    def sample(self, stack=2):
        return b"\xe2" + TICK + self.counts + number(stack) + bytes(4)

    def switch(self, tid, why=1):
        return b"\xc4" + TICK + self.counts + recent(tid) + bytes([4 * why])

    def region(self, name):
        return b"\xc8" + TICK + self.counts + number(name, 0)

    def fill(self, events, times=None):
        """Repeats the events so often, or until the file is full."""
        body = self.current(7) + self.sample() + events * (times or CHUNK_BYTES // len(events) or 1)
        assert self.add(body), "no room is left for the events"
        while not times and self.add(body):
            pass
        return self

    def each(self, event, count):
        return b"".join(map(event, range(1, count + 1)))

    def to_bytes(self):
        return bytes(self.data) + sealed(self.chunks, b"", 0)


SHAPES = {}


def shape(function):
    SHAPES[function.__name__] = lambda: function().to_bytes()


@shape
def tiny_events():
    return Crafted().fill(b"\x86" + TICK)


@shape
def samples():
    made = Crafted()
    return made.fill(made.sample(1) + made.sample(2))


@shape
def switches():
    made = Crafted()
    return made.fill(made.each(lambda n: made.switch(n, 2) + b"\x96" + TICK + recent(n - 1), 99))


@shape
def cpu_states():
    return Crafted().fill(on_cpu(8191) + record(5, bytes(5)) + record(0x55, b"") + on_cpu(0))


@shape
def forks():
    return Crafted().fill(b"\x8a" + TICK + b"\0")


@shape
def execs():
    return Crafted().fill(b"\xcb" + TICK + number(1, 1, 0))


@shape
def threads():
    made = Crafted()
    return made.fill(made.each(lambda n: made.switch(n) + made.sample(), 1_000_000))


@shape
def threads_in_each_stack():
    made = Crafted(functions=3000, depth=3000)
    everywhere = made.each(made.sample, 3000)
    for first in itertools.count(0, 100):
        if not made.add(made.each(lambda n: made.current(first + n) + everywhere, 100)):
            return made


@shape
def threads_in_one_deep_stack():
    made = Crafted(functions=DEPTH, depth=DEPTH)
    return made.fill(made.each(lambda n: made.switch(n) + made.sample(DEPTH), 20_000), times=1)


@shape
def deep_recursion():
    made = Crafted(depth=DEPTH)
    return made.fill(made.each(made.sample, DEPTH), times=1)


@shape
def deep_calls():
    made = Crafted(functions=DEPTH, depth=DEPTH)
    return made.fill(made.each(made.sample, DEPTH), times=1)


@shape
def stacks():
    made, leaves = Crafted(functions=200), b""
    while made.sizes[STACKS] < 9_800_000:
        made.chain([made.chunks] + [1] * (DEPTH - 1))
        leaves += made.sample(made.sizes[STACKS])
    return made.fill(leaves, times=1)


@shape
def functions():
    count = 900_000
    made = Crafted(functions=count)
    made.define({STACKS: (count, made.each(lambda n: number(0, 1, n + 1), count))})
    return made.fill(made.each(made.sample, count), times=1)


@shape
def binaries():
    made, count = Crafted(), 1_000_000
    made.define({BINARIES: (count, made.each(lambda n: number(0, 1, n, 0, 0, 0), count)),
                 FRAMES: (count, made.each(lambda n: number(n << 3, 1, 0), count)),
                 STACKS: (count, number(0, 1, 0) * count)})
    return made.fill(made.each(made.sample, count), times=1)


@shape
def long_names():
    made = Crafted(functions=30, depth=3000, name=lambda n: f"f{n}" + "x" * (n > 2) * 2_000_000)
    stacks = made.each(made.sample, 30) + made.sample(3000)
    return made.fill(made.each(lambda n: made.switch(n) + stacks, 2000), times=1)


@shape
def regions():
    made = Crafted(functions=100_000)
    return made.fill(made.each(made.region, 100_000) + (b"\x8d" + TICK) * 1_000_000)


@shape
def domains():
    made = Crafted(functions=100_000, slots=8, triggers=3)
    moves = made.each(lambda n: b"\xc7" + TICK + made.counts + number(n), 100_000)
    return made.fill(moves + made.sample() * 100_000)


@shape
def runs():
    made = Crafted(functions=20_000, depth=20_000)
    made.fill(made.each(made.sample, 20_000), times=1)
    last_cpu = on_cpu(8191) + made.current(7) + made.sample() + record(2, bytes(9))
    while made.add(last_cpu):
        made.run += 1
    return made


@shape
def facts():
    made = Crafted()
    made.add(record(3, made.each(lambda n: text(f"setting.{n}") + text("v"), 1_000_000)))
    return made.fill(made.sample(), times=1)


@shape
def cpus():
    made = Crafted()
    return made.fill(made.each(lambda n: on_cpu(n) + made.switch(n) + made.sample(), 8191))
