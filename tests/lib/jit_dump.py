# SPDX-License-Identifier: GPL-2.0-or-later
"""Writing jitdump files, from the specification in Linux's tools/perf/Documentation."""

import struct

MACHINES = {"x86_64": 62, "arm64": 183}
V8 = 0xdeadbeef  # what V8 leaves in the header's padding
PROCESSOR_TIME = 1


class JitDump:
    def __init__(self, arch="x86_64", order="<", padding=0, flags=0, version=1):
        self.order = order
        self.data = self.pack("6I2Q", 0x4a695444, version, 40, MACHINES[arch], padding, 7, 0, flags)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def record(self, kind, body, time=0):
        self.data += self.pack("IIQ", kind, 16 + len(body), time) + body
        return self

    def load(self, address, name, code=bytes(0x40), time=0):
        head = self.pack("II4Q", 7, 7, address, address, len(code), len(self.data))
        return self.record(0, head + name.encode() + b"\0" + code, time)

    def move(self, old, new, size=0x40, time=0):
        return self.record(1, self.pack("II5Q", 7, 7, new, old, new, size, 0), time)

    def lines(self, address, entries):
        """Each entry is an offset, a line, and the bytes of a file's name."""
        return self.record(2, self.pack("QQ", address, len(entries)) + b"".join(
            self.pack("QII", address + offset, line, 0) + name + b"\0"
            for offset, line, name in entries))

    def unwinding(self, arch, code_size, instructions):
        """One FDE for the whole function. Its factors are 1 for code and -8 for data."""
        def entry(body):
            body += bytes(-(len(body) + 4) % 8)
            return struct.pack("<I", len(body)) + body

        start = {"x86_64": b"\x10\x01\x1b\x0c\x07\x08\x90\x01",
                 "arm64": b"\x1e\x01\x1b\x0c\x1f\0"}[arch]
        cie = entry(b"\0\0\0\0\x01zR\0\x01\x78" + start)
        distance = code_size + -code_size % 8 + len(cie) + 8
        fde = entry(struct.pack("<IiI", len(cie) + 4, -distance, code_size) + b"\0" + instructions)
        table, index = cie + fde + bytes(4), bytes(20)
        return self.record(4, self.pack("3Q", len(table + index), len(index), 0) + table + index)
