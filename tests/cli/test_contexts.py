# SPDX-License-Identifier: GPL-2.0-or-later
"""Contexts and lock waits, from recordings whose every count and time the test chooses."""

import unittest

from lib import tool
from lib.format_v1 import Recording

HAS_CONTEXTS, HAS_WAKERS = 2, 4
MS = 1_000_000


def rows(test, made, key, *arguments):
    path = made.save(tool.scratch(test) / "pmc.data")
    return {row[key]: row for row
            in tool.json("report", "-i", path, "--by", key, "--top", "0", *arguments)["rows"]}


class Contexts(unittest.TestCase):
    def nested(self):
        made = Recording().with_flags(HAS_CONTEXTS).extension(22, 8 * 10).switch(7, "a")
        made.context("user", enters=False).work(100).context("syscall:read").work(200)
        made.context("softirq:NET_RX").work(400).context("irq:eth0").work(800)
        made.context("softirq:NET_RX", enters=False).work(40).context("syscall:read", enters=False)
        return made.work(20).context("user", enters=False).work(30)

    def test_each_count_goes_to_the_innermost_one(self):
        self.assertEqual({name: (row["values"]["cycles"], row["entries"])
                          for name, row in rows(self, self.nested(), "context").items()},
                         {"user": (130, 0), "syscall:read": (220, 1), "softirq:NET_RX": (440, 1),
                          "irq:eth0": (800, 1)})

    def test_a_context_on_cpu_0_is_pooled_with_no_other_cpu(self):
        made = Recording(cpus=16).with_flags(HAS_CONTEXTS).switch(7, "a")
        made.context("user", enters=False).sample("f", 1000).switch(0)
        for cpu in range(1, 16):
            made.switch(7, cpu=cpu).sample("g", 1000, cpu=cpu).work(9000, cpu=cpu)
            made.switch(0, cpu=cpu)
        found = tool.json("report", "-i", made.save(tool.scratch(self) / "pmc.data"),
                          "--by", "cpu,context,function", "--top", "0")["rows"]
        self.assertEqual({(row["cpu"], row["function"]): row["values"]["cycles"]
                          for row in found if row["values"]["cycles"]},
                         {(0, "f"): 1000, **{(cpu, "g"): 10000 for cpu in range(1, 16)}})

    def test_overhead_is_taken_off_once_for_each_border(self):
        net = rows(self, self.nested(), "context", "--subtract-overhead",
                   "--context", "softirq,irq:e*")
        self.assertEqual({name: row["values"]["cycles"] for name, row in net.items()},
                         {"softirq:NET_RX": 420, "irq:eth0": 790})

    def test_functions_with_overhead_taken_off_get_a_warning(self):
        path = self.nested().sample("main", 5).save(tool.scratch(self) / "pmc.data")
        self.assertIn("as a whole", tool.run("report", "--subtract-overhead", "-i", path).stderr)


class Waits(unittest.TestCase):
    def setUp(self):
        self.made = Recording("cycles", "off-cpu").with_flags(HAS_WAKERS)
        self.made.pids = {0: 0, 7: 7, 8: 7, 9: 7}
        self.made.switch(7, "holder").switch(9, "second").switch(8, "first")

    def queue_up(self):
        """Both wait 1 s for the holder, and then the second waits 2 s more for the first."""
        self.made.wait_for_lock("main;take", 0x4000, "big_lock", 9)
        self.made.wait_for_lock("main;take", 0x4000, "big_lock", 7).pass_time(1000 * MS)
        self.made.wake(8, "main;hold").switch(8).pass_time(2000 * MS)
        self.made.wake(9, "main;pass_on").switch(9)

    def blame(self, *arguments):
        """In tenths of a second, since each event takes a millisecond."""
        lock, = rows(self, self.made, "lock", *arguments).values()
        self.assertEqual(sum(user["total_ns"] for user in lock["releasers"]), lock["total_ns"])
        return {(user["comm"], user["stack"][0]): round(user["total_ns"] / MS / 100)
                for user in lock["releasers"]}

    def test_a_holder_is_blamed_for_the_whole_queue_behind_it(self):
        self.queue_up()
        self.assertEqual(self.blame(), {("holder", "hold"): 20, ("first", "pass_on"): 20})

    def test_filters_choose_waits_and_leave_the_blame_where_it_was(self):
        self.queue_up()
        self.assertEqual(self.blame("--comm", "second"),
                         {("holder", "hold"): 10, ("first", "pass_on"): 20})
        self.assertEqual(self.blame("--time", "0.8,2"),
                         {("holder", "hold"): 4, ("first", "pass_on"): 10})

    def test_a_timeout_releases_nothing(self):
        made = self.made.wait_for_lock("main;take", 0x4000, "big_lock", 9)
        made.wait_for_lock("main;try", 0x4000, "big_lock", 7).pass_time(1000 * MS)
        made.extension(23, made.string("irq:timer")).event(6, 0, tid=9).switch(9).switch(7)
        made.pass_time(1000 * MS).wake(8, "main;hold").switch(8)
        self.assertEqual(self.blame(), {("holder", "hold"): 30})

    def test_a_name_of_the_c_librarys_is_passed_over_only_in_a_static_program(self):
        self.made.wait_for_lock("main;reboot;pause@libc.so.6", 0, None, 9)
        self.made.wait_for_lock("main;nap;pause", 0, None, 7)
        self.assertEqual(set(rows(self, self.made, "function")), {"reboot", "nap"})

    def test_a_thread_that_wakes_before_it_was_found_asleep_has_that_time(self):
        self.made.pids[10] = 7
        self.made.event(3, 0, b"\0", reads=True)  # counting starts
        self.made.pass_time(1000 * MS).wake(10, "main;hold").switch(10, "late")
        self.assertAlmostEqual(rows(self, self.made, "function")["[unknown]"]["values"]["off-cpu"],
                               1000 * MS, delta=20 * MS)
        late, = tool.json("sched", "--tid", "10", "-i",
                          self.made.save(tool.scratch(self) / "pmc.data"))["rows"]
        self.assertAlmostEqual(late["blocked_ns"], 1000 * MS, delta=20 * MS)
