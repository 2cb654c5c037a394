# SPDX-License-Identifier: GPL-2.0-or-later
"""What formats 2 and 3 add, in files that are made from docs/recording-format.md alone."""

import struct
import unittest

from lib import tool
from lib.format_v1 import Recording, columns, file_header, number, recent, record

EXTENSION, FIELD, KERNEL_SYMBOL, BURST, FUTURE = 1, 6, 16, 28, 300


def extend(made, tag, body, reads=False):
    return made.event(EXTENSION, 0, number(tag, len(body)) + body, reads=reads)


def read(made, *arguments, status=0):
    return tool.run(*arguments, "--format=json", "-i-", status=status,
                    input=file_header(3) + made.to_bytes()[16:])


def functions(result, counter="cycles"):
    return {row["function"]: row["values"][counter] for row in result.json()["rows"]}


class Extensions(unittest.TestCase):
    def test_an_unknown_event_is_skipped_aloud_and_its_counts_join_the_next_window(self):
        made = Recording().switch(7).sample("a", 100)
        extend(made.work(20), FUTURE, b"\x82\xff" * 100, reads=True).sample("b", 3)
        report = read(made, "report")
        self.assertEqual(functions(report), {"a": 100, "b": 23})
        self.assertRegex(report.stderr, r"1 record that this pmccollect does not know.*upgrade")
        times = [event["time_ns"] for event in read(made, "dump").json()["events"]
                 if event["type"] == "sample"]
        self.assertEqual(times[1] - times[0], 2_000_000)

    def test_an_unknown_field_is_skipped_and_its_event_is_kept(self):
        made = Recording().switch(7)
        made.events += record(FIELD, number(FUTURE) + b"\x82\xff")
        made.sample("a", 100)
        self.assertEqual(functions(read(made, "report")), {"a": 100})
        self.assertEqual(read(made, "info").json()["unknown_records"], 1)

    def test_a_known_extension_may_have_further_fields(self):
        made = Recording().switch(7).sample("a", 100)
        fields = number(1, 0x5000, 0x80, 0, made.string("bpf_prog_1"))
        extend(made, KERNEL_SYMBOL, fields + b"\x82\xff").sample("b", 3)
        dump = read(made, "dump")
        self.assertEqual([(event["start"], event["end"]) for event in dump.json()["events"]
                          if event["type"] == "map"], [("0x5000", "0x5080")])
        self.assertEqual(dump.stderr, "")
        self.assertEqual(functions(read(made, "report")), {"a": 100, "b": 3})

    def test_an_extension_that_lacks_its_fields_or_passes_the_chunks_end_is_refused(self):
        short = extend(Recording().switch(7).sample("a", 1), KERNEL_SYMBOL, number(1))
        long = Recording().switch(7).event(EXTENSION, 0, number(FUTURE, 1 << 20))
        for made in short, long:
            self.assertIn("malformed", read(made, "report", status=2).stderr)


class Bursts(unittest.TestCase):
    @staticmethod
    def made(count=3, last_name=None, reads=True, cut=0):
        made = Recording("cycles", "instructions").with_flags(2).switch(7).context("user", False)
        call, user = 2 * made.string("syscall:read") + 1, 2 * made.string("user")
        body = number(count) + struct.pack("<9H", call, user, last_name or call, 50, 65535,
                                           300, 20, 40, 1)
        extend(made.work(100_320, 1041), BURST, body[:len(body) - cut], reads=reads)
        return made.work(7, 5).switch(0)

    def test_each_of_its_contexts_has_its_own_time_and_counts(self):
        rows = read(self.made(), "report", "--by", "context").json()["rows"]
        self.assertEqual({row["context"]: (row["entries"], *row["values"].values())
                          for row in rows},
                         {"user": (0, 100_020, 1001), "syscall:read": (2, 307, 45)})
        first, *times = (event["time_ns"] for event in read(self.made(), "dump").json()["events"]
                         if event["type"] == "context")
        self.assertEqual([first + 1_000_000 - time for time in times], [65585, 65535, 0])

    def test_a_wrong_count_or_name_or_a_missing_part_is_refused(self):
        for fault in ({"count": 0}, {"count": 4}, {"count": 65}, {"last_name": 999},
                      {"reads": False}, {"cut": 1}):
            with self.subTest(fault):
                self.assertIn("malformed", read(self.made(**fault), "report", status=2).stderr)


