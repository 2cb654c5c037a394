# SPDX-License-Identifier: GPL-2.0-or-later
"""Which functions diff and its gate name, on recordings whose true change is known."""

import collections
import csv
import io
import random
import sys
import unittest

from lib import names, tool
from lib.recordings import PERIOD, Recording


def runs(*samples_by_stack):
    recording = Recording()
    for samples in samples_by_stack:
        recording.run(samples)
    return recording


class BlameCase(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)

    def diff(self, base, new, *arguments, status=0):
        return tool.run("diff", base.save(self.folder / "base"), new.save(self.folder / "new"),
                        "--top=0", *arguments, status=status)

    def gate(self, base, new, event="cycles"):
        return self.diff(base, new, "--format=json", f"--fail-above={event}=0",
                         status=1).json()["gates"][0]

    def rows(self, base, new, *arguments):
        return self.diff(base, new, "--format=json", *arguments).json()["rows"]


def sampled(pick, costs, run_count):
    """Each run's total is exact, and 6,000 random samples split it."""
    recording = Recording()
    for _ in range(run_count):
        hits = collections.Counter(pick.choices(list(costs), costs.values(), k=6000))
        recording.begin()
        for name, count in hits.items():
            recording.samples(f"main {name}", count, round(sum(costs.values()) / 6000))
        recording.end()
    return recording


class Sampled(BlameCase):
    def test_over_200_pairs_a_wrong_name_is_rare_and_a_clear_change_is_named(self):
        pick, found = random.Random(16), collections.Counter()
        costs = {f"f{rank}": 1e8 / rank for rank in range(1, 41)}
        for pair in range(200):
            # The largest function's own sampling error is 0.8% of the total.
            percent, run_count = (1, 8)[pair % 2], 3 if pair % 10 > 7 else 1
            changed = pick.choice(list(costs))
            slower = {**costs, changed: costs[changed] + sum(costs.values()) * percent / 100}
            named = self.gate(sampled(pick, costs, run_count),
                              sampled(pick, slower, run_count))["functions"]
            found["wrong"] += bool(set(named) - {changed})
            found[percent] += named[:1] == [changed]
        print(f"of 200 pairs, {found['wrong']} have a wrong name; the right one is first in "
              f"{found[1]} of 100 at +1% and {found[8]} of 100 at +8%", file=sys.stderr)
        self.assertLessEqual(found["wrong"], 10)
        self.assertGreaterEqual(found[8], 85)

    def test_a_rise_within_the_noise_names_nothing_in_any_format_and_says_what_would(self):
        base, new = runs({"malloc": 500, "hash": 500}), runs({"malloc": 520, "hash": 491})
        self.assertEqual(self.gate(base, new)["functions"], [])
        text = self.diff(base, new, "--format=markdown", "--fail-above=cycles=1", status=1).stdout
        self.assertRegex(text.splitlines()[0],
                         "No function can be named.*more runs.*shorter period.*pmc-vm --tally")
        self.assertNotIn("malloc", text.splitlines()[0])
        self.assertIn("none of them significant", text)

    def test_a_significant_speck_is_not_blamed_for_a_rise_that_it_cannot_explain(self):
        rest = {f"f{n}": 1000 for n in range(40)}
        new = runs({**{name: 1050 for name in rest}, "speck": 40})
        self.assertEqual([row["function"] for row in self.rows(runs(rest), new)
                          if row["significant"]], ["speck"])
        self.assertEqual(self.gate(runs(rest), new)["functions"], [])

    def test_what_no_sample_took_is_no_function(self):
        new = Recording().begin().samples("f", 1000).switch(tid=101).samples("", 1, 500 * PERIOD)
        self.assertEqual(self.gate(runs({"f": 1000}), new.end())["functions"], [])

    def test_a_blame_that_differs_from_the_total_is_explained(self):
        base = runs({"hash": 1000, "rest": 99000})
        for new, words in (
            ({"hash": 3000, "rest": 98080}, "hash (+2.00% of the total). That is more than the "
                                            "whole rise, because all other code changed by -0.92%"),
            ({"hash": 3000, "rest": 98950}, "measured -0.0500%, which is within the noise"),
        ):
            self.assertIn(words, self.gate(base, runs(new))["message"])

    def test_a_small_part_of_a_rise_is_called_a_part(self):
        rest = {f"f{n}": 1000 for n in range(40)}
        new = runs({**{name: 1020 for name in rest}, "hash": 200})
        self.assertIn("Part of the rise is in hash (+0.50% of the total). The other +2.00% is",
                      self.gate(runs(rest), new)["message"])

    def test_an_interval_that_excludes_zero_beside_no_is_explained(self):
        base = {f"f{n}": 1000 for n in range(40)}
        sides = runs(base), runs({**{name: 1001 for name in base}, "f0": 1120})
        row = self.rows(*sides)[0]
        self.assertGreater(row["interval_percent"][0], 0)
        self.assertEqual((row["significant"], row["significant_alone"]), (False, True))
        self.assertRegex(self.diff(*sides).stdout, r"(?s)\nf0 [^\n]* no \(1\)\n.*\n\(1\) Taken")
        self.assertNotIn("(1)", self.diff(runs(base), runs(base)).stdout)

    def test_so_is_one_whose_ratio_and_difference_disagree(self):
        # The ratio's logarithm is 1.10, give or take 0.70; the change is 200, give or take 211.
        text = self.diff(runs(*3 * [{"f": 100}]), runs({"f": 215}, {"f": 300}, {"f": 385})).stdout
        self.assertRegex(text, r"(?s)\ncycles [^\n]* \+48.4% to [^\n]* no \(2\)\n.*\n\(2\) The")


