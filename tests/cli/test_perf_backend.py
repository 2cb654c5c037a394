# SPDX-License-Identifier: GPL-2.0-or-later
"""Recording on this machine without the module, as root and as an ordinary user.

Page faults stand in for hardware events, since every machine counts them exactly.
"""

import json
import os
import shutil
import subprocess
import time
import unittest
from pathlib import Path

from lib import counts, stacks, tool, workloads
from lib.host import ARCH, IS_ROOT, NOBODY, PARANOID

PAGES = 20000
START_UP = 150  # faults of a static program, its thread and its child, at most
HAS_PMU = any(Path("/sys/bus/event_source/devices").glob("*/events/*cycles"))


class EitherUser:
    """What holds with privilege and without."""

    def setUp(self):
        self.folder = tool.scratch(self)
        self.folder.chmod(0o777)
        shutil.copy(tool.PATH, self.folder / "pmccollect")
        for name in "touchers", "split":
            shutil.copy(workloads.build(f"counts/{name}.c", "-static", arch=ARCH), self.folder)

    def words(self, subcommand, arguments, within=()):
        return [*within, *self.user, "./pmccollect", subcommand, "--backend=perf",
                *arguments.split()]

    def measure(self, subcommand, arguments, *more, within=(), status=0):
        return tool.command(*self.words(subcommand, arguments, within), *more, cwd=self.folder,
                            status=status)

    def read(self, subcommand, *arguments):
        return tool.json(subcommand, *arguments, cwd=self.folder)

    def record_faults(self, options="", **keywords):
        return self.measure("record", f"-e page-faults -c 100 {options} -- ./touchers {PAGES}",
                            **keywords)

    def assert_faults(self, counted, pages):
        self.assertGreaterEqual(counted, pages)
        self.assertLess(counted, pages + START_UP)

    def test_the_total_is_exact_and_the_ledger_closes(self):
        result = self.record_faults()
        info = self.read("info")
        self.assertEqual((info["backend"], info["lost_records"]), ("perf", 0))
        counts.assert_ledger_closes(self, info)
        self.assert_faults(self.read("report")["total"][self.faults], 4 * PAGES)
        self.assertEqual(self.read("report")["backend"], "perf")
        self.assertEqual(len([line for line in result.stderr.splitlines() if "module" in line]), 1)

    def test_stacks_are_unwound_while_recording_into_a_small_file(self):
        self.record_faults()
        (self.folder / "touchers").unlink()
        rows = {row["function"]: row["inclusive"][self.faults]
                for row in self.read("report", "--children", "--top", "0")["rows"]}
        self.assertAlmostEqual(rows["in_thread"], PAGES, delta=PAGES / 20)
        self.assertAlmostEqual(rows["in_child"], 3 * PAGES, delta=PAGES / 20)
        self.assertAlmostEqual(rows["_start"], 3 * PAGES, delta=PAGES / 20)
        self.assertLess((self.folder / "pmc.data").stat().st_size, 100_000)

    @unittest.skipUnless(ARCH == "x86_64", "only x86-64 frames are realigned in this way")
    def test_a_frame_that_only_looks_realigned_keeps_every_caller(self):
        shutil.copy(workloads.build("stacks/lookalike.c", *stacks.NO_EH_FRAME, "-g0", arch=ARCH),
                    self.folder)
        self.measure("record", "-e cpu-clock:u -- ./lookalike")
        found = {(stack[0], stack.count("walk"))
                 for stack in stacks.folded(self.folder / "pmc.data") if stack[-1] == "spin"}
        self.assertEqual(found, {("_start", 4)})

    @unittest.skipUnless(ARCH == "x86_64", "only x86-64 frames are realigned in this way")
    def test_realigned_frames_and_their_neighbours_keep_every_caller(self):
        shutil.copy(workloads.build("stacks/realigning.c", *stacks.NO_EH_FRAME, "-g0",
                                    "-mtune=skylake", arch=ARCH), self.folder)
        self.measure("record", "-e cpu-clock:u -F 5000 -- ./realigning")
        found = {(stack[0], " ".join(stack).partition(" main shift_stack inner ")[2] or stack)
                 for stack in map(tuple, stacks.folded(self.folder / "pmc.data"))
                 if stack[-1] == "spin"}
        self.assertEqual(found, {("_start", chain) for chain in (
            "walk walk walk walk saves_a_scope spin", "has_long_prologue spin", "has_lea spin",
            "realigned_neighbour spin", "has_cold_part.cold rare spin")})

    def test_a_clock_samples_a_busy_program_without_being_asked(self):
        result = tool.command(*self.user, "./pmccollect", "--backend=perf", "--", "./split", 10,
                              200_000_000, cwd=self.folder)
        self.assertRegex(result.stdout.splitlines()[3], r"^ +(9\d|100)\.\d%.* first ")
        self.assertNotIn("stretched", result.stderr)

    def test_stat_counts_each_run_and_passes_on_the_status(self):
        result = self.measure("stat", f"-r 3 -e page-faults --format json -- ./touchers {PAGES}")
        self.assert_faults(result.json()["total"][self.faults] / 3, 4 * PAGES)
        self.measure("stat", "-- sh -c", "exit 7", status=7)

    def test_intervals_add_up_to_the_total(self):
        report = self.measure("stat", f"-I 5 -e page-faults --format json -- ./touchers {PAGES}")
        intervals = report.json()["intervals"]
        self.assertGreater(len(intervals), 2)
        self.assert_faults(sum(one["values"][self.faults] for one in intervals), 4 * PAGES)

    def test_a_sleeper_uses_no_cpus_in_any_interval(self):
        report = self.measure("stat", "-I 100 -e cpu-clock --format json -- sleep 0.35").json()
        self.assertLess(report["intervals"][1]["cpus_used"], 0.5)

    def test_only_what_lies_between_enable_and_disable_counts(self):
        for name in "control", "ack":
            os.mkfifo(self.folder / name)
            (self.folder / name).chmod(0o666)
        result = self.measure("record", "-e page-faults -c 100 --max-stack 1K -D -1 "
                              f"--control fifo:control,ack -- ./touchers {PAGES} control ack")
        report = self.read("report", "--children")
        self.assert_faults(report["total"][self.faults], PAGES)
        functions = [row["function"] for row in report["rows"]]
        self.assertIn("main", functions)
        self.assertNotIn("while_disabled", functions)
        # As root a CPU's tasks share one period, so each stay there can gain or lose a sample.
        stays = int(result.stdout) + 1
        self.assertAlmostEqual(report["samples"], PAGES / 100,
                               delta=os.cpu_count() if self.user is NOBODY else stays + 1)
        counts.assert_ledger_closes(self, self.read("info"))

    def test_appended_runs_are_compared(self):
        for name, pages in ("base", PAGES), ("new", PAGES * 11 // 10):
            for _ in range(3):
                self.measure("record", f"--append -o {name} -e page-faults -c 100 "
                             f"-- ./touchers {pages}")
        result = tool.run("diff", "--fail-above", "page-faults=5", "base", "new", cwd=self.folder,
                          status=1)
        self.assertRegex(result.stdout, r"\+(9\.9\d|10\.0\d?)%")

    def test_a_running_process_is_followed_with_what_it_starts(self):
        with subprocess.Popen([*self.user, "./touchers", "0"], cwd=self.folder,
                              stdin=subprocess.PIPE) as target:
            while Path(f"/proc/{target.pid}/comm").read_text() != "touchers\n":
                time.sleep(0.01)
            # The command runs once counting has begun, and gives the target its number.
            words = self.words("record", f"-e page-faults -c 100 -p {target.pid} -- sh -c")
            subprocess.run([*words, f"echo {PAGES}; exec sleep 600"], cwd=self.folder, timeout=600,
                           stdout=target.stdin, stderr=subprocess.DEVNULL, check=True)
        report = self.read("report")
        self.assert_faults(report["total"][self.faults], 4 * PAGES)
        self.assertEqual(report["rows"][0]["function"], "touch")

    def test_samples_that_find_no_room_are_told_of_and_cost_no_counts(self):
        # The collector is stopped meanwhile.
        result = self.measure("record", "-e page-faults -c 10 --buffer 256K -- sh -c",
                              f"kill -STOP $PPID; ./touchers {PAGES}; kill -CONT $PPID")
        self.assertIn("records were lost", result.stderr)
        self.assertEqual("of every program" in result.stderr, not self.user)
        self.assertIn("stacks stop at 8 KB", result.stderr)
        report = self.read("report")
        # On a busy machine the other programs' switches overflow too, and that must show.
        if not report["lower_bounds"]:
            self.assertAlmostEqual(report["total"][self.faults], 4 * PAGES, delta=3 * START_UP)
        self.assertIn("records were lost", " ".join(report["warnings"]))
        counts.assert_ledger_closes(self, self.read("info"))

    def test_a_collector_that_is_held_up_before_a_reading_takes_none_of_the_counts(self):
        shutil.copy(workloads.build("slow_read.c", "-shared", "-fPIC", arch=ARCH),
                    self.folder / "slow.so")
        self.measure("stat", f"-I 20 -e page-faults --save pmc.data -- ./touchers {3 * PAGES}",
                     within=["env", "LD_PRELOAD=./slow.so"])
        self.assert_faults(self.read("report")["total"][self.faults], 12 * PAGES)

    def test_a_stack_that_is_cut_says_so(self):
        self.record_faults("--max-stack 0")
        self.assertEqual({row["cause"] for row in self.read("info")["incomplete_stacks"]},
                         {"stack_limit"})

    def test_raw_data_replays_to_the_same_report(self):
        # User code only, since a replay has no names for the kernel's.
        self.measure("record", f"-e page-faults:u -c 100 --save-raw raw -- ./touchers {PAGES}")
        tool.run("record", "--replay", "raw", "-o", "again", cwd=self.folder)
        self.assertEqual(self.read("report", "--by", "thread,function", "-i", "again"),
                         self.read("report", "--by", "thread,function"))

    def test_sched_shows_each_sleep(self):
        self.measure("record", "-- sh -c", "for i in 1 2 3; do sleep 0.1; done")
        rows = self.read("sched")["rows"]
        self.assertEqual([row["blocked_ns"] >= 0.09e9 for row in rows if row["comm"] == "sleep"],
                         [True] * 3)

    def test_what_needs_the_module_says_so(self):
        for subcommand, options in (("record", "--off-cpu"), ("record", "--max-stack 512K"),
                                    ("stat", "--by region"), ("stat", "--by domain")):
            result = self.measure(subcommand, f"{options} -- touch ran", status=2)
            self.assertIn("needs the module", result.stderr)
        self.assertFalse((self.folder / "ran").exists())
        self.record_faults()
        for options in ["--by", "region"], ["--domain", "/"]:
            self.assertIn("needs the module",
                          tool.run("report", *options, cwd=self.folder, status=2).stderr)

    @unittest.skipUnless(IS_ROOT, "making namespaces takes root")
    def test_it_works_in_a_container(self):
        self.record_faults(within=["unshare", "--pid", "--fork", "--mount-proc", "--time",
                                   "--monotonic=-5"])
        report = self.read("report")
        self.assert_faults(report["total"][self.faults], 4 * PAGES)
        self.assertEqual(report["rows"][0]["function"], "touch")
        self.assertLess(report["wall"], 5e9)

    def test_a_container_that_forbids_the_call_is_named(self):
        shutil.copy(workloads.build("no_perf_call.c", arch=ARCH), self.folder)
        self.assertIn("seccomp", self.record_faults(within=["./no_perf_call"], status=2).stderr)

    @unittest.skipUnless(HAS_PMU, "this machine has no PMU")
    def test_hardware_events_count_a_loop_of_known_length(self):
        self.measure("record", "-e cycles:u,instructions:u -- ./split 100 7000000 3000000")
        report = self.read("report")
        rows = {row["function"]: row["values"]["instructions:u"] for row in report["rows"]}
        self.assertAlmostEqual(report["total"]["instructions:u"], 1e9, delta=1e6)
        self.assertGreater(rows["first"], rows["second"])


@unittest.skipUnless(IS_ROOT, "the tests do not run as root")
class AsRoot(EitherUser, unittest.TestCase):
    user, faults = [], "page-faults"

    def test_each_threads_count_is_exact(self):
        result = self.measure("stat", "-e page-faults --by thread --format json "
                              f"-- ./touchers {PAGES}")
        rows = {row["comm"]: row["values"]["page-faults"] for row in result.json()["rows"]}
        self.assert_faults(rows["thread"], PAGES)
        self.assert_faults(rows["child"], 3 * PAGES)
        self.assertFalse(result.json()["estimated_threads"])

    def test_every_task_is_measured_but_the_collector(self):
        result = self.measure("stat", "-a -e page-faults --by thread --format json "
                              f"-- ./touchers {PAGES}")
        rows = result.json()["rows"]
        self.assertTrue(any(0 <= row["values"]["page-faults"] - 3 * PAGES < START_UP
                            for row in rows if row["comm"] == "child"))

    def test_tracefs_gives_a_reading_at_each_exec_and_its_lack_is_told(self):
        def faults_by_program(mount):
            within = ["unshare", "--mount", "sh", "-c",
                      f'mount -t {mount} none /sys/kernel/tracing && exec "$@"', "-"]
            result = self.measure("stat", "-e page-faults --by process --format json -- sh -c",
                                  "x=$(head -c 9000000 /dev/zero | tr '\\0' x); exec ./split 1 2",
                                  within=within)
            return {row["comm"]: row["values"]["page-faults"] for row in result.json()["rows"]}, \
                result.stderr

        rows, messages = faults_by_program("tracefs")
        self.assertLess(rows["split"], START_UP)
        self.assertNotIn("exec", messages)
        self.assertIn("just before an exec", faults_by_program("tmpfs")[1])

    def test_switches_that_find_no_room_make_a_lower_bound(self):
        shutil.copy(workloads.build("counts/requests.c", "-static", arch=ARCH), self.folder)
        result = self.measure("stat", "-e cs --buffer 64K --save pmc.data --format json -- sh -c",
                              "kill -STOP $PPID; ./requests 1000; kill -CONT $PPID")
        self.assertEqual(result.json()["lower_bounds"], ["cs"])
        info = self.read("info")
        self.assertGreater(info["ledger"]["cs"]["lost"], 500)
        counts.assert_ledger_closes(self, info)

    @unittest.skipIf(PARANOID not in (1, 2), "an ordinary user has all privilege here, or none")
    def test_runs_with_and_without_privilege_do_not_mix_in_silence(self):
        self.measure("record", "-o root -e cpu-clock -- true")
        (self.folder / "root").chmod(0o666)
        self.measure("record", "-o user -e cpu-clock -- true", within=NOBODY)
        self.assertIn("without privilege", self.measure(
            "record", "--append -o root -e cpu-clock -- true", within=NOBODY, status=2).stderr)
        self.assertIn("backend differs", tool.run("diff", "root", "user", cwd=self.folder).stderr)


@unittest.skipIf(PARANOID != 2, "kernel.perf_event_paranoid is not 2")
class AsUser(EitherUser, unittest.TestCase):
    user, faults = NOBODY, "page-faults:u"

    def test_threads_are_estimated_and_marked(self):
        self.record_faults()
        report = self.read("report", "--by", "thread")
        rows = {row["comm"]: row["values"][self.faults] for row in report["rows"]}
        self.assertAlmostEqual(rows["child"], 3 * PAGES, delta=100 * os.cpu_count() + START_UP)
        self.assertTrue(report["estimated_threads"])
        self.assertFalse(self.read("report")["estimated_threads"])
        for options in ["--by", "thread"], ["--comm", "child"]:
            result = tool.run("report", *options, cwd=self.folder)
            self.assertRegex(result.stdout, r"~(59|60),\d{3} ")
            self.assertIn("estimated from samples", result.stderr)
        self.assertIn("[unsampled]", rows)
        gate = tool.run("diff", "--comm", "child", "--fail-above", "page-faults=1", "pmc.data",
                        "pmc.data", cwd=self.folder, status=2)
        self.assertIn("only what was sampled", gate.stderr)

    def test_time_in_the_kernel_is_not_given_to_user_code(self):
        self.measure("record", "-e cpu-clock -- dd if=/dev/urandom of=/dev/null bs=4k count=50k")
        report = self.read("report")
        self.assertEqual(report["rows"][0]["function"], "[unsampled]")
        self.assertIn("in the kernel", " ".join(report["warnings"]))

    def test_each_counter_takes_its_own_samples(self):
        self.measure("record", "-e cpu-clock,page-faults -- sh -c",
                     f"./split 1 1000000000; ./touchers {3 * PAGES}")
        rows = {row["function"]: row["values"] for row in self.read("report")["rows"]}
        self.assertEqual(rows["first"][self.faults], 0)
        self.assertGreater(rows["touch"][self.faults], 6 * PAGES)
        counts.assert_ledger_closes(self, self.read("info"))

    def test_a_refusal_names_the_setting(self):
        for subcommand, options in (("record", "-a"), ("stat", "-e context-switches"),
                                    ("stat", "-e page-faults:k"), ("stat", "--by thread")):
            result = self.measure(subcommand, f"{options} -- touch ran", status=2)
            self.assertIn("kernel.perf_event_paranoid", result.stderr)
        self.assertFalse((self.folder / "ran").exists())

    def test_an_event_that_becomes_another_of_the_list_is_counted_once(self):
        result = self.measure("stat", "-e page-faults,page-faults:u --format json -- true")
        self.assertEqual(json.loads(result.stdout)["counters"], ["page-faults:u"])

    def test_it_fits_the_little_memory_that_an_old_container_may_lock(self):
        result = self.record_faults(within=["prlimit", "--memlock=65536"])
        self.assertIn("stacks stop at 8 KB", result.stderr)
        self.assert_faults(self.read("report")["total"][self.faults], 4 * PAGES)

    @unittest.skipUnless(IS_ROOT, "making a set-user-id program takes root")
    def test_a_command_that_gains_privilege_is_not_counted_as_nothing(self):
        (self.folder / "split").chmod(0o4755)
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("the temporary folder is mounted nosuid")
        result = self.measure("stat", "--format json -e cpu-clock -- ./split 1 1000000000")
        # No processor runs 500 million dependent steps in less.
        self.assertGreater(result.json()["wall"], 0.02e9)
        self.assertEqual(result.json()["lower_bounds"], ["cpu-clock"])
        self.assertIn("set-user-id", result.stderr)
