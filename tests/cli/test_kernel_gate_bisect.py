# SPDX-License-Identifier: GPL-2.0-or-later
"""What --bisect refuses, and its search through made-up costs. tests/kernel has real kernels."""

import contextlib
import io
import os
import unittest
from types import SimpleNamespace

from lib import ROOT, tool
from lib.repository import Repository
from gate.bisect import search
from vm.host import Failure


class InTree(unittest.TestCase):
    def setUp(self):
        self.tree = tool.scratch(self)
        self.repository = Repository(self.tree)
        (self.tree / "Kbuild").write_text("")
        self.first = self.repository.commit("first")

    def commits(self, count):
        return [self.repository.commit(f"change {number}") for number in range(count)]


class Search(InTree):
    def search(self, slow, broken=()):
        """Returns the answer, and the commits that were tried."""
        tried = []

        def judge(_, commit):
            tried.append(commit)
            if commit in broken:
                raise Failure("it does not build")
            is_slow = slow in self.repository.git("rev-list", commit).split()
            return [SimpleNamespace(percent=1.0 if is_slow else 0.0)]

        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.tree)
        self.repository.git("bisect", "start", "--no-checkout")
        with contextlib.redirect_stderr(io.StringIO()):
            answer = search(SimpleNamespace(judge=judge), self.first,
                            self.repository.git("rev-parse", "HEAD"), 0.5)
        self.repository.git("bisect", "reset")
        return answer, tried

    def test_each_of_eight_commits_is_found_in_three_steps(self):
        for slow in self.commits(8):
            answer, tried = self.search(slow)
            self.assertEqual(answer, (slow, []))
            self.assertEqual(len(tried), 3)

    def test_a_commit_on_a_merged_branch_is_found(self):
        self.repository.git("switch", "--quiet", "--create", "side")
        side = self.commits(3)
        self.repository.git("switch", "--quiet", "main")
        self.repository.commit("meanwhile")
        self.repository.git("merge", "--quiet", "--no-edit", "side")
        self.assertEqual(self.search(side[1])[0], (side[1], []))

    def test_broken_commits_just_before_the_slow_one_stay_suspects(self):
        commits = self.commits(8)
        self.assertEqual(self.search(commits[4], broken=commits[3:5])[0],
                         (commits[5], [commits[4], commits[3]]))


class Refusals(InTree):
    def refusal(self, span, cwd=None):
        return tool.command(ROOT / "scripts/pmc-kernel-gate", "--suite", "--bisect", span,
                            "--output", tool.scratch(self), cwd=cwd or self.tree, status=2).stderr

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
        self.repository.commit("edit")
        self.repository.git("bisect", "start")
        self.assertIn("already under way", self.refusal("HEAD~2..HEAD"))
