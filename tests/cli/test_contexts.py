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

    def test_overhead_is_taken_off_once_for_each_border(self):
        net = rows(self, self.nested(), "context", "--subtract-overhead", "--context", "softirq,irq:e*")
        self.assertEqual({name: row["values"]["cycles"] for name, row in net.items()},
                         {"softirq:NET_RX": 420, "irq:eth0": 790})


class Locks(unittest.TestCase):
    def test_the_holder_is_blamed_for_the_whole_queue_behind_it(self):
        made = Recording("cycles", "off-cpu").with_flags(HAS_WAKERS)
        made.pids = {0: 0, 7: 7, 8: 7, 9: 7}
        made.switch(7, "holder").switch(9, "second").switch(8, "first")
        made.wait_for_lock("main;take", 0x4000, "big_lock", 9)
        first_blocks = made.now
        made.wait_for_lock("main;take", 0x4000, "big_lock", 7)
        second_blocks = made.now
        made.now += 100 * MS
        made.wake(8, "main;hold")
        released = made.now
        made.switch(8)
        first_runs = made.now
        made.wake(9, "main;pass_on").switch(9)
        second_runs = made.now

        lock = rows(self, made, "lock")["big_lock"]
        self.assertEqual((lock["waits"], lock["total_ns"], lock["longest_ns"]),
                         (2, first_runs - first_blocks + second_runs - second_blocks,
                          second_runs - second_blocks))
        self.assertEqual([(user["comm"], user["stack"][0], user["waits"], user["total_ns"])
                          for user in lock["releasers"]],
                         [("holder", "hold", 1, first_runs - first_blocks + released - second_blocks),
                          ("first", "pass_on", 1, second_runs - released)])
