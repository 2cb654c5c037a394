# SPDX-License-Identifier: GPL-2.0-or-later
"""From pmc-kernel-gate's arguments to its exit status."""

import argparse
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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
    kernels = dict(zip(SIDES, options.kernels))
    sides = {side: Results(options.output / side) for side in SIDES}
    kept = [side for side in SIDES if is_kept(kernels[side])]
    # By way of a copy, since the last run's new.json may be this run's base.
    with tempfile.TemporaryDirectory(dir=options.output) as folder:
        moved = {side: Results(Path(folder, side)) for side in kept
                 if Path(kernels[side]).resolve() != sides[side].path("json").resolve()}
        for side, copy in moved.items():
            copy.copy_from(kept_results(options, kernels[side])[0], options.limits)
        for side, copy in moved.items():
            sides[side].copy_from(copy, options.limits)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda side: measure(options, arch, kernels[side], side, sides[side]),
                      [side for side in SIDES if side not in kept]))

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
