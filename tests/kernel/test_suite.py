# SPDX-License-Identifier: GPL-2.0-or-later
"""pmc-kernel-gate --suite on small kernels from Debian's source."""

import re
import unittest
from pathlib import Path

from lib import kernels, tool
from gate.suite import SUITE

FORKING = ("fork", "exec")
# For each workload: a function's file and definition, its name, its calls a round, and its context.
PLACES = {
    "syscalls": ("kernel/sys.c", "SYSCALL_DEFINE1(newuname,", "newuname", 1, "uname"),
    "fork": ("kernel/fork.c", "pid_t kernel_clone(", "kernel_clone", 1, "clone"),
    "exec": ("fs/exec.c", "SYSCALL_DEFINE3(execve,", "execve", 1, "execve"),
    "faults": ("mm/madvise.c", "SYSCALL_DEFINE3(madvise,", "madvise", 3, "madvise"),
    "mmap": ("mm/mprotect.c", "SYSCALL_DEFINE3(mprotect,", "mprotect", 2, "mprotect"),
    "files": ("fs/namei.c", "int do_renameat2(", "do_renameat2", 1, "rename"),
    "pipes": ("fs/pipe.c", "\npipe_write(", "pipe_write", 2, "write"),
    "futexes": ("kernel/futex/waitwake.c", "int futex_wake(", "futex_wake", 2, "futex"),
    "signals": ("kernel/signal.c", "SYSCALL_DEFINE2(kill,", "kill", 1, "kill"),
    "tcp": ("net/ipv4/tcp.c", "int tcp_sendmsg(", "tcp_sendmsg", 2, "write"),
    "udp": ("net/ipv4/udp.c", "int udp_sendmsg(", "udp_sendmsg", 2, "write"),
}


def limit_percent(name):
    return 0.05 if name in FORKING else 0.02


def table(results):
    """Each workload's verdict, base count and change in percent."""
    rows = re.findall(r"^(\w+) +(PASS|FAIL) +([\d,]+) +(\S+)%",
                      (results / "verdict.txt").read_text(), re.MULTILINE)
    return {name: (verdict, int(base.replace(",", "")), float(change))
            for name, verdict, base, change in rows}


class Suite:
    """The checks for any kind of build, which BUILD_OPTIONS chooses."""

    @classmethod
    def setUpClass(cls):
        cls.folder = tool.scratch(cls)
        cls.base = cls.build("base")
        cls.unchanged = kernels.gate(f"{cls.__name__}-unchanged", "--suite", cls.base, cls.base,
                                     status=0)

    @classmethod
    def build(cls, name, *options):
        return Path(kernels.build(*cls.BUILD_OPTIONS, *options, "--output", cls.folder / name))

    def gate(self, name, kernel, status):
        return kernels.gate(f"{type(self).__name__}-{name}", "--suite",
                            self.unchanged / "base.json", kernel, status=status)

    def check_within_limits(self, results):
        rows = table(results)
        self.assertEqual(list(rows), list(PLACES))
        for name, (_, _, change) in rows.items():
            with self.subTest(name):
                self.assertLess(abs(change), limit_percent(name))

    def test_an_unchanged_kernel_is_within_each_limit(self):
        self.check_within_limits(self.unchanged)

    def test_a_kernel_with_an_unrelated_driver_is_within_each_limit(self):
        (self.folder / "driver.config").write_text("CONFIG_UIO=y\nCONFIG_UIO_PCI_GENERIC=y\n")
        kernel = self.build("driver", "--config", self.folder / "driver.config")
        self.assertIn(" uio_open\n", (kernel / "System.map").read_text())
        self.check_within_limits(self.gate("driver", kernel, status=0))

    def test_twice_the_limit_fails_each_workload_and_is_named(self):
        patch, added = "", {}
        for name, (_, total, _) in table(self.unchanged).items():
            file, definition, _, calls, _ = PLACES[name]
            # Each exec follows a fork.
            inherited = added["fork"] if name == "exec" else 0
            a_round = total / SUITE[name].rounds * 2 * limit_percent(name) / 100
            count = round((a_round - inherited) / calls)
            added[name] = count * calls + inherited
            patch += kernels.insertion(self.base / "source", file, definition, "",
                                       kernels.nops(count))
        (self.folder / "slow.patch").write_text(patch)
        results = self.gate("slow", self.build("slow", "--patch", self.folder / "slow.patch"), 1)

        text = (results / "verdict.txt").read_text()
        for name, (verdict, total, change) in table(results).items():
            with self.subTest(name):
                planted = 100 * added[name] * SUITE[name].rounds / total
                self.assertAlmostEqual(planted / limit_percent(name), 2, delta=0.5)
                self.assertEqual(verdict, "FAIL")
                self.assertAlmostEqual(change, planted, delta=limit_percent(name))
                self.check_blame(text, name)

    def check_blame(self, text, name):
        section = text.split(f"FAIL: {name}: ")[1].split("FAIL: ")[0]
        # Most of what was added to a round of exec is in its fork.
        places = [PLACES[each] for each in (FORKING if name == "exec" else [name])]
        self.assertRegex(section, "runs:" + "".join(rf"\n- \w*{place[2]}: .*" for place in places))
        self.assertRegex(section, rf"By context:\n- syscall:{places[0][4]}\w*: ")


class Arm64(Suite, unittest.TestCase):
    BUILD_OPTIONS = ("--arch=arm64",)


class X86WithLlvm(Suite, unittest.TestCase):
    BUILD_OPTIONS = ("--arch=x86_64", "--llvm")
