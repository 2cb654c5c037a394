# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's and the kernel's command lines."""

from dataclasses import dataclass
from pathlib import Path

from .host import program
from .job import Job

# Any fault ends the guest at once: a reboot makes QEMU exit.
KERNEL_ARGUMENTS = ("loglevel=5", "printk.time=1", "oops=panic", "panic=-1", "no_timer_check",
                    "cryptomgr.notests", "rdinit=/init")
EXACT_KERNEL_ARGUMENTS = ("nokaslr", "norandmaps", "tsc=reliable")
EXACT_OPTIONS = ("-icount", "shift=0,sleep=off", "-seed", "1",
                 "-rtc", "base=2024-01-01T00:00:00,clock=vm")


@dataclass(frozen=True)
class Machine:
    cpus: int
    memory: str
    kernel_arguments: list[str]
    qemu_options: list[str]


def quoted(path: Path) -> str:
    return str(path).replace(",", ",,")


def share(tag: str, path: Path, *options: str) -> list[str]:
    settings = ["local", f"id={tag}", f"path={quoted(path)}", "security_model=none",
                "multidevs=remap", *options]
    return ["-fsdev", ",".join(settings),
            "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"]


def command_line(job: Job, machine: Machine, initramfs: Path, results: Path) -> list[str]:
    arch = job.kernel.arch
    kernel_arguments = [f"console={arch.console}", *KERNEL_ARGUMENTS,
                        *(EXACT_KERNEL_ARGUMENTS if job.exact else ()),
                        *machine.kernel_arguments]
    return [
        program(f"qemu-system-{arch.machine}"),
        "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot", "-accel", "tcg",
        "-machine", arch.board, "-cpu", arch.cpu,
        "-smp", str(machine.cpus), "-m", machine.memory,
        "-kernel", str(job.kernel.image), "-initrd", str(initramfs),
        "-append", " ".join(kernel_arguments),
        "-chardev", f"file,id=console,path={quoted(results / 'console')}",
        "-serial", "chardev:console",
        *share("host", Path("/"), "readonly=on"),
        *share("directory", job.directory),
        *share("results", results),
        *(EXACT_OPTIONS if job.exact else ()),
        *machine.qemu_options,
    ]
