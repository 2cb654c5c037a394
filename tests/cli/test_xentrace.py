# SPDX-License-Identifier: GPL-2.0-or-later
"""Xen traces: generated ones, and a real one where it is at hand."""

import re
import struct
import unittest
from collections import Counter

from lib import data, tool, xen

GHZ = "--tsc-hz=1000000000"
VMENTRY = 0x81001


def dump(content, *options):
    return tool.json("dump", "-i-", GHZ, *options, input=content)["events"]


class Generated(unittest.TestCase):
    def test_records_come_in_time_order_with_the_domain_on_their_cpu(self):
        self.assertEqual([(e["time_ns"], e["cpu"], e["domain"]) for e in dump(xen.two_cpus())], [
            (0, 1, None), (100, 0, None), (100, 0, "d1v0"), (350, 1, None), (400, 0, "d1v0"),
            (400, 0, "d0v3"), (500, 1, None), (500, 1, "d1v0"), (500, 1, "d1v0"), (700, 0, "d0v3"),
            (900, 1, "d1v0"), (900, 1, "idle"), (1000, 0, "d0v3"), (1000, 0, "idle"),
            (1500, 1, "idle"), (1700, 0, "idle"), (1700, 0, "d0v3"), (2000, 0, "d0v3")])

    def test_records_have_names_and_arguments(self):
        shown = {(event["name"], event["detail"]) for event in dump(xen.two_cpus())}
        self.assertLessEqual({("sched:wake", "vcpu=d9v9"), ("hvm:intr", "vector=0xfa"),
                              ("runstate_change", "vcpu=d0v3 blocked->runnable"),
                              ("hvm:vmexit", "reason=12 ip=0xffff00001000")}, shown)

    def test_a_layout_of_another_version_is_shown_as_words(self):
        (event,) = dump(xen.window(0, xen.record(0x2800E, 1, 14, 255)))
        self.assertEqual((event["name"], event["detail"]), ("sched:switch_infprev", "0xe 0xff"))

    def test_an_unknown_type_is_counted_and_stops_nothing(self):
        content = xen.window(2, xen.record(0x7654321, 1, 5)) + xen.two_cpus()
        self.assertIn("code=0x7654321 0x5", [event["detail"] for event in dump(content)])
        self.assertEqual(tool.json("info", "-i-", input=content)["unknown_records"], 1)

    def test_the_assumed_clock_is_named_and_can_be_set(self):
        assumed = tool.run("sched", "-i-", "--format=json", input=xen.two_cpus())
        given = tool.run("sched", "-i-", "--tsc-hz=500000000", input=xen.two_cpus())
        self.assertRegex(assumed.stderr, "2.4 GHz.*--tsc-hz")
        self.assertEqual(assumed.json()["tsc_hz"], 2400000000)
        self.assertAlmostEqual(assumed.json()["rows"][0]["run_ns"], 900 / 2.4, delta=2)
        self.assertRegex(given.stdout, r"(?s)d0v3 +3 +1\.800 us.* 0\.5 GHz")
        self.assertEqual(given.stderr, "")

    def test_a_loss_is_counted_ends_a_run_and_restates_the_vcpu(self):
        content = xen.window(3, xen.change(0, (1, 0), xen.RUNNABLE, xen.RUNNING),
                             xen.record(VMENTRY, 100), xen.lost(900, 77, (5, 2)),
                             xen.record(VMENTRY, 950))
        info = tool.json("info", "-i-", input=content)
        self.assertEqual((info["lost_records"], info["cpus"]), (77, 1))
        self.assertEqual(dump(content)[-1]["domain"], "d5v2")
        rows = tool.json("sched", "-i-", GHZ, input=content)["rows"]
        self.assertEqual({row["domain"]: row["run_ns"] for row in rows}, {"d1v0": 100, "d5v2": 50})

    def test_a_vcpu_that_ran_before_the_trace_and_is_paused_while_it_waits(self):
        vcpu = (4, 1)
        content = xen.window(0, xen.change(0, vcpu, xen.RUNNING, xen.RUNNABLE),
                             xen.change(30, vcpu, xen.RUNNABLE, xen.OFFLINE),
                             xen.record(VMENTRY, 100))
        (row,) = tool.json("sched", "-i-", GHZ, input=content)["rows"]
        keys = ("domain", "wait_ns", "blocked_ns", "forced", "voluntary")
        self.assertEqual([row[key] for key in keys], ["d4v1", 30, 70, 1, 0])
        self.assertEqual({event["domain"] for event in dump(content)}, {None})

    def test_a_cut_at_any_byte_gives_the_whole_records_and_one_warning(self):
        records = [xen.record(VMENTRY, 5), xen.record(0x8200F, None, 1),
                   xen.record(0x81002, 9, 1, 2)]
        content = xen.window(0, *records) + xen.window(1, *records)
        record_ends = [24, 32, 52, 76, 84, 104]
        self.assertEqual(len(content), 104)
        for size in range(5, 104):
            result = tool.run("dump", "-i-", GHZ, input=content[:size])
            whole_to = max(end for end in [0, 12, 64, *record_ends] if end <= size)
            self.assertEqual(len(result.stdout.splitlines()), sum(e <= size for e in record_ends))
            self.assertEqual(re.findall(r"offset (\d+)", result.stderr),
                             [] if size == 52 else [str(whole_to)])

    def test_a_corrupt_header_is_refused_with_its_offset(self):
        good = xen.window(0, xen.record(VMENTRY, 5))
        for rest, offset, cause in (
                (b"\xAA" * 24, 24, "header should be here"),
                (xen.window(8192), 24, "limit of 8191"),
                (struct.pack("<3I", 0x2001F003, 0, 7) + bytes(7), 24, "multiple of 4"),
                (struct.pack("<3I", 0x2001F003, 0, 1 << 30) + good, 36, "runs over the next"),
                (xen.window(0, xen.record(VMENTRY, 6)[:8]) + good, 36, "past its window")):
            message = tool.run("info", "-i-", input=good + rest, status=2).stderr
            self.assertRegex(message, f"offset {offset}: .*{cause}")

    def test_the_limit_on_vcpus_is_named(self):
        content = xen.window(0, *(xen.keep_running(n, divmod(n, 256)) for n in range(65537)))
        path = tool.scratch(self) / "trace"
        path.write_bytes(content)
        for name in ("-", path):
            result = tool.run("sched", "-i", name, input=content, status=2)
            self.assertIn("more than 65536 vCPUs", result.stderr)

    def test_a_clock_that_steps_back_keeps_the_order_and_says_so(self):
        content = xen.window(0, *(xen.record(VMENTRY, tsc) for tsc in (None, 50, 20, 60)))
        self.assertEqual([event["time_ns"] for event in dump(content)], [None, 50, 50, 60])
        self.assertIn("backwards", tool.run("dump", "-i-", input=content).stderr)

    def test_report_says_that_there_are_no_samples(self):
        result = tool.run("report", "-i-", input=xen.two_cpus(), status=2)
        self.assertRegex(result.stderr, "no samples.*pmccollect sched")
        self.assertEqual(result.stdout, "")

    def test_memory_does_not_grow_with_the_records(self):
        def peak_kb(turns):
            path = tool.scratch(self) / "trace"
            with path.open("wb") as out:
                for turn in range(turns):
                    for cpu in range(4):
                        out.write(xen.window(cpu, xen.keep_running(turn, (1, cpu)) * 25))
            result, peak = tool.run_with_peak_kb("sched", GHZ, "-i", path)
            self.assertIn(f"{25 * turns:,}", result.stdout)
            return peak

        self.assertLess(peak_kb(20000) - peak_kb(200), 1000)


