# SPDX-License-Identifier: GPL-2.0-or-later
"""Exact kernel counts, and the gate on regressions that a test module plants."""

import re
import shutil
import unittest

from lib import ROOT, tool, workloads
from lib.guest import Guest
from lib.workloads import Workload

EVENT = "instructions:k"
RUNS = 4
ROUNDS = 80
PLANTED_CALLS = ROUNDS // 5
PLACES = ("syscall", "workqueue", "softirq")
GUEST = Guest("arm64", exact=True, modules=["tests/planted"],
              programs={"work": Workload("forks_and_files.c")})
GUEST.add("measure", f"""
echo 100000000 >/proc/sys/kernel/perf_event_max_sample_rate
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
modprobe planted
results=$PWD
cp ../bin/work "$TMPDIR"
cd "$TMPDIR"
count() {{
    pmccollect stat -a --idle -e {EVENT} -r {RUNS} --pre 'sleep 2' --save $1.counts -- \\
        ./work {ROUNDS} $2 /dev/planted
}}
# For longer, or a chance fall in the planted function's caller can pass for code that moved.
sample() {{
    pmccollect record -a --idle -e cycles:k -c 20011 -o $1.samples -- \\
        ./work {2 * ROUNDS} 0 /dev/planted
}}
count warm-up 000
count base 000
count rerun 000
count deeper 150
sample base
# Two instructions a loop.
total=$(pmccollect report -i base.counts --format json | tr -d ' \\n' |
    sed 's/.*"total":{{"{EVENT}":\\([0-9]*\\).*/\\1/')
loops=$((total / {RUNS} / 100 / 2 / {PLANTED_CALLS}))
for place in {' '.join(PLACES)}; do
    echo $loops >/sys/module/planted/parameters/${{place}}_loops
    count $place 000
    sample $place
    echo 0 >/sys/module/planted/parameters/${{place}}_loops
done
cp *.counts *.samples "$results"
""")


def diff(kind, name, *options, status=0):
    folder = GUEST.outcome("measure").folder
    return tool.json("diff", *options, f"base.{kind}", f"{name}.{kind}", cwd=folder, status=status)


def change_percent(name, limit, status):
    totals = diff("counts", name, f"--fail-above={EVENT}={limit}", status=status)["totals"]
    return next(total["change_percent"] for total in totals if total["counter"] == EVENT)


class Counts(unittest.TestCase):
    def test_a_rerun_is_within_a_tenth_of_a_percent(self):
        self.assertLess(abs(change_percent("rerun", 0.1, status=0)), 0.1)

    def test_a_deeper_user_stack_is_within_a_tenth_of_a_percent(self):
        self.assertLess(abs(change_percent("deeper", 0.1, status=0)), 0.1)

    def test_one_percent_more_fails_and_is_named_wherever_it_runs(self):
        for place in PLACES:
            with self.subTest(place):
                self.assertAlmostEqual(change_percent(place, 0.5, status=1), 1, delta=0.1)
                grown = [row["function"] for row in diff("samples", place)["rows"]
                         if row["significant"] and row["function"] != "arch_cpu_idle"]
                self.assertEqual(grown[:1], [f"planted_in_{place}"])


class Script(unittest.TestCase):
    def test_it_fails_a_slower_kernel_and_leaves_the_reports(self):
        folder = tool.scratch(self) / "results"
        prepare = ("if [ $PMC_GATE_SIDE = new ]; then set softirq_loops=200000 masked_loops=1500; "
                   "fi; modprobe planted $*")

        def gate(base, new, *options, status):
            return tool.command(
                ROOT / "scripts/pmc-kernel-gate", "--arch=arm64", "--output", folder, "--runs=4",
                "--vm=--module=tests/planted", "--prepare", prepare, *options, base, new, "--",
                workloads.build("forks_and_files.c", arch="arm64"), 20, 0, "/dev/planted",
                status=status, timeout=None)

        result = gate("6.1", "6.1", status=1)
        self.assertRegex(result.stdout, r"(?s)^FAIL: .*runs:\n- planted_in_softirq: ")
        # Four calls, of two instructions a loop.
        before, after = re.search(r"planted_in_masked: (\d+) to ([\d,]+),", result.stdout).groups()
        self.assertEqual(int(after.replace(",", "")) - int(before), 4 * 2 * 1500)
        self.assertEqual((folder / "verdict.txt").read_text(), result.stdout)
        self.assertRegex((folder / "report.md").read_text(), r"\|.*planted\\?_in\\?_softirq")
        self.assertIn("planted_in_softirq", (folder / "report.html").read_text())
        self.assertRegex(result.stdout, r"By context:\n- softirq:")

        # Kept results stand in for kernels, even for the other side of the same folder.
        kept_base = shutil.copytree(folder, tool.scratch(self) / "kept") / "base.json"
        new = folder / "new.json"
        self.assertIn("another --period", gate(kept_base, new, "--period=7", status=2).stderr)
        gate(new, "6.1", "--vm=--timeout=1", status=2)
        self.assertTrue(new.exists())
        self.assertFalse((folder / "verdict.txt").exists())
        slower, faster = re.search(r"from (\S+) to (\S+),", result.stdout).groups()[::-1]
        self.assertIn(f"from {slower} to {faster},", gate(new, kept_base, status=0).stdout)

    def test_a_kernel_that_cannot_be_run_is_never_a_pass(self):
        folder = tool.scratch(self)
        (folder / "verdict.txt").write_text("PASS, of an earlier run")
        tool.command(ROOT / "scripts/pmc-kernel-gate", "--output", folder, "6.1", folder, "--",
                     "true", status=2)
        self.assertFalse((folder / "verdict.txt").exists())
