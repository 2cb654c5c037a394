# SPDX-License-Identifier: GPL-2.0-or-later
"""What a profiler costs for each sample, switch or mark, with all of its kernel and user work.

The CPU's busy time is taken over the whole command, at two lengths of a workload, after a warm-up.
The workload's own time is subtracted, and what the longer run adds is divided by its extra events.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from . import tool
from .guest import Guest
from .workloads import Workload

PROGRAMS = {"busy_clock": Workload("bench/busy_clock.c", "-static"),
            "load": Workload("bench/load.c", "-fno-omit-frame-pointer"),
            "static_load": Workload("bench/load.c", "-static")}
TWO_COUNTERS = "cycles,instructions"
SAMPLE_PERIOD = 1_000_000
# Start-up varies by up to 5 million instructions, which must be small beside the extra events. The
# shorter run is long enough to have touched the collector's buffers once.
SPIN_LENGTHS = (500, 20500)
SWITCH_LENGTHS = (60_000, 260_000)
NEVER = 10**12  # a period that leaves only the switches

# Recordings go to memory, so that the cost of the shared folder is not counted.
MEASURE = """
    file=${{TMPDIR:-/tmp}}/cost.$$
    for length in {warm_up} {lengths}; do
        rm -f $file
        start=$(busy_clock)
        {command} >/dev/null
        echo $length $(($(busy_clock) - start))
        [ ! -e $file ] || mv $file $length.data
    done
"""


def counting_guest(**options):
    """A guest whose clock counts instructions."""
    guest = Guest("arm64", "6.1", exact=True, programs=PROGRAMS, memory="2G", **options)
    # As on a real machine. Else the stack ends the address space, which cuts perf's copies short.
    guest.add("randomise", "echo 2 >/proc/sys/kernel/randomize_va_space")
    # It works every ten seconds, for up to 5 million instructions, which only some runs would meet.
    guest.add("stop-khugepaged", "cd /sys/kernel/mm/transparent_hugepage/khugepaged; "
              "echo 100000000 >scan_sleep_millisecs")
    guest.add("allow-users", "echo 2 >/proc/sys/kernel/perf_event_paranoid")
    return guest


def ours(period, events=TWO_COUNTERS, options="-a"):
    return f"pmccollect record {options} -e {events} -c {period} -o $file --"


def without_module(events=TWO_COUNTERS, options="", privileged=True):
    """For user code only: else a chance sample in the kernel adds 135 million, to read kallsyms."""
    line = ours(SAMPLE_PERIOD, f"'{{{events}}}:u'", f"--backend perf {options}")
    # Root without its capabilities is an ordinary user to perf_event_open.
    return line if privileged else f"setpriv --bounding-set=-all {line}"


@dataclass
class Cost:
    each: float
    bytes_each: float | None
    recording: Path  # of the longer run


class Trial:
    """One workload, a shell command that takes $length, under each of several profilers."""

    def __init__(self, machine, name, workload, lengths, profilers, repeats=1):
        self.machine, self.name, self.lengths = machine, name, lengths
        for label, prefix in {"bare": "", **profilers}.items():
            machine.add(f"{name}-{label}", MEASURE.format(
                warm_up=max(lengths[0] // 50, 1), command=f"{prefix} {workload}",
                lengths=" ".join(map(str, lengths * repeats))))

    def outcome(self, label):
        return self.machine.outcome(f"{self.name}-{label}")

    def added_time(self, label):
        times = [tuple(map(int, line.split())) for line in self.outcome(label).stdout.splitlines()]
        short, long = (min(time for length, time in times if length == one) for one in self.lengths)
        return long - short

    def cost(self, label, events=None):
        """events is "samples" or "switches"; by default a unit of the length is one event."""
        short, long = (self.outcome(label).path(f"{length}.data") for length in self.lengths)
        count = (count_events(long, events) - count_events(short, events) if events
                 else self.lengths[1] - self.lengths[0])
        size = (long.stat().st_size - short.stat().st_size) / count if long.exists() else None
        return Cost((self.added_time(label) - self.added_time("bare")) / count, size, long)


def count_events(path, events):
    """perf takes a sample at each switch, so in its files the two are the same."""
    with path.open("rb") as file:
        is_perf = file.read(8) == b"PERFILE2"
    if is_perf:
        statistics = tool.command("perf", "report", "--force", "--stats", "-i", path).stdout
        return int(re.search(r"SAMPLE events: +(\d+)", statistics)[1])
    info = tool.json("info", "-i", path)
    if info["lost_records"] or info["shed_stacks"]:
        raise AssertionError(f"{path} lost records or stacks, so its cost means nothing")
    return info[events]
