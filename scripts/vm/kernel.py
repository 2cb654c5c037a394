# SPDX-License-Identifier: GPL-2.0-or-later
"""A kernel to boot and to build modules against, and Debian's ready-made ones."""

import lzma
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from .apt import STABLE, Archive
from .arch import Arch, host_arch
from .host import cached, digest, progress, run

# The part of Debian's meta-package name between "linux-image" and the architecture.
FLAVOURS = {"5.10": "", "6.1": "", "6.12": "-6.12", "6.12-rt": "-6.12-rt"}
SUITES = {"5.10": ("bullseye",)}


@dataclass(frozen=True)
class Kernel:
    name: str
    arch: Arch
    release: str
    image: Path
    kdir: Path
    module_root: Path  # holds lib/modules/RELEASE
    make_variables: tuple[str, ...]
    make_prefix: tuple[str, ...] = ()  # a command to run make with


def relocate(root: Path, release: str) -> None:
    """Make unpacked packages work from root, as their installation would from /."""
    makefile = root / f"usr/src/linux-headers-{release}/Makefile"
    makefile.write_text(re.sub(r"(?<=[ =])/usr/src/", f"{root}/usr/src/", makefile.read_text()))
    run(["depmod", "--basedir", root, release])


def quick_image(image: Path) -> Path:
    """The image, or the ELF file inside an x86 one that is compressed with xz.

    Under emulation, decompressing that takes longer than the rest of the boot.
    QEMU starts the ELF file through its PVH entry, which leaves KASLR off.
    """
    with open(image, "rb") as file:
        header = file.read(0x250)
        if header[0x202:0x206] != b"HdrS":
            return image
        offset, length = struct.unpack_from("<II", header, 0x248)
        file.seek((header[0x1f1] + 1) * 512 + offset)
        payload = file.read(length)
    if not payload.startswith(b"\xfd7zXZ"):
        return image

    def fill(folder: Path) -> None:
        (folder / "vmlinux").write_bytes(lzma.LZMADecompressor().decompress(payload))

    return cached(f"images/{image.name}-{digest(image.stat().st_mtime_ns)}", fill) / "vmlinux"


def unpacked_kernel(name: str, arch: Arch, root: Path) -> Kernel:
    modules = next(root.glob("lib/modules/*"))
    release = modules.name
    image = next(path for path in (root / f"boot/vmlinuz-{release}", modules / "vmlinuz")
                 if path.exists())
    return Kernel(name=name, arch=arch, release=release, image=quick_image(image),
                  kdir=root / f"usr/src/linux-headers-{release}", module_root=root,
                  # The headers name their own release's compiler, which may not be installed.
                  make_variables=(f"CROSS_COMPILE={arch.triplet}-", f"CC={arch.triplet}-gcc"))


def debian_kernel(flavour: str, arch: Arch) -> Kernel:
    def fill(root: Path) -> None:
        progress(f"fetching Debian's {flavour} kernel for {arch.name}")
        suites = SUITES.get(flavour, STABLE)
        archive = Archive(arch, suites)
        image = archive.dependency(f"linux-image{FLAVOURS[flavour]}-{arch.debian}",
                                   r"linux-image-\d.*")
        headers = image.replace("image", "headers")
        common = archive.dependency(headers, r"linux-headers-.*-common.*")
        archive.unpack([image, headers, common], root)
        # kbuild's helper programs run on the host.
        kbuild = archive.dependency(headers, r"linux-kbuild-.*")
        Archive(host_arch(), suites).unpack([kbuild], root)
        relocate(root, image.removeprefix("linux-image-"))

    name = f"{flavour}-{arch.name}"
    return unpacked_kernel(name, arch, cached(f"kernels/{name}", fill))
