# SPDX-License-Identifier: GPL-2.0-or-later
"""Turns, strobes and recorded formulas in the readers, on counts that can be checked by hand."""

import unittest

from lib import counts, tool
from lib.format_v1 import Recording

TOPDOWN = {"width": "4", "metric retiring_percent": '100 * "done" / (width * "cycles")',
           "metric frontend_bound_percent": "5", "metric bad_speculation_percent": "0",
           "metric backend_bound_percent": '95 - 100 * "done" / (width * "cycles")'}


def rotated(seen, first="ticks"):
    """Each event takes a millisecond, and so does each turn of "a", "b" and no set."""
    made = Recording(first, "a", "b").in_sets(0, 1, 2).switch(7, "worker")
    for count in seen:
        made.turn(1).work(1000, count, 0).turn(2).work(1000, 0, 50).turn(0).work(1000)
    return made.switch(0)


class Readers(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)

    def read(self, made, subcommand, *arguments):
        return tool.json(subcommand, "-i", made.save(self.folder / "pmc.data"), *arguments)

    def test_a_rotated_count_is_scaled_by_time_and_has_an_interval(self):
        made = rotated([100, 120, 80, 100, 90, 110])
        report = self.read(made, "report", "--by", "thread")
        # Of the thread's 19 ms, each counter saw 6.
        self.assertEqual(report["total"], {"ticks": 18000, "a": 1900, "b": 950})
        self.assertEqual(list(report["estimated"]), ["a", "b"])
        self.assertAlmostEqual(report["estimated"]["a"]["running_share"], 6 / 19)
        # Student's 2.5706, times the standard error of 5.7735, for a sample of 6 from 19.
        margin = 19 * 2.5706 * 5.7735 * (13 / 19)**0.5
        for found, bound in zip(report["estimated"]["a"]["interval"], (-margin, margin)):
            self.assertAlmostEqual(found, 1900 + bound, delta=1)
        self.assertIn("scaled", " ".join(report["warnings"]))
        info = self.read(made, "info")
        self.assertEqual(info["ledger"]["a"]["total"], 600)
        counts.assert_ledger_closes(self, info)

    def test_with_cycles_first_the_gaps_are_measured_in_cycles(self):
        report = self.read(rotated([100] * 6, "cycles"), "report", "--by", "thread")
        self.assertEqual(report["total"], {"cycles": 18000, "a": 1800, "b": 900})

    def test_a_counter_that_had_no_turn_in_the_selection_is_not_zero(self):
        made = rotated([100] * 6).switch(8, "brief").work(70).switch(0)
        report = self.read(made, "report", "--by", "thread", "--comm", "brief")
        self.assertEqual(report["total"], {"ticks": 70, "a": None, "b": None})
        self.assertIn("missed its turn", " ".join(report["warnings"]))

    def test_a_count_of_zero_and_a_single_turn_claim_no_certainty(self):
        report = self.read(rotated([0] * 6), "report", "--by", "thread")
        self.assertAlmostEqual(report["estimated"]["a"]["interval"][1], 3 * 13 / 6)
        report = self.read(rotated([5]), "report", "--by", "thread", "--metric", "m=ticks/a")
        self.assertIsNone(report["estimated_metrics"]["m"]["interval"])

    def test_with_few_stalls_a_small_kind_of_retiring_is_no_bottleneck(self):
        parts = {"retiring": 1, "frontend_bound": 1, "backend_bound": 2, "heavy_operations": 1}
        made = Recording("cycles", formulas={f"metric {name}_percent": str(percent)
                                             for name, percent in parts.items()})
        report = self.read(made.switch(7, "worker").sample("f", 1000), "report")
        self.assertEqual(report["rows"][0]["bottleneck"], "retiring_percent")

    def test_one_run_of_a_rotated_counter_decides_no_gate(self):
        base, new = (rotated([count] * 6).save(self.folder / str(count)) for count in (100, 200))
        self.assertIn("is scaled",
                      tool.run("diff", "--fail-above", "a=1", base, new, status=2).stderr)

    def test_a_strobed_functions_ratio_is_its_windows_less_the_blank_ones(self):
        made = Recording("cycles", "misses").in_sets(0, 0, strobes=True).switch(7, "worker")
        for turn in range(40):
            for function, misses in ("rare", 4), ("often", 40):
                is_blank = turn % 8 == 0
                made.strobe(function, is_blank, 99_000 + 4000 * is_blank, 1000)
                made.sample(function, 1000 + 4000 * (not is_blank), 30 + misses * (not is_blank))
        rows = {row["function"]: row for row in self.read(made, "report")["rows"]}
        self.assertAlmostEqual(rows["often"]["values"]["misses"] / rows["rare"]["values"]["misses"],
                               10, delta=0.01)
        self.assertEqual(rows["rare"]["windows"], 35)

    def test_a_recordings_formulas_give_each_function_its_bottleneck(self):
        made = Recording("cycles", "done", formulas=TOPDOWN).switch(7, "worker")
        for function, done in [("busy", 3600)] * 40 + [("stalled", 400)] * 40:
            made.sample(function, 1000, done)
        rows = {row["function"]: row for row in self.read(made, "report")["rows"]}
        self.assertEqual(rows["busy"]["bottleneck"], "retiring_percent")
        self.assertEqual(rows["stalled"]["bottleneck"], "backend_bound_percent")
        self.assertAlmostEqual(rows["stalled"]["metrics"]["backend_bound_percent"], 85)

    def test_a_formula_that_never_ends_is_refused(self):
        made = Recording("cycles", formulas={"metric m": "a", "a": "a + a"}).switch(7, "worker")
        self.assertIn("limit of 64",
                      tool.run("report", "-i", made.save(self.folder / "bad"), status=2).stderr)
