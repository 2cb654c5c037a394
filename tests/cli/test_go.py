# SPDX-License-Identifier: GPL-2.0-or-later
"""Go programs under the perf backend, which copies only the stack that is in use."""

import subprocess
import unittest

from lib import go, stacks, tool
from lib.host import ARCH, IS_ROOT, PARANOID
from lib.workloads import Workload


class Go(go.Checks):
    def record(self, *command):
        if not IS_ROOT and PARANOID > 2:
            self.skipTest("kernel.perf_event_paranoid forbids recording")
        recording = tool.scratch(self) / "pmc.data"
        self.said = tool.run("record", "--backend=perf", "-e", "cpu-clock:u", "-o", recording,
                             "--", *command).stderr
        return recording

    def test_the_stripped_gofmt_has_the_names_and_lines_of_addr2line(self):
        gofmt = go.root() / "bin/gofmt"
        recording = self.record(gofmt, "-l", *go.root().glob("src/go/types/*.go"))
        self.assert_addr2line_agrees(recording, gofmt)

    def test_a_stack_is_whole_or_says_that_the_rest_lies_elsewhere(self):
        """The chain of frame pointers leads on, even in a program that a shell has started."""
        program = go.GoProgram("busy.go", go.STRIPPED).build(ARCH, "busy")
        recording = self.record("sh", "-c", f"'{program}' 700ms")
        found = stacks.folded(recording)
        in_vdso = {stack[:stack.index("time.now")] for stack in found
                   if "time.now" in stack[:-1] and "main.readsClock" in stack}
        self.assertEqual(in_vdso, {("runtime.goexit", "main.main.func1", "main.readsClock",
                                    "time.Now")})
        marking = {stack[:stack.index("runtime.systemstack")] for stack in found
                   if "runtime.gcBgMarkWorker.func2" in stack and "runtime.systemstack" in stack}
        whole = ("runtime.goexit", "runtime.gcBgMarkWorker")
        self.assertIn(whole if ARCH == "x86_64" else (stacks.TRUNCATED,), marking)
        self.assertLessEqual(marking, {(stacks.TRUNCATED,), whole})
        self.assert_no_caller_is_skipped(recording)
        causes = {row["cause"] for row in tool.json("info", "-i", recording)["incomplete_stacks"]}
        self.assertNotIn("stack_limit", causes)

    @unittest.skipUnless(IS_ROOT, "-a needs root")
    def test_a_program_that_was_running_is_followed_under_all(self):
        program = go.GoProgram("busy.go", go.STRIPPED).build(ARCH, "busy")
        recording = tool.scratch(self) / "pmc.data"
        with subprocess.Popen([program, "60s"]) as busy:
            try:
                tool.run("record", "--backend=perf", "-e", "cpu-clock:u", "-a", "-o", recording,
                         "--", "sleep", "0.5")
            finally:
                busy.kill()
        roots = {stack[0] for stack in stacks.folded(recording) if "time.now" in stack[:-1]}
        self.assertIn("runtime.goexit", roots)

    def test_a_table_from_before_go_1_18_is_said_to_be_unsupported(self):
        self.record(Workload("go/old_table.c").build(ARCH, "old"))
        self.assertRegex(self.said, "Go table of old is not supported.*Go 1.18 or later")
