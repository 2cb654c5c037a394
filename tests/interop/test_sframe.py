# SPDX-License-Identifier: GPL-2.0-or-later
"""The versions of SFrame that are newer than Debian 12's binutils."""

import unittest

from lib import registries, sframe, stacks, tool

# Each release's version, and its flags: from 2.45, a function's start counts from its own entry.
RELEASES = {"2.43": b"\x02\x01", "2.45": b"\x02\x05", "2.46": b"\x03\x05"}


def tools(release):
    return (registries.conda(f"binutils_impl_linux-64={release}").parent
            / "x86_64-conda-linux-gnu/bin")


class NewerBinutils(unittest.TestCase):
    def stepped(self, release, **options):
        folder = tool.scratch(self)
        program = sframe.program(f"-B{tools(release)}", "-Wl,--sysroot=/", "-fno-use-linker-plugin",
                                 **options).build("x86_64", "program")
        self.assertEqual(program.read_bytes()[stacks.section(program, ".sframe").start + 2:][:2],
                         RELEASES[release])
        tool.command(stacks.STEPPER.build("x86_64", "stepper"), "marked", program, cwd=folder)
        return folder

    def test_rows_are_as_readelf_shows_them_and_stacks_as_eh_frame_gives_them(self):
        for release in RELEASES:
            with self.subTest(release):
                folder = self.stepped(release)
                sframe.check_rows(self, folder / "program", tools(release) / "readelf")
                sframe.check_stepped(self, folder)

    def test_version_3_describes_a_realigned_frame(self):
        sframe.check_stepped(self, self.stepped("2.46", alignment=128))
