# SPDX-License-Identifier: GPL-2.0-or-later
"""report --callers, --callees and --tree."""

import csv
import io
import random
import re
import unittest
from collections import Counter
from itertools import groupby

from lib import tool
from lib.format_v1 import Recording


def report(made, *arguments, **options):
    return tool.run("report", "-i", "-", *arguments, input=made.to_bytes(), **options)


def paths(made, *arguments, key="values"):
    """Each row's cycles, by the functions that lead to it."""
    path, found = [], {}
    for row in report(made, "--format=json", "--top=0", *arguments).json()["rows"]:
        path[row["depth"]:] = [row["function"]]
        found[tuple(path)] = row[key]["cycles"]
    return found


def drawn(made, *arguments):
    """The lines of the tree for people, from their module on."""
    return re.findall(r"^ *\d+\.\d%.* ((?:bench|libc.so|-) .*)$",
                      report(made, *arguments).stdout, re.MULTILINE)


class AgainstAModel(unittest.TestCase):
    """Random stacks of five names recurse in every way."""

    def setUp(self):
        pick = random.Random(1)
        self.stacks = [pick.choices("abcde", k=pick.randint(1, 7)) for _ in range(300)]
        self.made = Recording().switch(7)
        for stack in self.stacks:
            self.made.sample(";".join(stack), 100)

    def expect(self, path_of):
        inclusive, own = Counter(), Counter()
        for stack in self.stacks:
            path = tuple(name for name, _ in groupby(path_of(stack)))
            own[path] += 100
            for end in range(len(path)):
                inclusive[path[:end + 1]] += 100
        return dict(inclusive), {path: own[path] for path in inclusive}

    def test_callees_start_at_the_outermost_call(self):
        inclusive, own = self.expect(lambda stack: stack[stack.index("c"):] if "c" in stack else [])
        self.assertEqual(paths(self.made, "--callees=c"), inclusive)
        self.assertEqual(paths(self.made, "--callees=c", key="self"), own)

    def test_callers_start_at_the_innermost_call(self):
        inclusive, _ = self.expect(
            lambda stack: stack[::-1][stack[::-1].index("c"):] if "c" in stack else [])
        self.assertEqual(paths(self.made, "--callers=c"), inclusive)

    def test_the_whole_tree_has_every_stack(self):
        inclusive, own = self.expect(lambda stack: ["[all]", *stack])
        self.assertEqual(paths(self.made, "--tree"), inclusive)
        self.assertEqual(paths(self.made, "--tree", key="self"), own)
        rows = csv.DictReader(
            io.StringIO(report(self.made, "--tree", "--format=csv", "--top=0").stdout))
        self.assertCountEqual(
            [(int(row["depth"]), row["function"], int(row["cycles"]), int(row["self_cycles"]))
             for row in rows],
            [(len(path) - 1, path[-1], inclusive[path], own[path]) for path in inclusive])


class ForPeople(unittest.TestCase):
    def test_a_chain_is_one_line_for_each_module(self):
        names = [f"f{n}" for n in range(24)]
        made = Recording().switch(7).sample(";".join(["start@libc.so", *names]), 100)
        self.assertEqual([line.split(None, 1) for line in drawn(made, "--callers=f23")],
                         [["bench", "f23"], ["bench", "<- " + " <- ".join(names[-2::-1])],
                          ["libc.so", "<- start"]])
        self.assertEqual(len(drawn(made, "--callers=f23", "--top=0")), 25)

    def test_a_chain_that_is_too_long_for_a_terminal_says_how_much_is_left_out(self):
        names = [f"function{n}" for n in range(24)]
        made = Recording().switch(7).sample(";".join(names), 100)
        text = report(made, "--tree", env={"COLUMNS": "80"}).stdout
        shown = re.findall(r"function\d+", text)
        self.assertEqual(shown, [*names[:len(shown) - 1], names[-1]])
        self.assertIn(f"-> ({len(names) - len(shown)} more)", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_a_function_with_a_cost_of_its_own_ends_a_chain(self):
        made = Recording().switch(7).sample("main;a;b;c;d", 100).sample("main;a;b", 100)
        self.assertEqual([line.split(None, 1)[1] for line in drawn(made, "--callees=main")],
                         ["main", "-> a -> b", "-> c -> d"])

    def test_slivers_are_hidden_and_summed_up(self):
        made = Recording().switch(7)
        for stack in ["main;hot"] * 497 + ["main;x;y", "main;z", "main;z"]:
            made.sample(stack, 100)
        self.assertEqual(len(drawn(made, "--callees=main")), 2)
        self.assertIn("Hidden: 2 branches, with 0.60% of", report(made, "--callees=main").stdout)
        self.assertEqual(len(paths(made, "--callees=main")), 5)

    def test_json_and_csv_hide_the_same_branches_and_say_so(self):
        made = Recording().switch(7)
        for stack in ["hot;f"] * 400 + ["warm;f"] * 99 + ["sliver;f"]:
            made.sample(stack, 100)
        for options, shown in (([], ["f", "hot", "warm"]), (["--top=1"], ["f", "hot"])):
            found = report(made, "--callers=f", "--format=json", *options).json()
            self.assertEqual(([row["function"] for row in found["rows"]], found["hidden_branches"]),
                             (shown, 4 - len(shown)))
            out = report(made, "--callers=f", "--format=csv", *options)
            self.assertEqual([row["function"] for row in csv.DictReader(io.StringIO(out.stdout))],
                             shown)
            self.assertIn(f"leaves out {4 - len(shown)} branch", out.stderr)

    def test_a_long_module_is_cut_between_characters(self):
        made = Recording().switch(7).sample("main@" + "é" * 30, 100)
        self.assertIn(f" {'é' * 11}.. ", report(made, "--tree", env={"COLUMNS": "80"}).stdout)

    def test_only_one_tree_is_drawn(self):
        made = Recording().switch(7).sample("main", 100)
        self.assertIn("choose one", report(made, "--tree", "--callees=main", status=2).stderr)
        self.assertIn("--tree is a tree", report(made, "--tree", "--by=cpu", status=2).stderr)
