# SPDX-License-Identifier: GPL-2.0-or-later
"""Why threads wait, for which lock, and who wakes them."""

import collections
import re
import unittest

from lib import ROOT, counts, tool
from lib.consumers import folded_counts
from lib.guest import Guest, step
from lib.workloads import Workload

MS = 1_000_000
PROGRAMS = {"waits": Workload("counts/waits.c", "-pthread"),
            "static_waits": Workload("counts/waits.c", "-static", "-pthread"),
            "lockserver": Workload(ROOT / "examples/demo/lockserver.c", "-pthread")}
X86 = Guest(cpus=2, programs=PROGRAMS, modules=["tests/planted"])
EXACT = Guest("arm64", exact=True, programs=PROGRAMS)
EXAMPLE = re.search(r"## An example.*?```sh\n(.*?)```",
                    (ROOT / "docs/waits.md").read_text(), re.S)[1]
ASLEEP = """
    ready=$(mktemp -d)/ready
    mkfifo $ready
    asleep() { waits ${*:-forever} >$ready & read -r line <$ready; sleep 0.2; }
"""


def folded(out, *arguments):
    text = tool.run("export", "-i", out.path("pmc.data"), *arguments).stdout
    return folded_counts(text)


def locks(out, *arguments, file="pmc.data"):
    return counts.rows(out, "lock", *arguments, file=file)


class Reasons(unittest.TestCase):
    @step(EXACT, """
        waits reasons 1
        static_waits reasons 1
        pmccollect record --off-cpu -- waits reasons 100
        pmccollect record --off-cpu -o static -- static_waits reasons 100""")
    def test_a_wait_is_charged_to_the_function_that_asked_with_its_reason(self, out):
        expected = {"take_gate": "lock", "receive": "io", "watch": "poll", "nap": "sleep",
                    "reap": "child"}
        for file in "pmc.data", "static":
            for arguments in (), ("--children",):
                rows = counts.rows(out, "function", "--sort", "off-cpu", *arguments, file=file)
                for function, reason in expected.items():
                    self.assertEqual(rows[function]["reason"], reason)
                    self.assertAlmostEqual(rows[function]["values"]["off-cpu"], 100 * MS,
                                           delta=3 * MS)
                self.assertFalse(rows.get("__schedule", {}).get("reason"))
        self.assertAlmostEqual(counts.rows(out, "reason")["poll"]["values"]["off-cpu"], 100 * MS,
                               delta=3 * MS)

    @step([X86, EXACT], ASLEEP + """
        asleep; first=$!
        asleep; second=$!
        echo $first $second
        pmccollect record --off-cpu -p $first,$second --duration 0.3
        pmccollect record --off-cpu -p $first -D 200 --duration 0.5 -o delayed
        pmccollect record -p $first --duration 0.3 -o plain
        kill $first $second""")
    def test_a_sleep_that_covers_the_session_has_its_time_and_its_stack(self, out):
        pids = set(map(int, out.stdout.split()))
        for file, processes in ("pmc.data", 2), ("delayed", 1):
            wall = counts.read(out, "report", file=file)["wall"]
            rows = counts.rows(out, "function", file=file)
            for function, reason in ("take_gate", "lock"), ("receive", "io"):
                self.assertEqual(rows[function]["reason"], reason)
                self.assertAlmostEqual(rows[function]["values"]["off-cpu"] / processes / wall, 1,
                                       delta=0.1)
        self.assertEqual({re.sub(r";.*;(main|wait_for_all)", r";..\1", stack).split(";")[2]
                          for stack in folded(out, "--event", "off-cpu")}, {"take_gate", "receive"})
        self.assertNotIn("[truncated]", "".join(folded(out, "--event", "off-cpu")))
        for view in ("report", "--by", "lock"), ("sched", "--by", "process"):
            self.assertEqual({row["pid"] for row in counts.read(out, *view)["rows"]}, pids)
        threads = counts.read(out, "sched", file="plain")["rows"]
        self.assertEqual(sorted((row["comm"], row["runs"]) for row in threads),
                         [("waiter", 0), ("waits", 0)])
        self.assertGreater(min(row["blocked_ns"] for row in threads), 290 * MS)

    @step([X86, EXACT], ASLEEP + """
        asleep timed 1000000
        kill -STOP $!; sleep 0.2; kill -CONT $!; sleep 0.2
        pmccollect record --off-cpu -p $! --duration 0.1
        kill $!""")
    def test_a_timed_wait_keeps_its_reason_after_a_stop(self, out):
        self.assertEqual({reason for reason, row in counts.rows(out, "reason").items()
                          if row["values"]["off-cpu"]}, {"lock", "poll", "sleep"})
        self.assertEqual(set(locks(out)), {"gate+0x8"})

    @step(X86, """
        for backend in module perf; do
            go=$(mktemp -d)/go
            mkfifo $go
            (read -r line <$go; exec waits reasons 10) & first=$!
            (sleep 1.5; echo >$go; sleep 0.5) & second=$!
            pmccollect record --backend $backend -p $first -p $second,$first -o $backend
        done""")
    def test_several_processes_are_measured_until_the_last_exits(self, out):
        for file in "module", "perf":
            self.assertLessEqual({"waits", "sleep"},
                                 set(counts.rows(out, "process", column="comm", file=file)))


