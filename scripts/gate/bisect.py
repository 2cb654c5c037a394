# SPDX-License-Identifier: GPL-2.0-or-later
"""--bisect: git chooses the commits, and the gate judges them."""

import argparse
import contextlib
import time
from pathlib import Path
from typing import Iterator

from vm.arch import ARCHES, ARM64
from vm.host import Failure, make, run, say
from vm.source import REPRODUCIBLE, configuration, configure, cross_variables
from vm.tree import configured_arch, read_config, toolchain

from .method import method_for
from .report import write_reports
from .results import Results, measure, remove
from .verdict import Verdict, judge


def git(*arguments: str) -> str:
    return run(["git", *arguments]).strip()


def title(commit: str) -> str:
    """As kernel developers cite a commit."""
    return git("show", "--no-patch", "--no-show-signature", "--abbrev=12", '--format=%h ("%s")',
               commit)


def ends_of(span: str) -> tuple[str, str]:
    """The two commits, if this tree can be bisected between them without loss."""
    try:
        top = Path(git("rev-parse", "--show-toplevel"))
    except Failure as failure:
        raise Failure(f"run --bisect in a kernel's git tree; {failure}") from None
    if top != Path.cwd() or not Path("Kbuild").exists():
        raise Failure(f"run --bisect at the top of a kernel's git tree, which {Path.cwd()} is not")
    good, dots, bad = span.partition("..")
    if not good or not dots:
        raise Failure(f"--bisect takes GOOD..BAD, such as v6.12..HEAD, not '{span}'")
    commits = []
    for name in (good, bad or "HEAD"):
        try:
            commits.append(git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"))
        except Failure:
            raise Failure(f"this repository has no commit '{name}': fetch it, or check the name "
                          "with 'git log'") from None
    if commits[0] == commits[1] or git("rev-list", "-1", f"{commits[1]}..{commits[0]}"):
        raise Failure(f"{good} is not an ancestor of {bad or 'HEAD'}: give the older commit first, "
                      "or start from their 'git merge-base'")
    if git("status", "--porcelain", "--untracked-files=no"):
        raise Failure("the tree has uncommitted changes: commit or stash them")
    if Path(git("rev-parse", "--git-path", "BISECT_START")).exists():
        raise Failure("a bisection is already under way: end it with 'git bisect reset'")
    return commits[0], commits[1]


class Commits:
    """Builds and measures the commits of the tree, each once."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder = options.output / "commits"
        self.build = Path(options.kernels[0] if options.kernels else
                          "." if Path(".config").exists() else options.output / "build").resolve()
        if options.kernels or (self.build / ".config").exists():
            config = read_config(self.build)
            self.arch = configured_arch(self.build, config, ARCHES.get(options.arch))
            self.variables = toolchain(self.build, config, self.arch)
        else:
            self.arch = ARCHES.get(options.arch, ARM64)
            self.variables = cross_variables(self.arch)
            configure(Path.cwd(), self.build, self.variables, configuration([]))
        self.method = method_for(self.arch, options.suite)
        self.config = (self.build / ".config").read_bytes()
        self.vm_options: tuple[str, ...] = ()
        remove(self.folder)
        self.folder.mkdir()

    def results(self, commit: str) -> Results:
        return Results(self.folder / commit[:12])

    def compile(self, commit: str) -> None:
        git("checkout", "--quiet", "--detach", commit)
        # Afresh each time, or the options that one commit lacks would be lost to the next.
        (self.build / ".config").write_bytes(self.config)
        try:
            for targets in (["olddefconfig"], [Path(self.arch.image).name, "modules"]):
                run(make(f"O={self.build}", *self.variables, *targets), variables=REPRODUCIBLE)
        except Failure as failure:
            log = self.results(commit).path("log")
            log.write_text(f"{failure}\n")
            raise Failure(f"it does not build: see {log}") from None

    def measure(self, commit: str, side: str = "new") -> Results:
        results = self.results(commit)
        if results.path("json").exists():
            return results
        say(f"building and measuring {title(commit)}")
        try:
            self.compile(commit)
            started = time.monotonic()
            measure(self.options, self.arch, str(self.build), side, results, self.vm_options)
        except Failure as failure:
            raise Failure(f"{title(commit)}: {failure}") from None
        # A kernel that hangs is given up on once it has taken far longer than the first.
        self.vm_options = self.vm_options or (
            f"--timeout={120 + 5 * round(time.monotonic() - started)}",)
        return results

    def judge(self, base: str, new: str) -> list[Verdict]:
        sides = self.measure(base, "base"), self.measure(new)
        return [judge(self.method, *sides, *entry)
                for entry in self.options.limits.items()]

    def report(self, lead: list[str], verdicts: list[Verdict], base: str, new: str) -> None:
        write_reports(self.options.output, lead, verdicts, self.method,
                      self.options.runs, self.results(base), self.results(new))

    @contextlib.contextmanager
    def bisecting(self) -> Iterator[None]:
        git("bisect", "start", "--no-checkout")
        checked_out = git("branch", "--show-current") or git("rev-parse", "HEAD")
        try:
            yield
        finally:
            (self.build / ".config").write_bytes(self.config)
            git("bisect", "reset")
            git("checkout", "--quiet", checked_out, "--")


def search(commits: Commits, good: str, bad: str, threshold: float) -> tuple[str, list[str]]:
    """The first commit that is known to be slow, and the skipped ones that may be at fault."""
    goods: list[str] = []
    skipped: set[str] = set()
    git("bisect", "bad", bad)
    commit, mark = good, "good"
    while True:
        if mark == "good":
            goods.append(commit)
        elif mark == "bad":
            bad = commit
        else:
            skipped.add(commit)
        suspects = git("rev-list", "--topo-order", bad, "--not", *goods).split()[1:]
        if skipped.issuperset(suspects):
            return bad, suspects
        git("bisect", mark, commit)
        commit = git("rev-parse", "BISECT_HEAD")
        try:
            percent = commits.judge(good, commit)[0].percent
        except Failure as failure:
            mark = "skip"
            say(f"skipping {failure}")
        else:
            mark = "bad" if percent > threshold else "good"
            say(f"{percent:+.3f}%: {mark}")


def last_good(commits: Commits, good: str, culprit: str, skipped: list[str]) -> str:
    """The commit just before the suspects. Past a merge, it may not have been measured yet."""
    before = git("rev-parse", f"{culprit}^")
    while before in skipped:
        before = git("rev-parse", f"{before}^")
    try:
        commits.measure(before)
    except Failure as failure:
        say(f"skipping {failure}")
        return good
    return before


def bisect(options: argparse.Namespace) -> int:
    good, bad = ends_of(options.bisect)
    commits = Commits(options)
    with commits.bisecting():
        verdicts = commits.judge(good, bad)
        failed = [verdict for verdict in verdicts if verdict.failed]
        if not failed:
            commits.report([f"Nothing to bisect: {title(bad)} passes against {title(good)}."],
                           verdicts, good, bad)
            return 0
        worst = max(failed, key=lambda verdict: verdict.percent)
        options.limits = {worst.workload: worst.limit_percent}
        # Half-way is the furthest from both kinds of commit, and so the safest from noise.
        culprit, skipped = search(commits, good, bad, worst.percent / 2)
        before = last_good(commits, good, culprit, skipped)
        verdict, = commits.judge(before, culprit)

    lead = [f"The slow commit is {title(culprit)}."]
    if skipped:
        lead = ["\n".join(["The slow commit is one of these, of which only the first could be "
                           "measured:", *(f"- {title(commit)}" for commit in (culprit, *skipped))])]
    lead.append(f"Over the whole range, {worst.workload or 'the workload'} rose by "
                f"{worst.percent:+.3f}%. Against {title(before)}, the commit costs "
                f"{verdict.percent:+.3f}%.")
    if worst.percent - verdict.percent > max(worst.limit_percent, worst.percent / 10):
        lead[-1] += " Other commits add to it: bisect the ranges before and after this one."
    if others := [other.workload for other in failed if other is not worst]:
        lead.append(f"These failed too, and may have another cause: {', '.join(others)}. "
                    "Use --only to bisect by one of them.")
    commits.report(lead, [verdict], before, culprit)
    return 1
