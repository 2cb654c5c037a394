# SPDX-License-Identifier: GPL-2.0-or-later
"""compare on this machine, as an ordinary user and without the module.

Page faults stand in for hardware events, since every machine counts them exactly.
"""

import os
import shutil
import signal
import subprocess
import unittest

from lib import consumers, tool, workloads
from lib.host import ARCH, NOBODY, PARANOID

FAULTS = "page-faults:u"
MIB = 1 << 20


@unittest.skipIf(PARANOID > 2, "kernel.perf_event_paranoid is above 2")
class Compare(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        for folder in self.folder, self.temporary:
            folder.chmod(0o777)
        shutil.copy(tool.PATH, self.folder / "pmccollect")
        self.addCleanup(lambda: self.assertEqual(list(self.temporary.iterdir()), []))

    def words(self, options, *commands):
        return [*NOBODY, "env", f"TMPDIR={self.temporary}", "./pmccollect", "compare",
                "--backend=perf", "-e", FAULTS, *options.split(), *commands]

    def compare(self, options, base="true", new="true", status=0):
        return tool.command(*self.words(options, base, new), cwd=self.folder, status=status)

    def order(self, options):
        """The sides in the order in which they ran, and the JSON."""
        result = self.compare(f"--count-only --format=json --show-output {options}",
                              "printf b", "printf n")
        return result.stderr.partition("pmccollect")[0], result.json()

    def test_a_regression_stops_early_names_its_functions_and_diff_agrees(self):
        shutil.copy(workloads.build("counts/touchers.c", "-static", arch=ARCH), self.folder)
        gate = f"--fail-above={FAULTS}=1"
        result = self.compare(f"-c 20 {gate} --time-limit=600 --save=kept --format=json",
                              "./touchers 500", "./touchers 1000", status=1)
        found = result.json()
        self.assertEqual((found["stopped_by"], found["base_runs"], found["new_runs"]),
                         ("interval", 10, 10))
        self.assertIn("narrow enough for the gate", result.stderr)
        self.assertEqual(found["gates"][0]["functions"], ["touch"])
        self.assertAlmostEqual(found["totals"][0]["new"] - found["totals"][0]["base"], 4 * 500,
                               delta=10)
        again = tool.json("diff", gate, "kept/base.data", "kept/new.data", cwd=self.folder,
                          status=1)
        for key in "gates", "totals", "rows":
            self.assertEqual(found[key], again[key])

    def test_the_commands_may_have_huge_pages_only_if_the_caller_may(self):
        show = "grep THP_enabled /proc/self/status"
        words = self.words("--count-only --show-output -r 2 --warmup=0", show, show)
        for prepare in None, tool.disable_huge_pages:
            callers = tool.command(*show.split(), preexec_fn=prepare).stdout
            shown = tool.command(*words, cwd=self.folder, preexec_fn=prepare).stderr
            self.assertEqual(shown.count(callers), 4)

    def test_it_warms_up_and_then_the_seed_orders_each_round(self):
        order, result = self.order("-r 12 --warmup=2 --seed=1")
        self.assertRegex(order, "^bbnn(bn|nb){12}$")
        self.assertEqual({order[at:at + 2] for at in range(4, 28, 2)}, {"bn", "nb"})
        self.assertEqual((result["stopped_by"], result["base_runs"], result["seed"]),
                         ("runs", 12, 1))
        self.assertEqual(self.order("-r 6 --warmup=0 --seed=1")[0], order[4:16])
        self.assertNotEqual(self.order("-r 6 --warmup=0 --seed=2")[0], order[4:16])

    def test_the_time_limit_is_named_as_the_cause(self):
        order, result = self.order("--time-limit=0.000001")
        self.assertEqual((len(order), result["stopped_by"]), (2 + 2 * 3, "time_limit"))
        self.assertIn("at the time limit", result["warnings"][-1])

    def test_peak_memory_is_compared_and_gated_for_a_run_not_an_operation(self):
        base, new = (f"dd if=/dev/zero of=/dev/null bs={size}M count=1 status=none; echo 7"
                     for size in (8, 24))
        result = self.compare(r"-r 3 --ops-from=([0-9]+) --fail-above=peak-memory=10 "
                              "--format=json", base, new, status=1).json()
        total, = (total for total in result["totals"] if total["counter"] == "peak-memory")
        self.assertAlmostEqual(total["new"] - total["base"], 16 * MIB, delta=MIB)
        self.assertAlmostEqual(total["base"], 10 * MIB, delta=2 * MIB)
        self.assertNotIn("upper bound", " ".join(result["warnings"]))

    def test_a_peak_that_may_be_the_collectors_says_so_and_never_passes(self):
        self.assertIn("peak-memory is an upper bound", self.compare("-r 1").stderr)
        gate, large = "-r 1 --fail-above=peak-memory=", "dd if=/dev/zero of=/dev/null bs=8M count=1"
        self.assertIn("too little memory", self.compare(gate + "9999", new=large, status=2).stderr)
        self.compare(gate + "50", new=large, status=1)

    def test_each_run_reads_the_input_and_the_output_stays_clean(self):
        (self.folder / "in").write_text("seven\n")
        result = self.compare("-r 2 --count-only --input=in --format=junit", "grep seven",
                              "grep -x seven")
        self.assertEqual(consumers.junit_cases(result.stdout_bytes),
                         [("grep -x seven", None, None)])
        self.assertNotIn("seven\n", result.stderr)

    def test_a_metric_of_the_users_is_compared(self):
        result = self.compare(f"-r 1 --count-only --format=json --metric=twice=2*{FAULTS}").json()
        self.assertEqual([(metric["metric"], metric["new"]) for metric in result["metrics"]],
                         [("twice", 2 * result["totals"][0]["new"])])

    def test_a_command_that_fails_gives_no_verdict(self):
        for new in "exit 3", "test -e warm && exit 3; touch warm":
            result = self.compare("", new=new, status=2)
            self.assertIn(f"the new command, '{new}', failed with status 3", result.stderr)
            self.assertEqual(result.stdout, "")

    def test_a_command_that_fails_is_an_error_in_junit(self):
        result = self.compare("--format=junit", new="exit 3", status=2)
        (name, outcome, message), = consumers.junit_cases(result.stdout_bytes)
        self.assertEqual((name, outcome), ("exit 3", "Error"))
        self.assertIn("failed with status 3", message)

    def test_a_benchmark_that_fails_to_warm_up_fails_its_suite(self):
        for side in "old", "new":
            (self.folder / side).mkdir()
            (self.folder / side).chmod(0o777)
        for name, new, status in ("stale", "true", 0), ("stale", "false", 2), ("first", "false", 2):
            self.compare(f"-r 1 --save-base=old/{name}.data --save-new=new/{name}.data", new=new,
                         status=status)
        found = tool.json("diff", "old", "new", cwd=self.folder, status=2)
        self.assertEqual([(entry["name"], entry["outcome"]) for entry in found["benchmarks"]],
                         [("first", "no_verdict"), ("stale", "no_verdict")])
        self.assertGreater((self.folder / "new/stale.data.old").stat().st_size, 0)

    def test_rounds_go_on_a_while_for_a_function_to_name(self):
        shutil.copy(workloads.build("counts/touchers.c", "-static", arch=ARCH), self.folder)
        # The rise is in tasks shorter than a period, which no sample will ever see.
        found = self.compare(f"-c 500 --fail-above={FAULTS}=1 --time-limit=600 --format=json",
                             "./touchers 300", "./touchers 300; ./touchers 50", status=1).json()
        self.assertEqual((found["stopped_by"], found["new_runs"], found["gates"][0]["functions"]),
                         ("interval", 33, []))

    def test_a_duration_that_may_cut_the_work_short_is_told_of(self):
        self.assertIn("--duration", self.compare("-r 1 --duration=600 --format=markdown").stdout)

    def test_mistakes_are_refused_within_a_round(self):
        for options, reason in {"--fail-above=cycels=1": "unknown event 'cycels'",
                                "--fail-above=peak-memory=1": "too little memory",
                                "--fail-above=major-faults=1": "count it with -e",
                                "--duration=9 --fail-above=wall=1": "--ops-from",
                                "--sort=wall": "give --sort a counter",
                                "-o missing/out": "cannot write missing/out",
                                "--save-base=a --save-new=./a": "a file each",
                                "--save-new=missing/a": "missing/a",
                                "--count-only -F 99": "take no samples",
                                "extra": "two commands"}.items():
            result = self.compare(f"--show-output {options}", "echo ran", status=2)
            self.assertIn(reason, result.stderr)
            self.assertLessEqual(result.stderr.count("ran\n"), 2)

    def test_a_stop_signal_ends_the_command_and_gives_no_verdict(self):
        words = self.words("--show-output --warmup=0", *["echo $$; exec sleep 600"] * 2)
        with subprocess.Popen(words, cwd=self.folder, stderr=subprocess.PIPE, text=True) as running:
            command = int(running.stderr.readline())
            running.send_signal(signal.SIGTERM)
            self.assertIn("interrupted after 0 rounds", running.stderr.read())
        self.assertEqual(running.returncode, 2)
        self.assertRaises(ProcessLookupError, os.kill, command, 0)
