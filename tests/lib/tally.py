# SPDX-License-Identifier: GPL-2.0-or-later
"""The checks of pmc-vm --tally on loops of known length, for any guest."""

import collections

from . import counts, tool
from .guest import Guest
from .workloads import Workload

SCRIPT = """
    record() {
        file=$1
        shift
        pmccollect record -o "$file" "$@" ../bin/first.so ../bin/second.so
    }
    record pmc.data -- known
    record rerun.data -c 30011 --warmup 1 -- known
    mkdir /sys/fs/cgroup/bench
    modprobe planted masked_loops=5000
    record longer.data -r 2 -- sh -c 'echo >/dev/planted
        echo $$ >/sys/fs/cgroup/bench/cgroup.procs; sleep 0.01; exec longer "$@"' sh
"""


def spins(*loops):
    return sum(2 * count + 1 for count in loops)


MAIN, HOT, THREAD, CHILD, EXEC = (2000000,), 10 * (7000,), (30000,), (4000,), (500,)
ALL = MAIN + HOT + THREAD + CHILD + EXEC


def guest(arch, **options):
    library = ("counts/known_library.c", "-shared")
    if arch == "arm64":
        # Its atomics are single instructions. The default CPU's run again after an interrupt.
        options["qemu_opts"] = "-cpu neoverse-n1"
    made = Guest(arch, tally=True, modules=["tests/planted"], **options, programs={
        "known": Workload("counts/known.c"),
        "longer": Workload("counts/known.c", '-DEXTRA="nop"'),
        "first.so": Workload(*library), "second.so": Workload(*library, "-DSECOND")})
    made.add("known", SCRIPT)
    return made


class KnownLoops:
    """Mix it into a TestCase that has a GUEST."""

    def setUp(self):
        self.out = self.GUEST.outcome("known")

    def executed(self, keys, *arguments, counter="executed:u", column=None, file="pmc.data"):
        report = counts.read(self.out, "report", "--by", keys, "--top=0", *arguments, file=file)
        found = collections.Counter()
        for row in report["rows"]:
            key = (row["function"], row[column]) if column else row["function"]
            found[key] += row["values"][counter]
        return +found

    def spin_by(self, key, column=None, **options):
        found = self.executed(f"function,{key}", column=column or key, **options)
        return {tag: count for (function, tag), count in found.items() if function == "spin"}

    def test_a_function_has_its_count_in_each_region_thread_and_program(self):
        self.assertEqual(self.executed("function")["spin"], spins(*ALL))
        self.assertEqual(self.spin_by("region"),
                         {"hot": spins(*HOT), None: spins(*ALL) - spins(*HOT)})
        self.assertEqual(self.spin_by("thread", "comm"), {
            "known": spins(*MAIN, *HOT, *CHILD), "worker": spins(*THREAD), "exe": spins(*EXEC)})
        self.assertEqual(sorted(self.spin_by("process", "pid").values()),
                         [spins(*CHILD, *EXEC), spins(*MAIN, *HOT, *THREAD)])
        self.assertEqual(self.executed("function", "--comm=worker")["spin"], spins(*THREAD))

    def test_libraries_that_take_one_address_in_turn_keep_their_own(self):
        found = self.executed("function", column="module")
        self.assertEqual((found["in_first", "first.so"], found["in_second", "second.so"]),
                         (spins(60), spins(80)))
        self.assertNotIn(None, {module for _, module in found})

    def test_an_instruction_that_faults_counts_once(self):
        found = self.executed("function")
        self.assertEqual(found["touch"], (4 * 200 + 1) + (4 + 1))
        self.assertEqual(found["fill_new"], found["fill_again"])
        self.assertGreater(found["fill_new"], 200 * 4096)

    def test_a_rerun_with_warm_caches_and_another_period_differs_in_no_user_row(self):
        self.assertEqual(self.executed("pc", column="pc"),
                         self.executed("pc", column="pc", file="rerun.data"))

    def test_one_more_instruction_shows_as_its_executions_in_each_run_and_its_cgroup(self):
        self.assertEqual(self.spin_by("domain", file="longer.data"),
                         {"/bench": 2 * (spins(*ALL) + sum(ALL))})

    def test_a_module_with_irqs_off_is_counted_and_the_profiler_is_not(self):
        found = self.executed("function", counter="executed:k", file="longer.data")
        self.assertAlmostEqual(found["planted_in_masked"], 2 * 2 * 5000, delta=40)
        self.assertFalse([name for name in found if name.startswith("pmc_")])
        # Each sample runs some 30 instructions there. Those that share a tick's interrupt stay in.
        samples = counts.read(self.out, "report", file="rerun.data")["samples"]
        self.assertGreater(samples, 100)
        self.assertLess(self.executed("function", counter="executed:k", file="rerun.data")
                        ["__perf_event_overflow"], 3 * samples)

    def test_annotate_and_the_exports_have_the_same_counts(self):
        path = self.out.path("pmc.data")
        listing = tool.json("annotate", "spin", "-i", path)["instructions"]
        self.assertEqual([line["values"]["executed:u"] for line in listing],
                         [sum(ALL), sum(ALL), len(ALL)])
        folded = tool.run("export", "--format=folded", "--event=executed:u", "-i", path).stdout
        stacks = {stack: int(count) for stack, count in
                  (line.rsplit(" ", 1) for line in folded.splitlines()) if stack.endswith(";spin")}
        self.assertEqual(sum(stacks.values()), spins(*ALL))
        self.assertRegex(max(stacks, key=stacks.get), ";main;spin$")
