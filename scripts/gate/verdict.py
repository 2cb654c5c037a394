# SPDX-License-Identifier: GPL-2.0-or-later
"""Judging one workload: the counts decide, because recording adds to the kernel's work."""

import functools
import json
import math
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Union

from vm import build
from vm.arch import host_arch
from vm.host import Failure

from .method import Method
from .results import Results

TALLY = "executed:k"
MOST_BLAMED = 5
LEAST_BLAMED_PERCENT = 0.01


@dataclass(frozen=True)
class Rise:
    name: str
    base: float
    new: float
    percent: float  # of the counted total


@dataclass(frozen=True)
class Verdict:
    workload: str
    limit_percent: float
    failed: bool
    base: float
    new: float
    percent: float
    interval: Optional[tuple[float, float]]
    functions: list[Rise]
    contexts: list[Rise]

    @property
    def inconclusive(self) -> bool:
        """Whether it passed only for want of runs."""
        return not self.failed and (self.interval or (0, 0))[1] > self.limit_percent


@functools.cache
def tool() -> Path:
    """In a checkout, finding it runs make."""
    return build.tool(host_arch())


def pmccollect(*arguments: Union[str, Path]) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([tool(), *arguments], capture_output=True, errors="replace")
    if done.returncode not in (0, 1):
        raise Failure(done.stderr.strip())
    return done


def rows_of(counter: str, *arguments: Union[str, Path]) -> list[dict[str, Any]]:
    rows = json.loads(pmccollect("diff", "--format=json", "--top=0", *arguments).stdout)["rows"]
    return [row for row in rows if row["counter"] == counter]


def blame(rows: list[dict[str, Any]], key: str, total: float, failing_rise: float) -> list[Rise]:
    """The rows that grew significantly, largest first.

    A row with most of a failing rise is no chance pick among thousands, so it is judged alone.
    """
    rises = [Rise(row[key], row["base"], row["new"], 100 * rise / total)
             for row in rows for rise in [row["new"] - row["base"] - row["moved"]]
             if row["significant_alone" if rise > failing_rise / 2 else "significant"]]
    return sorted((rise for rise in rises if rise.percent >= LEAST_BLAMED_PERCENT),
                  key=lambda rise: -rise.percent)[:MOST_BLAMED]


def judge(method: Method, base: Results, new: Results, workload: str, limit: float) -> Verdict:
    counts, contexts, samples = ([side.path(kind, workload) for side in (base, new)]
                                 for kind in ("counts", "contexts", "samples"))
    gate = pmccollect("diff", "--format=json", f"--fail-above={method.event}={limit}", *counts)
    total = next(total for total in json.loads(gate.stdout)["totals"]
                 if total["counter"] == method.event)
    failing_rise = total["new"] - total["base"] if gate.returncode else math.inf
    by_context = rows_of(method.event, "--by=context", "--subtract-overhead", *contexts)
    return Verdict(workload, limit, bool(gate.returncode), total["base"], total["new"],
                   total["change_percent"], total["interval_percent"],
                   blame(rows_of(TALLY, *samples), "function", total["base"], failing_rise),
                   blame(by_context, "context", total["base"], failing_rise))
