# SPDX-License-Identifier: GPL-2.0-or-later
"""Small kernels, built from Debian's source."""

import contextlib
import shutil
from pathlib import Path
from typing import Iterator, Optional, Sequence

from .apt import Archive
from .arch import Arch, host_arch
from .host import SOURCE, cached, digest, make, progress, run

PACKAGE = "linux-source-6.12"
FRAGMENTS = SOURCE / "scripts/kernel"
# Two builds of one source are then the same kernel.
REPRODUCIBLE = {"KBUILD_BUILD_TIMESTAMP": "2024-01-01", "KBUILD_BUILD_VERSION": "1",
                "KBUILD_BUILD_USER": "pmc", "KBUILD_BUILD_HOST": "pmc"}


def unpack_source(folder: Path) -> None:
    progress(f"fetching {PACKAGE}")
    Archive(host_arch()).unpack([PACKAGE], folder / "package")
    run(["tar", "-xf", folder / f"package/usr/src/{PACKAGE}.tar.xz", "-C", folder])
    shutil.rmtree(folder / "package")


@contextlib.contextmanager
def patched(source: Path, patch: Optional[Path]) -> Iterator[None]:
    """Apply patch for a while, after undoing any that an interrupted build left."""
    applied = source / ".applied.patch"
    command: list[str | Path] = ["patch", "-p1", "--force", "--no-backup-if-mismatch",
                                 "-i", applied]

    def undo() -> None:
        if applied.exists():
            run([*command, "--reverse"], source)
            applied.unlink()

    undo()
    if patch:
        run([*command[:-1], patch.resolve(), "--dry-run"], source)
        shutil.copy(patch, applied)
        run(command, source)
    try:
        yield
    finally:
        undo()


def workspace(name: str) -> Path:
    """A folder with a copy of the kernel's source in "source", to be built in "objects"."""
    def link_source(folder: Path) -> None:
        run(["cp", "-al", cached(f"sources/{PACKAGE}", unpack_source) / PACKAGE, folder / "source"])

    return cached(f"builds/{name}", link_source)


def configuration(extras: Sequence[str]) -> str:
    return "".join((FRAGMENTS / f"{name}.config").read_text()
                   for name in ("pmc-vm", "small", *extras))


def cross_variables(arch: Arch, llvm: bool = False) -> list[str]:
    return [f"ARCH={arch.kbuild}", "LLVM=1" if llvm else f"CROSS_COMPILE={arch.triplet}-"]


def configure(source: Path, objects: Path, variables: Sequence[str], wanted: str) -> None:
    """Make the smallest configuration that has the wanted lines."""
    run(make("-C", source, f"O={objects}", *variables, "tinyconfig"))
    with open(objects / ".config", "a") as config:
        config.write(wanted)
    run(make("-C", source, f"O={objects}", *variables, "olddefconfig"))


def compile_kernel(work: Path, arch: Arch, wanted: str, patch: Optional[Path],
                   llvm: bool = False) -> None:
    """Bring a workspace's objects up to date. The caller has locked them."""
    source, objects, variables = work / "source", work / "objects", cross_variables(arch, llvm)
    with patched(source, patch):
        configured = objects / f".configured-{digest(wanted)}"
        if not configured.exists():
            for stamp in objects.glob(".configured-*"):
                stamp.unlink()
            configure(source, objects, variables, wanted)
            configured.touch()
        progress(f"building the {work.name} kernel: about 10 CPU-minutes the first time")
        run(make("-C", source, f"O={objects}", *variables, Path(arch.image).name, "modules"),
            variables=REPRODUCIBLE)
