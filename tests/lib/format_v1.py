# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes recordings from docs/recording-format.md alone, with counts that a test chooses."""

import ctypes
import struct

_xxhash = ctypes.CDLL("libxxhash.so.0")
_xxhash.XXH3_64bits.restype = ctypes.c_uint64
_xxhash.XXH32.restype = ctypes.c_uint32

TARGET, OTHER, IDLE = range(3)
COMPLETE, STACK_LIMIT = 1, 2
EH_FRAME, DEBUG_FRAME = 1, 2
FUNCTION_SIZE = 0x100
LOAD_ADDRESS = 0x7F0000000000


def number(*values):
    out = bytearray()
    for value in values:
        value %= 1 << 64
        while value >= 0x80:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def signed(value):
    return number(2 * value if value >= 0 else -2 * value - 1)


def text(value):
    return (value if isinstance(value, bytes) else value.encode()) + b"\0"


def recent(value):
    return b"\x80" + number(value)


def record(kind, body):
    return bytes([kind]) + number(len(body)) + body


def columns(start, cpus, times, stacks, pointers, *slots):
    """Format 3's record. Each column is a list of words, and each slot a predictor and a column."""
    def planes(words):
        count = max(1, -(-max(words, default=0).bit_length() // 8))
        return bytes([count, *(word >> 8 * at & 0xFF for at in range(count) for word in words)])

    return (number(start, len(cpus), len(times), len(stacks), len(slots[0][1]),
                   *(predictor for predictor, _ in slots)) +
            b"".join(map(planes, (cpus, times, stacks, pointers, *(words for _, words in slots)))))


def file_header(version=1):
    return b"\x89PMC\r\n\x1a\n" + struct.pack("<II", version, 0)


def _zstd_frame(data):
    """Raw blocks, which need no compressor."""
    blocks = [data[at:at + 65536] for at in range(0, len(data), 65536)]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        (len(block) << 3 | (index == len(blocks) - 1)).to_bytes(3, "little") + block
        for index, block in enumerate(blocks))


def chunk(sequence, data, claimed_size=None):
    return sealed(sequence, _zstd_frame(data) if data else b"", claimed_size or len(data))


def sealed(sequence, frame, size):
    head = b"\x89CHK" + struct.pack("<IIIQI", sequence, len(frame), size,
                                    _xxhash.XXH3_64bits(frame, ctypes.c_size_t(len(frame))), 0)
    return head + struct.pack("<I", _xxhash.XXH32(head, ctypes.c_size_t(len(head)), 0)) + frame


class Recording:
    """One chunk a run. The first counter is the trigger. Each event is 1 ms after the last."""

    def __init__(self, *counters, cpus=1, facts=None, formulas=None):
        self.formulas, self.run_tail = formulas, b""
        self.counters = counters or ("cycles",)
        self.cpus = cpus
        self.facts = facts or {}
        self.bodies = []
        self.begin_run()

    def begin_run(self):
        self.tables = [{} for _ in range(5)]
        self.late_names = b""
        self.events = bytearray()
        self.now = self.last_time = 0
        self.totals = [0] * len(self.counters)
        self.pending = [[0] * len(self.counters) for _ in range(self.cpus)]
        self.pids = {0: 0}
        self.running = [0] * self.cpus
        for cpu in range(self.cpus):
            self.events += b"\x80" + number(cpu + 1)
            self.events += record(5, number(0, IDLE, 0, 0, *self.totals))
            self.event(5, cpu, number(IDLE), reads=True)
        return self

    def _define(self, table, entry):
        return self.tables[table].setdefault(entry, len(self.tables[table]) + 1)

    def string(self, value):
        return self._define(0, text(value)) if value else 0

    def _thread(self, tid):
        return (tid - self.pids.get(tid, tid)) % (1 << 32) << 32 | tid

    def _frame(self, name):
        """A name is 'function', or 'function@module'; one in brackets is only a name."""
        label = name if isinstance(name, bytes) else name.encode()
        if label.startswith(b"["):
            symbol = self._define(2, number(0, self.string(label) + 1, 1) + signed(-1))
            return self._define(3, number(2, symbol + 1))
        function, _, module = label.partition(b"@")
        path = self.string(b"/no/such/" + (module or b"bench"))
        binary = self._define(1, number(0, path, 0, 0, 0, 2) + (module or b"\x9f\x3c")[:2])
        start = FUNCTION_SIZE * self.string(function)
        symbol = self._define(2, number(binary << 1, self.string(function) + 1, 1) + signed(start))
        return self._define(3, number(binary << 3, symbol + 1, 4))

    def _stack(self, names):
        parent = 0
        for name in names:
            parent = self._define(4, (parent, self._frame(name)))
        return parent

    def event(self, kind, cpu, fields=b"", reads=False, tid=None, stack=b""):
        self.now += 1_000_000
        tag = 0x90 | kind | (0x40 if reads else 0) | (0x20 if stack else 0)
        self.events += b"\x80" + number(cpu + 1) + bytes([tag]) + signed(self.now - self.last_time)
        self.events += recent(self._thread(self.running[cpu] if tid is None else tid))
        self.last_time = self.now
        if reads:
            self.events += number(*self.pending[cpu])
            self.pending[cpu] = [0] * len(self.counters)
        self.events += stack + fields
        return self

    def work(self, *counts, cpu=0):
        for slot, count in enumerate(counts):
            self.pending[cpu][slot] += count
            self.totals[slot] += count
        return self

    def switch(self, tid, comm=None, pid=None, cpu=0, role=TARGET, dead=False):
        self.pids.setdefault(tid, pid or tid)
        if comm:
            self.event(12, cpu, number(self.string(comm)), tid=tid)
        how = (role if tid else IDLE) + 4 * 3 * dead
        self.event(4, cpu, recent(self._thread(tid)) + bytes([how]), reads=True)
        self.running[cpu] = tid
        return self

    def _stack_fields(self, stack, end=COMPLETE, method=EH_FRAME):
        names = stack.split(";") if isinstance(stack, str) else stack
        return (number(self._stack(names)) + recent(end | method << 8 | method << 16) +
                recent(LOAD_ADDRESS) + signed(16))

    def in_sets(self, *masks, strobes=False):
        return self.with_flags(int(strobes), *masks)

    def with_flags(self, flags, *masks):
        self.run_tail = number(*[0] * len(self.counters), 0, flags, *masks)
        return self

    def extension(self, tag, *fields, cpu=0, **more):
        body = number(*fields)
        return self.event(1, cpu, number(tag, len(body)) + body, **more)

    def context(self, name, enters=True):
        return self.extension(21, 4 * self.string(name) + 1 + enters, reads=True)

    def wait_for_lock(self, stack, address, name, next_tid):
        """The CPU's thread blocks on a futex."""
        self.extension(24, address, self.string(name), 3, 0)
        self.event(4, 0, recent(self._thread(next_tid)) + bytes([TARGET + 4 * 2]), reads=True,
                   stack=self._stack_fields(stack))
        self.running[0] = next_tid
        return self

    def pass_time(self, nanoseconds):
        self.now += nanoseconds
        return self

    def wake(self, tid, stack):
        return self.extension(23, 0, stack=self._stack_fields(stack)).event(6, 0, tid=tid)

    def turn(self, set_number, cpu=0):
        return self.event(1, cpu, number(18, 1, set_number), reads=True)

    def strobe(self, function, is_blank, *counts, cpu=0):
        return self.work(*counts, cpu=cpu).event(1, cpu, number(19, 1, int(is_blank)), reads=True,
                                                 stack=self._stack_fields(function))

    def sample(self, stack, *counts, cpu=0, end=COMPLETE, method=EH_FRAME):
        """stack is a list of names, or names between semicolons, outermost first."""
        fields = self._stack_fields(stack, end, method)
        return self.work(*counts, cpu=cpu).event(2, cpu, number(0), reads=True, stack=fields)

    def sample_generated(self, late_name, *counts):
        """In JIT code that gets its name only when the run ends."""
        binary = self._define(1, number(3, self.string("[anon]"), 7, 0, 0, 0))
        unnamed, named = (self._define(3, number(binary << 3, 1 + self._define(2, number(
            binary << 1 | is_stand_in, self.string(name) + 1, 1) + signed(64)), 0))
            for name, is_stand_in in (("[anon]+0x40", 1), (late_name, 0)))
        self.late_names += record(14, number(unnamed, named))
        fields = number(self._define(4, (0, unnamed))) + recent(COMPLETE) + recent(0) + signed(0)
        return self.work(*counts).event(2, 0, number(0), reads=True, stack=fields)

    def fork(self, tid, cpu=0):
        """The CPU's thread starts the process tid."""
        self.pids[tid] = tid
        return self.event(10, cpu, recent(self._thread(self.running[cpu])), tid=tid)

    def exit(self, cpu=0):
        return self.event(13, cpu)

    def domain(self, name, cpu=0):
        return self.event(7, cpu, number(self.string(name)))

    def region(self, name, cpu=0):
        return self.event(8, cpu, number(self.string(name), 0), reads=True)

    def lose(self, records, cpu=0):
        return self.event(14, cpu, number(records)).event(5, cpu, number(TARGET), reads=True)

    def meter(self, name, count, measured, flags=0, unit="Joules", scale=0.5):
        """A reading of the whole machine, after a record that lists only that event."""
        bits, = struct.unpack("<Q", struct.pack("<d", scale))
        fields = number(0, flags, count, measured)
        self.events += record(13, number(1) + text(name) + text(unit) + number(bits))
        return self.event(1, -1, number(20, len(fields)) + fields, tid=0)

    def in_columns(self, body, events):
        """Ends the run with these events, in place of all before them. They start on no CPU."""
        self.events, self.cpus = bytearray(record(15, body) + events), 0
        return self.end_run()

    def end_run(self, status=0, operations=0, invalid=0, lower_bound=0, elapsed=None):
        for cpu in range(self.cpus):
            self.event(3, cpu, number(1), reads=True)
        run, slots = len(self.bodies), len(self.counters)
        counters = b"".join(text(name) + number(0, 0 if index else 1000, 0)
                            for index, name in enumerate(self.counters))
        body = record(1, number(run, run, 0, 0, 0, 0, 0, 1, 1, slots) + counters +
                      number(slots, *range(slots), 1, invalid, lower_bound) + self.run_tail)
        if self.formulas:
            body += record(7, b"".join(text(key) + text(formula)
                                       for key, formula in self.formulas.items()))
        body += record(3, b"".join(text(key) + text(value) for key, value in self.facts.items()))
        # Two CPUs a core, and four a node.
        body += record(4, b"".join(number(cpu, 1, cpu // 2, cpu // 4, cpu // 4) + b"\0\0"
                                   for cpu in range(self.cpus)))
        for table in range(4):
            body += record(8 + table, b"".join(self.tables[table]))
        body += record(12, b"".join(number(own - parent if parent else 0, 1, frame + 1)
                                    for (parent, frame), own in self.tables[4].items()))
        operation_bits, = struct.unpack("<Q", struct.pack("<d", operations))
        self.bodies.append(body + self.late_names + bytes(self.events) + record(2, number(
            3 if status else 2, status, elapsed or self.now + 1, operation_bits, 0, 0, 0, 0,
            *self.totals)))
        self.events = None
        return self

    def to_bytes(self):
        if self.events is not None:
            self.end_run()
        return file_header() + b"".join(chunk(*pair) for pair in enumerate([*self.bodies, b""]))

    def save(self, path):
        path.write_bytes(self.to_bytes())
        return path
