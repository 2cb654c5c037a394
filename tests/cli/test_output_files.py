# SPDX-License-Identifier: GPL-2.0-or-later
"""What -o does to a file that is there already."""

import os
import unittest

from lib import tool
from lib.format_v1 import Recording, number, record

WRITERS = (["report"], ["info"], ["dump"], ["modules"], ["sched"], ["annotate", "parse"],
           *(["export", f"--format={name}"] for name in ("folded", "svg", "html", "pprof",
             "trace")))


def example():
    return Recording().switch(7, "bench").sample("main;parse", 20).switch(0)


class Replacing(unittest.TestCase):
    def setUp(self):
        self.input = example().save(tool.scratch(self) / "pmc.data")
        self.folder = tool.scratch(self)
        self.output = self.folder / "out"
        self.output.write_text("precious")

    def assert_untouched(self, result):
        self.assertEqual((self.output.read_bytes(), os.listdir(self.folder)),
                         (b"precious", ["out"]), result.command)

    def test_an_input_that_fails_late_leaves_the_old_file_and_makes_no_new_one(self):
        made = example()
        made.events += record(12, number(0, 1, 9999))
        for words in WRITERS:
            for output in self.output, self.folder / "new":
                self.assert_untouched(
                    tool.run(*words, "-i-", "-o", output, input=made.to_bytes(), status=2))

    def test_a_write_that_fails_leaves_the_old_file(self):
        given = [[*words, "-i", self.input] for words in WRITERS]
        for words in *given, ["diff", self.input, self.input], ["list"], ["check"]:
            result = tool.command("sh", "-c", 'trap "" XFSZ; exec prlimit --fsize=4 "$@"', "-",
                                  tool.PATH, *words, "-o", self.output, status=2)
            self.assertIn(f"cannot write {self.output}: File too large", result.stderr)
            self.assert_untouched(result)

    def test_a_writer_that_is_killed_leaves_the_old_file(self):
        tool.command("prlimit", "--fsize=4", tool.PATH, "dump", "-i", self.input,
                     "-o", self.output, status=-25)
        self.assertEqual(self.output.read_text(), "precious")

    def test_a_link_and_the_files_mode_survive(self):
        link = self.folder / "link"
        link.symlink_to("out")
        self.output.chmod(0o640)
        tool.run("export", "-i", self.input, "-o", link)
        self.assertEqual((link.is_symlink(), self.output.stat().st_mode & 0o777), (True, 0o640))
        self.assertEqual(self.output.read_text(), "main;parse 1\n")

    def test_a_descriptor_is_written_directly(self):
        for name in "/dev/stdout", "/dev/fd/1":
            script = f'exec 3<"$2"; "$0" export -i "$1" -o {name} >"$2"; cat <&3'
            self.assertEqual(tool.command("sh", "-c", script, tool.PATH, self.input,
                                          self.output).stdout, "main;parse 1\n")

    def test_a_writable_file_in_a_folder_that_is_not_is_written(self):
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o755)
        as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
        tool.command(*as_a_user, tool.PATH, "export", "-i", self.input, "-o", self.output)
        self.assertEqual(self.output.read_text(), "main;parse 1\n")
