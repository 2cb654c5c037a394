# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows about what recording costs the machine."""

from pathlib import Path

from figures import Figure, Skipped
from lib import costs, tool, workloads
from lib.guest import Guest
from places import FOLDER
from vm.tally import interface_version

SWITCHES = costs.SWITCH_LENGTHS
DEEP_LENGTHS = (34, 100)
LINES_RUNS = 4
ROTATED_EVENTS = 12
TURN_LENGTHS = (500, 4500)
PYTHON = f"env PYTHONHASHSEED=0 python3 {workloads.FOLDER}/bench/compile_modules.py $length"


def perf(place, options):
    """With -B, as its pass for build ids costs 250 million more if any sample hit the kernel."""
    return f"perf record -q -N -B --no-bpf-event {place.target} {options} -o $file --"


def perf_samples(place, options):
    return perf(place, f"-e '{{{place.events}}}:S' -c {costs.SAMPLE_PERIOD} {options}")


def perf_switches(place):
    return perf(place, f"-e '{{sched:sched_switch,{place.events}}}:S'")


def ours(place, period, options=""):
    return costs.ours(period, place.events, f"{place.target} {options}")


def limit(place, instructions):
    """A target in instructions, which says nothing of time."""
    return instructions if place.in_instructions else None


def aim(place, instructions):
    return f"aim: {instructions:,}" * place.in_instructions


def trial(place, name, workload, lengths, profilers, repeats=1):
    return costs.Trial(place.one_cpu(), name, workload,
                       tuple(length * place.scale for length in lengths), profilers,
                       max(repeats, place.repeats))


def depth(recording):
    process = max(tool.json("info", "-i", recording)["processes"], key=lambda one: one["samples"])
    return (f"{process['complete'] / process['samples']:.1%} of stacks complete, "
            f"up to {process['max_frames']} frames")


def sample(place):
    """the cost of a sample with two counters and 25 frames"""
    spin = trial(place, "sample", "load spin $length", costs.SPIN_LENGTHS, {
        "ours": ours(place, costs.SAMPLE_PERIOD),
        "no-module": costs.without_module(place.events, place.target),
        "no-privilege": costs.without_module(place.events.split(",")[0], privileged=False),
        "dwarf": perf_samples(place, "--call-graph dwarf"),
        "fp": perf_samples(place, "-g")})
    own, dwarf, pointers = (spin.cost(label, "samples") for label in ("ours", "dwarf", "fp"))
    yield Figure(f"A sample, {place.unit}; perf dwarf, not yet unwound", own.each, dwarf.each,
                 at_most_ratio=0.4, note=depth(own.recording))
    yield Figure("  the same; perf with frame pointers", own.each, pointers.each,
                 at_most_ratio=1, note=aim(place, 4000))
    for label, text in ("no-module", "the module"), ("no-privilege", "privilege, for one counter"):
        yield Figure(f"  the same without {text}; perf dwarf", spin.cost(label, "samples").each,
                     dwarf.each, at_most_ratio=1)


def switch(place):
    """the cost and the size of a context switch with two counters"""
    pipes = trial(place, "switch", "load switches $length", SWITCHES,
                  {"ours": ours(place, costs.NEVER), "perf": perf_switches(place),
                   "alone": ours(place, costs.NEVER, "--no-wakeups"),
                   "no-module": ours(place, costs.NEVER, "--backend perf")})
    own, alone, theirs = (pipes.cost(label, "switches") for label in ("ours", "alone", "perf"))
    yield Figure(f"A context switch and its wake-up, {place.unit}", own.each, theirs.each,
                 at_most=limit(place, 800), note=f"perf records no wake-up; {aim(place, 600)}")
    yield Figure("  the switch alone, with --no-wakeups", alone.each, theirs.each,
                 at_most_ratio=0.4)
    yield Figure("  the switch alone, without the module", pipes.cost("no-module", "switches").each,
                 theirs.each)
    yield Figure("File bytes a switch", own.bytes_each, theirs.bytes_each, at_most=6, note="aim: 4")
    if place.in_instructions:
        # Counts that repeat exactly compress to nothing, which no real machine's do.
        jittery = costs.Trial(Guest("arm64", cpus=1, programs=costs.PROGRAMS), "jitter",
                              "load switches $length", (4_000, 24_000),
                              {"ours": costs.ours(costs.NEVER, "cycles,cpu-clock")})
        yield Figure("  the same with counts that jitter, on the host's clock",
                     jittery.cost("ours", "switches").bytes_each, theirs.bytes_each, at_most=6)


