# SPDX-License-Identifier: GPL-2.0-or-later
"""A kernel that the user built: its image, its modules and its toolchain."""

import re
import shlex
import shutil
from pathlib import Path
from typing import Optional

from .arch import ARCHES, Arch
from .host import SOURCE, Failure, cached, digest, run
from .kernel import Kernel

FRAGMENT = SOURCE / "scripts/kernel/pmc-vm.config"


def read_config(tree: Path) -> dict[str, str]:
    if not (tree / ".config").exists():
        raise Failure(f"{tree} has no .config: name the folder that the kernel was built in "
                      "(its O=, if it had one)")
    return dict(re.findall(r"^CONFIG_(\w+)=(.*)", (tree / ".config").read_text(), re.MULTILINE))


def check_options(tree: Path, config: dict[str, str], groups: set[str]) -> None:
    missing = []
    for group, text in re.findall(r"^# \[(\w+)\](.*?)(?=^# \[|\Z)", FRAGMENT.read_text(),
                                  re.MULTILINE | re.DOTALL):
        missing += [f"CONFIG_{name}" for name in re.findall(r"^CONFIG_(\w+)=", text, re.MULTILINE)
                    if group in groups and name not in config]
    if missing:
        raise Failure(f"{tree} lacks {', '.join(missing)}: merge {FRAGMENT} into its .config "
                      "with scripts/kconfig/merge_config.sh, and build it again")


def saved_command(file: Path) -> list[str]:
    """The command that kbuild noted in a .cmd file, if the file is there."""
    if not file.exists():
        return []
    with open(file) as lines:
        return shlex.split(lines.readline().partition(":=")[2])


def toolchain(tree: Path, config: dict[str, str], arch: Arch) -> list[str]:
    """The make variables that the tree was built with."""
    compile_command = saved_command(tree / "kernel/.bounds.s.cmd")
    link_command = saved_command(tree / ".vmlinux.cmd")
    is_clang, is_lld = "CC_IS_CLANG" in config, "LD_IS_LLD" in config
    compiler = " ".join(compile_command).partition(" -")[0]
    compiler = compiler or ("clang" if is_clang else f"{arch.triplet}-gcc")
    linker = next((word for word in link_command if re.search(r"\bld(\.\w+)?(-\d+)?$", word)), "")
    prefix, _, suffix = linker.rpartition("ld.lld" if is_lld else "ld")

    variables = [f"ARCH={arch.kbuild}", f"CC={compiler}"]
    if is_clang and is_lld:
        variables.append(f"LLVM={prefix if prefix.endswith('/') else suffix or 1}")
    else:
        variables.append(f"CROSS_COMPILE={prefix if linker else arch.triplet + '-'}")
    if linker:
        variables.append(f"LD={linker}")
    if is_clang and "AS_IS_GNU" in config:
        variables.append("LLVM_IAS=0")
    if not shutil.which(compiler.split()[-1]):
        raise Failure(f"{tree} was built with {compiler}, which is not on PATH: install it")
    return variables


def module_root(tree: Path, release: str) -> Path:
    """What "make modules_install" would give, as links."""
    order = tree / "modules.order"
    modules = [Path(line).with_suffix(".ko")
               for line in (order.read_text().split() if order.exists() else [])]
    modules = [module for module in modules if (tree / module).exists()]

    def fill(root: Path) -> None:
        folder = root / "lib/modules" / release
        folder.mkdir(parents=True)
        for listing in tree.glob("modules.builtin*"):
            shutil.copy(listing, folder)
        (folder / "modules.order").write_text("".join(f"kernel/{name}\n" for name in modules))
        for module in modules:
            (folder / "kernel" / module).parent.mkdir(parents=True, exist_ok=True)
            (folder / "kernel" / module).symlink_to(tree / module)
        run(["depmod", "--basedir", root, release])

    key = digest(tree, release, modules, (tree / "Module.symvers").read_bytes(),
                 (tree / ".config").read_bytes())
    return cached(f"modules/{key}", fill)


def configured_arch(tree: Path, config: dict[str, str], wanted: Optional[Arch]) -> Arch:
    arch = next((arch for arch in ARCHES.values() if arch.name.upper() in config), None)
    if not arch:
        raise Failure(f"{tree} is configured for neither x86-64 nor arm64")
    if wanted and wanted != arch:
        raise Failure(f"{tree} is a kernel for {arch.name}, not {wanted.name}: drop --arch")
    return arch


def built_kernel(tree: Path, wanted: Optional[Arch], exact: bool) -> Kernel:
    tree = tree.resolve()
    config = read_config(tree)
    arch = configured_arch(tree, config, wanted)
    check_options(tree, config, {"all", arch.name, "exact" if exact else "all"})
    for product in (arch.image, "Module.symvers"):
        if not (tree / product).exists():
            raise Failure(f"{tree} has no {product}: "
                          f"run 'make {Path(arch.image).name} modules' for it")
    release = (tree / "include/config/kernel.release").read_text().strip()
    return Kernel(name=f"{tree.name}-{digest(tree)}", arch=arch, release=release,
                  image=tree / arch.image, kdir=tree, module_root=module_root(tree, release),
                  make_variables=tuple(toolchain(tree, config, arch)))
