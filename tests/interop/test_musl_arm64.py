# SPDX-License-Identifier: GPL-2.0-or-later
"""Whole programs on arm64's musl, which take too long to step under emulation for `make test`."""

import unittest

from lib import musl, stacks
from lib.guest import Guest, step

ARM = Guest("arm64", cpus=1, programs={"stepper": stacks.STEPPER, musl.LOADER: musl.Loader(),
                                       **musl.TOURS})


class Tours(unittest.TestCase):
    @step(ARM, "stepper whole ../bin/dynamic")
    def test_a_dynamic_program_has_its_true_callers_from_exec_to_exit(self, out):
        stacks.check_whole(self, out.folder, 10000)

    @step(ARM, "stepper whole ../bin/stripped")
    def test_so_does_a_stripped_static_one(self, out):
        stacks.check_whole(self, out.folder, 10000)
