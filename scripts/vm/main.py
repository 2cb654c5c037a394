# SPDX-License-Identifier: GPL-2.0-or-later
"""From pmc-vm's arguments to its exit status."""

import argparse
import signal
import sys
from pathlib import Path

from . import build
from .arch import ARCHES
from .boot import boot
from .host import SOURCE, Failure, say
from .job import Job
from .kernel import FLAVOURS, Kernel, debian_kernel
from .newest import newest_kernel
from .options import parse
from .qemu import Machine
from .sysroot import sysroot
from .tree import built_kernel

STATUS_FAILED = 125


def choose_kernel(options: argparse.Namespace) -> Kernel:
    arch = ARCHES[options.arch or "x86_64"]
    if options.kernel in FLAVOURS:
        return debian_kernel(options.kernel, arch)
    if options.kernel == "newest":
        return newest_kernel(arch)
    if not Path(options.kernel).is_dir():
        raise Failure(f"no kernel '{options.kernel}': name a build folder, or one of "
                      f"{', '.join(FLAVOURS)} and newest")
    return built_kernel(Path(options.kernel), arch if options.arch else None, options.exact)


def path_to_print(options: argparse.Namespace) -> Path:
    arch = ARCHES[options.arch or "x86_64"]
    if options.print == "sysroot":
        return Path("/") if arch.native else sysroot(arch)
    if options.print == "tool":
        return build.tool(arch)
    kernel = choose_kernel(options)
    return kernel.kdir if options.print == "kdir" else build.pmcsample(kernel)


def make_job(options: argparse.Namespace) -> Job:
    directory = Path.cwd()
    if directory == Path("/"):
        raise Failure("the guest may write to the current directory: change out of /")
    kernel = choose_kernel(options)
    has_module = (SOURCE / "Kbuild").exists() or not options.no_load
    return Job(kernel=kernel, command=options.command, directory=directory,
               exact=options.exact, load=not options.no_load,
               tool=build.tool(kernel.arch),
               pmcsample=build.pmcsample(kernel) if has_module else None,
               modules=[module for folder in options.module
                        for module in build.other_modules(kernel, folder)])


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        if options.print:
            print(path_to_print(options))
            return 0
        machine = Machine(options.cpus, options.memory, options.append, options.qemu_opts)
        return boot(make_job(options), machine, options.timeout)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (Failure, OSError) as failure:
        say(str(failure))
        return STATUS_FAILED
