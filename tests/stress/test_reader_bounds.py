# SPDX-License-Identifier: GPL-2.0-or-later
"""No crafted recording under 10 MB takes a reader past 5 CPU-seconds or 1 GB of address space."""

import unittest

from lib import tool
from lib.crafted import SHAPES, Crafted

LIMITS = ("prlimit", "--cpu=5", "--as=1000000000")
READERS = ("report --by thread,cpu,domain,region --top 0 --format json",
           "report --children --by thread,function", "report --callers f2", "info --format json",
           "modules", "sched", "annotate f2", "export --format svg --threads label",
           "export --format html", "export --format gmon -o gmon")


class Bounds(unittest.TestCase):
    def check(self, shape):
        folder = tool.scratch(self)
        made = Crafted()
        (folder / "plain.data").write_bytes(made.fill(made.sample(), times=1).to_bytes())
        (folder / "pmc.data").write_bytes(SHAPES[shape]())
        for reader in *READERS, "diff plain.data pmc.data":
            with self.subTest(reader=reader):
                result = tool.command(*LIMITS, tool.PATH, *reader.split(), cwd=folder, status=None)
                self.assertIn(result.status, (0, 2))
                self.assertNotRegex(result.stderr, "out of memory|malformed")


for name in SHAPES:
    setattr(Bounds, f"test_readers_are_bounded_on_{name}", lambda self, name=name: self.check(name))
