# SPDX-License-Identifier: GPL-2.0-or-later
"""The newest in any of Debian's suites: the kernel, with its toolchain, and QEMU."""

import dataclasses
from pathlib import Path

from .apt import Archive
from .arch import Arch, host_arch
from .host import Failure, cached, progress
from .kernel import Kernel, relocate, unpacked_kernel

SUITES = ("sid", "experimental")
BUILD_TOOLS = ("make", "bash", "dash", "coreutils", "diffutils", "findutils", "grep", "sed",
               "mawk", "libc6-dev")
# Those programs need their own suite's C library, so the build sees them as /usr.
WITH_TOOLS = """
root=$1; shift
PATH=/usr/bin:/usr/sbin
mount --bind "$root/usr" /usr
exec "$@"
"""


def newest_kernel(arch: Arch) -> Kernel:
    if not arch.native:
        raise Failure("the newest kernel is only for the host's architecture: drop --arch")
    archive = Archive(arch, SUITES)
    image = archive.dependency(archive.newest(f"linux-image-{arch.debian}"), r"linux-image-\d.*")
    release = image.removeprefix("linux-image-")
    headers = f"linux-headers-{release}"

    def fill(root: Path) -> None:
        progress(f"fetching Debian's {release} kernel and its compiler")
        parts = [f"linux-{part}-{release}" for part in ("base", "binary", "modules")]
        archive.unpack([*parts, *archive.closure([headers, *BUILD_TOOLS])], root)
        (root / "usr/bin/awk").symlink_to("mawk")
        relocate(root, release)

    root = cached(f"kernels/{release}", fill)
    prefix = ("unshare", "--map-root-user", "--mount", "sh", "-ec", WITH_TOOLS, "-", str(root))
    # The headers name their compiler, which came with them. No plain "gcc" need have.
    return dataclasses.replace(unpacked_kernel(release, arch, root), make_prefix=prefix,
                               make_variables=())


def newest_qemu(arch: Arch) -> list[str]:
    """The words that start the newest QEMU, on its own suite's libraries."""
    host = host_arch()

    def fill(root: Path) -> None:
        progress("fetching Debian's newest QEMU")
        archive = Archive(host, SUITES)
        archive.unpack(archive.closure([arch.qemu_package]), root)

    root = cached(f"emulators/{arch.qemu_package}", fill)
    libraries = root / "usr/lib" / host.triplet
    return [str(next(libraries.glob("ld-linux-*"))), "--library-path", str(libraries),
            f"{root}/usr/bin/qemu-system-{arch.machine}",
            "-L", f"{root}/usr/share/qemu", "-L", f"{root}/usr/share/seabios"]
