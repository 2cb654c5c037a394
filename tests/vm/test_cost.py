# SPDX-License-Identifier: GPL-2.0-or-later
"""What recording costs, by the targets of docs/performance.md.

The figures are instructions in an emulated guest. "make bench" measures perf's too.
"""

import unittest

from lib import costs, tool

GUEST = costs.counting_guest()
# A chance sample in the loader adds about 5 million instructions to either run. Over the bench's
# 20,000 samples that is as much as the limit leaves free, so take three times as many.
SAMPLES = costs.Trial(GUEST, "samples", "load spin $length", (500, 60_500),
                      {"ours": costs.ours(costs.SAMPLE_PERIOD)})
SWITCHES = costs.Trial(GUEST, "switches", "load switches $length", costs.SWITCH_LENGTHS,
                       {"ours": costs.ours(costs.NEVER),
                        "stat": f"pmccollect stat -e {costs.TWO_COUNTERS} --"})
MARKS = costs.Trial(GUEST, "marks", "load marks $length", costs.SWITCH_LENGTHS,
                    {"ours": costs.ours(costs.NEVER)})


class Cost(unittest.TestCase):
    def test_a_sample_with_its_whole_stack_is_cheap(self):
        cost = SAMPLES.cost("ours", "samples")
        print(f"{cost.each:.0f} instructions a sample")
        self.assertLess(cost.each, 5_600)
        folded = tool.run("export", "--format", "folded", "-i", cost.recording).stdout
        stack, samples = max((line.rsplit(" ", 1) for line in folded.splitlines()),
                             key=lambda row: int(row[1]))
        self.assertRegex(stack, r"^_start;.*main(;descend){25}$")
        self.assertGreater(int(samples), 1000)

    def test_a_switch_with_its_reading_and_its_wake_up_is_cheap(self):
        cost = SWITCHES.cost("ours", "switches")
        print(f"{cost.each:.0f} instructions and {cost.bytes_each:.2f} bytes a switch")
        self.assertLess(cost.each, 800)
        self.assertGreaterEqual(costs.count_events(cost.recording, "switches"),
                                costs.SWITCH_LENGTHS[1])
        self.assertNotIn("no wake-ups", tool.run("sched", "-i", cost.recording).stderr)

    def test_a_switch_is_cheaper_still_when_only_totals_are_wanted(self):
        cost = SWITCHES.cost("stat")
        print(f"{cost.each:.0f} instructions a switch under stat")
        self.assertLess(cost.each, 300)

    def test_a_mark_is_cheap(self):
        cost = MARKS.cost("ours")
        print(f"{cost.each:.0f} instructions a mark")
        self.assertLess(cost.each, 1_200)
        rows = tool.json("report", "--by", "region", "-i", cost.recording)["rows"]
        self.assertEqual([row["entries"] for row in rows if row["region"] == "request"],
                         [costs.SWITCH_LENGTHS[1] // 2])
