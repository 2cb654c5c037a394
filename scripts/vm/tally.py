# SPDX-License-Identifier: GPL-2.0-or-later
"""--tally: the QEMU plugin that counts instructions, and the memory that it writes to."""

import re
from pathlib import Path

from .host import SOURCE, Failure, cached, digest, run
from .shares import quoted, shared_memory

SLOT = "11"
# Where pmccollect finds that memory in the guest.
GUEST_DEVICE = f"/sys/bus/pci/devices/0000:00:{SLOT}.0"
MEMORY_BYTES = 256 << 20
# The first release of QEMU for each version of the plugin interface that plugin/qemu.h tells apart.
INTERFACES = {(7, 2): 1, (9, 0): 2, (9, 1): 3, (11, 1): 7}


def interface_version(emulator: list[str]) -> int:
    found = re.search(r"version (\d+)\.(\d+)", run([*emulator, "--version"]))
    release = (int(found[1]), int(found[2])) if found else (0, 0)
    if release < min(INTERFACES):
        raise Failure("--tally needs QEMU 7.2 or later: add --qemu newest")
    return max(version for first, version in INTERFACES.items() if first <= release)


def plugin(version: int) -> Path:
    sources = sorted((Path(__file__).parent / "plugin").glob("*.[ch]"))

    def fill(folder: Path) -> None:
        run(["gcc", "-O2", "-flto", "-shared", "-fPIC", "-fvisibility=hidden",
             f"-DPLUGIN_VERSION={version}", f"-I{SOURCE}/include", "-o", folder / "tally.so",
             *(source for source in sources if source.suffix == ".c")])

    key = digest([path.read_bytes() for path in (*sources, *sorted(SOURCE.glob("include/*.h")))])
    return cached(f"plugins/{version}-{key}", fill) / "tally.so"


def tally_options(emulator: list[str], folder: Path) -> list[str]:
    memory = folder / "tally"
    return [*shared_memory(memory, MEMORY_BYTES, SLOT),
            "-plugin", f"file={quoted(plugin(interface_version(emulator)))},ring={quoted(memory)}"]
