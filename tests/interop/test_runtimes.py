# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks and names from the JVM, Node and Python: on this machine, and Debian's on arm64."""

import re
import shutil
import unittest
from collections import Counter
from pathlib import Path

from lib import registries, stacks, tool, workloads
from lib.guest import Guest, step
from lib.stacks import TRUNCATED

SOURCES = workloads.FOLDER / "runtimes"
KEEP_FRAME_POINTERS = "-XX:+PreserveFramePointer"
JAVA_OPTIONS = ("-XX:-Inline", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit")
NODE_OPTIONS = ("--interpreted-frames-native-stack", "--no-turbo-inlining", "--sparkplug")
JITDUMP = ("--perf-prof", "--perf-prof-unwinding-info")
ARM = Guest("arm64", cpus=1, memory="2G", packages=["default-jre-headless", "nodejs"])
ARM_RECORD = "pmccollect record -e cpu-clock -F 200 --"
ARM_JAVA = f"/usr/lib/jvm/java-17-openjdk-arm64/bin/java {' '.join(JAVA_OPTIONS)}"


def levels(stack):
    """The N of each levelN. Java's interpreter, which is not named by method, may be any."""
    if any("Chain" in name and "level" in name for name in stack):
        outer = 4 if "thread_entry" in ";".join(stack) else 1  # Thread.run, Busy's lambda, main
        methods = [name for name in stack if name == "Interpreter" or "Chain" in name][outer:]
        while "level" not in methods[-1]:  # the library's own, as for an exception
            methods.pop()
        return [place if name == "Interpreter" else int(re.search(r"level(\d)", name)[1])
                for place, name in enumerate(methods, 1)]
    return [int(number) for number in re.findall(r"level(\d)", ";".join(stack))]


def chains_of(recording, *options):
    events = tool.json("dump", "-i", recording, "--no-inline", *options)["events"]
    return [event["frames"] for event in events if event["type"] == "sample"]


class Checks(unittest.TestCase):
    levels = staticmethod(levels)

    def check(self, recording, depth, least_complete=0.99):
        """No complete stack skips a level, and some have all of them."""
        folded = stacks.folded(recording)
        (process,) = tool.json("info", "-i", recording)["processes"]
        chains = Counter()
        for stack, count in folded.items():
            if stack[0] != TRUNCATED:
                chains[tuple(self.levels(stack))] += count
        whole = tuple(range(1, depth + 1))
        print(f"{self.id()}: {process['complete']} of {process['samples']} complete")
        self.assertLessEqual(set(chains), {whole[:length] for length in range(depth + 1)})
        self.assertIn(whole, chains)
        self.assertGreaterEqual(process["complete"] / process["samples"], least_complete)
        return folded


class Host(Checks):
    def setUp(self):
        self.folder = tool.scratch(self)

    def take_listings(self, recording):
        """Delete what the runtime left in /tmp once the test is over."""
        for process in tool.json("info", "-i", recording)["processes"]:
            for name in f"perf-{process['pid']}.map", f"jit-{process['pid']}.dump":
                self.addCleanup(Path("/tmp", name).unlink, missing_ok=True)
        return recording

    def record(self, *command):
        tool.run("record", "--backend=perf", "-e", "cpu-clock", "-F", "2000", "--", *command,
                 cwd=self.folder)
        return self.take_listings(self.folder / "pmc.data")

    def record_with_perf(self, *command):
        tool.command("perf", "record", "-N", "-B", "-k", "mono", "-e", "cpu-clock", "-F", "1000",
                     "--call-graph", "dwarf,32768", "-o", "perf.data", "--", *command,
                     cwd=self.folder)
        return self.take_listings(self.folder / "perf.data")

    def jdk(self, program):
        return shutil.which(program) or registries.conda("openjdk=17") / program

    def record_java(self, *options):
        tool.command(self.jdk("javac"), "-d", self.folder, SOURCES / "Chain.java")
        return self.record(self.jdk("java"), *JAVA_OPTIONS, *options, "Chain", "50000")

    def test_java_reaches_its_launcher_with_frame_pointers(self):
        folded = self.check(self.record_java(KEEP_FRAME_POINTERS), 6)
        self.assertTrue(all("JavaMain" in stack or "libjli" in ";".join(stack)
                            for stack in folded if levels(stack) and stack[0] != TRUNCATED))

    def test_java_skips_no_caller_without_them(self):
        self.check(self.record_java(), 6, least_complete=0.95)

    def test_java_with_threads_exceptions_and_collections(self):
        tool.command(self.jdk("javac"), "-d", self.folder, SOURCES / "Chain.java",
                     SOURCES / "Busy.java")
        self.check(self.record(self.jdk("java"), *JAVA_OPTIONS, KEEP_FRAME_POINTERS, "-Xmx16m",
                               "Busy", "20000"), 6)

    def test_perf_data_with_only_a_map_skips_no_caller(self):
        tool.command(self.jdk("javac"), "-d", self.folder, SOURCES / "Chain.java")
        for command in ((self.jdk("java"), *JAVA_OPTIONS, KEEP_FRAME_POINTERS, "Chain", "100000"),
                        ("node", "--perf-basic-prof", *NODE_OPTIONS, SOURCES / "chain.js",
                         "20000")):
            recording = self.record_with_perf(*command)
            self.check(recording, 6, least_complete=0.4)
            # Trust only adds to what the evidence gave.
            for sure, trusting in zip(chains_of(recording), chains_of(recording, "--call-graph=fp"),
                                      strict=True):
                if sure[-1] == TRUNCATED:
                    sure, trusting = sure[:-1], trusting[:len(sure) - 1]
                self.assertEqual(trusting, sure)

    def test_javac(self):
        self.check(self.record(self.jdk("javac"), f"-J{KEEP_FRAME_POINTERS}", "-d", self.folder,
                               SOURCES / "Chain.java"), 0)

    def test_node_with_a_map_in_each_tier(self):
        for tier, rounds in (([], "20000"), (["--no-opt"], "2000"),
                             (["--no-opt", "--no-short-builtin-calls"], "2000")):
            self.check(self.record("node", "--perf-basic-prof", *NODE_OPTIONS, *tier,
                                   SOURCES / "chain.js", rounds), 6)

    def test_node_skips_no_caller_while_its_code_is_replaced(self):
        """A reused address may have no name, so each level is checked by its depth. Code that may
        have been replaced is not read, so some stacks are cut."""
        recording = self.record("node", "--expose-gc", "--perf-basic-prof", *NODE_OPTIONS,
                                "--no-opt", SOURCES / "churn.js", "60")
        chains, deepest = chains_of(recording), 0
        for chain in chains:
            calls = [name for name in reversed(chain) if name.startswith(("JS:", "[anon]"))]
            start = max((at for at, name in enumerate(calls) if "churn.js" in name), default=None)
            if chain[-1] == TRUNCATED or start is None:
                continue
            for depth, name in enumerate(calls[start + 1:]):
                if "level" in name:
                    self.assertIn(f"level{depth} ", name, chain)
                    deepest = max(deepest, depth)
        self.assertEqual(deepest, 6)
        self.assertLess(sum(chain[-1] == TRUNCATED for chain in chains), len(chains) / 4)

    def test_node_with_a_jitdump_has_lines(self):
        source = (SOURCES / "chain.js").read_text().splitlines()
        for record in self.record, self.record_with_perf:
            recording = record("node", *JITDUMP, *NODE_OPTIONS, SOURCES / "chain.js", "20000")
            self.check(recording, 6)
            rows = tool.json("report", "-i", recording, "--by=line", "--top=0")["rows"]
            places = {(row["file"], row["line"]) for row in rows
                      if "level3 " in row["function"] and row["line"]}
            first = source.index("function level3(value, missing) {") + 1
            self.assertIn((str(SOURCES / "chain.js"), first + 1), places)
            self.assertLessEqual({line for _, line in places}, {first, first + 1, first + 2})

    def test_python_has_its_own_frames_among_those_of_c(self):
        for version, mode in ("3.12", "perf"), ("3.13", "perf"), ("3.13", "perf_jit"):
            python = registries.conda(f"python={version}") / "python3"
            for record in self.record, self.record_with_perf:
                folded = self.check(record(python, "-X", mode, SOURCES / "chain.py", "1000"), 4)
                self.assertTrue(any(re.search(r"py::level3:.*;builtin_sum\b.*;py::level4:",
                                              ";".join(stack)) for stack in folded))


class Arm64(Checks):
    @step(ARM, f"{ARM_RECORD} {ARM_JAVA} {KEEP_FRAME_POINTERS} -cp $ROOT/build/java Chain 10000")
    def test_java_with_frame_pointers(self, out):
        self.check_guest(out)

    @step(ARM, f"{ARM_RECORD} {ARM_JAVA} -cp $ROOT/build/java Chain 10000")
    def test_java_without_them(self, out):
        self.check_guest(out, least_complete=0.9)

    @step(ARM, f"""{ARM_RECORD} node --perf-basic-prof {' '.join(NODE_OPTIONS)} \\
        {SOURCES}/chain.js 300""")
    def test_node(self, out):
        self.check_guest(out)

    def levels(self, stack):
        """A far call goes through a stub of the calling method's, which has that method's name."""
        is_in_stub = "Chain" in stack[-1] and stack[-2] == stack[-1]
        return levels(stack[:-1] if is_in_stub else stack)

    def check_guest(self, out, **options):
        self.check(out.path("pmc.data"), 6, **options)

    @classmethod
    def setUpClass(cls):
        javac = shutil.which("javac") or registries.conda("openjdk=17") / "javac"
        tool.command(javac, "--release", "17", "-d", workloads.ROOT / "build/java",
                     SOURCES / "Chain.java")
