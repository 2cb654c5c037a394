# SPDX-License-Identifier: GPL-2.0-or-later
"""Exact counts of system calls, interrupts and softirqs; and tracepoints as events."""

import re
import struct
import unittest

from lib import BUILD, costs, counts, tool
from lib.consumers import folded_counts
from lib.guest import Guest, step

ARM_CALLS = 7


def arm_program():
    """A 32-bit Arm executable, which no compiler here makes: getppid (64) 7 times, then exit."""
    code = struct.pack("<12I", 0xe3a07040, *[0xef000000] * ARM_CALLS, 0xe3a00000, 0xe3a07001,
                       0xef000000, 0)
    size, start = 84 + len(code), 0x10000
    path = BUILD / "arm-calls"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(struct.pack("<4s4B8xHHIIIIIHHHHHH", b"\x7fELF", 1, 1, 1, 0, 2, 40, 1,
                                 start + 84, 52, 0, 0x5000000, 52, 32, 1, 0, 0, 0) +
                     struct.pack("<8I", 1, 0, start, start, size, size, 5, 0x1000) + code)
    path.chmod(0o755)
    return path


PROGRAMS = counts.programs("calls", "hop")
EXACT = Guest("arm64", exact=True, modules=["tests/planted"], packages=["strace"], memory="2G",
              programs={**PROGRAMS, **costs.PROGRAMS, "arm-calls": arm_program()})
X86 = Guest(cpus=2, programs=PROGRAMS)
BOTH = [EXACT, X86]
COST = costs.Trial(EXACT, "cost", "load calls $length", costs.SWITCH_LENGTHS, {
    "record": costs.ours(costs.NEVER, options="--contexts"),
    "without": costs.ours(costs.NEVER, options=""),
    "stat": f"pmccollect stat --contexts -e {costs.TWO_COUNTERS} --save $file --"})

LOOPS = {"syscall": 1_000_000, "softirq": 2_000_000, "irq": 1_500_000}
WRITES = 4
PLANT = f"""
    modprobe planted
    knobs=/sys/module/planted/parameters
    write="dd if=/dev/zero of=/dev/planted bs=1 count={WRITES} status=none"
    plant() {{
        echo $(($1 * {LOOPS["syscall"]})) >$knobs/syscall_loops
        echo $(($1 * {LOOPS["softirq"]})) >$knobs/softirq_loops
        echo $(($1 * {LOOPS["irq"]})) >$knobs/irq_loops
    }}
"""
PLANTED_IN = {"syscall:write": "syscall", "softirq:TIMER": "softirq", "irq:IPI": "irq"}


def by_context(report):
    return {row["context"]: row for row in report["rows"]}


