# SPDX-License-Identifier: GPL-2.0-or-later
"""What record and stat refuse before they need the kernel."""

import os
import unittest

from lib import tool


def raw_events(count):
    return ",".join(f"r{number}" for number in range(1, count + 1))


class Refusals(unittest.TestCase):
    def refuses(self, arguments, *words, subcommand="record"):
        """One message, status 2, the recording as it was, and a command that never ran."""
        folder = tool.scratch(self)
        (folder / "pmc.data").write_text("precious")
        with self.subTest(arguments=arguments):
            result = tool.run(subcommand, *arguments.split(), "--", "touch", "ran", cwd=folder,
                              status=2)
            self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
            for word in words:
                self.assertIn(word, result.stderr)
            self.assertEqual(os.listdir(folder), ["pmc.data"])
            self.assertEqual((folder / "pmc.data").read_text(), "precious")

    @unittest.skipIf(os.path.exists("/sys/module/pmcsample"), "the module is loaded")
    def test_a_missing_module_gets_the_command_that_loads_it(self):
        for subcommand in "record", "stat":
            self.refuses("--backend module", "not loaded", "insmod", subcommand=subcommand)

    def test_an_unknown_event_gets_near_names(self):
        self.refuses("-e cycels", "unknown event 'cycels'", "cycles")
        self.refuses("-e cycles,brnach-misses:u", "branch-misses")
        self.refuses("-e zzzzzzzz", "pmccollect list")
        self.refuses("-e sched:no_such", "tracepoint", "sched:no_such")

    def test_an_event_that_cannot_be_charged_gets_the_perf_command(self):
        self.refuses("-e topdown-retiring", "top-down", "perf stat --topdown")
        self.refuses("-e cycles:ppp", "precise", "perf record -e cycles:ppp")

    def test_an_uncore_pmu_that_the_machine_lacks_is_named(self):
        self.refuses("-e uncore_none_0/cas_count_read/", "uncore_none_0", "this machine lacks")

    def test_an_event_too_many_is_named(self):
        self.refuses(f"-e {raw_events(17)}", "'r17'", "--passes", "--rotate")

    def test_rotation_and_strobes_have_limits(self):
        self.refuses("--rotate=0.01", "0.1 to 10000")
        self.refuses("--rotate --passes", "give one", subcommand="stat")
        self.refuses("--rotate -I 100", "too few turns", subcommand="stat")
        self.refuses("--strobe=10", "at least 500")
        self.refuses("--strobe -e cpu-clock", "needs a hardware event")

    def test_a_metric_that_cannot_be_had_says_why(self):
        self.refuses("-M ipc:u,ipc", "the same modifier")
        self.refuses("-M no_such_metric", "-M no_such_metric")

    def test_a_rate_above_the_limit_gets_the_limit(self):
        self.refuses("-F 50001", "50000 Hz")
        self.refuses("-e cpu-clock -c 19999", "at least 20000")
        self.refuses("-F 99 -c 100000", "-F and -c")

    def test_a_target_that_does_not_exist_is_named(self):
        self.refuses("-p 4194304", "no process 4194304")
        self.refuses("-G no/such/group", "cgroup")
        for option in "-C", "--pin", "--collector-cpu":
            self.refuses(f"{option} 8191", option, "CPU 8191 does not exist")
        self.refuses("-a -p 1", "one of them")

    def test_sizes_out_of_range_get_the_range(self):
        self.refuses("--buffer 4K", "64K")
        self.refuses("--max-stack 1G", "64M")

    def test_a_bad_regex_user_or_fifo_is_named(self):
        for subcommand in "record", "stat":
            self.refuses("--ops-from ([0-9]+", "'([0-9]+'", subcommand=subcommand)
            self.refuses("--user no-such-user", "'no-such-user'", subcommand=subcommand)
            self.refuses("--control fifo:none,ack", "none", "mkfifo", subcommand=subcommand)
            self.refuses("--control fifo:pmc.data", "not a FIFO", subcommand=subcommand)
            self.refuses("--control fd:77", "'77'", subcommand=subcommand)
            self.refuses("-D -1", "--control", subcommand=subcommand)

    def test_stat_refuses_what_needs_samples(self):
        self.refuses("-e cycles/period=9/", "record", subcommand="stat")
        self.refuses("--by function", "record", subcommand="stat")

    def test_no_target_gets_the_choices(self):
        self.assertIn("-p PID", tool.run("record", status=2).stderr)


class List(unittest.TestCase):
    def test_software_events_are_listed_everywhere(self):
        rows = tool.json("list", "software")["rows"]
        self.assertEqual({row["kind"] for row in rows}, {"software"})
        self.assertLessEqual({"cpu-clock", "page-faults"}, {row["name"] for row in rows})