class Wakers(unittest.TestCase):
    @step(X86, """
        waits relay 1
        pmccollect record -o plain -- waits relay 50
        pmccollect record -o named --contexts -- waits relay 50
        pmccollect record -o elsewhere -C 1 -- waits relay 50
        pmccollect record --off-cpu -- waits relay 50""")
    def test_each_wake_up_has_its_waker_even_from_another_cpu(self, out):
        for file in "plain", "named", "elsewhere", "pmc.data":
            rows = counts.read(out, "sched", "--wakers", file=file)["rows"]
            row, = (row for row in rows if (row["comm"], row["waker_comm"]) == ("reader", "writer"))
            # A busy host may stop the reader's CPU just as it goes to sleep.
            self.assertIn(row["wakeups"], range(40, 52), file)
            self.assertEqual(row["waker_tid"], row["pid"])
            self.assertGreater(row["blocked_ns"], 300 * MS)
        for file, name in ("plain", "irq:[unknown]"), ("named", "irq:local_timer"):
            timer = max((row for row in counts.read(out, "sched", "--wakers", file=file)["rows"]
                         if row["comm"] == "writer"), key=lambda row: row["blocked_ns"])
            self.assertEqual((timer["waker_comm"], timer["waker_tid"]), (name, None))
            self.assertGreaterEqual(timer["wakeups"], 45)

        stacks = folded(out, "--wakers", "--comm", "reader")
        self.assertRegex(max(stacks, key=stacks.get),
                         r";receive;.*schedule;\[woken by writer\];"
                         r"try_to_wake_up;.*;send_one;.*;_start$")
        self.assertEqual(sum(stacks.values()),
                         sum(folded(out, "--event", "off-cpu", "--comm", "reader").values()))

        trace = tool.run("export", "--format", "trace", "-i", out.path("plain"))
        events = trace.json()["traceEvents"]
        ends = collections.defaultdict(dict)
        for event in events:
            if event["ph"] in "sf":
                ends[event["id"]][event["ph"]] = event
        runs = {(event["tid"], event["ts"]) for event in events if event["name"] == "run"}
        arrows = [(end["s"], end["f"]) for end in ends.values()
                  if end["s"]["tid"] == end["f"]["pid"] != end["f"]["tid"]]
        self.assertGreaterEqual(len(arrows), 40)
        for start, finish in arrows:
            self.assertLessEqual(start["ts"], finish["ts"])
            self.assertIn((finish["tid"], finish["ts"]), runs)


class Locks(unittest.TestCase):
    @step(X86, "lockserver\n" + EXAMPLE.replace("sudo ", "").replace("build/", ""))
    def test_the_manuals_example_finds_the_lock_and_who_holds_it(self, out):
        self.assertRegex(out.stdout,
                         r"table_lock +futex +\d+ +lockserver +increment +save_snapshot")
        first = counts.read(out, "report", "--by", "lock")["rows"][0]
        self.assertEqual((first["waiters"][0]["comm"], first["waiters"][0]["stack"][:2]),
                         ("worker", ["increment", "serve"]))
        holder = first["releasers"][0]
        self.assertEqual((holder["comm"], holder["stack"][0]), ("saver", "save_snapshot"))
        # Workers wake each other more often, but hold the lock for a few instructions.
        self.assertGreater(holder["total_ns"], 0.7 * first["total_ns"])

    @step(EXACT, "waits reasons 1; pmccollect record --off-cpu -- waits reasons 100")
    def test_a_futex_is_named_within_its_variable_and_timed(self, out):
        lock = locks(out)["gate+0x8"]
        self.assertEqual((lock["waits"], lock["waited_in"], lock["released_in"]),
                         (1, "take_gate", "open_gate"))
        self.assertEqual(lock["longest_ns"], lock["total_ns"])
        self.assertEqual(lock["total_ns"],
                         counts.rows(out, "function")["take_gate"]["values"]["off-cpu"])
        self.assertNotIn("gate+0x8", locks(out, "--comm", "waits"))
        self.assertAlmostEqual(locks(out, "--time", "0.05,0.08")["gate+0x8"]["total_ns"],
                               30 * MS, delta=1)

    @step(X86, """
        modprobe planted
        write="dd if=/dev/zero of=/dev/planted bs=1"
        # One writer goes on until the other is done, so that the two always meet.
        pmccollect record --off-cpu -- sh -c "$write & $write count=300; kill \\$!"
        """)
    def test_a_kernel_mutex_has_its_name_its_waiter_and_its_releaser(self, out):
        lock = locks(out)["planted_lock"]
        self.assertEqual((lock["kind"], lock["pid"]), ("kernel", None))
        self.assertGreater(lock["total_ns"], 20 * MS)
        for side in "waiters", "releasers":
            self.assertEqual(lock[side][0]["comm"], "dd")
            self.assertIn("planted_in_syscall", lock[side][0]["stack"])
        self.assertGreater(counts.rows(out, "reason")["lock"]["values"]["off-cpu"], 20 * MS)
