# SPDX-License-Identifier: GPL-2.0-or-later
"""--module, --function and --no-kernel, in each reader."""

import re
import unittest

from lib import consumers, tool
from lib.recordings import Recording

COPY = ("copy", "/lib/libc.so.6")
READ = ("vfs_read", "[kernel]")


def job(parses=60, runs=1):
    made = Recording(("cycles", "instructions"))
    for _ in range(runs):
        made.begin(region="hot")
        for _ in range(10):
            made.samples("main parse", parses // 10, 1000, 2000)
            made.samples(["main", "parse", COPY], 3, 1000, 500)
            made.samples(["main", "load", READ], 2, 1000, 100)
            made.samples("main load", 1, 1000, 1000)
        made.samples("main parse.cold", 4).samples("main.work", 3).samples(["_Z3addii"], 2)
        made.samples([("do_softirq", "[kernel]")], 5).end()
    return made


class CodeFilters(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        job().save(self.folder / "pmc.data")

    def run_tool(self, *arguments, **options):
        return tool.run(*arguments, cwd=self.folder, **options)

    def report(self, *arguments):
        return tool.json("report", *arguments, cwd=self.folder)

    def samples(self, *arguments, key="samples"):
        return {row["function"]: row[key] for row in self.report(*arguments)["rows"]}

    def test_a_function_keeps_the_row_that_it_has_without_the_filter(self):
        whole, = (row for row in self.report()["rows"] if row["function"] == "copy")
        for option in ("--function=copy", "--module=libc", "--module=libc.so.6",
                       "--dsos=/lib/libc.so.6", "--symbols=copy@libc.so.6"):
            found = self.report(option)
            self.assertEqual((found["rows"], found["samples"], found["total"]),
                             ([whole], 30, {"cycles": 30000, "instructions": 15000}), option)

    def test_names_are_whole_but_for_parameters_and_a_compiler_s_suffix(self):
        self.assertEqual(self.samples("--function=parse,load"),
                         {"parse": 60, "parse.cold": 4, "load": 10})
        for name in ("add", "add(int, int)", "_Z3addii"):
            self.assertEqual(self.samples("--function", name), {"add(int, int)": 2})
        for options in (["--function=main"], ["--module=lib"], ["--function=copy", "--module=app"]):
            out = self.run_tool("report", *options, "--format=json")
            self.assertEqual(out.json()["rows"], [])
            self.assertIn("the selection is empty", out.stderr)

    def test_a_list_may_hold_a_name_with_commas(self):
        self.assertEqual(self.samples("--function=add(int, int),load"),
                         {"add(int, int)": 2, "load": 10})

    def test_the_kernel_needs_no_brackets(self):
        self.assertEqual(self.samples("--module=kernel"), {"vfs_read": 20, "do_softirq": 5})

    def test_a_name_that_matches_nothing_is_pointed_out(self):
        for options, missed in ((["--function=load,prase"], ["--function prase"]),
                                (["--module=libz", "--module=libc"], ["--module libz"]),
                                (["--function=main,copy", "--children"], []),
                                (["--function=add(int, int)"], [])):
            said = self.run_tool("report", *options).stderr
            self.assertEqual(re.findall("no selected sample is in (.*)", said), missed)

    def test_children_has_the_named_rows_with_all_that_they_call(self):
        self.assertEqual(self.samples("--children", "--function=main,load",
                                      key="inclusive_samples"), {"main": 124, "load": 30})
        rows = self.report("--children", "--by=module", "--module=app")["rows"]
        self.assertEqual([(row["module"], row["inclusive_samples"]) for row in rows],
                         [("app", 129)])

    def test_totals_say_that_they_are_not_counted(self):
        out = self.run_tool("report", "--by=region", "--function=copy")
        self.assertRegex(out.stdout, r"~30,000 .* hot")
        self.assertRegex(out.stderr, "keeps 30 of 134 samples.*not counted")
        self.assertNotIn("totals are exact", out.stderr)
        found = self.report("--by=region", "--function=copy")
        self.assertTrue(found["sampled_totals"])
        self.assertEqual([row["entries"] for row in found["rows"]], [1])
        self.assertFalse(self.report("--no-kernel")["sampled_totals"])

    def test_a_gate_allows_for_the_noise_of_sampling(self):
        for name, parses in (("base", 60), ("new", 70), ("slow", 300)):
            job(parses, runs=3).save(self.folder / f"{name}.data")
        gate = ["diff", "--fail-above=cycles=1", "base.data"]
        self.assertIn("one run cannot show",
                      self.run_tool(*gate, "pmc.data", "--function=parse", status=2).stderr)
        self.run_tool(*gate, "new.data", status=1)
        self.assertIn("too noisy", self.run_tool(*gate, "new.data", "--function=parse").stderr)
        self.run_tool(*gate, "slow.data", "--function=parse", status=1)
        self.run_tool(*gate, "slow.data", "--function=copy")

    def test_no_kernel_moves_counts_to_the_user_caller(self):
        found = self.report("--no-kernel")
        self.assertEqual(found["total"], self.report()["total"])
        rows = {row["function"]: row["values"] for row in found["rows"]}
        self.assertEqual((rows["load"], rows["[kernel]"]["cycles"], "vfs_read" in rows),
                         ({"cycles": 30000, "instructions": 12000}, 5000, False))
        self.assertEqual(self.samples("--no-kernel", "--function=load"), {"load": 30})
        self.assertEqual(self.samples("--no-kernel", "--callees=load"), {"load": 30})

    def test_no_kernel_gives_a_tally_the_callers_of_its_samples(self):
        made = Recording(tally=True).begin().samples(["main", "load", READ], 3)
        made.tally([READ], 500).end().save(self.folder / "pmc.data")
        self.assertEqual([(row["function"], row["values"]["executed:k"])
                          for row in self.report("--no-kernel")["rows"]], [("load", 500)])

    def test_other_readers_take_them(self):
        self.assertEqual(
            consumers.folded_counts(self.run_tool("export", "--module=[kernel]").stdout),
            {"main;load;vfs_read": 20, "do_softirq": 5})
        self.assertEqual(self.samples("--tree", "--module=libc"),
                         {"[all]": 30, "main": 30, "parse": 30, "copy": 30})
        self.assertEqual(
            self.run_tool("annotate", "load", "--no-kernel", "--format=json").json()["samples"], 30)
        events = tool.json("dump", "--no-kernel", "--function=load", cwd=self.folder)["events"]
        self.assertEqual([event["frames"] for event in events if "frames" in event],
                         [["load", "main"]] * 30)

    def test_what_has_no_stacks_refuses_them(self):
        for command in ("info", "sched", "report --by lock", "export --format trace"):
            for option in ("--module=app", "--no-kernel"):
                self.assertIn("is about samples' stacks",
                              self.run_tool(*command.split(), option, status=2).stderr)
        Recording(period=0).begin().samples("", 1, 70).end().save(self.folder / "pmc.data")
        self.assertIn("no samples to filter",
                      self.run_tool("report", "--function=f", status=2).stderr)
