# SPDX-License-Identifier: GPL-2.0-or-later
"""AUX streams are rebuilt exactly, and what they hold is decoded as perf decodes it."""

import collections
import random
import re
import shutil
import unittest

from lib import perf_data as perf
from lib import tool
from lib.perf_data import aux_file, spe_record
from lib.perf_script import dumped

TRACE = bytes(random.Random(1).choices(range(1, 256), k=1000))
PSB = b"\x02\x82" * 8
EVENT_BITS = {"l1d-access": 2, "l1d-miss": 3, "tlb-access": 4, "tlb-miss": 5, "branch-miss": 7,
              "llc-access": 8, "llc-miss": 9, "remote-access": 10}


class Case(unittest.TestCase):
    def save(self, data):
        return data.write(tool.scratch(self) / "perf.data")


class Rebuilding(Case):
    def setUp(self):
        self.data = aux_file(perf.CORESIGHT)

    def store(self, start, end, **where):
        self.data.auxtrace(start, TRACE[start:end], **where)

    def check(self, parts, **figures):
        """parts are the ranges of TRACE that the one stream must consist of."""
        folder = tool.scratch(self)
        (stream,) = tool.json("aux", "-i", self.save(self.data), "--extract", folder)["streams"]
        self.assertEqual([path.read_bytes() for path in sorted(folder.iterdir())],
                         [TRACE[start:end] for start, end in parts])
        expected = {"bytes": sum(end - start for start, end in parts), "missing_bytes": 0,
                    "truncated": 0, "gaps": len(parts) - 1, **figures}
        self.assertEqual({key: stream[key] for key in expected}, expected)

    def test_data_may_come_before_or_after_its_record_and_padding_is_dropped(self):
        self.data.aux(0, 13, time=1)
        self.store(0, 13)
        self.store(13, 100)
        self.data.aux(13, 50, time=2)
        self.data.aux(63, 37, time=3)
        self.check([(0, 100)], cpu=0, tid=None)

    def test_a_stream_may_belong_to_a_thread(self):
        self.data.aux(0, 10, pid=7, tid=8, cpu=1, time=1)
        self.data.aux(10, 10, pid=7, tid=8, cpu=2, time=2)
        self.store(0, 20, cpu=-1, tid=8)
        self.check([(0, 20)], cpu=None, tid=8)

    def test_overlapping_and_repeated_data_is_taken_once(self):
        self.data.aux(0, 300, time=1)
        self.data.aux(200, 100, time=2)
        for start, end in ((100, 300), (0, 203), (120, 160)):
            self.store(start, end)
        self.check([(0, 300)])

    def test_data_that_never_arrives_is_a_gap(self):
        for time, (start, size) in enumerate([(0, 99), (99, 101), (200, 50), (250, 30)], 1):
            self.data.aux(start, size, time=time)
        self.store(0, 99)
        self.store(200, 250)
        self.check([(0, 99), (200, 250)], missing_bytes=131)

    def test_truncation_is_a_gap_although_the_offsets_go_on(self):
        self.data.aux(0, 40, time=1)
        self.data.aux(40, 0, perf.TRUNCATED, time=2)
        self.data.aux(40, 40, perf.TRUNCATED, time=3)
        self.data.aux(80, 40, time=4)
        self.store(0, 120)
        self.check([(0, 40), (40, 80), (80, 120)], truncated=2)

    def test_data_whose_record_was_lost_is_kept(self):
        self.data.aux(0, 40, time=1)
        self.data.aux(80, 40, time=2)
        self.store(0, 120)
        self.check([(0, 120)])

    def test_snapshots_join_only_where_their_bytes_agree(self):
        self.store(0, 200)
        self.store(104, 304)
        self.data.auxtrace(200, TRACE[600:800])
        self.check([(0, 304), (600, 800)])

    def test_a_cut_chunk_gives_the_bytes_that_it_has(self):
        self.data.aux(0, 800, time=1)
        self.store(0, 800)
        done = tool.run("aux", "-i", "-", "--extract", "-", input=self.data.pipe_bytes()[:-300])
        self.assertEqual(done.stdout_bytes, TRACE[:500])
        self.assertEqual(done.stderr.count("offset"), 1)

    def test_one_output_takes_neither_two_streams_nor_a_gap(self):
        self.store(0, 40)
        self.store(80, 120)
        self.store(0, 16, cpu=1)
        extract = ("aux", "-i", self.save(self.data), "--extract", "-")
        self.assertIn("2 streams", tool.run(*extract, status=2).stderr)
        self.assertIn("has gaps", tool.run(*extract, "--cpu", "0", status=2).stderr)
        self.assertEqual(tool.run(*extract, "--cpu", "1").stdout_bytes, TRACE[:16])


