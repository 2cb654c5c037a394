# SPDX-License-Identifier: GPL-2.0-or-later
"""The example job examples/ci/tally-gate, on a small repository with a planted regression."""

import os
import unittest
from xml.etree import ElementTree

from lib import ROOT, tool
from lib.repository import Repository

SOURCE = """\
#include <string.h>
#define LOOP(turns) for (volatile long i = 0; i < (turns); i++)
__attribute__((noipa)) void scan(void) { LOOP(1000000); }
__attribute__((noipa)) void checksum(void) { LOOP(100000); }
__attribute__((noipa)) void order(void) { LOOP(500000); }
int main(int argc, char **argv)
{
\tif (!strcmp(argv[1], "parse"))
\t\tscan(), checksum();
\telse
\t\torder();
\treturn 0;
}
"""
ENVIRONMENT = {"PATH": f"{tool.PATH.parent}:{ROOT}/scripts:{os.environ['PATH']}",
               "GIT_CONFIG_GLOBAL": os.devnull, "HISTORY": "history"}


class TallyGate(unittest.TestCase):
    def setUp(self):
        self.project = tool.scratch(self)
        self.git = Repository(self.project).git
        self.commit(SOURCE)

    def commit(self, source):
        (self.project / "bench.c").write_text(source)
        self.git("add", "bench.c")
        self.git("commit", "-m", "A change")
        return self.git("rev-parse", "--short=12", "HEAD")

    def gate(self, status):
        return tool.command("sh", ROOT / "examples/ci/tally-gate", "HEAD^",
                            "gcc -O1 -g -o bench bench.c", "parse=./bench parse",
                            "sort=./bench sort", cwd=self.project, env=ENVIRONMENT, status=status,
                            timeout=3600)

    def not_passed(self):
        cases = ElementTree.parse(self.project / "tally-results/junit.xml").iter("testcase")
        return {case.get("name") for case in cases
                if {"failure", "error"} & {part.tag for part in case}}

    def test_a_harmless_commit_passes_and_a_slow_one_fails_with_its_function(self):
        self.commit("int unused(int n) { return n + 1; }\n" + SOURCE)
        self.gate(status=0)
        self.assertEqual(self.not_passed(), set())

        slow = self.commit(SOURCE.replace("LOOP(100000)", "LOOP(122000)"))
        self.assertRegex(self.gate(status=1).stderr, "parse: gate failed.* checksum ")
        self.assertEqual(self.not_passed(), {"parse"})
        self.assertIn("checksum", (self.project / "tally-results/report.md").read_text())
        [change] = tool.json("history", "-e", "executed:u", self.project / "history")["changes"]
        self.assertEqual((change["benchmark"], change["label"], change["functions"]),
                         ("parse", slow, ["checksum"]))
        # 22,000 more turns in 1,100,000, less the share of starting the programs.
        self.assertAlmostEqual(change["change_percent"], 1.9, delta=0.1)

    def test_a_benchmark_that_fails_early_is_no_pass(self):
        self.commit(SOURCE.replace("\t\torder();", "\t\treturn 1;"))
        self.gate(status=2)
        self.assertEqual(self.not_passed(), {"sort"})

    def test_a_commit_that_does_not_build_has_no_verdict(self):
        self.commit("broken")
        self.assertIn("the build of HEAD failed", self.gate(status=2).stderr)
