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
from .options import parse
from .qemu import Machine
from .sysroot import sysroot

STATUS_FAILED = 125


def choose_kernel(options: argparse.Namespace) -> Kernel:
    if options.kernel not in FLAVOURS:
        raise Failure(f"no kernel '{options.kernel}': choose from {', '.join(FLAVOURS)}")
    return debian_kernel(options.kernel, ARCHES[options.arch or "x86_64"])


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
               tool=build.tool(kernel.arch) if (SOURCE / "Makefile").exists() else None,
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
