# SPDX-License-Identifier: GPL-2.0-or-later
"""--bisect: building and judging the commits that the search asks for."""

import argparse
import contextlib
import time
from pathlib import Path
from typing import Iterator, Optional

from vm.arch import ARCHES, ARM64
from vm.host import Failure, digest, make, run, say
from vm.source import REPRODUCIBLE, configuration, configure, cross_variables
from vm.tree import configured_arch, read_config, toolchain

from .method import method_for
from .report import write_reports
from .results import Results, conditions, measure
from .search import Step, git, search
from .verdict import Verdict, judge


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
    return commits[0], commits[1]


class Commits:
    """Builds and measures the commits of the tree, each once."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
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
        self.broken: dict[str, Failure] = {}

    def results(self, commit: str) -> Results:
        """The name holds all else that they depend on, so that a later bisection can use them."""
        key = digest(self.config, conditions(self.options, self.arch))
        return Results(self.options.output / "commits" / f"{commit[:12]}-{key}")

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

    def measure(self, commit: str, side: str) -> Results:
        results = self.results(commit)
        if not results.path("json").exists() and commit not in self.broken:
            say(f"building and measuring {title(commit)}")
            results.stem.parent.mkdir(exist_ok=True)
            try:
                self.compile(commit)
                started = time.monotonic()
                measure(self.options, self.arch, {side: (str(self.build), results)},
                        self.vm_options)
                # A kernel that hangs is given up on once it has taken far longer than the first.
                self.vm_options = self.vm_options or (
                    f"--timeout={120 + 5 * round(time.monotonic() - started)}",)
            except Failure as failure:
                self.broken[commit] = Failure(f"{title(commit)}: {failure}")
        if commit in self.broken:
            raise self.broken[commit]
        return results

    def judge(self, base: str, new: str) -> list[Verdict]:
        sides = self.measure(base, "base"), self.measure(new, "new")
        return [judge(self.method, *sides, *entry) for entry in self.options.limits.items()]

    def rise(self, base: str, new: str) -> Optional[float]:
        try:
            verdict, = self.judge(base, new)
        except Failure as failure:
            say(f"skipping {failure}")
            return None
        say(f"{verdict.percent:+.3f}% from {base[:12]} to {new[:12]}")
        return verdict.percent

    def report(self, lead: list[str], base: str, new: str) -> None:
        write_reports(self.options.output, lead, self.judge(base, new), self.method,
                      self.options.runs, self.results(base), self.results(new))

    @contextlib.contextmanager
    def tree_restored(self) -> Iterator[None]:
        checked_out = git("branch", "--show-current") or git("rev-parse", "HEAD")
        try:
            yield
        finally:
            (self.build / ".config").write_bytes(self.config)
            git("checkout", "--quiet", checked_out, "--")


def findings(step: Step, cost: Verdict, whole: Verdict) -> list[str]:
    """Paragraphs."""
    overall = (f"Over the whole range, {whole.workload or 'the workload'} rose by "
               f"{whole.percent:+.3f}%.")
    if not cost.failed:
        return [f"No one commit was found at fault. {overall} Half of that is reached at "
                f"{title(step.after)}, which passes by itself, with {cost.percent:+.3f}%."]
    lead = f"The slow commit is {title(step.after)}."
    if step.skipped:
        lead = "The slow commit is one of these, of which only the first could be measured:"
        lead += "".join(f"\n- {title(commit)}" for commit in (step.after, *step.skipped))
    overall += f" Against {title(step.before)}, the commit costs {cost.percent:+.3f}%."
    if whole.percent - cost.percent > max(whole.limit_percent, whole.percent / 10):
        overall += " Other commits add to it: bisect the ranges before and after this one."
    return [lead, overall]


def bisect(options: argparse.Namespace) -> int:
    good, bad = ends_of(options.bisect)
    commits = Commits(options)
    with commits.tree_restored():
        # The good one last, since it is measured again with the one workload.
        commits.measure(bad, "new")
        failed = [verdict for verdict in commits.judge(good, bad) if verdict.failed]
        if not failed:
            commits.report([f"Nothing to bisect: {title(bad)} passes against {title(good)}."],
                           good, bad)
            return 0
        whole = max(failed, key=lambda verdict: verdict.percent)
        options.limits = {whole.workload: whole.limit_percent}
        commits.measure(good, "base")
        step = search(good, bad, commits.rise, whole.percent)
        cost, = commits.judge(step.before, step.after)

        lead = findings(step, cost, whole)
        if others := [other.workload for other in failed if other is not whole]:
            lead.append(f"These failed too, and may have another cause: {', '.join(others)}. "
                        "Use --only to bisect by one of them.")
        commits.report(lead, *((step.before, step.after) if cost.failed else (good, bad)))
    return 1
