# SPDX-License-Identifier: GPL-2.0-or-later
"""pmc-vm --tally under the newest QEMU and kernel, and against callgrind."""

import collections
import re
import sys
import unittest

from lib import ROOT, counts, tally, tool
from lib.guest import Guest, step


class X86Newest(tally.KnownLoops, unittest.TestCase):
    GUEST = tally.guest("x86_64", kernel="6.12", qemu="newest")


class ArmNewest(tally.KnownLoops, unittest.TestCase):
    GUEST = tally.guest("arm64", kernel="6.12", qemu="newest")


def callgrind(folder, *command):
    """The executions of each instruction, by binary and address."""
    tool.command("valgrind", "--tool=callgrind", "--dump-instr=yes", "--dump-line=no",
                 "--compress-strings=no", "--compress-pos=no", "--skip-plt=no",
                 "--callgrind-out-file=callgrind.out", *command, cwd=folder)
    found, binary, is_call = collections.Counter(), None, False
    for line in (folder / "callgrind.out").read_text().splitlines():
        if line.startswith("ob="):
            binary = line.rsplit("/", 1)[-1]
        elif (cost := re.fullmatch(r"(0x\w+) (\d+)", line)) and not is_call:
            found[binary, int(cost[1], 16)] += int(cost[2])
        is_call = line.startswith("calls=")
    return found


class Callgrind(unittest.TestCase):
    BZIP2 = ("bzip2", "-c", ROOT / "COPYING", ROOT / "docs/module.md")

    # The C library picks its code by the CPU's features, which differ. libbz2 does not.
    @step(Guest(tally=True), f"pmccollect record -- {' '.join(map(str, BZIP2))} >/dev/null")
    def test_each_instruction_of_libbz2_has_the_same_count(self, out):
        expected = {address: count for (binary, address), count in
                    callgrind(out.folder, *self.BZIP2).items() if binary.startswith("libbz2")}
        rows = counts.read(out, "report", "--by=pc", "--top=0")["rows"]
        found = {int(row["pc"], 16): row["values"]["executed:u"] for row in rows
                 if (row["module"] or "").startswith("libbz2")}
        print(f"{sum(expected.values()):,} executions of {len(expected):,} instructions",
              file=sys.stderr)
        self.assertGreater(len(expected), 3000)
        self.assertEqual({address: (count, found.get(address)) for address, count in
                          expected.items() if found.get(address) != count}, {})
