# SPDX-License-Identifier: GPL-2.0-or-later
"""pmc-vm's command line."""

import argparse
import shlex
from pathlib import Path

from .arch import ARCHES
from .pmu_model import MOST_CPUS, PROCESSORS

# Their values are other programs' options, which argparse would take for ours.
PASSED_ON = ("--append", "--qemu-opts")


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def name_list(text: str) -> list[str]:
    if not all(names := text.split(",")):
        raise argparse.ArgumentTypeError(f"'{text}' has an empty name: give NAME or NAME,NAME")
    return names


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pmc-vm", usage="pmc-vm [OPTION...] -- COMMAND [ARG...]", allow_abbrev=False,
        description="Run a command as root in an emulated guest, with pmcsample.ko loaded\n"
        "and the current directory shared.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="example:\n  pmc-vm --arch arm64 --exact -- pmccollect -- xz -k FILE")
    add = parser.add_argument
    add("--arch", choices=ARCHES, help="the guest's architecture (default x86_64)")
    add("--kernel", metavar="NAME|BUILD_DIR",
        help="Debian's 5.10, 6.1 (default), 6.12, 6.12-rt or newest, or a kernel that you built")
    add("--pmu", choices=PROCESSORS,
        help="run the kernel's own x86 PMU driver on a model of Sapphire Rapids (intel), "
        "Zen 4 (amd), Zen 3 or Broadwell")
    add("--cpus", type=positive, metavar="N", help="how many CPUs (default 2)")
    add("--exact", action="store_true", help="count instructions, repeatably, on one CPU")
    add("--tally", action="store_true",
        help="--exact, and record also counts every instruction, as executed:u and executed:k")
    add("--memory", default="1G", metavar="SIZE", help="the guest's memory (default 1G)")
    add("--append", action="append", default=[], metavar="KERNEL_ARGS",
        help="add to the kernel's command line")
    add("--qemu", choices=("installed", "newest"), default="installed",
        help="Debian's newest QEMU runs an x86-64 guest's CPUs at once, not in turn")
    add("--qemu-opts", action="extend", type=shlex.split, default=[], metavar="ARGS",
        help="add to QEMU's command line")
    add("--no-load", action="store_true", help="leave the module, $PMCSAMPLE_KO, unloaded")
    add("--module", action="append", type=Path, default=[], metavar="DIR",
        help="also build DIR/Kbuild, for the command to load with modprobe")
    add("--package", action="extend", type=name_list, default=[], metavar="NAME,...",
        help="add these Debian packages, and what they depend on, to the guest")
    add("--share", action="append", type=Path, default=[], metavar="DIR",
        help="let the guest write to this folder too")
    add("--timeout", type=positive, default=600, metavar="SECONDS",
        help="give up on the guest after this long (default 600)")
    add("--hang-timeout", type=positive, default=90, metavar="SECONDS",
        help="or once its kernel has run no process for this long (default 90)")
    add("--print", choices=("kdir", "module", "tool", "sysroot", "packages"),
        help="boot nothing: fetch or build this, and print its path")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def attach_values(arguments: list[str]) -> list[str]:
    words = iter(arguments)
    result: list[str] = []
    for word in words:
        if word == "--":
            return [*result, word, *words]
        result.append(f"{word}={next(words, '')}" if word in PASSED_ON else word)
    return result


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_args(attach_values(arguments))
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not options.command and not options.print:
        parser.error("name a command after --")
    if options.print == "packages" and not options.package:
        parser.error("--print packages needs --package")
    options.exact |= options.tally
    if options.exact and options.cpus not in (None, 1):
        parser.error(f"--{'tally' if options.tally else 'exact'} needs one CPU, or each count "
                     "would include the others' work: drop --cpus")
    options.cpus = options.cpus or (1 if options.exact else 2)
    if options.pmu and (options.kernel or options.arch == "arm64"):
        parser.error("--pmu has an x86-64 kernel of its own: drop --kernel and --arch")
    if options.pmu and options.cpus > MOST_CPUS:
        parser.error(f"--pmu has at most {MOST_CPUS} CPUs: lower --cpus")
    return options
