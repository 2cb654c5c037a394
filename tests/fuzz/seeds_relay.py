# SPDX-License-Identifier: GPL-2.0-or-later
"""A raw session with every kind of record."""

from lib import raw


def write_seeds(folder):
    first = raw.relay(
        0, raw.thread(1, 7, b"shell"), raw.current(1, 7, [0], raw.START), raw.cgroup(1, 5, b"/a"),
        raw.exec_(5, 7, [5], b"new"), raw.sample(9, 7, [9], 0x1010, bytes(24)),
        raw.fork(10, 8, 7), raw.mark(11, 7, [11], b"hot"),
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
    for command in 0, 7:
        (folder / f"session-{command}").write_bytes(
            raw.MAGIC + raw.begin({"cycles": 10}, command=command, flags=2) + first + maps +
            raw.watermark(1) + second + raw.packet(raw.INTERVAL, bytes(8)) + raw.end([22]))
