# SPDX-License-Identifier: GPL-2.0-or-later
"""The gate on instruction counts from a guest, and the exports of such a recording."""

import re
import unittest

from lib import consumers, tool
from lib.browser import Browser
from lib.guest import Guest
from lib.workloads import Workload

GUEST = Guest("arm64", exact=True,
              programs={"layers": Workload("layers.c", "-static"),
                        "slower": Workload("layers.c", "-static", "-DEXTRA=10"),
                        "slowest": Workload("layers.c", "-static", "-DEXTRA=60")})
GUEST.add("record", """
    measure() { pmccollect record -e cycles,instructions:u -c 20011 -o $1.data -- $2 20; }
    measure base layers
    measure again layers
    measure new slower
    measure worst slowest
""")


def recording(name):
    return GUEST.outcome("record").path(f"{name}.data")


class ExactGate(unittest.TestCase):
    def test_a_rerun_passes_a_gate_of_two_hundredths_of_a_percent(self):
        for pair in (("base", "again"), ("again", "base")):
            result = tool.json("diff", *map(recording, pair), "--fail-above=instructions:u=0.02")
            self.assertEqual([gate["failed"] for gate in result["gates"]], [False])
            self.assertFalse([row for row in result["rows"] if row["significant"]])

    def test_one_percent_more_fails_half_a_percent_and_its_function_comes_first(self):
        result = tool.json("diff", recording("base"), recording("new"),
                           "--fail-above=instructions:u=0.5", status=1)
        totals = {total["counter"]: total for total in result["totals"]}
        self.assertAlmostEqual(totals["instructions:u"]["change_percent"], 1, delta=0.01)
        self.assertEqual(result["rows"][0]["function"], "light")
        self.assertEqual(result["gates"][0]["functions"],
                         ["light"] if result["rows"][0]["significant"] else [])

    def test_a_rise_that_the_samples_resolve_is_blamed_on_its_function_alone(self):
        result = tool.json("diff", recording("base"), recording("worst"),
                           "--fail-above=instructions:u=0.5", status=1)
        self.assertEqual(result["gates"][0]["functions"], ["light"])


class Exports(unittest.TestCase):
    def test_gprof_ranks_a_recorded_program_as_the_report_does(self):
        folder = tool.scratch(self)
        said = tool.run("export", "-i", recording("base"), "--format=gmon", "-o", folder).stderr
        path, program = re.search(r"(\S+\.out) has .* in (.*/layers)\n", said).groups()
        rows = tool.json("report", "-i", recording("base"))["rows"]
        self.assertEqual(consumers.gprof_flat(program, path, "aarch64-linux-gnu-gprof")[:3],
                         [(row["function"], row["samples"]) for row in rows[:3]])

    def test_the_html_report_opens_a_functions_hot_lines(self):
        path, page = tool.scratch(self) / "report.html", Browser()
        self.addCleanup(page.close)
        tool.run("export", "-i", recording("base"), "-o", path)
        line = tool.json("report", "-i", recording("base"), "--by=line")["rows"][0]
        page.open(path)
        self.assertEqual(page.texts("#lines"), [])
        page.click("#functions button.name")
        self.assertEqual(page.rows("#lines")[0][0], f"layers.c:{line['line']}")
        self.assertEqual(page.problems, [])
