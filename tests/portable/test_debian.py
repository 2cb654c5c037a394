# SPDX-License-Identifier: GPL-2.0-or-later
"""Each level of scripts/setup is enough for its job, on a bare Debian 12 and a bare Debian 13."""

import os
import unittest

from lib import ROOT
from lib.chroot import System

LEVELS = ("build", "vm", "test")
# The chroot's kernel is the host's, so this names one of Debian's in its place.
PRETEND_DEBIANS_KERNEL = r"""
    apt-cache depends "linux-headers-$(dpkg --print-architecture)" |
        sed -n 's/.*Depends: linux-headers-//p' >/etc/release
    printf '#!/bin/sh\n[ "$*" != -r ] || exec cat /etc/release\nexec /bin/uname "$@"\n' |
        install /dev/stdin /usr/local/bin/uname
"""
# Debian's installer adds this source, and debootstrap does not. It has linux-source-6.12.
ADD_SECURITY = "sed -i 'p; s| bookworm |-security bookworm-security |' /etc/apt/sources.list; "


def set_up(suite, level):
    """A bare system after scripts/setup for each level up to this one."""
    system = System.bare(suite)
    parts = (ROOT / "scripts/packages").read_text().split("\n[")[1:]
    for name, packages in zip(LEVELS[:LEVELS.index(level) + 1], parts):
        first = ADD_SECURITY * ((suite, name) == ("bookworm", "test"))
        system = system.after(name, f"{first}scripts/setup --for {name}; apt-get clean", packages)
    return system


class Checks:
    """WERROR makes each build fail on a warning, and so on the next run too."""

    def test_build_is_enough_for_make(self):
        done = set_up(self.SUITE, "build").run("make", """
            if command -v python3 protoc; then exit 1; fi
            make -s -j$JOBS WERROR=-Werror
            build/wordstats 2>&1
            build/pmccollect report -i tests/recordings/v1/x86_64.data 2>&1
            """)
        self.assertEqual(done.stderr, "")
        self.assertIn("Built without pmcsample.ko", done.stdout)
        self.assertIn("Built without the vendors' events", done.stdout)
        self.assertIn("distinct words", done.stdout)

    def test_build_is_enough_for_the_running_kernels_module(self):
        system = set_up(self.SUITE, "build").after(
            "headers", f"{PRETEND_DEBIANS_KERNEL} scripts/setup --for build; apt-get clean")
        done = system.run("module", """
            make -s -j$JOBS KCFLAGS=-Werror module >&2
            uname -r; grep -ao 'vermagic=[^ ]*' build/pmcsample.ko
            """)
        release, built_for = done.stdout.split()
        self.assertEqual(built_for, f"vermagic={release}")

    def test_vm_is_enough_for_make_demo_and_a_guest_of_the_hosts_kind(self):
        done = set_up(self.SUITE, "vm").run("demo", """
            export WERROR=-Werror
            make demo
            cd build; ../scripts/pmc-vm --timeout 600 -- \\
                pmccollect record -o guest.data -e cpu-clock -- sha256sum pmccollect
            ./pmccollect report -i guest.data --by module
            """)
        self.assertNotIn("Installing", done.stdout)
        self.assertRegex(done.stdout, r"(?s)%.* make_text.*%.* (sha256sum|libcrypto)")

    def assert_tests_pass(self, compiler):
        done = set_up(self.SUITE, "test").run(compiler, f"CC={compiler} tests/run unit cli")
        self.assertRegex(done.stdout, r"\n\d+ passed, 0 failed")
        for line in done.stdout.splitlines():
            if "skip" in line or " passed, " in line:
                print(f"{self.SUITE}, {compiler}: {line.strip()}")

    def test_the_unit_and_command_line_tests_pass_with_gcc(self):
        self.assert_tests_pass("gcc")

    def test_the_unit_and_command_line_tests_pass_with_clang(self):
        self.assert_tests_pass("clang")


@unittest.skipIf(os.geteuid(), "debootstrap needs root")
class Debian12(Checks, unittest.TestCase):
    SUITE = "bookworm"


@unittest.skipIf(os.geteuid(), "debootstrap needs root")
class Debian13(Checks, unittest.TestCase):
    SUITE = "trixie"
