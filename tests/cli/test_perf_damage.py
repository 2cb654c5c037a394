# SPDX-License-Identifier: GPL-2.0-or-later
"""A cut or damaged perf.data file gives what it has, and one message with the offset."""

import itertools
import re
import unittest

from lib import perf_data as perf
from lib import tool
from lib.perf_data import Event, PerfData


def ten_samples():
    data = PerfData()
    for time in range(1, 11):
        data.sample(0x1000, time=time)
    return data


def read(content):
    """The number of samples, and the offsets that the messages name."""
    done = tool.run("info", "--format", "json", "-i", "-", input=bytes(content))
    return done.json()["samples"], [int(at) for at in re.findall(r"offset (\d+)", done.stderr)]


class Damage(unittest.TestCase):
    def setUp(self):
        self.data = ten_samples()
        self.start, self.size = self.data.data_offset(), len(self.data.records[0])

    def test_a_cut_file_gives_its_whole_records_and_the_offset(self):
        pipe = self.data.pipe_bytes()
        layouts = [(self.data.file_bytes(), self.start), (pipe, len(pipe) - 10 * self.size)]
        for (content, start), whole, extra in itertools.product(layouts, (0, 7), (1, 8, 20)):
            with self.subTest(start=start, whole=whole, extra=extra):
                end = start + whole * self.size
                self.assertEqual(read(content[:end + extra]), (whole, [end]))

    def test_a_file_cut_between_records_or_after_them_is_still_called_cut(self):
        content = self.data.file_bytes()
        for end, samples in ((self.start + 3 * self.size, 3), (self.start + 10 * self.size, 10),
                             (len(content) - 1, 10)):
            self.assertEqual(read(content[:end]), (samples, [end]))

    def test_the_file_of_a_killed_perf_is_read_to_its_end(self):
        content = bytearray(self.data.file_bytes()[:self.start + 10 * self.size])
        content[48:56] = bytes(8)
        self.assertEqual(read(content), (10, [len(content)]))

    def test_a_record_of_no_size_ends_the_reading(self):
        self.data.records[4] = bytes(self.size)
        self.assertEqual(read(self.data.file_bytes()), (4, [self.start + 4 * self.size]))

    def test_a_sample_that_overruns_itself_is_skipped(self):
        self.data.records[4] = self.data.records[4][:-8] + self.data.words([2**61])
        self.assertEqual(read(self.data.file_bytes()), (9, [self.start + 4 * self.size]))

    def test_damaged_compression_keeps_what_came_before(self):
        self.data.compress()
        offset = self.start + len(self.data.records[0])
        self.data.add(81, b"not zstd")
        self.assertEqual(read(self.data.file_bytes()), (10, [offset]))

    def test_unknown_records_are_counted_and_skipped(self):
        self.data.records[3:3] = [self.data.framed(kind, bytes(16)) for kind in (50, 200, 40000)]
        info = tool.json("info", "-i", "-", input=self.data.file_bytes())
        self.assertEqual((info["samples"], info["unknown_records"]), (10, 3))

    def test_a_corrupt_header_is_refused_with_the_offset(self):
        ids_at = self.start - 16
        for offset, value in ((8, 3), (8, 2**40), (16, 0), (16, 2**63), (24, 2**62), (32, 1),
                              (40, 2**62), (48, 2**64 - 1), (ids_at, 2**62)):
            with self.subTest(offset=offset, value=value):
                content = bytearray(self.data.file_bytes())
                content[offset:offset + 8] = self.data.words([value])
                message = tool.run("report", "-i", "-", input=content, status=2).stderr
                self.assertIn(f"corrupt at offset {offset}:", message)

    def test_a_file_cut_in_its_header_is_refused_with_the_offset(self):
        for end in (12, 60):
            done = tool.run("report", "-i", "-", input=self.data.file_bytes()[:end], status=2)
            self.assertIn(f"offset {end},", done.stderr)

    def test_asking_for_what_the_file_lacks_says_so(self):
        for command, lack in (("aux", "no AUX streams"), ("sched", "switch")):
            done = tool.run(command, "-i", "-", input=self.data.file_bytes(), status=2)
            self.assertIn(lack, done.stderr)
            self.assertEqual(done.stdout, "")


class Limits(unittest.TestCase):
    def refusal(self, data):
        content = data.file_bytes()
        self.assertLess(len(content), 10**7)
        return tool.command("prlimit", f"--as={2**30}", tool.PATH, "report", "-i", "-",
                            input=content, status=2).stderr

    def test_too_many_events_are_refused(self):
        self.assertIn("1024 events", self.refusal(PerfData([Event() for _ in range(1025)])))

    def test_a_flood_of_compressed_records_is_refused(self):
        data = PerfData()
        data.records = [data.framed(68) * 10**6]
        data.compress()
        data.records *= 1000
        self.assertIn("3000000 records", self.refusal(data))

    def test_a_flood_of_compressed_call_paths_is_refused(self):
        data = PerfData()
        for outermost in range(1, 600):
            data.sample(1, chain=[perf.USER, *[1] * 8000, outermost])
        data.compress()
        self.assertIn("4000000 distinct call paths", self.refusal(data))
