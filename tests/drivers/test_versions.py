# SPDX-License-Identifier: GPL-2.0-or-later
"""The module on old and vendors' kernels, and under the collector of an earlier release."""

import unittest

from lib import BUILD, ROOT, survival, tool
from lib.guest import PMC_VM, Guest
from lib.survival import PROGRAMS, module_step

RELEASE = "64c254d61131e59ca755516fc9f4e41a75ca7743"
RELEASED = BUILD / "released"
OLDEST = [Guest(arch, "5.10", programs=PROGRAMS) for arch in ("x86_64", "arm64")]
INTEL = Guest(pmu="intel", exact=True, programs={"released": RELEASED / "build/pmccollect"})

# As RHEL 9 has it, in a kernel that calls itself 5.14.
BACKPORT = """
#pragma once
#include_next <linux/mm.h>
static inline void vm_flags_set(struct vm_area_struct *v, vm_flags_t f) { v->vm_flags |= f; }
static inline void vm_flags_clear(struct vm_area_struct *v, vm_flags_t f) { v->vm_flags &= ~f; }
"""
OLD_VERSION = """
#include_next <linux/version.h>
#undef LINUX_VERSION_CODE
#define LINUX_VERSION_CODE KERNEL_VERSION(5, 4, 0)
"""


class Oldest(survival.storms(OLDEST, sessions=3, loads=2, calls=800), unittest.TestCase):
    @module_step(OLDEST, "pmccollect record -- kmload hole 500")
    def test_a_recording_has_whole_stacks_with_names(self, outcome):
        report = tool.json("report", "-i", outcome.path("pmc.data"), "--children", "--top", "0")
        self.assertLessEqual({"main", "spin_below_hole", "spin"},
                             {row["function"] for row in report["rows"]})


class OldestUpsets(survival.upsets(OLDEST, rounds=2), unittest.TestCase):
    pass


class Builds(unittest.TestCase):
    def build(self, header, text, status):
        """Against 5.10, with this text in place of one of its headers."""
        folder = tool.scratch(self)
        kdir = tool.command(PMC_VM, "--kernel=5.10", "--print=kdir").stdout.strip()
        (folder / "linux").mkdir()
        (folder / header).write_text(text)
        result = tool.command("make", "-C", ROOT, "module", f"O={folder}", f"KDIR={kdir}",
                              f"CC=x86_64-linux-gnu-gcc -I{folder}", status=status)
        return result, folder / "pmcsample.ko"

    def test_a_backported_interface_is_used(self):
        _, module = self.build("linux/mm.h", BACKPORT, 0)
        self.assertTrue(module.exists())

    def test_a_kernel_that_is_too_old_gets_one_error(self):
        result, _ = self.build("linux/version.h", OLD_VERSION, 2)
        (error,) = (line for line in result.stderr.splitlines() if "error:" in line)
        self.assertIn("too old", error)


class ReleasedCollector(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        archive = RELEASED / "source.tar"
        RELEASED.mkdir(parents=True, exist_ok=True)
        if tool.command("git", "archive", "-o", archive, RELEASE, cwd=ROOT, status=None).status:
            raise unittest.SkipTest("this checkout lacks the history of the first release")
        tool.command("tar", "-xf", archive, cwd=RELEASED)
        tool.command("make", "-j2", "tool", "CFLAGS=-O0", cwd=RELEASED)

    @module_step(INTEL, "released selftest --format json || test $? = 125")
    def test_its_selftest_holds(self, outcome):
        # The first row counts instructions, and a model's are not the program's.
        self.assertEqual([row["result"] for row in outcome.json()["rows"][1:]], ["held"] * 6)