def deep(place):
    """the cost of a sample of python3, whose stacks are deep and varied"""
    # Python's own work varies with its addresses, by 2,000 instructions a sample. So they are
    # fixed, but not under perf, whose copy would be cut short. A repeat finds the files cached.
    steady = trial(place, "deep", f"setarch -R {PYTHON}", DEEP_LENGTHS,
                   {"ours": ours(place, costs.SAMPLE_PERIOD)}, repeats=2)
    python = trial(place, "deep-perf", PYTHON, DEEP_LENGTHS, {
        "8k": perf_samples(place, "--call-graph dwarf"),
        "64k": perf_samples(place, "--call-graph dwarf,65528")}, repeats=2)
    own = steady.cost("ours", "samples")
    cut, whole = (python.cost(label, "samples") for label in ("8k", "64k"))
    yield Figure(f"A sample of python3, {place.unit}; perf dwarf, 8 KB", own.each, cut.each,
                 at_most=limit(place, 12_000), note=f"{depth(own.recording)}; {aim(place, 8000)}")
    yield Figure("  the same; perf dwarf, 64 KB", own.each, whole.each)


def touched_lines(label, profiler):
    """The mean lines of data and of code for a sample of python3, in a boot of its own."""
    plugin, out = FOLDER / "cache_lines.so", FOLDER / f"{label}.lines"
    tool.command("gcc", "-O2", "-shared", "-fPIC", "-o", plugin,
                 f"-DPLUGIN_VERSION={interface_version(['qemu-system-aarch64'])}",
                 Path(__file__).with_name("cache_lines.c"))
    guest = costs.counting_guest(timeout=7200, qemu_opts=f"-plugin file={plugin},out={out}")
    # perf's copy ends with the stack's mapping, whose place in a page is random.
    guest.add("lines", f"""
        length={DEEP_LENGTHS[1]} file=$TMPDIR/data
        for run in $(seq {LINES_RUNS}); do {profiler} {PYTHON}; mv $file $run.data; done""")
    samples = sum(costs.count_events(path, "samples")
                  for path in guest.outcome("lines").folder.glob("*.data"))
    interrupts = [map(int, line.split()) for line in out.read_text().splitlines()]
    if len(interrupts) < samples:
        raise AssertionError(f"{plugin} saw {len(interrupts)} interrupts for {samples} samples")
    return [sum(column) / samples for column in zip(*interrupts)]


def lines(place):
    """the distinct cache lines that the interrupt for a sample of python3 touches"""
    if not place.in_instructions:
        return
    own = touched_lines("ours", ours(place, costs.SAMPLE_PERIOD))
    dwarf = touched_lines("dwarf", perf_samples(place, "--call-graph dwarf"))
    pointers = touched_lines("fp", perf_samples(place, "-g"))
    yield Figure("Cache lines of data, a sample of python3; perf dwarf", own[0], dwarf[0],
                 at_most_ratio=0.5)
    yield Figure("  the same; perf with frame pointers", own[0], pointers[0])
    yield Figure("Cache lines of code, likewise; perf dwarf", own[1], dwarf[1])
    yield Figure("  the same; perf with frame pointers", own[1], pointers[1])


def stat(place):
    """what stat adds to a context switch"""
    pipes = trial(place, "stat", "load switches $length", SWITCHES,
                  {"ours": f"pmccollect stat -e {place.events} --",
                   "rows": f"pmccollect stat -e {place.events} --by thread --",
                   "perf": f"perf stat -e {place.events} --"})
    yield Figure(f"A context switch under stat, {place.unit}", pipes.cost("ours").each,
                 pipes.cost("perf").each, at_most=limit(place, 450), note=aim(place, 300))
    yield Figure("  the same with --by thread", pipes.cost("rows").each, pipes.cost("perf").each)


