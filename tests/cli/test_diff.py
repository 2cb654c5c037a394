# SPDX-License-Identifier: GPL-2.0-or-later
"""diff and its gate, on recordings whose counts are chosen."""

import csv
import io
import unittest

from lib import format_v1, perf_data, tool
from lib.recordings import PERIOD, Recording


def runs(*samples_by_stack, **options):
    recording = Recording(**options)
    for samples in samples_by_stack:
        recording.run(samples)
    return recording


def totals(*counts):
    """A run for each count, all in one function."""
    return runs(*({"work": count} for count in counts))


class DiffCase(unittest.TestCase):
    def diff(self, base, new, *arguments, status=0):
        folder = tool.scratch(self)
        base.save(folder / "base.data")
        new.save(folder / "new.data")
        return tool.run("diff", "base.data", "new.data", *arguments, status=status, cwd=folder)

    def json(self, base, new, *arguments, status=0):
        return self.diff(base, new, "--format=json", "--top=0", *arguments, status=status).json()

    def samples(self, base, new, *arguments, keys=("function",)):
        """Each row's keys, then its base and new counts in periods."""
        return [(*(row[key] for key in keys), row["base"] / PERIOD, row["new"] / PERIOD)
                for row in self.json(base, new, *arguments)["rows"]]


class Matching(DiffCase):
    def test_rows_come_by_absolute_change_and_those_that_came_or_went_are_marked(self):
        rows = self.json(runs({"same": 500, "less": 900, "old": 30}),
                         runs({"same": 500, "less": 600, "young": 200}))["rows"]
        self.assertEqual([(row["function"], row["presence"]) for row in rows],
                         [("less", None), ("young", "new"), ("old", "gone"), ("same", None)])
        self.assertEqual([row["significant"] for row in rows], [True, True, True, False])
        self.assertEqual([row["change_percent"] for row in rows][1:], [None, -100, 0])

    def test_compiler_suffixes_make_no_new_function(self):
        suffixes = [".isra.0", ".constprop.1", ".part.0", ".cold", ".llvm.8120398123",
                    ".lto_priv.3", ".constprop.0.isra.0.cold"]
        clones = {(("parse" + suffix, "/bin/app", "parse.c"),): 10 for suffix in suffixes}
        self.assertEqual(self.samples(runs({"parse": 100}), runs({"parse": 30, **clones})),
                         [("parse", 100, 100)])

    def test_a_clone_of_a_cxx_function_matches_it_and_overloads_stay_apart(self):
        self.assertEqual(self.samples(runs({"_Z1fi": 5, "_Z1fd": 7}),
                                      runs({"_Z1fi.isra.0": 6, "_Z1fd": 7})),
                         [("f(int)", 5, 6), ("f(double)", 7, 7)])

    def test_a_name_that_only_resembles_a_suffix_is_kept(self):
        self.assertEqual(self.samples(runs({"main.partition": 5}), runs({"main.coldest": 6})),
                         [("main.coldest", 0, 6), ("main.partition", 5, 0)])

    def test_functions_match_though_the_binary_was_renamed(self):
        def build(name, count):
            return runs({"parse": count, (("local", name, f"{name}.c"),): 9}, binary=name)

        self.assertEqual(self.samples(build("/v1", 10), build("/v2", 20)),
                         [("parse", 10, 20), ("local", 9, 9)])

    def test_static_namesakes_stay_apart_also_in_a_renamed_binary(self):
        def build(binary, first, second):
            return runs({(("step", binary, "a.c"),): first, (("step", binary, "b.c"),): second})

        for binary in ("/bin/app", "/bin/renamed"):
            self.assertEqual(self.samples(build("/bin/app", 10, 50), build(binary, 40, 30),
                                          keys=("function", "file")),
                             [("step", "a.c", 10, 40), ("step", "b.c", 50, 30)])

    def test_the_kernels_namesake_is_another_function(self):
        self.assertEqual(self.samples(runs({"memcpy": 5}), runs({(("memcpy", "[kernel]"),): 9}),
                                      keys=("module",)), [("[kernel]", 0, 9), ("app", 5, 0)])

    def test_children_survive_inlining_and_count_a_split_function_once(self):
        rows = self.samples(runs({"main parse": 10, "main parse helper": 30}),
                            runs({"main parse": 15, "main parse parse.part.0": 25}), "--children")
        self.assertEqual(rows, [("helper", 30, 0), ("main", 40, 40), ("parse", 40, 40)])

    def test_threads_match_by_name_whatever_their_ids(self):
        base = Recording().begin(tid=7, pid=7, comm="worker").samples("f", 10).end()
        new = Recording().begin(tid=8, pid=8, comm="worker").samples("f", 10)
        new.switch(tid=9, pid=8, comm="worker").samples("f", 5).end()
        self.assertEqual(self.samples(base, new, "--by=thread", keys=("comm",)),
                         [("worker", 10, 15)])

    def test_a_recording_compares_with_perf_data_and_unnamed_code_never_by_address(self):
        folder = tool.scratch(self)
        for name, address in (("a", 0x400100), ("b", 0x400900)):
            data = perf_data.PerfData()
            data.mmap(7, 0x400000, 0x1000, "/gone/app", build_id=name.encode() * 20)
            data.sample(address, pid=7, time=1, period=3000)
            data.write(folder / name)
        rows = tool.json("diff", folder / "a", folder / "b")["rows"]
        self.assertEqual([(row["function"], row["base"], row["new"]) for row in rows],
                         [("[unknown]", 3000, 3000)])
        total = tool.json("diff", folder / "a", totals(6).save(folder / "c"))["totals"][0]
        self.assertEqual((total["counter"], total["change_percent"]), ("cycles", 100))