class Columns(unittest.TestCase):
    MORE = 1 << 31
    # The first slot is predicted as 2.5 times the window, and the second as half the first.
    WORDS = {"start": 1000, "cpus": [301], "times": [10, 100, MORE + 4, 1001],
             "stacks": [3, 1, 4], "pointers": [0x4000, 15, MORE],
             "cycles": (2 * 163840, [0, 6, 0, 3]), "instructions": (2 * 32768 + 1, [0, 0, 9, 2])}

    def made(self, edit=lambda body: body, **changes):
        made = Recording("cycles", "instructions").sample("main;f").sample("main;g")
        rest = recent(1) + recent(0)
        # The reading that starts the CPU, and three samples. The last two have higher bits here.
        events = (b"\x80" + record(5, number(7, 0, 0, 1010, 0, 0)) + b"\xc5" + number(0) +
                  b"\xe2" + rest + number(0) +
                  b"\xe2" + number(2) + rest + number(0) +
                  b"\xe2" + rest + number(8, 0))
        return made.in_columns(edit(columns(*{**self.WORDS, **changes}.values())), events)

    def test_events_take_their_cpus_times_counts_and_stacks_from_them(self):
        samples = [event for event in read(self.made(), "dump").json()["events"]
                   if event["type"] == "sample"]
        self.assertEqual([(one["cpu"], one["time_ns"], *one["values"].values(), one["frames"][0],
                           int(one["sp"], 16)) for one in samples],
                         [(300, 1110, 250 + 3, 126, "f", 0x2000),
                          (300, 1114 + 2**32, 10, 5 - 5, "g", 0x2000 - 8),
                          (300, 2115 + 2**32, 2502 - 2, 1250 + 1, "f", 0x2000 - 8 + 2**33)])

    def test_a_column_that_is_short_or_has_a_wrong_word_or_width_is_refused(self):
        faults = [{"cpus": []}, {"cpus": [8193]}, {"cpus": [301] * (2**17 + 1)},
                  {"times": [10, 100, self.MORE + 4]},
                  {"stacks": [3, 1], "pointers": [0, 0]}, {"stacks": [3, 3, 4]},
                  {"cycles": (0, [0] * 3), "instructions": (0, [0] * 3)},
                  {"cycles": (1 << 33, [0] * 4)}, {"cycles": (0, [0, 0, 0, 1 << 32])},
                  {"edit": lambda body: body[:-1]}, {"edit": lambda body: body[:-5] + b"\0"}]
        for fault in faults:
            with self.subTest(str(fault)[:80]):
                self.assertIn("malformed", read(self.made(**fault), "report", status=2).stderr)


class ManyCounters(unittest.TestCase):
    def made(self, count, **result):
        made = Recording(*(f"c{slot}" for slot in range(count)), cpus=2).switch(7)
        made.work(*range(count)).switch(0).switch(7, cpu=1)
        return made.sample("a", *[1000] * count, cpu=1).end_run(**result)

    def test_each_of_64_has_its_own_count_and_state(self):
        made = self.made(64, invalid=1 << 40, lower_bound=1 << 63)
        row, = read(made, "report").json()["rows"]
        self.assertEqual(row["values"],
                         {f"c{slot}": None if slot == 40 else 1000 + slot for slot in range(64)})
        table = tool.run("info", "-i-", input=made.to_bytes()).stdout
        self.assertRegex(table, r"\nc63 +>= ?1,063")
        self.assertRegex(table, r"\nc31 +1,031")

    def test_65_are_refused_with_the_limit(self):
        self.assertIn("more than 64 counters", read(self.made(65), "report", status=2).stderr)
