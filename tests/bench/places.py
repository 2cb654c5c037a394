# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the measuring is done: in emulated guests, or on this machine if the module is loaded."""

import contextlib
import ctypes
import os
import resource
import shutil
import subprocess
import textwrap
import time
from pathlib import Path

from lib import BUILD, costs, tool
from lib.guest import Guest, Outcome

FOLDER = BUILD / "bench"
DEVICE = Path("/dev/pmcsample")
PR_SET_CHILD_SUBREAPER = 36


class ThisMachine:
    """Runs steps as a Guest does."""

    def __init__(self, programs, prefix=()):
        self.folder = FOLDER / "steps"
        self.prefix, self.scripts = prefix, {}
        (self.folder / "bin").mkdir(parents=True, exist_ok=True)
        architecture = "arm64" if os.uname().machine == "aarch64" else "x86_64"
        for name, program in programs.items():
            shutil.copy(program.build(architecture, name), self.folder / "bin" / name)

    def add(self, name, script):
        self.scripts[name] = textwrap.dedent(script)

    def outcome(self, name):
        folder = self.folder / name
        if name in self.scripts:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            path = f"{self.folder}/bin:{tool.PATH.parent}:{os.environ['PATH']}"
            done = tool.command(*self.prefix, "sh", "-ec", self.scripts.pop(name), cwd=folder,
                                env={"PATH": path, "PMC_BENCH_ELAPSED": "1"}, timeout=None)
            for part, content in (("status", b"0"), ("stdout", done.stdout_bytes),
                                  ("stderr", done.stderr_bytes)):
                Path(f"{folder}.{part}").write_bytes(content)
        return Outcome(self, name)


class Emulated:
    description = ("Costs are instructions in an emulated arm64 guest. Times are this machine's\n"
                   "CPU time, user and system, the least of {runs} runs.")
    unit, in_instructions, scale, repeats = "instructions", True, 1, 1
    has_pmu, events, target = True, costs.TWO_COUNTERS, "-a"

    def one_cpu(self):
        return costs.counting_guest(timeout=7200)

    def for_programs(self):
        """It has this machine's programs, and takes a millisecond for a million instructions."""
        return Guest(exact=True, memory="2G", timeout=7200)

    def busy_cpus(self, cpus):
        """They share a billion instructions a second, whatever the host's speed and load."""
        return Guest(cpus=cpus, programs=costs.PROGRAMS, memory="2G", timeout=7200, qemu="newest",
                     qemu_opts="-accel tcg,thread=single -icount shift=0,sleep=off",
                     append="tsc=reliable tsc_early_khz=1000000")

    def for_processes(self):
        return Guest(cpus=2, programs=costs.PROGRAMS, memory="2G", timeout=7200)

    def clock(self):
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime


class Lab:
    description = ("Costs are elapsed nanoseconds on this machine, with the workload and the\n"
                   "profiler on one CPU. Times are elapsed, the least of {runs} runs.")
    unit, in_instructions, scale, repeats = "ns", False, 5, 5

    def __init__(self):
        self.cpu = max(os.sched_getaffinity(0))
        self.target = f"-a -C {self.cpu}"
        trial = tool.run("stat", "-e", costs.TWO_COUNTERS, "--", "true", status=None)
        self.has_pmu = not trial.status
        self.events = costs.TWO_COUNTERS if self.has_pmu else "cpu-clock,page-faults"

    def one_cpu(self):
        return ThisMachine(costs.PROGRAMS, ("taskset", "-c", self.cpu))

    def for_programs(self):
        return ThisMachine({})

    def busy_cpus(self, _):
        return ThisMachine(costs.PROGRAMS)

    def for_processes(self):
        return ThisMachine(costs.PROGRAMS)

    def clock(self):
        return time.monotonic()


@contextlib.contextmanager
def waiting_for_orphans():
    """perf never waits for its addr2line processes, which would hide most of its CPU time."""
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
    finally:
        prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()


def seconds(place, *words, runs, timeout=None):
    """The least time that a command takes. One that is still running after timeout is stopped."""
    times = []
    for _ in range(runs):
        start = place.clock()
        try:
            with waiting_for_orphans():
                subprocess.run([str(word) for word in words], stdout=subprocess.DEVNULL,
                               stderr=subprocess.PIPE, check=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            return place.clock() - start
        times.append(place.clock() - start)
    return min(times)


def peak_megabytes(*words):
    return int(tool.command("/usr/bin/time", "-f", "%M", *words).stderr.split()[-1]) / 1024
