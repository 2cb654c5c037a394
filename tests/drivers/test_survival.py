# SPDX-License-Identifier: GPL-2.0-or-later
"""Storms, hotplug and full PMUs, under the kernel's own drivers and with overflows as NMIs."""

import errno
import unittest

from lib import survival
from lib.guest import Guest
from lib.kernels import pseudo_nmi_kernel
from lib.survival import PROGRAMS, audits, module_step

INTEL, ZEN4, ZEN3 = (Guest(pmu=name, programs=PROGRAMS) for name in ("intel", "amd", "zen3"))
ARM = Guest("arm64", pseudo_nmi_kernel, programs=PROGRAMS)
ALL = [INTEL, ZEN4, ZEN3, ARM]

# Without --exact, QEMU's arm64 counts only cycles.
SAMPLE = '"-e $CYCLES:2000000 -e $CYCLES:3000000:2 -e $CYCLES"'
CAUSE_NO_FIT = 8


class Storms(survival.storms(ALL, sessions=10, loads=3, calls=2000, SAMPLE=SAMPLE),
             unittest.TestCase):
    pass


class Upsets(survival.upsets(ALL, rounds=4, SAMPLE=SAMPLE), unittest.TestCase):
    pass


class Room(unittest.TestCase):
    @module_step([ZEN4, ZEN3], """
        six=$(yes -- "-e $INSTRUCTIONS" | head -6)
        echo 0 >$WATCHDOG
        kmtest watch $six true
        echo 1 >$WATCHDOG
        kmtest watch $six true || test $? = 3
        """, WATCHDOG="/proc/sys/kernel/nmi_watchdog")
    def test_the_nmi_watchdog_takes_the_last_of_six_counters(self, outcome):
        alone, beside = audits(outcome)
        self.assertEqual(alone["invalid"], 0)
        self.assertEqual((beside["errno"], beside["cause"], beside["counter"]),
                         (errno.ENOSPC, CAUSE_NO_FIT, 5))

    @module_step([ZEN4, ZEN3], """
        echo 0 >$WATCHDOG
        kmtest watch $(yes -- "-e $INSTRUCTIONS" | head -6) sh -ec "
            echo 0 >$CPU1; echo 1 >$WATCHDOG; echo 1 >$CPU1; sleep 0.5"
        """, WATCHDOG="/proc/sys/kernel/nmi_watchdog")
    def test_a_counter_whose_room_went_while_its_cpu_was_away_is_marked_invalid(self, outcome):
        self.assertEqual(outcome.json()["invalid"], 0b100000)

    @module_step(INTEL, """
        kmtest watch $(yes -- "-e 4:0x01d1" | head -4) -e $CYCLES -e $INSTRUCTIONS true
        kmtest watch $(yes -- "-e 4:0x01d1" | head -5) true || test $? = 3
        """)
    def test_an_event_that_only_four_counters_can_count_does_not_fit_a_fifth_time(self, outcome):
        four, five = audits(outcome)
        self.assertEqual(four["invalid"], 0)
        self.assertEqual((five["cause"], five["counter"]), (CAUSE_NO_FIT, 4))

    @module_step(ARM, """
        kmtest watch $(yes -- "-e $CYCLES" | head -8) true || test $? = 3
        """)
    def test_the_eighth_of_seven_counters_does_not_fit(self, outcome):
        refusal = outcome.json()
        self.assertEqual((refusal["cause"], refusal["counter"]), (CAUSE_NO_FIT, 7))
