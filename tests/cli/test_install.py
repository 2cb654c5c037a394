# SPDX-License-Identifier: GPL-2.0-or-later
"""make install and uninstall, and the manual pages and completion that they bring."""

import re
import unittest

from lib import ROOT, tool
from lib.event_tables import needs_table


def make(target, *variables):
    tool.command("sh", "-c", 'umask 077 && exec make -s "$@"', "-", "-C", ROOT, target, *variables)


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = tool.scratch(cls) / "a prefix"
        make("install", f"PREFIX={cls.prefix}")
        listing = tool.run("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
        cls.commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)

    def complete(self, line):
        script = ('. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '_pmc_complete "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        words = line.split(" ")
        return tool.command("bash", "-c", script, "-",
                            self.prefix / "share/bash-completion/completions" / words[0], *words,
                            env={"PATH": f"{self.prefix}/bin:/usr/bin"}).stdout.split()

    def test_everyone_can_read_everything_whatever_the_umask(self):
        modes = {path: path.stat().st_mode for path in self.prefix.rglob("*")}
        self.assertEqual([path for path, mode in modes.items() if mode & 0o006 != 0o004], [])

    def test_each_commands_page_has_all_its_options(self):
        self.assertIn("report", self.commands)
        for command in self.commands:
            page = (self.prefix / f"share/man/man1/pmccollect-{command}.1").read_text()
            for option in re.findall(r"--[a-z-]+", tool.run(command, "--help").stdout):
                self.assertIn(option, page.replace("\\&", "").replace("\\-", "-"))

    @needs_table
    def test_the_installed_program_finds_its_event_table(self):
        listed = tool.command(self.prefix / "bin/pmccollect", "list", "--cpu-id",
                              "AuthenticAMD-25-11-1")
        self.assertIn("ex_ret_ops", listed.stdout)

    def test_completion_knows_commands_options_and_values(self):
        self.assertEqual(self.complete("pmccollect "), self.commands)
        self.assertEqual(self.complete("pmccollect report --so"), ["--sort"])
        self.assertEqual(self.complete("pmccollect report --by cpu,fu"), ["cpu,function"])
        self.assertEqual(self.complete("pmc-vm --ex"), ["--exact"])
        self.assertEqual(self.complete("pmc-vm --arch a"), ["arm64"])

    def test_uninstall_removes_every_file_of_ours_and_no_other(self):
        root = tool.scratch(self)
        other = root / "usr/bin/other"
        other.parent.mkdir(parents=True)
        other.touch()
        make("install", f"DESTDIR={root}", "PREFIX=/usr")
        self.assertTrue((root / "usr/include/pmcmark.h").exists())
        make("uninstall", f"DESTDIR={root}", "PREFIX=/usr")
        self.assertEqual([path for path in root.rglob("*") if not path.is_dir()], [other])
