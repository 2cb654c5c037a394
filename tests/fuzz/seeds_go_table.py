# SPDX-License-Identifier: GPL-2.0-or-later
"""The least that passes for a Go program: three functions, each with one inlined call."""

import struct

TEXT, MODULE, TABLE = 128, 192, 576
FUNCTIONS = [b"main.main", b"runtime.systemstack", b"runtime.asmcgocall"]


def table(is_new, quantum):
    """Returns it, and the offset of the inlined call."""
    names = b"\0".join([*FUNCTIONS, b"main.inlined", b""])
    half = 8 // quantum
    series = bytes([0, 2, half, 32, half, 0,  # depths
                    2, 2 * half, 0,  # files, and lines
                    0, half, 2, half, 0])  # which call is inlined
    index, entries = b"", b""
    for number, name in enumerate(FUNCTIONS):
        index += struct.pack("<II", 16 * number, 8 * len(FUNCTIONS) + 8 + len(entries))
        entries += struct.pack("<II8x5I", 16 * number, names.index(name), 1, 6, 6, 3, 0)
        entries += bytes(4 * is_new) + struct.pack("<4B7I", 0, 2 * bool(number), 0, 4, 0, 0, 9,
                                                   0, 0, 0, 0)
    index += struct.pack("<II", 16 * len(FUNCTIONS), 0)
    body, offsets = b"", []
    for part in names, bytes(4), b"main.go\0", series, index + entries:
        offsets.append(72 + len(body))
        body += part
    call = bytes(4 if is_new else 12) + struct.pack("<3I", names.index(b"main.inlined"), 0, 1)
    header = struct.pack("<I2xBB8Q", 0xfffffff0 + is_new, quantum, 8, len(FUNCTIONS), 1, 0,
                         *offsets)
    return header + body + call, 72 + len(body)


def program(machine, is_new):
    data, call = table(is_new, 1 if machine == 62 else 4)
    words = [TABLE, TABLE + 72] + [0] * 46
    words[21], words[22], words[40 if is_new else 38] = TEXT + 48, TEXT, TABLE + call
    header = struct.pack("<4s3B9xHHIQQQIHHH6x", b"\x7fELF", 2, 1, 1, 2, machine, 1, TEXT, 64, 0, 0,
                         64, 56, 1)
    segment = struct.pack("<II6Q", 1, 7, 0, 0, 0, TABLE + len(data), TABLE + len(data), 8)
    code = b"\x55\x48\x89\xe5\x48\x89\xdc\xff\xd0\x5d\xc3".ljust(16, b"\x90") * 4
    return (header + segment).ljust(TEXT, b"\0") + code + struct.pack("<48Q", *words) + data


def relocated(plain):
    """With sections, and its first pointer left to a relocation."""
    names = b"\0.gopclntab\0.rela.dyn\0"
    kind = 8 if plain[18] == 62 else 1027
    data = bytearray(plain + struct.pack("<3Q", MODULE, kind, TABLE) + names)
    struct.pack_into("<Q", data, MODULE, 0)
    struct.pack_into("<Q", data, 40, len(data))
    struct.pack_into("<3H", data, 58, 64, 4, 3)
    sections = (1, 1, TABLE, 8), (12, 4, len(plain), 24), (0, 3, len(plain) + 24, len(names))
    return data + bytes(64) + b"".join(struct.pack("<II4Q24x", name, kind, 0, at, at, size)
                                       for name, kind, at, size in sections)


def write_seeds(folder):
    for machine in 62, 183:
        (folder / f"{machine}-relocated").write_bytes(relocated(program(machine, True)))
        for is_new in False, True:
            (folder / f"{machine}-{is_new}").write_bytes(program(machine, is_new))
