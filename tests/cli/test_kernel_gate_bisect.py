# SPDX-License-Identifier: GPL-2.0-or-later
"""What --bisect refuses, and its search through made-up costs. tests/kernel has real kernels."""

import os
import unittest

from lib import ROOT, tool
from lib.repository import Repository
from gate.search import Step, search


class InTree(unittest.TestCase):
    def setUp(self):
        self.tree = tool.scratch(self)
        self.repository = Repository(self.tree)
        (self.tree / "Kbuild").write_text("")
        self.first = self.repository.commit("first")

    def commits(self, count):
        return [self.repository.commit(f"change {number}") for number in range(count)]


class Search(InTree):
    def search(self, costs, broken=(), good=None):
        """costs has each commit's own. Returns the answer, and how many commits were tried."""
        tried = set()

        def total(commit):
            ancestors = self.repository.git("rev-list", commit).split()
            return sum(costs.get(ancestor, 0) for ancestor in ancestors)

        def rise(base, new):
            tried.add(new)
            return None if new in broken else total(new) - total(base)

        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.tree)
        good, bad = good or self.first, self.repository.git("rev-parse", "HEAD")
        return search(good, bad, rise, total(bad) - total(good)), len(tried)

    def test_each_of_eight_commits_is_found_in_three_steps(self):
        commits = self.commits(8)
        for before, slow in zip([self.first, *commits], commits):
            self.assertEqual(self.search({slow: 1}), (Step(before, slow, []), 3))

    def test_a_branch_that_lacks_an_earlier_gain_is_blamed_only_for_its_own_cost(self):
        self.repository.git("switch", "--quiet", "--create", "side")
        side = self.commits(3)
        self.repository.git("switch", "--quiet", "main")
        gain = self.repository.commit("faster")
        self.repository.git("merge", "--quiet", "--no-edit", "side")
        merge = self.repository.git("rev-parse", "HEAD")
        last = self.repository.commit("last")
        for before, slow in ((merge, last), (side[0], side[1]), (gain, merge)):
            self.assertEqual(self.search({gain: -2, slow: 1}, good=gain)[0], Step(before, slow, []))
        # The good commit may be on the branch.
        self.assertEqual(self.search({gain: 1}, good=side[2])[0], Step(self.first, gain, []))

    def test_broken_commits_just_before_the_slow_one_stay_suspects(self):
        commits = self.commits(8)
        self.assertEqual(self.search({commits[4]: 1}, broken=commits[3:5])[0],
                         Step(commits[2], commits[5], [commits[4], commits[3]]))


class Refusals(InTree):
    def refusal(self, span, cwd=None, output=None):
        return tool.command(ROOT / "scripts/pmc-kernel-gate", "--suite", "--bisect", span,
                            "--output", output or tool.scratch(self), cwd=cwd or self.tree,
                            status=2).stderr

    def test_a_range_that_cannot_be_searched_is_refused(self):
        self.commits(1)
        for span, cause in (("HEAD", "takes GOOD..BAD"), ("v9..HEAD", "no commit 'v9'"),
                            ("HEAD..HEAD^", "not an ancestor"), ("HEAD..HEAD", "not an ancestor")):
            with self.subTest(span):
                self.assertIn(cause, self.refusal(span))
        self.assertIn("kernel's git tree", self.refusal("HEAD^..HEAD", cwd=tool.scratch(self)))

    def test_work_in_progress_is_left_alone(self):
        self.commits(2)
        (self.tree / "Kbuild").write_text("edited")
        self.assertIn("uncommitted changes", self.refusal("HEAD~2..HEAD"))
        self.assertEqual((self.tree / "Kbuild").read_text(), "edited")

    def test_only_the_gate_s_own_reports_are_cleared(self):
        output = tool.scratch(self)
        (output / "report").mkdir()
        for name in ("tcp.html", "notes.txt"):
            (output / "report" / name).write_text("earlier")
        self.refusal("HEAD", output=output)
        self.assertEqual(os.listdir(output / "report"), ["notes.txt"])
