# SPDX-License-Identifier: GPL-2.0-or-later
"""What was lost, stretched or reused says so, or is kept apart."""

import struct
import unittest

from lib import raw, tool, workloads
from lib.format_v1 import Recording, chunk, file_header
from lib.perf_data import PerfData

CYCLES = {"cycles": 100000}
OFF_CPU = 2


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        self.path = self.folder / "pmc.data"

    def replay(self, *chunks):
        (self.folder / "raw").write_bytes(raw.MAGIC + b"".join(chunks))
        return tool.run("record", "--replay", self.folder / "raw", "-o", self.path)

    def rows(self, key):
        return tool.json("report", "-i", self.path, "--by", key, "--top", "0")["rows"]


class Threads(Case):
    def test_the_rename_of_an_exec_does_not_rename_the_old_program(self):
        self.replay(raw.begin(CYCLES),
                    raw.relay(0, raw.thread(1, 7, b"sh"), raw.current(2, 7, [0], raw.START),
                              raw.task(15, 3, 7, b"xz"), raw.exec_(4, 7, [97], b"xz"),
                              raw.current(5, 7, [100], raw.STOP)),
                    raw.end([100]))
        self.assertEqual([(row["comm"], row["values"]["cycles"]) for row in self.rows("process")],
                         [("sh", 97), ("xz", 3)])

    def test_nor_does_it_when_another_thread_than_the_leader_calls_exec(self):
        exec_ = raw.reading(9, 5, 7, [97], tail=struct.pack("<I4x16s", 8, b"xz"))
        self.replay(raw.begin(CYCLES),
                    raw.relay(0, raw.thread(1, 7, b"go"), raw.current(2, 7, [0], raw.START),
                              raw.exit_(3, 7), raw.task(15, 4, 7, b"xz"), exec_,
                              raw.current(6, 7, [100], raw.STOP)),
                    raw.end([100]))
        self.assertEqual([(row["comm"], row["values"]["cycles"]) for row in self.rows("process")],
                         [("go", 97), ("xz", 3)])

    def test_processes_of_one_name_that_reuse_a_pid_have_a_row_each(self):
        recording = Recording().switch(7, "make")
        for count in range(1, 7):
            pid = 300 + count % 2
            recording.fork(pid).switch(pid).work(count).exit().switch(7, dead=True)
        recording.save(self.path)
        for key in "process", "thread":
            self.assertEqual([row["values"]["cycles"] for row in self.rows(key)
                              if row["pid"] != 7], [6, 5, 4, 3, 2, 1])

    def test_a_loss_before_a_sleep_does_not_end_it(self):
        self.replay(raw.begin(CYCLES, flags=OFF_CPU),
                    raw.relay(0, raw.current(1, 7, [0], raw.START), raw.loss(5, 1),
                              raw.current(5, 7, [1], raw.AFTER_LOSS),
                              raw.sample(100, 7, [2], 0x1010, kind=6),
                              raw.switch(100, 0, [2], raw.IDLE, blocked=True)),
                    raw.relay(1, raw.exit_(900, 7)),
                    raw.end([2]))
        self.assertEqual(tool.json("report", "-i", self.path)["total"]["off-cpu"], 800)


class Losses(Case):
    def test_a_loss_of_mappings_is_counted_and_forgets_all_but_the_program(self):
        lost = raw.perf_record(2, 25, struct.pack("<QQ", 0, 4000))
        result = self.replay(
            raw.begin(CYCLES),
            raw.mappings(0, raw.mmap(1, 7, 0x1000, b"/none/program"),
                         raw.mmap(2, 7, 0x5000, b"/none/library"), lost),
            raw.relay(0, raw.current(10, 7, [0], raw.START), raw.sample(20, 7, [1], 0x5010),
                      raw.sample(30, 7, [21], 0x5010), raw.sample(40, 7, [321], 0x1010)),
            raw.end([321]))
        modules = {row["module"]: row["values"]["cycles"] for row in self.rows("module")}
        self.assertEqual((modules["library"], modules["program"]), (1, 300))
        self.assertEqual(tool.json("info", "-i", self.path)["lost_mappings"], 4000)
        self.assertIn("4000 records of mappings were lost", result.stderr)

    def test_a_short_total_is_marked_and_the_loss_is_a_share_of_the_target(self):
        recording = Recording("cycles", "faults").work(5000, 0).switch(7, "storm")
        recording.sample("main", 170, 9).work(830, 0).lose(12).save(self.path)
        result = tool.run("report", "-i", self.path, "--by", "thread")
        self.assertRegex(result.stdout, r">=170 +100.0% +9 ")
        self.assertIn("up to 83.0% of cycles in the target", result.stderr)
        self.assertNotIn("lost", result.stdout)
        self.assertEqual(tool.json("report", "-i", self.path)["lower_bounds"], ["cycles"])

    def test_zeros_after_an_end_mark_may_be_runs_that_were_appended(self):
        body, = Recording().switch(7, "bench").sample("main", 20).end_run().bodies
        self.path.write_bytes(file_header() + chunk(0, body) + chunk(1, b"") + bytes(500))
        self.assertTrue(tool.json("info", "-i", self.path)["incomplete"])
        tool.run("diff", "--fail-above", "cycles=1", self.path, self.path, status=2)


class Periods(Case):
    def sampled_every(self, period):
        """The recording asked for a period of 1,000."""
        recording = Recording().switch(7, "bench")
        for _ in range(100):
            recording.sample("main", period)
        recording.save(self.path)
        return tool.json("info", "-i", self.path)["triggers"]

    def test_a_period_that_was_kept_raises_no_warning(self):
        self.assertEqual(self.sampled_every(1010), [
            {"counter": "cycles", "asked_period": 1000, "mean_period": 1010, "stretched": False}])
        self.assertEqual(tool.run("report", "-i", self.path).stderr, "")

    def test_a_stretched_period_is_shown_as_it_was_achieved(self):
        self.assertEqual(self.sampled_every(9600), [
            {"counter": "cycles", "asked_period": 1000, "mean_period": 9600, "stretched": True}])
        self.assertIn("sampled every 9,600, stretched from 1,000",
                      tool.run("info", "-i", self.path).stdout)
        self.assertIn("stretched to a period of 9600", tool.run("report", "-i", self.path).stderr)


class Pictures(Case):
    def test_a_picture_weighs_by_the_first_counter_and_folded_text_by_samples(self):
        recording = Recording().switch(7, "bench").sample("heavy", 90)
        recording.sample("light", 5).sample("light", 5).save(self.path)
        self.assertRegex(tool.run("export", "-i", self.path, "--format=svg").stdout,
                         r"heavy \(90 cycles")
        self.assertEqual(tool.run("export", "-i", self.path).stdout, "heavy 1\nlight 2\n")


class Memory(Case):
    def test_a_report_that_is_short_of_memory_fails_rather_than_lose_names(self):
        program = workloads.build("two_callers.c")
        big = self.folder / "big"
        big.write_bytes(program.read_bytes())
        with open(big, "ab") as file:
            file.truncate(1 << 30)
        data = PerfData()
        data.mmap(1, 0x400000, 0x10000, str(big))
        data.sample(0x400000 + 0x1000)
        data.write(self.path)
        self.assertNotIn("memory", tool.run("report", "-i", self.path).stderr)
        result = tool.command("prlimit", f"--as={1 << 29}", tool.PATH, "report", "-i", self.path,
                              status=2)
        self.assertIn("out of memory", result.stderr)
