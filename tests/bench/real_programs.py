# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows about recordings of g++ and python3: their size, and how soon they are reported."""

import functools
import re
import shlex
import shutil
from pathlib import Path

from figures import Figure, Skipped
from lib import costs, tool, workloads
from places import FOLDER, seconds

SOURCES = workloads.FOLDER / "bench"
COMMANDS = {
    "g++": ["/usr/bin/g++", "-O2", "-S", "-o", "/dev/null", f"{SOURCES}/regex.cc"],
    "python3": ["/usr/bin/python3", f"{SOURCES}/compile_modules.py", "70"],
}
PERF_REPORT_TIMEOUT = 300


@functools.cache
def ours(place, program):
    """Our recording at 1 kHz. Its raw data is beside it, with the suffix .raw."""
    path = FOLDER / f"{program}.pmc"
    if not (place.reuse and path.exists()):
        machine = place.for_programs()
        machine.add("record", "pmccollect record -e cpu-clock -F 1000 --save-raw raw -- "
                    + shlex.join(COMMANDS[program]))
        shutil.move(machine.outcome("record").path("raw"), path.with_suffix(".raw"))
        shutil.move(machine.outcome("record").path("pmc.data"), path)
    return path


@functools.cache
def perfs(place, program, *options):
    """perf's recording, made here at the rate that gives it as many samples as ours has."""
    path = FOLDER / f"{program}{''.join(options)}.perf"
    if not (place.reuse and path.exists()):
        samples = costs.count_events(ours(place, program), "samples")
        period = seconds(place, *COMMANDS[program], runs=1) * 1e9 / samples
        done = tool.command("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-c",
                            round(period), "-o", path, "--call-graph", *options, "--",
                            *COMMANDS[program], status=None)
        if done.status:
            raise Skipped(f"perf cannot record here: {done.stderr.strip().splitlines()[0]}")
    return path


def counts(*paths):
    return " and ".join(f"{costs.count_events(path, 'samples'):,}" for path in paths) + " samples"


def sample_ratio(own, theirs):
    """Scales perf's time to the number of samples that we had."""
    return costs.count_events(own, "samples") / costs.count_events(theirs, "samples")


def size(place):
    """file bytes a sample of g++"""
    paths = ours(place, "g++"), perfs(place, "g++", "dwarf,65528", "-z")
    own, theirs = (path.stat().st_size / costs.count_events(path, "samples") for path in paths)
    yield Figure("File bytes a sample, g++; perf dwarf,65528 -z", own, theirs, at_most_ratio=1 / 25,
                 note=f"aim: 1/50; {counts(*paths)}")


def folded(place):
    """folded stacks from perf's own DWARF recording of g++"""
    path = perfs(place, "g++", "dwarf")
    own = seconds(place, tool.PATH, "export", "--format", "folded", "--no-inline", "-i", path,
                  runs=place.runs)
    theirs = seconds(place, "perf", "script", "--no-inline", "-i", path, runs=place.runs)
    listing = seconds(place, "cat", "/proc/kallsyms", runs=place.runs)
    yield Figure("Folded stacks from perf's file of g++, ms; perf script", own * 1000,
                 theirs * 1000, at_most_ratio=1 / 12, note=f"aim: 1/20; {counts(path)}")
    yield Figure("  of each, the kernel's time to list its symbols", listing * 1000)


def report(place):
    """a report with callers of g++"""
    paths = ours(place, "g++"), perfs(place, "g++", "dwarf")
    own = seconds(place, tool.PATH, "report", "--children", "--top", "0", "--no-inline", "-i",
                  paths[0], runs=place.runs)
    theirs = seconds(place, "perf", "report", "--no-inline", "--stdio", "-i", paths[1],
                     runs=place.runs)
    yield Figure("Report with callers, g++, ms", own * 1000, theirs * 1000 * sample_ratio(*paths),
                 at_most_ratio=1 / 60, note=f"aim: 1/100; {counts(*paths)}")


def require_debug_file(program):
    notes = tool.command("readelf", "-n", program).stdout
    build_id = re.search(r"Build ID: (..)(\w+)", notes)
    if not Path(f"/usr/lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug").exists():
        raise Skipped(f"{program} has no debug file; install python3.11-dbg")


def inline(place):
    """a report of python3 with callers, inlined calls and lines"""
    require_debug_file(COMMANDS["python3"][0])
    paths = ours(place, "python3"), perfs(place, "python3", "dwarf")
    own = seconds(place, tool.PATH, "report", "--children", "--by", "line", "--top", "0", "-i",
                  paths[0], runs=place.runs)
    theirs = seconds(place, "perf", "report", "--stdio", "-i", paths[1], runs=1,
                     timeout=PERF_REPORT_TIMEOUT)
    yield Figure("The same with inlined calls and lines, python3, ms", own * 1000,
                 theirs * 1000 * min(sample_ratio(*paths), 1), at_most_ratio=1 / 20,
                 note=counts(*paths))


ROWS = [size, folded, report, inline]
