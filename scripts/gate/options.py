# SPDX-License-Identifier: GPL-2.0-or-later
"""pmc-kernel-gate's command line."""

import argparse
import math
from pathlib import Path

from vm.arch import ARCHES
from vm.options import name_list, positive

from .suite import SUITE

LIMIT_PERCENT = 0.5
# The one workload of a run without --suite. As part of a path, it adds nothing.
UNNAMED = ""


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pmc-kernel-gate",
        usage="pmc-kernel-gate [OPTION...] BASE NEW -- WORKLOAD [ARG...]\n"
        "       pmc-kernel-gate [OPTION...] --suite BASE NEW\n"
        "       pmc-kernel-gate [OPTION...] --bisect GOOD..BAD [BUILD] {--suite | -- WORKLOAD}",
        description="Run a workload on two kernels, and fail if the new one does more work. "
        "BASE and NEW are\nbuild folders, names that pmc-vm knows, or the base.json or new.json "
        "of earlier results.",
        epilog="example:\n  pmc-kernel-gate --fail-above 0.5 base/ new/ -- ./bench\n"
        "  pmc-kernel-gate --suite kernel-gate/base.json new/\n"
        "  pmc-kernel-gate --suite --bisect v6.12..HEAD build/",
        formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)
    add = parser.add_argument
    add("--suite", action="store_true", help=f"run the shipped workloads: {', '.join(SUITE)}")
    add("--only", action="extend", type=name_list, default=[], metavar="NAME,...",
        help="run only these of the suite")
    add("--bisect", metavar="GOOD..BAD",
        help="in a kernel's git tree, find the commit that made BAD slower; BUILD is the build "
        "folder to use (default: the tree if it has a .config, or else a small kernel)")
    add("--fail-above", type=float, metavar="PERCENT",
        help=f"the largest rise that passes (default {LIMIT_PERCENT}; in the suite 0.02, "
        "and 0.05 for fork and exec)")
    add("-o", "--output", type=Path, default=Path("kernel-gate"), metavar="DIR",
        help="where the results go (default kernel-gate)")
    add("-r", "--runs", type=positive, default=5, metavar="N",
        help="counted runs, and recorded ones, on each kernel (default 5)")
    add("--period", type=positive, default=100003, metavar="N",
        help="instructions between the samples that give stacks (default 100003)")
    add("--prepare", default="", metavar="COMMAND",
        help="run this first in each guest; $PMC_GATE_SIDE is base or new")
    add("--arch", choices=ARCHES, help="the architecture of Debian's kernels, as for pmc-vm, "
        "or of --bisect's small kernel (there, arm64 by default)")
    add("--vm", action="append", default=[], metavar="OPTION",
        help="pass an option to pmc-vm, as in --vm=--memory=4G")
    add("kernels", nargs="*", help=argparse.SUPPRESS)
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    """Beside the options, "limits" has each workload that is to run, with its limit."""
    parser = make_parser()
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_intermixed_args(arguments[:split])
    options.workload = arguments[split + 1:]
    if options.suite == bool(options.workload):
        parser.error("name a workload after --, or give --suite, but not both")
    if options.only and not options.suite:
        parser.error("--only chooses among the workloads of --suite")
    if unknown := [name for name in options.only if name not in SUITE]:
        parser.error(f"the suite has no '{unknown[0]}': choose from {', '.join(SUITE)}")
    if options.bisect is None and len(options.kernels) != 2:
        parser.error("name two kernels, BASE and NEW")
    if options.bisect is not None and len(options.kernels) > 1:
        parser.error("--bisect builds its own kernels: name one build folder, or none")
    if not 0 <= (options.fail_above or 0) < math.inf:
        parser.error("--fail-above takes a percentage of 0 or more")

    defaults = {name: workload.limit_percent for name, workload in SUITE.items()
                if name in (options.only or SUITE)} if options.suite else {UNNAMED: LIMIT_PERCENT}
    options.limits = {name: limit if options.fail_above is None else options.fail_above
                      for name, limit in defaults.items()}
    return options
