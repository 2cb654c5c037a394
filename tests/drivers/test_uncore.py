# SPDX-License-Identifier: GPL-2.0-or-later
"""Uncore and energy events, live, on the PMUs of tests/kmod/testuncore."""

import csv
import json
import unittest

from lib import counts, event_tables, tool
from lib.guest import Guest, step

# Without a trusted TSC, perf's clock waits for the tick. On a busy host that looks like a stop.
GUESTS = [Guest(kernel=kernel, cpus=3, modules=["tests/kmod/testuncore"], append="tsc=reliable")
          for kernel in ("6.1", "6.12")]
READ, WRITE = "uncore_imc/cas_count_read/", "uncore_imc/cas_count_write/"
PKG, RAM = "power/energy-pkg/", "power/energy-ram/"
PRELUDE = f"""
        [ -d /sys/module/testuncore ] || modprobe testuncore
        export WORK=/sys/module/testuncore/parameters/work
        READ={READ} WRITE={WRITE} PKG={PKG} RAM={RAM}
        work='echo 4096 >$WORK'
        stat() {{ out=$1; shift; pmccollect stat --format json -o $out "$@"; }}
        refused() {{ if "$@"; then exit 1; fi; }}
"""

# What 4,096 of work adds: the sockets weigh 1 and 10, and the memory boxes 1 and 2.
LINES = 4096 * 11 * 3
READ_MIB, WRITE_MIB, JOULES = 3 * LINES * 64 / 2**20, 12 * LINES * 64 / 2**20, 11
WATTS = 10  # of energy-ram, which follows the clock


def by_name(report):
    return {entry["name"]: entry for entry in report["whole_machine"]}


def each_run(report, name):
    return [run["values"][name] for run in report["each_run"]]


class Totals(unittest.TestCase):
    @event_tables.needs_table
    @step(GUESTS[0], PRELUDE + """
        PERF_CPUID=GenuineIntel-6-55-4 stat json -e unc_m_cas_count.rd -M memory_bandwidth_read \
            -- sh -c "$work" """)
    def test_the_vendors_names_and_metrics_count_every_box(self, out):
        found = out.json("json")
        self.assertEqual(by_name(found)["unc_m_cas_count.rd"]["mean"], 3 * LINES)
        self.assertAlmostEqual(found["metrics"]["memory_bandwidth_read"] * found["wall"] / 1e9,
                               3 * LINES * 64 / 1e6, places=6)

    @step(GUESTS, PRELUDE + """
        for backend in module perf; do
            stat $backend --backend $backend -e page-faults,$READ,$PKG \
                -e uncore_imc_1/event=4,umask=3/ -- sh -c "$work"
            pmccollect record -o $backend.data --backend $backend -e $READ,$PKG -- sh -c "$work"
        done""")
    def test_each_box_counts_once_a_socket_with_either_backend(self, out):
        for backend in "module", "perf":
            report = out.json(backend)
            self.assertEqual((report["backend"], report["counters"]), (backend, ["page-faults"]))
            self.assertEqual(
                {name: (entry["mean"], entry["unit"]) for name, entry in by_name(report).items()},
                {READ: (READ_MIB, "MiB"), PKG: (JOULES, "Joules"),
                 "uncore_imc_1/event=4,umask=3/": (4096 * 11 * 2 * 3, None)})
            info = counts.read(out, "info", file=f"{backend}.data")
            counts.assert_ledger_closes(self, info)
            self.assertEqual(list(info["ledger"]), ["cpu-clock"])
            self.assertEqual([entry["mean"] for entry in info["whole_machine"]], [READ_MIB, JOULES])

    @step(GUESTS, PRELUDE + """
        echo 0 >turn
        stat runs -e energy-pkg -r 3 --warmup 1 --pre "$work" --ops-from '([0-9]+) ops' \
            --metric per_op=energy-pkg/ops -- sh -c \
            'read n <turn; echo $((n + 1)) >turn; echo $((n * 4096)) >$WORK; echo 100 ops'
        pmccollect stat -e $PKG,$READ --format csv -o csv -- sh -c "$work"
        pmccollect stat -e $PKG,$READ -r 2 -o table -- sh -c "$work"
        """)
    def test_runs_have_a_spread_and_a_value_for_each_operation(self, out):
        report = out.json("runs")
        self.assertEqual(each_run(report, "energy-pkg"), [JOULES, 2 * JOULES, 3 * JOULES])
        statistics = report["statistics"]["energy-pkg"]
        self.assertAlmostEqual(statistics["spread_percent"], 50)
        self.assertAlmostEqual(statistics["per_operation"]["mean"], 2 * JOULES / 100)
        self.assertAlmostEqual(report["metrics"]["per_op"], 2 * JOULES / 100)
        rows = {row["name"]: (row["mean"], row["unit"], row["whole_machine"])
                for row in csv.DictReader(out.text("csv").splitlines())}
        self.assertEqual(rows[READ], (str(READ_MIB), "MiB", "true"))
        self.assertEqual(rows["cpu-clock"][1:], ("", "false"))
        self.assertRegex(out.text("table"), r"energy-pkg/ +11 .* W +Joules, whole machine\n")

    @step(GUESTS, PRELUDE + """
        export ctl=$TMPDIR/ctl ack=$TMPDIR/ack
        mkfifo $ctl $ack
        for backend in module perf; do
            stat $backend --backend $backend -e $PKG,$RAM -D -1 --control fifo:$ctl,$ack -- sh -c '
                tell() { echo $1 >$ctl; read -r answer <$ack; }
                echo 1 >$WORK; sleep 0.3
                tell enable; echo 4096 >$WORK; sleep 0.3; tell enable; tell disable
                echo 2 >$WORK; sleep 0.3
                tell enable; echo 8192 >$WORK; tell disable
                echo 4 >$WORK'
        done""")
    def test_a_pause_is_left_out(self, out):
        for backend in "module", "perf":
            report = out.json(backend)
            self.assertEqual(by_name(report)[PKG]["mean"], 3 * JOULES)
            self.assertAlmostEqual(by_name(report)[RAM]["per_second"], WATTS, delta=1)
            self.assertLess(by_name(report)[RAM]["mean"], 1.1 * WATTS * report["wall"] / 1e9)

    @step(GUESTS, PRELUDE + """
        stat out -I 100 -r 2 -e $PKG,$RAM --metric "twice=2*$PKG" -- sh -c "sleep 0.3; $work"
        stat keyed -I 100 --by cpu -e $PKG --metric "twice=2*$PKG" -- sh -c "$work"
        """)
    def test_intervals_add_up_and_rows_have_no_share(self, out):
        report = out.json("out")
        for run in 1, 2:
            rows = [row for row in report["intervals"] if row["run"] == run]
            self.assertEqual([(row["values"][PKG], row["metrics"]["twice"]) for row in rows
                              if row["values"][PKG]], [(JOULES, 2 * JOULES)])
            self.assertEqual(rows[0]["values"][PKG], 0)
            self.assertAlmostEqual(sum(row["values"][RAM] for row in rows),
                                   each_run(report, RAM)[run - 1])
        keyed = out.json("keyed")
        self.assertEqual(keyed["metrics"]["twice"], 2 * JOULES)
        self.assertEqual({(*row["values"], row["metrics"]["twice"])
                          for row in keyed["rows"] + keyed["intervals"]}, {("cpu-clock", None)})

    @step(GUESTS, PRELUDE + """
        three=$READ,$WRITE,imc/event=1,umask=1,name=third/
        refused stat no -e $three -- touch ran
        stat out --passes -r 2 -e $three,$PKG -- sh -c "$work"
        """)
    def test_events_that_do_not_fit_are_refused_or_take_passes(self, out):
        self.assertIn("uncore_imc_0 has no counter left for 'third'", out.stderr)
        self.assertFalse(out.path("ran").exists())
        report = out.json("out")
        self.assertEqual(each_run(report, WRITE), [WRITE_MIB, None] * 2)
        self.assertEqual(each_run(report, "third"), [None, LINES] * 2)


