# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes xentrace files. A vCPU is (domain, number)."""

import struct

RUNNING, RUNNABLE, BLOCKED, OFFLINE = range(4)
IDLE = 0x7FFF


def record(code, tsc, *words):
    """A tsc of None leaves the timestamp out."""
    header = code | len(words) << 28 | (tsc is not None) << 31
    stamp = b"" if tsc is None else struct.pack("<Q", tsc)
    return struct.pack("<I", header) + stamp + struct.pack(f"<{len(words)}I", *words)


def window(cpu, *records):
    body = b"".join(records)
    return record(0x1F003, None, cpu, len(body)) + body


def change(tsc, vcpu, old, new):
    return record(0x21001 | old << 8 | new << 4, tsc, vcpu[0] << 16 | vcpu[1])


def keep_running(tsc, vcpu):
    return record(0x21002, tsc, vcpu[0] << 16 | vcpu[1])


def lost(tsc, count, vcpu):
    return record(0x1F001, tsc, count, vcpu[1] << 16 | vcpu[0], 0, 0)


def switch(tsc, leaver, state, taker):
    return change(tsc, leaver, RUNNING, state) + change(tsc, taker, RUNNABLE, RUNNING)


def two_cpus():
    """Two vCPUs on two CPUs, in windows that are out of time order. At 1 GHz, in nanoseconds:

    d1v0: runs on CPU 0 100-400, waits -500, runs on CPU 1 -900, blocked -2000
    d0v3: waits 350-400, runs on CPU 0 -1000 (picked again at 700), blocked -1500,
          waits -1700, runs on CPU 0 -2000
    """
    a, b, idle0, idle1 = (1, 0), (0, 3), (IDLE, 0), (IDLE, 1)
    return b"".join([
        window(1, record(0x28004, 0, 9, 9), change(350, b, BLOCKED, RUNNABLE),
               switch(500, idle1, RUNNABLE, a), record(0x8200F, None, 0xFA),
               switch(900, a, BLOCKED, idle1), change(1500, b, BLOCKED, RUNNABLE)),
        window(0, switch(100, idle0, RUNNABLE, a), switch(400, a, RUNNABLE, b)),
        window(0, keep_running(700, b), switch(1000, b, BLOCKED, idle0),
               switch(1700, idle0, RUNNABLE, b), record(0x81102, 2000, 12, 0x1000, 0xFFFF)),
    ])
