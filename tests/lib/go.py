# SPDX-License-Identifier: GPL-2.0-or-later
"""Building the programs in tests/workloads/go, and checking their stacks."""

import re
import unittest
from pathlib import Path

from . import BUILD, stacks, tool
from .workloads import FOLDER, Workload
from vm.arch import ARCHES
from vm.host import digest, locked

STRIPPED = "-ldflags=-s -w"
# Real frames, which runtime.Callers hides.
WRAPPERS = ("runtime.deferCallSave:", "runtime.runOpenDeferFrame:")


class GoProgram(Workload):
    """Options: go, the path of the command; cgo, whether it may call C."""

    def build(self, arch, name):
        go, source = self.options.get("go", "go"), FOLDER / "go" / self.sources
        key = digest(str(go), self.flags, self.options.get("cgo"), source.read_bytes())
        program = BUILD / "workloads" / f"{arch}-{key}" / name
        with locked(program.parent):
            if not program.exists():
                tool.command(go, "build", *self.flags, "-o", program, source, env={
                    "GOCACHE": str(BUILD / "go-cache"),
                    "GOARCH": "amd64" if arch == "x86_64" else arch,
                    "CGO_ENABLED": "1" if self.options.get("cgo") else "0",
                    "CC": f"{ARCHES[arch].triplet}-gcc"})
        return program


def root(command="go"):
    return Path(tool.command(command, "env", "GOROOT").stdout.strip()).resolve()


def without_huge_pages(script):
    """For a guest's step. They hide page faults, and making one takes a stack away for a moment."""
    return f"""
        setting=/sys/kernel/mm/transparent_hugepage/enabled
        trap "echo $(sed 's/.*\\[//; s/].*//' $setting) >$setting" EXIT
        echo never >$setting
        {script}"""


def traces(recording):
    """Each distinct stack as "function:line" words, innermost first, as pprof reads our export."""
    profile = recording.with_suffix(".pprof")
    tool.run("export", "-i", recording, "--format=pprof", "--no-kernel", "-o", profile)
    text = tool.command("go", "tool", "pprof", "-symbolize=none", "-traces", "-lines", profile)
    return [[f"{name}:{line}" for name, line in re.findall(r"(\S+) \S+:(\d+)", trace)]
            for trace in text.stdout.split("-----------+")[1:]]


def share_complete(recording):
    processes = tool.json("info", "-i", recording)["processes"]
    return sum(row["complete"] for row in processes) / sum(row["samples"] for row in processes)


class Checks(unittest.TestCase):
    def assert_addr2line_agrees(self, recording, program):
        """It gives the outer function, and the line of the innermost inlined call."""
        def rows(*options):
            report = tool.json("report", "-i", recording, "--by=pc", "--top=0", *options)
            return {row["pc"]: row for row in report["rows"] if row["module"] == program.name}

        inner, outer = rows(), rows("--no-inline")
        lines = tool.command("go", "tool", "addr2line", program,
                             input="\n".join(inner)).stdout.splitlines()
        self.assertGreater(len(inner), 10)
        self.assertEqual([(outer[pc]["function"], f"{row['file']}:{row['line']}")
                          for pc, row in inner.items()], list(zip(lines[::2], lines[1::2])))

    def assert_runtime_agrees(self, recording, printed):
        """For the page faults of shapes.go, and the output of its runtime.Callers."""
        expected = [line.split() for line in printed.splitlines() if "runtime.goexit:" in line]
        found = [[frame for frame in trace[2:] if not frame.startswith(WRAPPERS)]
                 for trace in traces(recording) if trace and trace[0].startswith("main.touch:")]
        self.assertEqual(len(expected), 3)
        # The line of goexit is that of an address which no call precedes.
        self.assertEqual({tuple(trace[:-1]) for trace in found},
                         {tuple(trace[:-1]) for trace in expected})
        self.assertEqual({trace[-1].partition(":")[0] for trace in found}, {"runtime.goexit"})

    def assert_crosses_system_stack(self, recording):
        """For the page faults of shapes.go."""
        chains = [";".join(stack) for stack in stacks.folded(recording)]
        for pattern in (r"runtime.main;main.main;main.allocates;[^[]*;runtime.systemstack;",
                        r"runtime.main;main.main;main.isPreempted;(main.descends;)+main.spins;"
                        r"runtime.asyncPreempt",
                        r"main.main.func1;(main.recurse;)+runtime.morestack;runtime.newstack;"):
            self.assertTrue(any(re.match(f"runtime.goexit;{pattern}", chain) for chain in chains),
                            f"no {pattern} among {str(chains)[:4000]}")
        self.assertEqual([chain for chain in chains if chain.startswith(stacks.TRUNCATED)], [])

    def assert_copies_are_small(self, recording, raw):
        """For the page faults of shapes.go. Its deep stacks have 600 bytes in each recursion."""
        folded = stacks.folded(recording)
        deep = sum(600 * stack.count("main.recurse") for stack in folded.elements())
        self.assertLess(raw.stat().st_size - deep, 3000 * folded.total())

    def assert_no_caller_is_skipped(self, recording):
        """For busy.go: in a complete stack, each of these has only one caller."""
        workers = ("makesGarbage", "readsClock", "signalsItself", "spins", "passes")
        callers = {**{f"main.{name}": "main.main.func1" for name in workers},
                   "main.main.func1": "runtime.goexit",
                   "syscall.Tgkill": "main.signalsItself",
                   "runtime.gcAssistAlloc": ("runtime.mallocgc", "runtime.deductAssistCredit"),
                   "runtime.gcBgMarkWorker.func2": "runtime.systemstack"}
        for stack in stacks.folded(recording):
            for caller, callee in zip(stack, stack[1:]):
                if callee in callers and stack[0] != stacks.TRUNCATED:
                    self.assertTrue(caller.startswith(callers[callee]), stack)

    def assert_crosses_c(self, recording):
        """For the page faults of calls_c.go."""
        calls = "main.goCaller;c_calls"
        back = f"runtime.main;main.main;{calls};main.calledBack"
        own = re.compile(r"\[truncated]|runtime.main|main\.[a-z]\w+|c_[a-z]+")
        found = {";".join(filter(own.fullmatch, stack)) for stack in stacks.folded(recording)
                 if stack[-1] in ("main.touch", "c_touch")}
        self.assertEqual(found, {f"runtime.main;main.main;{calls};c_touch",
                                 f"{back};main.touch",
                                 f"{back};{calls};c_touch",
                                 f"{back};{calls};main.calledBack;main.touch",
                                 "c_thread;main.calledBack;main.touch"})
