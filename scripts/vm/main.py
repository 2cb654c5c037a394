# SPDX-License-Identifier: GPL-2.0-or-later
"""From pmc-vm's arguments to its exit status."""

import argparse
import signal
from pathlib import Path
from typing import Optional

from . import build
from .arch import ARCHES
from .boot import boot
from .build_ids import publish
from .choice import choose_kernel
from .host import Failure, exit_on_signals, say
from .initramfs import static_busybox
from .job import Job
from .kernel import Kernel
from .options import parse
from .packages import added_files
from .pmu_model import PROCESSORS, model_kernel
from .qemu import Machine
from .sysroot import system_root
from .tree import read_config
from .watchdog import Patience

STATUS_FAILED = 125
MOST_WRITABLE = 6
GUEST_OWN = [Path(name) for name in ("/", "/dev", "/proc", "/run", "/sys")]


def kernel_for(options: argparse.Namespace) -> Kernel:
    name = str(model_kernel()) if options.pmu else options.kernel or "6.1"
    return choose_kernel(name, options.arch, options.exact)


def path_to_print(options: argparse.Namespace) -> Path:
    arch = ARCHES[options.arch or "x86_64"]
    if options.print == "sysroot":
        return system_root(arch)
    if options.print == "packages":
        return added_files(arch, options.package)
    if options.print == "tool":
        return build.tool(arch)
    kernel = kernel_for(options)
    return kernel.kdir if options.print == "kdir" else build.pmcsample(kernel)


def packages_for(kernel: Kernel, names: list[str]) -> Optional[Path]:
    if not names:
        return None
    if "OVERLAY_FS" not in read_config(kernel.kdir):
        raise Failure(f"--package needs CONFIG_OVERLAY_FS, which {kernel.kdir} lacks: "
                      "set it, and build the kernel again")
    return added_files(kernel.arch, names)


def make_job(options: argparse.Namespace) -> Job:
    writable = [folder.resolve() for folder in (Path.cwd(), *options.share)]
    most = MOST_WRITABLE - bool(options.package)  # the packages take a share's place
    if len(writable) > most:
        raise Failure(f"at most {most - 1} folders can be shared: name their parent")
    for folder in writable:
        if not folder.is_dir():
            raise Failure(f"cannot share {folder}: it is not a folder")
        if folder in GUEST_OWN:
            raise Failure(f"cannot share {folder}, which the guest needs for itself: "
                          "work in a folder below it")
    kernel = kernel_for(options)
    # A pulse would put the host's time into exact counts, and such a clock makes it late.
    counts_instructions = options.exact or "-icount" in options.qemu_opts
    return Job(kernel=kernel, command=options.command, writable=writable,
               exact=options.exact, tally=options.tally, load=not options.no_load,
               patience=Patience(options.timeout,
                                 0 if counts_instructions else options.hang_timeout),
               packages=packages_for(kernel, options.package),
               tool=build.tool(kernel.arch),
               event_table=build.event_table(),
               pmcsample=build.pmcsample(kernel),
               modules=[module for folder in options.module
                        for module in build.other_modules(kernel, folder)])


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    exit_on_signals()
    try:
        if options.print:
            print(path_to_print(options))
            return 0
        machine = Machine(options.cpus, options.memory, options.append, options.qemu_opts,
                          options.qemu == "newest", PROCESSORS.get(options.pmu))
        job = make_job(options)
        # The guest has these at paths that the host lacks.
        for path in [job.tool, job.pmcsample, *job.modules]:
            publish(path)
        publish(static_busybox(job.kernel))
        return boot(job, machine)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (Failure, OSError) as failure:
        say(str(failure))
        return STATUS_FAILED
