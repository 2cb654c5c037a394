# SPDX-License-Identifier: GPL-2.0-or-later
"""Bring pmccollect and kernel modules up to date for a guest."""

from pathlib import Path
from typing import Optional, Sequence

from .arch import Arch
from .host import SOURCE, Failure, cache_dir, digest, locked, make, progress, run
from .kernel import Kernel
from .sysroot import sysroot

# "make install" leaves a digest of the sources here, in a folder that users cannot write to.
INSTALLED = SOURCE / "installed"
BUILD = (cache_dir() / "installed" / INSTALLED.read_text().strip() if INSTALLED.exists()
         else SOURCE / "build")
EVENT_TABLE = "pmu-events.bin"
# Type information is of no use here, and making it needs pahole.
NO_BTF = "CONFIG_DEBUG_INFO_BTF_MODULES="


def tool(arch: Arch) -> Path:
    if arch.native and INSTALLED.exists():
        return SOURCE.parents[1] / "bin/pmccollect"
    output = BUILD if arch.native else BUILD / arch.name
    arguments = ["tool"]
    environment = {}
    if not arch.native:
        root = sysroot(arch)
        # The cross compiler's own C library would otherwise come before the sysroot's.
        libraries = root / "usr/lib" / arch.triplet
        arguments += [f"O={output if INSTALLED.exists() else output.relative_to(SOURCE)}",
                      f"CC={arch.triplet}-gcc --sysroot={root} -B{libraries} "
                      f"-isystem {root}/usr/include/{arch.triplet} -isystem {root}/usr/include",
                      f"EXTRA_LDFLAGS=-L{libraries} -Wl,-rpath-link,{libraries}"]
        environment = {"PKG_CONFIG_SYSROOT_DIR": str(root), "PKG_CONFIG_PATH": "",
                       "PKG_CONFIG_LIBDIR": f"{libraries}/pkgconfig:{root}/usr/lib/pkgconfig"}
    with locked(output / "pmccollect"):
        run(make("-C", SOURCE, *arguments), variables=environment)
    return output / "pmccollect"


def event_table() -> Optional[Path]:
    """The vendors' events, for either architecture, if this machine has or can make them."""
    if INSTALLED.exists():
        table = SOURCE / EVENT_TABLE
    else:
        table = BUILD / EVENT_TABLE
        with locked(table):
            if not table.exists():
                run(make("-C", SOURCE, "event-table"))
    return table if table.exists() else None


def mirror(files: dict[Path, Path], output: Path) -> None:
    """Link each source into output: before 6.13, kbuild writes beside the sources."""
    for link in output.rglob("*"):
        if link.is_symlink() and files.get(link.relative_to(output)) != link.readlink():
            link.unlink()
    for name, source in files.items():
        if not (output / name).is_symlink():
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            (output / name).symlink_to(source)


def kbuild(kernel: Kernel, base: Path, parts: Sequence[str], output: Path) -> list[Path]:
    """Build base/Kbuild, whose sources are in the folders parts. Returns the modules."""
    if not (base / "Kbuild").exists():
        raise Failure(f"{base} has no Kbuild file: name the folder of a kernel module")
    sources = [base / "Kbuild"]
    sources += sorted(path for part in parts for path in (base / part).rglob("*.[chS]"))
    inputs = [*sources, *sorted(SOURCE.glob("include/*.h")), kernel.image,
              kernel.kdir / "Module.symvers"]
    state = digest([(path, path.stat().st_mtime_ns) for path in inputs])
    stamp = output / "built"
    with locked(output):
        # Even a kbuild run with nothing to do takes a second.
        if not stamp.exists() or stamp.read_text() != state:
            progress(f"building {output.name} for {kernel.release}")
            mirror({path.relative_to(base): path for path in sources}, output)
            run([*kernel.make_prefix,
                 *make("-C", kernel.kdir, f"M={output}", *kernel.make_variables,
                       f"PMC_INCLUDE={SOURCE}/include", NO_BTF, "modules")])
            stamp.write_text(state)
        return sorted(output.rglob("*.ko"))


def pmcsample(kernel: Kernel) -> Path:
    output = BUILD / "modules" / kernel.name / "pmcsample"
    return kbuild(kernel, SOURCE, ("kmod", "include"), output)[0]


def other_modules(kernel: Kernel, folder: Path) -> list[Path]:
    folder = folder.resolve()
    output = BUILD / "modules" / kernel.name / f"{folder.name}-{digest(folder)}"
    return kbuild(kernel, folder, (".",), output)
