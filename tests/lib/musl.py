# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs linked with Debian's musl, which has no CFI."""

from pathlib import Path

from . import stacks
from .workloads import Workload, build
from vm.apt import Archive
from vm.arch import ARCHES
from vm.host import cached

LOADER = "ld-musl"  # its name among a guest's programs


def library_folder(arch):
    """Another architecture's packages are fetched, and their compiler's specs made to fit."""
    folder = f"usr/lib/{ARCHES[arch].triplet.replace('gnu', 'musl')}"

    def fill(root):
        Archive(ARCHES[arch]).unpack(["musl", "musl-dev"], root)

    return (Path("/") if ARCHES[arch].native else cached(f"packages/musl-{arch}", fill)) / folder


class Program(Workload):
    """A dynamic one for another architecture runs only in a guest's step, with Loader beside it."""

    def build(self, arch, name):
        folder = library_folder(arch)
        flags = [f"-specs={folder}/musl-gcc.specs"]
        if not ARCHES[arch].native:
            text = (folder / "musl-gcc.specs").read_text().replace("/usr/", f"{folder.parents[1]}/")
            text = text.replace("/lib/ld-musl-aarch64.so.1", f"../bin/{LOADER}")
            specs = cached(f"packages/musl-{arch}-specs",
                           lambda into: (into / "specs").write_text(text))
            flags = [f"-specs={specs}/specs"]
        return build(self.sources, *flags, *self.flags, arch=arch, name=name)


class Loader(Workload):
    def __init__(self):
        super().__init__([])

    def build(self, arch, _name):
        return library_folder(arch) / "libc.so"


def builds(source, *flags):
    return {"dynamic": Program(source, *flags), "static": Program(source, *flags, "-static"),
            "stripped": Program(source, *flags, *stacks.NO_EH_FRAME, "-static", "-s", "-Os")}


TOURS = builds("stacks/library_calls.c")
THREADS = builds("stacks/library_calls.c", "-DTHREAD")