def executed(*counts_by_function):
    """Each function has one sample, so samples resolve nothing. Names in capitals are kernel's."""
    recording = Recording(("instructions", "instructions:u", "faults"), tally=True)
    for counts in counts_by_function:
        recording.begin()
        for name, count in counts.items():
            frames, user = ([(name, "[kernel]")], 0) if name.isupper() else (name, count)
            recording.samples(frames, 1, count, user, count).tally(frames, count)
        recording.end()
    return recording


class Executed(BlameCase):
    BASE = {"big": 900000, "hash": 50000, "SWITCH": 50000}

    def verdicts(self, base, new, counter):
        return {row["function"]: row["significant"] for row in self.rows(base, new)
                if row["counter"] == counter and row["new"]}

    def test_with_one_run_any_user_difference_is_real_and_no_kernel_one_is(self):
        sides = executed(self.BASE), executed({**self.BASE, "hash": 50001, "SWITCH": 60000})
        self.assertEqual(self.verdicts(*sides, "executed:u"), {"big": False, "hash": True})
        self.assertEqual(self.verdicts(*sides, "executed:k"), {"SWITCH": None})
        self.assertRegex(self.gate(*sides, "executed:k")["message"], "No function.*more runs")

    def test_with_several_runs_a_steady_difference_is_significant_and_a_varying_one_is_not(self):
        base = executed(*({"big": 900 + n, "SWITCH": 500, "TICK": 90 + n} for n in (0, 9, 20)))
        new = executed(*({"big": 902 + n, "SWITCH": 501, "TICK": 93 + n} for n in (0, 9, 20)))
        self.assertEqual(self.verdicts(base, new, "executed:k"), {"SWITCH": True, "TICK": False})
        self.assertEqual(self.verdicts(base, new, "executed:u"), {"big": False})

    def test_a_sampled_counter_takes_its_blame_from_those_of_its_modes(self):
        slower = {**self.BASE, "hash": 50095, "SWITCH": 50200}
        sides = executed(self.BASE, self.BASE), executed(slower, slower)
        self.assertIn("hash (+0.0100% of executed:u,",
                      self.gate(*sides, "instructions:u")["message"])
        self.assertEqual(self.gate(*sides, "instructions:u")["functions"], ["hash"])
        self.assertEqual(self.gate(*sides, "instructions")["functions"], ["SWITCH", "hash"])
        self.assertEqual(self.gate(*sides, "faults")["functions"], [])

    def test_a_large_rise_that_a_fall_offsets_hides_no_other(self):
        sides = executed({"a": 100, "b": 100, "c": 50}), executed({"a": 140, "b": 110, "c": 10})
        self.assertEqual(self.gate(*sides, "executed:u")["functions"], ["a", "b"])

    def test_a_rise_in_a_hundred_functions_alike_is_called_spread(self):
        sides = (executed({f"f{n}": count for n in range(100)}) for count in (1000, 1001))
        self.assertIn("spread over many", self.gate(*sides, "executed:u")["message"])


