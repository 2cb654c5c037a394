# SPDX-License-Identifier: GPL-2.0-or-later
"""check, selftest and sched on running kernels."""

import unittest

from lib import timelines, tool
from lib.guest import Guest, step
from lib.workloads import Workload

PROGRAMS = {"hopper": Workload("hopper.c", "-static")}

# CPUs 0 and 1 are threads of one core, in node 0. CPU 2 is in node 1.
TOPOLOGY = ("-smp 3,maxcpus=4,sockets=2,cores=1,threads=2 -cpu max,vendor=GenuineIntel "
            "-object memory-backend-ram,id=a,size=256M -numa node,memdev=a,cpus=0-1 "
            "-object memory-backend-ram,id=b,size=256M -numa node,memdev=b,cpus=2-3")
NUMA = Guest(cpus=3, memory="512M", qemu_opts=TOPOLOGY, append="isolcpus=2", programs=PROGRAMS)
X86 = Guest(exact=True)
ARM = Guest("arm64", exact=True, programs=PROGRAMS)


def findings(out, name):
    return {row["check"]: row for row in out.json(name)["rows"]}


class Sched(unittest.TestCase):
    @step(ARM, "cp $(which hopper) $TMPDIR; pmccollect record -- $TMPDIR/hopper 0 0 0 0 0")
    def test_known_sleeps_are_blocked_time_with_a_wakeup_each(self, out):
        (row,) = tool.json("sched", "-i", out.path("pmc.data"), "--region=nap")["rows"]
        self.assertAlmostEqual(row["blocked_ns"], 100e6, delta=1e6)
        self.assertEqual((row["comm"], row["voluntary"], row["wakeups"]), ("hopper", 5, 5))
        self.assertEqual(row["voluntary"], int(out.stdout))

    @step(NUMA, "pmccollect record -e cpu-clock -F 100 -- hopper 0 1 2 0")
    def test_migrations_are_classed_and_run_time_is_the_clocks(self, out):
        path = out.path("pmc.data")
        marks = timelines.check_against_sched(self, "-i", path).of("migration")
        self.assertEqual([mark["args"]["class"] for mark in marks[-3:]],
                         ["smt_sibling", "other_node", "other_node"])
        (row,) = tool.json("sched", "-i", path)["rows"]
        remote = [mark for mark in marks if 2 in (mark["args"]["from"], mark["args"]["to"])]
        self.assertEqual(row["migrations_other_node"], len(remote))
        self.assertEqual(row["run_ns"], tool.json("report", "-i", path)["total"]["cpu-clock"])

    @step(ARM, "pmccollect record -a -r 2 -e cycles -- sh -c 'hopper 0 0 & hopper 0; wait'")
    def test_a_timeline_of_several_runs_has_regions_and_rates_that_add_up(self, out):
        path = out.path("pmc.data")
        timeline = timelines.check_against_sched(self, "-i", path)
        self.assertEqual([region["name"] for region in timeline.of("region")], ["nap"] * 6)
        tids = [row["tid"] for row in tool.json("sched", "-i", path)["rows"]]
        self.assertEqual(len(tids), len(set(tids)))
        total = tool.json("report", "-i", path)["total"]["cycles"]
        self.assertAlmostEqual(timeline.counted("cycles") / total, 1, places=6)


class Selftest(unittest.TestCase):
    @step([ARM, X86], "pmccollect selftest --format json")
    def test_everything_holds_that_the_machine_can_count(self, out):
        rows = [(row["check"], row["result"]) for row in out.json()["rows"]]
        has_pmu = out.guest is ARM
        self.assertEqual(rows, [("counts", "held" if has_pmu else "skipped"), ("counts", "held"),
                                ("split", "held"), ("stacks", "held"),
                                *[("ledger", "held")] * (2 + has_pmu), ("entry", "skipped"),
                                ("flood", "held"), ("skid", "held"),
                                *[("topdown", "skipped")] * has_pmu])


class Check(unittest.TestCase):
    @step([NUMA, ARM], "pmccollect check --format json >found")
    def test_it_sees_the_guest_as_it_was_set_up(self, out):
        found = findings(out, "found")
        expected = {NUMA: ["ok", "warn", "warn", "ok", "note"],
                    ARM: ["ok", "warn", "ok", "note", "note"]}
        self.assertEqual([found[check]["status"] for check in
                          ("module", "hypervisor", "smt", "isolated-cpus", "irqs-off-code")],
                         expected[out.guest])
        self.assertEqual(found["pmu"]["status"], "ok" if out.guest is ARM else "warn")

    @step(ARM, """
        pmccollect check --format json >alone
        pmccollect record -e instructions,instructions:u -c 1000000000 -- \\
            pmccollect check --format json -o beside""")
    def test_a_session_shows_as_a_busy_module_and_fewer_free_counters(self, out):
        alone, beside = findings(out, "alone"), findings(out, "beside")
        self.assertRegex(beside["module"]["finding"], r"process \d+ is recording")
        self.assertEqual([int(f["free-counters"]["finding"].split()[0]) for f in (alone, beside)],
                         [6, 4])

    @step(ARM, """
        echo 0 >/proc/sys/kernel/randomize_va_space; pmccollect record -o off -- true
        echo 2 >/proc/sys/kernel/randomize_va_space; pmccollect record -o on -- true
        echo 0 >/proc/sys/kernel/randomize_va_space""")
    def test_a_recording_stores_the_facts_and_info_shows_them(self, out):
        for name in ("on", "off"):
            text = tool.run("info", "-i", out.path(name)).stdout
            self.assertRegex(text, rf"address_randomisation +{name}\n")
            self.assertRegex(text, r"free_counters +6\n")

    @step(ARM, "rmmod pmcsample; pmccollect check --format json >found; pmccollect selftest",
          status=2)
    def test_without_the_module_both_say_how_to_load_it(self, out):
        self.assertIn("modprobe pmcsample", findings(out, "found")["module"]["remedy"])
        self.assertRegex(out.stderr, "(?s)modprobe pmcsample.*nothing was tested")
        self.assertEqual(out.stdout, "")