class Spe(Case):
    def setUp(self):
        self.data = aux_file(perf.ARM_SPE)

    def add(self, stream, offset=0, flags=0, time=10**6, cpu=0, pid=7):
        self.data.aux(offset, len(stream), flags, time=time, cpu=cpu, pid=pid)
        self.data.auxtrace(offset, stream, cpu)

    def latencies(self, *keys):
        rows = tool.json("report", "-i", self.save(self.data), "--by", ",".join(keys))["rows"]
        return [(*(row.get(key, row.get("pid")) for key in keys), row["values"]["latency"])
                for row in rows]

    def test_a_record_may_be_split_between_chunks_at_any_byte(self):
        record, offset = spe_record(0x1000, 7, timestamp=1), 0
        for split in range(1, len(record)):
            for part in (record[:split], record[split:]):
                self.add(part, offset)
                offset += len(part)
        self.assertEqual(self.latencies("pc"), [("0x1000", 7 * (len(record) - 1))])

    def test_a_record_is_not_joined_across_a_gap(self):
        first = spe_record(0x1000, 5) + spe_record(0x2000, 60)[:-1]
        self.add(first, flags=perf.TRUNCATED)
        self.add(b"\x01" + spe_record(0x3000, 700), len(first))
        self.assertEqual(self.latencies("pc"), [("0x3000", 700), ("0x1000", 5)])

    def test_a_record_meets_the_thread_and_mappings_of_its_own_time(self):
        self.data.time_conv(0, 1, 0)
        self.data.mmap(7, 0x1000, 0x1000, "/absent/old", time=1)
        self.data.mmap(8, 0x1000, 0x1000, "/absent/other", time=2)
        self.data.itrace_start(7, time=3)
        self.data.mmap(7, 0x1000, 0x1000, "/absent/new", time=20)
        self.data.switch(7, True, 8, time=40)
        self.data.exit(7, time=60)
        for _ in range(3):
            self.data.round()
        self.add(spe_record(0x1000, 4, timestamp=10) + spe_record(0x1000, 3, timestamp=30)
                 + spe_record(0x1000, 2, timestamp=50)
                 + spe_record(0x1000, 1, timestamp=55, context=7))
        self.assertEqual(sorted(self.latencies("module", "process")),
                         [("new", 7, 4), ("old", 7, 4), ("other", 8, 2)])

    def test_both_sizes_of_time_conv_convert(self):
        long_ago = 5 << 32
        for options, timestamp in (({"short_record": True}, long_ago + 1001), ({}, long_ago + 1001),
                                   ({"cycles": long_ago, "mask": 2**32 - 1}, 1001)):
            with self.subTest(options):
                self.data = aux_file(perf.ARM_SPE)
                self.data.time_conv(3, 20, 2**64 - long_ago * 20 // 8, **options)
                self.add(spe_record(0x1000, timestamp=timestamp))
                (sample,) = dumped(self.save(self.data), "sample")
                self.assertEqual(sample["time_ns"], 1001 * 20 // 8)

    def test_timestamps_that_cannot_be_converted_are_counted(self):
        self.add(2 * spe_record(0x1000, timestamp=9) + spe_record(0x1000))
        path = self.save(self.data)
        self.assertEqual(tool.json("aux", "-i", path)["streams"][0]["unconverted_times"], 2)
        self.assertRegex(tool.run("report", "-i", path).stderr, "cannot be converted.*: 2;")

    @unittest.skipUnless(shutil.which("perf"), "perf is not installed")
    def test_perf_decodes_the_same_values(self):
        chance = random.Random(2)
        self.data.time_conv(1, 5, 1000)
        self.data.records.reverse()  # perf needs TIME_CONV before AUXTRACE_INFO
        self.data.comm(7, "bench", time=1)
        for cpu in (0, 1):
            self.add(b"".join(
                spe_record(0x1000 + 4 * chance.randrange(20), chance.randrange(1, 4096),
                           events=chance.getrandbits(11), timestamp=10 * number + cpu + 1,
                           context=7, address=0x5000) + bytes(chance.randrange(9))
                for number in range(500)), cpu=cpu)
        path = self.data.write(tool.scratch(self) / "perf.data", pipe=False)
        theirs = collections.defaultdict(collections.Counter)
        script = tool.command("perf", "script", "-i", path, "--itrace=i1ibfmta", "-F",
                              "event,ip,weight").stdout
        for event, weight, pc in re.findall(r"(?m)^ *([\w-]+):? +(\d+) +([0-9a-f]+)$", script):
            name, value = ("latency", int(weight)) if event == "instructions" else (event, 1)
            theirs[f"0x{pc}"][name] += value
        rows = tool.json("report", "-i", path, "--by", "pc", "--top", "0")["rows"]
        self.assertEqual(len(rows), 20)
        names = ["latency", *EVENT_BITS]
        self.assertEqual({row["pc"]: [row["values"][name] for name in names] for row in rows},
                         {pc: [counts[name] for name in names] for pc, counts in theirs.items()})


class IntelPt(Case):
    def test_packets_span_chunks_but_after_a_gap_wait_for_a_psb(self):
        full_ip, low_ip = b"\x6d" + (0x7f1234567890).to_bytes(6, "little"), b"\x2d\x11\x22"
        parts = [(PSB + b"\x02\x23\0\0" + full_ip[:3], 0), (full_ip[3:] + low_ip + b"\x1a", 0),
                 (full_ip[:3], perf.TRUNCATED), (full_ip + PSB + b"\x02\xff\x06" + PSB, 0)]
        data, offset = aux_file(perf.INTEL_PT), 0
        for part, flags in parts:
            data.aux(offset, len(part), flags, time=1 + offset)
            data.auxtrace(offset, part)
            offset += len(part)
        events = dumped(self.save(data), "intel_pt", "aux_gap")
        self.assertEqual([(one.get("detail") or one["name"]).split(";")[0] for one in events],
                         ["PSB", "PSBEND", "TIP 0x7f1234567890", "TIP 0x7f1234562211", "TNT TNT",
                          "aux_gap", "PSB", "ERROR unknown opcode", "PSB"])