class Counts(unittest.TestCase):
    @step(EXACT, """
        echo 'for i in 1 2 3; do ls / | cat >/dev/null; done; calls 1000' >work
        strace -f -c -U name,calls -o strace sh work
        pmccollect stat --contexts --format json -o stat -- sh work
        pmccollect record --contexts -- sh work""")
    def test_entries_equal_straces(self, out):
        expected = {f"syscall:{name}": int(calls) for name, calls
                    in re.findall(r"^(\w+) +(\d+)$", out.text("strace"), re.M) if name != "total"}
        self.assertEqual(expected["syscall:getppid"], 1001)
        self.assertGreater(len(expected), 15)
        for rows in by_context(out.json("stat")), counts.rows(out, "context"):
            # strace counts a call when it returns. How often a shell waits depends on timing.
            varies = {"syscall:exit_group", "syscall:wait4", "syscall:rt_sigreturn"}
            self.assertEqual({name: row["entries"] for name, row in rows.items()
                              if name.startswith("syscall:") and name not in varies},
                             {name: calls for name, calls in expected.items()
                              if name not in varies})

    @step(EXACT, PLANT + """
        for length in 0 1; do
            plant $length
            pmccollect stat -a --contexts -e instructions --save stat$length -o /dev/null -- $write
            pmccollect record -a --contexts -e cycles,instructions -c 2000000 \\
                -o record$length -- $write
        done
        plant 0""")
    def test_planted_loops_read_within_1_percent_nested_and_in_idle(self, out):
        for kind in "stat", "record":
            file = f"{kind}1"
            for context, place in PLANTED_IN.items():
                with self.subTest(kind=kind, context=context):
                    # The guest's own services write too.
                    only = ("--comm", "dd") if place == "syscall" else ()
                    before, after = (counts.read(out, "report", "--context", context, *only,
                                                 file=name)["total"]["instructions"]
                                     for name in (f"{kind}0", file))
                    self.assertAlmostEqual((after - before) / (2 * WRITES * LOOPS[place]), 1,
                                           delta=0.01)
            rows = counts.rows(out, "context", file=file)
            info = counts.read(out, "info", file=file)
            counts.assert_ledger_closes(self, info)
            ledger = info["ledger"]["instructions"]
            self.assertEqual(sum(row["values"]["instructions"] for row in rows.values()),
                             ledger["total"] - ledger["other"] - ledger["idle"])
        functions = counts.rows(out, "function", "--context", "softirq", file="record1")
        self.assertEqual(next(iter(functions)), "planted_in_softirq")
        self.assertNotIn("planted_in_syscall", functions)

    @step(EXACT, """
        pmccollect stat -e instructions:u --format json -o plain -- calls 10 5000000
        pmccollect record --contexts -e cycles,instructions:u -c 1000000 -- calls 10 5000000""")
    def test_interrupts_are_apart_from_the_thread_that_they_hit(self, out):
        report = counts.read(out, "report", "--by", "thread,context", "--top", "0")
        rows = by_context(report)
        self.assertEqual({row["comm"] for row in report["rows"]}, {"calls"})
        self.assertEqual(rows["user"]["values"]["instructions:u"],
                         out.json("plain")["total"]["instructions:u"])
        self.assertAlmostEqual(rows["user"]["values"]["cycles"] / 50_000_000, 1, delta=0.02)
        self.assertEqual(rows["irq:arm-pmu"]["samples"], 0)
        self.assertGreaterEqual(rows["irq:arm-pmu"]["entries"], report["samples"])
        self.assertGreater(rows["irq:arch_timer"]["entries"], 10)

    @step(BOTH, "pmccollect stat --contexts --format json -- "
          "$(command -v arm-calls || echo calls 1)")
    def test_a_32_bit_program_has_its_own_table_of_names(self, out):
        entries = {name: row["entries"] for name, row in by_context(out.json()).items()}
        if out.guest is EXACT:
            self.assertEqual((entries["syscall:getppid"], entries["syscall:exit"]), (ARM_CALLS, 1))
        else:
            self.assertEqual(entries["syscall:getpid"], 1)
            self.assertNotIn("syscall:writev", entries)

    @step(X86, """
        pmccollect record -a --contexts -- sh -c 'hop 4 10 200000 0 1 & calls 20000; wait'""")
    def test_threads_keep_their_contexts_across_switches_and_cpus(self, out):
        rows, info = counts.rows(out, "context"), counts.read(out, "info")
        counts.assert_ledger_closes(self, info)
        self.assertEqual(info["lost_records"], 0)
        self.assertEqual(
            counts.rows(out, "context", "--comm", "calls")["syscall:getppid"]["entries"], 20000)
        self.assertLessEqual({"user", "kernel", "irq:local_timer", "syscall:sched_setaffinity"},
                             set(rows))
        self.assertNotIn(None, rows)
        # A thread's own code runs in no system call, and a kernel thread has none.
        modules = counts.rows(out, "module", "--context", "syscall,irq,softirq,kernel")
        self.assertLessEqual(set(modules), {"[kernel]", None})
        self.assertEqual({name.partition(":")[0] for name
                          in counts.rows(out, "context", "--comm", "migration/0,migration/1")}
                         - {"irq", "softirq"}, {"kernel"})

    @step(EXACT, """
        calls 1 100000000000 &
        sleep 0.05
        pmccollect stat -p $! --contexts -e instructions --duration 0.05 --format json
        kill $!""")
    def test_a_thread_that_was_already_running_is_in_user_code(self, out):
        report = out.json()
        self.assertGreater(by_context(report)["user"]["values"]["instructions"],
                           0.97 * report["total"]["instructions"])


class Overhead(unittest.TestCase):
    @step(EXACT, """
        for calls in 1000 11000; do
            pmccollect stat -e instructions --format json -o plain$calls -- calls $calls
            work="-e instructions -- calls $calls"
            pmccollect stat --contexts --save stat$calls -o /dev/null $work
            pmccollect record --contexts -c 1000000000 -o record$calls $work
        done""")
    def test_it_is_shown_and_subtracting_it_leaves_little(self, out):
        def each(total):
            return (total(11000) - total(1000)) / 10000

        plain = each(lambda calls: out.json(f"plain{calls}")["total"]["instructions"])
        for kind in "stat", "record":
            def read(calls, *arguments):
                return counts.read(out, "report", "--by", "context", *arguments,
                                   file=f"{kind}{calls}")

            gross = each(lambda calls: read(calls)["total"]["instructions"])
            net = each(lambda calls: read(calls, "--subtract-overhead")["total"]["instructions"])
            cost = read(1000)["overhead"]["per_reading"]["instructions"]
            print(f"{kind}: a call of {plain:.0f} instructions reads {gross:.0f}, or {net:.0f} net")
            self.assertAlmostEqual(gross - net, 2 * cost, delta=2)
            # The rest is the kernel's own way to its tracepoints.
            self.assertGreater(net, plain)
            self.assertLess(net - plain, 0.3 * (gross - plain))
        self.assertIn("--subtract-overhead",
                      tool.run("report", "--by", "context", "-i", out.path("stat1000")).stdout)

    def test_a_system_call_costs_at_most_900_instructions_and_12_bytes(self):
        for label in "record", "stat":
            cost = COST.cost(label)
            print(f"{label}: {cost.each:.0f} instructions and {cost.bytes_each:.2f} bytes a call")
            self.assertLess(cost.each, 900)
            self.assertLess(cost.bytes_each, 12)
            self.assertEqual(tool.json("info", "-i", cost.recording)["lost_records"], 0)

    def test_without_the_option_a_system_call_costs_nothing(self):
        self.assertLess(COST.cost("without").each, 20)

    @step(X86, "pmccollect stat --contexts --buffer 64K --format json -- calls 300000")
    def test_stat_keeps_up_with_a_loop_of_calls_in_the_smallest_buffer(self, out):
        self.assertEqual(by_context(out.json())["syscall:getppid"]["entries"], 300000)
        self.assertEqual(out.json()["lower_bounds"], [])


