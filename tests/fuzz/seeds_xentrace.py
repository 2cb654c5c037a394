# SPDX-License-Identifier: GPL-2.0-or-later
"""Small Xen traces: switches, a loss, a pause, and records of no known type."""

from lib import xen


def write_seeds(folder):
    odd = xen.window(3, xen.record(0x1F002, None, 0, 0), xen.lost(5, 9, (2, 1)),
                     xen.change(6, (2, 2), xen.RUNNABLE, xen.OFFLINE), xen.record(0x7777, 8, 1))
    (folder / "switches").write_bytes(xen.two_cpus())
    (folder / "odd").write_bytes(odd + xen.window(1) + xen.two_cpus()[:-5])
