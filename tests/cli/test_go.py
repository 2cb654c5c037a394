# SPDX-License-Identifier: GPL-2.0-or-later
"""Go programs under the perf backend, which copies only the stack that is in use."""

from lib import go, stacks, tool
from lib.host import ARCH, IS_ROOT, PARANOID


class Go(go.Checks):
    def record(self, *command):
        if not IS_ROOT and PARANOID > 2:
            self.skipTest("kernel.perf_event_paranoid forbids recording")
        recording = tool.scratch(self) / "pmc.data"
        tool.run("record", "--backend=perf", "-e", "cpu-clock:u", "-o", recording, "--", *command)
        return recording

    def test_the_stripped_gofmt_has_the_names_and_lines_of_addr2line(self):
        gofmt = go.root() / "bin/gofmt"
        recording = self.record(gofmt, "-l", *go.root().glob("src/go/types/*.go"))
        self.assert_addr2line_agrees(recording, gofmt)

    def test_a_stack_is_whole_or_says_that_the_rest_lies_elsewhere(self):
        """The chain of frame pointers leads out of the vDSO. It would skip systemstack's caller."""
        program = go.GoProgram("busy.go", go.STRIPPED).build(ARCH, "busy")
        recording = self.record(program, "700ms")
        found = stacks.folded(recording)
        in_vdso = {stack[:stack.index("time.now")] for stack in found
                   if "time.now" in stack[:-1] and "main.readsClock" in stack}
        self.assertEqual(in_vdso, {("runtime.goexit", "main.main.func1", "main.readsClock",
                                    "time.Now")})
        cut = {stack[:stack.index("runtime.systemstack")] for stack in found
               if "runtime.gcBgMarkWorker.func2" in stack}
        self.assertTrue(cut)
        self.assertLessEqual(cut, {(stacks.TRUNCATED,),
                                   ("runtime.goexit", "runtime.gcBgMarkWorker")})
        causes = {row["cause"] for row in tool.json("info", "-i", recording)["incomplete_stacks"]}
        self.assertIn("stack_missing", causes)
        self.assertNotIn("stack_limit", causes)
