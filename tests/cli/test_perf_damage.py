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
    def outcome(self, data, status):
        """What info prints, which must be the same by name, from a pipe and with zeros appended."""
        path, outcomes = tool.scratch(self) / "perf.data", set()
        content = data.file_bytes()
        for variant in (content, content + bytes(12 * 2**20)):
            path.write_bytes(variant)
            for name, piped in ((path, None), ("-", variant)):
                done = tool.command("prlimit", f"--as={2**30}", tool.PATH, "info", "--format=json",
                                    "-i", name, input=piped, status=status)
                outcomes.add(done.json()["samples"] if status == 0 else
                             done.stderr.replace(str(path), "standard input"))
        self.assertEqual(len(outcomes), 1, outcomes)
        return outcomes.pop()

    def test_too_many_events_are_refused(self):
        self.assertIn("1024 events", self.outcome(PerfData([Event() for _ in range(1025)]), 2))

    def test_too_many_event_ids_are_refused(self):
        content = PerfData([Event(ids=[1] * 4000001)]).file_bytes()
        self.assertIn("4000000 event ids", tool.run("info", "-i-", input=content, status=2).stderr)

    def test_a_section_over_64_mb_is_refused(self):
        data = ten_samples()
        data.features[3] = bytes(2**26 + 1)
        done = tool.run("info", "-i-", input=data.file_bytes(), status=2)
        self.assertIn("larger than 64 MB", done.stderr)

    def test_too_many_aux_streams_are_refused(self):
        data = perf.aux_file(perf.CORESIGHT)
        for tid in range(1, 8194):
            data.auxtrace(0, b"trace", cpu=-1, tid=tid)
        self.assertIn("8192 AUX streams", self.outcome(data, 2))

    def test_too_many_data_files_are_refused(self):
        data, folder = ten_samples(), tool.scratch(self)
        data.features[24] = data.words([1])
        data.write(folder / "data")
        for number in range(1025):
            (folder / f"data.{number}").touch()
        done = tool.command("prlimit", "--nofile=2048", tool.PATH, "info", "-i", folder, status=2)
        self.assertIn("1024 data files", done.stderr)

    def test_a_flood_of_compressed_records_is_refused(self):
        data = PerfData()
        data.records = [data.framed(68) * 10**6]
        data.compress()
        data.records *= 1000
        self.assertIn("1000 records a byte", self.outcome(data, 2))
        piped = tool.run("info", "-i-", input=data.pipe_bytes(), status=2)
        self.assertIn("1000 records a byte", piped.stderr)

    def test_a_flood_of_compressed_call_paths_is_refused(self):
        data = PerfData()
        for outermost in range(1, 600):
            data.sample(1, chain=[perf.USER, *[1] * 8000, outermost])
        data.compress()
        self.assertIn("400 distinct call paths a byte", self.outcome(data, 2))

    def test_an_early_record_that_is_due_last_is_not_held_to_its_own_offset(self):
        data, other_cpu = PerfData(), PerfData()
        data.sample(1, time=1000)
        for time in range(1, 101):
            other_cpu.sample(1, time=time, cpu=1, chain=[perf.USER, *range(1, 4000), time])
        data.compress()
        other_cpu.compress()
        data.records += other_cpu.records
        self.assertEqual(tool.json("info", "-i-", input=data.file_bytes())["samples"], 101)

    def test_millions_of_the_smallest_samples_all_alike_are_read(self):
        data = PerfData([Event(sample_type=perf.IP | perf.TID)])
        data.sample(0x1000)
        data.records *= 3100000
        data.compress(step=60000)
        self.assertEqual(tool.json("info", "-i-", input=data.file_bytes())["samples"], 3100000)

    def test_stack_dumps_that_compress_thousands_of_times_are_read(self):
        data = PerfData([Event(sample_type=perf.USUAL | perf.STACK_USER)])
        for time in range(1, 101):
            data.sample(0x1000, time=time, stack=bytes(65000))
        data.compress()
        data.records *= 90
        self.assertGreater(9000 * 65000, 2000 * len(data.file_bytes()))
        self.assertEqual(tool.json("info", "-i-", input=data.file_bytes())["samples"], 9000)
