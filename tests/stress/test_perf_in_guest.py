# SPDX-License-Identifier: GPL-2.0-or-later
"""What Debian's perf records on arm64, with a PMU and tracepoints, reads as perf reads it."""

import re
import unittest

from lib import perf_script, tool
from lib.guest import Guest, step
from lib.workloads import Workload

GUEST = Guest("arm64", exact=True, load=False, programs={
    "two_callers": Workload("two_callers.c", "-static"),
    "load": Workload("bench/load.c")})
RECORD = "perf record -q -N --no-bpf-event"


class Recorded(unittest.TestCase):
    @step(GUEST, f"""
        {RECORD} -e '{{cycles,instructions}}:S' -c 100000 --call-graph dwarf -- two_callers 5
        {perf_script.SCRIPT}""")
    def test_a_group_with_dwarf_stacks_matches(self, out):
        # perf stops after two frames of this static program, so the callers come from its source.
        perf_script.assert_same(self, out.path("perf.data"), out.stdout, {"leaf"})
        folded = tool.run("export", "--format", "folded", "-i", out.path("perf.data")).stdout
        self.assertIn(f";main{';recurse' * 6};leaf ", folded)
        self.assertIn(";main;direct;leaf ", folded)

    @step(GUEST, f"""
        {RECORD} -a -o records -e dummy --switch-events -- load switches 200
        {RECORD} -a -o tracepoints -e sched:sched_switch,sched:sched_waking -- load switches 200
        perf script -i records --show-switch-events -F comm,tid > records.txt
        perf script -i tracepoints -F event,trace > tracepoints.txt""")
    def test_switch_records_and_tracepoints_feed_sched(self, out):
        for name, arrival in (("records", r"(\d+) +PERF_RECORD_SWITCH_CPU_WIDE IN"),
                              ("tracepoints", r"next_pid=(\d+)")):
            with self.subTest(name):
                arrivals = re.findall(arrival, out.text(f"{name}.txt"))
                rows = tool.json("sched", "-i", out.path(name), "--by", "thread")["rows"]
                runs = {row["tid"]: row["runs"] for row in rows if row["comm"] == "load"}
                self.assertEqual(len(runs), 2)
                self.assertEqual(runs, {tid: arrivals.count(str(tid)) for tid in runs})
