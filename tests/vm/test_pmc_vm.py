# SPDX-License-Identifier: GPL-2.0-or-later
"""pmc-vm's own promises."""

import unittest

from lib.guest import Guest, step

X86 = Guest(load=False)
ARM = Guest("arm64", exact=True, load=False)


class Environment(unittest.TestCase):
    @step([X86, ARM], "uname -m; id -u; echo err >&2; echo x >file; exit 3", status=3)
    def test_a_step_runs_as_root(self, outcome):
        self.assertEqual(outcome.stdout.split()[1], "0")
        self.assertEqual(outcome.stderr, "err\n")
        self.assertEqual(outcome.text("file"), "x\n")
