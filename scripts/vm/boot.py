# SPDX-License-Identifier: GPL-2.0-or-later
"""Run QEMU, pass the command's output on, and judge the run."""

import contextlib
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import BinaryIO, Optional

from .host import Failure, program
from .initramfs import base_image
from .job import Job
from .qemu import Machine, command_line

POLL_S = 0.1
KERNEL_FAULT = re.compile(
    r"^\[[ \d.]+\](?:\[ *[TC]\d+\])? ((?:WARNING: |(?:watchdog: )?BUG: |kernel BUG |Oops|UBSAN: "
    r"|Internal error: |Unable to handle |general protection fault|Kernel panic"
    r"|rcu: INFO: |INFO: task .* blocked).*)", re.MULTILINE)
# The taint flags for a bad page, an oops, a warning and a soft lockup.
FAULT_TAINTS = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14


def copy_output(streams: list[tuple[BinaryIO, BinaryIO]]) -> None:
    for source, sink in streams:
        while data := source.read(1 << 20):
            sink.write(data)
        sink.flush()


def emulate(command: list[str], results: Path, timeout_s: float) -> Optional[str]:
    """Run QEMU to its end. Returns what went wrong, if anything did."""
    deadline = time.monotonic() + timeout_s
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
        while qemu.returncode is None and time.monotonic() < deadline:
            with contextlib.suppress(subprocess.TimeoutExpired):
                qemu.wait(POLL_S)
            copy_output(streams)
        if qemu.returncode is None:
            return f"the guest was still running after {timeout_s:g} s: raise --timeout"
        if qemu.returncode:
            return f"QEMU failed: {read(results / 'qemu').strip() or qemu.returncode}"
    return None


def read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def judge(results: Path, problem: Optional[str]) -> int:
    """The command's status, unless the run cannot be trusted."""
    console = read(results / "console")
    verdict = re.fullmatch(r"(\d+) (\d+)\n", read(results / "verdict"))
    if fault := KERNEL_FAULT.search(console):
        problem = f"the guest's kernel reported: {fault[1]}"
    elif verdict and int(verdict[2]) & FAULT_TAINTS:
        problem = f"the guest's kernel was tainted by a fault (flags {verdict[2]})"
    if verdict and not problem:
        return int(verdict[1])
    problem = problem or "the guest stopped before the command ended"
    raise Failure(f"{problem}\nThe console log:\n{console.rstrip()}" if console else problem)


def boot(job: Job, machine: Machine, timeout_s: float) -> int:
    with tempfile.TemporaryDirectory(prefix="pmc-vm.") as folder:
        initramfs = Path(folder, "initramfs")
        initramfs.write_bytes(base_image(job.kernel) + job.archive())
        results = Path(folder, "results")
        results.mkdir()
        problem = emulate(command_line(job, machine, initramfs, results), results, timeout_s)
        return judge(results, problem)
