# SPDX-License-Identifier: GPL-2.0-or-later
from lib.jit_dump import V8, JitDump


def write_seeds(folder):
    for name, options in (("plain", {}), ("swapped", {"order": ">"}), ("v8", {"padding": V8})):
        dump = JitDump(**options)
        dump.lines(0x1000, [(0x40, 1, b"/a/long/path/to/the/a.js"), (0x48, 2, b"\xff"),
                            (0x50, 3, b"junk\0\0\0\0junkjunkthe/a.js")])
        dump.unwinding("x86_64", 0x40, b"\x41\x0e\x10\x86\x02\x43\x0d\x06\x44\x0f\x02\x77\x08")
        dump.load(0x1000, "JS:*hot /a/long/path/to/the/a.js:1:2", time=1)
        dump.move(0x1000, 0x1100, time=2).load(0x1020, "new", time=3).record(3, b"")
        (folder / name).write_bytes(dump.data)
