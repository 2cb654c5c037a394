# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows about many CPUs, samples, threads, mappings and processes."""

import json
import re

import real_programs
from figures import Figure
from lib import BUILD, tool
from places import FOLDER, peak_megabytes, seconds

BUSY_CPUS = 4
RATES = (250, 500, 1000, 2000, 4000, 8000, 16000, 32000)
EMULATED_PERF_RATES = RATES[:5]  # It loses most samples by then, and is slow to emulate.
FEWER_CPUS, REPLAYED_CPUS, REPLAYED_SECONDS = 256, 1024, 4
LIFETIME_MS = 1000
THREAD_KINDS = ("draining", "copying", "decoding", "unwinding")
USUAL_SHAPE = {"samples": 100_000, "threads": 8, "mappings": 8, "processes": 1}
GROWING = {"samples": 1_000_000, "threads": 20_000, "mappings": 6_000, "processes": 20_000}


def rate(place):
    """the highest rate that loses nothing with 4 busy CPUs"""
    machine = place.busy_cpus(BUSY_CPUS)
    profilers = {"default": "pmccollect record -a"}
    rates = {"ours": RATES, "perf": EMULATED_PERF_RATES if place.in_instructions else RATES}
    for name, command in (("ours", "pmccollect record"),
                          ("perf", "perf record -q -N -B --call-graph dwarf")):
        for hertz in rates[name]:
            profilers[f"{name}-{hertz}"] = f"{command} -a -e cpu-clock -c {10**9 // hertz}"
    for label, profiler in profilers.items():
        summary = ("perf report --stats -i $file" if label.startswith("perf")
                   else "pmccollect info --format json -i $file")
        machine.add(f"rate-{label}", f"""
            file=${{TMPDIR:-/tmp}}/rate.$$
            {profiler} -o $file -- sh -c 'for cpu in $(seq {BUSY_CPUS}); do
                timeout 1 load spin 1000000 & done; wait'
            {summary}
            rm $file""")

    def result(label):
        """The samples a second and CPU that were really taken, and the troubles."""
        text = machine.outcome(f"rate-{label}").stdout
        if label.startswith("perf"):
            counts = dict(reversed(re.findall(r"(\w+) events: +(\d+)", text)))
            samples, troubles = int(counts.get("SAMPLE", 0)), int(counts.get("LOST", 0))
        else:
            info = json.loads(text)
            samples, troubles = info["samples"], info["lost_records"] + info["shed_stacks"]
        return samples / BUSY_CPUS, troubles

    def highest(profiler):
        results = [result(f"{profiler}-{hertz}") for hertz in rates[profiler]]
        return max((round(taken) for taken, troubles in results if not troubles), default=0)

    yield Figure("Records lost or stacks shed: 4 busy CPUs, defaults, -a", result("default")[1],
                 at_most=0)
    yield Figure("Most samples a second and CPU with nothing lost", highest("ours"),
                 highest("perf"), note=f"asked for up to {RATES[-1]:,}")


def replaying(place, output, cpus, length, lifetime_ms=0):
    raws = [real_programs.ours(place, name).with_suffix(".raw") for name in real_programs.COMMANDS]
    return BUILD / "bench/replay", output, cpus, length, lifetime_ms, *raws


def replayed(place, output, cpus):
    """The least of each figure that the replay prints."""
    command = replaying(place, output, cpus, REPLAYED_SECONDS, LIFETIME_MS)
    runs = [json.loads(tool.command(*command).stdout) for _ in range(place.runs)]
    return {key: min(run[key] for run in runs) for key in runs[0]}


def replayed_instructions(place, cpus):
    """Of two seconds. valgrind would count each byte of x86's "rep movsb" as an instruction."""
    tunables = ":".join(f"glibc.cpu.x86_rep_{name}_threshold={1 << 30}"
                        for name in ("movsb", "stosb"))
    log = tool.command("valgrind", "--tool=cachegrind", "--cache-sim=no",
                       "--cachegrind-out-file=/dev/null",
                       *replaying(place, FOLDER / "counted.pmc", cpus, 2, LIFETIME_MS),
                       env={"GLIBC_TUNABLES": tunables}, timeout=None).stderr
    return int(re.search(r"I +refs: +([\d,]+)", log)[1].replace(",", ""))


