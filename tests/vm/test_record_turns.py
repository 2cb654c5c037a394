# SPDX-License-Identifier: GPL-2.0-or-later
"""Turns and strobes on QEMU's own Arm PMU. drivers/test_rotation.py measures their accuracy."""

import unittest

from lib import counts
from lib.guest import Guest, step

GUEST = Guest("arm64", exact=True, programs=counts.programs("split"))
NAMES = [f"i{number}" for number in range(20)]
EVENTS = ",".join(f"instructions/name={name}/u" for name in NAMES)


class Turns(unittest.TestCase):
    @step(GUEST, f"""
        pmccollect record -e cycles,{EVENTS} -- true 2>refused && exit 1
        pmccollect record --rotate --strobe -c 1000000 -e cycles,{EVENTS} \\
            -- split 3 70000000 20000000 10000000""")
    def test_twenty_counters_take_turns_only_if_asked(self, out):
        self.assertIn("--rotate", out.text("refused"))
        report = counts.read(out, "report")
        self.assertEqual(list(report["estimated"]), NAMES)
        for name in NAMES:
            self.assertAlmostEqual(report["total"][name] / 300e6, 1, delta=0.02)
            self.assertLess(report["estimated"][name]["running_share"], 0.4)
        self.assertGreater(report["rows"][0]["windows"], 100)
        for name in NAMES:
            self.assertAlmostEqual(report["rows"][0]["values"][name] /
                                   report["rows"][0]["values"]["cycles"], 1, delta=0.02)
        counts.assert_ledger_closes(self, counts.read(out, "info"))