class Statistics(DiffCase):
    def test_totals_and_wall_are_means_with_welchs_interval(self):
        result = self.json(totals(1000, 1002, 998, 1001, 999), totals(1004, 1010, 1001))
        self.assertEqual([total["counter"] for total in result["totals"]], ["cycles", "wall"])
        for total in result["totals"]:
            self.assertEqual((total["base"], total["new"]), (1000000, 1005000))
            # SciPy gives a margin of 10.47 for these runs.
            self.assertAlmostEqual(total["interval_percent"][0], 0.5 - 1.047, delta=0.01)
            self.assertAlmostEqual(total["interval_percent"][1], 0.5 + 1.047, delta=0.01)
            self.assertFalse(total["significant"])

    def test_one_run_gives_rows_a_sampling_interval_and_says_that_noise_is_unknown(self):
        base, new = runs({"f": 400, "rest": 99600}), runs({"f": 400, "rest": 99600})
        result = self.json(base, new)
        low, high = result["rows"][0]["interval_percent"]
        self.assertAlmostEqual((high - low) / 2, 196 * (2 / 400) ** 0.5, delta=1)
        self.assertIsNone(result["totals"][0]["interval_percent"])
        self.assertIn("run-to-run noise is unknown", self.diff(base, new).stdout)

    def test_a_large_ratio_to_a_small_base_has_a_wide_interval(self):
        row = self.json(runs({"f": 16, "g": 9000}), runs({"f": 1600, "g": 9000}))["rows"][0]
        self.assertGreater(row["interval_percent"][1] / row["interval_percent"][0], 2)

    def test_values_are_for_each_operation_only_when_both_sides_know_theirs(self):
        def timed(operations):
            return Recording().run({"f": 1000}, operations=operations)

        result = self.json(timed(100), timed(50))
        self.assertEqual((result["totals"][0]["base"], result["totals"][0]["new"]), (10000, 20000))
        self.assertEqual(result["rows"][0]["change_percent"], 100)
        result = self.json(timed(100), timed(0))
        self.assertEqual(result["totals"][0]["change_percent"], 0)
        self.assertIn("only base.data knows its operations", " ".join(result["warnings"]))

    def test_a_failed_run_is_left_out(self):
        result = self.json(totals(100, 100), totals(100, 100).run({"work": 7}, failed=True))
        self.assertEqual((result["new_runs"], result["totals"][0]["new"]), (2, 100 * PERIOD))


