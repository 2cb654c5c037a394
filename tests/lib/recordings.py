# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings with chosen names and counts, made on the host by the product's own writer."""

import functools
import random

from . import BUILD, ROOT, tool
from vm.host import locked

PERIOD = 1000


@functools.cache
def writer():
    program = BUILD / "scripted-recording"
    with locked(program):
        tool.command("make", "-s", program.relative_to(ROOT), cwd=ROOT, env={"MAKEFLAGS": ""})
    return program


class Recording:
    """The first counter is the trigger; a period of 0 gives counts only.

    A stack is a list of frames, outermost first, or their names between spaces. A frame is a name
    in the binary, or (name, binary), or (name, binary, source file of a static function).
    Invalid UTF-8 is written as Python's surrogate escapes.
    """

    def __init__(self, counters=("cycles",), period=PERIOD, binary="/bin/app", facts=None,
                 off_cpu=False, tally=False):
        self.commands, self.frames = [], {}
        self.counters, self.period, self.binary = counters, period, binary
        for index, name in enumerate(counters):
            self._add("counter", name, int("clock" in name), 0 if index else period, 1)
        if off_cpu:
            self._add("counter", "off-cpu", 1, 0, 0)
        for name in ("executed:u", "executed:k") if tally else ():
            self._add("counter", name, 0, 0, 0)
        for fact in (facts or {}).items():
            self._add("fact", *fact)

    def _add(self, *words):
        self.commands.append("\x1f".join(map(str, words)) + "\x1e")
        return self

    def _frame(self, frame):
        if frame not in self.frames:
            name, binary, file = ((frame, self.binary, "") if isinstance(frame, str)
                                  else (*frame, "")[:3])
            self._add("frame", binary, int(binary == "[kernel]"), name, file)
            self.frames[frame] = len(self.frames)
        return self.frames[frame]

    def _stack(self, stack):
        return list(map(self._frame, stack.split() if isinstance(stack, str) else stack))

    def begin(self, **thread):
        return self._add("begin").switch(**thread)

    def switch(self, tid=100, comm="app", cpu=0, pid=100, domain="/", region="", blocked_in=()):
        """Put a thread on a CPU; tid 0 is idle. The one that leaves may block in a stack."""
        return self._add("switch", cpu, tid and pid, tid, comm, domain, region,
                         *self._stack(blocked_in))

    def samples(self, stack, count, *values, ns=1000):
        """Each takes ns, and adds the values, or the period, to the counters.

        With an empty stack the counters advance, but no sample is taken.
        """
        values = values or [self.period] * len(self.counters)
        return self._add("samples", count, ns, *values, *self._stack(stack))

    def tally(self, instructions, executions):
        """A block, given as a stack is. A run without any has lost its tally."""
        return self._add("tally", executions, *self._stack(instructions))

    def lose(self, count):
        return self._add("lose", count)

    def end(self, failed=False, operations=0, invalid=()):
        return self._add("end", int(failed), operations,
                         sum(1 << self.counters.index(name) for name in invalid))

    def run(self, samples_by_stack, **ending):
        self.begin()
        for stack, count in samples_by_stack.items():
            self.samples(stack, count)
        return self.end(**ending)

    def save(self, path):
        script = "".join(self.commands).encode(errors="surrogateescape")
        path.write_bytes(tool.command(writer(), input=script).stdout_bytes)
        return path


def two_jobs():
    """A sample a millisecond. One thread waits while the other works in a region."""
    made = Recording(("cycles", "instructions"), off_cpu=True).begin(comm="boss")
    made.samples("main parse", 120, 1000, 2000, ns=10**6)
    made.switch(tid=101, comm="helper", region="hot", blocked_in="main join")
    made.samples("start crunch", 50, 1000, 1000, ns=10**6).switch(comm="boss")
    return made.samples(["main", "load", ("vfs_read", "[kernel]")], 40, 1000, 500, ns=10**6).end()


def sprawling(samples):
    """The worst case for a report: 100,000 deep stacks of long names, on 64 busy CPUs."""
    pick = random.Random(1)
    names = [f"space::Container<std::pair<Key{n}, Value<{n}>>>::method(int)" for n in range(30000)]
    recording = Recording(("cycles", "instructions", "cache-misses", "branch-misses")).begin()
    for n in range(100000):
        recording.switch(tid=100 + n % 5000, comm=f"worker{n % 5000}", cpu=n % 64)
        callers = [names[pick.randrange(1 + level)] for level in range(6)]
        recording.samples(callers + pick.choices(names, k=4), samples // 100000,
                          1000000, pick.randrange(3000000), pick.randrange(9000), 70)
    return recording.end()
