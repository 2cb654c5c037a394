# SPDX-License-Identifier: GPL-2.0-or-later
"""What Debian's perf records here reads as "perf script" reads it."""

import re
import shutil
import unittest

from lib import perf_script, tool, workloads

FUNCTIONS = {"main", "recurse", "direct", "leaf"}
DEEP = ("main", *["recurse"] * 6, "leaf")


class Recorded(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        self.path = self.folder / "perf.data"
        self.home = {"HOME": str(self.folder)}
        self.program = shutil.copy(workloads.build("two_callers.c"), self.folder)

    def record(self, *options):
        if not shutil.which("perf"):
            self.skipTest("perf is not installed")
        done = tool.command("perf", "record", "--no-bpf-event", "-o", self.path, "-c", "500000",
                            *options, "--", self.program, "300", env=self.home, status=None)
        if done.status and "perf_event_" in done.stderr:
            self.skipTest("this machine does not let perf record")
        return done.expect(0)

    def compare(self):
        script = tool.command(*perf_script.SCRIPT.split(), "-i", self.path, env=self.home).stdout
        return perf_script.assert_same(self, self.path, script, FUNCTIONS)

    def test_dwarf_stacks_match(self):
        for options in ([], ["-z"], ["--threads"]):
            with self.subTest(options):
                self.path = self.folder / f"perf{''.join(options)}.data"
                self.record("-e", "cpu-clock", "--call-graph", "dwarf", *options)
                report, samples, stacks = self.compare()
                self.assertEqual(report["samples"], len(samples))
                self.assertLessEqual({DEEP, ("main", "direct", "leaf")}, set(stacks))

    def test_the_script_export_has_perf_s_own_lines(self):
        def own_lines(text):
            return [line for line in text.splitlines()
                    if line.endswith(": ") or re.search(r" (leaf|recurse|direct|main)\+", line)]

        self.record("-e", "cpu-clock", "--call-graph", "dwarf")
        theirs = tool.command("perf", "script", "-F", "+pid", "--no-inline", "-i", self.path,
                              env=self.home).stdout
        ours = tool.run("export", "--format=script", "--no-inline", "-i", self.path).stdout
        self.assertIn(" leaf+", theirs)
        self.assertEqual(own_lines(ours), own_lines(theirs))

    def test_frame_pointer_chains_of_two_events_match(self):
        self.program = workloads.build("two_callers.c", "-O0")
        self.record("-e", "cpu-clock,page-faults/period=1/", "-g")
        report, samples, _ = self.compare()
        self.assertEqual(report["samples"], len(samples))

    def test_a_group_s_counts_match(self):
        self.record("-e", "{cpu-clock,page-faults}:S", "-g")
        report, _, _ = self.compare()
        self.assertGreater(report["total"]["page-faults"], 0)

    def test_a_pipe_from_perf_matches(self):
        self.path = "-"
        piped = self.record("-e", "cpu-clock", "--call-graph", "dwarf").stdout_bytes
        self.path = self.folder / "piped"
        self.path.write_bytes(piped)
        report, _, _ = self.compare()
        self.assertEqual(tool.json("report", "-i", "-", input=piped), report)

    def test_a_deleted_program_is_found_in_perf_s_build_id_cache(self):
        self.record("-e", "cpu-clock", "--call-graph", "dwarf")
        (self.folder / "two_callers").unlink()
        folded = tool.run("export", "--format", "folded", "-i", self.path, env=self.home).stdout
        self.assertIn(";".join(DEEP), folded)
