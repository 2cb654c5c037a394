# SPDX-License-Identifier: GPL-2.0-or-later
"""From a kernel's name on a command line to the kernel."""

from pathlib import Path
from typing import Optional

from .arch import ARCHES, X86_64
from .host import Failure
from .kernel import FLAVOURS, Kernel, debian_kernel
from .newest import newest_kernel
from .tree import built_kernel


def choose_kernel(name: str, arch_name: Optional[str], exact: bool) -> Kernel:
    arch = ARCHES[arch_name] if arch_name else None
    if name in FLAVOURS:
        return debian_kernel(name, arch or X86_64)
    if name == "newest":
        return newest_kernel(arch or X86_64)
    if not Path(name).is_dir():
        raise Failure(f"no kernel '{name}': name a build folder, or one of "
                      f"{', '.join(FLAVOURS)} and newest")
    return built_kernel(Path(name), arch, exact)
