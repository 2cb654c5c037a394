# SPDX-License-Identifier: GPL-2.0-or-later
"""A raw session of each backend, with every kind of record."""

from lib import raw, raw_perf as perf


def write_perf_seeds(folder):
    tasks = raw.mappings(0, raw.comm_exec(3, 7), raw.mmap(4, 7, 0x1000, b"/bin/new"),
                         perf.task(7, 10, 8, 7), perf.task(4, 15, 8),
                         raw.perf_record(2, 16, bytes(8) + b"\1"))
    start = perf.reading(0, [0], perf.START)
    stop = (perf.reading(20, [20], perf.PAUSE) + perf.reading(21, [21], perf.RESUME) +
            perf.reading(22, [22], perf.STOP))
    (folder / "perf-cpus").write_bytes(
        perf.CPUS_MAGIC + perf.begin({"cpu-clock": (10, 0)}, 7, perf.EXEC_READINGS) + tasks +
        raw.relay(0, start, perf.glimpse(1, 7), perf.group_sample(perf.EXECS, 5, 7, [5]),
                  perf.switch(13, 7, 8, [13]), perf.switch_record(14, 7, 1), perf.loss(2, 17),
                  stop) +
        perf.samples(perf.sample(9, 7, 0x1010, [9]), perf.throttle(10), perf.loss(1, 0)) +
        perf.end([22]))
    (folder / "perf-tasks").write_bytes(
        perf.TASKS_MAGIC + perf.begin({"cycles": (10, perf.FREQUENCY)}, 7) + tasks +
        raw.relay(0, start, stop) +
        perf.samples(perf.ceiling([15]), perf.sample(9, 7, 0x1010, period=9),
                     perf.switch_record(11, 7, misc=perf.OUT), perf.switch_record(12, 8),
                     perf.loss(1, 13)) + perf.end([22]))


def write_seeds(folder):
    write_perf_seeds(folder)
    (folder / "turns").write_bytes(
        raw.MAGIC + raw.begin({"cycles": 10, "a": 0}, flags=1 << 8, sets=["a"]) +
        raw.relay(0, raw.current(1, 7, [0, 0], raw.START), raw.turn(2, 7, [2, 0], 1),
                  raw.strobe(8, 7, [8, 3], 0x1010), raw.sample(9, 7, [9, 4], 0x1010),
                  raw.turn(12, 7, [12, 5], 0)) + raw.end([12, 5]))
    (folder / "contexts").write_bytes(
        raw.MAGIC + raw.begin({"cycles": 10}, flags=198) +
        raw.relay(0, raw.overhead(1, [16]), raw.current(1, 7, [0], raw.START),
                  raw.context(2, 0x4ca, [2]), raw.irq_name(3, 1 << 63, b"eth0"),
                  raw.context(3, 1 << 63, [3]), raw.waker(4, 8, 7, 1 << 63),
                  raw.wait(5, 7, 0x4ca, 0x1000, 0), raw.sample(5, 7, [5], 0x1020, kind=6),
                  raw.switch(5, 8, [5], blocked=True), raw.record(27, 6, bytes(8), 8)) +
        raw.end([5]))
    (folder / "totals").write_bytes(
        raw.MAGIC + raw.begin({"cycles": 0}, flags=1 << 9) +
        raw.relay(0, raw.current(1, 7, [0], raw.START), raw.total(9, raw.TARGET, 5, [5]),
                  raw.total(9, raw.IDLE, 3, [8]), raw.current(9, 7, [8], raw.STOP)) + raw.end([8]))
    first = raw.relay(
        0, raw.thread(1, 7, b"shell"), raw.current(1, 7, [0], raw.START), raw.cgroup(1, 5, b"/a"),
        raw.exec_(5, 7, [5], b"new"), raw.sample(9, 7, [9], 0x1010, bytes(24)),
        raw.fork(10, 8, 7), raw.mark(11, 7, [11], b"hot"), raw.mark(11, 7, [11], b"hot"),
        raw.chained_sample(11, 7, [11], 0x1010, (0x1020, 32), (0x1030, 0)),
        raw.sample(12, 7, [12], 0x1020, bytes(8), kind=6), raw.switch(13, 8, [13], blocked=True),
        raw.record(12, 14, tid=7), raw.record(18, 14, bytes(8)), raw.exit_(15, 8),
        raw.unload(16, 0xffffffffc0000000, 0xffffffffc0001000))
    second = raw.relay(
        1, raw.current(2, 0, [0], raw.START, raw.IDLE), raw.loss(6, 3),
        raw.current(6, 9, [4], raw.AFTER_LOSS), raw.current(20, 9, [9], raw.PAUSE, raw.OTHER))
    maps = raw.mappings(0, raw.comm_exec(3, 7), raw.mmap(4, 7, 0x1000, b"/bin/new"),
                        raw.perf_record(7, 0, bytes(24)), raw.perf_record(2, 5, bytes(16)))
    maps += raw.relay(2, raw.tally_block(6, 7, 0x1010, [1, 4]), raw.tally_counts(21, 7),
                      raw.record(66, 21))
    maps += raw.meter(2, "energy-pkg", 0, 0) + raw.meter(21, "energy-pkg", 9, 19, flags=1)
    for command in 0, 7:
        (folder / f"session-{command}").write_bytes(
            raw.MAGIC + raw.begin({"cycles": 10}, command=command, flags=2) + first + maps +
            raw.watermark(1) + second + raw.packet(raw.INTERVAL, bytes(8)) + raw.end([22]))
