# SPDX-License-Identifier: GPL-2.0-or-later
"""A table of one function for each version and ABI, merged and not."""

import struct

PLAIN_ROWS = bytes([0, 0x03, 8, 7, 0x06, 32, 0xf8, 0xf0, 21, 0x01])
FLEXIBLE_ROWS = bytes([0, 0x04, 0x39, 8, 7, 0x0a, 0x33, 0xf8, 0, 0x33, 0, 21, 0x04, 0x51, 0])


def table(version, abi, flags, form=0):
    if version < 3:
        function = struct.pack("<iIIIB", -0x1000, 64, 0, 3, 0) + b"\x10\0\0" * (version - 1)
        rows = PLAIN_ROWS
    else:
        function = struct.pack("<qII", -0x1000, 64, 0)
        rows = struct.pack("<HBBB", 3, 0, form, 16) + (FLEXIBLE_ROWS if form else PLAIN_ROWS)
    return struct.pack("<HBBBbbB5I", 0xdee2, version, flags, abi, 0, -8 * (abi == 3), 0, 1, 3,
                       len(rows), 0, len(function)) + function + rows


def write_seeds(folder):
    for version in 1, 2, 3:
        for abi in 2, 3:
            (folder / f"{version}-{abi}").write_bytes(table(version, abi, 1))
            (folder / f"{version}-{abi}-unmerged").write_bytes(table(version, abi, 0) * 2)
    (folder / "flexible").write_bytes(table(3, 3, 5, form=1))
