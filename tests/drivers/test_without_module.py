# SPDX-License-Identifier: GPL-2.0-or-later
"""The perf backends under the kernel's own x86 drivers, on the oldest kernel, and with hotplug."""

import unittest

from lib import counts, tool
from lib.guest import Guest, step

PROGRAMS = counts.programs("split", "touchers")
MODELS = [Guest(pmu=name, exact=True, programs=PROGRAMS) for name in ("intel", "amd")]
OLDEST = [Guest(arch, "5.10", load=False, programs=PROGRAMS) for arch in ("x86_64", "arm64")]
NOBODY = """echo 2 >/proc/sys/kernel/perf_event_paranoid
    nobody="setpriv --reuid=65534 --regid=65534 --clear-groups"
    """


class Drivers(unittest.TestCase):
    @step(MODELS, NOBODY + """
        unset PMCCOLLECT_PERIOD
        run() { "$@" -- split 3 140700000 40200000 20100000; }
        run pmccollect record -o root.module -e cycles:u,instructions:u
        run pmccollect record -o root -e cycles:u,instructions:u --backend perf
        # A model counts an interrupt's entry as user time, so the module must take as many.
        both="-e cycles:u,instructions:u/freq=1000/"
        run pmccollect record -o user.module $both
        run $nobody pmccollect record -o - $both --backend perf >user""")
    def test_hardware_events_at_the_default_rate_agree_with_the_module(self, out):
        for file in "root", "user":
            module = counts.read(out, "report", file=f"{file}.module")["total"]
            report = counts.read(out, "report", file=file)
            rows = counts.rows(out, "function", file=file)
            self.assertEqual(report["lower_bounds"], [])
            counts.assert_ledger_closes(self, counts.read(out, "info", file=file))
            for counter, total in zip(report["counters"], module.values(), strict=True):
                self.assertAlmostEqual(report["total"][counter], total, delta=0.001 * total)
                self.assertAlmostEqual(rows["first"]["values"][counter] / total, 0.7, delta=0.03)


class Oldest(unittest.TestCase):
    @step(OLDEST, NOBODY + """
        pmccollect record -o root -e page-faults:u -c 100 -- touchers 2000
        $nobody pmccollect record -o - -e page-faults:u -c 100 -- touchers 2000 >user""")
    def test_counts_and_stacks_are_right(self, out):
        for file in "root", "user":
            report = counts.read(out, "report", "--children", "--top", "0", file=file)
            rows = {row["function"]: row["inclusive"]["page-faults:u"] for row in report["rows"]}
            self.assertEqual(report["backend"], "perf")
            self.assertAlmostEqual(report["total"]["page-faults:u"], 8075, delta=75)
            self.assertAlmostEqual(rows["in_child"], 6000, delta=400)

    @step(OLDEST[0], """
        online=/sys/devices/system/cpu/cpu1/online
        pmccollect record -o left -- sh -c "echo 0 >$online; echo 1 >$online"
        echo 0 >$online
        pmccollect record -o came -- sh -c "echo 1 >$online"
        """)
    def test_a_cpu_that_comes_or_goes_makes_the_counts_invalid(self, out):
        self.assertEqual(out.stderr.count("a CPU came or went"), 2)
        for file in "left", "came":
            self.assertEqual(tool.json("report", "-i", out.path(file))["total"],
                             {"cpu-clock": None})
