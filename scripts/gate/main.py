# SPDX-License-Identifier: GPL-2.0-or-later
"""From pmc-kernel-gate's arguments to its exit status."""

import argparse

from vm.arch import Arch
from vm.choice import choose_kernel
from vm.host import Failure, exit_on_signals, say

from .bisect import bisect
from .method import method_for
from .options import parse
from .report import clear_reports, write_reports
from .results import Results, is_kept, kept_results, measure
from .verdict import judge

SIDES = ("base", "new")
STATUS_NO_VERDICT = 2


def check_sides(options: argparse.Namespace,
                kernels: dict[str, str]) -> tuple[Arch, dict[str, Results]]:
    """Their architecture, and the results of those that are kept."""
    name, kept = options.arch, {}
    # Kept results know their architecture, and one of Debian's kernels follows it.
    for side, kernel in sorted(kernels.items(), key=lambda entry: not is_kept(entry[1])):
        if is_kept(kernel):
            kept[side], arch = kept_results(options, kernel)
        else:
            arch = choose_kernel(kernel, name, exact=True).arch
        if name not in (None, arch.name):
            raise Failure(f"{kernel} has results for {arch.name}, not {name}")
        name = arch.name
    return arch, kept


def compare(options: argparse.Namespace) -> int:
    kernels = dict(zip(SIDES, options.kernels))
    arch, kept = check_sides(options, kernels)
    sides = {side: Results(options.output.resolve() / side) for side in SIDES}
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
    exit_on_signals()
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        clear_reports(options.output)
        return compare(options) if options.bisect is None else bisect(options)
    except (Failure, OSError) as failure:
        say(str(failure))
        return STATUS_NO_VERDICT
