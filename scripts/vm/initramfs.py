# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's first file system: BusyBox, the drivers that reach the host, and the job."""

import lzma
import re
import stat
from pathlib import Path, PurePosixPath

from .host import Failure, cached, digest, read, run
from .kernel import Kernel
from .sysroot import system_root

GUEST_SOURCES = Path(__file__).parent / "guest"
DRIVERS = ("virtio_pci", "9pnet_virtio", "9p")
EXACT_DRIVERS = ("virtio_pci", "virtio_console", "9pnet_fd", "9p")


class Cpio:
    """An archive in the "newc" format, with no trace of when or where it was made."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.folders = {PurePosixPath(".")}

    def add(self, name: str, content: bytes, mode: int = stat.S_IFREG | 0o755) -> None:
        parent = PurePosixPath(name).parent
        if parent not in self.folders:
            self.folders.add(parent)
            self.add(str(parent), b"", stat.S_IFDIR | 0o755)
        encoded = name.encode(errors="surrogateescape") + b"\0"
        fields = (0, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(encoded), 0)
        header = b"070701" + b"".join(b"%08x" % field for field in fields)
        for part in (header + encoded, content):
            self.data += part + bytes(-len(part) % 4)

    def finish(self) -> bytes:
        self.add("TRAILER!!!", b"", 0)
        return bytes(self.data)


def static_busybox(kernel: Kernel) -> Path:
    busybox = system_root(kernel.arch) / "bin/busybox"
    if not busybox.exists() or "INTERP" in run(["readelf", "--segments", busybox]):
        raise Failure("the guest needs a static BusyBox: install busybox-static")
    return busybox


def drivers(kernel: Kernel, exact: bool) -> list[Path]:
    """The modules that the guest needs before it sees the host, in loading order."""
    # Without this one, the guest's /tmp is read-only.
    has_overlay = "/overlay.ko" in read(kernel.module_root / "lib/modules" / kernel.release
                                        / "modules.dep")
    plan = run(["modprobe", "--dirname", kernel.module_root, "--set-version", kernel.release,
                "--config", "/dev/null", "--show-depends", "--all",
                *(EXACT_DRIVERS if exact else DRIVERS), *["overlay"] * has_overlay])
    paths = re.findall(r"^insmod (.*?) *$", plan, re.MULTILINE)
    return [Path(path) for path in dict.fromkeys(paths)]


def base_image(kernel: Kernel, exact: bool) -> bytes:
    """The part that every run on this kernel shares."""
    busybox = static_busybox(kernel)
    modules = drivers(kernel, exact)
    relay = GUEST_SOURCES / "relay.c"

    def fill(folder: Path) -> None:
        archive = Cpio()
        archive.add("bin/busybox", busybox.read_bytes())
        if exact:
            run([f"{kernel.arch.triplet}-gcc", "-O2", "-static", relay, "-o", folder / "relay"])
            archive.add("payload/relay", (folder / "relay").read_bytes())
        for number, path in enumerate(modules):
            code = path.read_bytes()
            archive.add(f"drivers/{number:02}.ko",
                        lzma.decompress(code) if path.suffix == ".xz" else code)
        (folder / "cpio").write_bytes(archive.finish())

    key = digest(exact and relay.read_bytes(),
                 [(path, path.stat().st_mtime_ns) for path in (busybox, *modules)])
    return (cached(f"initramfs/{kernel.arch.name}-{key}", fill) / "cpio").read_bytes()
