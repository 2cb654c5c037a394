# SPDX-License-Identifier: GPL-2.0-or-later
"""What pmc-vm decides before it boots."""

import re
import unittest

from lib import ROOT, tool
from lib.guest import PMC_VM
from vm.arch import ARM64
from vm.tree import toolchain

ALL_OPTIONS = (ROOT / "scripts/kernel/pmc-vm.config").read_text() + "CONFIG_ARM64=y\n"


class Refusals(unittest.TestCase):
    def refusal(self, *arguments, config=None, status=125, **options):
        tree = tool.scratch(self)
        if config:
            (tree / ".config").write_text(config)
        return tool.command(PMC_VM, "--kernel", tree, *arguments, "--", "true", status=status,
                            **options).stderr

    def test_each_missing_option_is_named(self):
        config = re.sub(r"CONFIG_(RELAY|9P_FS|SERIAL_8250|NET_9P_FD)=y", "", ALL_OPTIONS)
        self.assertIn("lacks CONFIG_RELAY, CONFIG_9P_FS: merge", self.refusal(config=config))
        self.assertIn("CONFIG_NET_9P_FD", self.refusal("--exact", config=config))

    def test_a_tree_that_is_not_ready_gets_its_remedy(self):
        self.assertIn("has no .config", self.refusal())
        self.assertIn("make Image modules", self.refusal(config=ALL_OPTIONS))
        self.assertIn("for arm64, not x86_64", self.refusal("--arch=x86_64", config=ALL_OPTIONS))

    def test_an_unknown_kernel_gets_the_known_ones(self):
        self.assertIn("6.1, 6.12, 6.12-rt", self.refusal("--kernel", "5.4"))

    def test_exact_counts_need_one_cpu(self):
        self.assertIn("one CPU", self.refusal("--exact", "--cpus", "2", status=2))

    def test_a_package_needs_a_name(self):
        self.assertIn("has an empty name", self.refusal("--package", "jimsh,", status=2))

    def test_the_root_folder_is_never_shared_writable(self):
        self.assertIn("cannot share /,", self.refusal(cwd="/"))


class Toolchain(unittest.TestCase):
    def variables(self, compiler, linker, *config):
        tree = tool.scratch(self)
        (tree / "kernel").mkdir()
        (tree / "kernel/.bounds.s.cmd").write_text(f"savedcmd_x := {compiler} -Wp,-MMD,x -S\n")
        (tree / ".vmlinux.cmd").write_text(f'savedcmd_x := scripts/link-vmlinux.sh "{linker}" ""')
        return set(toolchain(tree, dict.fromkeys(config, "y"), ARM64))

    def test_a_gnu_prefix_is_kept(self):
        self.assertLessEqual({"CROSS_COMPILE=/opt/x/aarch64-linux-", "CC=ccache gcc"},
                             self.variables("ccache gcc", "/opt/x/aarch64-linux-ld"))

    def test_llvm_keeps_its_version_or_folder(self):
        for linker, value in (("ld.lld", "1"), ("ld.lld-14", "-14"), ("/opt/l/ld.lld", "/opt/l/")):
            self.assertIn(f"LLVM={value}",
                          self.variables("clang", linker, "CC_IS_CLANG", "LD_IS_LLD"))
