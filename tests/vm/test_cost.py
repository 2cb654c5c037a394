# SPDX-License-Identifier: GPL-2.0-or-later
"""What recording costs, against what perf 6.1 takes for the same readings and stacks.

The target is 0.4 times perf's cost. It is not met yet, so its two tests skip unless
PMC_TEST_TARGETS is set, and two others stop a slide from the figures in docs/performance.md.

The figures are instructions in an emulated guest, and repeat within about 2 million a run.
"make bench" measures perf's again.
"""

import os
import unittest

from lib import costs, tool

PERF_DWARF_SAMPLE = 20_000
PERF_SWITCH = 2_500
SAMPLE = 9_500
SWITCH_AND_WAKE_UP = 1_400
WITH_TARGETS = os.environ.get("PMC_TEST_TARGETS")
GUEST = costs.counting_guest()
SAMPLES = costs.Trial(GUEST, "samples", "load spin $length", costs.SPIN_LENGTHS,
                      {"ours": costs.ours(costs.SAMPLE_PERIOD)})
SWITCHES = costs.Trial(GUEST, "switches", "load switches $length", costs.SWITCH_LENGTHS,
                       {"ours": costs.ours(costs.NEVER),
                        "alone": costs.ours(costs.NEVER, options="-a --no-wakeups")})


class Cost(unittest.TestCase):
    @unittest.skipUnless(WITH_TARGETS, "target not held: 7,911 to 8,254 instructions, of 8,000")
    def test_a_sample_with_its_whole_stack_is_cheap(self):
        self.assertLess(SAMPLES.cost("ours", "samples").each, 0.4 * PERF_DWARF_SAMPLE)

    def test_a_sample_costs_less_than_perfs_and_does_not_get_dearer(self):
        cost = SAMPLES.cost("ours", "samples")
        print(f"{cost.each:.0f} instructions a sample")
        self.assertLess(cost.each, SAMPLE)
        folded = tool.run("export", "--format", "folded", "-i", cost.recording).stdout
        stack, samples = max((line.rsplit(" ", 1) for line in folded.splitlines()),
                             key=lambda row: int(row[1]))
        self.assertRegex(stack, r"^_start;.*main(;descend){25}$")
        self.assertGreater(int(samples), 1000)

    def check_switch(self, label, limit):
        cost = SWITCHES.cost(label, "switches")
        print(f"{label}: {cost.each:.0f} instructions and {cost.bytes_each:.2f} bytes a switch")
        self.assertLess(cost.each, limit)
        self.assertGreaterEqual(costs.count_events(cost.recording, "switches"),
                                costs.SWITCH_LENGTHS[1])
        return tool.run("sched", "-i", cost.recording).stderr

    @unittest.skipUnless(WITH_TARGETS, "target not held: 954 to 1,038 instructions, of 1,000")
    def test_a_switch_with_its_reading_is_cheap(self):
        self.assertIn("no wake-ups", self.check_switch("alone", 0.4 * PERF_SWITCH))

    def test_a_switch_with_its_wake_up_does_not_get_dearer(self):
        self.assertNotIn("no wake-ups", self.check_switch("ours", SWITCH_AND_WAKE_UP))
