# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's libraries and programs for an architecture other than the host's."""

import os
from pathlib import Path

from .apt import STATUS, Archive
from .arch import Arch
from .build_ids import publish_tree
from .host import cached, digest, progress

LIBRARIES = ("libc6-dev", "libdw-dev", "libelf-dev", "libpfm4-dev", "libzstd-dev", "zlib1g-dev",
             "libxxhash-dev", "libiberty-dev", "libexpat1-dev", "libncurses-dev", "r-mathlib",
             "uthash-dev", "libcapstone-dev", "libbz2-dev", "liblzma-dev", "libdeflate-dev",
             "libminizip-dev")
PROGRAMS = ("busybox-static", "kmod", "dash", "bash", "coreutils", "util-linux", "xz-utils",
            "python3", "linux-perf", "libstdc++6", "base-passwd", "ncurses-base")


def make_links_relative(root: Path) -> None:
    """An absolute link would lead the cross linker out of the sysroot."""
    for link in (root / "usr/lib").rglob("*"):
        if link.is_symlink() and link.readlink().is_absolute():
            target = f"{root}{link.readlink()}"
            link.unlink()
            link.symlink_to(os.path.relpath(target, link.parent))


def sysroot(arch: Arch) -> Path:
    def fill(root: Path) -> None:
        progress(f"fetching Debian's libraries and programs for {arch.name}")
        archive = Archive(arch)
        packages = archive.closure(LIBRARIES + PROGRAMS)
        archive.unpack(packages, root)
        (root / STATUS).parent.mkdir(parents=True, exist_ok=True)
        (root / STATUS).write_text(archive.status_of(packages))
        publish_tree(root)
        make_links_relative(root)
        for name in ("passwd", "group"):
            accounts = (root / f"usr/share/base-passwd/{name}.master").read_text()
            (root / "etc" / name).write_text(accounts)

    return cached(f"sysroots/{arch.name}-{digest(LIBRARIES, PROGRAMS, STATUS)}", fill)


def system_root(arch: Arch) -> Path:
    """Where the host has the programs and libraries of such a guest."""
    return Path("/") if arch.native else sysroot(arch)
