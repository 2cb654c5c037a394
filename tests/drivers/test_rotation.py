# SPDX-License-Identifier: GPL-2.0-or-later
"""More events than counters, and strobes, on modelled counters. The clock counts instructions."""

import random
import statistics
import unittest

from lib import counts, model, survival, tool
from lib.guest import Guest, step

PROGRAMS = {**model.PROGRAMS, **survival.PROGRAMS}
INTEL, ZEN4 = (Guest(pmu=name, exact=True, programs=PROGRAMS) for name in ("intel", "amd"))
TWO_CPUS = Guest(pmu="intel", cpus=2, programs=PROGRAMS)
MS = 1_000_000
RUNS = 4

# Any counter can count these. In each phase each has a rate of its own, from 3 to 99.
CONFIGS = [0xb1 | mask << 8 for mask in range(1, 25)]
EVENTS = model.raw_events(CONFIGS)
CHANCE = random.Random(1)
PHASES = [(length * MS, {config: CHANCE.randrange(3, 100) for config in CONFIGS})
          for length in (111, 69, 33)]
WORKLOAD = model.phases(8, *PHASES)


def true_counts(times, only=range(len(PHASES))):
    return {f"r{config:x}:u": sum(times[at] * PHASES[at][1][config] for at in only) / 1000
            for config in CONFIGS}


def errors(found, truth):
    return [abs(found[name] / count - 1) for name, count in truth.items()]


def covers(estimated, truth):
    return [estimated[name]["interval"][0] <= count <= estimated[name]["interval"][1]
            for name, count in truth.items()]


class Rotation(unittest.TestCase):
    @step([INTEL, ZEN4], f"""
        for run in $(seq {RUNS}); do
            pmccollect stat --rotate -e {EVENTS} --format json -o ours$run -- {WORKLOAD} >truth$run
            perf stat -x, -e {EVENTS} -o perf$run -- {WORKLOAD} >perf-truth$run
        done""")
    def test_24_events_are_within_2_percent_and_no_worse_than_perfs(self, out):
        ours, perfs, covered = [], [], []
        for run in range(1, RUNS + 1):
            truth, found = true_counts(out.json(f"truth{run}")), out.json(f"ours{run}")
            ours += errors(found["total"], truth)
            covered += covers(found["estimated"], truth)
            fields = [line.split(",") for line in out.text(f"perf{run}").splitlines()[2:]]
            perfs += errors({field[2]: int(field[0]) for field in fields},
                            true_counts(out.json(f"perf-truth{run}")))
        out.path("figures").write_text(f"{statistics.mean(ours)} {statistics.mean(perfs)} "
                                       f"{statistics.mean(covered)}\n")
        self.assertLess(statistics.mean(ours), 0.02)
        self.assertLessEqual(statistics.mean(ours), statistics.mean(perfs))
        self.assertGreaterEqual(statistics.mean(covered), 0.9)

    @step([INTEL, ZEN4], f"pmccollect record --rotate -e cycles:u,{EVENTS} -- {WORKLOAD}")
    def test_each_function_is_scaled_by_its_own_rates_and_marked(self, out):
        report, times = counts.read(out, "report"), out.json()
        rows, covered = model.by_function(report), []
        self.assertEqual(list(report["estimated"]), EVENTS.split(","))
        self.assertAlmostEqual(report["total"]["cycles:u"] / sum(times), 1, delta=0.001)
        for phase in range(len(PHASES)):
            row, truth = rows[f"phase_{phase}"], true_counts(times, [phase])
            self.assertLess(statistics.mean(errors(row["values"], truth)), 0.05)
            covered += covers(row["estimated"], truth)
        self.assertGreaterEqual(statistics.mean(covered), 0.9)
        counts.assert_ledger_closes(self, counts.read(out, "info"))
        self.assertRegex(tool.run("report", "-i", out.path("pmc.data")).stdout, r"~[\d,]+ +\+-")

    @step(INTEL, f"""
        pmccollect stat --rotate --save pmc.data -o /dev/null -e cpu-clock,cs,faults,minor-faults \\
            -e major-faults,migrations,instructions:u,r400:u,{model.raw_events(CONFIGS[:8])} \\
            -- {model.phases(1, PHASES[2])}""")
    def test_16_events_that_fit_are_counted_at_once_and_exactly(self, out):
        found = counts.read(out, "report", "--region", "phases", "--by", "thread")
        self.assertEqual(len(found["counters"]), 16)
        self.assertFalse(found.get("estimated"))
        truth = true_counts([0, 0, *out.json()], [2])
        self.assertLess(max(errors(found["total"], dict(list(truth.items())[:8]))), 0.001)

    @survival.module_step(TWO_CPUS, f"""
        storm
        (for turn in 1 2 3; do sleep 0.3; echo 0 >$CPU1; sleep 0.3; echo 1 >$CPU1; done) &
        flipper=$!
        pmccollect record -a --rotate=0.5 --strobe -e cycles,{EVENTS} --duration 2
        wait $flipper
        for turn in 1 2 3; do
            timeout -s KILL 1 pmccollect record -a --rotate=0.1 -e cycles,{EVENTS} -o killed || :
        done
        kmtest watch -e $CYCLES:1000000 kmload turns 1000""")
    def test_it_survives_hotplug_and_killed_collectors(self, out):
        counts.assert_ledger_closes(self, counts.read(out, "info"))
        self.assertEqual(len(counts.read(out, "report")["estimated"]), 24)


class Strobes(unittest.TestCase):
    @step([INTEL, ZEN4], f"""
        cd /sys/module/pmu_model/parameters
        trap "echo 0 >$PWD/skid_ns; echo 0 >$PWD/access_ns" EXIT
        echo 200 >skid_ns; echo 50 >access_ns
        cd - >/dev/null
        timed() {{ start=$(date +%s%N); "$@" >/dev/null; echo $(($(date +%s%N) - start)); }}
        for rounds in 2000 20000; do
            work="{model.phases("$rounds", (20_000, {0x1b1: 1}), (20_000, {0x1b1: 10}))}"
            timed $work
            timed pmccollect record -o plain -e cycles:u,r1b1:u -- $work
            timed pmccollect record -o strobed --strobe -e cycles:u,r1b1:u -- $work
        done
        pmccollect record -o both --strobe -F 1000 -e cycles,r1b1 -- $work >/dev/null
        pmccollect record -o both-fast --strobe -e cycles,r1b1 -- $work >/dev/null""")
    def test_functions_that_alternate_every_20_us_have_their_own_rates(self, out):
        def rates(file):
            report = counts.read(out, "report", file=file)
            (cycles, misses), rows = report["counters"], model.by_function(report)
            return [1000 * rows[name]["values"][misses] / rows[name]["values"][cycles]
                    for name in ("phase_0", "phase_1")]

        times = [int(line) for line in out.stdout.split()]
        bare, plain, strobed = (times[3 + at] - times[at] for at in range(3))
        figures = {file: rates(file) for file in ("plain", "strobed", "both", "both-fast")}
        out.path("figures").write_text(f"{figures} {(strobed - bare) / (plain - bare)}\n")
        self.assertGreater(figures["plain"][0], 3)
        # In the model's kernel, and so in the handler, the rate is 10.
        for file in "strobed", "both", "both-fast":
            self.assertAlmostEqual(figures[file][0], 1, delta=0.1)
            self.assertAlmostEqual(figures[file][1], 10, delta=1)
        self.assertLess(strobed - bare, 2.5 * (plain - bare))
        counts.assert_ledger_closes(self, counts.read(out, "info", file="strobed"))
