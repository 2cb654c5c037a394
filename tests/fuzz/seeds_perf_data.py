# SPDX-License-Identifier: GPL-2.0-or-later
"""Small perf.data files that have each kind of record and feature, in each mode and byte order."""

from lib import perf_data as perf
from lib.perf_data import Event, PerfData


def stacks(**options):
    fields = (perf.USUAL | perf.CALLCHAIN | perf.READ | perf.BRANCH_STACK | perf.REGS_USER
              | perf.STACK_USER | perf.WEIGHT | perf.CGROUP)
    leader = Event(sample_type=fields, read_format=perf.READ_GROUP | perf.READ_ID,
                   registers=0x1c0, branch_type=1 << 11)
    data = PerfData([leader, Event("instructions", config=1)], **options)
    cpus = data.pack("I", 1) + data.string("0-1")
    data.features |= {7: data.pack("II", 2, 2), 11: cpus, 13: cpus + cpus,
                      14: data.pack("IIQQ", 1, 0, 0, 0) + data.string("0-1"),
                      20: data.pack("6I", 1, 1, 3, 64, 1, 1) + 3 * data.string("0"),
                      30: cpus + data.string("1"), 129: b"event_type_info\0cycles,0,0\0"}
    data.build_id("/bin/sh", b"\1" * 20)
    data.comm(7, "sh", is_exec=True, time=1)
    data.mmap(7, 0x1000, 0x1000, "/bin/sh", build_id=b"\2" * 8, time=2)
    data.side_band(19, data.words([5]) + perf.terminated("/bench"))
    data.side_band(17, data.pack("QIHH", 2**63, 16, 1, 0) + perf.terminated("bpf_prog"))
    data.fork(8, 7, time=3)
    data.sample(0x1010, 7, time=5, chain=[perf.KERNEL, 2**63, perf.USER_DEFERRED, 9], cgroup=5,
                read=[2, 10, 100, 20, 200], branches=[(1, 2)], registers=[1, 0x7000, 0x1010],
                stack=bytes(16), stack_size=32)
    data.side_band(22, data.words([9, 1, 0x1020]), time=6)
    data.round()
    data.lost(3, time=4)
    data.switch(7, True, other=8, time=7)
    data.exit(8, time=8)
    return data


def scheduler(**options):
    data = PerfData([Event("", type=2, config=300, sample_type=perf.USUAL | perf.RAW)], **options)
    data.tracepoints({"sched:sched_switch": (300, [
        ("pid_t prev_pid", 0, 4, 1), ("long prev_state", 4, 8, 1), ("pid_t next_pid", 12, 4, 1),
        ("char next_comm[4]", 16, 4, 0), ("__data_loc char[] note", 20, 4, 0)])})
    data.sample(1, time=1, raw=data.pack("iqi4sI", 1, 1, 2, b"sh", 2 << 16 | 16))
    return data


def trace(kind, stream, **options):
    data = perf.aux_file(kind, **options)
    data.time_conv(1, 3, 5, 1, 0xffff)
    data.itrace_start(7, time=1)
    data.aux(0, 20, time=9)
    data.auxtrace(0, stream[:30])
    data.auxtrace(20, stream[20:])
    data.aux(20, len(stream), perf.TRUNCATED, time=10)
    data.auxtrace(0, stream, cpu=-1, tid=7)
    return data


def write_seeds(folder):
    packets = b"\x02\x82" * 8 + b"\x19" + bytes(range(7)) + b"\x02\x23\x99\x01\x2d\x01\x02\x06" * 3
    for order in (False, True):
        packed = stacks(big_endian=order)
        packed.compress(100, 83 if order else 81)
        files = [stacks(big_endian=order), packed, scheduler(big_endian=order),
                 trace(perf.ARM_SPE, perf.spe_record(0x1000, timestamp=1) * 2, big_endian=order),
                 trace(perf.INTEL_PT, packets, big_endian=order)]
        files.append(perf.aux_file(perf.CORESIGHT, big_endian=order))
        files[-1].aux(0, 0, perf.TRUNCATED, time=1)  # a stream with nothing in it
        for number, data in enumerate(files):
            data.write(folder / f"{number}-{order}-file")
            data.write(folder / f"{number}-{order}-pipe", pipe=True)
