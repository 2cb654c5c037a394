# SPDX-License-Identifier: GPL-2.0-or-later
"""The decoder and the merge, on raw data that the tests build."""

import unittest

from lib import raw, tool

CYCLES = {"cycles": 100000}


class Replay(unittest.TestCase):
    def replay(self, *chunks, status=0):
        folder = tool.scratch(self)
        self.recording = folder / "pmc.data"
        (folder / "raw").write_bytes(raw.MAGIC + b"".join(chunks))
        return tool.run("record", "--replay", folder / "raw", "-o", self.recording, status=status)

    def cycles_by(self, key, column=None):
        rows = tool.json("report", "-i", self.recording, "--by", key, "--top", "0")["rows"]
        return {row[column or key]: row["values"]["cycles"] for row in rows}

    def ledger(self):
        return tool.json("info", "-i", self.recording)["ledger"]["cycles"]

    def test_a_sample_meets_the_mapping_of_its_moment_whichever_is_drained_first(self):
        self.replay(
            raw.begin(CYCLES),
            raw.mappings(1, raw.mmap(5, 7, 0x1000, b"/none/old"),
                         raw.mmap(25, 7, 0x1000, b"/none/new")),
            raw.watermark(6),
            raw.relay(0, raw.current(10, 7, [0], raw.START), raw.sample(20, 7, [100], 0x1010),
                      raw.sample(30, 7, [130], 0x1010), raw.sample(50, 7, [137], 0x1010)),
            raw.watermark(35),
            raw.mappings(1, raw.mmap(40, 7, 0x1000, b"/none/late")),
            raw.end([137]))
        self.assertEqual(self.cycles_by("module"), {"old": 100, "new": 30, "late": 7})

    def test_a_tallys_block_keeps_the_mapping_that_it_was_translated_in(self):
        self.replay(
            raw.begin(CYCLES, command=7, flags=32),
            raw.mappings(0, raw.mmap(2, 99, 0x1000, b"/none/shared"),
                         raw.mmap(8, 99, 0x1000, b"/none/later")),
            raw.relay(0, raw.current(1, 7, [0], raw.START), raw.sample(20, 7, [100], 0x1010)),
            raw.relay(2, raw.tally_block(5, 99, 0x1010, [1, 4, 2]),
                      raw.tally_counts(30, 7, (0, 3, 100), (0, 1, 5)), raw.record(66, 31)),
            raw.end([100]))
        rows = tool.json("report", "--by=pc", "-i", self.recording)["rows"]
        self.assertEqual({(row["module"], row["pc"]): row["values"]["executed:u"] for row in rows
                          if row["values"]["executed:u"]},
                         {("shared", "0x10"): 105, ("shared", "0x11"): 100,
                          ("shared", "0x15"): 100})

    def test_a_carry_crosses_cpus_whose_records_arrive_out_of_order(self):
        self.replay(
            raw.begin(CYCLES),
            raw.relay(1, raw.current(1, 0, [0], raw.START, raw.IDLE), raw.switch(20, 7, [5]),
                      raw.sample(30, 7, [605], 0x1010)),
            raw.relay(0, raw.current(1, 7, [0], raw.START), raw.switch(10, 0, [400], raw.IDLE)),
            raw.end([1005]))
        self.assertEqual(self.ledger(), {"total": 1005, "attributed": 1000, "unsampled": 0,
                                         "other": 0, "idle": 5, "lost": 0})

    def test_the_command_counts_from_its_exec_and_keeps_the_mappings_that_precede_it(self):
        self.replay(
            raw.begin({"cycles": 100}, command=7),
            raw.mappings(0, raw.mmap(1, 7, 0x5000, b"/none/before"), raw.comm_exec(3, 7),
                         raw.mmap(4, 7, 0x1000, b"/none/new")),
            raw.relay(0, raw.current(2, 7, [0], raw.START, raw.OTHER),
                      raw.exec_(5, 7, [40], b"new"), raw.sample(6, 7, [140], 0x1010),
                      raw.sample(7, 7, [143], 0x5010)),
            raw.end([143]))
        self.assertEqual(self.ledger()["other"], 40)
        modules = self.cycles_by("module")
        self.assertEqual(modules["new"], 100)
        self.assertNotIn("before", modules)

    def test_a_loss_costs_one_window_and_the_thread_and_domain_are_restated(self):
        result = self.replay(
            raw.begin(CYCLES),
            raw.relay(0, raw.current(1, 7, [0], raw.START), raw.cgroup(1, 5, b"/a"),
                      raw.sample(2, 7, [10], 0x1010), raw.loss(8, 3),
                      raw.current(8, 9, [510], raw.AFTER_LOSS), raw.cgroup(8, 6, b"/b"),
                      raw.sample(9, 9, [530], 0x1010)),
            raw.end([530]))
        self.assertIn("3 records were lost", result.stderr)
        self.assertEqual(self.ledger()["lost"], 500)
        self.assertEqual(self.cycles_by("thread", "tid"), {7: 10, 9: 20})
        self.assertEqual(self.cycles_by("domain"), {"/a": 10, "/b": 20})

    def test_padding_and_records_of_a_later_module_are_skipped(self):
        self.replay(
            raw.begin(CYCLES),
            raw.relay(0, raw.current(1, 7, [0], raw.START), raw.pad(), raw.record(99, 2, bytes(40)),
                      raw.sample(3, 7, [10], 0x1010, bytes(64)), raw.pad(24)),
            raw.end([10]))
        self.assertEqual(self.ledger()["attributed"], 10)

    def test_raw_data_that_is_cut_short_keeps_its_whole_chunks(self):
        whole = raw.relay(0, raw.current(1, 7, [0], raw.START), raw.sample(3, 7, [10], 0x1010))
        result = self.replay(raw.begin(CYCLES), whole, whole[:50])
        self.assertIn("cut short", result.stderr)
        self.assertEqual(self.ledger()["total"], 10)

    def test_a_damaged_record_is_refused_and_names_its_cpu(self):
        short = raw.record(5, 2)
        result = self.replay(raw.begin(CYCLES), raw.relay(1, short), raw.end([0]), status=2)
        self.assertIn("CPU 1 holds a damaged record", result.stderr)
        self.assertFalse(self.recording.exists())

    def test_switches_and_wake_ups_keep_their_order_across_cpus_and_chunks(self):
        """There are more than one chunk of the recording holds."""
        turns, records, expected = 120_000, ([], []), []
        for turn in range(1, turns + 1):
            cpu, time, tid = turn % 3 % 2, 1000 * turn, 10 + turn % 300
            records[cpu].append(raw.wakeup(time, tid) + raw.switch(time + 1, tid, [turn]))
            expected += [("wakeup", cpu, tid), ("switch", cpu, tid)]
        self.replay(raw.begin(CYCLES),
                    *(raw.relay(cpu, raw.current(1, 7, [0], raw.START), *records[cpu])
                      for cpu in (0, 1)), raw.end([2 * turns - 2]))
        events = tool.json("dump", "-i", self.recording)["events"]
        found = [(event["type"], event["cpu"], event.get("next_tid", event["tid"]))
                 for event in events if event["type"] in ("wakeup", "switch")]
        # A diff of such long lists would take hours.
        self.assertEqual([pair for pair in zip(found, expected, strict=True)
                          if pair[0] != pair[1]][:3], [])
        self.assertEqual(self.ledger()["unsampled"], 2 * turns - 2)

    def test_regular_switches_take_next_to_no_room_and_still_open(self):
        """They compress past the limit on expansion, unless the writer sees to it."""
        turns = 300_000
        records = [raw.wakeup(1000 * turn, 7) + raw.switch(1000 * turn + 1, 7, [turn])
                   for turn in range(1, turns + 1)]
        self.replay(raw.begin(CYCLES), raw.relay(0, raw.current(1, 7, [0], raw.START), *records),
                    raw.end([turns]))
        self.assertLess(self.recording.stat().st_size, turns / 10)
        self.assertEqual(tool.json("info", "-i", self.recording)["switches"], turns)

    def test_a_bpf_program_is_stored_and_an_unload_and_an_unmapping_are_not(self):
        start = 0xFFFFFFFFC0001000
        self.replay(
            raw.begin(CYCLES),
            raw.mappings(0, raw.comm_exec(2, 7), raw.kernel_symbol(3, start, 0x80, b"bpf_prog_1")),
            raw.relay(0, raw.current(1, 7, [0], raw.START), raw.unload(4, start, start + 0x1000),
                      raw.sample(5, 7, [10], 0x1010)),
            raw.end([10]))
        events = tool.json("dump", "-i", self.recording)["events"]
        self.assertEqual([(event["type"], int(event["start"], 16), int(event["end"], 16))
                          for event in events if "start" in event], [("map", start, start + 0x80)])
        self.assertEqual([event["type"] for event in events if event["time_ns"] in (2, 4)], [])
        self.assertEqual(self.ledger()["attributed"], 10)
