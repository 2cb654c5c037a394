# SPDX-License-Identifier: GPL-2.0-or-later
"""When to give up on a running guest, and why."""

import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from .host import read

KERNEL_FAULT = re.compile(
    r"^\[[ \d.]+\](?:\[ *[TC]\d+\])? ((?:WARNING: |(?:watchdog: )?BUG: |kernel BUG |Oops|UBSAN: "
    r"|Internal error: |Unable to handle |general protection fault|Kernel panic"
    r"|rcu: INFO: |INFO: task .* blocked).*)", re.MULTILINE)
# A fault's report is over when the console has been quiet for a while, or at the latest.
REPORT_QUIET_S, REPORT_LONGEST_S = 3, 20
BOOT_S = 600
PULSES_PER_HANG = 6
LONGEST_STEP_S = 1


@dataclass(frozen=True)
class Patience:
    timeout_s: int
    hang_s: int  # 0 for a guest that has no pulse

    @property
    def pulse_s(self) -> int:
        return self.hang_s and max(self.hang_s // PULSES_PER_HANG, 1)


def kernel_fault(console: str) -> Optional[str]:
    fault = KERNEL_FAULT.search(console)
    return f"the guest's kernel reported: {fault[1]}" if fault else None


class Growth:
    """When a file last grew."""

    def __init__(self, path: Path) -> None:
        self.path, self.size, self.time_s = path, 0, 0.0

    def grew(self, now_s: float) -> bool:
        size = self.path.stat().st_size if self.path.exists() else 0
        if size == self.size:
            return False
        self.size, self.time_s = size, now_s
        return True


class Watchdog:
    """Follows the console, and the pulse that guest/pulse gives."""

    def __init__(self, results: Path, patience: Patience) -> None:
        self.results, self.patience = results, patience
        self.console, self.pulse = Growth(results / "console"), Growth(results / "pulse")
        self.started_s = self.polled_s = time.monotonic()
        self.watched_s = 0.0  # leaves out any time for which we were suspended, with the guest
        self.fault: Optional[str] = None
        self.fault_s = 0.0
        self.asked_s: Optional[float] = None

    def poll(self) -> Optional[str]:
        """Call it often. Returns why the guest must end now, if it must."""
        now_s = time.monotonic()
        self.watched_s += min(now_s - self.polled_s, LONGEST_STEP_S)
        self.polled_s = now_s
        self.pulse.grew(self.watched_s)
        if self.console.grew(self.watched_s) and not self.fault:
            self.fault, self.fault_s = kernel_fault(read(self.console.path)), self.watched_s
        if self.fault:
            over_s = min(self.console.time_s + REPORT_QUIET_S, self.fault_s + REPORT_LONGEST_S)
            return self.fault if self.watched_s > over_s else None
        if now_s - self.started_s > self.patience.timeout_s:
            return self._overdue()
        return self._hung()

    def _hung(self) -> Optional[str]:
        limit_s = self.patience.hang_s if self.pulse.size else max(self.patience.hang_s, BOOT_S)
        if not self.patience.hang_s or self.watched_s - self.pulse.time_s < limit_s:
            return None
        what = "has scheduled no process" if self.pulse.size else "has not finished booting"
        return (f"the guest hangs: its kernel {what} for {limit_s} s. "
                "If it is only slow, or in a debugger, raise --hang-timeout")

    def _overdue(self) -> Optional[str]:
        """A guest that is alive is first asked what it is doing."""
        if self.asked_s is None:
            self.asked_s = self.watched_s
            (self.results / "question").touch()
        answer = read(self.results / "answer")
        waited_s = self.watched_s - self.asked_s
        if self.pulse.size and not answer and waited_s < self.patience.pulse_s + REPORT_LONGEST_S:
            return None
        return (f"the guest was still running after {self.patience.timeout_s} s: raise --timeout"
                + (f"\nIts processes, with where each waits:\n{answer.rstrip()}" if answer else ""))
