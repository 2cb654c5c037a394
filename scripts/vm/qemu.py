# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's and the kernel's command lines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from .arch import X86_64, Arch
from .host import program
from .job import Job
from .newest import newest_qemu
from .pmu_model import QEMU_OPTIONS, Processor
from .shares import quoted

# Any fault ends the guest at once: a reboot makes QEMU exit.
KERNEL_ARGUMENTS = ("loglevel=5", "printk.time=1", "oops=panic", "panic=-1", "no_timer_check",
                    "cryptomgr.notests", "rdinit=/init")
EXACT_KERNEL_ARGUMENTS = ("nokaslr", "norandmaps", "tsc=reliable", "tsc_early_khz=1000000")
EXACT_OPTIONS = ("-icount", "shift=0,sleep=off", "-seed", "1",
                 "-rtc", "base=2030-01-01T00:00:00,clock=vm")


@dataclass(frozen=True)
class Machine:
    cpus: int
    memory: str
    kernel_arguments: list[str]
    qemu_options: list[str]
    newest_qemu: bool
    processor: Optional[Processor] = None  # whose PMU the kernel models


def emulator(arch: Arch, machine: Machine) -> list[str]:
    words = newest_qemu(arch) if machine.newest_qemu else [program(f"qemu-system-{arch.machine}")]
    if "-accel" in machine.qemu_options:
        return words
    # With a thread for each CPU, QEMU 7.2 has hung an x86 guest that was patching its own code.
    takes_turns = arch is X86_64 and not machine.newest_qemu
    return [*words, "-accel", "tcg,thread=single" if takes_turns else "tcg"]


def command_line(job: Job, machine: Machine, initramfs: Path, console: Path,
                 share_options: list[str]) -> list[str]:
    arch, processor = job.kernel.arch, machine.processor
    kernel_arguments = [f"console={arch.console}", *KERNEL_ARGUMENTS, *arch.kernel_arguments,
                        *(processor.kernel_arguments if processor else ()),
                        *(EXACT_KERNEL_ARGUMENTS if job.exact else ()),
                        *machine.kernel_arguments]
    return [
        *emulator(arch, machine),
        "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
        "-machine", arch.board,
        "-cpu", f"{arch.cpu},{processor.qemu_properties}" if processor else arch.cpu,
        *(QEMU_OPTIONS if processor else ()),
        "-smp", str(machine.cpus), "-m", machine.memory,
        "-kernel", str(job.kernel.image), "-initrd", str(initramfs),
        "-append", " ".join(kernel_arguments),
        "-chardev", f"file,id=console,path={quoted(console)}",
        "-serial", "chardev:console",
        *share_options,
        *(EXACT_OPTIONS if job.exact else ()),
        *machine.qemu_options,
    ]
