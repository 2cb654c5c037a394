# SPDX-License-Identifier: GPL-2.0-or-later
"""From pmc-kernel-gate's arguments to its exit status."""

import argparse
import signal
import sys

from vm.arch import Arch
from vm.choice import choose_kernel
from vm.host import Failure, say

from .bisect import bisect
from .method import method_for
from .options import parse
from .report import clear_reports, write_reports
from .results import Results, is_kept, kept_results, measure
from .verdict import judge

SIDES = ("base", "new")
STATUS_NO_VERDICT = 2


def common_arch(options: argparse.Namespace) -> Arch:
    """Also checks both sides, before anything takes time."""
    name = options.arch
    # Kept results know their architecture, and one of Debian's kernels follows it.
    for kernel in sorted(options.kernels, key=is_kept, reverse=True):
        arch = (kept_results(options, kernel)[1] if is_kept(kernel)
                else choose_kernel(kernel, name, exact=True).arch)
        if name not in (None, arch.name):
            raise Failure(f"{kernel} has results for {arch.name}, not {name}")
        name = arch.name
    return arch


def compare(options: argparse.Namespace) -> int:
    arch = common_arch(options)
    sides = {side: Results(options.output.resolve() / side) for side in SIDES}
    kernels = dict(zip(SIDES, options.kernels))
    kept = {side: kept_results(options, name)[0] for side, name in kernels.items() if is_kept(name)}
    # The last run's new.json may be this run's base. It stays until there is one to follow it.
    working = {side: Results(options.output.resolve() / f"next-{side}") if results in kept.values()
               else results for side, results in sides.items()}
    for side, results in kept.items():
        working[side].copy_from(results)
    measure(options, arch, {side: (kernels[side], working[side]) for side in SIDES
                            if side not in kept})
    for side in SIDES:
        if working[side] != sides[side]:
            sides[side].copy_from(working[side])
            working[side].clear()

    method, base, new = method_for(arch, options.suite), sides["base"], sides["new"]
    verdicts = [judge(method, base, new, *entry) for entry in options.limits.items()]
    write_reports(options.output, [], verdicts, method, options.runs, base, new)
    return int(any(verdict.failed for verdict in verdicts))


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        clear_reports(options.output)
        return compare(options) if options.bisect is None else bisect(options)
    except (Failure, OSError) as failure:
        say(str(failure))
        return STATUS_NO_VERDICT
