# SPDX-License-Identifier: GPL-2.0-or-later
"""What each tool calls an architecture, and how QEMU emulates it."""

import platform
from dataclasses import dataclass

from .host import Failure


@dataclass(frozen=True)
class Arch:
    name: str
    machine: str
    debian: str
    kbuild: str
    image: str
    console: str
    board: str
    cpu: str
    qemu_package: str
    kernel_arguments: tuple[str, ...] = ()

    @property
    def triplet(self) -> str:
        return f"{self.machine}-linux-gnu"

    @property
    def native(self) -> bool:
        return self.machine == platform.machine()


X86_64 = Arch(name="x86_64", machine="x86_64", debian="amd64", kbuild="x86",
              image="arch/x86/boot/bzImage", console="ttyS0", board="q35", cpu="max,la57=off",
              qemu_package="qemu-system-x86")
ARM64 = Arch(name="arm64", machine="aarch64", debian="arm64", kbuild="arm64",
             image="arch/arm64/boot/Image", console="ttyAMA0", board="virt,gic-version=3",
             cpu="cortex-a72", qemu_package="qemu-system-arm",
             # A kernel that was built without pseudo-NMIs ignores this.
             kernel_arguments=("irqchip.gicv3_pseudo_nmi=1",))
ARCHES = {arch.name: arch for arch in (X86_64, ARM64)}


def host_arch() -> Arch:
    for arch in ARCHES.values():
        if arch.native:
            return arch
    raise Failure(f"a {platform.machine()} host is not supported: use x86-64 or arm64")
