# SPDX-License-Identifier: GPL-2.0-or-later
"""The perf backends' decoders, on what a kernel does only now and then."""

import unittest

from lib import counts, raw, raw_perf as perf, tool

CYCLES = {"cycles": (100, 0)}


class Replay(unittest.TestCase):
    def replay(self, *chunks):
        """The report by thread. The ledger must close."""
        folder = tool.scratch(self)
        (folder / "raw").write_bytes(b"".join(chunks))
        tool.run("record", "--replay", "raw", cwd=folder)
        self.info = tool.json("info", cwd=folder)
        counts.assert_ledger_closes(self, self.info)
        report = tool.json("report", "--by", "thread", cwd=folder)
        return report, {row["tid"]: list(row["values"].values()) for row in report["rows"]}

    def test_where_a_kernel_hides_a_switch_clocks_stay_right_and_the_guess_is_told(self):
        report, threads = self.replay(
            perf.CPUS_MAGIC, perf.begin({**CYCLES, "cpu-clock": (0, 0)}),
            raw.relay(0, perf.reading(0, [0, 0], perf.START), perf.glimpse(1, 7),
                      perf.switch(100, 7, 1, [30, 100]), perf.switch_record(400, 8, 1),
                      perf.reading(1000, [90, 1000], perf.STOP)),
            perf.end([90, 1000]))
        self.assertEqual(threads, {7: [30, 100], 1: [0, 300], 8: [60, 600]})
        self.assertIn("other tasks' counts (30% of the target's time)",
                      " ".join(report["warnings"]))

    def test_samples_amid_lost_switches_give_no_thread_any_counts(self):
        report, threads = self.replay(
            perf.CPUS_MAGIC, perf.begin(CYCLES),
            raw.relay(0, perf.reading(0, [0], perf.START), perf.switch(10, 7, 8, [10]),
                      perf.loss(5, until=50), perf.switch(70, 9, 7, [700]),
                      perf.reading(80, [720], perf.STOP)),
            perf.samples(perf.sample(20, 8, 0x1010, [200]), perf.sample(30, 9, 0x1010, [300]),
                         perf.sample(60, 9, 0x1010, [600])),
            perf.end([720]))
        self.assertEqual(threads, {7: [30], 9: [100]})
        self.assertEqual(self.info["ledger"]["cycles"]["lost"], 590)
        self.assertEqual(report["lower_bounds"], ["cycles"])

    def test_lost_samples_cost_no_counts(self):
        for magic, sample in ((perf.CPUS_MAGIC, perf.sample(20, 7, 0x1010, [100])),
                              (perf.TASKS_MAGIC, perf.sample(20, 7, 0x1010))):
            report, _ = self.replay(
                magic, perf.begin(CYCLES),
                raw.relay(0, perf.reading(0, [0], perf.START), perf.reading(80, [720], perf.STOP)),
                perf.samples(sample, perf.loss(6, until=70)), perf.end([720]))
            self.assertEqual((report["total"], report["lower_bounds"]), ({"cycles": 720}, []))
            self.assertIn("6 records were lost", " ".join(report["warnings"]))

    def test_a_command_whose_exec_reading_was_lost_is_still_the_target(self):
        _, threads = self.replay(
            perf.CPUS_MAGIC, perf.begin(CYCLES, command=7, flags=perf.EXEC_READINGS),
            raw.mappings(0, raw.comm_exec(15, 7)),
            raw.relay(0, perf.reading(0, [0], perf.START), perf.switch(10, 99, 7, [10]),
                      perf.switch(20, 7, 3, [20]), perf.loss(9, until=30),
                      perf.switch(40, 3, 7, [40]), perf.reading(50, [90], perf.STOP)),
            perf.end([90]))
        self.assertEqual(threads, {7: [50]})

    def test_a_throttled_group_is_a_lower_bound(self):
        report, _ = self.replay(
            perf.CPUS_MAGIC, perf.begin(CYCLES),
            raw.relay(0, perf.reading(0, [0], perf.START), perf.glimpse(1, 7),
                      perf.reading(50, [90], perf.STOP)),
            perf.samples(perf.throttle(20)), perf.end([90]))
        self.assertEqual(report["lower_bounds"], ["cycles"])
        self.assertIn("throttled", " ".join(report["warnings"]))

    def test_what_no_sample_saw_is_not_given_to_a_thread_that_has_no_name(self):
        folder = tool.scratch(self)
        (folder / "raw").write_bytes(
            perf.TASKS_MAGIC + perf.begin(CYCLES, command=7) +
            raw.relay(0, perf.reading(0, [0], perf.START), perf.reading(50, [900], perf.STOP)) +
            perf.samples(perf.ceiling([900]), perf.sample(10, 7, 0x1010)) + perf.end([900]))
        tool.run("record", "--replay", "raw", cwd=folder)
        first = tool.json("report", cwd=folder)["rows"][0]
        self.assertEqual((first["function"], first["values"]), ("[unsampled]", {"cycles": 800}))

    def test_rough_periods_never_add_up_to_more_than_was_counted(self):
        _, threads = self.replay(
            perf.TASKS_MAGIC, perf.begin({"cycles": (1000, perf.FREQUENCY)}, command=7),
            raw.relay(0, perf.reading(0, [0], perf.START), perf.reading(50, [260], perf.STOP)),
            perf.samples(perf.ceiling([250]), perf.sample(10, 7, 0x1010, period=100),
                         perf.sample(20, 8, 0x1010, period=900)),
            perf.end([260]))
        self.assertEqual(threads, {7: [100], 8: [150], None: [10]})
