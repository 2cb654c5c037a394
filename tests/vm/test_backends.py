# SPDX-License-Identifier: GPL-2.0-or-later
"""The module and perf_event_open on the same workloads, in guests that count instructions."""

import math
import unittest

from lib import counts, tool
from lib.guest import Guest, step

PROGRAMS = counts.programs("bursts", "split", "requests")
ARM = [Guest("arm64", kernel, exact=True, programs=PROGRAMS) for kernel in counts.KERNELS]
NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"

# "each ARGUMENTS" records in the three ways, into files of their names.
EACH = f"""
    each() {{
        pmccollect record -o module "$@"
        pmccollect record --backend perf -o root "$@"
        {NOBODY} pmccollect record --backend perf -o - "$@" >user
    }}
"""


def values(out, file, key, column=None):
    return {name: row["values"]
            for name, row in counts.rows(out, key, column=column, file=file).items()}


class Agreement(unittest.TestCase):
    @step(ARM, f"""{EACH}
        echo 1 >{PARANOID}
        each -e cycles:u,instructions:u,instructions -c 1000000 \\
            -- split 3 70370000 20100000 10030000
        """)
    def test_totals_agree_and_shares_are_within_sampling_error(self, out):
        module = counts.read(out, "report", file="module")
        self.assertEqual(module["backend"], "module")
        for file in "root", "user":
            report = counts.read(out, "report", file=file)
            self.assertEqual(report["backend"], "perf")
            counts.assert_ledger_closes(self, counts.read(out, "info", file=file))
            self.assertAlmostEqual(report["total"]["instructions:u"],
                                   module["total"]["instructions:u"], delta=0.001 * 301.5e6)
            rows = values(out, file, "function")
            for function, share in ("first", 0.7), ("second", 0.2), ("third", 0.1):
                self.assertAlmostEqual(rows[function]["cycles:u"] / report["total"]["cycles:u"],
                                       share, delta=math.sqrt(share * (1 - share) / 300))

    @step(ARM, f"""
        echo 1 >{PARANOID}
        count() {{ "$@" -e instructions,page-faults --format json -- split 3 100000000; }}
        count pmccollect stat >module
        count pmccollect stat --backend perf >root
        count {NOBODY} pmccollect stat --backend perf >user""")
    def test_totals_with_the_kernel_agree_under_stat(self, out):
        module = out.json("module")["total"]
        for file in "root", "user":
            self.assertAlmostEqual(out.json(file)["total"]["instructions"], module["instructions"],
                                   delta=0.001 * module["instructions"])
        self.assertEqual(out.json("root")["total"]["page-faults"], module["page-faults"])

    @step(ARM, f"""{EACH}
        echo 2 >{PARANOID}
        each -e cycles:u,instructions:u -- bursts 400 2000 20000 50000""")
    def test_with_privilege_threads_that_run_in_short_bursts_are_charged_in_full(self, out):
        module, root = (values(out, file, "thread", "comm") for file in ("module", "root"))
        for name in "burst-2000", "burst-20000", "burst-50000":
            self.assertAlmostEqual(root[name]["instructions:u"], module[name]["instructions:u"],
                                   delta=0.001 * module[name]["instructions:u"])
        total = sum(row["instructions:u"] for row in module.values())
        self.assertAlmostEqual(counts.read(out, "report", file="user")["total"]["instructions:u"],
                               total, delta=0.001 * total)

    @step(ARM, f"""
        echo 2 >{PARANOID}
        # If a wake-up may preempt, only some joins wait, and each of those runs more code.
        count() {{
            chrt --batch 0 "$@" -e instructions:u --format json -- sh -c 'requests 50; requests 50'
        }}
        count pmccollect stat >module
        count {NOBODY} pmccollect stat --backend perf >user
        pmccollect stat -e $(seq -s , -f 'instructions/name=i%g/' 6) -o /dev/null -- \\
            {NOBODY} pmccollect stat --backend perf -e instructions:u --format json -- true >crowded
        """)
    def test_without_privilege_short_threads_are_counted_unless_the_pmu_is_taken(self, out):
        total = out.json("module")["total"]["instructions:u"]
        self.assertAlmostEqual(out.json("user")["total"]["instructions:u"], total,
                               delta=0.001 * total)
        self.assertIsNone(out.json("crowded")["total"]["instructions:u"])

    @step(ARM[0], """
        pmccollect record -a --backend perf -- dd if=/dev/zero of=/dev/null bs=64k count=3000""")
    def test_kernel_code_has_names_and_user_callers(self, out):
        folded = tool.run("export", "--format", "folded", "-i", out.path("pmc.data")).stdout
        stack = max(folded.splitlines(), key=lambda line: int(line.rsplit(" ", 1)[1]))
        self.assertRegex(stack, r"__libc_start_main.*;read;.*;ksys_read;vfs_read;")


class Choice(unittest.TestCase):
    @step(ARM[0], f"""
        echo 3 >{PARANOID}
        {NOBODY} pmccollect stat -- true 2>loaded && exit 1
        rmmod pmcsample
        {NOBODY} pmccollect stat -- true 2>refused && exit 1
        pmccollect stat --backend module -- true 2>demanded && exit 1
        pmccollect stat --format json -- true >root
        echo 2 >{PARANOID}
        {NOBODY} pmccollect stat --format json -- true >user
        echo 0 >{PARANOID}
        {NOBODY} pmccollect stat -a --by thread -- true >&2
        modprobe pmcsample""")
    def test_the_module_is_used_if_loaded_and_else_what_the_setting_allows(self, out):
        self.assertIn("--backend perf", out.text("loaded"))
        self.assertIn("kernel.perf_event_paranoid is 3", out.text("refused"))
        self.assertIn("insmod", out.text("demanded"))
        self.assertEqual(out.json("root")["counters"],
                         ["cycles", "instructions", "cpu-clock", "page-faults"])
        self.assertEqual(out.json("user")["counters"],
                         ["cycles:u", "instructions:u", "cpu-clock", "page-faults:u"])

    @step(ARM[0], f"""
        echo 2 >{PARANOID}
        events=$(seq -s , -f 'instructions/name=i%g/u' 8)
        for user in "" "{NOBODY}"; do
            $user pmccollect stat --backend perf -e $events -- true && exit 1
            $user pmccollect stat --backend perf --passes -e $events --format json \\
                -- split 1 1000000 >passes${{user:+-user}}
        done""")
    def test_events_that_do_not_fit_are_refused_or_spread_but_never_scaled(self, out):
        self.assertEqual(out.stderr.count("no counter left"), 2)
        for file in "passes", "passes-user":
            self.assertEqual(len(out.json(file)["total"]), 8)
            for count in out.json(file)["total"].values():
                self.assertAlmostEqual(count, 1e6, delta=3e4)
