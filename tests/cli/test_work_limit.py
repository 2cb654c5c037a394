# SPDX-License-Identifier: GPL-2.0-or-later
"""The limit on the work that a small input may cause. tests/stress measures what it achieves."""

import unittest

from lib import tool
from lib.crafted import DEPTH, SHAPES, TICK, Crafted


def forks(count):
    return Crafted().fill(b"\x8a" + TICK + b"\0", times=count).to_bytes()


class Limit(unittest.TestCase):
    def test_the_refusal_names_the_limit_the_cause_and_the_way_round(self):
        path = tool.scratch(self) / "pmc.data"
        path.write_bytes(forks(1_500_000))
        self.assertRegex(tool.run("report", "-i", path, status=2).stderr,
                         r"^[^\n]*limit on work.*its many threads.*--no-work-limit\n$")
        self.assertEqual(tool.json("info", "-i", path, "--no-work-limit")["samples"], 1)

    def test_an_input_of_10_mb_has_no_such_limit(self):
        path = tool.scratch(self) / "pmc.data"
        path.write_bytes(forks(1_500_000) + bytes(10 << 20))
        self.assertEqual(tool.json("info", "-i", path)["samples"], 1)


class Recursion(unittest.TestCase):
    """f1 calls f2 calls f1 and so on, with a sample at each depth, and one more at depth 2."""

    def test_children_count_each_stack_once_however_deep_it_is(self):
        rows = tool.json("report", "--children", "-i-", input=SHAPES["deep_recursion"]())["rows"]
        self.assertEqual([(row["function"], row["inclusive_samples"]) for row in rows[:2]],
                         [("f1", DEPTH + 1), ("f2", DEPTH)])

    def test_a_call_in_the_middle_of_a_recursion_is_not_skipped(self):
        made = Crafted(functions=4)
        made.chain([1] * 300 + [3] + [1] * 300 + [4] + [1] * 300)
        made.fill(b"".join(made.sample(2 + depth) for depth in (300, 301, 601, 602, 902)), times=1)
        rows = tool.json("report", "--children", "-i-", input=made.to_bytes())["rows"]
        samples = {row["function"]: row["inclusive_samples"] for row in rows}
        self.assertEqual([samples[name] for name in ("f1", "f3", "f4")], [6, 4, 2])

    def test_the_callers_of_a_function_that_calls_itself_are_within_the_limit(self):
        made = Crafted()
        made.chain([1] + [2] * (DEPTH - 1))
        made.fill(made.each(lambda depth: made.sample(2 + depth), DEPTH), times=1)
        tree = tool.run("report", "--callers=f2", "--format=csv", "-i-", input=made.to_bytes())
        self.assertEqual(tree.stdout.count(f",{DEPTH}"), 4, tree.stdout)