def contexts(place):
    """what --contexts adds to a system call"""
    first = place.events.split(",")[0]
    calls = trial(place, "contexts", "load calls $length", SWITCHES, {
        "record": ours(place, costs.NEVER, "--contexts"),
        "stat": f"pmccollect stat --contexts -e {place.events} --",
        "record-one": costs.ours(costs.NEVER, first, f"{place.target} --contexts"),
        "stat-one": f"pmccollect stat --contexts -e {first} --"})
    for command in "record", "stat":
        yield Figure(f"A system call under {command} --contexts, {place.unit}",
                     calls.cost(command).each, at_most=limit(place, 900))
        yield Figure("  the same with one counter", calls.cost(f"{command}-one").each,
                     at_most=limit(place, 900))
    if place.in_instructions:
        jittery = costs.Trial(Guest("arm64", cpus=1, programs=costs.PROGRAMS), "jitter-calls",
                              "load calls $length", (4_000, 24_000),
                              {"ours": costs.ours(costs.NEVER, "cycles,cpu-clock", "--contexts")})
        yield Figure("File bytes a system call, with counts that jitter",
                     jittery.cost("ours").bytes_each, at_most=12)


def rotate(place):
    """what it costs for 12 events to take turns, beside perf's multiplexing"""
    if not place.has_pmu:
        raise Skipped("it needs a PMU")
    event = place.events.split(",")[-1]
    events = ",".join(f"{event}/name=e{number}/" for number in range(ROTATED_EVENTS))
    spin = trial(place, "rotate", "load spin $length", TURN_LENGTHS,
                 {"ours": f"pmccollect stat --rotate -e {events} --",
                  "perf": f"perf stat -e {events} --"})
    yield Figure(f"stat --rotate, {place.unit} for a million of the program's",
                 spin.cost("ours").each, spin.cost("perf").each,
                 note="our turns last 2 ms, and perf's a tick")


def strobe(place):
    """the cost of a sample with a short window before it"""
    if not place.has_pmu:
        raise Skipped("it needs a PMU")
    spin = trial(place, "strobe", "load spin $length", costs.SPIN_LENGTHS,
                 {"ours": ours(place, costs.SAMPLE_PERIOD, "--strobe")})
    yield Figure(f"A sample under --strobe, {place.unit}", spin.cost("ours", "samples").each)


def mark(place):
    """the cost of a region mark"""
    marks = trial(place, "mark", "load marks $length", SWITCHES, {"ours": ours(place, costs.NEVER)})
    yield Figure(f"A region mark while recording, {place.unit}", marks.cost("ours").each,
                 at_most=limit(place, 1200), note=aim(place, 600))
    yield Figure("  the same with no session",
                 marks.added_time("bare") / (marks.lengths[1] - marks.lengths[0]))


def idle(place):
    """what the loaded module costs with no session"""
    if not place.in_instructions:
        return
    # A run's total varies by tens of thousands of instructions, and the target leaves no slack.
    guest, times, lengths = place.one_cpu(), {}, costs.SWITCH_LENGTHS
    guest.add("session", "pmccollect record -a -o $TMPDIR/earlier -- true")
    for state in ("loaded", "unloaded"):
        times[state] = costs.Trial(guest, state, "load switches $length", lengths, {})
        guest.add(f"after-{state}", "rmmod pmcsample" * (state == "loaded"))
    guest.outcome("after-loaded")
    added = times["loaded"].added_time("bare") - times["unloaded"].added_time("bare")
    yield Figure("Instructions a switch, module loaded and no session",
                 round(added / (lengths[1] - lengths[0])), at_most=0)


def start(place):
    """the work from starting a profiler to its command's exec, and to its own exit"""
    machine = place.one_cpu()
    profilers = {"bare": "", "ours": f"pmccollect record -e {place.events} -o $file --",
                 "perf": f"perf record -q --call-graph dwarf -e {place.events} -o $file --"}
    for label, prefix in profilers.items():
        machine.add(f"start-{label}", f"""
            file=${{TMPDIR:-/tmp}}/start.$$
            for run in 1 2 3; do
                echo $(busy_clock) $({prefix} busy_clock) $(busy_clock)
                rm -f $file
            done""")

    def milliseconds(label, until):
        runs = [[int(word) for word in line.split()]
                for line in machine.outcome(f"start-{label}").stdout.splitlines()]
        return min(run[until] - run[0] for run in runs) / 1e6

    unit = "million instructions" if place.in_instructions else "ms"
    for until, what, most in ((1, "Start-up to the command's exec", 50),
                              (2, "  the same to the profiler's exit", None)):
        own, theirs = (milliseconds(label, until) - milliseconds("bare", until)
                       for label in ("ours", "perf"))
        yield Figure(f"{what}, {unit}", own, theirs, at_most=most)


ROWS = [sample, switch, deep, lines, stat, contexts, rotate, strobe, mark, idle, start]
