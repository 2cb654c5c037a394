# SPDX-License-Identifier: GPL-2.0-or-later
"""Bare Debian systems from debootstrap, as cached layers of an overlay. They need root.

Each command runs in mount and PID namespaces of its own, so no mount or process outlives it.
"""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from vm.host import SYSTEM_PATH, cache_dir, cached, digest, locked

from . import ROOT, data, tool

ISOLATED = ("unshare", "--mount", "--pid", "--fork", "--kill-child")
TIMEOUT_S = 3600
ENTER = """
    lower=$1 layer=$2 source=$3 data=$4; shift 4
    cd "$layer"; mkdir -p files work root
    mount -t overlay -o "lowerdir=$lower,upperdir=$layer/files,workdir=$layer/work" overlay root
    mkdir -p root/src root/data
    mount -t proc proc root/proc
    mount --rbind /dev root/dev
    mount --rbind /sys root/sys
    mount --bind "$source" root/src
    [ ! -d "$data" ] || mount --bind -o ro "$data" root/data
    cp /etc/hosts /etc/resolv.conf root/etc
    exec chroot root env -i -C /src HOME=/root LANG=C.UTF-8 "$@"
"""


def copy_checkout(copy):
    """Write only the files that differ, so that make rebuilds only those."""
    listing = tool.command("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard",
                           cwd=ROOT).stdout
    names = {Path(name) for name in listing.split("\0") if (ROOT / name).is_file()}
    for path in copy.rglob("*"):
        name = path.relative_to(copy)
        if name.parts[0] != "build" and name not in names and path.is_file():
            path.unlink()
    for name in names:
        if not (copy / name).exists() or (copy / name).read_bytes() != (ROOT / name).read_bytes():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, copy / name)
        shutil.copymode(ROOT / name, copy / name)


@dataclass(frozen=True)
class System:
    suite: str
    layers: tuple[Path, ...]  # the topmost first

    @classmethod
    def bare(cls, suite):
        def fill(layer):
            tool.command(*ISOLATED, "debootstrap", "--variant=minbase", suite, layer / "files",
                         env={"PATH": SYSTEM_PATH}, timeout=TIMEOUT_S)
            (layer / "files/etc/dpkg/dpkg.cfg.d/quick").write_text("force-unsafe-io\n")

        return cls(suite, (cached(f"portable/{suite}-bare", fill),))

    def _enter(self, layer, script):
        copy_checkout(layer / "src")
        lower = ":".join(str(below / "files") for below in self.layers)
        recordings = ["PMC_TEST_DATA=/data"] * data.FOLDER.is_dir()
        return tool.command(*ISOLATED, "sh", "-ec", ENTER, "-", lower, layer, layer / "src",
                            data.FOLDER, f"PATH={SYSTEM_PATH}", *recordings,
                            f"JOBS={len(os.sched_getaffinity(0))}", "sh", "-ec", script,
                            timeout=TIMEOUT_S)

    def after(self, name, script, inputs=None):
        """The system as script leaves it. The script runs again only if it or inputs change."""
        layer = cached(f"portable/{self.suite}-{name}-{digest(self.layers, script, inputs)}",
                       lambda layer: self._enter(layer, script))
        return System(self.suite, (layer, *self.layers))

    def run(self, name, script):
        """Run script in a copy of the checkout. What it writes stays for the next of that name."""
        layer = cache_dir() / f"portable/{self.suite}-run-{name}-{digest(self.layers)}"
        with locked(layer):
            return self._enter(layer, script)
