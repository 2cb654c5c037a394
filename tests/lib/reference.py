# SPDX-License-Identifier: GPL-2.0-or-later
"""Compares the cached unwinder's stacks with libdwfl's, address by address.

Each difference must be of a kind below. They are recognised from the binaries' CFI as readelf
prints it, so that neither unwinder is the judge. docs/stacks.md describes them for users.
"""

import bisect
import functools
import itertools
import re
from collections import Counter, namedtuple

from . import BUILD, ROOT, tool
from vm.host import locked

Frame = namedtuple("Frame", "offset is_return path")
Stack = namedtuple("Stack", "time end frames")  # the innermost frame first
SAME = "same"


@functools.cache
def printer(name="stack-addresses"):
    program = BUILD / name
    with locked(program):
        tool.command("make", "-s", program.relative_to(ROOT), cwd=ROOT, env={"MAKEFLAGS": ""})
    return program


def stacks_of(path, *unwinder):
    """The stack of each sample of a recording, or of a perf.data file."""
    def frame(text):
        offset, is_return, binary = text.split(" ", 2)
        return Frame(int(offset), int(is_return), binary)

    lines = (line.split("\t") for line in
             tool.command(printer(), path, *unwinder).stdout.splitlines())
    return [Stack(time, end, list(map(frame, frames))) for time, end, *frames in lines]


