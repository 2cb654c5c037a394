# SPDX-License-Identifier: GPL-2.0-or-later
"""What recording costs, against what perf 6.1 takes for the same readings and stacks.

The figures are instructions in an emulated guest, and repeat within about 5 million a run.
"make bench" measures perf's again.
"""

import unittest

from lib import costs, tool

PERF_DWARF_SAMPLE = 20_000
PERF_SWITCH = 2_500
GUEST = costs.counting_guest()
SAMPLES = costs.Trial(GUEST, "samples", "load spin $length", costs.SPIN_LENGTHS,
                      {"ours": costs.ours(costs.SAMPLE_PERIOD)})
SWITCHES = costs.Trial(GUEST, "switches", "load switches $length", costs.SWITCH_LENGTHS,
                       {"ours": costs.ours(costs.NEVER)})


class Cost(unittest.TestCase):
    def test_a_sample_with_its_whole_stack_is_cheap(self):
        cost = SAMPLES.cost("ours", "samples")
        print(f"{cost.each:.0f} instructions a sample")
        self.assertLess(cost.each, 0.4 * PERF_DWARF_SAMPLE)
        folded = tool.run("export", "--format", "folded", "-i", cost.recording).stdout
        stack, samples = max((line.rsplit(" ", 1) for line in folded.splitlines()),
                             key=lambda row: int(row[1]))
        self.assertRegex(stack, r"^_start;.*main(;descend){25}$")
        self.assertGreater(int(samples), 1000)

    def test_a_switch_with_its_reading_and_its_wake_up_is_cheap(self):
        cost = SWITCHES.cost("ours", "switches")
        print(f"{cost.each:.0f} instructions and {cost.bytes_each:.2f} bytes a switch")
        self.assertLess(cost.each, 0.4 * PERF_SWITCH)
        self.assertGreaterEqual(costs.count_events(cost.recording, "switches"),
                                costs.SWITCH_LENGTHS[1])
        self.assertNotIn("no wake-ups", tool.run("sched", "-i", cost.recording).stderr)
