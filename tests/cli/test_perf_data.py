# SPDX-License-Identifier: GPL-2.0-or-later
"""Generated perf.data files: every layout reads alike, and each record means what it should."""

import itertools
import unittest

from lib import perf_data as perf
from lib import tool
from lib.perf_data import Event, PerfData

PROGRAM, LIBRARY = 0x400000, 0x7f0000000000


def two_processes(**options):
    """cycles: 30 in "first", 500 in "second". instructions: 7 in "lib"."""
    data = PerfData([Event(), Event("instructions", config=1)], **options)
    data.comm(7, "one")
    data.mmap(7, PROGRAM, 0x1000, "/absent/first")
    data.mmap(7, LIBRARY, 0x1000, "/absent/lib")
    data.sample(PROGRAM + 8, 7, time=10, period=10)
    data.sample(PROGRAM + 8, 8, time=60, period=500)
    data.sample(LIBRARY + 8, 7, time=70, period=7, event=1)
    # The other CPU's buffer, written later.
    data.fork(8, 7, time=20, cpu=1)
    data.sample(PROGRAM + 8, 8, time=30, cpu=1, period=20)
    data.round()
    data.comm(8, "two", is_exec=True, time=40, cpu=1)
    data.mmap(8, PROGRAM, 0x1000, "/absent/second", time=50, cpu=1)
    data.round()
    return data


class Case(unittest.TestCase):
    def save(self, data):
        return data.write(tool.scratch(self) / "perf.data")

    def values(self, data, key):
        rows = tool.json("report", "-i", self.save(data), "--by", key, "--top", "0")["rows"]
        return {row[key]: list(row["values"].values()) for row in rows}

    def folded(self, data):
        text = tool.run("export", "--format", "folded", "-i", self.save(data)).stdout
        return dict(line.rsplit(" ", 1) for line in text.splitlines())

    def info(self, data):
        return tool.json("info", "-i", self.save(data))


class Layouts(Case):
    def check(self, *arguments, **options):
        report = tool.json("report", "--by", "module,process", "-i", *arguments, **options)
        self.assertEqual([(row["module"], row["comm"], row["values"]) for row in report["rows"]],
                         [("second", "two", {"cycles": 500, "instructions": 0}),
                          ("first", "one", {"cycles": 20, "instructions": 0}),
                          ("first", "one", {"cycles": 10, "instructions": 0}),
                          ("lib", "one", {"cycles": 0, "instructions": 7})])

    def test_every_mode_byte_order_and_compression_reads_alike(self):
        for big_endian, pipe, kind in itertools.product((False, True), (False, True), (0, 81, 83)):
            with self.subTest(big_endian=big_endian, pipe=pipe, compression=kind):
                data = two_processes(big_endian=big_endian)
                if kind:
                    data.compress(step=13, kind=kind)
                path = data.write(tool.scratch(self) / "any name", pipe)
                self.check(path)
                self.check("-", input=path.read_bytes())

    def test_the_first_version_s_magic_opens_in_both_byte_orders(self):
        for big_endian in (False, True):
            content = two_processes(big_endian=big_endian).file_bytes()
            self.check("-", input=b"PERFFILE" + content[8:])

    def test_a_32_bit_big_endian_machine_s_features_are_found(self):
        content = two_processes(big_endian=True)
        content.events[0].name = "named"
        content = bytearray(content.file_bytes())
        content[72:80] = content[76:80] + content[72:76]
        self.assertEqual(tool.json("report", "-i", "-", input=content)["counters"][0], "named")

    def test_a_folder_s_data_files_are_merged_by_time(self):
        data, folder = two_processes(), tool.scratch(self)
        (folder / "data.0").write_bytes(b"".join(data.records[3:6]))
        (folder / "data.1").write_bytes(b"".join(data.records[6:]))
        del data.records[3:]
        data.features[24] = data.words([1])
        data.write(folder / "data")
        self.check(folder)


