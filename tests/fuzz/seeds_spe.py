# SPDX-License-Identifier: GPL-2.0-or-later
"""Bare Arm SPE records with each kind of packet."""

from lib.perf_data import spe_record


def write_seeds(folder):
    load = spe_record(0x400100, 40, 3, 2, events=0x3fc, timestamp=5, context=7, address=0x1000)
    kernel = spe_record(0xffff800000001000, exception_level=1)
    (folder / "records").write_bytes(load + bytes(5) + kernel)
    (folder / "extended").write_bytes(b"\x20\x98\x01\x00\x21\x00\x53\x01\x00\x4a\x01" + load)
