# SPDX-License-Identifier: GPL-2.0-or-later
import re
import struct

from lib import ROOT, names, workloads


def write_seeds(folder):
    mangled = re.findall(r'"(_[RZ$][^"]+)"', (ROOT / "tests/unit/test_demangle.c").read_text())
    for number, name in enumerate([*mangled, "_Z1fv [or g] [or _Z1hv]"]):
        (folder / f"name-{number}").write_text(name)
    # One unit, in the second of two slots, with parts in two sections.
    (folder / "package-index").write_bytes(
        struct.pack("<4I2Q2I6I", 5, 2, 1, 2, 0, 0x1235, 0, 1, 2, 3, 0, 8, 16, 24))
    contents = bytearray(workloads.build(names.MIXER, "-s").read_bytes())
    contents[0x28:0x30], contents[0x3c:0x40] = bytes(8), bytes(4)
    (folder / "no-sections").write_bytes(contents)
    (folder / "module").write_bytes(workloads.build(names.MIXER, "-r", "-nostdlib").read_bytes())