class Values(Case):
    def test_a_sample_without_a_period_is_worth_the_event_s(self):
        data = PerfData([Event(period=4000, sample_type=perf.IP | perf.TID | perf.CPU)])
        data.sample(1, cpu=2)
        data.sample(1, cpu=2)
        self.assertEqual(self.values(data, "cpu"), {2: [8000]})

    def test_group_counts_are_differences_for_each_id(self):
        read_format = perf.READ_GROUP | perf.READ_ID | perf.READ_TIMES | perf.READ_LOST
        fields = {"sample_type": perf.USUAL | perf.READ, "read_format": read_format}
        data = PerfData([Event(ids=[1, 2], **fields), Event("misses", ids=[3, 4], **fields)])
        for time, (cpu, cycles, misses) in enumerate([(0, 100, 1), (1, 5000, 70), (0, 250, 3)], 1):
            data.sample(1, time=time, cpu=cpu, id=1 + cpu,
                        read=[2, 9, 9, cycles, 1 + cpu, 0, misses, 3 + cpu, 0])
        self.assertEqual(self.values(data, "cpu"), {0: [250, 3], 1: [5000, 70]})
        self.assertEqual(self.info(data)["samples"], 3)

    def test_counts_without_ids_are_differences_for_each_cpu(self):
        data = PerfData([Event(ids=[2, 3], sample_type=perf.USUAL | perf.READ, read_format=0)])
        for time, (cpu, count) in enumerate([(0, 100), (1, 5000), (0, 250), (1, 6000)], 1):
            data.sample(1, time=time, cpu=cpu, id=2 + cpu, read=[count])
        self.assertEqual(self.values(data, "cpu"), {0: [250], 1: [6000]})

    def test_inherited_counts_are_differences_for_each_thread(self):
        data = PerfData([Event(sample_type=perf.USUAL | perf.READ, read_format=perf.READ_ID,
                               flags=perf.SAMPLE_ID_ALL | perf.INHERIT)])
        for time, (tid, count) in enumerate([(1, 100), (2, 300), (1, 400)], 1):
            data.sample(1, pid=1, tid=tid, time=time, read=[count, 100])
        self.assertEqual(self.values(data, "cpu"), {0: [700]})

    def test_events_with_one_name_stay_apart(self):
        data = PerfData([Event(), Event(), Event("dummy", type=1, config=9)])
        data.sample(1, period=5)
        data.sample(1, period=9, event=1)
        self.assertEqual(self.values(data, "cpu"), {0: [5, 9]})

    def test_a_sample_s_cgroup_is_its_domain(self):
        data = PerfData([Event(sample_type=perf.USUAL | perf.WEIGHT | perf.CGROUP)])
        data.side_band(19, data.words([5]) + perf.terminated("/bench/a"))
        data.side_band(19, data.words([6]) + perf.terminated("/"))
        for time, cgroup in enumerate([5, 6, 5], 1):
            data.sample(1, time=time, period=time, cgroup=cgroup)
        self.assertEqual(self.values(data, "domain"), {"/bench/a": [4], "/": [2]})

    def test_losses_that_perf_repeats_at_the_end_count_once(self):
        data = two_processes()
        data.lost(40, time=80)
        data.side_band(13, data.words([2]), time=81)
        data.side_band(13, data.words([45]))
        data.side_band(5, bytes(24), time=82)
        info = self.info(data)
        self.assertEqual((info["lost_records"], info["throttled"]), (47, 1))


class Stacks(Case):
    """Each page of the process maps a file of its own, so a frame's module shows its address."""

    def mapped(self, event):
        data = PerfData([event])
        for page, name in enumerate("abcd", 1):
            data.mmap(1, page << 12, 0x1000, f"/absent/{name}")
        return data

    def modules(self, data):
        return [[frame[0] for frame in stack.split(";")] for stack in self.folded(data)]

    def test_a_chain_goes_from_the_program_into_the_kernel(self):
        data = self.mapped(Event())
        data.sample(2**64 - 0x10000, time=1, mode=perf.IN_KERNEL,
                    chain=[perf.KERNEL, 2**64 - 0x10000, perf.USER, 0x1010, 0x2010, 0x3010])
        self.assertEqual(self.modules(data), [["c", "b", "a", "["]])

    def test_a_precise_sample_s_own_address_is_the_leaf(self):
        data = self.mapped(Event())
        data.sample(0x4010, time=1, chain=[perf.USER, 0x1010, 0x2010])
        self.assertEqual(self.modules(data), [["b", "d"]])

    def test_a_deferred_user_chain_joins_its_samples(self):
        data = self.mapped(Event())
        data.sample(2**64 - 0x10000, time=1, mode=perf.IN_KERNEL,
                    chain=[perf.KERNEL, 2**64 - 0x10000, perf.USER_DEFERRED, 77])
        data.round()
        data.side_band(22, data.words([77, 2, 0x1010, 0x2010]), time=2)
        self.assertEqual(self.modules(data), [["b", "a", "["]])

    def test_the_branch_recorder_s_calls_are_a_stack(self):
        data = self.mapped(Event(sample_type=perf.USUAL | perf.CALLCHAIN | perf.BRANCH_STACK,
                                 branch_type=1 << 11))
        data.sample(0x1010, time=1, chain=[perf.USER, 0x1010, 0x4010],
                    branches=[(0x2000, 0x1000), (0x3000, 0x2000)])
        self.assertEqual(self.modules(data), [["c", "b", "a"]])

    def test_a_guest_s_sample_is_not_looked_up_in_the_host(self):
        data = self.mapped(Event())
        data.sample(0x1010, time=1, mode=perf.IN_GUEST)
        self.assertEqual(self.folded(data), {"[guest]": "1"})

    def test_a_data_mapping_hides_no_code(self):
        data = self.mapped(Event())
        data.mmap(1, 0x1000, 0x1000, "/absent/data", protection=3, time=1)
        data.sample(0x1010, time=2)
        self.assertEqual(self.modules(data), [["a"]])

    def test_stack_dumps_of_another_architecture_are_explained(self):
        fields = perf.USUAL | perf.REGS_USER | perf.STACK_USER
        data = PerfData([Event(sample_type=fields, registers=3)], arch="riscv64")
        data.sample(0x1010, registers=[1, 2], stack=bytes(8))
        self.assertIn("riscv64 are not unwound", tool.run("report", "-i", self.save(data)).stderr)

    def test_build_ids_come_from_the_list_or_the_mapping(self):
        data = self.mapped(Event())
        data.build_id("/absent/a", bytes(range(1, 17)))
        data.mmap(1, 0x2000, 0x1000, "/absent/e", build_id=b"\xee" * 20, time=1)
        data.sample(0x1010, time=2)
        data.sample(0x2010, time=3)
        self.assertEqual({one["path"]: one["build_id"] for one in self.info(data)["modules"]},
                         {"/absent/a": bytes(range(1, 17)).hex(), "/absent/e": "ee" * 20})


