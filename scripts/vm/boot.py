# SPDX-License-Identifier: GPL-2.0-or-later
"""Run QEMU, pass the command's output on, and judge the run."""

import contextlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import BinaryIO, Optional, Union

from .build_ids import publish_copy
from .host import Failure, program, read
from .initramfs import base_image
from .job import Job
from .lockstep import LockstepShares
from .qemu import Machine, command_line, emulator
from .shares import Share, VirtioShares
from .tally import tally_options
from .watchdog import Watchdog, kernel_fault

Shares = Union[LockstepShares, VirtioShares]

POLL_S = 0.05
# The taint flags for a bad page, an oops, a warning and a soft lockup.
FAULT_TAINTS = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14


def copy_output(streams: list[tuple[BinaryIO, BinaryIO]]) -> None:
    for source, sink in streams:
        while data := source.read(1 << 20):
            sink.write(data)
        sink.flush()


def emulate(command: list[str], shares: Shares, watchdog: Watchdog) -> Optional[str]:
    """Run QEMU to its end. Returns what went wrong, if anything did."""
    results, problem = watchdog.results, None
    with contextlib.ExitStack() as stack:
        streams: list[tuple[BinaryIO, BinaryIO]] = [
            (stack.enter_context(open(results / name, "w+b", buffering=0)), sink.buffer)
            for name, sink in (("stdout", sys.stdout), ("stderr", sys.stderr))]
        log = stack.enter_context(open(results / "qemu", "w"))
        # The guest must not outlive us, however we die.
        qemu = stack.enter_context(subprocess.Popen(
            [program("setpriv"), "--pdeathsig", "KILL", *command],
            stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        stack.callback(qemu.kill)
        while qemu.poll() is None and not (problem := watchdog.poll()):
            shares.serve(POLL_S)
            copy_output(streams)
        copy_output(streams)
        if qemu.returncode:
            return f"QEMU failed: {read(results / 'qemu').strip() or qemu.returncode}"
    return problem


def judge(results: Path, problem: Optional[str]) -> int:
    """The command's status, unless the run cannot be trusted."""
    console = read(results / "console")
    verdict = re.fullmatch(r"(\d+) (\d+)\n", read(results / "verdict"))
    if fault := kernel_fault(console):
        problem = fault
    elif verdict and int(verdict[2]) & FAULT_TAINTS:
        problem = f"the guest's kernel was tainted by a fault (flags {verdict[2]})"
    if verdict and not problem:
        return int(verdict[1])
    problem = problem or "the guest stopped before the command ended"
    raise Failure(f"{problem}\nThe console log:\n{console.rstrip()}" if console else problem)


def boot(job: Job, machine: Machine) -> int:
    with tempfile.TemporaryDirectory(prefix="pmc-vm.") as folder:
        initramfs = Path(folder, "initramfs")
        initramfs.write_bytes(base_image(job.kernel, job.exact) + job.archive())
        results = Path(folder, "results")
        results.mkdir()
        folders = [Share(Path("/"), False), Share(results, True),
                   *(Share(path, True) for path in sorted(job.writable))]
        if job.packages:
            folders.append(Share(job.packages, False))
        shares: Shares = (LockstepShares(folders, Path(folder)) if job.exact
                          else VirtioShares(folders))
        command = command_line(job, machine, initramfs, results / "console", shares.qemu_options)
        if job.tally:
            command += tally_options(emulator(job.kernel.arch, machine), Path(folder))
        status = judge(results, emulate(command, shares, Watchdog(results, job.patience)))
        if (results / "vdso").exists():
            publish_copy(results / "vdso")
        return status
