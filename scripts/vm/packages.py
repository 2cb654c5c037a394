# SPDX-License-Identifier: GPL-2.0-or-later
"""The files that --package adds to a guest, whose init lays them over its own."""

import difflib
import re
from pathlib import Path
from typing import Sequence

from .apt import STABLE, STATUS, Archive
from .arch import Arch
from .build_ids import publish_tree
from .host import Failure, cached, digest, progress, read
from .sysroot import system_root


def host_suites() -> Sequence[str]:
    release = dict(re.findall(r'(?m)^(\w+)="?([^"\n]*)', read(Path("/etc/os-release"))))
    if release.get("ID") != "debian" or "VERSION_CODENAME" not in release:
        raise Failure("this guest runs the host's programs, which are not of a Debian release: "
                      "drop --package, and install the packages on the host")
    return [release["VERSION_CODENAME"] + part for part in ("", "-updates", "-security")]


def check_names(names: Sequence[str], known: Sequence[str], where: str) -> None:
    """apt would take some unknown names for patterns, or for packages to remove."""
    for name in names:
        if name.endswith("-dbgsym") and name not in known:
            raise Failure(f"{name} is not in {where}, and Debian's debug archive is not searched: "
                          "give the readers its files with --debug-dir or DEBUGINFOD_URLS")
        if name not in known:
            similar = ", ".join(difflib.get_close_matches(name, known, cutoff=0.8))
            raise Failure(f"no package '{name}' in {where}: find its name with 'apt-cache search'"
                          + (f"; similar names are {similar}" if similar else ""))


def added_files(arch: Arch, names: Sequence[str]) -> Path:
    """A root folder with what apt would install, if it were asked for those in the guest."""
    status = system_root(arch) / STATUS
    suites = host_suites() if arch.native else STABLE

    def fill(root: Path) -> None:
        progress(f"fetching Debian's {', '.join(names)} for {arch.name}")
        archive = Archive(arch, suites, status)
        check_names(names, archive.names(), f"Debian {suites[0]}'s main archive for {arch.debian}")
        archive.unpack(archive.closure(names), root)
        publish_tree(root)

    # What has to be added depends on what the guest has.
    return cached(f"packages/{arch.name}-{digest(sorted(set(names)), read(status))}", fill)