class Switches(Case):
    """Thread 5 runs from 100 to 300 and from 1000 to 1400, and is preempted in between."""

    def check(self, data):
        rows = tool.json("sched", "-i", self.save(data), "--by", "thread")["rows"]
        (row,) = [row for row in rows if row["tid"] == 5]
        self.assertEqual((row["runs"], row["run_ns"], row["wait_ns"]), (2, 600, 700))

    def test_a_thread_s_own_records_give_its_times(self):
        data = PerfData()
        for time, out in ((100, False), (300, True), (1000, False), (1400, True)):
            data.switch(5, out, preempted=time == 300, time=time)
        self.check(data)

    def test_a_cpu_wide_switch_counts_once(self):
        data = PerfData()
        for time, leaver, comer in ((100, 0, 5), (300, 5, 6), (1000, 6, 5), (1400, 5, 0)):
            data.switch(leaver, True, comer, preempted=time == 300, time=time)
            data.switch(comer, False, leaver, time=time + 1)
        self.check(data)
        self.assertEqual(self.info(data)["switches"], 4)

    def test_the_scheduler_s_tracepoint_gives_the_same(self):
        data = PerfData([Event("", type=2, config=300, sample_type=perf.USUAL | perf.RAW)],
                        big_endian=True)
        data.tracepoints({"sched:sched_switch": (300, [
            ("pid_t prev_pid", 0, 4, 1), ("long prev_state", 4, 8, 1),
            ("char next_comm[16]", 12, 16, 0), ("pid_t next_pid", 28, 4, 1)])})
        for time, leaver, comer in ((100, 0, 5), (300, 5, 6), (1000, 6, 5), (1400, 5, 0)):
            raw = data.pack("iq16si", leaver, 0x100 if time == 300 else 1, b"work", comer)
            data.sample(1, pid=leaver, time=time, raw=raw)
        self.check(data)
        self.assertIn("prev_pid=5 prev_state=256 next_comm=work next_pid=6",
                      tool.run("dump", "-i", self.save(data)).stdout)

    def test_tracing_data_may_be_inside_its_record_as_older_simpleperf_has_it(self):
        data = PerfData([Event("", type=2, config=300)])
        data.tracepoints({"irq:softirq_entry": (300, [])})
        formats = data.features.pop(1)
        data.add(66, perf.padded(data.pack("I", len(formats)) + formats, 4))
        for time in range(3):
            data.sample(1, time=time)
        report = tool.json("report", "-i", self.save(data))
        self.assertEqual((report["samples"], report["total"]), (3, {"irq:softirq_entry": 3}))

    def test_a_thread_whose_last_switch_has_no_ids_stays_one_thread(self):
        data = PerfData([Event("", type=2, config=300, sample_type=perf.USUAL | perf.RAW)])
        data.tracepoints({"sched:sched_switch": (300, [
            ("pid_t prev_pid", 0, 4, 1), ("long prev_state", 8, 8, 1),
            ("char next_comm[16]", 16, 16, 0), ("pid_t next_pid", 32, 4, 1)])})
        data.comm(5, "work", tid=6, time=50)
        data.sample(1, pid=0, time=100, raw=data.pack("i4xq16si", 0, 0, b"work", 6))
        data.exit(5, tid=6, time=200)
        data.sample(1, pid=5, tid=-1, time=300, raw=data.pack("i4xq16si", 6, 0x10, b"idle", 0))
        rows = tool.json("sched", "-i", self.save(data))["rows"]
        self.assertEqual([(row["pid"], row["tid"]) for row in rows], [(5, 6)])


class Memory(Case):
    def peak_kb(self, samples, rounds):
        """Each of four CPUs has 250 samples in a turn, so that they must be put in order."""
        data = PerfData()
        data.sample(0x1000)
        before, after = data.records[0][:32], data.records.pop()[40:]
        for start in range(0, samples, 1000):
            data.records += [before + (1 + start + 4 * (n % 250) + n // 250).to_bytes(8, "little")
                             + after for n in range(1000)]
            if rounds:
                data.round()
        done, peak = tool.run_with_peak_kb("report", "--format", "json", "-i", self.save(data))
        self.assertEqual(done.json()["samples"], samples)
        self.assertEqual(done.stderr, "")
        return peak

    def test_memory_does_not_grow_with_the_records(self):
        for rounds in (True, False):
            with self.subTest(rounds=rounds):
                self.assertLess(self.peak_kb(600_000, rounds), self.peak_kb(60_000, rounds) + 1024)
