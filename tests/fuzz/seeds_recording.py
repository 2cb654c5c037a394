# SPDX-License-Identifier: GPL-2.0-or-later
"""Two short runs: as a file, and as the contents of its chunks, with and without a gap."""

from lib.format_v1 import Recording, columns, number, recent, record


def write_seeds(folder):
    made = Recording("cycles", "instructions", "off-cpu", cpus=2, facts={"command": "x"})
    made.domain("/").switch(7, "a").region("r").sample("main;f@libc;[guest]", 9, 8).switch(0)
    made.event(1, 0, number(16, 5, 1, 9, 9, 0, 1)).event(1, 0, number(99, 1, 0), reads=True)
    made.event(1, 0, number(17, 7, 1, 0, 2, 2, 9, 2, 5))
    made.meter("power/energy-pkg/", 0, 0).meter("power/energy-pkg/", 9, 5, flags=1)
    made.switch(7, cpu=1).lose(2, cpu=1).end_run(operations=5)
    made.begin_run().switch(8, pid=7).sample("f", 1).end_run(status=1, invalid=2)
    made.save(folder / "file")
    (folder / "chunks").write_bytes(b"NEXT".join(made.bodies))
    (folder / "gap").write_bytes(b"NEXTNEXT".join([made.bodies[0][:-30], made.bodies[0]]))

    made = Recording("cycles", "a", "b", formulas={
        "metric backend_bound_percent": 'min(x, 1) if #k > 0 else d_ratio("b", x)', "#k": "1",
        "metric frontend_bound_percent": "-x % 3", "unit m": "%", "x": '"a" / "cycles"'})
    made.in_sets(0, 1, 2, strobes=True).switch(7, "a")
    for turn in range(10):
        made.turn(turn % 2 + 1).strobe("f", turn < 2, 90, 3, 4).sample("main;f", 9, 1, 2)
    (folder / "turns").write_bytes(b"NEXT".join(made.end_run().bodies))

    made = Recording("cycles").switch(7, "a").sample_generated("late", 9)
    (folder / "late").write_bytes(b"NEXT".join(made.end_run().bodies))

    made = Recording("cycles", "off-cpu").with_flags(6).switch(7, "a").extension(22, 16, 0)
    made.context("user").work(5).context("syscall:futex").extension(26, 1 << 63, 0, 3, 0)
    made.extension(27, 1 << 63, 0, 3, 0).wait_for_lock("main;f", 64, "lock", 8).wake(7, "main;g")
    made.extension(28, 2, 3, 0, 2, 0, 9, 0, 5, 0, 0, 0, reads=True)
    made.extension(21, 7, 3, 4, reads=True).extension(25, 0, tid=9).switch(7).sample("main", 9)
    (folder / "contexts").write_bytes(b"NEXT".join(made.end_run().bodies))

    made, more = Recording("cycles", "instructions").sample("main;f").sample("main;g"), 1 << 31
    body = columns(1000, [1, 2], [10, 100, more, 1001] + [7] * 20, [3, 1, 4], [0x4000, 15, more],
                   (2 * 163840, [0, 6, 0, 3] + [1] * 20), (2 * 32768 + 1, [0, 0, 9, 2] + [2] * 20))
    rest, state = recent(1) + recent(0), b"\x80" + record(5, number(7, 0, 0, 1010, 0, 0))
    made.in_columns(body, state + b"\xc5\0\xe2" + rest + b"\0\xe2\2" + rest + b"\0" + state +
                    b"\xe2" + rest + b"\x08\0" + b"\xc1\x15\1\6\xc8\1\0" * 10)
    (folder / "columns").write_bytes(b"NEXT".join(made.bodies))
