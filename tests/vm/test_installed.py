# SPDX-License-Identifier: GPL-2.0-or-later
"""An installed pmc-vm, which has no checkout to build in."""

import unittest

from lib import ROOT, tool


class Installed(unittest.TestCase):
    def test_pmc_vm_prints_a_profile_from_its_own_files(self):
        prefix, work = tool.scratch(self), tool.scratch(self)
        tool.command("make", "-s", "-C", ROOT, "install", f"PREFIX={prefix}")
        installed = sorted(prefix.rglob("*"))
        self.assertEqual([path for path in installed if prefix not in path.resolve().parents], [])
        result = tool.command(prefix / "bin/pmc-vm", "--", "pmccollect", "--",
                              "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=4",
                              cwd=work, timeout=None)
        self.assertIn("chacha", result.stdout)
        self.assertEqual(sorted(prefix.rglob("*")), installed)