class Views(unittest.TestCase):
    @step(EXACT, """
        pmccollect record --contexts -e cycles,instructions -o base -- calls 100 1000
        pmccollect record --contexts -e cycles,instructions -o new -- calls 300 334""")
    def test_diff_the_gate_the_page_and_the_timeline_have_them(self, out):
        base, new = out.path("base"), out.path("new")
        changes = tool.json("diff", "--by", "context", "--fail-above", "instructions=1", base, new,
                            status=1)
        row = next(row for row in changes["rows"] if row["context"] == "syscall:getppid")
        self.assertEqual((row["base_entries"], row["new_entries"]), (100, 300))
        self.assertIn("syscall:getppid", changes["gates"][0]["contexts"])
        page = tool.run("export", "--format", "html", "-i", new).stdout
        self.assertIn('{"name":"syscall:getppid","entries":300,', page)
        events = tool.run("export", "--format", "trace", "-i", base).json()["traceEvents"]
        calls = [event for event in events if event["name"] == "syscall:getppid"]
        interrupts = sum(event["name"].startswith("irq:") for event in events)
        self.assertIn(len(calls), range(100, 101 + interrupts))


class Tracepoints(unittest.TestCase):
    EVENTS = "syscalls:sys_enter_getppid,sched:sched_process_exec,exceptions:page_fault_user"

    @step(X86, f"""
        echo 0 >/proc/sys/kernel/randomize_va_space
        work() {{ "$@" sh -c 'calls 500; calls 70; true'; }}
        work true
        work perf stat -x, -o perf -e {EVENTS} --
        for backend in module perf; do
            work pmccollect stat --backend $backend -e {EVENTS} --format json -o $backend.json --
        done""")
    def test_counts_equal_perfs(self, out):
        perfs = {field[2]: int(field[0]) for line in out.text("perf").splitlines()[2:]
                 for field in [line.split(",")]}
        self.assertEqual(perfs["syscalls:sys_enter_getppid"], 571)
        for backend in "module", "perf":
            for name, count in out.json(f"{backend}.json")["total"].items():
                # Longer arguments may touch a page more.
                self.assertAlmostEqual(count, perfs[name], delta=3 * ("fault" in name), msg=name)

    @step(BOTH, """
        pmccollect record -e 'syscalls:sys_enter_getpp*/period=1/,kmem:kmalloc/period=1/' \\
            -e sched:sched_stat_runtime/period=1/ -- calls 50""")
    def test_with_a_period_each_hit_has_its_whole_stack(self, out):
        def stacks(event):
            text = tool.run("export", "--event", event, "-i", out.path("pmc.data")).stdout
            return folded_counts(text)

        (stack, count), = stacks("syscalls:sys_enter_getppid").items()
        self.assertEqual(count, 50)
        self.assertRegex(stack, r"^_start;.*;main;call_kernel;syscall")
        self.assertTrue(all(re.search(r"alloc|dup", stack) for stack in stacks("kmem:kmalloc")))
        info = counts.read(out, "info")
        counts.assert_ledger_closes(self, info)
        # That tracepoint counts nanoseconds, and a sample for each of them would stop the machine.
        self.assertGreater(info["ledger"]["sched:sched_stat_runtime/period=1/"]["total"], 100_000)

    @step(X86, """
        pmccollect stat -e 'sched:sched_process_*,irq:*,signal:*,kmem:kmalloc*,kmem:mm_page_*' \\
            --format json -o many -- true
        pmccollect list tracepoint >listed
        ! pmccollect stat -e ftrace:function -- true
        ! pmccollect stat -e sched:no_such -- true
        ! pmccollect stat -e kmem:kmalloc:u -- true
        ! pmccollect record -e irq_vectors:irq_work_exit/period=1/ -- true
        ls /sys/kernel/tracing/events/sched >expected""")
    def test_wildcards_expand_and_only_unsafe_ones_are_refused(self, out):
        counters = out.json("many")["counters"]
        self.assertGreater(len(counters), 16)
        self.assertEqual({name for name in counters if name.startswith("sched:")},
                         {f"sched:{name}" for name in out.text("expected").split()
                          if name.startswith("sched_process_")})
        self.assertRegex(out.text("listed"), r"kmem:kmalloc +tracepoint")
        for text in ("inside pmccollect's handler", "list tracepoint", "leave out :u",
                     "irq_work_exit"):
            self.assertIn(text, out.stderr)
