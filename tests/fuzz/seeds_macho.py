# SPDX-License-Identifier: GPL-2.0-or-later
import struct


def program(cpu):
    section = struct.pack("<16s16sQQI28x", b"__text", b"__TEXT", 2**32 + 208, 16, 208)
    commands = struct.pack("<II16sQ40x", 0x19, 152, b"__TEXT", 2**32) + section
    commands += struct.pack("<II16x", 0x1b, 24)
    header = struct.pack("<6I8x", 0xfeedfacf, cpu, 0, 2, 2, len(commands))
    return header + commands + b"\x90\xff\xd0\x94" * 4


def write_seeds(folder):
    for name, cpu in (("x86_64", 0x01000007), ("arm64", 0x0100000c)):
        thin = program(cpu)
        (folder / name).write_bytes(thin)
        header = struct.pack(">7I", 0xcafebabe, 1, cpu, 0, 28, len(thin), 0)
        (folder / f"universal-{name}").write_bytes(header + thin)