class Moves(BlameCase):
    REST = {"main other": 3000}
    SHAPES = {"called": {"main lookup": 10, "main lookup probe": 990},
              "tail-called": {"main lookup": 10, "main probe": 990},
              "inlined": {"main lookup": 1000}}

    def shape(self, name, **more):
        return runs({**self.REST, **self.SHAPES[name], **more})

    def test_no_change_between_a_call_a_tail_call_and_inlining_is_significant(self):
        for base in self.SHAPES:
            for new in self.SHAPES.keys() - {base}:
                for view in ("--children", "--by=function", "--by=function,cpu"):
                    with self.subTest(base=base, new=new, view=view):
                        rows = self.rows(self.shape(base), self.shape(new), view)
                        self.assertEqual({(row["significant"], row["change_percent"])
                                          for row in rows}, {(False, 0)})
                        self.assertLessEqual(rows[0]["moved"], 0)

    def test_the_gate_blames_the_real_rise_beside_a_larger_move(self):
        for base, new in (("tail-called", "inlined"), ("inlined", "called")):
            gate = self.gate(self.shape(base), self.shape(new, **{"main other hash": 200}))
            self.assertEqual(gate["functions"], ["hash"])

    def test_a_function_that_takes_in_its_callee_and_gets_slower_is_blamed_for_the_rest(self):
        gate = self.gate(self.shape("called"), self.shape("inlined", **{"main lookup": 1800}))
        self.assertIn("The rise is in lookup (+20.0% of the total).", gate["message"])

    def test_each_caller_takes_only_its_own_share_of_an_inlined_callee(self):
        base = runs({"main a": 50, "main a helper": 200, "main b": 50, "main b helper": 2000})
        gate = self.gate(base, runs({"main a": 1250, "main b": 2050}))
        self.assertEqual(gate["functions"], ["a"])

    def test_noise_in_a_busy_callee_does_not_hide_what_moved_out_of_it(self):
        base = runs({"main a": 10, "main a copy": 200, "main copy": 20000, "main other": 20000})
        new = runs({"main a": 210, "main copy": 20220, "main other": 20000})
        self.assertEqual(self.gate(base, new)["functions"], [])

    def test_two_levels_that_are_inlined_at_once_move_to_the_top(self):
        base = runs({**self.REST, "main a": 50, "main a b": 500, "main a b c": 900})
        rows = self.rows(base, runs({**self.REST, "main a": 1450}))
        self.assertEqual({row["function"]: row["moved"] / PERIOD for row in rows},
                         {"other": 0, "a": 1400, "b": -500, "c": -900})

    def test_opposite_changes_with_the_same_calls_on_both_sides_are_no_move(self):
        base = runs({"main a": 1000, "main a b": 2000, "main c": 2000})
        new = runs({"main a": 2000, "main a b": 1000, "main c": 2000, "main c d": 500})
        self.assertEqual([row["function"] for row in self.rows(base, new) if row["significant"]],
                         ["a", "b", "d"])

    def test_every_format_shows_the_move(self):
        sides = self.shape("tail-called"), self.shape("inlined")
        self.assertRegex(self.diff(*sides, "--children").stdout,
                         r"lookup +app +10,000 +1,000,000 +0% .* no +990,000 in\n")
        records = csv.DictReader(io.StringIO(self.diff(*sides, "--format=csv").stdout))
        self.assertEqual({row["function"]: row["moved"] for row in records if row["kind"] == "row"},
                         {"other": "0", "lookup": "990000", "probe": "-990000"})


class CompiledMoves(names.NamesCase):
    def record(self, level, *flags):
        """Samples in gcc's build, with the stacks that its instructions would give."""
        binary = self.build(level, *flags, sources="tail_call.c", to="app" + level)
        code = names.disassembly(binary)
        returns = {text.split("<")[1][:-1]: code[index + 1][0]
                   for index, (_, label, text) in enumerate(code)
                   if label == "main" and text.startswith("call")}
        jumps = any(label == "lookup" and text.startswith("jmp") and "<probe>" in text
                    for _, label, text in code)
        self.assertEqual(jumps, level == "-O2")
        hot = next(address for address, label, text in code
                   if label == ("probe" if jumps else "lookup") and text.startswith("imul"))
        entries = names.symbols(binary)
        stacks = (4 * [[entries["lookup"].start, returns["lookup"]]] +
                  396 * [[hot, returns["lookup"]]] +
                  200 * [[entries["other"].start, returns["other"]]])
        path = self.folder / f"{level}.data"
        names.profile(binary, stacks).write(path)
        return path

    def test_a_tail_call_at_o2_that_is_inlined_at_o3_is_no_change(self):
        for flags in ([], ["-g0"]):
            paths = [self.record(level, *flags) for level in ("-O2", "-O3")]
            for sides in (paths, paths[::-1]):
                for view in ("--children", "--by=function", "--by=line"):
                    with self.subTest(flags=flags, sides=sides, view=view):
                        rows = tool.json("diff", *sides, view, env=self.env)["rows"]
                        self.assertEqual([row for row in rows if row["significant"]], [])
                        self.assertTrue(any(row["moved"] for row in rows))
                        self.assertLessEqual(rows[0]["moved"], 0)
