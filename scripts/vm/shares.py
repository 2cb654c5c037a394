# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's folders that a guest mounts, and the usual way to serve them."""

import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Share:
    """init knows each share by its position in the list."""

    path: Path
    writable: bool


def quoted(path: Path) -> str:
    """A path as part of a QEMU option."""
    return str(path).replace(",", ",,")


class VirtioShares:
    """QEMU serves the folders while the guest runs on."""

    def __init__(self, shares: list[Share]) -> None:
        self.qemu_options = []
        for number, share in enumerate(shares):
            self.qemu_options += [
                "-fsdev", f"local,id=share{number},path={quoted(share.path)},security_model=none,"
                f"multidevs=remap,readonly={'off' if share.writable else 'on'}",
                "-device", f"virtio-9p-pci,fsdev=share{number},mount_tag=share{number}"]

    def serve(self, duration_s: float) -> None:
        time.sleep(duration_s)


def shared_memory(path: Path, size: int, slot: str) -> list[str]:
    """Make the file, and return QEMU's options to show it to the guest in that PCI slot."""
    with open(path, "wb") as file:
        file.truncate(size)
    return ["-object", f"memory-backend-file,id={path.name},share=on,size={size},"
            f"mem-path={quoted(path)}",
            "-device", f"ivshmem-plain,memdev={path.name},addr=0x{slot}"]