class Warnings(DiffCase):
    def test_each_difference_in_the_set_up_is_named(self):
        def machine(version, counters, period):
            facts = {"kernel": f"6.{version}", "cpu_model": f"Chip {version}",
                     "setting.turbo": ("on", "off")[version], "hostname": f"lab{version}"}
            return runs({"f": 200}, counters=counters, period=period, facts=facts)

        base = machine(0, ("cycles",), 1000)
        warnings = self.diff(base, machine(1, ("cycles", "faults"), 2000)).stderr.splitlines()
        expected = ["only new.data has faults", "period of cycles differs: 1000",
                    "kernel differs: 6.0", "CPU model differs: Chip 0", "turbo differs: on"]
        self.assertEqual(len(warnings), len(expected))
        for warning, text in zip(warnings, expected):
            self.assertIn(text, warning)
        self.assertEqual(self.diff(base, base).stderr, "")

    def test_lost_records_are_named_with_their_side(self):
        lossy = Recording().begin().samples("f", 200).lose(5).end()
        self.assertRegex(self.diff(totals(200), lossy).stderr, "new.data: 1 records? w.* lost")

    def test_no_counter_in_common_is_an_input_error(self):
        for ours, theirs in (("cycles", "cycles:u"), ("cpu/event=0x3c/", "cpu/event=0xc0/")):
            result = self.diff(runs({"f": 1}, counters=(ours,)), runs({"f": 1}, counters=(theirs,)),
                               status=2)
            self.assertIn("no counter in common", result.stderr)


class Gate(DiffCase):
    def test_a_rise_past_the_limit_fails_and_names_its_functions(self):
        base = runs({"a": 50000, "b": 40000, "c": 10000})
        new = runs({"a": 53000, "b": 42000, "c": 10000})
        verdict = self.diff(base, new, "--fail-above=cycles=4.9", "--by=cpu", status=1).stderr
        self.assertIn("a (+3.00% of the total), b (+2.00%).", verdict)
        self.assertFalse(self.json(base, new, "--fail-above=cycles=5%")["failed"])
        self.assertFalse(self.json(new, base, "--fail-above=cycles=0")["failed"])

    def test_rows_are_ranked_by_the_gate_that_failed(self):
        def build(cycles, faults):
            recording = Recording(("cycles", "faults")).begin()
            return recording.samples("slow", 100, cycles, 1).samples("hungry", 100, 9, faults).end()

        result = self.json(build(1000, 10), build(1100, 20), "--fail-above=cycles=50",
                           "--fail-above=faults=50", status=1)
        self.assertEqual([gate["failed"] for gate in result["gates"]], [False, True])
        self.assertEqual((result["rows"][0]["function"], result["rows"][0]["counter"]),
                         ("hungry", "faults"))

    def test_wall_and_counts_only_recordings_can_be_gated(self):
        def counted(value):
            return Recording(period=0).begin().samples("", 1, value, ns=value).end()

        for event in ("wall", "cycles"):
            result = self.json(counted(1000), counted(1010), f"--fail-above={event}=0.5", status=1)
            self.assertEqual((result["failed"], result["rows"]), (True, []))

    def test_with_several_runs_the_rise_must_be_significant(self):
        self.diff(totals(999, 1000, 1001), totals(1019, 1020, 1021), "--fail-above=cycles=1",
                  status=1)
        noisy = self.diff(totals(900, 1000, 1100), totals(920, 1020, 1120), "--fail-above=cycles=1")
        self.assertIn("too noisy", noisy.stderr)
        # By SciPy: the least n with t(0.975, 2n - 2) * 100 * sqrt(2 / n) <= 10.
        self.assertIn("About 770 runs a side", noisy.stderr)

    def test_quiet_runs_are_not_called_noisy(self):
        quiet = totals(999, 1000, 1001)
        self.assertNotIn("noisy", self.diff(quiet, quiet, "--fail-above=cycles=1").stderr)

    def test_what_cannot_be_judged_never_passes(self):
        good = totals(200)
        for reason, bad in {
            "run 2 failed": totals(200).run({"work": 1}, failed=True),
            "cut short": totals(200).begin().samples("work", 1),
            "invalid": Recording().run({"work": 200}, invalid=["cycles"]),
        }.items():
            for pair in ((good, bad), (bad, good)):
                result = self.diff(*pair, "--fail-above=cycles=50", status=2)
                self.assertIn(reason, result.stderr)
                self.assertEqual(result.stdout, "")
        for reason, arguments in {"unknown event 'cycels'": ["--fail-above=cycels=1"],
                                  "nothing is selected": ["--fail-above=cycles=1", "--pid=5"],
                                  "EVENT=PERCENT": ["--fail-above=cycles"],
                                  "0 or more": ["--fail-above=cycles=nan"]}.items():
            self.assertIn(reason, self.diff(good, good, *arguments, status=2).stderr)

    def test_a_loss_that_could_hide_a_rise_never_passes(self):
        def lossy(periods):
            return Recording().begin().samples("work", 1000).lose(periods * PERIOD).end()

        self.diff(totals(1000), lossy(5), "--fail-above=cycles=1")
        self.assertIn("lost enough", self.diff(totals(1000), lossy(20), "--fail-above=cycles=1",
                                               status=2).stderr)


