# SPDX-License-Identifier: GPL-2.0-or-later
"""The long form of the module's survival tests, on Debian's kernels. PMC_SEED varies the calls."""

import unittest

from lib import survival
from lib.guest import Guest
from lib.survival import PROGRAMS, TEST_PMU

HOUR = 3600
# Only the newest QEMU runs an x86 guest's CPUs at the same time.
PARALLEL = dict(programs=PROGRAMS, modules=[TEST_PMU], qemu="newest", timeout=HOUR)

X86 = Guest(**PARALLEL)
# Even without the module, 6.12 will not take an isolated CPU offline if it was online at boot.
TICKLESS_RT = Guest(kernel="6.12-rt", append="nohz_full=1 isolcpus=1 maxcpus=1", **PARALLEL)
TICKLESS_RT.add("online", "echo 1 >/sys/devices/system/cpu/cpu1/online")
NEWEST = Guest(kernel="newest", **PARALLEL)
ARM = Guest("arm64", "6.12", programs=PROGRAMS, timeout=2 * HOUR)


class Thousand(survival.storms(ARM, sessions=1000, loads=200, calls=20000), unittest.TestCase):
    pass


class Storms(survival.storms([X86, TICKLESS_RT, NEWEST], sessions=20, loads=5, calls=6000),
             unittest.TestCase):
    pass


class Upsets(survival.upsets([X86, TICKLESS_RT, NEWEST, ARM], rounds=10), unittest.TestCase):
    pass


class Nmis(survival.nmis([X86, TICKLESS_RT, NEWEST], ms=1000), unittest.TestCase):
    pass
