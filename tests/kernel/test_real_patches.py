# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernel gate on a small arm64 kernel from Debian's source, before and after a patch."""

import re
import unittest
from pathlib import Path

from lib import kernels, tool, workloads

ROUNDS = 100
# A system call's file, its definition, and how often the workload makes it.
PREAD = "fs/read_write.c", "SYSCALL_DEFINE4(pread64,", 64 * ROUNDS
UNLINK = "fs/namei.c", "SYSCALL_DEFINE3(unlinkat,", ROUNDS
WASTE = """\
static noinline void wasteful_check(void)
{
\tunsigned long loops = %d;

\tasm volatile("1: subs %%0, %%0, #1; b.ne 1b" : "+r"(loops) : : "cc");
}

static noinline __maybe_unused void masks_interrupts(void)
{
\tlocal_irq_disable();
\twasteful_check();
\tlocal_irq_enable();
}

"""


class RealPatches(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = tool.scratch(cls)
        cls.base = Path(kernels.build("--arch=arm64", "--output", cls.folder / "base"))
        cls.rerun = cls.gate("rerun", cls.base, 0.1, status=0)

    @classmethod
    def gate(cls, name, kernel, limit, status):
        work = workloads.build("forks_and_files.c", arch="arm64")
        # The base is measured once.
        base = cls.base if name == "rerun" else cls.rerun / "base.json"
        return kernels.gate(name, "--fail-above", limit, base, kernel, "--", work, ROUNDS,
                            status=status)

    def patched(self, name, syscall, function, percent):
        """A kernel whose syscall calls function, at a cost of that much of the workload."""
        file, definition, calls = syscall
        totals = tool.json("diff", "base.counts", "new.counts", cwd=self.rerun)["totals"]
        total = next(row["base"] for row in totals if row["counter"] == "instructions:k")
        patch = self.folder / f"{name}.patch"
        patch.write_text(kernels.insertion(self.base / "source", file, definition,
                                           WASTE % (total * percent / 100 / calls // 2),
                                           f"\t{function}();\n"))
        return kernels.build("--arch=arm64", "--patch", patch, "--output", self.folder / name)

    def first_blamed(self, results):
        """Its name, and its rise in percent of the total."""
        name, percent = re.search(r"runs:\n- (\w+): .*, (\S+)% of",
                                  (results / "verdict.txt").read_text()).groups()
        return name, float(percent)

    def check_failure(self, results):
        total = re.search(r"([+-][\d.]+)%;", (results / "verdict.txt").read_text())[1]
        self.assertAlmostEqual(float(total), 1, delta=0.15)
        self.assertEqual(self.first_blamed(results)[0], "wasteful_check")

    def test_an_unchanged_kernel_is_within_a_tenth_of_a_percent(self):
        self.assertRegex((self.rerun / "verdict.txt").read_text(), r"^PASS: .* [+-]0\.0\d\d%;")
        self.assertNotIn("What grew", (self.rerun / "verdict.txt").read_text())

    def test_a_slower_system_call_is_named_down_to_its_source_file(self):
        kernel = self.patched("syscall", PREAD, "wasteful_check", 1)
        results = self.gate("syscall", kernel, 0.5, status=1)
        self.check_failure(results)
        rows = tool.json("report", "-i", results / "new.samples", "--by=pc", "--top=0",
                         "--vmlinux", f"{kernel}/vmlinux")["rows"]
        files = {row["file"] for row in rows if row["function"] == "wasteful_check"}
        self.assertEqual([Path(file).name for file in files], ["read_write.c"])

    def test_with_irqs_off_the_total_holds(self):
        kernel = self.patched("masked", UNLINK, "masks_interrupts", 1)
        self.check_failure(self.gate("masked", kernel, 0.5, status=1))

    def test_a_twentieth_of_a_percent_is_named_first_with_irqs_on_or_off(self):
        for name, function in (("small", "wasteful_check"), ("irqs-off", "masks_interrupts")):
            with self.subTest(name):
                kernel = self.patched(name, UNLINK, function, 0.05)
                results = self.gate(name, kernel, 0.5, status=0)
                blamed, percent = self.first_blamed(results)
                self.assertEqual(blamed, "wasteful_check")
                self.assertAlmostEqual(percent, 0.05, delta=0.005)