class Recordings(unittest.TestCase):
    @step(GUESTS, PRELUDE + """
        for round in 1 2; do
            stat out --save old --append -e $PKG -- sh -c "$work"
            stat out --save new --append -e $PKG -- sh -c "$work; $work"
        done
        refused stat out --save old --append -e $RAM -- true
        """)
    def test_appended_runs_can_fail_a_gate(self, out):
        self.assertIn(f"use its own: {PKG}", out.stderr)
        result = tool.json("diff", "--fail-above", f"{PKG}=50", out.path("old"), out.path("new"),
                           status=1)
        self.assertEqual((result["new_runs"], result["totals"][-1]["change_percent"]), (2, 100))

    @step(GUESTS, PRELUDE + """
        pmccollect record --save-raw raw -e $PKG,$RAM -- sh -c "sleep 1; $work"
        """)
    def test_a_replay_gives_the_same_figures_and_a_track(self, out):
        tool.run("record", "--replay", out.path("raw"), "-o", out.path("again"))
        self.assertEqual(by_name(counts.read(out, "report", file="again")),
                         by_name(counts.read(out, "report", file="pmc.data")))
        tool.run("export", "-i", out.path("again"), "--format", "trace", "-o", out.path("trace"))
        watts = sorted(event["args"]["Joules per second"]
                       for event in json.loads(out.text("trace"))["traceEvents"]
                       if event["name"] == RAM)
        self.assertGreater(len(watts), 3)
        self.assertAlmostEqual(watts[len(watts) // 2], WATTS, delta=1)


class Mishaps(unittest.TestCase):
    @step(GUESTS, PRELUDE + """
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        refused setpriv --reuid=65534 --regid=65534 --clear-groups \
            pmccollect stat --backend perf -e $PKG -- echo ran
        """)
    def test_a_user_without_privilege_is_told_what_to_do(self, out):
        self.assertIn("beyond this user: run as root", out.stderr)
        self.assertEqual(out.stdout, "")

    @step(GUESTS, PRELUDE + """
        online=/sys/devices/system/cpu/cpu2/online
        stat out -e $PKG -- sh -c "echo 0 >$online; $work; sleep 0.1; echo 1 >$online"
        """)
    def test_a_socket_that_stops_counting_makes_the_event_invalid(self, out):
        entry = by_name(out.json("out"))[PKG]
        self.assertEqual((entry["mean"], entry["invalid"]), (None, True))
        self.assertEqual(out.stderr.count(f"{PKG} stopped counting"), 1)
