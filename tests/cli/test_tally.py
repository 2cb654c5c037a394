# SPDX-License-Identifier: GPL-2.0-or-later
"""How the readers show an emulator's tally, on recordings whose counts the test chooses."""

import unittest

from lib import consumers, tool
from lib.recordings import Recording


class Tally(unittest.TestCase):
    def setUp(self):
        made = Recording(tally=True).begin()
        made.samples("main a copy", 3).samples("main b copy", 1)
        made.tally("copy copy", 500).tally("rare", 7).tally([("tick", "[kernel]")], 20)
        self.made, self.path = made.end(), tool.scratch(self) / "pmc.data"

    def run_tool(self, *arguments, **options):
        return tool.run(*arguments, "-i", self.made.save(self.path), **options)

    def test_callers_are_shared_as_the_samples_were_and_unknown_without_one(self):
        folded = self.run_tool("export", "--format=folded", "--event=executed:u").stdout
        self.assertEqual(consumers.folded_counts(folded),
                         {"main;a;copy": 750, "main;b;copy": 250, "[unsampled];rare": 7})

    def test_info_and_dump_have_its_totals(self):
        ledger = self.run_tool("info", "--format=json").json()["ledger"]
        self.assertEqual([ledger[f"executed:{mode}"]["total"] for mode in "uk"], [1007, 20])
        self.assertRegex(self.run_tool("dump").stdout, "tally .* executed:u=1000 executed:k=0")

    def test_a_span_of_time_has_no_tally(self):
        result = self.run_tool("report", "--time=0,1", "--format=json")
        self.assertIsNone(result.json()["total"]["executed:u"])
        self.assertRegex(str(result.json()["warnings"]), "executed:u has no times")
        self.assertIn("--time", self.run_tool("export", "--time=0,1", "--event=executed:u",
                                              status=2).stderr)

    def test_a_tally_that_did_not_end_is_a_lower_bound_and_gives_no_verdict(self):
        self.made.begin().samples("main", 1).end()
        self.assertEqual(self.run_tool("report", "--format=json").json()["lower_bounds"],
                         ["executed:u", "executed:k"])
        self.assertIn("lacks part of the emulator's tally",
                      tool.run("diff", "--fail-above=executed:u=1", self.path, self.path,
                               status=2).stderr)

    def test_callers_that_differ_by_a_sample_are_no_change(self):
        other = Recording(tally=True).begin().samples("main a copy", 2).samples("main b copy", 2)
        other.tally("copy copy", 500).tally("rare", 7).end().save(self.path.with_name("other"))
        rows = tool.json("diff", "--children", self.made.save(self.path),
                         self.path.with_name("other"))["rows"]
        found = {row["function"]: row for row in rows if row["counter"] == "executed:u"}
        self.assertEqual([found["b"][key] for key in ("base", "new", "significant")],
                         [250, 500, False])
        self.assertIn("estimated from samples", self.run_tool("report", "--children").stderr)

    def test_states_keep_the_time_on_the_cpu(self):
        self.made = Recording(tally=True, off_cpu=True).begin().samples("main", 3, ns=10)
        self.made.tally("main", 5).end()
        folded = self.run_tool("export", "--states", "--event=executed:u").stdout
        self.assertEqual(consumers.folded_counts(folded), {"[on-cpu];main": 30})
