# SPDX-License-Identifier: GPL-2.0-or-later
"""Profiles with samples at chosen addresses of a binary, and what binutils and LLVM say of it."""

import json
import re
import shutil
import unittest
from collections import Counter
from pathlib import Path

from . import perf_data, tool, workloads

MIXER = ["names/mixer.c", "names/second.c"]
LOAD_SLIDE = 0x550000000000
PID = 7
NODE_PROGRAM = workloads.FOLDER / "names/crunch.js"
NODE_OPTIONS = ("--perf-basic-prof", "--interpreted-frames-native-stack", "--no-turbo-inlining")


def binutils(name, binary):
    is_arm64 = Path(binary).read_bytes()[18] == 183
    return ("aarch64-linux-gnu-" if is_arm64 else "") + name


def build_id(binary):
    found = re.search(r"Build ID: (\w+)", tool.command("readelf", "-n", binary, status=None).stdout)
    return found and found[1]


def symbols(binary):
    """Each function's name, with the range of its addresses. Of namesakes, the first."""
    listed = tool.command("nm", "-S", "-n", "--defined-only", binary).stdout
    return {name: range(int(start, 16), int(start, 16) + int(size or "0", 16)) for start, size, name
            in reversed(re.findall(r"^(\w{16}) (?:(\w{16}) )?[TtWw] (\S+)$", listed, re.M))}


def disassembly(binary):
    """(address, the label that objdump has it under, text) for each instruction."""
    label, result = None, []
    for line in tool.command(binutils("objdump", binary), "-d", "--no-show-raw-insn",
                             binary).stdout.splitlines():
        if found := re.fullmatch(r"\w+ <(.*)>:", line):
            label = found[1]
        elif found := re.fullmatch(r" *(\w+):\t(.*)", line):
            result.append((int(found[1], 16), label, found[2]))
    return result


def instructions(binary, *functions):
    """The addresses of the instructions in functions of those names, padding aside."""
    return [address for address, label, text in disassembly(binary)
            if label in functions and not re.search(r"nop|xchg +%ax,%ax|int3|udf", text)]


def llvm_chains(binary, addresses, *options):
    """For each address, [(function, file, line)] from the innermost inlined call outwards."""
    answers = tool.command("llvm-symbolizer", "--output-style=JSON", "--obj", binary, *options,
                           input="".join(f"{address:#x}\n" for address in addresses)).stdout
    return [[(step["FunctionName"], step["FileName"], step["Line"])
             for step in json.loads(line)["Symbol"]] for line in answers.splitlines()]


def code_mapping(binary):
    """The page-aligned (file offset, address, size) of the executable segment."""
    segment = re.search(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) R.E",
                        tool.command("readelf", "-lW", binary).stdout)
    offset, address, size = (int(field, 16) for field in segment.groups())
    return offset & ~0xfff, address & ~0xfff, (size + address % 0x1000 + 0xfff) & ~0xfff


def profile(binary, stacks, path=None, with_id=True, events=None):
    """A PerfData with a sample for each link-time address, or list of them innermost first."""
    is_arm64 = binutils("", binary) != ""
    data = perf_data.PerfData(events, arch="aarch64" if is_arm64 else "x86_64")
    offset, address, size = code_mapping(binary)
    identity = bytes.fromhex(build_id(binary) or "") if with_id else b""
    data.mmap(PID, LOAD_SLIDE + address, size, str(path or binary), offset, identity)
    for stack in stacks:
        add_sample(data, stack)
    return data


def add_sample(data, stack, **fields):
    chain = [LOAD_SLIDE + address for address in (stack if isinstance(stack, list) else [stack])]
    data.sample(chain[0], pid=PID, time=1, chain=[perf_data.USER, *chain], **fields)


def check_node_stacks(test, folded):
    """A complete stack in NODE_PROGRAM has the outer ones of its three functions, in order."""
    chains = Counter()
    for stack, samples in folded.items():
        chain = tuple(re.findall(r":[~^+*]?(outer|middle|crunch) ", stack))
        if chain and stack.startswith("_start;"):
            chains[chain] += samples
    whole = ("outer", "middle", "crunch")
    test.assertIn(whole, chains)
    test.assertLessEqual(set(chains), {whole[:1], whole[:2], whole}, chains)


def by_id(folder, identity, suffix=""):
    path = folder / ".build-id" / identity[:2] / (identity[2:] + suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


class NamesCase(unittest.TestCase):
    """Has a scratch folder, which is also the home, so that no cache of the user's is seen."""

    maxDiff = 2000

    def setUp(self):
        self.folder = tool.scratch(self)
        self.input = self.folder / "perf.data"
        self.env = {"HOME": str(self.folder), "DEBUGINFOD_URLS": "", "PERF_BUILDID_DIR": "",
                    "PMC_VM_CACHE": "", "XDG_CACHE_HOME": ""}

    def subfolder(self, name):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def build(self, *flags, sources=MIXER, to="mixer", **options):
        """A copy of the workload, for the test to alter."""
        return Path(shutil.copy(workloads.build(sources, *flags, **options), self.folder / to))

    def split(self, binary, debug, *strip_options):
        """Move the symbols and debug information of binary into the file debug."""
        tool.command("objcopy", "--only-keep-debug", binary, debug)
        tool.command("objcopy", "--strip-all", *strip_options, binary)
        return debug

    def run_tool(self, command, *arguments, **options):
        return tool.run(command, "-i", self.input, *arguments, env=self.env, cwd=self.folder,
                        **options)

    def report(self, *arguments, by="pc"):
        """The rows. What was said on standard error about files is left in self.warnings."""
        result = self.run_tool("report", "--format", "json", "--top", "0", "--by", by, *arguments)
        self.warnings = [line for line in result.stderr.splitlines() if "sample" not in line]
        return result.json()["rows"]

    def names(self, *arguments):
        return {int(row["pc"], 16): row["function"] for row in self.report(*arguments)}

    def functions(self, *arguments):
        return {row["function"] for row in self.report(*arguments, by="function")}

    def lines(self, *arguments):
        return {int(row["pc"], 16): (row["file"], row["line"]) for row in self.report(*arguments)}

    def folded(self, *arguments):
        lines = self.run_tool("export", "--format", "folded", *arguments).stdout.splitlines()
        return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}

    def perf_record(self, *command, options=()):
        """Record command on this machine with perf, or skip the test where that is not allowed."""
        if tool.command("perf", "record", "-e", "cpu-clock", "-o", self.input, "--", "true",
                        env=self.env, status=None).status:
            self.skipTest("perf cannot record on this machine")
        tool.command("perf", "record", "-e", "cpu-clock", "-o", self.input, *options, "--",
                     *command, env=self.env, cwd=self.folder)
