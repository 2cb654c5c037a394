# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows about browse and top."""

import contextlib
import os
import re
import time
from pathlib import Path

import scale
from figures import Figure
from lib import recordings, tool, workloads
from lib.host import ARCH
from lib.terminal import Terminal, poll
from places import FOLDER

# What is done, its keys, and the hints of the screen that they lead to.
VISIT = (("move", "Down NPage End Home", "Enter calls"),
         ("another counter", "Tab BTab", "Ranked by"),
         ("search", "/ 1 Enter Escape", "Enter calls"),
         ("callers and callees", "Enter E C q", "Enter calls"),
         ("annotate", "a q", "Enter calls"),
         ("add children", "c", "Enter calls"),
         ("callers and callees of the root", "Home Enter Tab BTab E C q Down Enter q c",
          "Enter calls"),
         ("flame graph", "F Down Down Right Enter Tab BTab / 1 Enter n q", "Enter calls"),
         ("list regions", "r q", "Enter calls"),
         ("list threads", "t", "narrow to"),
         ("narrow to one, and back", "Down Enter Escape", "Enter calls"))


def cpu_ms_once_idle(pid):
    """The CPU time of the thread that answers keys, and of all, once no other is left."""
    def read():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return fields[0] == "S" and fields[17] == "1" and (
            int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6,
            (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK"))

    def attempt():
        before = read()
        time.sleep(0.1)
        return before == read() and before

    return poll(attempt, lambda: "it never rests")


def keys(place):
    """the time that browse takes over a key, with a million samples"""
    path = FOLDER / "keys.pmc"
    makers = {"10,000 stacks": lambda: tool.command(*scale.synthesize(path, samples=1_000_000)),
              "100,000 stacks": lambda: recordings.sprawling(1_000_000).save(path)}
    for what, make in makers.items():
        make()
        with contextlib.closing(Terminal(FOLDER)) as screen:
            screen.start("browse", path).wait("Enter calls")
            pid = screen.pid()
            spent = cpu_ms_once_idle(pid)
            yield Figure(f"browse of a million samples in {what}: start, ms", spent[0],
                         note=f"then {spent[1] - spent[0]:.0f} in the background")
            for step, presses, hints in VISIT:
                own, background = [], []
                for key in presses.split():
                    screen.keys(key)
                    before, spent = spent, cpu_ms_once_idle(pid)
                    own.append(spent[0] - before[0])
                    background.append(spent[1] - before[1] - own[-1])
                screen.wait(hints)
                yield Figure(f"  {step}: the slowest key, ms", max(own), at_most=100,
                             note=f"then {max(background):.0f} to read ahead"
                             if max(background) > 20 else "")


def footprint(pid):
    """Resident megabytes, and open files."""
    kilobytes = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(kilobytes) / 1024, len(list(Path(f"/proc/{pid}/fd").iterdir()))


def top(place):
    """top's memory over an hour's refreshes, 50 times as fast, of ever new processes and stacks"""
    seconds, quarters = 72, [[], [], [], []]
    with contextlib.closing(Terminal(FOLDER)) as screen:
        screen.start("top", "-d", seconds / 3600, "-e", "cpu-clock", "-F", 10000,
                     "--max-stack=2K", "--",
                     workloads.build("churn.c", arch=ARCH)).wait("^Live")
        pids, start = (screen.pid(), screen.pid(depth=2)), time.monotonic()
        while (share := (time.monotonic() - start) / seconds) < 1:
            quarters[int(4 * share)].append([footprint(pid) for pid in pids])
            time.sleep(0.1)
        screen.wait(r"^Live.*\n.*\n\*.* wander ")
        screen.keys("q").status()
    for side, name in enumerate(("screen", "collector")):
        for index, what in enumerate(("memory, MB", "open files")):
            peaks = [max(moment[side][index] for moment in quarter) for quarter in quarters]
            yield Figure(f"top's {name} in the last quarter: {what}", peaks[-1],
                         at_most=1.25 * peaks[0],
                         note="before: " + ", ".join(f"{peak:.0f}" for peak in peaks[:-1]))


ROWS = [keys, top]
