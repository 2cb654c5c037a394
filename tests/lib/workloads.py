# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiling the programs in tests/workloads."""

from pathlib import Path

from . import BUILD, ROOT, tool
from vm.arch import ARCHES
from vm.host import digest, locked

FOLDER = ROOT / "tests/workloads"


def build(sources, *flags, arch="x86_64", name=None, compiler=None):
    """Compile a source, or a list of them, and return the program's path. Do not alter it.

    Relative sources are in tests/workloads. The flags come last, after "-O2 -g -pthread",
    so they can override those and name libraries. The program is named after the first source.
    """
    paths = [FOLDER / source for source in (sources if isinstance(sources, list) else [sources])]
    is_cxx = any(path.suffix in (".cc", ".cpp") for path in paths)
    compiler = compiler or f"{ARCHES[arch].triplet}-{'g++' if is_cxx else 'gcc'}"
    words = [compiler, "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{ROOT}/include",
             f"-I{FOLDER}", *paths, *flags]
    inputs = [*paths, *sorted(FOLDER.rglob("*.h")), *sorted(ROOT.glob("include/*.h"))]
    key = digest(words, name, [path.read_bytes() for path in inputs])
    program = BUILD / "workloads" / f"{arch}-{key}" / (name or paths[0].stem)
    complete = Path(f"{program.parent}.complete")
    with locked(program.parent):
        if not complete.exists():
            program.parent.mkdir(exist_ok=True)
            tool.command(*words, "-o", program, cwd=program.parent)
            complete.touch()
    return program


class Workload:
    """The arguments of build(), for a Guest to build for its own architecture when it boots."""

    def __init__(self, sources, *flags, **options):
        self.sources, self.flags, self.options = sources, flags, options

    def build(self, arch, name):
        return build(self.sources, *self.flags, arch=arch, name=name, **self.options)
