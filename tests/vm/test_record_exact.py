# SPDX-License-Identifier: GPL-2.0-or-later
"""record against known answers, in guests whose clocks count instructions."""

import unittest

from lib import counts, tool
from lib.guest import Guest, step

PROGRAMS = counts.programs("bursts", "split", "faults", "naps")
ARM = [Guest("arm64", kernel, exact=True, programs=PROGRAMS) for kernel in counts.KERNELS]
X86 = Guest("x86_64", "6.1", exact=True, programs=PROGRAMS)
ALL = [*ARM, X86]


def shares(out):
    """Each of split's functions, as a percentage of the whole of the first counter."""
    report = counts.read(out, "report")
    first = report["counters"][0]
    return {row["function"]: 100 * row["values"][first] / report["total"][first]
            for row in report["rows"]}


class ExactCounts(unittest.TestCase):
    @step(ARM, "pmccollect record -e cycles,instructions:u -- bursts 400 2000 20000 50000")
    def test_threads_that_run_in_short_bursts_are_charged_in_full(self, out):
        threads = counts.rows(out, "thread", column="comm")
        for length in 2000, 20000, 50000:
            self.assertAlmostEqual(threads[f"burst-{length}"]["values"]["instructions:u"],
                                   400 * length, delta=30000)

    @step(ARM, "pmccollect record -e cycles,instructions:u -c 1000000000 -- split 1 1000000")
    def test_a_command_too_short_for_a_sample_still_has_its_totals(self, out):
        report = counts.read(out, "report")
        self.assertEqual(report["samples"], 0)
        self.assertAlmostEqual(report["total"]["instructions:u"], 1000000, delta=30000)

    @step([ARM[0], X86], "env -u PMCCOLLECT_PERIOD pmccollect -- split 1 200000000")
    def test_the_default_is_1000_hz_of_what_the_machine_counts_and_a_line_says_so(self, out):
        events = "cycles,instructions" if out.guest.arch == "arm64" else "cpu-clock"
        self.assertIn(f"sampled {events} at 1000 Hz", out.stderr)
        self.assertIn("first", out.stdout)
        self.assertAlmostEqual(counts.read(out, "info")["samples"], 200, delta=40)


class Split(unittest.TestCase):
    @step(ALL, """
        cp ../bin/split copy
        pmccollect record -- ./copy 10 14000000 4000000 2000000
        pmccollect report --format json >guest.json
        rm copy""")
    def test_70_20_10_is_within_a_point_and_reads_the_same_without_the_binary(self, out):
        report = counts.read(out, "report")
        ours = {row["function"]: row["values"][report["counters"][0]] for row in report["rows"]}
        whole = ours["first"] + ours["second"] + ours["third"]
        for function, truth in ("first", 70), ("second", 20), ("third", 10):
            self.assertAlmostEqual(100 * ours[function] / whole, truth, delta=1)
        self.assertEqual(report, out.json("guest.json"))

    @step(ARM[0], """
        pmccollect record -e instructions:u -c 100000 -- split 2 14000000 4000000 2000000""")
    def test_user_instructions_are_sampled_on_time_though_qemu_interrupts_late(self, out):
        report = counts.read(out, "report")
        ours = {row["function"]: row["values"]["instructions:u"] for row in report["rows"]}
        for function, truth in ("first", 28e6), ("second", 8e6), ("third", 4e6):
            self.assertAlmostEqual(ours[function], truth, delta=3e5)
        self.assertAlmostEqual(report["samples"], 400, delta=20)
        self.assertIn("sampled cycles:u,instructions:u", out.stderr)

    @step(ARM[0], "pmccollect record -q -e cycles,instructions/period=100000/ -- split 1 1000000")
    def test_a_further_trigger_that_qemu_serves_late_is_warned_of(self, out):
        self.assertIn("QEMU interrupts late for 'instructions/period=100000/'", out.stderr)

    @step(ALL, "pmccollect record -c 50000 -- split 5000 25000 25000")
    def test_a_loop_as_long_as_the_period_splits_evenly_with_low_purity(self, out):
        functions = counts.rows(out, "function")
        self.assertGreater(sum(row["samples"] for row in functions.values()), 4900)
        for name in "first", "second":
            self.assertAlmostEqual(shares(out)[name], 50, delta=3)
            self.assertLess(functions[name]["purity"], 0.2)


class Triggers(unittest.TestCase):
    @step(ALL, "pmccollect record -- split 3 10000000 10000000")
    def test_long_phases_have_high_purity(self, out):
        for name in "first", "second":
            self.assertGreater(counts.rows(out, "function")[name]["purity"], 0.9)

    @step(ARM, "pmccollect record -e cycles,page-faults/period=1/ -- faults 200 400000")
    def test_a_trigger_lands_where_it_fires_though_the_time_goes_elsewhere(self, out):
        functions = counts.rows(out, "function")
        self.assertGreater(shares(out)["compute"], 90)
        self.assertEqual(functions["touch"]["values"]["page-faults/period=1/"], 200)
        self.assertEqual(functions["compute"]["values"]["page-faults/period=1/"], 0)

    @step(ARM[0], "pmccollect record -e cycles,r8,r08,r008,r0008,r00008,r000008,r0000008 -- true",
          status=2)
    def test_the_event_that_does_not_fit_the_pmu_is_named(self, out):
        self.assertRegex(out.stderr, r"no counter left for 'r0+8'.*--passes")
        self.assertFalse(out.path("pmc.data").exists())


class Safety(unittest.TestCase):
    @step(ARM[0], """
        pmccollect record -- naps >/dev/null &
        sleep 4.5
        kill -KILL $!
        cut -d ' ' -f 1 /proc/uptime""")
    def test_sigkill_loses_at_most_two_seconds(self, out):
        dump = tool.run("dump", "-i", out.path("pmc.data"))
        last = max(float(line.split()[0]) for line in dump.stdout.splitlines() if "switch" in line)
        self.assertGreater(last, float(out.stdout) - 2)
        self.assertIn("incomplete", dump.stderr)

    @step(ARM[0], """
        cap=/proc/sys/kernel/perf_event_max_sample_rate
        cat $cap
        pmccollect record -F max -e cycles -- bursts 2 50000000
        cat $cap""")
    def test_the_highest_rate_leaves_the_sample_rate_cap_as_it_was(self, out):
        before, after = out.stdout.split()
        self.assertEqual(before, after)
        counts.assert_ledger_closes(self, counts.read(out, "info"))


class OffCpu(unittest.TestCase):
    @step(ALL, "pmccollect record --off-cpu --duration 1 -- naps")
    def test_sleeps_land_on_their_callers_also_one_that_outlasts_the_run(self, out):
        functions = counts.rows(out, "function", "--children")
        off_cpu = {name: row["inclusive"]["off-cpu"] for name, row in functions.items()}
        # A sleep lasts longer than was asked if the collector has the CPU at the wake-up.
        short, long = map(int, out.stdout.split())
        for name, asked, took in ("short_nap", 100e6, short), ("long_nap", 300e6, long):
            self.assertGreater(off_cpu[name], 0.99 * asked)
            self.assertLess(off_cpu[name], took)
        self.assertAlmostEqual(off_cpu["last_nap"], 1e9 - short - long, delta=30e6)