class Binary:
    """A row of its CFI is a dict such as {"CFA": "rsp+16", "rbp": "c-16", "ra": "c-8"}."""

    def __init__(self, path):
        self.path = path
        headers = tool.command("readelf", "-hlW", path).stdout
        self.is_arm64 = "AArch64" in headers
        self.entry = int(re.search(r"Entry point address: +(\S+)", headers)[1], 16)
        self.segments = [[int(number, 16) for number in numbers]
                         for numbers in re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+)", headers)]
        listing = tool.command("readelf", "-wNF", path).stdout
        self.common = dict(re.findall(r"^(\w+) \w+ \w+ CIE.*\n((?:.+\n)*)", listing, re.M))
        self.functions = sorted(
            (int(start, 16), int(end, 16), table or self.common[cie]) for cie, start, end, table
            in re.findall(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)\n((?:.+\n)*)", listing))

    def instructions(self, offset):
        """The text of its function's instructions, before the one at offset."""
        address = self.address(offset)
        tools = "aarch64" if self.is_arm64 else "x86_64"
        listing = tool.command(f"{tools}-linux-gnu-objdump", "-d", "--no-show-raw-insn", self.path,
                               f"--start-address={self.function(address)[0]}",
                               f"--stop-address={address + (4 if self.is_arm64 else 1)}").stdout
        return re.findall(r"^ +\w+:\t(.*)", listing, re.M)[:-1]

    def function(self, address):
        at = bisect.bisect_right(self.functions, address, key=lambda function: function[0])
        return self.functions[at - 1] if at and address < self.functions[at - 1][1] else None

    def address(self, offset):
        return next(offset - start + address for start, address, size in self.segments
                    if start <= offset < start + size)

    def row(self, offset):
        """Empty where there is no CFI."""
        address = self.address(offset)
        function = self.function(address)
        if not function:
            return {}
        names, *rows = (re.sub(r" \(\w+\)", "", line).split() for line in function[2].splitlines())
        return dict(zip(names, [row for row in rows if int(row[0], 16) <= address][-1]))


class Judge:
    """locate gives the path on the host of a binary that was recorded."""

    def __init__(self, locate):
        self.binary = functools.cache(lambda path: Binary(locate(path)))

    def row(self, frame):
        return self.binary(frame.path).row(frame.offset - frame.is_return)

    def instructions(self, frame):
        return self.binary(frame.path).instructions(frame.offset)

    def kind(self, cached, reference):
        """The name of the method below that explains the difference, or None."""
        if cached == reference:
            return SAME
        # No kind excuses a stack that libdwfl completes.
        if reference.end == "complete" or reference.time != cached.time:
            return None
        shared = len(list(itertools.takewhile(lambda pair: same_place(*pair),
                                              zip(cached.frames, reference.frames))))
        agreed = [frame for frame in reference.frames[:shared] if not is_in_kernel(frame)]
        # After a wrong rule, libdwfl may go on through junk. Otherwise it must simply stop.
        kinds = [self.hidden_push, self.new_thread, self.throw]
        if shared == len(reference.frames):
            kinds = [self.no_vdso, self.no_cfi, self.popped_register, self.lost_rbx,
                     self.lazy_binding, self.entry_point, *kinds]
        return next((kind.__name__ for kind in kinds if agreed and kind(agreed, reference.end)),
                    None)

    # Each takes the user frames on which both agree, and why libdwfl's stack ends.

    def no_vdso(self, frames, end):
        """Raw data does not say which vDSO ran, so a replay has none. The live recorder had."""
        return end == "no_binary" and frames[-1].path == "[vdso]"

    def no_cfi(self, frames, end):
        """The last frame has no CFI. Only the cached unwinder reads the instructions."""
        return end == "no_cfi" and not self.row(frames[-1])

    def popped_register(self, frames, end):
        """In an x86-64 epilogue, CFI still names the slot of a register that has been popped.

        The slot is below the stack pointer, and so not in the copy. libdwfl loses the register,
        and stops at the first frame whose CFA needs it. gcc's expressions for a CFA use rbp.
        """
        first, last = self.row(frames[0]), self.row(frames[-1])
        needed = last.get("CFA", "").split("+")[0].replace("exp", "rbp")
        size = re.fullmatch(r"rsp\+(\d+)", first.get("CFA", ""))
        slot = re.fullmatch(r"c-(\d+)", first.get(needed, ""))
        return end == "bad_cfi" and size and slot and int(slot[1]) > int(size[1])

    def lost_rbx(self, frames, end):
        """libdw 0.188 forgets rbx in a function that leaves it alone. Lazy binding needs it."""
        return (end == "bad_cfi" and len(frames) > 1
                and self.row(frames[-1]).get("CFA", "").startswith("rbx")
                and self.row(frames[-2]).get("rbx", "u") == "u")

    def lazy_binding(self, frames, end):
        """glibc's arm64 lazy binding has a CFA so low that its return address is above it."""
        after_landing_pad = frames[-1]._replace(offset=frames[-1].offset + 4)
        return end == "bad_cfi" and any(self.row(frame).get("ra", "").startswith("c+")
                                        for frame in (frames[-1], after_landing_pad))

    def entry_point(self, frames, end):
        """On arm64, CFI says only from the second instruction that a program has no caller."""
        binary = self.binary(frames[-1].path)
        return end == "bad_cfi" and binary.address(frames[-1].offset) == binary.entry

    def hidden_push(self, frames, _):
        """The code has pushed a word, yet its CFI says that the frame is empty."""
        return (self.row(frames[-1]).get("CFA") == "rsp+8"
                and sum(text.startswith("push") - text.startswith("pop")
                        for text in self.instructions(frames[-1])) > 0)

    def new_thread(self, frames, _):
        """arm64's clone has just returned in the child, and its CFI is still the parent's."""
        code = self.instructions(frames[0]) if len(frames) == 1 and self.row(frames[0]) else []
        return (any(text.startswith("svc") for text in code[-2:])
                and any(re.match(r"mov\s+x8, #0xdc\b", text) for text in code[-4:]))

    def throw(self, frames, _):
        """A throw is overwriting what it saved. Only a function that throws saves rax or x0."""
        return any(self.row(frame).get(register, "u").startswith("c-")
                   for frame in frames[:3] for register in ("rax", "x0"))


def is_in_kernel(frame):
    return frame.offset >> 63


def same_place(ours, theirs):
    """Without CFI, libdwfl cannot tell a signal trampoline from an ordinary return address."""
    return ours == theirs or ("vdso" in ours.path[-6:] and ours._replace(is_return=1) == theirs)


def compare(test, cached, reference, locate=str):
    """How many pairs of stacks are of each kind. Fails the test on any that is unexplained."""
    judge, kinds, unexplained = Judge(locate), Counter(), []
    for ours, theirs in zip(cached, reference, strict=True):
        kinds[kind := judge.kind(ours, theirs)] += 1
        if not kind:
            unexplained.append(f"cached:  {ours}\nlibdwfl: {theirs}")
    test.assertFalse(len(unexplained), "unexplained differences:\n" + "\n".join(unexplained[:3]))
    return kinds


def compare_perf_data(test, path, locate=str):
    return compare(test, stacks_of(path), stacks_of(path, "libdwfl"), locate)
