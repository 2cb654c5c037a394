# SPDX-License-Identifier: GPL-2.0-or-later
"""Exact counts by function, on Debian's kernels under the installed QEMU."""

import unittest

from lib import tally


class X86(tally.KnownLoops, unittest.TestCase):
    GUEST = tally.guest("x86_64")


class Arm(tally.KnownLoops, unittest.TestCase):
    GUEST = tally.guest("arm64")
