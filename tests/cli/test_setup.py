# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/setup's choices, with stand-ins for apt. tests/portable runs it for real."""

import unittest

from lib import ROOT, tool

HEADERS = "linux-headers-9.9-test"
STAND_INS = {
    "id": "echo 0",
    "uname": "echo 9.9-test",
    "dpkg-query": 'for name in $INSTALLED; do echo "installed $name"; done',
    "apt-cache": '[ "$2" = "$ARCHIVE" ] && echo "Package: $2"',
    "apt-get": 'echo "$*" >>"$LOG"',
}


class Setup(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        self.log = self.folder / "log"
        self.log.touch()
        for name, script in STAND_INS.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / name).chmod(0o755)

    def setup(self, *arguments, installed=(), archive="", status=0):
        return tool.command(ROOT / "scripts/setup", *arguments, status=status, env={
            "PATH": f"{self.folder}:/usr/bin", "LOG": str(self.log), "ARCHIVE": archive,
            "INSTALLED": " ".join(installed)})

    def listed(self, *arguments, **options):
        return set(self.setup("--list", *arguments, **options).stdout.splitlines())

    def requested(self):
        return set(self.log.read_text().partition("--no-install-recommends")[2].split())

    def test_each_level_adds_to_the_last_and_the_default_is_everything(self):
        build, vm, test = (self.listed("--for", level) for level in ("build", "vm", "test"))
        probes = {"gcc", "python3", "qemu-system-arm", "chromium"}
        self.assertEqual(build & probes, {"gcc"})
        self.assertEqual(vm & probes, probes - {"chromium"})
        self.assertLess(build, vm)
        self.assertLess(vm | probes, test)
        self.assertEqual(self.listed(), test)
        self.assertEqual(self.listed("--for=vm"), vm)

    def test_an_ordinary_build_has_what_history_needs(self):
        self.assertIn("libexpat1-dev", self.listed("--for", "build"))

    def test_list_has_the_headers_and_installs_nothing(self):
        self.assertEqual(self.listed(archive=HEADERS) - self.listed(), {HEADERS})
        self.assertEqual(self.log.read_text(), "")

    def test_it_installs_what_is_missing_and_the_headers(self):
        self.setup("--for", "build", installed=self.listed("--for", "build") - {"make"},
                   archive=HEADERS)
        self.assertEqual(self.requested(), {"make", HEADERS})

    def test_it_says_so_and_goes_on_if_the_archive_has_no_headers(self):
        self.assertIn(f"has no {HEADERS}", self.setup("--for", "build").stdout)
        self.assertEqual(self.requested(), self.listed("--for", "build"))

    def test_with_nothing_to_install_it_leaves_the_network_alone(self):
        self.setup(installed=self.listed())
        self.assertEqual(self.log.read_text(), "")

    def test_a_bad_option_is_named_and_installs_nothing(self):
        for arguments, message in ((["--for"], "needs a value"), (["--for", "all"], "not 'all'"),
                                   (["--for="], "not ''"), (["build"], "unknown option 'build'")):
            with self.subTest(arguments):
                self.assertIn(message, self.setup(*arguments, status=2).stderr)
        self.assertEqual(self.log.read_text(), "")
