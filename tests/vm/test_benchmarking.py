# SPDX-License-Identifier: GPL-2.0-or-later
"""stat, regions, runs and --control against known answers, and docs/benchmarking.md."""

import json
import csv
import math
import re
import statistics
import unittest

from lib import BUILD, ROOT, costs, counts, tool
from lib.guest import Guest, step
from lib.workloads import Workload

PAGE = (ROOT / "docs/benchmarking.md").read_text()
PAGE_SOURCE, = re.findall(r"```c\n(.*?)```", PAGE, re.S)
PAGE_BUILD, *PAGE_COMMANDS = re.findall(r"```sh\n(.*?)```", PAGE, re.S)


class PageProgram(Workload):
    """One of the programs that the page builds, by the page's own commands."""

    def build(self, arch, name):
        folder = BUILD / "workloads/benchmarking"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "bench.c").write_text(PAGE_SOURCE)
        compiler = f'cc() {{ aarch64-linux-gnu-gcc -Wall -Werror -I"{ROOT}/include" "$@"; }}\n'
        tool.command("sh", "-ec", compiler + PAGE_BUILD, cwd=folder)
        return folder / name


GUEST = Guest("arm64", exact=True, programs={
    **counts.programs("split", "regions", "harness", "bursts"),
    "load": costs.PROGRAMS["load"], "bench-old": PageProgram([]), "bench-new": PageProgram([])})
STAT = "pmccollect stat --format json -o stat.json"
USER = "instructions:u"

# Its runs have 1, 2, 3... million instructions, and say so.
GROWING = """sh -c 'echo >>runs; n=$(wc -l <runs); echo "did $n ops"; exec split $n 1000000'"""


def perf_count(out, event=USER):
    rows = csv.reader(out.text("perf.csv").splitlines())
    return next(int(row[0]) for row in rows if event in row)


def wording(output):
    """Without the numbers, and without the outliers that depend on them."""
    return re.findall(r"[A-Za-z][A-Za-z-]{2,}", re.sub(r"Outlier.*", "", output))


class Regions(unittest.TestCase):
    @step(GUEST, f"{STAT} -e {USER} -r 3 --by region -- regions 3 50 3000 40000")
    def test_a_region_among_other_work_is_within_200_instructions_an_entry(self, out):
        hot, = (row for row in out.json("stat.json")["rows"] if row["region"] == "hot")
        self.assertEqual(hot["entries"], 3 * 3 * 50)
        self.assertAlmostEqual(hot["values"][USER] / hot["entries"], 3000, delta=200)

    @step(GUEST, "pmccollect record -e cycles:u -c 50000 -- regions 1 52000 5000 500")
    def test_two_functions_in_a_region_far_shorter_than_the_period_split_evenly(self, out):
        functions = counts.rows(out, "function", "--region", "hot")
        self.assertGreater(sum(row["samples"] for row in functions.values()), 5000)
        first, second = (functions[name]["values"]["cycles:u"] for name in ("first", "second"))
        self.assertAlmostEqual(100 * first / (first + second), 50, delta=3)


