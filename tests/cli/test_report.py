# SPDX-License-Identifier: GPL-2.0-or-later
"""report, on recordings whose counts the test chooses."""

import csv
import hashlib
import io
import statistics
import subprocess
import unittest
from pathlib import Path

from lib import recordings, tool
from lib.format_v1 import OTHER, Recording


def two_threads():
    made = Recording("cycles", "instructions:u", cpus=2, facts={"command": "./bench"})
    made.domain("/a").switch(7, "main").domain("/b", cpu=1).switch(8, "worker", pid=7, cpu=1)
    for _ in range(70):
        made.sample("main;parse", 100, 50)
    for _ in range(40):
        made.sample("start;copy@libc.so", 50, 200, cpu=1)
    # No sample says what it does in this domain.
    return made.domain("/c").work(9, 3).switch(99, "collector", role=OTHER).work(5000, 5000)


def report(made, *arguments, **options):
    return tool.run("report", "-i", "-", *arguments, input=made.to_bytes(), **options)


def rows(made, *arguments):
    return report(made, "--format", "json", *arguments).json()["rows"]


def cycles_by(made, key, *arguments):
    return {row[key]: row["values"]["cycles"] for row in rows(made, *arguments)}


class Rows(unittest.TestCase):
    def test_json_has_the_documented_keys(self):
        document = report(two_threads(), "--format", "json").json()
        self.assertEqual((document["schema"], document["counters"], document["samples"]),
                         (1, ["cycles", "instructions:u"], 110))
        self.assertEqual(document["total"], {"cycles": 9009, "instructions:u": 11503})
        self.assertEqual(
            [(row["function"], row["module"], row["samples"], row["purity"], row["values"])
             for row in document["rows"]],
            [("parse", "bench", 70, 1, {"cycles": 7000, "instructions:u": 3500}),
             ("copy", "libc.so", 40, 1, {"cycles": 2000, "instructions:u": 8000}),
             ("[unsampled]", None, 0, None, {"cycles": 9, "instructions:u": 3})])

    def test_rows_add_up_under_every_key(self):
        for key in ("function", "line", "pc", "module", "thread", "process", "cpu", "domain",
                    "region", "thread,function,cpu"):
            for children in ([], ["--children"]):
                found = rows(two_threads(), "--by", key, "--top", "0", *children)
                self.assertEqual((sum(row["samples"] for row in found),
                                  sum(row["values"]["cycles"] for row in found)), (110, 9009), key)

    def test_each_key_gives_its_own_fields(self):
        made = two_threads()
        self.assertEqual([(row["tid"], row["pid"], row["comm"])
                          for row in rows(made, "--by=thread")], [(7, 7, "main"), (8, 7, "worker")])
        self.assertEqual(cycles_by(made, "comm", "--by", "process"), {"main": 9009})
        self.assertEqual(cycles_by(made, "cpu", "--by", "cpu"), {0: 7009, 1: 2000})
        self.assertEqual(cycles_by(made, "domain", "--by", "domain"),
                         {"/a": 7000, "/b": 2000, "/c": 9})
        first = rows(made, "--by", "pc")[0]
        self.assertRegex(first["pc"], r"^0x[0-9a-f]+04$")
        self.assertEqual((first["function"], first["file"], first["line"]), ("parse", None, None))

    def test_a_region_shows_its_entries(self):
        made = Recording().switch(7)
        for _ in range(3):
            made.work(1000).region("loop").work(7).region(None)
        self.assertEqual([(row["region"], row["entries"], row["values"]["cycles"])
                          for row in rows(made, "--by", "region")],
                         [(None, 0, 3000), ("loop", 3, 21)])

    def test_purity_follows_its_formula(self):
        made = Recording().switch(7)
        for name in "aaaabbbb" * 10 + "cd" * 10:
            made.sample(name, 1)
        self.assertEqual({row["function"]: row["purity"] for row in rows(made)},
                         {"a": round((0.75 - 0.4) / 0.6, 4), "b": 0.5833, "c": 0, "d": 0})

    def test_many_ended_processes_keep_their_counts_and_purity(self):
        """There are enough for the report to fold them into one as it reads."""
        made, processes = Recording().switch(7), 5000
        for tid in range(100, 100 + processes):
            made.fork(tid).switch(tid)
            for name in "aaaabcdefghijklmnopq":
                made.sample(name, 3)
            made.exit().work(20).switch(7, dead=True)
        found = {row["function"]: (row["samples"], row["values"]["cycles"], row["purity"])
                 for row in rows(made, "--top", "0")}
        self.assertEqual((found["a"][::2], found["q"][::2]),
                         ((4 * processes, round((0.75 - 0.2) / 0.8, 4)), (processes, 0)))
        # A process's first sample also ends the period in which the last one exited.
        self.assertAlmostEqual(found["a"][1], 32 * processes, delta=20)
        self.assertAlmostEqual(found["q"][1], 3 * processes, delta=20)
        self.assertEqual(cycles_by(made, "pid", "--by", "process", "--top", "0"),
                         dict.fromkeys(range(100, 100 + processes), 80))

    def test_threads_that_have_left_for_good_take_no_memory(self):
        """One that has only exited, as thread 8, may still run."""
        processes = 150_000

        def peak_bytes(dead):
            made = Recording().switch(7, "sh").sample("waits", 5).fork(8).switch(8).region("late")
            made.exit().switch(7)
            for tid in range(100, 100 + processes):
                made.fork(tid).switch(tid).exit().work(1).switch(7, dead=dead)
            made.switch(8).work(40).switch(7, dead=True)
            path = made.save(tool.scratch(self) / "pmc.data")
            done, peak_kb = tool.run_with_peak_kb("report", "-i", path, "--by", "region",
                                                  "--comm", "sh", "--format", "json")
            self.assertEqual([row["values"]["cycles"] for row in done.json()["rows"]],
                             [processes + 5, 40])
            return peak_kb * 1024

        self.assertGreater(peak_bytes(dead=False) - peak_bytes(dead=True), 32 * processes)

    def test_the_heap_is_offered_huge_pages_before_the_input_is_read(self):
        if not Path("/sys/kernel/mm/transparent_hugepage").exists():
            self.skipTest("this kernel has no transparent huge pages")
        with subprocess.Popen([tool.PATH, "report", "-i-"], stdin=subprocess.PIPE, bufsize=0,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            # More than a pipe holds, so it has started to read; and it waits for the end.
            made = Recording().switch(7, "sh")
            made.sample(";".join(hashlib.sha256(b"%d" % n).hexdigest() for n in range(4000)), 1)
            process.stdin.write(made.to_bytes()[:-100])
            self.assertRegex(Path(f"/proc/{process.pid}/smaps").read_text(), r"VmFlags:.* hg")

    def test_sort_takes_an_event_an_index_a_metric_or_samples(self):
        for key, first in (("instructions:u", "copy"), ("instructions", "copy"), ("1", "copy"),
                           ("0", "parse"), ("samples", "parse"), ("ipc", "copy"), ("sym", "parse")):
            found = rows(two_threads(), "--sort", key, "--top=1")
            self.assertEqual([row["function"] for row in found], [first], key)

    def test_each_filter_keeps_its_own_counts(self):
        for arguments, total in ((["--pid", "7"], 9009), (["--tid", "8"], 2000),
                                 (["--comm", "worker,nobody"], 2000), (["--cpu", "0"], 7009),
                                 (["--domain", "/b"], 2000), (["--time", "0.0195,0.0295"], 1000)):
            found = report(two_threads(), "--format", "json", *arguments).json()
            self.assertEqual(found["total"]["cycles"], total, arguments)

    def test_an_empty_selection_names_the_filter(self):
        out = report(two_threads(), "--cpu", "0", "--comm", "collector")
        self.assertIn("nothing matches --comm collector;", out.stderr)
        out = report(two_threads(), "--cpu", "0", "--tid", "8")
        self.assertIn("--tid 8 together with --cpu 0", out.stderr)


class Callers(unittest.TestCase):
    def setUp(self):
        self.made = (Recording().switch(7).sample("main;a;walk;walk;walk;leaf", 60)
                     .sample("main;b;walk", 30).sample("main;b", 10))

    def test_children_count_recursion_once(self):
        self.assertEqual(
            {row["function"]: (row["inclusive"]["cycles"], row["values"]["cycles"])
             for row in rows(self.made, "--children")},
            {"main": (100, 0), "walk": (90, 30), "a": (60, 0), "leaf": (60, 60), "b": (40, 10)})

    def test_callers_form_a_tree(self):
        self.assertEqual([(row["depth"], row["function"], row["values"]["cycles"])
                          for row in rows(self.made, "--callers", "walk")],
                         [(0, "walk", 90), (1, "a", 60), (2, "main", 60),
                          (1, "b", 30), (2, "main", 30)])

    def test_each_candidate_that_is_listed_picks_one_function(self):
        places = [("/bin/a", ""), ("/bin/a", "x/util.c"), ("/bin/a", "y/util.c"),
                  ("/bin/b", "x/util.c"), ("/bin/b", "@scope/z.c"), ("/bin/c", "x/util.c")]
        path = recordings.Recording().run(
            {(("step", *place),): count for count, place in enumerate(places, 1)}
        ).save(tool.scratch(self) / "pmc.data")
        listed = tool.run("report", "-i", path, "--callers=step", status=2).stderr.splitlines()[1:]
        self.assertCountEqual(
            [tool.json("report", "-i", path, "--callers", name.strip())["rows"][0]["samples"]
             for name in listed], range(1, len(places) + 1))

    def test_an_ambiguous_name_lists_the_candidates(self):
        self.made.sample("main;walk@libc.so", 5)
        self.assertRegex(report(self.made, "--callers", "walk", status=2).stderr,
                         r"ambiguous.*\n +walk@bench\n +walk@libc.so")
        self.assertEqual(rows(self.made, "--callers", "walk@libc.so")[0]["values"], {"cycles": 5})
        self.assertIn("did you mean 'leaf'",
                      report(self.made, "--callers", "leef", status=2).stderr)


class Derived(unittest.TestCase):
    def test_ratios_are_marked_or_unknown_where_they_cannot_be_trusted(self):
        made = two_threads().switch(7).sample("rare", 10, 0)
        found = {row["function"]: row for row in rows(made, "--metric", "cpi=cycles/instructions")}
        self.assertEqual(found["parse"]["metrics"], {"ipc": 0.5, "cpi": 2})
        self.assertEqual(found["parse"]["unreliable_metrics"], [])
        self.assertEqual(found["rare"]["unreliable_metrics"], ["ipc", "cpi"])
        blended = Recording("cycles", "instructions").switch(7)
        for name in "ab" * 50:
            blended.sample(name, 10, 10)
        self.assertEqual(rows(blended)[0]["unreliable_metrics"], ["ipc"])
        lone = rows(Recording("cycles", "x").switch(7).sample("f", 1, 0), "--metric", "r=cycles/x")
        self.assertIsNone(lone[0]["metrics"]["r"])

    def test_runs_are_summed_and_a_failed_one_is_left_out_of_the_spread(self):
        made = Recording()
        for count in (100, 110, 132):
            made.switch(7).sample("f", count).end_run(operations=10).begin_run()
        row, = rows(made.switch(7).sample("f", 1).end_run(status=3))
        self.assertEqual(row["values"]["cycles"], 343)
        self.assertAlmostEqual(row["per_operation"]["cycles"], 11.4)
        self.assertAlmostEqual(row["spread_percent"]["cycles"],
                               100 * statistics.stdev([100, 110, 132]) / 114)

    def test_a_thread_of_one_run_has_no_spread(self):
        made = Recording().switch(7).sample("f", 100).end_run(operations=10)
        made.begin_run().switch(8).sample("f", 50).end_run(operations=10)
        self.assertEqual([(row["per_operation"]["cycles"], row["spread_percent"]["cycles"])
                          for row in rows(made, "--by", "thread")], [(10, None), (5, None)])

    def test_a_counter_that_stopped_is_never_shown_as_a_number(self):
        made = two_threads().end_run(invalid=2, lower_bound=1)
        document = report(made, "--format", "json").json()
        self.assertEqual(document["total"], {"cycles": 9009, "instructions:u": None})
        self.assertEqual(document["rows"][0]["metrics"], {"ipc": None})
        self.assertRegex(report(made).stdout, r">=7,000 +invalid")
        self.assertIn("throttled", report(made).stderr)


class Table(unittest.TestCase):
    def test_it_shows_shares_counts_ipc_and_purity(self):
        out = report(two_threads()).stdout
        self.assertRegex(out, r"77\.7% +7,000 +30\.4% +3,500 +0\.50 +70 +1\.00 +parse +bench")
        self.assertEqual(report(two_threads()).stderr, "")

    def test_it_fits_the_terminal(self):
        made = two_threads().switch(9, "another").sample("long_name_" * 30, 99999)
        for width in (40, 60, 80, 132):
            lines = report(made, env={"COLUMNS": str(width)}).stdout.splitlines()
            self.assertLessEqual(max(map(len, lines)), width)
            self.assertRegex(lines[3], r"^ *91\.7%.*long_name_long")

    def test_it_says_when_it_is_unreliable(self):
        out = report(Recording().switch(7).sample("f", 75).work(25).lose(12)).stderr
        self.assertIn("12 records were lost, with up to 25.0% of cycles", out)
        self.assertIn("too few samples", out)

    def test_csv_has_plain_numbers(self):
        first = next(csv.DictReader(io.StringIO(report(two_threads(), "--format", "csv").stdout)))
        self.assertEqual((first["function"], first["cycles"], first["samples"], first["ipc"]),
                         ("parse", "7000", "70", "0.5"))


class Refusals(unittest.TestCase):
    def test_each_bad_option_gets_one_line_with_a_remedy(self):
        for arguments, words in (
                (["--by", "fucntion"], "did you mean 'function'"),
                (["--sort", "nope"], "cycles, instr"),
                (["--sort", "2"], "index 2"), (["--top", "-1"], "whole number"),
                (["--time", "3,1"], "does not end after"),
                (["--format", "xml"], "table, json, csv"),
                (["--metric", "x=cycles+*"], "column 10"), (["--childern"], "--children"),
                (["-g"], "--callers"), (["--by", "core_type"], "does not say"),
                (["--top"], "needs a value")):
            out = report(two_threads(), *arguments, status=2)
            self.assertEqual((out.stdout, out.stderr.count("\n")), ("", 1), arguments)
            self.assertIn(words, out.stderr)

    def test_a_refusal_harms_no_file(self):
        folder = tool.scratch(self)
        path = two_threads().save(folder / "pmc.data")
        (folder / "kept").write_text("kept")
        self.assertIn("overwrite", tool.run("report", "-o", path, cwd=folder, status=2).stderr)
        tool.run("report", "-o", "kept", "--sort", "nope", cwd=folder, status=2)
        self.assertEqual((path.read_bytes(), (folder / "kept").read_text()),
                         (two_threads().to_bytes(), "kept"))

    def test_a_full_disk_is_an_error(self):
        self.assertIn("No space", report(two_threads(), "-o", "/dev/full", status=2).stderr)