class RealTrace(unittest.TestCase):
    def setUp(self):
        self.path = data.path("xentrace/xentrace.bin")

    def test_every_record_is_dumped_in_order_on_its_cpu(self):
        lines = [line.split() for line in tool.run("dump", "-i", self.path).stdout.splitlines()]
        counts = Counter(line[2] for line in lines)
        self.assertEqual([counts[f"cpu={cpu}"] for cpu in range(8)],
                         [46882, 6829, 37735, 4640, 23835, 10839, 41044, 8689])
        times = [int(line[0].replace(".", "")) for line in lines]
        self.assertTrue(times == sorted(times))

    def test_info_gives_its_cpus_and_no_loss_or_unknown_record(self):
        info = tool.json("info", "-i", self.path)
        self.assertEqual((info["cpus"], info["lost_records"], info["unknown_records"]), (8, 0, 0))

    def test_a_switch_counts_once_though_it_is_two_records(self):
        switches = tool.run("dump", "-i", self.path).stdout.count(" sched:switch ")
        self.assertEqual(tool.json("info", "-i", self.path)["switches"], switches)

    def test_sched_matches_xenalyze(self):
        rows = {row["domain"]: row for row in tool.json("sched", "-i", self.path)["rows"]}
        self.assertEqual([rows[f"d14v{n}"]["runs"] for n in range(4)], [102, 158, 198, 144])
        self.assertEqual([rows[f"d0v{n}"]["runs"] for n in range(4)], [267, 210, 138, 293])
        self.assertEqual([round(rows[f"d14v{n}"]["run_ns"] / 1e9, 2) for n in range(4)],
                         [0.20, 0.03, 0.93, 0.07])
        self.assertEqual(len(rows), 12)
