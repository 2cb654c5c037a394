# SPDX-License-Identifier: GPL-2.0-or-later
"""sched and the trace export, on schedules worked out on paper."""

import csv
import io
import unittest

from lib import data, timelines, tool, xctrace, xen

TIMES = ("runs", "run_ns", "wait_ns", "blocked_ns")
SWITCHES = ("voluntary", "forced", "migrations")
LATENCIES = ("latency_median_ns", "latency_p99_ns", "latency_max_ns")


def sched(content, key, columns, *options):
    rows = tool.json("sched", "-i-", "--tsc-hz=1000000000", "--by", key, *options,
                     input=content)["rows"]
    return {row["comm" if key == "thread" else key]: tuple(row[c] for c in columns) for row in rows}


class Sched(unittest.TestCase):
    def test_times_by_domain_and_by_thread_match_the_schedule(self):
        for key in ("domain", "thread"):
            self.assertEqual(sched(xen.two_cpus(), key, TIMES + SWITCHES),
                             {"d1v0": (2, 700, 100, 1100, 1, 1, 1),
                              "d0v3": (3, 900, 250, 500, 1, 0, 0)})

    def test_a_wait_counts_where_the_thread_then_ran(self):
        self.assertEqual(sched(xen.two_cpus(), "cpu", TIMES + ("idle_ns", "migrations")),
                         {0: (4, 1200, 250, 500, 700, 0), 1: (1, 400, 100, 1100, 1100, 1)})

    def test_a_wait_after_a_preemption_is_no_wakeup_latency(self):
        self.assertEqual(sched(xen.two_cpus(), "domain", LATENCIES),
                         {"d1v0": (None, None, None), "d0v3": (50, 200, 200)})

    def test_latency_percentiles_are_those_of_the_nearest_rank(self):
        vcpu, records = (1, 0), []
        for turn, latency in enumerate([1000] * 100 + [7000] * 98 + [90000, 800000]):
            time = turn * 10**6
            records += [xen.change(time, vcpu, xen.BLOCKED, xen.RUNNABLE),
                        xen.change(time + latency, vcpu, xen.RUNNABLE, xen.RUNNING),
                        xen.change(time + latency + 5, vcpu, xen.RUNNING, xen.BLOCKED)]
        self.assertEqual(sched(xen.window(0, *records), "domain", LATENCIES),
                         {"d1v0": (1000, 7000, 800000)})

    def test_a_filter_on_time_cuts_slices(self):
        self.assertEqual(sched(xen.two_cpus(), "domain", TIMES, "--time", "450ns,800ns"),
                         {"d1v0": (1, 300, 50, 0), "d0v3": (1, 350, 0, 0)})

    def test_a_stretch_without_events_is_not_called_empty(self):
        result = tool.run("sched", "-i-", "--tsc-hz=1000000000", "--time=1100ns,1200ns",
                          input=xen.two_cpus())
        self.assertEqual(result.stderr, "")
        self.assertRegex(result.stdout, r"d1v0 .* 100 ns")

    def test_each_other_filter_keeps_its_own(self):
        for option, kept in (("--cpu=1", 400), ("--pid=1", 700), ("--comm=d1v0", 700),
                             ("--domain=d1v0", 700)):
            self.assertEqual(sched(xen.two_cpus(), "domain", ["run_ns"], option), {"d1v0": (kept,)})

    def test_an_empty_selection_names_its_filter(self):
        result = tool.run("sched", "-i-", "--cpu=0", "--domain=d9v9", input=xen.two_cpus())
        self.assertIn("nothing matches --domain d9v9;", result.stderr)

    def test_csv_has_the_values_of_json(self):
        text = tool.run("sched", "-i-", "--format=csv", input=xen.two_cpus()).stdout
        rows = tool.json("sched", "-i-", input=xen.two_cpus())["rows"]
        self.assertEqual(list(csv.DictReader(io.StringIO(text))),
                         [{k: "" if v is None else str(v) for k, v in row.items()} for row in rows])

    def test_without_a_topology_migrations_have_no_class(self):
        rows = sched(xen.two_cpus(), "domain", ["migrations", "migrations_other_node"])
        self.assertEqual(rows["d1v0"], (1, None))

    def test_an_input_without_switches_says_so(self):
        for content in (xctrace.document(xctrace.time_profile()),
                        xen.window(0, xen.record(0x81001, 5))):
            result = tool.run("sched", "-i-", input=content, status=2)
            self.assertIn("has no context switches", result.stderr)
            self.assertEqual(result.stdout, "")

    def test_old_perf_switches_leave_unknown_what_they_do_not_tell(self):
        path = data.path("perf/quipper/perf.data.ctx_switch_namespaces-4.14")
        (row,) = tool.json("sched", "-i", path)["rows"]
        self.assertGreater(row["run_ns"], 0)
        self.assertEqual({row[key] for key in TIMES[2:] + SWITCHES + LATENCIES}, {None})
        for key, lack in (("cpu", "no CPU numbers"), ("domain", "no domains")):
            self.assertIn(lack, tool.run("sched", "-i", path, "--by", key, status=2).stderr)

    def test_tracepoints_from_a_pid_namespace_give_a_row_a_thread(self):
        rows = tool.json("sched", "-i", data.path("perf/linuxtracepoints/pipe.data"))["rows"]
        self.assertEqual([row["comm"] for row in rows if row["tid"] == 237], ["init"])


class Trace(unittest.TestCase):
    def write(self, content):
        path = tool.scratch(self) / "input"
        path.write_bytes(content)
        return path

    def test_slices_nest_and_add_up_to_sched_under_each_filter(self):
        path = self.write(xen.two_cpus())
        for options in ([], ["--cpu=0"], ["--time=100ns,700ns"], ["--domain=d0v3"]):
            timeline = timelines.check_against_sched(self, "-i", path, *options)
            self.assertTrue(timeline.of("cpu"))

    def test_a_real_trace_adds_up_too(self):
        timeline = timelines.check_against_sched(self, "-i", data.path("xentrace/xentrace.bin"))
        self.assertIn("d14v2", timeline.track_names.values())

    def test_a_migration_is_marked_on_its_thread(self):
        timeline = timelines.Timeline("-i", self.write(xen.two_cpus()), "--tsc-hz=1000000000")
        (mark,) = timeline.of("migration")
        self.assertEqual((timeline.track_name(mark), mark["start"], mark["args"]),
                         ("d1v0", 500, {"from": 0, "to": 1, "class": "unknown"}))

    def test_samples_alone_give_marks_and_rates_that_add_up(self):
        name = '</script>"\\\x7f'
        rows = [xctrace.row(400000 * i, xctrace.thread(9, name=name), i % 2,
                            xctrace.element("cycle-weight", 1000 + i), xctrace.backtrace(name))
                for i in range(1, 21)]
        path = self.write(xctrace.document(("cpu-profile", rows)).encode())
        timeline = timelines.Timeline("-i", path)
        self.assertEqual([(e["name"], timeline.track_name(e)) for e in timeline.of("sample")],
                         [(name, name)] * 20)
        self.assertAlmostEqual(timeline.counted("cycles"), 20210, places=3)

    def test_an_input_with_nothing_to_draw_says_so(self):
        result = tool.run("export", "--format=trace", "-i-", status=2,
                          input=xen.window(0, xen.record(0x81001, 5)))
        self.assertIn("neither context switches nor samples", result.stderr)
        self.assertEqual(result.stdout, "")