class Counting(unittest.TestCase):
    # perf adds to the environment, which costs the C library's start-up about 900 instructions.
    @step(GUEST, f"""
        {STAT} -e {USER} -- bursts 100 200000 300000
        perf stat -x, -o perf.csv -e {USER} -- bursts 100 200000 300000""")
    def test_stat_agrees_with_perf_within_a_hundredth_of_a_percent(self, out):
        self.assertAlmostEqual(out.json("stat.json")["total"][USER] / perf_count(out), 1,
                               delta=0.0001)

    @step(GUEST, f"""
        count() {{ pmccollect stat -e {USER},cpu-clock --warmup 1 --format json "$@" -- \\
            sh -c 'bursts 100 200000 300000; sleep 0.05'; }}
        count -o summed
        count -o apart --by thread""")
    def test_totals_that_the_module_sums_are_those_of_the_threads(self, out):
        summed, apart = out.json("summed"), out.json("apart")
        self.assertEqual(summed["total"][USER], apart["total"][USER])
        self.assertLess(apart["cpus_used"], 0.9)
        self.assertAlmostEqual(summed["cpus_used"], apart["cpus_used"], delta=0.02)
        busy_ns = summed["cpus_used"] * summed["statistics"]["wall"]["mean"]
        self.assertAlmostEqual(busy_ns / summed["total"]["cpu-clock"], 1, delta=0.0001)

    @step(GUEST, """
        storm='kill -STOP $PPID; load switches 20000; kill -CONT $PPID'
        count() { pmccollect stat -e cs --buffer 64K --format json "$@" -- sh -c "$storm"; }
        count -o apart --by thread
        count -o summed
        perf stat -x, -o perf.csv -e cs -- sh -c "$storm"
        """)
    def test_a_storm_of_switches_loses_nothing_when_only_totals_are_wanted(self, out):
        self.assertAlmostEqual(out.json("summed")["total"]["cs"], perf_count(out, "cs"), delta=20)
        self.assertLess(out.json("apart")["total"]["cs"], 10000)

    @step(GUEST, f"""
        storm='split 1 20000000; kill -STOP $PPID; load processes 400; kill -CONT $PPID'
        pmccollect stat -e {USER} --buffer 64K --format json -o summed -- sh -c "$storm"
        pmccollect stat -e {USER} --by thread --format json -o whole -- sh -c "$storm"
        """)
    def test_nor_does_a_storm_of_forks_although_their_records_are_lost(self, out):
        summed, whole = out.json("summed"), out.json("whole")
        self.assertRegex(" ".join(summed["warnings"]), "records were lost")
        self.assertEqual(whole["warnings"] + summed["lower_bounds"], [])
        self.assertAlmostEqual(summed["total"][USER] / whole["total"][USER], 1, delta=0.0001)

    @step(GUEST, f"""
        {STAT} -e cycles,{USER} -I 10 --by thread -- bursts 100 200000 300000
        pmccollect stat -e {USER} -I 10 --format csv -- split 1 35000000""")
    def test_intervals_add_up_to_the_total(self, out):
        result = out.json("stat.json")
        self.assertGreaterEqual(len({interval["time"] for interval in result["intervals"]}), 5)
        for row in result["rows"]:
            for name, value in row["values"].items():
                self.assertEqual(value, sum(interval["values"][name]
                                            for interval in result["intervals"]
                                            if interval["tid"] == row["tid"]))
        lines = list(csv.DictReader(out.stdout.splitlines()))
        self.assertEqual(len(lines), 4)
        self.assertAlmostEqual(sum(int(line[USER]) for line in lines), 35000000, delta=30000)

    @step(GUEST, f"{STAT} -- sh -c 'split 1 100000000; sleep 0.3'")
    def test_wall_and_cpus_used_tell_running_from_sleeping(self, out):
        result = out.json("stat.json")
        self.assertAlmostEqual(result["wall"], 0.4e9, delta=0.03e9)
        self.assertAlmostEqual(result["cpus_used"], 0.25, delta=0.04)
        self.assertEqual(result["metrics"]["ipc"], 1)

    @step(GUEST, f"""
        events=r8:u,r08:u,r008:u,r0008:u,r00008:u,r000008:u,r0000008:u,r00000008:u,{USER}
        {STAT} --passes -e $events --metric 'same=r8:u/{USER}' -- split 1 1000000""")
    def test_passes_count_every_event_unscaled_and_keep_a_metrics_together(self, out):
        result = out.json("stat.json")
        self.assertEqual(result["runs"], 2)
        self.assertEqual(len({result["total"][name] for name in result["counters"]}), 1)
        self.assertAlmostEqual(result["total"][USER], 1000000, delta=30000)
        self.assertTrue(any(run["values"]["r8:u"] and run["values"][USER]
                            for run in result["each_run"]))