def replay(place):
    """raw data of g++ and python3, replayed as 1,024 CPUs at 1 kHz"""
    output = FOLDER / "replayed.pmc"
    fewer, best = (replayed(place, output, cpus) for cpus in (FEWER_CPUS, REPLAYED_CPUS))
    info = tool.json("info", "-i", output)
    complete = sum(process["complete"] for process in info["processes"]) / info["samples"]
    times = {kind: best[kind] / REPLAYED_SECONDS for kind in THREAD_KINDS}
    yield Figure(f"Busiest thread's seconds, a second of {REPLAYED_CPUS:,} CPUs at 1 kHz",
                 max(times.values()), at_most=1,
                 note=", ".join(f"{kind} {time:.2f}" for kind, time in times.items()))
    # The decoding thread waits while the workers unwind.
    yield Figure(f"  decoding, and the busiest of {best['workers']} workers",
                 times["decoding"] + times["unwinding"], at_most=1,
                 note=f"{complete:.1%} of {info['samples']:,} stacks complete")
    yield Figure(f"  all threads' instructions, over those for {FEWER_CPUS} CPUs",
                 replayed_instructions(place, REPLAYED_CPUS)
                 / replayed_instructions(place, FEWER_CPUS), at_most=REPLAYED_CPUS // FEWER_CPUS)
    yield Figure("  their time likewise, in this machine's one cache", best["all"] / fewer["all"],
                 note=f"{best['all'] / REPLAYED_SECONDS:.2f} s a second")
    yield Figure("  memory beside the buffers, MB", best["megabytes"], at_most=1000,
                 note="{:,} distinct stacks half way, {:,} at the end".format(*best["stacks"]))


def synthesize(path, **changes):
    return BUILD / "bench/synthesize", path, *{**USUAL_SHAPE, **changes}.values()


def large(place):
    """a report of 10 million samples, generated and replayed"""
    path = FOLDER / "large.pmc"
    makers = {"generated samples": synthesize(path, samples=10_000_000),
              f"samples of {FEWER_CPUS} CPUs": replaying(place, path, FEWER_CPUS, 40)}
    for what, maker in makers.items():
        tool.command(*maker, timeout=None)
        command = tool.PATH, "report", "-i", path
        millions = tool.json(*command[1:])["samples"] / 1e6
        if millions < 10:
            raise AssertionError(f"{path} lacks samples")
        yield Figure(f"Report of 10 million {what}, million a second",
                     millions / seconds(place, *command, runs=place.runs), at_least=5)
        yield Figure("  its peak memory, MB", peak_megabytes(*command), at_most=256)


def growth(place):
    """ten times the samples, threads, mappings or processes"""
    path = FOLDER / "growth.pmc"
    for name, count in GROWING.items():
        times, sizes = [], []
        for factor in (1, 10):
            shape = {name: count * factor}
            shape.setdefault("samples", 5 * count * factor)
            commands = synthesize(path, **shape), (tool.PATH, "report", "-i", path)
            times.append([seconds(place, *command, runs=place.runs) for command in commands])
            sizes.append([peak_megabytes(*command) for command in commands])
        for stage, work in enumerate(("unwind and write", "report")):
            yield Figure(f"Time to {work} 10 times {count:,} {name}",
                         times[1][stage] / times[0][stage], at_most=12,
                         note=f"memory {sizes[0][stage]:.0f} to {sizes[1][stage]:.0f} MB")


def processes(place):
    """the collector's memory and open files over 100,000 short processes"""
    machine = place.for_processes()
    machine.add("processes", """
        pmccollect record -- sh -c 'for count in 20000 80000; do
            static_load processes $count
            sleep 1
            echo $(grep VmHWM /proc/$PPID/status) $(ls /proc/$PPID/fd | wc -l)
        done'""")
    outcome = machine.outcome("processes")
    (early_kb, early_files), (late_kb, late_files) = (
        map(int, re.findall(r"\d+", line)) for line in outcome.stdout.splitlines())
    yield Figure("Collector's peak memory after 100,000 processes, MB", late_kb / 1024,
                 at_most=1.25 * early_kb / 1024, note=f"{early_kb / 1024:.1f} after 20,000")
    yield Figure("  its open files", late_files, at_most=early_files)


ROWS = [rate, replay, large, growth, processes]
