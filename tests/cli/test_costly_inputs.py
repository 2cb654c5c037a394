# SPDX-License-Identifier: GPL-2.0-or-later
"""Small recordings that hold a great deal. tests/stress has larger ones, and times them."""

import unittest

from lib import tool
from lib.crafted import DEPTH, SHAPES, TICK, Crafted


def forks(count):
    return Crafted().fill(b"\x8a" + TICK + b"\0", times=count).to_bytes()


class Dense(unittest.TestCase):
    def test_a_file_reads_the_same_by_name_from_a_pipe_and_with_zeros_after_it(self):
        data, path = forks(1_500_000), tool.scratch(self) / "pmc.data"
        path.write_bytes(data)
        by_name = tool.json("report", "-i", path)["rows"]
        self.assertEqual([(row["function"], row["samples"]) for row in by_name], [("f2", 1)])
        for piped in data, data + bytes(10 << 20):
            self.assertEqual(tool.json("report", "-i-", input=piped)["rows"], by_name)

    def test_the_flag_no_work_limit_is_accepted_and_changes_nothing(self):
        self.assertEqual(tool.run("report", "-i-", "--no-work-limit", input=forks(9)).stdout,
                         tool.run("report", "-i-", input=forks(9)).stdout)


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

    def test_the_callers_of_a_function_that_calls_itself_fold_into_one_step(self):
        made = Crafted()
        made.chain([1] + [2] * (DEPTH - 1))
        made.fill(made.each(lambda depth: made.sample(2 + depth), DEPTH), times=1)
        tree = tool.run("report", "--callers=f2", "--format=csv", "-i-", input=made.to_bytes())
        self.assertEqual(tree.stdout.count(f",{DEPTH}"), 4, tree.stdout)