class Runs(unittest.TestCase):
    @step(GUEST, f"{STAT} -e {USER} -r 5 --warmup 2 --ops-from '([0-9]+) ops' -- {GROWING}")
    def test_statistics_match_values_worked_out_from_the_runs(self, out):
        result = out.json("stat.json")
        self.assertEqual(out.stdout, "".join(f"did {n} ops\n" for n in range(1, 8)))
        self.assertEqual([run["operations"] for run in result["each_run"]], [3, 4, 5, 6, 7])
        values = [run["values"][USER] for run in result["each_run"]]
        for before, after in zip(values, values[1:]):
            self.assertAlmostEqual(after - before, 1000000, delta=2000)
        ours = result["statistics"][USER]
        per_operation = [value / n for value, n in zip(values, range(3, 8))]
        for summary, series in (ours, values), (ours["per_operation"], per_operation):
            mean, deviation = statistics.mean(series), statistics.stdev(series)
            margin = 2.776445 * deviation / math.sqrt(5)  # Student's t for 4 degrees of freedom
            for got, expected in zip([summary["mean"], summary["deviation"], *summary["interval"]],
                                     [mean, deviation, mean - margin, mean + margin]):
                self.assertAlmostEqual(got, expected, delta=1)

    @step(GUEST, f"""
        pmccollect stat -e {USER} -r 6 --pre 'echo >>runs' -- \\
            sh -c '[ $(wc -l <runs) != 4 ] || split 1 9000000'""")
    def test_an_outlier_is_pointed_out(self, out):
        self.assertIn(f"Outlier in {USER}: run 4 ", out.stdout)

    @step(GUEST, f"""
        {STAT} -e {USER} -r 5 -- \\
            sh -c 'echo >>runs; [ $(wc -l <runs) != 3 ] || {{ split 1 9000000; exit 4; }}'""",
          status=4)
    def test_a_failed_run_stops_the_series_and_is_left_out(self, out):
        result = out.json("stat.json")
        self.assertEqual([run["failed"] for run in result["each_run"]], [False, False, True])
        self.assertEqual(result["statistics"][USER]["runs"], 2)
        self.assertLess(result["statistics"][USER]["max"], 9000000)
        self.assertIn("run 3 of 5 failed", out.stderr)

    @step(GUEST, "pmccollect stat --ops-from '([0-9]+) ops' -- echo none", status=125)
    def test_output_without_a_match_is_an_error(self, out):
        self.assertIn("--ops-from", out.stderr)

    @step(GUEST, f"""
        pmccollect record -e cycles,{USER} -r 2 -- split 1 1000000
        pmccollect record -e cycles,{USER} --append -- split 1 1000000
        cp pmc.data three.data
        pmccollect record -e cycles --append -- true || echo $?
        pmccollect record -e cycles,{USER} --append -- no-such-command || echo $?""")
    def test_append_adds_runs_and_a_refusal_leaves_the_earlier_ones(self, out):
        report = counts.read(out, "report")
        self.assertEqual(report["runs"], 3)
        self.assertAlmostEqual(report["total"][USER], 3000000, delta=90000)
        self.assertEqual(out.stdout.split(), ["2", "2"])
        self.assertEqual(out.path("pmc.data").read_bytes(), out.path("three.data").read_bytes())

    @step(GUEST, f"""
        cp $ROOT/tests/recordings/v1/arm64.data pmc.data
        pmccollect record -e cycles --append -- true || cp pmc.data refused.data
        pmccollect record -e cycles,{USER} --off-cpu --append -- split 1 1000000""")
    def test_append_to_format_1_keeps_its_runs_and_raises_its_version(self, out):
        released = ROOT / "tests/recordings/v1/arm64.data"
        before, after = released.read_bytes(), out.path("pmc.data").read_bytes()
        self.assertEqual(out.path("refused.data").read_bytes(), before)
        self.assertEqual(after[:len(before)], before[:8] + b"\3" + before[9:])
        old, new = tool.json("report", "-i", released), counts.read(out, "report")
        self.assertEqual(new["runs"], 3)
        self.assertAlmostEqual(new["total"][USER] - old["total"][USER], 1000000, delta=30000)


class Control(unittest.TestCase):
    @step(GUEST, f"""
        ctl=$TMPDIR/harness.ctl ack=$TMPDIR/harness.ack
        mkfifo $ctl $ack
        set -- -D -1 --control fifo:$ctl,$ack -- harness $ctl $ack 9000000 2000000
        perf stat -x, -o perf.csv -e {USER} "$@"
        {STAT} -e {USER} "$@"
        pmccollect record -e cycles,{USER} "$@" """)
    def test_one_harness_works_with_both_and_its_set_up_is_only_in_other(self, out):
        result = out.json("stat.json")
        self.assertAlmostEqual(perf_count(out), 2000000, delta=1000)
        self.assertAlmostEqual(result["total"][USER], 2000000, delta=1000)
        self.assertLess(result["wall"], 4e6)
        functions = counts.rows(out, "function")
        self.assertIn("measured", functions)
        self.assertFalse({"set_up", "tear_down"} & set(functions))
        info = counts.read(out, "info")
        counts.assert_ledger_closes(self, info)
        self.assertGreater(info["ledger"][USER]["other"], 18000000)

    @step(GUEST, f"{STAT} -e {USER} -D 60 -- split 1 100000000")
    def test_a_delay_leaves_the_start_out(self, out):
        self.assertAlmostEqual(out.json("stat.json")["total"][USER], 40e6, delta=6e6)


class Page(unittest.TestCase):
    @step(GUEST, "cp ../bin/bench-* .\n" + "".join(PAGE_COMMANDS))
    def test_the_worked_example_runs_and_shows_what_it_says(self, out):
        shown, = re.findall(r"```text\n(.*?)```", PAGE, re.S)
        self.assertEqual(wording(shown), wording(out.text("counts.txt")))
        self.assertIn("main", counts.rows(out, "function", "--region", "lookup"))
        totals = tool.json("diff", out.path("old.data"), out.path("new.data"))["totals"]
        slower, = (total for total in totals if total["counter"] == "instructions")
        self.assertTrue(slower["significant"] and slower["change_percent"] > 0)


class Compare(unittest.TestCase):
    @step(GUEST, """
        pmccollect compare -r 1 --warmup 0 -e instructions:u --format json -o out.json true \\
            'dd if=/dev/zero of=/dev/null bs=8M count=1'
    """)
    def test_the_module_records_both_and_a_small_peak_is_a_bound_though_the_kernel_lags(self, out):
        result = json.loads(out.path("out.json").read_text())
        memory, = (total for total in result["totals"] if total["counter"] == "peak-memory")
        self.assertAlmostEqual(memory["new"], 10 << 20, delta=2 << 20)
        self.assertEqual([text.partition(":")[0] for text in result["warnings"]
                          if "upper bound" in text], ["true"])
