# SPDX-License-Identifier: GPL-2.0-or-later
"""Small recordings that hold a great deal. tests/stress has larger ones, and times them."""

import unittest

from lib import crafted, tool
from lib.crafted import DEPTH, SHAPES, TICK, Crafted, each


def forks(count):
    return Crafted().fill((b"\x8a" + TICK + b"\0") * count).to_bytes()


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
        data = SHAPES["deep_recursion"]().made.to_bytes()
        rows = tool.json("report", "--children", "-i-", input=data)["rows"]
        self.assertEqual([(row["function"], row["inclusive_samples"]) for row in rows[:2]],
                         [("f1", DEPTH + 1), ("f2", DEPTH)])

    def test_a_call_in_the_middle_of_a_recursion_is_not_skipped(self):
        made = Crafted(functions=4)
        made.chain([1] * 300 + [3] + [1] * 300 + [4] + [1] * 300)
        made.fill(b"".join(made.sample(2 + depth) for depth in (300, 301, 601, 602, 902)))
        rows = tool.json("report", "--children", "-i-", input=made.to_bytes())["rows"]
        samples = {row["function"]: row["inclusive_samples"] for row in rows}
        self.assertEqual([samples[name] for name in ("f1", "f3", "f4")], [6, 4, 2])

    def test_the_callers_of_a_function_that_calls_itself_fold_into_one_step(self):
        made = Crafted()
        made.chain([1] + [2] * (DEPTH - 1))
        made.fill(each(lambda depth: made.sample(2 + depth), DEPTH))
        tree = tool.run("report", "--callers=f2", "--format=csv", "-i-", input=made.to_bytes())
        self.assertEqual([line.split(",")[2:4] for line in tree.stdout.splitlines()[1:]],
                         [[str(DEPTH), "f2"], [str(DEPTH), "f1"]])


class Caps(unittest.TestCase):
    """Each refuses the view that multiplies its input, and no other."""

    def check(self, made, command, refusal, samples):
        folder = tool.scratch(self)
        (folder / "pmc.data").write_bytes(made.to_bytes())
        result = tool.run(*command.split(), cwd=folder, status=2)
        self.assertRegex(result.stderr, refusal + ".*; select less with --pid")
        self.assertEqual(result.stdout, "")
        self.assertEqual(tool.json("report", "--by=cpu", cwd=folder)["samples"], samples)

    def test_threads_times_frames_are_too_many_rows(self):
        made = Crafted(functions=2000, depth=2000)
        made.in_threads(2500, made.sample(2000))
        self.check(made, "report --children --by thread,function", crafted.ROWS, 2501)

    def test_with_1024_counters_a_tree_has_a_64th_of_the_nodes(self):
        made = Crafted(functions=1000, depth=1000, counters=1024)
        made.in_threads(100, made.sample(1000))
        self.check(made, "export --threads label", r"limit of 66\d\d\d rows or tree nodes", 101)

    def test_calls_that_share_no_callers_are_too_many_nodes(self):
        made = Crafted(functions=502, counters=1024)
        made.chain(frame for n in range(500) for frame in (2, n + 3))
        made.fill(each(lambda n: made.sample(1 + 2 * n), 500))
        self.check(made, "report --callers f2", crafted.ROWS, 501)

    def test_a_sample_at_each_depth_is_too_many_frames(self):
        for shape, command in (("deep_calls", "report --children"),
                               ("deep_calls", "export --format gmon -o gmon"),
                               ("deep_recursion", "report --callers f2")):
            with self.subTest(command=command):
                self.check(SHAPES[shape]().made, command, crafted.WALKED_FRAMES, DEPTH + 1)

    def test_a_long_name_in_many_rows_or_nodes_is_too_many_bytes(self):
        made = Crafted(functions=3, depth=3, name=lambda n: f"f{n}" + "x" * (n > 2) * 1_000_000)
        made.chain([3, 1] * 2000 + [2])
        made.in_threads(2000, made.sample(3)).add(made.sample(made.sizes[crafted.STACKS]))
        for command in ("report --by thread,function", "report --callers f2",
                        "export --event samples -o out.svg"):
            with self.subTest(command=command):
                self.check(made, command, crafted.NAME_BYTES, 2002)

    def test_many_functions_in_many_runs_are_too_many_values(self):
        made = SHAPES["functions_in_one_run_of_many"]().made
        for command in "report --top 0", "diff pmc.data pmc.data":
            with self.subTest(command=command):
                self.check(made, command, crafted.ROWS_TIMES_RUNS, 40_001)

    def test_one_name_in_many_binaries_is_too_many_pairs_to_match(self):
        self.check(Crafted().add_binaries(10_000), "diff pmc.data pmc.data", crafted.NAMESAKES,
                   10_001)

    def test_a_thread_name_or_a_path_may_have_4096_bytes_and_dump_shows_a_longer_one(self):
        for string in 1, 3:  # the binary's path, and the thread's name
            for length, status in (4096, 0), (4097, 2):
                made = Crafted(functions=3,
                               name=lambda n: f"f{n}".ljust(length * (n == string), "x"))
                data = made.fill(b"\x8c" + TICK + b"\3").to_bytes()
                result = tool.run("report", "-i-", input=data, status=status)
                self.assertEqual(crafted.NAME_LENGTH in result.stderr, bool(status))
                self.assertIn("sample", tool.run("dump", "-i-", input=data).stdout)
