# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding the commit at which a count rose.

"git bisect" would try commits of a branch that forked before the good one. They lack whatever was
gained since, and so look slow. Here a commit is only ever compared with its own ancestor.
"""

from dataclasses import dataclass
from typing import Callable, Optional

from vm.host import run

# The rise in percent from one commit to another, or None if either cannot be measured.
Measure = Callable[[str, str], Optional[float]]


@dataclass(frozen=True)
class Step:
    before: str
    after: str
    skipped: list[str]  # between the two, newest first


def git(*arguments: str) -> str:
    return run(["git", *arguments]).strip()


def line_of_descent(good: str, bad: str) -> list[str]:
    """From good to bad, by first parents wherever those descend from good."""
    listing = git("rev-list", "--ancestry-path", "--parents", f"{good}..{bad}")
    parents = {commit: rest for commit, *rest in map(str.split, listing.splitlines())}
    line = [bad]
    while line[-1] != good:
        line.append(next(parent for parent in parents[line[-1]]
                         if parent == good or parent in parents))
    return line[::-1]


def search_line(line: list[str], measure: Measure, rise: float) -> Step:
    low, high = 0, len(line) - 1
    skipped: set[int] = set()
    while True:
        tried = sorted({low, high, *(place for place in skipped if low < place < high)})
        # Of the widest gap, which gets past a long run of broken commits in a few tries.
        start, end = max(zip(tried, tried[1:]), key=lambda gap: gap[1] - gap[0])
        if end - start == 1:
            return Step(line[low], line[high], line[high - 1:low:-1])
        middle = (start + end) // 2
        percent = measure(line[0], line[middle])
        if percent is None:
            skipped.add(middle)
        # Half-way is the furthest from both kinds of commit, and so the safest from noise.
        elif percent > rise / 2:
            high = middle
        else:
            low = middle


def search(good: str, bad: str, measure: Measure, rise: float) -> Step:
    """It ends at a merge if the branch that was merged is not slow by itself."""
    line = line_of_descent(good, bad)
    step = search_line(line, measure, rise)
    for tip in git("rev-parse", f"{step.after}^@").split():
        if tip in line:
            continue
        # A branch with no ancestor in common has no commit to be compared with.
        boundary = git("rev-list", "--boundary", f"{step.before}..{tip}")
        fork = git("merge-base", step.before, tip) if "-" in boundary else None
        if fork and (percent := measure(fork, tip)) is not None and percent > rise / 2:
            return search(fork, tip, measure, percent)
    return step