class Formats(DiffCase):
    BASE, NEW = {"parse": 1000, "emit": 500}, {"parse": 1500, "emit": 500}

    def test_csv_has_the_totals_then_the_rows(self):
        text = self.diff(runs(self.BASE), runs(self.NEW), "--format=csv", "--top=1").stdout
        self.assertEqual([(row["kind"], row["function"], row["counter"], row["new"])
                          for row in csv.DictReader(io.StringIO(text))],
                         [("total", "", "cycles", "2000000"), ("total", "", "wall", "2000000"),
                          ("row", "parse", "cycles", "1500000")])

    def test_markdown_opens_with_the_verdict(self):
        text = self.diff(runs(self.BASE), runs(self.NEW), "--format=markdown",
                         "--fail-above=cycles=1", status=1).stdout
        self.assertRegex(text.splitlines()[0], r"gate failed.*\+33\.3%.*parse")
        self.assertIn("| parse | app | 1,000,000 | 1,500,000 | +50.0% |", text)


class OtherKeysAndDamage(DiffCase):
    @staticmethod
    def on_two_cpus(count):
        made = format_v1.Recording(cpus=2).switch(7).switch(8, cpu=1)
        for _ in range(count):
            made.sample("g@libz.so", PERIOD, cpu=1)
        return made.sample("f", PERIOD).sample("f", PERIOD)

    def test_modules_cpus_and_lines_match(self):
        for key, field, changed, same in (("module", "module", "libz.so", "bench"),
                                          ("cpu", "cpu", 1, 0), ("line", "function", "g", "f")):
            self.assertEqual(
                self.samples(self.on_two_cpus(3), self.on_two_cpus(5), "--by", key, keys=[field]),
                [(changed, 3, 5), (same, 2, 2)])

    def test_a_throttled_counter_never_passes(self):
        out = self.diff(self.on_two_cpus(3), self.on_two_cpus(3).end_run(lower_bound=1),
                        "--fail-above", "cycles=50", status=2)
        self.assertIn("throttled", out.stderr)

    def test_a_damaged_recording_never_passes(self):
        folder = tool.scratch(self)
        made = self.on_two_cpus(3).end_run().begin_run().switch(7).sample("f", 5 * PERIOD)
        data = bytearray(made.save(folder / "base").read_bytes())
        data[60] ^= 1
        out = tool.run("diff", folder / "base", "-", "--fail-above", "cycles=50", status=2,
                       input=bytes(data))
        self.assertRegex(out.stderr.splitlines()[-1], "damaged")
