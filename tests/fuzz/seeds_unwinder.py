# SPDX-License-Identifier: GPL-2.0-or-later
"""Small binaries with each kind of frame information, and stacks of their return addresses."""

import random
import re
import struct

from lib import tool, workloads

CODE, STACK = 1 << 14, 2 << 14
REGISTERS, PCS, STACK_WORDS = 33, 16, 256
LIBDWFL = 4  # a flag of the first byte
SMALL = ("-nostartfiles", "-Wl,-e,main,-z,noseparate-code,-z,norelro,--build-id=none", "-g0", "-s")
NO_CFI = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def addresses(program, triplet):
    """All instructions, and those that follow a call."""
    listing = tool.command(f"{triplet}-objdump", "-d", "--no-show-raw-insn", program).stdout
    lines = re.findall(r"^ +([0-9a-f]+):\t(\S+)", listing, re.M)
    every = [int(address, 16) for address, _ in lines]
    return every, [after for (_, name), after in zip(lines, every[1:]) if name in ("call", "bl")]


def write_seeds(folder):
    choose = random.Random(1).choice
    for flags, arch, triplet in ((0, "x86_64", "x86_64-linux-gnu"),
                                 (1, "arm64", "aarch64-linux-gnu")):
        for kind, options in enumerate([(), NO_CFI, (*NO_CFI, "-fno-omit-frame-pointer")]):
            program = workloads.build("stacks/stepped.c", *SMALL, *options, arch=arch)
            every, returns = addresses(program, triplet)
            words = [STACK + 8 * choose(range(8)) for _ in range(REGISTERS)]
            words += [CODE + choose(every) for _ in range(PCS)]
            words += [CODE + choose(returns) if slot % 2 else STACK + 8 * slot + 32
                      for slot in range(STACK_WORDS)]
            for unwinder in (0, LIBDWFL):
                (folder / f"{arch}-{kind}-{unwinder}").write_bytes(
                    struct.pack(f"<B{len(words)}H", flags | unwinder, *words)
                    + program.read_bytes())
